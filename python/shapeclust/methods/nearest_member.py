"""Results that give a new series the label of the nearest training series."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from shapeclust import _core
from shapeclust.methods.method import Method
from shapeclust.metrics import GREATEST_SBD, PRECOMPUTED
from shapeclust.numbering import matching_numbers
from shapeclust.options import Control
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
    _numbers: NDArray[np.int64] | None = None
    """After `refit`, the number given to each cluster, in the order in which they were found."""

    def _predict(self, series: SeriesSet, how: Control) -> NDArray[np.int64]:
        nearest = self._model.predict(series, how)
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

    def _renumbered(self, numbers: NDArray[np.int64], k: int) -> Self:
        """The result with cluster `j` called `numbers[j]`, among `k` clusters."""
        sizes, representatives = np.zeros(k, np.int64), np.full(k, -1)
        sizes[numbers], representatives[numbers] = self.sizes, self.representatives
        labels = np.append(numbers, -1)[self.labels]
        return replace(
            self, labels=labels, sizes=sizes, representatives=representatives, _numbers=numbers
        )

    def _to_clusters(self, series: SeriesSet, how: Control) -> NDArray[np.float64]:
        """The distance from each series to the nearest kept member of each cluster."""
        distances = np.full(
            (len(series), len(self.sizes)), GREATEST_SBD if self.metric.has_shifts else np.inf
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


_Fit = TypeVar("_Fit", bound=NearestMemberResult)


class NearestMemberMethod(Method[_Fit]):
    """A method that has no centres to start from."""

    def _refit(self, old: _Fit) -> _Fit:
        new = super()._refit(old)
        # A tree that is cut at a height may give more or fewer clusters than before.
        k = max(len(old.sizes), len(new.sizes))
        numbers = matching_numbers(new.labels, old._predict(self.series, self.control), k)
        return new._renumbered(numbers[: len(new.sizes)], k)


def support_of(series: SeriesSet) -> SeriesSet:
    """A copy of the series for a model to keep, without their ids and times."""
    return SeriesSet(series.values.copy(), series.bounds, series.layout)
