"""Distances by any metric: of a pair, of all pairs, and to the nearest neighbours.

`X` is anything that `as_series` reads; `x` and `y` are single series, 1-D or `(length, channels)`.
`kshape_fd` describes `n_threads` and `progress`, and `SBD` the options of the `sbd_` calls.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shapeclust import _core
from shapeclust.ids import Ids
from shapeclust.matrices import read_distances_to, read_square
from shapeclust.metrics import (
    DTW,
    GAK,
    MSM,
    PRECOMPUTED,
    SBD,
    Euclidean,
    Metric,
    SoftDTW,
    metric_of,
)
from shapeclust.options import Control, control, whole
from shapeclust.reading import read, read_pair
from shapeclust.series import SeriesSet

_QUICK = SBD, Euclidean, DTW, MSM, SoftDTW
"""The metrics by which a short pair can skip the reader, unless they learn from data."""
_DEFAULTS: dict[str, Metric] = {kind.name: kind() for kind in _QUICK}


class _Found(NamedTuple):
    distances: NDArray[np.float64]
    indices: NDArray[np.int64]


class Neighbors(_Found):
    """For each query, its neighbours, nearest first. It unpacks as `distances, indices`.

    Attributes:
        indices: Their positions in `X`.
        ids: Their ids, laid out alike, or `None` if `X` had no ids.

    >>> X = {"up": [1, 2, 3], "down": [3, 2, 1], "steep": [10, 20, 30]}
    >>> sc.neighbors(X, 1, queries=[[9, 8, 7]]).ids.tolist()
    [['down']]
    """

    ids: Ids | None = None


def distance(x: Any, y: Any, metric: Metric | str = "sbd") -> float:
    """The distance between two series.

    >>> import shapeclust as sc
    >>> round(sc.distance([1, 2, 3], [10, 20, 30], "euclidean"), 6)
    0.0
    """
    if type(metric) is str:
        metric = _DEFAULTS.get(metric, metric)
    if isinstance(metric, _QUICK) and getattr(metric, "normalize", None) != "channel":  # noqa: SIM102
        if (found := _core.quick_distance(x, y, metric)) is not None:
            return found
    metric = _on_series(metric)
    first, second = read_pair(x, y)
    if isinstance(metric, GAK) and metric.length is None:
        metric = replace(metric, length=(first.longest + second.longest) // 2)
    require_learnt(metric, first, second)
    return float(_core.distance_matrix(first, second, metric, True, (1, None))[0, 0])


def distance_matrix(
    X: Any,
    Y: Any = None,
    metric: Metric | str = "sbd",
    *,
    n_threads: int | None = None,
    progress: bool | None = None,
) -> NDArray[np.float64]:
    """All distances: `(n, n)`, exactly symmetric with a zero diagonal, or `(n, len(Y))`.

    >>> import shapeclust as sc
    >>> sc.distance_matrix([[0, 0], [3, 4]], metric=sc.Euclidean(normalize=None))
    array([[0., 5.],
           [5., 0.]])
    """
    if Y is not None and isinstance(Y, str | Metric):
        raise TypeError(f"Y: must be series or None. For a metric, write metric={Y!r}.")
    metric, how = _on_series(metric), control(n_threads, progress)
    if Y is None:
        rows, metric = read_for(X, metric, how)
        return _core.distance_matrix(rows, None, metric, False, how)
    rows = read(X)
    columns = read(Y, "Y", rows.layout.loose)
    metric._check_origin(rows)
    metric._check_origin(columns)
    require_learnt(metric, rows, columns)
    return _core.distance_matrix(rows, columns, metric, False, how)


def neighbors(
    X: Any,
    n_neighbors: int,
    queries: Any = None,
    metric: Metric | str = "sbd",
    *,
    n_threads: int | None = None,
    progress: bool | None = None,
) -> Neighbors:
    """The series of `X` nearest to each query or, without `queries`, to each other series of `X`.

    The search is exact, breaks ties by index, and takes memory linear in the number of series.
    With `metric="precomputed"`, the queries are rows of distances to the series of `X`.

    >>> import shapeclust as sc
    >>> X = {"up": [1, 2, 3], "down": [3, 2, 1], "peak": [1, 3, 1]}
    >>> sc.neighbors(X, 1, [[10, 20, 40]], "euclidean").ids.tolist()
    [['up']]
    """
    if queries is not None and isinstance(queries, str | Metric):
        raise TypeError(f"queries: must be series or None. For a metric, write metric={queries!r}.")
    how, asked = control(n_threads, progress), None
    series, metric = read_for(X, metric_of("metric", metric), how)
    if queries is not None and metric == PRECOMPUTED:
        asked = read_distances_to(queries, "queries", len(series), series.ids, how)
    elif queries is not None:
        asked = read(queries, "queries", series.layout.loose)
        metric._check_origin(asked)
    n_neighbors = whole("n_neighbors", n_neighbors)
    distances, indices = _core.neighbors(series, n_neighbors, asked, metric, how)
    found = Neighbors(distances, indices.reshape(distances.shape))
    if series.ids is not None:
        found.ids = series.ids[found.indices]
    return found


def sbd_distance_matrix(
    X: Any,
    Y: Any = None,
    *,
    max_shift: int | None = None,
    circular: bool = False,
    shared_scale: bool = False,
    n_threads: int | None = None,
    progress: bool | None = None,
) -> NDArray[np.float64]:
    """`distance_matrix` by the shape-based distance.

    >>> import shapeclust as sc
    >>> sc.sbd_distance_matrix([[1, 2, 3], [3, 2, 1]], max_shift=0).round(6)
    array([[0., 2.],
           [2., 0.]])
    """
    metric = SBD(max_shift, circular, shared_scale)
    return distance_matrix(X, Y, metric, n_threads=n_threads, progress=progress)


def sbd_neighbors(
    X: Any,
    n_neighbors: int,
    queries: Any = None,
    *,
    max_shift: int | None = None,
    circular: bool = False,
    shared_scale: bool = False,
    n_threads: int | None = None,
    progress: bool | None = None,
) -> Neighbors:
    """`neighbors` by the shape-based distance.

    >>> import shapeclust as sc
    >>> sc.sbd_neighbors([[0, 1, 0, 0], [1, 2, 3, 4], [0, 0, 5, 0]], 1).indices[0]
    array([2])
    """
    metric = SBD(max_shift, circular, shared_scale)
    return neighbors(X, n_neighbors, queries, metric, n_threads=n_threads, progress=progress)


def read_set(X: Any, metric: Metric, how: Control) -> SeriesSet:
    """A set whose members are to be compared with one another: series, or rows of distances."""
    if metric == PRECOMPUTED:
        return read_square(X, how)
    series = read(X)
    metric._check_origin(series)
    return series


def read_for(X: Any, metric: Metric, how: Control) -> tuple[SeriesSet, Metric]:
    """`read_set`, and the metric with what it learns from that set."""
    series = read_set(X, metric, how)
    return series, metric._learn(series, None, how)


def _on_series(value: Any) -> Metric:
    if (metric := metric_of("metric", value)) == PRECOMPUTED:
        raise ValueError('metric: this call computes distances, so it cannot be "precomputed".')
    return metric


def require_learnt(metric: Metric, x: SeriesSet, y: SeriesSet) -> None:
    if missing := metric._unlearnt(x, y):
        raise ValueError(
            f"metric: {type(metric).__name__} learns {missing} from a set, and this call cannot "
            f"tell which set that is. Pass metric={metric!r}.fitted(training_series), or the "
            "metric of a fit."
        )
