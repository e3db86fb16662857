"""The steps of k-Shape, one by one: z-normalising, correlating, aligning and averaging.

`X` is anything that `as_series` reads; `x` and `y` are single series, 1-D or `(length, channels)`.
`kshape_fd` describes `max_shift`, `circular`, `shared_scale`, `n_threads` and `progress`.
"""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from shapeclust import _core
from shapeclust.options import control, flag, sbd_options
from shapeclust.reading import is_table, read, read_one, read_pair, read_weights, require_one_origin
from shapeclust.series import SeriesSet


class Alignment(NamedTuple):
    """A distance, and the delay of `y` (`y'[t] = y[t - shift]`) that lines it up with `x`.

    >>> distance, shift = sc.sbd([0, 0, 1, 0], [0, 1, 0, 0])
    >>> shift
    1
    """

    distance: float
    shift: int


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

    >>> sc.z_normalize([[10, 30], [7, 7]]).round(6).tolist()
    [[-1.0, 1.0], [0.0, 0.0]]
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

    >>> sc.ncc([1, 3], [10, 30]).round(6).tolist()
    [-0.5, 1.0, -0.5]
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
    """The shape-based distance, from 0 to 2, and the shift of `y` that attains it.

    >>> found = sc.sbd([0, 0, 0, 1, 0, 0], [0, 5, 0, 0, 0, 0], circular=True)
    >>> round(found.distance, 6), found.shift
    (0.0, 2)
    """
    return Alignment(*_core.sbd(*read_pair(x, y), sbd_options(max_shift, circular, shared_scale)))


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
    """The k-Shape centroid of some series, with a deviation of 1 over all its channels.

    With a `reference`, the series are first aligned to it, and the centroid has its length.
    Without one they are taken as they lie, and it is as long as the longest.

    >>> sc.shape_extraction([[0, 0, 2, 2], [5, 5, 9, 9]]).round(6).tolist()
    [-1.0, -1.0, 1.0, 1.0]
    """
    series = read(X)
    if max_shift is not None:
        require_one_origin(series, "max_shift")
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
