"""The rows of a long table, put in an order that does not depend on the order they came in."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapeclust.ids import Ids
from shapeclust.reading.tables.time.clock import Clock, Ticks
from shapeclust.series import (
    Layout,
    SeriesSet,
    Values,
    bounds_of,
    format_time,
    offsets_of,
    spans_of,
)

_BLOCK = 1 << 15  # Rows handled at a time, so that temporaries stay in cache.


class Readings:
    """Series as they were recorded: in time order, with a tick for each row of their values."""

    def __init__(self, series: SeriesSet, clock: Clock, unanchored: bool = False) -> None:
        assert series.timeline is not None
        self.clock, self.offsets, timeline = clock, series.offsets, series.timeline
        if not np.array_equal(timeline.spans[:, 0], self.offsets[:-1]):
            timeline = timeline.in_rows()
        self.timeline = timeline._replace(unanchored=unanchored)
        self.series = series.replace(timeline=self.timeline)
        self.ticks = timeline.ticks[: len(series.values)]

    def repeats(self) -> NDArray[np.bool_]:
        """Which rows have the id and the time of the row before."""
        repeats = np.append(False, self.ticks[1:] == self.ticks[:-1])
        repeats[self.offsets[:-1]] = False
        return repeats

    def differences(self, per_row: NDArray[Any]) -> NDArray[Any]:
        """The change from each row to the next row of the same series."""
        if isinstance(length := self.series.bounds, int):
            return np.diff(per_row.reshape(-1, length)).ravel()
        return np.delete(np.diff(per_row), self.offsets[1:-1] - 1)

    @cached_property
    def intervals(self) -> Ticks:
        """The `differences` of the times."""
        return self.differences(self.ticks)

    @cached_property
    def extremes(self) -> tuple[Any, Any]:
        """The shortest and the longest of the `intervals`; zeros if there are none."""
        return (self.intervals.min(), self.intervals.max()) if len(self.intervals) else (0, 0)

    def row_after(self, interval: Any) -> int:
        """The row that ends one of the `intervals`."""
        intervals_before = self.offsets - np.arange(len(self.offsets))
        return int(interval + np.searchsorted(intervals_before, interval, side="right"))

    def series_of(self, rows: Any) -> Any:
        """The series that these rows belong to."""
        return np.searchsorted(self.offsets, rows, side="right") - 1

    def has(self, row: int, what: str) -> str:
        """The start of a message about a row: its series has this at its time."""
        return f"{self.series.describe(self.series_of(row))} has {what} at {self.when(row)}"

    def when(self, row: int) -> str:
        """The time of a row, for a message."""
        return format_time(self.clock.as_times(self.ticks[row]))


def in_order(
    codes: NDArray[np.intp],
    ids: Ids | None,
    ticks: Ticks,
    clock: Clock,
    values: Values,
    layout: Layout,
) -> Readings:
    """Sort rows, of which `codes` gives the series."""
    n_series = int(codes.max()) + 1 if ids is None else len(ids)
    by_series = codes[0] == 0 and (codes[1:] >= codes[:-1]).all()
    if by_series:
        offsets = np.searchsorted(codes, np.arange(n_series + 1))
    else:
        offsets = offsets_of(np.bincount(codes, minlength=n_series))
    if not (by_series and _ascend(ticks, offsets)):
        order = _rough_order(codes, ticks, n_series)
        if not _ascend(sorted_ticks := ticks.take(order), offsets):
            sorted_ticks = ticks.take(order := np.lexsort((ticks, codes)))
        ticks, values = sorted_ticks, values.take(order, axis=0)
    lengths = np.diff(offsets)
    timeline = clock.timeline(ticks, spans_of(offsets[:-1], lengths))
    values = np.ascontiguousarray(values)
    return Readings(SeriesSet(values, bounds_of(lengths), layout, ids, timeline=timeline), clock)


def timed(series: SeriesSet, ticks: Ticks, clock: Clock) -> Readings:
    """Sort series by a time for each row of their values."""
    codes = np.repeat(np.arange(len(series)), series.lengths)
    return in_order(codes, series.ids, ticks, clock, series.values, series.layout)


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
