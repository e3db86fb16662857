"""Series on a grid, cut into days, weeks, months, quarters or years."""

from dataclasses import replace

import numpy as np

from shapeclust.reading.arrays.cutting import drop, numbered, with_starts
from shapeclust.reading.tables.time.grid import DistinctGrid, Grid, first_days, months
from shapeclust.reading.tables.time.slots import Slots
from shapeclust.reading.tables.time.steps import DAY, WEEK, Step
from shapeclust.series import SeriesSet, joined_ranges


def for_periods(grid: Grid, period: Step) -> Grid:
    """The grid on the wall clock. A period must be several steps: a day or week a whole number."""
    step = grid.step
    if period.unit == step.unit:
        divides = period.count % step.count == 0 and period.count > step.count
    else:
        days = 28 * period.count if period.unit == "mo" else 2 * (period.count == WEEK)
        divides = step.unit != "mo" and days > step.count / (DAY if step.unit == "ns" else 1)
    if not divides:
        problem = f'period="{period}" does not divide into several steps of {step}'
        raise ValueError(f"{problem}. Choose another period or step.")
    return replace(grid, on_wall=True)


def by_period(
    series: SeriesSet, firsts: Slots, grid: Grid | DistinctGrid, period: Step
) -> SeriesSet:
    """A series for each id and period, but for incomplete periods at either end."""
    clock, lengths = grid.clock, series.lengths
    calendar = Grid(period, clock, on_wall=True).for_wall_times()
    first, last = (calendar.slots(grid.ticks(slots)) for slots in (firsts, firsts + lengths - 1))
    owners = np.repeat(np.arange(len(series)), last + 1 - first)
    numbers, which = np.unique(joined_ranges(first, last + 1 - first), return_inverse=True)
    starts, ends = (
        grid.first_slots_from(calendar.ticks(numbers + i))[which] - firsts[owners] for i in (0, 1)
    )
    # Some periods have no step at all, as a Sunday has none among trading hours.
    owners, which, starts, ends = (part[ends > starts] for part in (owners, which, starts, ends))
    complete = (starts >= 0) & (ends <= lengths[owners])

    moments = [clock.moment(wall) for wall in calendar.ticks(numbers).tolist()]
    series = numbered(series) if len(series) > 1 else series
    series = series.replace(layout=replace(series.layout, period=str(period), zone=clock.zone))
    named = series.excerpts(owners, np.zeros_like(owners), np.ones_like(owners))  # Ids alone.
    named = with_starts(named, [moments[i] for i in which.tolist()])
    named = drop(named, dict.fromkeys(np.flatnonzero(~complete).tolist(), "an incomplete period"))
    series = series.excerpts(owners[complete], starts[complete], (ends - starts)[complete])
    series = series.replace(ids=named.ids, layout=named.layout, dropped=named.dropped)
    daily = isinstance(grid, Grid) and grid.step.unit == "ns" and DAY % grid.step.count == 0
    return _without_leap_days(series, clock.day) if daily and period.count == 12 else series


def _without_leap_days(years: SeriesSet, day: int) -> SeriesSet:
    """So that every year has one length, and a position is one date in all of them."""
    assert years.timeline is not None
    month = months(days := years.timeline.in_rows().ticks // day)
    return years.keeping((month % 12 != 1) | (days - first_days(month) != 28))
