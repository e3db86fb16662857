"""The rows of a long table, put in an order that does not depend on the order they came in."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapeclust.ids import Ids
from shapeclust.reading.clock import Clock, Ticks
from shapeclust.series import Values, describe, offsets_of

_BLOCK = 1 << 15  # Rows handled at a time, so that temporaries stay in cache.


@dataclass(frozen=True)
class Readings:
    """Values and their times, by series and then by time.

    Series `i` has the rows from `offsets[i]` up to `offsets[i + 1]`, and at least one.
    """

    name: str
    ids: Ids | None
    offsets: NDArray[np.int64]
    ticks: Ticks
    clock: Clock
    values: Values

    @property
    def lengths(self) -> NDArray[np.int64]:
        """The number of rows of each series."""
        return np.diff(self.offsets)

    def differences(self, per_row: NDArray[Any]) -> NDArray[Any]:
        """The change from each row to the next row of the same series."""
        return np.delete(np.diff(per_row), self.offsets[1:-1] - 1)

    @cached_property
    def intervals(self) -> Ticks:
        """The `differences` of the times."""
        return self.differences(self.ticks)

    def row_after(self, interval: int) -> int:
        """The row that ends one of the `intervals`."""
        intervals_before = self.offsets - np.arange(len(self.offsets))
        return interval + int(np.searchsorted(intervals_before, interval, side="right"))

    def series_of(self, rows: Any) -> Any:
        """The series that these rows belong to."""
        return np.searchsorted(self.offsets, rows, side="right") - 1

    def subject(self, row: int) -> str:
        """The start of a message about a row: the argument and the series."""
        return f"{self.name}: {describe(self.ids, int(self.series_of(row)))}"

    def when(self, row: int) -> str:
        """The time of a row, for a message."""
        return self.clock.show(self.ticks[row])

    def with_ties_by_value(self) -> Readings:
        """Rows with one id and time put in order of value, so that their sum is always the same."""
        repeats = np.concatenate(([False], self.ticks[1:] == self.ticks[:-1]))
        repeats[self.offsets[:-1]] = False
        if not repeats.any():
            return self
        tied = np.flatnonzero(repeats | np.roll(repeats, -1))
        groups = np.cumsum(~repeats[tied])
        values = self.values.copy()
        for channel in values.T:
            channel[tied] = channel[tied][np.lexsort((channel[tied], groups))]
        return replace(self, values=values)


def in_order(
    name: str, ids: Ids | None, codes: NDArray[np.intp], ticks: Ticks, clock: Clock, values: Values
) -> Readings:
    """Sort rows, of which `codes` gives the series."""
    n_series = 1 if ids is None else len(ids)
    if (codes[1:] >= codes[:-1]).all():
        offsets = np.searchsorted(codes, np.arange(n_series + 1))
        if _ascend(ticks, offsets):
            return Readings(name, ids, offsets, ticks, clock, values)
    offsets = offsets_of(np.bincount(codes, minlength=n_series))
    order = _rough_order(codes, ticks, n_series)
    if not _ascend(sorted_ticks := ticks.take(order), offsets):
        order = np.lexsort((ticks, codes))
        sorted_ticks = ticks.take(order)
    return Readings(name, ids, offsets, sorted_ticks, clock, values.take(order, axis=0))


def _ascend(ticks: Ticks, offsets: NDArray[np.int64]) -> bool:
    backwards = ticks[1:] < ticks[:-1]
    backwards[offsets[1:-1] - 1] = False
    return not backwards.any()


def _rough_order(codes: NDArray[np.intp], ticks: Ticks, n_series: int) -> NDArray[np.int64]:
    """The order by series and time, but for times too close together for the bits there are.

    NumPy sorts integers many times faster than it finds an order, so each row becomes one integer:
    its series, then as much of its time as fits, then its row number.
    """
    row_bits = len(codes).bit_length()
    time_bits = min(62 - row_bits - n_series.bit_length(), 52)
    if time_bits < 1:
        return np.arange(len(codes))
    first = float(ticks.min())
    scale = (2.0**time_bits - 1) / ((float(ticks.max()) - first) or 1)
    keys = np.empty(len(codes), dtype=np.int64)
    for start in range(0, len(keys), _BLOCK):
        rows = slice(start, start + _BLOCK)
        times = ((ticks[rows] - first) * scale).astype(np.int64)
        keys[rows] = (codes[rows] << time_bits | times) << row_bits
        keys[rows] |= np.arange(start, start + len(times))
    keys.sort()
    keys &= (1 << row_bits) - 1
    return keys
