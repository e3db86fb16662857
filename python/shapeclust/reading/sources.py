"""Which reader takes which input. Those for tables load narwhals, and so are imported on use."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from shapeclust.ids import Ids, as_ids
from shapeclust.reading.advice import Advice, ReadingError, advised
from shapeclust.reading.arrays.collection import channel_layout, from_array, from_list, named_after
from shapeclust.reading.arrays.gaps import within_origin, without_gaps
from shapeclust.reading.arrays.numbers import NUMBER, as_array, is_missing
from shapeclust.reading.fitted import joined, options_for, remembering
from shapeclust.reading.options import DEFAULTS, NEEDING_TIMES, ROLES, Options
from shapeclust.series import Layout, SeriesSet


def is_table(data: object) -> bool:
    """Whether `data` is a data frame, eager or lazy."""
    if not hasattr(type(data), "columns"):
        return False
    from shapeclust.reading.tables.table import is_frame

    return is_frame(data)


def has_dated_columns(layout: Layout) -> bool:
    """Whether the columns that were read are named by dates, which those of new input are not."""
    from shapeclust.reading.tables.names import time_axis

    run = time_axis(list(layout.columns or ()))
    return bool(run and run.dated)


def read_source(data: Any, name: str, options: Options, first_row: int = 0) -> SeriesSet:
    """Read any input as the options say, or as `options.like` was read."""
    if hasattr(data, "__dask_graph__") and not _is_xarray(data):
        data = data.compute()
    if isinstance(data, SeriesSet):
        return _from_sets([data], name, options)
    if _is_xarray(data) and _goes_by_dimensions(data, options):
        from shapeclust.reading.tables.indexed import read_xarray

        return read_xarray(data, name, options)
    is_column = hasattr(type(data), "iloc") and data.ndim == 1 and len(data) > 0
    is_series = is_column and (isinstance(data.iloc[0], NUMBER) or is_missing(data.iloc[0]))
    if is_table(data) or (is_series and data.index.nlevels > 1):
        from shapeclust.reading.tables.layouts import read_table

        return read_table(data.to_frame() if is_series else data, name, options)
    if isinstance(data, Mapping):
        return _from_items(list(data.values()), as_ids(data.keys()), name, options)
    if isinstance(data, Sequence) and not isinstance(data, str | bytes | memoryview):
        return _from_items(data, None, name, options)
    if is_series:
        from shapeclust.reading.tables.indexed import have_times

        if have_times([data], name):
            return _from_items([data], None, name, options)
    array = None if hasattr(data, "ngroups") else as_array(data, name)  # A `groupby` has pairs.
    if array is None or array.ndim == 0:
        wanted = "an array, a table, or a list or dict of series"
        raise TypeError(f"{name} must be {wanted}, not {type(data).__name__}.")
    if array.ndim == 1 and array.dtype == object:  # As `groupby(...).agg(list)` makes.
        return _from_items(list(array), as_ids(data.keys()) if is_column else None, name, options)
    options = options_for("array", options, array.shape)
    series = from_array(array, name, options)
    series = series.replace(layout=named_after([data], series.layout)) if is_series else series
    return _from_values(series.replace(first_row=first_row) if first_row else series, name, options)


def _is_xarray(data: Any) -> bool:
    xarray = sys.modules.get("xarray")
    return xarray is not None and isinstance(data, xarray.DataArray | xarray.Dataset)


def _goes_by_dimensions(data: Any, options: Options) -> bool:
    """Whether xarray's names are used. A model that was fitted on axes takes them by position."""
    if (like := options.like) is None or like.source == "xarray" or hasattr(data, "data_vars"):
        return options.time_axis is None
    by_axes = like.has_channels or (like.source == "array" and "time_axis" in like.options)
    return "time" in data.dims and not by_axes


def _from_items(items: Sequence[Any], ids: Ids | None, name: str, options: Options) -> SeriesSet:
    kinds, names = set(map(type, items)), None
    if kinds == {SeriesSet} and ids is None:
        return _from_sets(items, name, options).replace(kept=None)
    if len(kinds) == 1 and all(_is_xarray(x) and tuple(x.dims) == ("time",) for x in items):
        return _from_items([item.to_series() for item in items], ids, name, options)
    if any(hasattr(kind, "columns") or hasattr(kind, "iloc") for kind in kinds):
        from shapeclust.reading.tables.indexed import as_channels, have_times, read_indexed

        if have_times(items, name):
            return read_indexed(items, ids, name, options)
        items, names = as_channels(items, ids, name)
    shape: tuple[int, ...] = ()
    if options.like and "time_axis" in options.like.options and len(items):
        shape = (len(items), *np.shape(items[0]))
        if len(shape) == 2 and (ids is not None or len(set(map(len, items))) > 1):
            shape = ()  # No matrix, so each item is a series.
    options = options_for("array", options, shape)
    series = from_list(items, ids, name, options)
    if names and options.time_axis != 2:
        series = series.replace(layout=channel_layout(len(names), names))
    return _from_values(series, name, options)


def _from_values(series: SeriesSet, name: str, options: Options) -> SeriesSet:
    if options is not DEFAULTS:
        options.refuse(*ROLES, *NEEDING_TIMES, because=f"{name} is not a table, and has no times")
    return advised(partial(_finished, series), options, name, tried=False)


def _finished(series: SeriesSet, options: Options) -> SeriesSet:
    series, layout = within_origin(series, options.origin), series.layout
    sure = options.time_axis is not None or options.like or layout.channel_names
    if not sure and layout.n_channels > 1 and layout.n_channels > series.longest:
        raise ReadingError(
            f"it reads as {layout.n_channels} channels of length {series.longest}.",
            Advice("if its axes are (n, channels, length)", {"time_axis": 2}),
            Advice("to confirm (n, length, channels)", {"time_axis": 1}),
        )
    if options.time_axis in (0, -3 if layout.has_channels else -2):
        options = replace(options, time_axis=0)
        series = series.replace(layout=replace(layout, length=series.longest))
    return remembering(without_gaps(series, options), "array", options)


def _from_sets(sets: Sequence[SeriesSet], name: str, options: Options) -> SeriesSet:
    series = sets[0] if len(sets) == 1 else joined(sets, name)
    if len(series) == 0:
        raise ValueError(f"{name} has no series.")
    if options is DEFAULTS or not options.given():
        return series
    options.refuse(*ROLES, *NEEDING_TIMES, "time_axis", "origin", because=f"{name} is read already")
    if series.layout.window or series.layout.resample:
        options.refuse("window", because=f"the series of {name} are windows, or resampled")
    kept = {k: v for k, v in options.given().items() if k in ("window", "stride", "resample")}
    earlier = Options(**{**series.layout.options, **kept})
    return remembering(without_gaps(series, options), series.layout.source, earlier)
