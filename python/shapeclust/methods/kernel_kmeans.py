"""Kernel k-means on the Global Alignment Kernel."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from shapeclust import _core
from shapeclust.kernel import warn_of_bandwidth
from shapeclust.methods.method import RESTART_OPTIONS, Method, Options
from shapeclust.metrics import GAK, Metric, Normalize, channel_weights_of, normalize_of
from shapeclust.options import Control, control, count, non_negative, optional, positive
from shapeclust.results import PartitionResult
from shapeclust.series import SeriesSet
from shapeclust.storage import rules


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class KernelKmeansResult(PartitionResult):
    """The result of `kernel_kmeans_fd`. Distances are squared, in the kernel's feature space.

    Its clusters have no centres that are series. To predict, it keeps a copy of the training
    series or, with `n_landmarks`, of the landmarks.

    >>> result = sc.kernel_kmeans_fd([[0, 0], [0, 1], [9, 9]], 2, sigma=3.0)
    >>> result.sigma, sorted(result.sizes.tolist())
    (3.0, [1, 2])
    """

    metric: GAK
    _support: SeriesSet
    _coefficients: NDArray[np.float64]
    _within: NDArray[np.float64]

    @property
    def sigma(self) -> float:
        """The bandwidth of the kernel."""
        assert self.metric.sigma is not None
        return self.metric.sigma

    @cached_property
    def _model(self) -> _core.Model:
        labels = self.labels if self.params["n_landmarks"] is None else None
        return _core.Model.of_kernel(
            self._support, self.sigma, self.metric, self._coefficients, self._within, labels
        )

    def _predict(self, series: SeriesSet, how: Control) -> NDArray[np.int64]:
        return np.where(_have_shape(series, self.metric, how), super()._predict(series, how), -1)

    @classmethod
    def _stored(cls, fit: rules.Stored) -> Iterator[tuple[str, rules.Rule]]:
        yield from super()._stored(fit)
        rules.require(isinstance(fit.metric, GAK) and fit.metric.sigma, "sigma")
        yield "params.init", rules.optional(rules.bounded("int64", [fit.n], low=0, high=fit.k - 1))
        yield "_support", rules.series(None if fit.params["n_landmarks"] else fit.n)
        yield "_coefficients", rules.bounded("float64", [fit.k, len(fit._support)])
        yield "_within", rules.bounded("float64", [fit.k])


class KernelKMeans(Method[KernelKmeansResult]):
    name = "kernel_kmeans"
    result = KernelKmeansResult
    options: ClassVar[Options] = {
        "sigma": optional(positive),
        **RESTART_OPTIONS,
        "tol": non_negative,
        "init": None,
        "n_landmarks": optional(count),
        "normalize": normalize_of,
        "channel_weights": channel_weights_of,
    }

    metric: GAK

    def __init__(self, X: Any, given: Mapping[str, Any]) -> None:
        super().__init__(X, given)
        self.params["init"] = _starting_labels(given["init"])
        self._support: SeriesSet | None = None
        self._has_shape = _have_shape(self.series, self.metric, self.control)
        # The core clusters every series, so one without a shape goes in with no weight.
        shaped_weights = np.where(self._has_shape, 1.0 if self.weights is None else self.weights, 0)
        if shaped_weights.any() and not self._has_shape.all():
            self.weights = shaped_weights

    @classmethod
    def metric_from(cls, params: Mapping[str, Any]) -> Metric:
        return GAK(
            params["sigma"],
            normalize=params["normalize"],
            channel_weights=params["channel_weights"],
        )

    @classmethod
    def _start(
        cls, old: KernelKmeansResult, series: SeriesSet, given: Mapping[str, Any]
    ) -> dict[str, Any]:
        how = control(given["n_threads"], given["progress"])
        return {"init": old._predict(series, how).clip(min=0)}

    def _fit(self, params: dict[str, Any]) -> dict[str, Any]:
        fit = _core.kernel_kmeans(
            self.series,
            self.prepared,
            self.metric,
            params,
            params["init"],
            self.weights,
            self.control,
        )
        rows, check = fit.pop("support_indices"), fit.pop("bandwidth_check")
        if self._support is None:
            warn_of_bandwidth(self.series, self.metric, check)
            chosen = self.series[rows]
            self._support = SeriesSet(chosen.values, chosen.bounds, chosen.layout)
        return fit | {
            "_support": self._support,
            "labels": np.where(self._has_shape, fit["labels"], -1),
        }


def _have_shape(series: SeriesSet, metric: GAK, how: Control) -> NDArray[np.bool_]:
    """False for each series that is constant and z-normalised."""
    if metric.normalize != "series":
        return np.ones(len(series), bool)
    return _core.have_shape(series, metric, (how[0], False))


def _starting_labels(init: Any) -> NDArray[np.int64] | None:
    if init is None:
        return None
    labels = np.asarray(init)
    if labels.ndim != 1 or labels.dtype.kind not in "iu":
        raise TypeError("init: must be None, or an integer label to start from for each series.")
    return labels.astype(np.int64)


def kernel_kmeans_fd(
    X: Any,
    n_clusters: int,
    *,
    sigma: float | None = None,
    n_init: int = 10,
    max_iter: int = 300,
    tol: float = 1e-4,
    seed: int = 0,
    init: Any = None,
    n_landmarks: int | None = None,
    normalize: Normalize = None,
    channel_weights: Any = None,
    sample_weight: Any = None,
    n_threads: int | None = None,
    progress: bool | None = None,
) -> KernelKmeansResult:
    """Cluster series with kernel k-means on the Global Alignment Kernel, which allows warping.

    By default level and scale count. Unequal series are stretched to their median length.
    The options not listed here are those of `kshape_fd`.

    Args:
        sigma: The bandwidth; by default `sigma_gak` of the series that have weight.
        init: A label for each series to start one run from, in place of random partitions.
        n_landmarks: Approximate the kernel through this many series (Nyström), for time and
            memory linear in their number. 200 is a good start.
        normalize: As for any metric: `"series"` for shape alone, `"channel"`, `"center"` or `None`.

    Raises:
        MemoryError: At once, if the `n` by `n` kernel matrix cannot fit.

    >>> import shapeclust as sc
    >>> sorted(sc.kernel_kmeans_fd([[0, 1, 0], [0, 2, 0], [5, 5, 5]], 2).sizes.tolist())
    [1, 2]
    """
    return KernelKMeans.call(locals())
