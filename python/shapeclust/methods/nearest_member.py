"""Results that give a new series the label of the nearest training series."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapeclust import _core
from shapeclust.metrics import (
    PRECOMPUTED,
)
from shapeclust.options import (
    Control,
)
from shapeclust.results import Centres, Result
from shapeclust.series import SeriesSet
from shapeclust.storage import rules


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class NearestMemberResult(Result):
    """A clustering without centres, which keeps a copy of all its training series to predict by.

    Attributes:
        representatives: The position in `X` of each cluster's most central series, or -1 for a
            cluster that is empty.
    """

    representatives: NDArray[np.int64]
    _support: SeriesSet | None

    def predict(
        self, X: Any, *, n_threads: int | None = None, progress: bool | None = None
    ) -> NDArray[np.int64]:
        nearest = super().predict(X, n_threads=n_threads, progress=progress)
        return np.where(nearest >= 0, self.labels[self._support_rows[nearest]], -1)

    @property
    def _support_rows(self) -> NDArray[np.int64]:
        """The positions in `X` of the series that are kept, in rising order."""
        return np.arange(len(self.labels))

    @cached_property
    def _centres(self) -> Centres:
        return self._members(self.representatives)

    @cached_property
    def _model(self) -> _core.Model:
        return self._model_of(Centres("member", self._support, self._support_rows))

    def _members(self, rows: NDArray[np.int64]) -> Centres:
        kept = np.searchsorted(self._support_rows, rows)
        return Centres(
            "representative", None if self._support is None else self._support[kept], rows
        )

    def _to_clusters(self, series: SeriesSet, how: Control) -> NDArray[np.float64]:
        """The distance from each series to the nearest kept member of each cluster."""
        distances = np.full(
            (len(series), len(self.sizes)), 2.0 if self.metric.has_shifts else np.inf
        )
        rows = self._support_rows
        for cluster in np.flatnonzero(self.sizes):
            members = self._model_of(self._members(rows[self.labels[rows] == cluster]))
            distances[:, cluster] = members.assign(series, how)[1]
        return distances

    @classmethod
    def _stored(cls, fit: rules.Stored) -> Iterator[tuple[str, rules.Rule]]:
        yield from super()._stored(fit)
        yield "representatives", rules.members(fit)
        yield "_support", rules.nothing if fit.metric == PRECOMPUTED else rules.series(fit.n)


def support_of(series: SeriesSet) -> SeriesSet:
    """A copy of the values alone."""
    return SeriesSet(series.values.copy(), series.bounds, series.layout)
