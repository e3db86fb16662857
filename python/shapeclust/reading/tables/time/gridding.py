"""From readings to finite series: choose the grid, or say which steps would do."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from shapeclust.ids import Ids
from shapeclust.reading.advice import Advice, ReadingError
from shapeclust.reading.arrays.gaps import refuse_infinite, within_origin, without_gaps
from shapeclust.reading.arrays.numbers import all_finite
from shapeclust.reading.options import NEEDING_TIMES, Options
from shapeclust.reading.tables.time.clock import Clock, Ticks
from shapeclust.reading.tables.time.grid import DistinctGrid, Grid, grid_of
from shapeclust.reading.tables.time.inference import (
    Fit,
    check_for_strays,
    infer_grid,
    spell_dates,
)
from shapeclust.reading.tables.time.periods import by_period, for_periods
from shapeclust.reading.tables.time.readings import Readings
from shapeclust.reading.tables.time.slots import into_slots
from shapeclust.reading.tables.time.steps import parse_step
from shapeclust.series import Layout, SeriesSet, Values

OtherKeys = Callable[[], list[Advice]]
"""Advises the ids that tell apart rows with one time."""
_DISTINCT = Advice("to make each distinct time one step", {"step": "distinct"})


def from_matrix(
    matrix: Values, ids: Ids | None, times: tuple[Ticks, Clock] | None, layout: Layout,
    options: Options, other_keys: OtherKeys | None = None,
) -> SeriesSet:  # fmt: skip
    """Rows that share their times. Each time is a step, unless they are a table's time column."""
    ticks, clock = times or (np.arange(matrix.shape[1]), Clock("number"))
    if (ticks[1:] < ticks[:-1]).any():
        matrix, ticks = matrix[:, np.argsort(ticks, kind="stable")], np.sort(ticks)
    timeline = clock.timeline(ticks, np.tile([0, len(ticks) - 1], (len(matrix), 1)))
    values = np.ascontiguousarray(matrix).reshape(-1, 1)
    series = SeriesSet(values, len(ticks), layout, ids, timeline=timeline)
    origin, intervals = options.for_table().origin, np.diff(ticks)
    if other_keys or not intervals.all() or options.given().keys() & set(NEEDING_TIMES):
        return from_readings(Readings(within_origin(series, origin), clock), options, other_keys)
    if (intervals != intervals[:1]).any():
        fit = infer_grid(Readings(series[:1], clock))
        series = series.replace(timeline=timeline._replace(uneven=fit is None or fit.holes > 0))
    return without_gaps(within_origin(series, origin), options)


def from_readings(
    readings: Readings,
    options: Options,
    other_keys: OtherKeys | None = None,
    own_starts: bool = False,
) -> SeriesSet:
    """Series on one grid, cut into periods. With `own_starts` they may start at different times."""
    options, clock = options.for_table(), readings.clock
    period = options.period and parse_step(options.period, "period")
    if clock.kind != "calendar":
        options.refuse("period", because=f"the times are {clock.kind}s, not dates")
    series = readings.series
    if not (finite := all_finite(series.values)):
        refuse_infinite(series)
        series = within_origin(series, "own") if options.origin == "own" else series
    readings = Readings(series, clock, unanchored=own_starts and not options.origin)

    grid: Grid | DistinctGrid
    if options.step != "distinct":
        check_for_strays(readings, options.origin == "shared")
    if options.step:
        distinct, holes = options.step == "distinct", 0
        grid = DistinctGrid(readings, period) if distinct else grid_of(options.step, readings)
    elif fit := _inferred(readings, options, other_keys or list):
        grid, holes = fit
    else:
        own_times = readings.timeline._replace(uneven=True)
        return without_gaps(readings.series.replace(timeline=own_times), options)
    layout = replace(series.layout, step=str(grid.step))
    one_each = not (options.step or holes or options.origin == "shared")
    if one_each and not period:
        return without_gaps(readings.series.replace(layout=layout), options)

    if isinstance(grid, Grid):
        grid = for_periods(grid, period) if period else grid
        grid = grid if options.step else grid.in_phase(readings.ticks)
        one_each = one_each and not (len(clock.changes) or np.ndim(grid.lead))
    series, firsts = into_slots(readings, grid, options, one_each)
    series = series.replace(layout=layout)
    try:
        return without_gaps(by_period(series, firsts, grid, period) if period else series, options)
    except ReadingError as error:  # Steps that are empty in every series may be holidays.
        if holes and error.advice and not period:
            covered, shared = _coverage(readings)
            if covered < len(readings.ticks) + holes and (shared or (len(series) == 1 and finite)):
                error.advice.insert(0 if shared else 1, _DISTINCT)
        raise


def _inferred(readings: Readings, options: Options, other_keys: OtherKeys) -> Fit | None:
    """The table's own grid. `None` if each series is to keep its own times."""
    intervals, sparse = readings.intervals, options.gaps == "zero"
    needs_grid = options.period or options.window or options.origin == "shared"
    expected = options.like.step if options.like and options.like.step != "distinct" else None
    if expected and (sparse or not len(intervals)):  # Few rows may not show the model's step.
        grid = grid_of(expected, readings)
        if (steps := readings.differences(grid.slots(readings.ticks))).all():
            return Fit(grid, int(steps.sum()) - len(steps))
    if not len(intervals):
        if needs_grid:
            raise ReadingError("each id has one row, which shows no step. Give one.", _DISTINCT)
        return None
    if readings.extremes[0] == 0:
        problem = readings.has(readings.row_after(intervals.argmin()), "two rows")
        mean = " into their mean" if not sparse and options.aggregate != "sum" else ""
        step = _step_for_repeats(readings, sparse)
        merge = Advice(f"to merge the readings in each step{mean}", {"step": step}, loses=True)
        raise ReadingError(f"{problem}.", *other_keys(), merge)
    if spell_dates(readings):
        raise ReadingError(
            f"{readings.has(0, 'a reading')}, and the times look like dates written as numbers, "
            "which jump where a month or a year ends. Convert them to dates.",
            _DISTINCT,
        )
    fit = infer_grid(readings, sparse, expected)
    if options.resample and not needs_grid and (fit is None or (fit.holes and not options.gaps)):
        return None
    if fit and not _is_mostly_empty(readings, fit):
        return fit
    usual = np.quantile(intervals, 0.5, method="lower")
    off_by = intervals if fit else np.abs(intervals - np.round(intervals / usual) * usual)
    row = readings.row_after((off_by > off_by.max() / 2).argmax())
    advice = _steps_for_uneven(readings, fit)
    if not needs_grid and _DISTINCT not in advice:
        length = {"resample": max(2, int(np.median(readings.series.lengths)))}
        advice.insert(
            not advice[0].loses, Advice("to interpolate on each series' own times", length)
        )
    problem = f"{readings.has(row, 'a reading')}, after one at {readings.when(row - 1)}"
    raise ReadingError(f"{problem}, so the times are uneven.", *advice)


def _coverage(readings: Readings) -> tuple[int, bool]:
    """The rows if each series had all the table's times in its span; and whether most do."""
    times = np.unique(readings.ticks)
    first, last = np.searchsorted(times, readings.ticks[readings.timeline.spans]).T
    covered = int((last + 1 - first).sum())
    return covered, len(readings.ticks) >= max(1.5 * len(times), 0.75 * covered)


def _is_mostly_empty(readings: Readings, fit: Fit) -> bool:
    """Whether series share their times, and over a quarter of the grid is empty in all of them."""
    n_slots = len(readings.ticks) + fit.holes
    if len(readings.series) == 1 or 4 * fit.holes <= n_slots:
        return False
    covered, shared = _coverage(readings)
    return shared and 4 * (n_slots - covered) > n_slots


def _steps_for_uneven(readings: Readings, fit: Fit | None) -> list[Advice]:
    """The steps to advise, the likeliest first."""
    usual = readings.clock.step_of(np.quantile(readings.intervals, 0.5, method="lower"))
    step = (fit.grid.step if fit else usual.rounded()).as_option()
    steps = readings.differences(grid_of(step, readings).slots(readings.ticks))
    merges = not steps.all()
    purpose = "to merge the readings in each step" if merges else f"to take steps of {step}"
    advice = [Advice(purpose, {"step": step}, merges)]
    advice += [_DISTINCT] if len(readings.series) == 1 or _coverage(readings)[1] else []
    return advice[::-1] if merges or 4 * steps.sum() > 5 * len(steps) else advice


def _step_for_repeats(readings: Readings, sparse: bool) -> Any:
    """The step that merges the rows with one time, and as few others as can be."""
    distinct = Readings(readings.series.keeping(~readings.repeats()), readings.clock)
    if not len(distinct.intervals):
        return "distinct"
    if (fit := infer_grid(distinct, sparse)) and not _is_mostly_empty(distinct, fit):
        return fit.grid.step.as_option()
    return _steps_for_uneven(distinct, fit)[0].options["step"]
