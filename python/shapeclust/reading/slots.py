"""Readings put into the slots of a grid, and those cut into calendar periods."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapeclust.ids import as_ids
from shapeclust.reading.gaps import Place, nothing_left_error
from shapeclust.reading.interpolation import between
from shapeclust.reading.readings import Readings
from shapeclust.reading.steps import DAY, WEEK, Step
from shapeclust.reading.timegrid import Grid
from shapeclust.series import (
    Dropped,
    Layout,
    SeriesSet,
    Values,
    bounds_of,
    joined_ranges,
    offsets_of,
)

# Beyond these a grid is a mistake in the step, and no longer linear in the size of the table.
_SPARE_SLOTS = 10_000_000
_SLOTS_PER_ROW = 50


@dataclass(frozen=True)
class Slotted:
    """Each series as a run of slots, with NaN in the empty ones.

    Series `i` has `lengths[i]` slots from `firsts[i]` on; its first reading is in `anchors[i]`.
    """

    readings: Readings
    grid: Grid
    values: Values
    firsts: NDArray[np.int64]
    lengths: NDArray[np.int64]
    anchors: NDArray[np.int64]

    def show(self, series: int, slot: int) -> str:
        """The time of a slot, for a message."""
        first_tick = self.readings.ticks[self.readings.offsets[series]].item()
        return self.grid.show(slot, first_tick, int(self.anchors[series]))

    def whole(self, layout: Layout) -> tuple[SeriesSet, Place]:
        """A series for each id."""
        series = SeriesSet(self.values, bounds_of(self.lengths), layout, self.readings.ids)
        return series, lambda i, position: self.show(i, int(self.firsts[i]) + position)

    def by_period(self, period: Step, layout: Layout) -> tuple[SeriesSet, Place]:
        """A series for each id and period, but for incomplete periods at either end."""
        size = _slots_in(period, self.grid.step)
        first_periods = self.firsts // size
        counts = (self.firsts + self.lengths - 1) // size + 1 - first_periods
        owners = np.repeat(np.arange(len(counts)), counts)
        starts = joined_ranges(first_periods, counts) * size
        within = starts - self.firsts[owners]
        complete = (within >= 0) & (within + size <= self.lengths[owners])

        ids = self._period_ids(owners, starts, len(layout.id_names or ()))
        dropped = tuple(Dropped(key, "an incomplete period") for key in ids[~complete])
        if not complete.any():
            raise nothing_left_error(self.readings.name, dropped[0])
        owners, starts, within = owners[complete], starts[complete], within[complete]
        values = self.values
        if dropped:
            windows = np.lib.stride_tricks.sliding_window_view(values, size, axis=0)
            values = windows.transpose(0, 2, 1)[offsets_of(self.lengths)[owners] + within]
            values = np.ascontiguousarray(values).reshape(-1, layout.n_channels)
        zone = self.grid.clock.zone
        layout = replace(
            layout,
            id_names=(*(layout.id_names or ()), "start"),
            period="1d" if period.count == DAY else "1w",
            zone=None if zone is None else str(zone),
        )
        series = SeriesSet(values, size, layout, ids[complete], dropped)
        return series, lambda i, position: self.show(owners[i], int(starts[i]) + position)

    def _period_ids(
        self, owners: NDArray[np.int64], starts: NDArray[np.int64], n_id_columns: int
    ) -> NDArray[Any]:
        clock = self.grid.clock
        distinct, which = np.unique(starts, return_inverse=True)
        moments = [clock.moment(self.grid.start(slot)) for slot in distinct.tolist()]
        labels = [moment.date() for moment in moments] if clock.dates_only else moments
        if self.readings.ids is None:
            return as_ids([labels[i] for i in which])
        keys = [key if n_id_columns > 1 else (key,) for key in self.readings.ids.tolist()]
        pairs = zip(owners.tolist(), which.tolist(), strict=True)
        return as_ids([(*keys[owner], labels[i]) for owner, i in pairs])


def _slots_in(period: Step, step: Step) -> int:
    if step == Step(1, "bd") and period.count == WEEK:
        return 5
    if step.unit != "ns" or period.count % step.count or period.count == step.count:
        raise ValueError(
            f'period="{period}" does not divide into several steps of {step}. Choose another '
            "period or step."
        )
    return int(period.count // step.count)


def into_slots(readings: Readings, grid: Grid, shared_range: bool, by_period: bool) -> Slotted:
    """Average the readings in each slot. With `shared_range`, all series span the table."""
    slots = grid.slots(readings.ticks)
    starts = readings.offsets[:-1]
    firsts, lasts = np.minimum.reduceat(slots, starts), np.maximum.reduceat(slots, starts)
    owners, befores, afters = _skips(readings, grid, slots, at_ends=by_period)
    np.minimum.at(firsts, owners, befores + 1)
    np.maximum.at(lasts, owners, afters - 1)
    if shared_range:
        firsts[:], lasts[:] = firsts.min(), lasts.max()
    lengths = lasts + 1 - firsts
    if (total := lengths.sum(dtype=np.float64)) > _SPARE_SLOTS + _SLOTS_PER_ROW * len(slots):
        row = int(starts[lengths.argmax()])
        raise ValueError(
            f"{readings.subject(row)} spans {lengths.max():,} steps of {grid.step} from "
            f"{readings.when(row)}, and the table's {len(slots):,} rows would become {total:,.0f} "
            "steps. Remove stray times, or choose a longer step with as_series(..., step=...)."
        )

    anchors = slots[starts]
    to_cell = offsets_of(lengths)[:-1] - firsts
    slots += np.repeat(to_cell, readings.lengths)
    values = _means(readings, slots, int(total))
    for width in range(1, int((afters - befores).max(initial=0))):
        wide = afters - befores > width
        series, before, after = owners[wide], befores[wide], afters[wide]
        # At the ends of a series there is a reading on one side only.
        left = np.where(before < firsts[series], after, before) + to_cell[series]
        right = np.where(after > lasts[series], before, after) + to_cell[series]
        share = (width / (after - before))[:, None]
        values[before + width + to_cell[series]] = between(values[left], values[right], share)
    return Slotted(readings, grid, values, firsts, lengths, anchors)


def _skips(
    readings: Readings, grid: Grid, slots: NDArray[np.int64], at_ends: bool
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    """Where a series passes over slots only because the clock was put forward.

    Returns the series, and the slots just before and just after. With `at_ends`, a skip that
    touches the first or last reading counts too: a day that has no midnight is still complete.
    """
    if not (
        grid.on_wall and grid.clock.changes and grid.step.unit == "ns" and grid.step.count < DAY
    ):
        none = np.empty(0, dtype=np.int64)
        return none, none, none
    first_rows, last_rows = readings.offsets[:-1], readings.offsets[1:] - 1
    rows = np.setdiff1d(np.flatnonzero(np.diff(slots) > 1), last_rows)
    ticks = readings.ticks
    rows = rows[grid.clock.offset(ticks[rows + 1]) > grid.clock.offset(ticks[rows])]
    rows = rows[ticks[rows + 1] - ticks[rows] < grid.size * 3 // 2]
    befores, afters = slots[rows], slots[rows + 1]
    if at_ends:
        rows = np.concatenate((rows, first_rows, last_rows))
        befores = np.concatenate(
            (befores, grid.slots(ticks[first_rows] - grid.size), slots[last_rows])
        )
        afters = np.concatenate(
            (afters, slots[first_rows], grid.slots(ticks[last_rows] + grid.size))
        )
    skipping = afters - befores > 1
    return readings.series_of(rows[skipping]), befores[skipping], afters[skipping]


def _means(readings: Readings, cells: NDArray[np.int64], n_cells: int) -> Values:
    """The mean of the readings in each cell, leaving out nulls; NaN where there is none."""
    means = np.full((n_cells, readings.values.shape[1]), np.nan)
    means[cells] = readings.values
    if (cells[1:] > cells[:-1]).all():
        return means
    shared = np.flatnonzero((np.bincount(cells) > 1)[cells])
    for mean, channel in zip(means.T, readings.with_ties_by_value().values.T, strict=True):
        rows = shared[~np.isnan(channel[shared])]
        rows = rows[np.argsort(cells[rows], kind="stable")]
        values = channel[rows].astype(np.float64) + 0.0  # -0.0 and 0.0 tie, but differ in a bit.
        groups = np.flatnonzero(np.diff(cells[rows], prepend=-1))
        scale = 2.0**64 if np.abs(values).max(initial=0) > 1e280 else 1.0  # Lest the sum overflow.
        averages = np.add.reduceat(values / scale, groups) / np.diff(groups, append=len(rows))
        # The mean of equal values must be that value, not one that is a rounding away.
        extremes = np.minimum.reduceat(values, groups), np.maximum.reduceat(values, groups)
        mean[cells[rows[groups]]] = np.clip(averages * scale, *extremes)
    return means
