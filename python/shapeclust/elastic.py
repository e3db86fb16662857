"""Warping paths, and the averages of series under warping."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapeclust import _core
from shapeclust.distances import require_learnt
from shapeclust.metrics import DTW, MSM, Metric, metric_of
from shapeclust.options import control
from shapeclust.reading import read, read_one, read_pair, read_weights


def dtw_path(x: Any, y: Any, metric: Metric | str = "dtw") -> NDArray[np.int64]:
    """The best alignment by DTW or MSM: a row for each step, with an index into `x` and into `y`.

    It takes a quarter of a byte for each pair of samples in the band. MSM gives each channel a path
    of its own, so pass it one channel at a time.

    >>> import shapeclust as sc
    >>> sc.dtw_path([0, 5, 0], [0, 0, 5, 0]).tolist()
    [[0, 0], [0, 1], [1, 2], [2, 3]]
    """
    metric = metric_of("metric", metric)
    if not isinstance(metric, DTW | MSM):
        raise ValueError(f"metric: {metric.name!r} has no warping path. Use DTW or MSM.")
    first, second = read_pair(x, y)
    require_learnt(metric, first, second)
    return _core.dtw_path(first, second, metric).reshape(-1, 2)


def barycenter(
    X: Any,
    metric: Metric | str = "dtw",
    *,
    init: Any = None,
    sample_weight: Any = None,
    n_threads: int | None = None,
    progress: bool | None = None,
) -> NDArray[np.float64]:
    """The series of least cost to those of `X`, in the units in which the metric compares them.

    The cost is the weighted sum of squared DTW or Euclidean distances, of MSM, or of the soft-DTW
    divergence. Under warping it has local minima: the search starts from the mean and from the
    medoid, and keeps the better end. The result is as long as the median series.

    Args:
        init: One series, in the metric's units, to start from instead. It sets the length.

    >>> import shapeclust as sc
    >>> sc.barycenter([[0, 2, 0, 0, 0], [0, 0, 0, 4, 0]], sc.DTW(normalize=None)).max()
    np.float64(3.0)
    """
    metric, how = with_barycentre("metric", metric), control(n_threads, progress)
    series = read(X)
    metric._check_origin(series)
    weights = read_weights(sample_weight, series)
    start = None if init is None else read(read_one(init, "init"), "init", series.layout.bare)
    centre = _core.barycenter(series, metric._learn(series, weights, how), start, weights, how)
    return centre.reshape(-1, series.layout.n_channels) if series.layout.has_channels else centre


_INSTEAD = {
    "sbd": "kshape_fd for clusters, or shape_extraction for one centroid",
    "gak": "kernel_kmeans_fd",
    "precomputed": "kmedoids",
}


def with_barycentre(name: str, value: Any) -> Metric:
    """The check of a metric that series can be averaged by."""
    if (metric := metric_of(name, value)).name in _INSTEAD:
        raise ValueError(f"{name}: {metric.name!r} has no barycentre. Use {_INSTEAD[metric.name]}.")
    return metric
