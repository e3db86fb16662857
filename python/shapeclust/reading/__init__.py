"""The one reader of input: whatever the user brings becomes a `SeriesSet` here.

`sources` picks a reader, which lays the values end to end with NaN for what is missing. For a
table, `direction` decides from `roles` and `names` which way it lies, and `layouts` reads it so.
Times go through `parsing`, `readings` (sorted), `gridding` (the step), `slots` and `periods`. Then
`gaps` makes the values finite, and `fitted` notes the options. `advice` words the refusals.
"""

import datetime as dt
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from shapeclust.diagnosis import warn_of_dropped
from shapeclust.reading.advice import ReadingError
from shapeclust.reading.arrays.collection import PLAIN, one_series
from shapeclust.reading.arrays.numbers import all_finite, as_floats, is_borrowable
from shapeclust.reading.fitted import conformed
from shapeclust.reading.options import DEFAULTS, Options
from shapeclust.reading.origin import require_one_origin
from shapeclust.reading.sources import has_dated_columns, is_table, read_source
from shapeclust.reading.weights import read_weights
from shapeclust.series import Layout, SeriesSet

__all__ = [
    "as_series", "has_dated_columns", "is_table", "read", "read_blocks", "read_one", "read_pair",
    "read_rows", "read_weights", "require_one_origin",
]  # fmt: skip

_BLOCK_VALUES = 1 << 19  # A block is 4 MB as `float64`, and milliseconds of work to label.


def as_series(
    data: Any,
    *,
    time_axis: int | None = None,
    gaps: Literal["interpolate", "zero", "drop"] | None = None,
    max_gap: int | None = None,
    max_missing: float = 0.5,
    origin: Literal["own", "shared"] | None = None,
    resample: int | None = None,
    id: Hashable | Sequence[Hashable] | None = None,
    time: Hashable | None = None,
    value: Hashable | Sequence[Hashable] | None = None,
    step: str | float | dt.timedelta | None = None,
    aggregate: Literal["mean", "sum"] | None = None,
    period: str | dt.timedelta | None = None,
    window: int | None = None,
    stride: int | None = None,
) -> SeriesSet:
    """Read arrays, lists, dicts or tables as series. A model reads new input as its own was read.

    Args:
        data: An `(n, length)` or `(n, length, channels)` array; a list or dict of series; a pandas,
            Polars, PyArrow or Dask table; a pandas `Series` with a time index; an xarray
            `DataArray`; or a list of `SeriesSet`s to join.
        time_axis: The axis that holds time: 2 for `(n, channels, length)`; in a table, 1 if a row
            is a series and 0 if time runs down the rows.
        gaps: `"interpolate"` missing values, fill them with `"zero"`, or `"drop"` the series.
        max_gap: The longest gap to interpolate; by default a quarter of the series, and at least 1.
        max_missing: The greatest share of a series to interpolate. Past either limit it is dropped.
        origin: `"own"` starts each series at its first value; `"shared"` gives all one range.
        resample: Stretch every series to this many points, evenly spaced in time.
        id: The column, or columns, that tell series apart.
        time: The column of times, or the dimension of a `DataArray`.
        value: The columns of values: the channels of a long table, or the samples of a wide one.
        step: Gather the readings in steps of `"15m"`, `"1d"`, `"1bd"` (business days), `"1mo"` or
            the like; of a number; or of each `"distinct"` time. By default the table's own step.
        aggregate: Take the `"mean"` of the readings in a step, as by default, or their `"sum"`.
        period: Make a series of each id and calendar `"1d"`, `"1w"`, `"1mo"`, `"1q"` or `"1y"`.
        window: Cut each series into windows of this many samples, with the ids `(id, start)`.
        stride: The samples from one window to the next; by default `window`.

    Returns:
        The series with their `ids`. If any were dropped, a warning says so.

    >>> sc.as_series({"a": [1, None, 3, 2], "b": [2, 0, 1]}, gaps="interpolate")[0].tolist()
    [1.0, 2.0, 3.0, 2.0]
    """
    options = Options(
        id, time, value, time_axis, step, aggregate, period, window, stride, origin, gaps, max_gap,
        max_missing, resample,
    )  # fmt: skip
    return _read(data, "data", options) if options.given() else read(data, "data")


def read(
    data: Any, name: str = "X", like: Layout | None = None, *, row_is_sample: bool = False
) -> SeriesSet:
    """Read the argument `name` with the defaults; or as `like` was read, to compare with that.

    With `row_is_sample`, as in scikit-learn, a table that says nothing of time has a series a row.
    """
    series = data if isinstance(data, SeriesSet) and len(data) else None
    as_it_is = not (like and like.options and (like.window or like.length))
    if type(data) is np.ndarray and data.ndim == 2 and data.size and as_it_is:
        # The commonest input skips the dispatch, which would double the cost of a small call.
        data = as_floats(data, name)
        series = SeriesSet(data.reshape(-1, 1), data.shape[1], PLAIN) if all_finite(data) else None
    if series is None:
        plain = like is None and not row_is_sample
        series = _read(data, name, DEFAULTS if plain else Options(like=like, row_is_sample=True))
    return series if like is None or like is series.layout else conformed(series, name, like)


def read_blocks(data: Any, name: str = "X", like: Layout | None = None) -> Iterator[SeriesSet]:
    """As `read`, but a large array that would have to be copied comes in blocks of rows."""
    if like and isinstance(data, np.ndarray) and data.ndim in (2, 3) and data.size > _BLOCK_VALUES:
        axis, gaps = like.options.get("time_axis", 1), like.options.get("gaps", "zero")
        changed = like.resample not in (None, data.shape[1]) or axis != 1 or hasattr(data, "mask")
        n_rows = -(-_BLOCK_VALUES // max(data[0].size, (like.resample or 0) * like.n_channels))

        def blocks() -> Iterator[SeriesSet]:
            for first in range(0, len(data), n_rows):
                yield read_rows(data[first : first + n_rows], first, name, like)

        copied = changed or not (is_borrowable(data) and all_finite(data))
        if copied and not (axis == 0 or like.window):
            with suppress(ReadingError):  # To drop series, and number the rest, takes them all.
                if gaps == "zero" or not any(block.dropped for block in blocks()):
                    return blocks()
    return iter([read(data, name, like)])


def read_rows(rows: Any, first: int, name: str = "X", like: Layout | None = None) -> SeriesSet:
    """Read the rows of an array from `first` on. Errors number them as in the whole array."""
    options = Options(like=like) if like else Options(time_axis=1)
    return read(read_source(rows, name, options, first), name, like)


def read_one(x: Any, name: str) -> SeriesSet:
    """Read an argument that is a single series: 1-D, or `(length, channels)`."""
    if isinstance(x, SeriesSet):
        if len(x) != 1:
            raise ValueError(f"{name} must be one series, but holds {len(x)}. Pass {name}[i].")
        return x
    plain = type(x) is np.ndarray and x.ndim == 1 and x.size
    if plain or not (hasattr(type(x), "iloc") or is_table(x)):
        x = as_floats(x, name) if plain else one_series(x, name)
        if x.ndim == 1 and all_finite(x):
            return SeriesSet(x[:, None], len(x), PLAIN)
        if x.ndim == 2 and x.shape[1] > len(x):
            raise ValueError(
                f"{name} has shape {x.shape}, which reads as more channels than steps. Pass "
                f"{name}.T if time is its last axis, or use as_series([{name}], time_axis=1)."
            )
    return read_source([x], name, DEFAULTS)


def read_pair(x: Any, y: Any) -> tuple[SeriesSet, SeriesSet]:
    """Read the single series `x` and `y`, which are to be compared."""
    first, second = read_one(x, "x"), read_one(y, "y")
    if second.layout is not first.layout:
        second = conformed(second, "y", replace(first.layout, resample=None))
    return first, second


def _read(data: Any, name: str, options: Options) -> SeriesSet:
    series = read_source(data, name, options)
    sets = data if isinstance(data, list | tuple) else [data]  # These have warned already.
    if series.dropped and len(series.dropped) > sum(len(getattr(s, "dropped", ())) for s in sets):
        warn_of_dropped(series)
    return series
