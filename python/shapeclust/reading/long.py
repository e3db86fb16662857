"""Long tables: a row for each reading."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from shapeclust.reading.clock import Clock, read_times
from shapeclust.reading.gaps import all_finite, without_gaps
from shapeclust.reading.inference import check_for_strays, infer_grid
from shapeclust.reading.options import Options
from shapeclust.reading.readings import Readings, in_order
from shapeclust.reading.slots import into_slots
from shapeclust.reading.steps import DAY, WEEK, Step, parse_step
from shapeclust.reading.table import Table, listed, side_by_side
from shapeclust.reading.timegrid import grid_of
from shapeclust.series import Layout, SeriesSet, bounds_of


def from_long(table: Table, options: Options) -> SeriesSet:
    """A series for each id, sorted by id, each in time order."""
    options.refuse("time_axis", because="a long table has its times in a column")
    id_columns, time_columns, value_columns = table.roles(options.id, options.time, options.value)
    if options.value is None and len(value_columns) > 1:
        raise ValueError(
            f"{table.name} has the columns {listed(value_columns)} besides its id and time. Name "
            "the values with as_series(..., value=...) or, if each column is a series, add "
            "time_axis=0."
        )
    layout = Layout(
        n_channels=len(value_columns),
        has_channels=len(value_columns) > 1,
        channel_names=names_of(value_columns),
        id_names=names_of(id_columns),
        library=table.library,
        id_types=table.polars_types(id_columns + (time_columns if options.period else [])),
    )
    values = side_by_side([table.numbers(column) for column in value_columns])
    codes, ids = table.keys(id_columns) if id_columns else (np.zeros(len(values), np.intp), None)
    if time_columns:
        readings = in_order(table.name, ids, codes, *read_times(table, time_columns[0]), values)
        del codes, values  # Two columns fewer at the peak of memory.
        return from_readings(readings, layout, options)

    options.refuse("step", "period", because="without time=..., rows have no times")
    readings = in_order(table.name, ids, codes, np.arange(len(codes)), Clock("number"), values)
    series = SeriesSet(readings.values, bounds_of(readings.lengths), layout, ids)
    if layout.n_channels > series.longest:
        raise ValueError(
            f"{table.name} repeats its ids, so it reads as a long table of {layout.n_channels} "
            f"channels of length {series.longest}. If each row is a series, add time_axis=1; if it "
            "is long, name its times with time=...."
        )
    return without_gaps(series, table.name, options)


def from_readings(readings: Readings, layout: Layout, options: Options) -> SeriesSet:
    """Put readings on one grid of steps, cut that into periods, and deal with the gaps."""
    period = _period(options, readings.clock)
    shared_range = options.gaps == "zero"
    finite = all_finite(readings.values)
    if not finite and (infinite := np.isinf(readings.values).any(axis=1)).any():
        row = int(infinite.argmax())
        raise ValueError(
            f"{readings.subject(row)} has an infinite value at {readings.when(row)}. Replace it, "
            "with null if it is a gap."
        )
    check_for_strays(readings, shared_range)

    as_they_are = SeriesSet(readings.values, bounds_of(readings.lengths), layout, readings.ids)
    if options.step is not None:
        grid = grid_of(parse_step(options.step, "step"), readings)
    elif len(readings.intervals):
        grid, holes = infer_grid(readings, sparse=shared_range)
        if finite and not (holes or period or shared_range):
            as_they_are.layout = replace(layout, step=str(grid.step))
            return as_they_are
    elif period or shared_range:
        raise ValueError(
            f"{readings.name} has one row for each id, which shows no step. Give one with "
            "as_series(..., step=...)."
        )
    else:
        return without_gaps(as_they_are, readings.name, options, lambda i, _: readings.when(i))

    layout = replace(layout, step=str(grid.step))
    if period is None:
        series, place = into_slots(readings, grid, shared_range, by_period=False).whole(layout)
    else:
        slotted = into_slots(readings, replace(grid, on_wall=True), shared_range, by_period=True)
        series, place = slotted.by_period(period, layout)
    return without_gaps(series, readings.name, options, place)


def names_of(columns: list[Hashable]) -> tuple[str, ...] | None:
    """Column names as a `Layout` keeps them."""
    return tuple(map(str, columns)) or None


def _period(options: Options, clock: Clock) -> Step | None:
    if options.period is None:
        return None
    period = parse_step(options.period, "period")
    if period not in (Step(DAY, "ns"), Step(WEEK, "ns")):
        raise ValueError(f'period must be "1d" or "1w", not {options.period!r}.')
    if clock.kind != "calendar":
        options.refuse("period", because=f"the times are {clock.kind}s, not dates")
    return period
