"""The one reader of input: whatever the user brings becomes a `SeriesSet` here.

`arrays`, `wide` and `long` lay the values end to end with NaN for what is missing, `gaps` makes
them finite, and `interpolation` resamples them. A long table goes `table` (columns) -> `clock`
(times as ticks) -> `readings` (sorted) -> `inference` or `timegrid` (the step) -> `slots`. The
modules for tables are imported on first use, because they load narwhals.
"""

from __future__ import annotations

import datetime as dt
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from shapeclust.diagnosis import warn_of_dropped
from shapeclust.reading import arrays
from shapeclust.reading.arrays import is_table
from shapeclust.reading.gaps import all_finite, without_padding_or_gaps
from shapeclust.reading.interpolation import resampled
from shapeclust.reading.options import DEFAULTS, Gaps, Options
from shapeclust.reading.weights import read_weights
from shapeclust.series import Layout, SeriesSet

__all__ = [
    "as_series", "is_table", "read", "read_blocks", "read_one", "read_pair", "read_rows",
    "read_weights", "require_one_origin",
]  # fmt: skip

_BLOCK_VALUES = 1 << 19
"""The values in a block of `read_blocks`: 4 MB as `float64`, and milliseconds of work to label."""


def as_series(
    data: Any,
    *,
    time_axis: int | None = None,
    gaps: Gaps | None = None,
    max_gap: int | None = None,
    resample: int | None = None,
    id: Hashable | Sequence[Hashable] | None = None,
    time: Hashable | None = None,
    value: Hashable | Sequence[Hashable] | None = None,
    step: str | float | dt.timedelta | None = None,
    period: str | dt.timedelta | None = None,
) -> SeriesSet:
    """Read arrays, lists, dicts or tables as series. Every call reads `X` with these defaults.

    Args:
        data: An `(n, length)` or `(n, length, channels)` array; a list of series of any lengths;
            a dict of them, whose keys are the ids; or a pandas, Polars or PyArrow table, wide (a
            row a series) or long (a row a reading). Trailing NaN end a series, except in a long
            table.
        time_axis: The axis that holds time: 2 for `(n, channels, length)`, 0 where each column
            is a series, 1 to confirm the usual order.
        gaps: What to do about missing values: `"interpolate"` linearly, fill with `"zero"`, or
            `"drop"` the series. By default they are an error.
        max_gap: The longest gap to interpolate, in samples; by default a quarter of the series.
            A series with a longer one is dropped.
        resample: Stretch every series to this many points.
        id: The column, or columns, that tell series apart.
        time: The column of times in a long table. Without it, rows count in their order.
        value: The column of values in a long table, or several as channels. In a wide table, the
            columns that are samples.
        step: Average the readings in steps of this size: `"15m"`, `"1h"`, `"1d"`, `"1bd"` (business
            days), `"1w"`, `"1mo"`, or a number for numeric times. By default the table's own step.
        period: Make a series of each id and calendar day (`"1d"`) or week from Monday (`"1w"`).

    Returns:
        The series with their `ids`. If any were dropped, one warning says so, and `dropped` lists
        them with the reasons.
    """
    options = Options(time_axis, gaps, max_gap, resample, id, time, value, step, period)
    series = _read(data, "data", options, None)
    if series is not data:
        warn_of_dropped(series)
    return series if resample is None else resampled(series, int(resample))


def read(data: Any, name: str = "X", like: Layout | None = None) -> SeriesSet:
    """Read the argument `name` with the defaults; with `like`, as series to compare with those."""
    if type(data) is np.ndarray and data.ndim == 2 and data.size:
        # The commonest input skips the dispatch, which would double the cost of a small call.
        values = arrays.as_floats(data, name)
        if all_finite(values):
            series = SeriesSet(values.reshape(-1, 1), data.shape[1], arrays.PLAIN)
        else:
            series = _read(values, name, DEFAULTS, like)
    else:
        series = _read(data, name, DEFAULTS, like)
    return series if like is None or like is series.layout else _conform(series, name, like)


def read_blocks(data: Any, name: str = "X", like: Layout | None = None) -> Iterator[SeriesSet]:
    """As `read`, but a large array that would have to be copied comes in blocks of rows."""
    if not (isinstance(data, np.ndarray) and data.ndim in (2, 3) and data.size > _BLOCK_VALUES):
        yield read(data, name, like)
        return
    n_rows = max(1, _BLOCK_VALUES // data[0].size)
    stretched = like is not None and like.resample not in (None, data.shape[1])
    if stretched:
        n_rows = max(1, n_rows * data.shape[1] // max(data.shape[1], like.resample))  # type: ignore
    elif not hasattr(data, "mask") and arrays.is_borrowable(data) and all_finite(data):
        series = arrays.from_array(data, name, DEFAULTS)
        yield read(data if like is None else series, name, like)
        return
    for first in range(0, len(data), n_rows):
        yield read_rows(data[first : first + n_rows], first, name, like)


def read_rows(rows: Any, first: int, name: str = "X", like: Layout | None = None) -> SeriesSet:
    """Read the rows of an array from `first` on. Errors number them as in the whole array."""
    series = arrays.from_array(rows, name, DEFAULTS).replace(first_row=first)
    series = without_padding_or_gaps(series, name, DEFAULTS).replace(first_row=first)
    return read(series, name, like)


def require_one_origin(series: SeriesSet, needed_by: str) -> None:
    """Refuse series that overlap in time but start apart, unless `origin` was given.

    `needed_by` names what ties the positions of different series together, such as `"max_shift"`.
    """
    if series.staggered:
        raise ValueError(
            f"{needed_by} compares series position by position, but {series.staggered}. Read them "
            'with as_series(..., origin="shared", gaps="interpolate") to compare equal times, '
            'or with origin="own" to count from the first reading of each.'
        )


def read_one(x: Any, name: str) -> SeriesSet:
    """Read an argument that is a single series: 1-D, or `(length, channels)`."""
    if type(x) is np.ndarray and x.ndim == 1 and x.size:
        values, channel_names = arrays.as_floats(x, name), None
    elif isinstance(x, SeriesSet):
        if len(x) != 1:
            raise ValueError(f"{name} must be one series, but holds {len(x)}. Pass {name}[i].")
        return x
    else:
        values, channel_names = arrays.one_series(x, name)
    if values.ndim == 1:
        series = SeriesSet(values[:, None], len(values), arrays.PLAIN)
    else:
        series = SeriesSet(
            values, len(values), arrays.channel_layout(values.shape[1], channel_names)
        )
    series = without_padding_or_gaps(series, name, DEFAULTS)
    if values.ndim == 2 and values.shape[1] > series.longest and channel_names is None:
        raise ValueError(
            f"{name} has shape {values.shape}, which reads as more channels than steps. Pass "
            f"{name}.T if time is its last axis, or confirm with as_series([{name}], time_axis=1)."
        )
    return series


def read_pair(x: Any, y: Any) -> tuple[SeriesSet, SeriesSet]:
    """Read the single series `x` and `y`, which are to be compared."""
    first, second = read_one(x, "x"), read_one(y, "y")
    if second.layout is not first.layout:
        second = read(second, "y", replace(first.layout, resample=None))
    return first, second


def _read(data: Any, name: str, options: Options, like: Layout | None) -> SeriesSet:
    if is_table(data):
        from shapeclust.reading.wide import from_table

        return from_table(data, name, options)
    if options is not DEFAULTS:
        options.refuse("id", "time", "value", "step", "period", because=f"{name} is not a table")
    if isinstance(data, SeriesSet):
        options.refuse("time_axis", because="the axes of a SeriesSet are settled")
        if len(data) == 0:
            raise ValueError(f"{name} has no series.")
        return data

    series = without_padding_or_gaps(arrays.from_collection(data, name, options), name, options)
    if series.layout.n_channels > 1 and options.time_axis is None and like is None:
        _check_axis_order(series, name)
    return series


def _check_axis_order(series: SeriesSet, name: str) -> None:
    channels = series.layout.n_channels
    if channels > series.longest and series.layout.channel_names is None:
        raise ValueError(
            f"{name} reads as {channels} channels of length {series.longest}. If its axes are "
            "(n, channels, length), use as_series(..., time_axis=2); time_axis=1 confirms "
            "(n, length, channels)."
        )


def _conform(series: SeriesSet, name: str, like: Layout) -> SeriesSet:
    """Check that series can be compared with those read as `like`, and treat them as those were."""
    layout = series.layout
    if layout.n_channels != like.n_channels:
        swapped = layout.has_channels and series.longest == like.n_channels
        raise ValueError(
            f"{name} has {layout.n_channels} channel(s), but the series it is compared with have "
            f"{like.n_channels}. "
            + (
                "If its axes are (n, channels, length), use as_series(..., time_axis=2)."
                if swapped
                else f"Pass an array of shape (n, length, {like.n_channels})."
            )
        )
    _check_same_times(layout, name, like)
    names, wanted = layout.channel_names, like.channel_names
    if names and wanted and names != wanted:
        if sorted(names) != sorted(wanted):
            raise ValueError(
                f"{name} has the channels {list(names)}, but the series it is compared with have "
                f"{list(wanted)}. Read it with as_series(..., value={list(wanted)})."
            )
        values = series.values.take([names.index(channel) for channel in wanted], axis=1)
        layout = replace(layout, channel_names=wanted)
        series = SeriesSet(values, series.bounds, layout, series.ids, series.dropped)
    return series if like.resample is None else resampled(series, like.resample)


def _check_same_times(layout: Layout, name: str, like: Layout) -> None:
    for option, words in (("step", "time step"), ("period", "period")):
        own, wanted = getattr(layout, option), getattr(like, option)
        if own and wanted and own != wanted:
            raise ValueError(
                f"{name} has a {words} of {own}, but the series it is compared with have "
                f'{wanted}. Read it with as_series(..., {option}="{wanted}").'
            )
    # Two local zones are two places. UTC beside one is more likely what a file's parser left.
    if layout.zone and like.zone and (layout.zone == "UTC") != (like.zone == "UTC"):
        raise ValueError(
            f"{name} has periods that start at midnight in {layout.zone}, but those it is compared "
            f"with start in {like.zone}. Convert its times to {like.zone} or, if each zone is the "
            "local one, remove the zone from its times."
        )
