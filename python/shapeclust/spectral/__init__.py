"""Spectral clustering on the graph of nearest neighbours by SBD."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapeclust import _core
from shapeclust.distances import z_normalize
from shapeclust.options import at_least, control, sbd_options
from shapeclust.reading import read
from shapeclust.results import Result
from shapeclust.series import SeriesSet
from shapeclust.trials import Trial, common_fields


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SpectralResult(Result):
    """The result of `sbd_spectral`.

    Its clusters have no centres. A new series gets the label of the nearest training series, so
    the result keeps a copy of them all.

    Attributes:
        representatives: The position in `X` of each cluster's most central series, or -1 for a
            cluster that is empty.
    """

    representatives: NDArray[np.int64]
    _support: SeriesSet

    @cached_property
    def _model(self) -> _core.SbdModel:
        """The training series as centres. Nothing is nearest to a constant one."""
        return _core.SbdModel(self._support, self.params)

    def predict(
        self, X: Any, *, n_threads: int | None = None, progress: bool | None = None
    ) -> NDArray[np.int64]:
        nearest = self._model.predict(read(X, "X", self.layout), control(n_threads, progress))
        return np.where(nearest >= 0, self.labels[nearest], -1)

    def _to_nearest_members(
        self, series: SeriesSet, n_threads: int | None, progress: bool | None
    ) -> NDArray[np.float64]:
        distances = np.full((len(series), len(self.sizes)), 2.0)
        for cluster in np.flatnonzero(self.sizes):
            members = _core.SbdModel(self._support[self.labels == cluster], self.params)
            distances[:, cluster] = members.assign(series, control(n_threads, progress))[1]
        return distances


def sbd_spectral(
    X: Any,
    n_clusters: int,
    *,
    n_neighbors: int = 10,
    seed: int = 0,
    max_shift: int | None = None,
    circular: bool = False,
    shared_scale: bool = False,
    n_threads: int | None = None,
    progress: bool | None = None,
) -> SpectralResult:
    """Cluster series by cutting the graph of their nearest neighbours by SBD.

    Neighbours are found by the values, the trend, the steps and the size of the steps, and those
    that several of these views agree on count most. A cluster need not sit around one shape, as
    k-Shape's must. Time grows with the square of the number of series, and memory in proportion
    to it. Needs the `sklearn` extra. The options not listed here are those of `kshape_fd`.

    Args:
        n_neighbors: The neighbours of each shape in each view. Fewer are used where that would be
            more than an average cluster holds.
        seed: Seeds the eigensolver and the k-means on its vectors.
    """
    return spectral_trials(
        read(X),
        [Trial.of(n_clusters, seed)],
        n_neighbors=n_neighbors,
        max_shift=max_shift,
        circular=circular,
        shared_scale=shared_scale,
        n_threads=n_threads,
        progress=progress,
    )[0]


def spectral_trials(
    series: SeriesSet, trials: Sequence[Trial], **options: Any
) -> list[SpectralResult]:
    """Several fits that share one search for neighbours. Takes all options of `sbd_spectral`."""
    # These load SciPy and scikit-learn, which `import shapeclust` must not.
    from shapeclust.spectral.cuts import cut
    from shapeclust.spectral.graph import ShapeGraph

    sbd = sbd_options(options["max_shift"], options["circular"], options["shared_scale"])
    params = {"n_neighbors": at_least(1, "n_neighbors", options["n_neighbors"]), **sbd}
    n_threads, progress = control(options["n_threads"], options["progress"])
    _check(series, trials, params)

    shaped, graph = _varying(series, n_threads), None
    if len(shaped):
        search = {**sbd, "n_threads": n_threads, "progress": progress}
        graph = ShapeGraph.of(series[shaped], params["n_neighbors"], search)

    support, results = series.copy(), []
    for trial in trials:
        labels = np.full(len(series), -1, dtype=np.int64)
        representatives = np.full(trial.n_clusters, -1, dtype=np.int64)
        if graph is not None:
            node_labels, central = cut(graph, *trial)
            labels[shaped] = node_labels[graph.nodes]
            representatives[: len(central)] = shaped[graph.firsts[central]]
        common = common_fields(series, trial, params, labels)
        results.append(
            SpectralResult(
                labels=labels, representatives=representatives, _support=support, **common
            )
        )
    return results


def _check(series: SeriesSet, trials: Sequence[Trial], params: dict[str, Any]) -> None:
    for n_clusters, _ in trials:
        if not 1 <= n_clusters <= len(series):
            raise ValueError(
                f"n_clusters: must be from 1 to the number of series, {len(series)}, "
                f"got {n_clusters}."
            )
    # The core checks lengths. It has to see the whole set to name the right series.
    _core.sbd_distance_matrix(series, series[:1], params, (1, False))


def _varying(series: SeriesSet, n_threads: int | None) -> NDArray[np.int64]:
    """The positions of the series that are not constant."""
    normalized = z_normalize(series, n_threads=n_threads, progress=False).values
    return np.flatnonzero(np.logical_or.reduceat(normalized.any(axis=1), series.offsets[:-1]))
