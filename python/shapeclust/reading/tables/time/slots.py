"""Readings put into the slots of a grid."""

import numpy as np
from numpy.typing import NDArray

from shapeclust.interpolation import between
from shapeclust.reading.advice import Advice, ReadingError
from shapeclust.reading.options import Options
from shapeclust.reading.tables.time.grid import DistinctGrid, Grid
from shapeclust.reading.tables.time.readings import Readings
from shapeclust.reading.tables.time.steps import DAY
from shapeclust.series import SeriesSet, Values, bounds_of, joined_ranges, offsets_of, spans_of

Slots = NDArray[np.int64]

# Beyond these a grid is a mistake in the step, and no longer linear in the size of the table.
_SPARE_SLOTS = 10_000_000
_SLOTS_PER_ROW = 50


def into_slots(
    readings: Readings, grid: Grid | DistinctGrid, options: Options, one_each: bool
) -> tuple[SeriesSet, Slots]:
    """Each series as a run of slots, with NaN in the empty ones; and the first slot of each.

    With `one_each`, the readings are known to be in consecutive slots.
    """
    series = readings.series
    if one_each:
        firsts = grid.slots(readings.ticks[readings.offsets[:-1]])
    else:
        series, firsts = _placed(readings, grid, options)
    lengths = series.lengths
    if (end := (firsts + lengths).max()) - firsts.min() <= len(series.values):
        used, starts = np.arange(firsts.min(), end), firsts - firsts.min()
    else:
        used, starts = joined_ranges(firsts, lengths), series.offsets[:-1]
    timeline = grid.clock.timeline(grid.ticks(used), spans_of(starts, lengths), grid.on_wall)
    uneven, unanchored = isinstance(grid, DistinctGrid), readings.timeline.unanchored
    return series.replace(timeline=timeline._replace(uneven=uneven, unanchored=unanchored)), firsts


def _placed(
    readings: Readings, grid: Grid | DistinctGrid, options: Options
) -> tuple[SeriesSet, Slots]:
    slots, starts = grid.slots(readings.ticks), readings.offsets[:-1]
    firsts, lasts = np.minimum.reduceat(slots, starts), np.maximum.reduceat(slots, starts)
    owners, befores, afters = _skips(readings, grid, slots, at_ends=options.period is not None)
    np.minimum.at(firsts, owners, befores + 1)
    np.maximum.at(lasts, owners, afters - 1)
    if options.origin == "shared":
        firsts[:], lasts[:] = firsts.min(), lasts.max()
    lengths = lasts + 1 - firsts
    if (total := lengths.sum(dtype=np.float64)) > _SPARE_SLOTS + _SLOTS_PER_ROW * len(slots):
        raise ReadingError(
            f"{readings.has(int(starts[lengths.argmax()]), 'its first reading')} and spans "
            f"{lengths.max():,} steps of {grid.step}, so the table's {len(slots):,} rows would "
            f"become {total:,.0f} steps. Remove stray times, or choose a longer step."
        )

    to_cell = offsets_of(lengths)[:-1] - firsts
    slots += np.repeat(to_cell, readings.series.lengths)
    values = _gathered(readings, slots, int(total), options)
    for width in range(1, int((afters - befores).max(initial=0))):
        wide = afters - befores > width
        series, before, after = owners[wide], befores[wide], afters[wide]
        # At the ends of a series there is a reading on one side only.
        left = np.where(before < firsts[series], after, before) + to_cell[series]
        right = np.where(after > lasts[series], before, after) + to_cell[series]
        share = (width / (after - before))[:, None]
        values[before + width + to_cell[series]] = between(values[left], values[right], share)
    return readings.series.replace(values=values, bounds=bounds_of(lengths)), firsts


def _skips(
    readings: Readings, grid: Grid | DistinctGrid, slots: Slots, at_ends: bool
) -> tuple[Slots, Slots, Slots]:
    """Where a series passes over slots only because the clock was put forward.

    Returns the series, and the slots just before and just after. With `at_ends`, a skip that
    touches the first or last reading counts too: a day that has no midnight is still complete.
    """
    hourly = isinstance(grid, Grid) and grid.step.unit == "ns" and grid.step.count < DAY
    if not (isinstance(grid, Grid) and hourly and grid.on_wall and len(grid.clock.changes)):
        return slots[:0], slots[:0], slots[:0]
    ticks, firsts, lasts = readings.ticks, readings.offsets[:-1], readings.offsets[1:] - 1
    rows = np.setdiff1d(np.flatnonzero(np.diff(slots) > 1), lasts)
    rows = rows[grid.clock.offset(ticks[rows + 1]) > grid.clock.offset(ticks[rows])]
    rows = rows[ticks[rows + 1] - ticks[rows] < grid.size * 3 // 2]
    befores, afters = slots[rows], slots[rows + 1]
    if at_ends:
        rows = np.concatenate((rows, firsts, lasts))
        befores = np.concatenate((befores, grid.slots(ticks[firsts] - grid.size), slots[lasts]))
        afters = np.concatenate((afters, slots[firsts], grid.slots(ticks[lasts] + grid.size)))
    skipping = afters - befores > 1
    return readings.series_of(rows[skipping]), befores[skipping], afters[skipping]


def _gathered(readings: Readings, cells: Slots, n_cells: int, options: Options) -> Values:
    """The mean or sum of the readings in each cell, leaving out nulls; NaN where there is none."""
    gathered = np.full((n_cells, readings.series.layout.n_channels), np.nan)
    if (cells[1:] > cells[:-1]).all():
        gathered[cells] = readings.series.values
        return gathered
    for result, channel in zip(gathered.T, _ties_by_value(readings).T, strict=True):
        known = ~np.isnan(channel)
        values, where = (channel, cells) if known.all() else (channel[known], cells[known])
        values, counts = values.astype(np.float64, copy=False), np.bincount(where, None, n_cells)
        if options.gaps == "zero" and options.step and not options.aggregate and counts.max() > 1:
            problem = readings.has(int((counts[cells] > 1).argmax()), "several readings in a step")
            raise ReadingError(
                f"{problem}. Where an absent row is a zero, the mean of the rows is seldom meant.",
                Advice("to total the readings in each step", {"aggregate": "sum"}),
                Advice("to average the readings in each step", {"aggregate": "mean"}),
            )
        totals = np.bincount(where, values, n_cells)
        if options.aggregate != "sum":
            totals = totals / counts.clip(min=1)
            if not np.isfinite(totals).all():  # The sums overflowed.
                totals = np.bincount(where, values / counts[where], n_cells)
            # The mean of equal values must be that value, not one that is a rounding away.
            least, most = np.full(n_cells, np.inf), np.full(n_cells, -np.inf)
            np.minimum.at(least, where, values)
            np.maximum.at(most, where, values)
            totals = totals.clip(least, most) + 0.0  # -0.0 and 0.0 tie, but differ in a bit.
        np.copyto(result, totals, where=counts > 0)
    return gathered


def _ties_by_value(readings: Readings) -> Values:
    """The values, with those of one id and time in order, so that their sum is always the same."""
    repeats = readings.repeats()
    tied = np.flatnonzero(repeats | np.roll(repeats, -1))
    values = readings.series.values.copy() if len(tied) else readings.series.values
    for channel in values.T if len(tied) else ():
        channel[tied] = channel[tied][np.lexsort((channel[tied], np.cumsum(~repeats[tied])))]
    return values
