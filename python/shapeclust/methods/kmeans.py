"""k-means, on any metric that has a barycentre."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from shapeclust import _core
from shapeclust.elastic import with_barycentre
from shapeclust.methods.method import RESTART_OPTIONS, Method, Options
from shapeclust.metrics import DTW, Euclidean, Metric, ScaledMetric
from shapeclust.options import control, non_negative
from shapeclust.reading import read
from shapeclust.results import Centres, PartitionResult
from shapeclust.series import SeriesSet, bounds_of
from shapeclust.storage import rules
from shapeclust.weights import checked_weights


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class KMeansResult(PartitionResult):
    """The result of `kmeans`.

    Attributes:
        centroids: The barycentres, in the units in which the metric compares series.

    >>> result = sc.kmeans([[0], [2], [10], [14]], 2, sc.Euclidean(normalize=None))
    >>> result.centroids[result.labels].round(6).tolist()
    [[1.0], [1.0], [12.0], [12.0]]
    """

    centroids: NDArray[np.float64]

    @cached_property
    def _centres(self) -> Centres:
        return self._padded_centres("centroid", self.centroids)

    def _costs(self, distances: NDArray[np.float64]) -> NDArray[np.float64]:
        return distances**2 if isinstance(self.metric, DTW | Euclidean) else distances

    @classmethod
    def _stored(cls, fit: rules.Stored) -> Iterator[tuple[str, rules.Rule]]:
        yield from super()._stored(fit)
        yield "params.init", rules.starting_centres(fit)
        yield "centroids", rules.shaped("float64", rules.centres_shape(fit))


class KMeans(Method[KMeansResult]):
    name = "kmeans"
    result = KMeansResult
    options: ClassVar[Options] = {
        "metric": with_barycentre,
        **RESTART_OPTIONS,
        "tol": non_negative,
        "init": None,
    }

    def __init__(self, X: Any, given: Mapping[str, Any]) -> None:
        super().__init__(X, given)
        if isinstance(init := given["init"], str):
            raise TypeError(
                f"init: must be starting centroids, got {init!r}. Leave it out for k-means++."
            )
        self.centroids = None if init is None else read(init, "init", self.series.layout.bare)
        self.params["init"] = None if self.centroids is None else self.centroids.to_numpy()

    @classmethod
    def _start(
        cls, old: KMeansResult, series: SeriesSet, given: Mapping[str, Any]
    ) -> dict[str, Any]:
        assert old._centres.series is not None
        how = control(given["n_threads"], given["progress"])
        weights = checked_weights(given["sample_weight"], series)
        metric = cls.metric_from(given)._learn(series, weights, how)
        return {"init": _in_units_of(metric, old._centres.series, old.metric)}

    def _fit(self, params: dict[str, Any]) -> dict[str, Any]:
        fit = _core.kmeans(
            self.series, self.metric, params, self.centroids, self.weights, self.control
        )
        del fit["shifts"]
        layout = self.series.layout
        values = fit["centroids"].reshape(-1, layout.n_channels)
        centroids = SeriesSet(values, bounds_of(fit.pop("lengths")), layout)
        return fit | {"centroids": centroids.to_numpy()}


def _in_units_of(metric: Metric, centroids: SeriesSet, old: Metric) -> SeriesSet:
    """Centroids under the channel scales that `old` has learnt, moved to those of `metric`."""
    if not (isinstance(metric, ScaledMetric) and isinstance(old, ScaledMetric)):
        return centroids
    if metric.scales is None or old.scales is None:
        return centroids
    (means, deviations), (old_means, old_deviations) = np.transpose(
        [metric.scales, old.scales], (0, 2, 1)
    )
    offsets = (old_means - means) / deviations * (metric.channel_weights or 1)
    return centroids.with_values(centroids.values * (old_deviations / deviations) + offsets)


def kmeans(
    X: Any,
    n_clusters: int,
    metric: Metric | str = "dtw",
    *,
    n_init: int = 10,
    max_iter: int = 100,
    tol: float = 1e-4,
    seed: int = 0,
    init: Any = None,
    sample_weight: Any = None,
    n_threads: int | None = None,
    progress: bool | None = None,
) -> KMeansResult:
    """Cluster series around their barycentres. The other options are those of `kshape_fd`.

    Args:
        metric: `DTW`, `MSM`, `SoftDTW` or `Euclidean`, or its name. The inertia sums the squares of
            DTW and Euclidean distances, and the other two as they are.
        init: Centroids to start one run from, in place of k-means++. They are in the metric's
            units, as a result's are, and are not normalised.

    >>> import shapeclust as sc
    >>> sc.kmeans([[0, 0], [2, 4]], 1, sc.Euclidean(normalize=None)).centroids
    array([[1., 2.]])
    """
    return KMeans.call(locals())
