"""Finding the one step of a table, or the rows that show that it has none."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shapeclust.reading.advice import ReadingError
from shapeclust.reading.tables.time.clock import Ticks
from shapeclust.reading.tables.time.grid import Grid, business_days, first_days, months, weekdays
from shapeclust.reading.tables.time.readings import Readings
from shapeclust.reading.tables.time.steps import DAY, HOUR, SECOND, Step, same_step


class Fit(NamedTuple):
    """A grid that all readings lie on, and how many slots it leaves empty within series."""

    grid: Grid
    holes: int


def infer_grid(readings: Readings, sparse: bool = False, expected: str | None = None) -> Fit | None:
    """The grid with the `expected` step, or else the fewest holes. `sparse` allows for many."""
    best = None
    for fit in _fits(readings, sparse):
        if same_step(str(fit.grid.step), expected) if expected else fit.holes == 0:
            return fit
        best = fit if best is None or fit.holes < best.holes else best
    return best


def check_for_strays(readings: Readings, shared_range: bool) -> None:
    """Refuse a time so far from all others that a grid would be mostly the emptiness between."""
    ends = readings.ticks[readings.timeline.spans]
    span = ends.max().item() - ends.min().item()
    overflows = span >= 2**63 and not readings.clock.resolution
    if not (span and (overflows or shared_range or readings.extremes[1] > span / 2)):
        return
    times = np.sort(readings.ticks)
    jumps = np.diff(times.astype(np.float64) if overflows else times)
    before = int(jumps.argmax()) + 1
    jump = float(jumps[before - 1])
    few = min(before, len(times) - before) <= max(1, len(times) // 20)
    decades = readings.clock.kind == "calendar" and jump > 3650 * readings.clock.day
    vast = jump > max(100 * (span - jump), 1000 * float(jumps[jumps > 0].min()))
    if overflows or vast or (few and decades and jump > 2 * (span - jump) > 0):
        pair = times[before - 1 : before + 1][:: 1 if 2 * before <= len(times) else -1]
        stray, nearest = (int((readings.ticks == time).argmax()) for time in pair)
        raise ReadingError(
            f"{readings.has(stray, 'a stray reading')}: the rest of the table comes no nearer than "
            f"{readings.when(nearest)}. Correct or remove it."
        )


def spell_dates(readings: Readings) -> bool:
    """Whether the times are numbers such as 202112 or 20211231, and go on past such an end."""
    ticks = readings.ticks
    if readings.clock.kind != "number" or ticks.dtype.kind != "i":
        return False
    ends = ticks[readings.timeline.spans]
    first, last = int(ends.min()), int(ends.max())
    if first // 100 == last // 100 or readings.extremes[0] == readings.extremes[1] > 31:
        return False
    if 1900_00 < first < last < 2100_00:  # Months, or weeks.
        return bool(((ticks - 1) % 100 < 53).all())
    if 1900_00_00 < first < last < 2100_00_00:
        return bool((((ticks - 1) % 100 < 31) & ((ticks // 100 - 1) % 100 < 12)).all())
    return False


def _fits(readings: Readings, sparse: bool) -> Iterator[Fit]:
    """The grids that suit the readings, those of the calendar first."""
    clock, intervals = readings.clock, readings.intervals
    if clock.resolution:
        yield from _fit_rounded(readings, clock.resolution)
        return
    shortest, longest = map(int, readings.extremes)
    dated = clock.kind == "calendar" and shortest >= clock.day * 11 // 12
    if dated and _keep_time_of_day(readings):
        yield from _fit_calendar(readings, sparse)
        if sparse:
            return  # The calendar's grid suits all series at once; those below, each on its own.
    if size := shortest if shortest == longest else _common_size(intervals):
        if sparse and clock.kind == "number":
            shared = int(np.gcd.reduce(readings.ticks - readings.ticks[0]))
            size = shared if 10 * shared >= size else size
        yield Fit(
            Grid(clock.step_of(size), clock), _holes(intervals, size) if longest > size else 0
        )
    elif not (sparse or dated):
        # Times may have been rounded to a coarser unit than their type has.
        unit = int(np.gcd.reduce(intervals))
        decimal = clock.kind != "number" and unit * clock.tick in (10**3, 10**6, SECOND)
        yield from _fit_rounded(readings, unit if decimal else 1)
    if len(clock.changes) and shortest * clock.tick > HOUR:
        on_wall = readings.differences(clock.wall(readings.ticks))
        if size := _common_size(on_wall):
            yield Fit(Grid(clock.step_of(size), clock, on_wall=True), _holes(on_wall, size))


def _keep_time_of_day(readings: Readings) -> bool:
    """Whether the readings of each series all come at one time on the wall clock."""
    clock, ticks = readings.clock, readings.ticks
    moved = readings.differences(clock.wall(ticks) % clock.day) != 0
    if len(clock.changes):
        # Where the usual time is skipped, as midnight can be, the reading comes just after.
        moved &= ~readings.differences(clock.offset(ticks) > clock.offset(ticks - clock.day // 12))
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
            yield Fit(Grid(step, clock, on_wall=clock.zone != ""), _holes(intervals, size))

    if readings.extremes[0] >= 25 * clock.day:
        # Each series must keep to one day of the month, from either end, but for weekends.
        month, starts = months(days), readings.offsets[:-1]
        spreads = [
            np.maximum.reduceat(day, starts) - np.minimum.reduceat(day, starts)
            for day in (days - first_days(month), days - first_days(month + 1))
        ]
        if (np.minimum(*spreads) <= 3).all():
            yield from fit(month, Step(1, "mo"))
    yield from fit(days, Step(DAY, "ns"))
    if weekdays(days).max() < 5:
        yield from fit(business_days(days), Step(1, "bd"))


def _common_size(intervals: Ticks) -> int | None:
    """The shortest interval, if the others are multiples of it and it is no accident."""
    shortest = int(intervals.min())
    others = intervals[intervals != shortest]
    if shortest <= 0 or (others % shortest).any():
        return None
    commonest_other = np.unique(others, return_counts=True)[1].max(initial=0)
    return shortest if 4 * (len(intervals) - len(others)) >= commonest_other else None


def _holes(intervals: Ticks, size: int) -> int:
    return int(intervals.sum()) // size - len(intervals)


def _fit_rounded(readings: Readings, resolution: float) -> Iterator[Fit]:
    """A step such as 0.1 or 1/360 s, which the times follow only to within their rounding."""
    intervals, clock, lengths = readings.intervals, readings.clock, readings.series.lengths
    counts = np.round(intervals / intervals[intervals <= 1.5 * intervals.min()].mean())
    size = float(intervals.sum() / counts.sum())
    firsts = readings.ticks[readings.offsets[:-1]]
    if clock.resolution:
        tolerance = min(max(4 * resolution, size / 1000), size / 4)
        regular = np.abs(intervals - counts * size).max() <= tolerance
    else:  # Whole numbers such as 0, 3, 7, 10 are uneven, and not 3.5 rounded.
        tolerance = 1.5 * resolution + 2 * (clock.unit == "ns")  # pandas converts floats loosely.
        steps = (readings.ticks - np.repeat(firsts, lengths)) / size
        off_by = np.append((steps - steps.round()) * size, intervals - counts * size)
        regular = size >= resolution * (10 if clock.kind == "number" else 2.5)
        regular &= np.abs(off_by).max() <= tolerance
    if regular and _common_size(counts):
        # The shortest decimal that the times allow, so that two tables agree on their step.
        doubt = 4 * resolution * len(lengths) / counts.sum() if clock.resolution else 0
        decimals = (float(f"{size:.{digits}g}") for digits in range(1, 18))
        size = next(decimal for decimal in decimals if abs(decimal - size) <= doubt)
        to_middle = (np.round((firsts - firsts.min()) / size) + 0.5) * size - firsts
        grid = Grid(clock.step_of(size), clock)
        lead = np.repeat(to_middle - grid.position(np.zeros(1)), lengths)
        yield Fit(replace(grid, lead=lead), int(counts.sum()) - len(counts))
