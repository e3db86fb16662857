"""The result of a method with centres, restarts and an inertia."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapeclust.options import control
from shapeclust.results.labelled import Assignment
from shapeclust.results.result import Result, joined
from shapeclust.storage import rules


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PartitionResult(Result):
    """The best of several restarts of a method that gives each series to its nearest centre.

    Attributes:
        distances: Each series' distance to its cluster.
        inertia: The weighted sum of what the method minimises, without trimmed and constant series.
        n_iter: The iterations of the winning restart.
        converged: Whether it stopped before `max_iter` stopped it.
        best_restart: Its number. `seed=seed + best_restart, n_init=1` replays it.
    """

    distances: NDArray[np.float64]
    inertia: float
    n_iter: int
    converged: bool
    best_restart: int

    def transform(
        self, X: Any, *, n_threads: int | None = None, progress: bool | None = None
    ) -> NDArray[np.float64]:
        """The `(n, k)` distances from each series to each cluster.

        >>> result = sc.kmeans([[0, 0], [9, 12]], 2, sc.Euclidean(normalize=None))
        >>> np.sort(result.transform([[3, 4]])).round(6).tolist()
        [[5.0, 10.0]]
        """
        return self._in_blocks(self._model.transform, X, control(n_threads, progress))

    def assign(
        self, X: Any, *, n_threads: int | None = None, progress: bool | None = None
    ) -> Assignment:
        """The label, distance and shift of each new series.

        >>> result = sc.kmedoids([[0, 0, 1, 0, 0]], 1)
        >>> result.assign([[0, 1, 0, 0, 0], [0, 0, 0, 1, 0]]).shifts.tolist()
        [1, -1]
        """
        how, parts = control(n_threads, progress), []
        for series in self._blocks(X, how):
            parts.append(self._centres_model.assign(series, how))
        labels, distances, shifts = map(joined, zip(*parts, strict=True))
        described: dict[str, Any] = {
            "ids": series.ids,
            "layout": series.layout,
            "metric": self.metric,
        }
        return Assignment(labels=labels, distances=distances, shifts=shifts, **described)

    def align(
        self, X: Any, *, n_threads: int | None = None, progress: bool | None = None
    ) -> NDArray[np.float64]:
        """The series moved onto their centres, in their own units, with NaN where nothing landed.

        Rows are as long as the centres. `np.nanmean` of a cluster's rows is its typical profile.

        >>> result = sc.kmedoids([[0, 0, 1, 0, 0]], 1)
        >>> result.align([[5, 9, 5, 5, 5]]).tolist()
        [[nan, 5.0, 9.0, 5.0, 5.0]]
        """
        if not self.metric.has_shifts:
            raise ValueError(f"align moves series by their shifts, and {self.metric!r} has none.")
        series = self._read(X)
        aligned = self._centres_model.align(series, control(n_threads, progress))
        return series.lined_up(series.layout.shaped(aligned, len(series)), X)

    @property
    def _training_distances(self) -> NDArray[np.float64]:
        return np.asarray(self.distances)

    def _costs(self, distances: NDArray[np.float64]) -> NDArray[np.float64]:
        """What series at these distances add to the inertia."""
        return distances

    @classmethod
    def _stored(cls, fit: rules.Stored) -> Iterator[tuple[str, rules.Rule]]:
        yield from super()._stored(fit)
        yield "distances", rules.bounded("float64", [fit.n], low=0)
        yield "inertia", rules.real()
        yield "n_iter", rules.whole()
        yield "converged", rules.of_type(bool)
        yield "best_restart", rules.whole()

    def _facts(self) -> list[str]:
        ending = [] if self.converged else ["not converged"]
        return [*super()._facts(), f"inertia={self.inertia:.6g}", *ending]
