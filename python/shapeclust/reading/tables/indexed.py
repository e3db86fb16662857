"""Series that carry their own times: pandas objects with a time index, and xarray's."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from shapeclust.ids import Ids, as_ids
from shapeclust.reading.advice import Advice, ReadingError, advised
from shapeclust.reading.arrays.collection import PLAIN, channel_layout, from_list, named_after
from shapeclust.reading.arrays.numbers import as_floats
from shapeclust.reading.fitted import options_for, remembering
from shapeclust.reading.options import DEFAULTS, NEEDING_TIMES, ROLES, Options
from shapeclust.reading.tables.roles import Roles, time_index
from shapeclust.reading.tables.table import Table, is_frame
from shapeclust.reading.tables.time.gridding import from_matrix, from_readings
from shapeclust.reading.tables.time.parsing import holds_times, read_times
from shapeclust.reading.tables.time.readings import timed
from shapeclust.series import Layout, SeriesSet, describe


def have_times(items: Sequence[Any], name: str) -> bool:
    """Whether these are pandas series or tables with an index of times."""
    indexes = [item.index for item in items if hasattr(type(item), "iloc") and len(item)]
    kinds = {(index.dtype, index.name): index[:1].to_series().to_frame(0) for index in indexes}
    found = [bool(time_index(Table(first, name))) for first in kinds.values()]
    if any(found) and not (all(found) and len(indexes) == sum(np.size(x) > 0 for x in items)):
        raise ValueError(
            f"Only some series of {name} have an index of times. Give all one, or none."
        )
    return any(found)


def as_channels(items: Sequence[Any], ids: Ids | None, name: str) -> tuple[list[Any], Any]:
    """The items with each table as an array of channels, and the names of those."""
    arrays: list[Any] = list(items)
    names: list[Any] = [None] * len(items)
    for i, item in enumerate(items):
        if hasattr(type(item), "columns") and is_frame(item):
            table = Table(item, subject := f"{name}: {describe(ids, i)}")
            for key in Roles(table, Options(time=time_index(table))).keys if i == 0 else ():
                fix = "Leave it out or, if it holds the times, make it a pandas index."
                raise ValueError(f"{subject}: column {key!r} would become a channel. {fix}")
            arrays[i], names[i] = table.matrix(table.columns), tuple(map(str, table.columns))
        if names[i] != names[0]:
            raise ValueError(
                f"{name}: {describe(ids, i)} has the columns {names[i]}, but {describe(ids, 0)} "
                f"has {names[0]}. Give every series the same columns in the same order."
            )
    return arrays, names[0]


def read_indexed(items: Sequence[Any], ids: Ids | None, name: str, options: Options) -> SeriesSet:
    """Read pandas objects by the times in their index."""
    options = options_for("indexed", options)
    options.refuse(*ROLES, because=f"the times of {name} are in its index")
    arrays, names = as_channels(items, ids, name)
    series = from_list(arrays, ids, name, DEFAULTS)
    layout = channel_layout(len(names), names) if names else named_after(items, PLAIN)
    index = _as_table(items[0].index.append([item.index for item in items[1:]]), name)
    readings = timed(series.replace(layout=layout), *read_times(index, "times"))

    def read(options: Options) -> SeriesSet:
        return remembering(from_readings(readings, options, own_starts=True), "indexed", options)

    return advised(read, options, name)


def read_xarray(data: Any, name: str, options: Options) -> SeriesSet:
    """A series for each position in the dimensions other than time."""
    if hasattr(data, "data_vars"):
        calls = " or ".join(f"as_series(X[{key!r}])" for key in list(data.data_vars)[:3])
        raise ValueError(f"{name} is a Dataset. Choose one of its variables: {calls}.")
    if data.size == 0:
        raise ValueError(f"{name} has no values: its shape is {data.shape}.")
    options = options_for("xarray", options)
    options.refuse("id", "value", because=f"the coordinates of {name} are its ids")

    def read(options: Options) -> SeriesSet:
        time = np.ravel(options.time or "time").tolist()[0]
        if time not in data.dims:
            advice = (Advice(f"if time is {dim!r}", {"time": [dim]}) for dim in data.dims)
            raise ReadingError(f"none of its dimensions {data.dims} is named {time!r}.", *advice)
        others = [data.get_index(dim) for dim in data.dims if dim != time]
        names = tuple(str(level) for index in others for level in index.names)
        parts: Any = (index.tolist() if index.nlevels > 1 else zip(index) for index in others)
        keys: list[Any] = [sum(key, ()) for key in product(*parts)]
        ids = as_ids(keys if len(names) > 1 else [key[0] for key in keys]) if names else None
        matrix = as_floats(data.transpose(..., time).to_numpy(), name).reshape(len(keys), -1)
        along = "time" in data.coords and data["time"].dims == (time,)
        table = _as_table(data["time"].to_index() if along else data.get_index(time), name)
        # Labels count in their order, as do a climate model's dates.
        has_times = "times" in table.numeric or holds_times(table, "times")
        if not (times := read_times(table, "times") if has_times else None):
            options.refuse(*NEEDING_TIMES, because=f"the coordinates of {time!r} are not times")
        layout = named_after([data], Layout(id_names=names or None))
        series = from_matrix(matrix, ids, times, layout, options)
        return remembering(series, "xarray", replace(options, time=[time]))

    return advised(read, options, name)


def _as_table(index: Any, name: str) -> Table:
    return Table(index.to_flat_index().rename("times").to_frame(name=0), name)
