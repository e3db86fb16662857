"""k-medoids."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from shapeclust import _core
from shapeclust.methods.method import RESTART_OPTIONS, Method, Options
from shapeclust.metrics import PRECOMPUTED, SBD, SBD_OPTIONS, Metric, metric_of
from shapeclust.numbering import matching_numbers
from shapeclust.options import count, optional
from shapeclust.results import Centres, PartitionResult
from shapeclust.series import SeriesSet
from shapeclust.storage import rules


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class KMedoidsResult(PartitionResult):
    """The result of `kmedoids` and `sbd_kmedoids`.

    Attributes:
        medoid_indices: The position in `X` of each cluster's centre.
        medoids: Those series as they were given; shorter ones end in NaN. A fit on a precomputed
            matrix has `None`.
        shifts: The delay that lines each series up with its medoid; 0 for a metric without shifts.

    >>> result = sc.kmedoids([[0, 0], [1, 1], [9, 9]], 1, sc.Euclidean(normalize=None))
    >>> result.medoid_indices.tolist(), result.medoids.tolist()
    ([1], [[1.0, 1.0]])
    """

    medoid_indices: NDArray[np.int64]
    medoids: NDArray[np.float64] | None
    shifts: NDArray[np.int64]

    @cached_property
    def _centres(self) -> Centres:
        return self._padded_centres("medoid", self.medoids, self.medoid_indices)

    @classmethod
    def _stored(cls, fit: rules.Stored) -> Iterator[tuple[str, rules.Rule]]:
        yield from super()._stored(fit)
        are_series = rules.shaped("float64", rules.centres_shape(fit))
        yield "medoid_indices", rules.bounded("int64", [fit.k], low=0, high=fit.n - 1)
        yield "medoids", rules.nothing if fit.metric == PRECOMPUTED else are_series
        yield "shifts", rules.bounded("int64", [fit.n])


_SEARCH_OPTIONS: Options = {**RESTART_OPTIONS, "sample_size": optional(count)}


class KMedoids(Method[KMedoidsResult]):
    name = "kmedoids"
    result = KMedoidsResult
    options: ClassVar[Options] = {"metric": metric_of, **_SEARCH_OPTIONS}
    _old_medoids: SeriesSet | None = None

    def _fit(self, params: dict[str, Any]) -> dict[str, Any]:
        series, options = self.series, params | {"start": self._old_medoids}
        fit = _core.kmedoids(
            series, self.prepared, self.metric, options, self.weights, self.control
        )
        has_series = self.metric != PRECOMPUTED
        return fit | {"medoids": series[fit["medoid_indices"]].to_numpy() if has_series else None}

    def _refit(self, old: KMedoidsResult) -> KMedoidsResult:
        self._old_medoids = old._centres.series
        # The search may swap any medoid for any series, so a start does not settle the numbers.
        new, k = super()._refit(old), len(old.sizes)
        order = np.argsort(matching_numbers(new.labels, old._predict(self.series, self.control), k))
        assert new.medoids is not None
        new = replace(new, medoid_indices=new.medoid_indices[order], medoids=new.medoids[order])
        # Of equally near medoids the first wins, so their new order may move a series.
        labels, distances, shifts = new._model.assign(self.series, self.control)
        sizes = np.bincount(labels + 1, minlength=k + 1)[1:]
        return replace(new, labels=labels, distances=distances, shifts=shifts, sizes=sizes)


class SbdKMedoids(KMedoids):
    """k-medoids that takes the options of SBD as keywords, in place of `metric`."""

    name = "sbd_kmedoids"
    options: ClassVar[Options] = {**_SEARCH_OPTIONS, **SBD_OPTIONS}

    @classmethod
    def metric_from(cls, params: Mapping[str, Any]) -> Metric:
        return SBD._from_options(params)


def kmedoids(
    X: Any,
    n_clusters: int,
    metric: Metric | str = "sbd",
    *,
    n_init: int = 10,
    max_iter: int = 100,
    seed: int = 0,
    sample_size: int | None = None,
    sample_weight: Any = None,
    n_threads: int | None = None,
    progress: bool | None = None,
) -> KMedoidsResult:
    """Cluster series around members of their own, with FasterPAM on any metric.

    The options not listed here are those of `kshape_fd`.

    Args:
        metric: A metric or its name. With `"precomputed"`, `X` is your square matrix of distances.
        max_iter: The most passes of one restart over the candidates.
        sample_size: Search a sample of this many series (CLARA) and then only near its medoids,
            for time and memory linear in the number of series. 1000 is a good start.

    Raises:
        MemoryError: At once, if the `n` by `n` distance matrix cannot fit.

    >>> import shapeclust as sc
    >>> X = [[1, 1], [2, 2], [3, 3], [50, 50]]
    >>> sc.kmedoids(X, 2, sc.Euclidean(normalize=None)).medoid_indices
    array([1, 3])
    """
    return KMedoids.call(locals())


def sbd_kmedoids(
    X: Any,
    n_clusters: int,
    *,
    n_init: int = 10,
    max_iter: int = 100,
    seed: int = 0,
    sample_size: int | None = None,
    max_shift: int | None = None,
    circular: bool = False,
    shared_scale: bool = False,
    sample_weight: Any = None,
    n_threads: int | None = None,
    progress: bool | None = None,
) -> KMedoidsResult:
    """`kmedoids` by the shape-based distance, whose options it takes one by one.

    >>> import shapeclust as sc
    >>> X, _ = sc.datasets.make_cbf(90)
    >>> sc.sbd_kmedoids(X, 3, max_shift=20).medoids.shape
    (3, 128)
    """
    return SbdKMedoids.call(locals())
