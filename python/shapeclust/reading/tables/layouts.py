"""A table as series, in whichever way it lies: wide, pivoted, long, or with a list in each cell."""

import datetime as dt
from dataclasses import replace
from functools import partial
from operator import length_hint
from typing import Any

import numpy as np

from shapeclust.ids import Ids, as_ids
from shapeclust.reading.advice import Advice, ReadingError, advised
from shapeclust.reading.arrays.collection import from_list
from shapeclust.reading.arrays.gaps import within_origin, without_gaps
from shapeclust.reading.arrays.numbers import is_missing
from shapeclust.reading.fitted import options_for, remembering
from shapeclust.reading.options import NEEDING_TIMES, ROLES, Options
from shapeclust.reading.tables.direction import time_axis_of
from shapeclust.reading.tables.keys import NoKeyError, check_spellings, ids_of, telling_apart
from shapeclust.reading.tables.names import runs_of, time_axis
from shapeclust.reading.tables.roles import Roles, names_time, time_index, time_levels
from shapeclust.reading.tables.table import Names, Table, listed, without
from shapeclust.reading.tables.time.clock import Clock
from shapeclust.reading.tables.time.gridding import from_matrix, from_readings
from shapeclust.reading.tables.time.parsing import as_time, from_objects, holds_times, read_times
from shapeclust.reading.tables.time.readings import in_order, timed
from shapeclust.series import Layout, SeriesSet


def read_table(data: Any, name: str, options: Options) -> SeriesSet:
    """Read a table as the options say, or as `options.like` was read."""
    table, options = Table(data, name), options_for("table", options)
    if options.like and options.like.source == "table":
        options = _as_fitted(table, options, options.like)
    named: dict[str, Any] = {role: table.named(role, getattr(options, role)) for role in ROLES}
    return advised(partial(_read, table), replace(options, **named), name, table)


def _read(table: Table, options: Options) -> SeriesSet:
    try:
        return _read_as_it_lies(table, options)
    except NoKeyError:
        if not table.drop_blank_rows():
            raise
    return _read_as_it_lies(table, options)


def _read_as_it_lies(table: Table, options: Options) -> SeriesSet:
    roles = Roles(table, options)
    if lists := [name for name in roles.rest if _holds_lists(table, name)]:
        series = _from_cells(roles, lists, options)
        return remembering(series, "table", replace(options, value=lists))
    if options.time_axis is not None and options.time_axis_among(2) == 0 and not roles.times:
        levels = without(time_levels(table), roles.ids, roles.values)
        options = replace(options, time=levels if len(levels) == 1 else None)
        roles = Roles(table, options)
    if time_axis_of(roles, options) == 1:
        return remembering(_from_rows(roles, options), "table", replace(options, time_axis=1))
    if not roles.times:
        options.refuse(*NEEDING_TIMES, because="without time=..., rows have no times")
    if options.time_axis is not None and not roles.ids:
        return remembering(_from_columns(roles, options), "table", replace(options, time_axis=0))
    settled = replace(options, value=roles.rest, time_axis=None if roles.times else 0)
    return remembering(_from_long(roles, options).replace(kept=None), "table", settled)


def _from_rows(roles: Roles, options: Options) -> SeriesSet:
    if not (times := roles.axis and roles.axis.times):
        options.refuse(*NEEDING_TIMES, because=f"{listed(roles.rest)} are not rising times")
    layout = replace(_layout(roles, roles.table.index), columns=_texts(roles.rest))
    return from_matrix(roles.table.matrix(roles.rest), _row_ids(roles), times, layout, options)


def _from_columns(roles: Roles, options: Options) -> SeriesSet:
    times = read_times(roles.table, roles.times[0]) if roles.times else None
    matrix, ids = roles.table.matrix(roles.rest).T, as_ids(roles.rest)
    other_keys = partial(_other_keys, roles) if times else None
    return from_matrix(matrix, ids, times, _layout(roles, ["id"]), options, other_keys)


def _from_long(roles: Roles, options: Options) -> SeriesSet:
    table, layout = roles.table, _with_channels(_layout(roles, []), roles.rest)
    cut = roles.times and (options.period or options.window)
    if cut and isinstance(next(iter(table.cells(roles.times[0])), None), dt.date):
        layout = replace(layout, id_types=layout.id_types + table.types(roles.times))
    codes, ids = ids_of(table, roles.ids) if roles.ids else (np.zeros(table.n_rows, np.intp), None)
    if roles.times:
        ticks, clock = read_times(table, roles.times[0])
    else:
        ticks, clock = np.arange(table.n_rows), Clock("number")
    readings = in_order(codes, ids, ticks, clock, table.matrix(roles.rest), layout)
    del codes, ticks  # Two columns fewer at the peak of memory.
    check_spellings(readings.series, table.name, options.trial)
    if roles.times:
        return from_readings(readings, options, partial(_other_keys, roles), own_starts=True)
    series = readings.series.replace(timeline=None)
    series = within_origin(series, options.origin) if options.origin else series
    return without_gaps(series, options)


def _other_keys(roles: Roles) -> list[Advice]:
    others = without(roles.unnamed + roles.table.index, roles.ids, roles.times, roles.rest)
    more = telling_apart(roles.table, roles.ids + roles.times, others) or []
    call = {"id": roles.ids + more, "value": roles.rest}
    return [Advice(f"to tell the rows apart by {listed(more)}", call)] if more else []


def _holds_lists(table: Table, name: Any) -> bool:
    cells = [] if name in table.numeric else table.cells(name)[:1]
    return any(isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) for cell in cells)


def _as_list(cell: Any) -> Any:
    """A null or an empty list as one gap, so that `gaps` decides on it."""
    return [None] if is_missing(cell) or length_hint(cell, 1) == 0 else cell


def _from_cells(roles: Roles, lists: Names, options: Options) -> SeriesSet:
    """A series in each row, with a column of lists for each channel and perhaps one for times."""
    table, keys = roles.table, without(roles.rest, lists)
    clocks = [n for n in lists if names_time(n) or any(map(as_time, table.cells(n)[0][:2]))]
    clocks = [] if roles.values or roles.times or clocks == lists else clocks
    if keys or clocks:
        call = {"id": roles.ids + keys or None, "time": roles.times or clocks[:1] or None}
        advice = Advice("for a series in each row", call | {"value": without(lists, clocks)})
        raise ReadingError(f"{listed(keys + clocks)} are no lists of samples.", advice)
    cells = [list(map(_as_list, table[name].to_list())) for name in lists]
    if len({tuple(map(length_hint, column)) for column in cells}) > 1:
        raise ValueError(f"{table.name}: the lists {listed(lists)} need one length in each row.")
    items = list(zip(*cells, strict=True)) if len(lists) > 1 else cells[0]
    series = from_list(items, _row_ids(roles), table.name, Options(time_axis=min(len(lists), 2)))
    if series.layout.n_channels != len(lists):
        raise ValueError(f"{table.name} has lists of lists. Give each channel a column.")
    series = series.replace(layout=_with_channels(_layout(roles, table.index), lists))
    if not roles.times:
        options.refuse(*NEEDING_TIMES, because="without time=..., the lists have no times")
        return without_gaps(within_origin(series, options.origin), options)
    subject, times = f"{table.name}: column {roles.times[0]!r}", table[roles.times[0]].to_list()
    if not _holds_lists(table, roles.times[0]) or list(map(np.size, times)) != list(series.lengths):
        raise ValueError(f"{subject} must hold lists with a time for each value.")
    ticks, clock = from_objects([time for cell in times for time in cell], subject)
    return from_readings(timed(series, ticks, clock), options, own_starts=True)


def _as_fitted(table: Table, options: Options, like: Layout) -> Options:
    """Take a model's columns by name. Only names that are dates, or name series, may differ."""
    found = {role: list(map(table.find, getattr(options, role) or ())) for role in ROLES}
    lacks = {role for role, names in found.items() if None in names}
    others = without(table.columns, found["id"], found["time"])
    if options.time_axis == 1:
        value = like.columns or (None if "value" in lacks else options.value)
        options = replace(options, id=None if "id" in lacks else options.id, value=value)
        fitted = time_axis(list(like.columns or ()))
        if fitted and fitted.dated and (not found["value"] or "value" in lacks):
            alike = (run.names for run in runs_of(others) if run.pattern == fitted.pattern)
            options.value = next(alike, like.columns)
        elif like.columns is None:  # Format 1 took several runs, and months, as they stood.
            runs = runs_of(others)
            numbered = len(runs) == 1 and "<" not in runs[0].pattern
            keys = [key for key in Roles(table, Options()).keys if not names_time(key)]
            options.value = None if numbered or keys or without(others, table.numeric) else others
    elif options.time_axis == 0 and not options.id:
        dated = found["time"] == ["index"] and str(like.step)[-1].isalpha()  # Not row numbers.
        if "time" in lacks or (dated and not holds_times(table, "index")):
            run = None if time_index(table) else time_axis(others)  # Series, or steps? It must ask.
            if run and not run.dated:
                raise ValueError(
                    f"{table.name} has no times down its rows, as the series it is compared with "
                    "had. Use as_series on it, with time_axis=1 if a row is a series, or else 0."
                )
            return replace(options, time=None, value=None, time_axis=None if run else 0)
        if not found["value"] or "value" in lacks:
            options.value = without(others, Roles(table, Options(time=found["time"])).keys)
    elif "value" in lacks and runs_of(others):  # Series of the same kind, but in a wide table.
        return options_for("array", options)
    for name in (name for role in ROLES for name in getattr(options, role) or ()):
        if table.find(name) is None:
            raise ValueError(
                f"{table.name} has no column {name!r}, which the series it is compared with were "
                f"read from. It has {listed(table.columns)}. Rename them, or use as_series on it."
            )
    return options


def _layout(roles: Roles, default_id_names: Names) -> Layout:
    table, id_names = roles.table, _texts(roles.ids or default_id_names)
    return Layout(id_names=id_names, library=table.library, id_types=table.types(roles.ids))


def _with_channels(layout: Layout, names: Names) -> Layout:
    count = len(names)
    return replace(layout, n_channels=count, has_channels=count > 1, channel_names=_texts(names))


def _row_ids(roles: Roles) -> Ids | None:
    if not roles.ids:
        return roles.table.index_ids()
    codes, keys = ids_of(roles.table, roles.ids)
    return keys[codes]


def _texts(names: Names) -> tuple[str, ...] | None:
    return tuple(map(str, names)) or None
