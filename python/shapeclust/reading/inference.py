"""Finding the one step of a long table, or the rows that show that it has none."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from shapeclust.reading.clock import Ticks
from shapeclust.reading.readings import Readings
from shapeclust.reading.steps import DAY, HOUR, Step
from shapeclust.reading.timegrid import Grid, business_days, first_days, months, weekdays


class Fit(NamedTuple):
    """A grid that all readings lie on, and how many slots it leaves empty within series."""

    grid: Grid
    holes: int


def infer_grid(readings: Readings, sparse: bool) -> Fit:
    """The grid with the fewest holes. `sparse` says that most slots may well be empty."""
    if readings.intervals.min() == 0:
        row = readings.row_after(int(readings.intervals.argmin()))
        raise ValueError(
            f"{readings.subject(row)} has two rows at {readings.when(row)}. Average the readings "
            f"in each step with as_series(..., {_suggestion(readings)}); or, if another column "
            "tells them apart, add it to id."
        )
    best = None
    for fit in _fits(readings, sparse):
        if best is None or fit.holes < best.holes:
            best = fit
        if best.holes == 0:
            break
    if best is None:
        raise _jitter_error(readings)
    return best


def check_for_strays(readings: Readings, shared_range: bool) -> None:
    """Refuse a time so far from all others that a grid would be mostly the emptiness between."""
    span = readings.ticks.max().item() - readings.ticks.min().item()
    overflows = span >= 2**63 and not readings.clock.resolution
    if not (overflows or shared_range or readings.intervals.max(initial=0) > span / 2):
        return
    times = np.sort(readings.ticks)
    jumps = np.diff(times.astype(np.float64) if overflows else times)
    if not jumps.any():
        return
    before = int(jumps.argmax()) + 1
    jump = float(jumps[before - 1])
    rest = span - jump
    few = min(before, len(times) - before) <= max(1, len(times) // 20)
    decades = readings.clock.kind == "calendar" and jump > 3650 * readings.clock.day
    vast = jump > max(100 * rest, 1000 * float(jumps[jumps > 0].min()))
    if overflows or vast or (few and decades and jump > 2 * rest > 0):
        stray, nearest = times[before - 1 : before + 1][:: 1 if 2 * before <= len(times) else -1]
        row = int((readings.ticks == stray).argmax())
        raise ValueError(
            f"{readings.subject(row)} has a stray reading at {readings.when(row)}: the rest of "
            f"the table comes no nearer than {readings.clock.show(nearest)}. Correct or remove it."
        )


def _fits(readings: Readings, sparse: bool) -> Iterator[Fit]:
    """The grids that suit the readings, those of the calendar first."""
    clock, intervals = readings.clock, readings.intervals
    if clock.resolution:
        yield from _fit_floats(readings)
        return

    shortest = int(intervals.min())
    if (
        clock.kind == "calendar"
        and shortest >= clock.day * 11 // 12
        and _keep_time_of_day(readings)
    ):
        yield from _fit_calendar(readings, sparse)
        if sparse:
            return  # The calendar's grid suits all series at once; those below, each on its own.
    if size := _common_size(intervals):
        if sparse and clock.kind == "number":
            shared = int(np.gcd.reduce(readings.ticks - readings.ticks[0]))
            size = shared if 10 * shared >= size else size
        yield Fit(Grid(clock.step_of(size), clock), _holes(intervals, size))
    if clock.changes and shortest * clock.tick > HOUR:
        on_wall = readings.differences(clock.wall(readings.ticks))
        if size := _common_size(on_wall):
            yield Fit(Grid(clock.step_of(size), clock, on_wall=True), _holes(on_wall, size))


def _keep_time_of_day(readings: Readings) -> bool:
    """Whether the readings of each series all come at one time on the wall clock."""
    clock, ticks = readings.clock, readings.ticks
    moved = readings.differences(clock.wall(ticks) % clock.day) != 0
    if clock.changes:
        # Where the usual time is skipped, as midnight can be, the reading comes just after.
        excused = clock.offset(ticks) > clock.offset(ticks - clock.day // 12)
        moved &= ~readings.differences(excused)
    return not moved.any()


def _fit_calendar(readings: Readings, sparse: bool) -> Iterator[Fit]:
    """Months, days and business days."""
    clock = readings.clock
    days = clock.wall(readings.ticks) // clock.day

    def fit(counted: Ticks, unit: Step) -> Iterator[Fit]:
        intervals = readings.differences(counted)
        shortest = int(intervals.min())
        size = int(np.gcd.reduce(counted - counted[0])) if sparse else shortest
        if shortest > 0 and not (intervals % size).any() and (unit.unit != "bd" or size == 1):
            step = replace(unit, count=unit.count * size)
            yield Fit(Grid(step, clock, on_wall=True), _holes(intervals, size))

    if readings.intervals.min() >= 25 * clock.day and _keep_day_of_month(readings, days):
        yield from fit(months(days), Step(1, "mo"))
    yield from fit(days, Step(DAY, "ns"))
    if weekdays(days).max() < 5:
        yield from fit(business_days(days), Step(1, "bd"))


def _keep_day_of_month(readings: Readings, days: Ticks) -> bool:
    """Whether each series keeps to one day of the month, from either end, but for weekends."""
    starts = readings.offsets[:-1]
    month = months(days)
    spreads = [
        np.maximum.reduceat(day, starts) - np.minimum.reduceat(day, starts)
        for day in (days - first_days(month), days - first_days(month + 1))
    ]
    return bool((np.minimum(*spreads) <= 3).all())


def _common_size(intervals: Ticks) -> int | None:
    """The shortest interval, if the others are multiples of it and it is no accident."""
    shortest = int(intervals.min())
    if shortest <= 0:
        return None
    others = intervals[intervals != shortest]
    if (others % shortest).any():
        return None
    commonest_other = np.unique(others, return_counts=True)[1].max(initial=0)
    return shortest if 4 * (len(intervals) - len(others)) >= commonest_other else None


def _holes(intervals: Ticks, size: int) -> int:
    return int(intervals.sum()) // size - len(intervals)


def _fit_floats(readings: Readings) -> Iterator[Fit]:
    """A step such as 0.1, which the times follow only to within their rounding."""
    intervals, resolution = readings.intervals, readings.clock.resolution
    shortest = intervals.min()
    counts = np.round(intervals / intervals[intervals < 1.5 * shortest].mean())
    size = float(intervals.sum() / counts.sum())
    tolerance = min(max(4 * resolution, size / 1000), size / 4)
    if np.abs(intervals - counts * size).max() > tolerance or not _common_size(counts):
        return
    # The shortest decimal that the times allow, so that two tables agree on their step.
    doubt = 4 * resolution * len(readings.lengths) / counts.sum()
    decimals = (float(f"{size:.{digits}g}") for digits in range(1, 18))
    size = next(decimal for decimal in decimals if abs(decimal - size) <= doubt)
    firsts = readings.ticks[readings.offsets[:-1]]
    to_middle = (np.round((firsts - firsts.min()) / size) + 0.5) * size - firsts
    grid = Grid(Step(size, ""), readings.clock, lead=np.repeat(to_middle, readings.lengths))
    yield Fit(grid, int(counts.sum()) - len(counts))


def _usual_interval(readings: Readings) -> Any:
    positive = readings.intervals[readings.intervals > 0]
    return np.quantile(positive, 0.5, method="lower") if len(positive) else None


def _suggestion(readings: Readings) -> str:
    """The `step=` that the user probably wants."""
    if (usual := _usual_interval(readings)) is None:
        return "step=..."
    step = readings.clock.step_of(usual).rounded()
    return f'step="{step}"' if step.unit else f"step={step}"


def _jitter_error(readings: Readings) -> ValueError:
    usual = _usual_interval(readings)
    off_by = np.abs(readings.intervals - np.round(readings.intervals / usual) * usual)
    row = readings.row_after(int((off_by > off_by.max() / 2).argmax()))
    return ValueError(
        f"{readings.subject(row)} has a reading at {readings.when(row)}, after one at "
        f"{readings.when(row - 1)}, which fits no step that the table shares. Average the readings "
        f"in each step with as_series(..., {_suggestion(readings)})."
    )
