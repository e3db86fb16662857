"""Distances and kernels between series.

`X` is anything that `as_series` reads; `x` and `y` are single series, 1-D or `(length, channels)`.
`kshape_fd` describes `max_shift`, `circular`, `shared_scale`, `n_threads` and `progress`.
"""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from shapeclust import _core
from shapeclust.diagnosis import warn_of_bandwidth
from shapeclust.options import control, flag, real, sbd_options, whole
from shapeclust.reading import is_table, read, read_one, read_pair, read_weights
from shapeclust.series import SeriesSet


class Alignment(NamedTuple):
    """A distance, and the delay of `y` (`y'[t] = y[t - shift]`) that lines it up with `x`."""

    distance: float
    shift: int


class Neighbors(NamedTuple):
    """For each query, its neighbours' distances and indices, nearest first."""

    distances: NDArray[np.float64]
    indices: NDArray[np.int64]


@overload
def z_normalize(
    X: NDArray[Any] | list[Any],
    *,
    shared_scale: bool = ...,
    n_threads: int | None = ...,
    progress: bool | None = ...,
) -> NDArray[np.float64]: ...
@overload
def z_normalize(
    X: Any, *, shared_scale: bool = ..., n_threads: int | None = ..., progress: bool | None = ...
) -> SeriesSet: ...
def z_normalize(
    X: Any,
    *,
    shared_scale: bool = False,
    n_threads: int | None = None,
    progress: bool | None = None,
) -> NDArray[np.float64] | SeriesSet:
    """Each series and channel at mean 0 and standard deviation 1; a constant one becomes zeros.

    A `SeriesSet`, a table or a dict comes back as a `SeriesSet` with its ids. Anything else comes
    back as an array, in which shorter series end in NaN.
    """
    series = read(X)
    values = _core.z_normalize(
        series, flag("shared_scale", shared_scale), control(n_threads, progress)
    )
    normalized = series.with_values(values)
    if isinstance(X, SeriesSet) or series.ids is not None or is_table(X):
        return normalized
    if isinstance(series.bounds, int):
        return series.layout.shaped(values, len(series))
    return normalized.to_numpy()


def ncc(
    x: Any,
    y: Any,
    normalization: Literal["coefficient", "biased", "unbiased"] = "coefficient",
    *,
    shared_scale: bool = False,
) -> NDArray[np.float64]:
    """The cross-correlation of the z-normalised pair at the shifts `-(len(y)-1) … len(x)-1`.

    It is divided by the product of the norms (`"coefficient"`), by the longer length (`"biased"`)
    or by the overlap at each shift (`"unbiased"`).
    """
    return _core.ncc(*read_pair(x, y), str(normalization), flag("shared_scale", shared_scale))


def sbd(
    x: Any,
    y: Any,
    *,
    max_shift: int | None = None,
    circular: bool = False,
    shared_scale: bool = False,
) -> Alignment:
    """The shape-based distance, from 0 to 2, and the shift of `y` that attains it."""
    return Alignment(*_core.sbd(*read_pair(x, y), sbd_options(max_shift, circular, shared_scale)))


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
    """The SBD of all pairs: `(n, n)`, exactly symmetric with a zero diagonal, or `(n, len(Y))`."""
    options = sbd_options(max_shift, circular, shared_scale)
    return _core.sbd_distance_matrix(*_read_sets(X, Y, "Y"), options, control(n_threads, progress))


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
    """The series of `X` nearest to each query or, without `queries`, to each other series of `X`.

    The search is exact, breaks ties by index, and takes memory linear in the number of series.
    """
    series, asked = _read_sets(X, queries, "queries")
    distances, indices = _core.sbd_neighbors(
        series,
        whole("n_neighbors", n_neighbors),
        asked,
        sbd_options(max_shift, circular, shared_scale),
        control(n_threads, progress),
    )
    return Neighbors(distances, indices.reshape(distances.shape))


def shape_extraction(
    X: Any,
    reference: Any = None,
    *,
    max_shift: int | None = None,
    circular: bool = False,
    shared_scale: bool = False,
    sample_weight: Any = None,
    n_threads: int | None = None,
    progress: bool | None = None,
) -> NDArray[np.float64]:
    """The z-normalised k-Shape centroid of some series.

    With a `reference`, the series are first aligned to it, and the centroid has its length.
    Without one they are taken as they lie, and it is as long as the longest.
    """
    series = read(X)
    if reference is not None:
        reference = read(read_one(reference, "reference"), "reference", series.layout)
    centroid = _core.shape_extraction(
        series,
        reference,
        read_weights(sample_weight, series),
        sbd_options(max_shift, circular, shared_scale),
        control(n_threads, progress),
    )
    return centroid.reshape(series.layout.shaped(centroid, 1).shape[1:])


def sigma_gak(X: Any, *, n_threads: int | None = None, progress: bool | None = None) -> float:
    """The default bandwidth: the median non-zero Euclidean distance in a fixed sample of series.

    Series of unequal length are stretched to the median length first. It is 1 if all are the same.
    """
    return _core.sigma_gak(read(X), control(n_threads, progress))


def gak(x: Any, y: Any, sigma: float) -> float:
    """The normalised Global Alignment Kernel, from 0 to 1. The series are not z-normalised."""
    gram, _ = _core.gak_gram_matrix(*read_pair(x, y), real("sigma", sigma), (1, None))
    return float(gram[0, 0])


def gak_gram_matrix(
    X: Any,
    Y: Any = None,
    sigma: float | None = None,
    *,
    n_threads: int | None = None,
    progress: bool | None = None,
) -> NDArray[np.float64]:
    """The kernel of all pairs: `(n, n)` with a unit diagonal, or `(n, len(Y))`.

    By default `sigma` is `sigma_gak(X)`. A square matrix that is nearly the identity, or nearly
    all ones, comes with a warning.
    """
    rows, columns = _read_sets(X, Y, "Y")
    sigma = sigma_gak(rows, n_threads=n_threads) if sigma is None else real("sigma", sigma)
    gram, contrast = _core.gak_gram_matrix(rows, columns, sigma, control(n_threads, progress))
    warn_of_bandwidth(rows, sigma, contrast)
    return gram


def _read_sets(X: Any, others: Any, name: str) -> tuple[SeriesSet, SeriesSet | None]:
    series = read(X)
    return series, None if others is None else read(others, name, series.layout)
