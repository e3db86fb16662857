"""A time column as plain numbers, called ticks, and the clock that gives them their meaning."""

from __future__ import annotations

import datetime as dt
from bisect import bisect_left
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from shapeclust.reading.steps import DAY, SECOND, Step
from shapeclust.reading.table import Table

Ticks: TypeAlias = NDArray[Any]
"""Times as `int64`, or as `float64` where they are plain numbers with fractions."""

_EPOCH = dt.datetime(1970, 1, 1)
_DAY_SECONDS = DAY // SECOND
_ZONE_YEARS = (-70 * 365 * _DAY_SECONDS, 230 * 365 * _DAY_SECONDS)  # About 1900 to 2200.


class Zone:
    """When the offset of a time zone changes between two times, and to what, all in seconds."""

    def __init__(self, tzinfo: dt.tzinfo, first: int, last: int) -> None:
        self.tzinfo = tzinfo
        margin = 8 * _DAY_SECONDS  # A period can start a week before its first reading.
        first, last = np.clip([first - margin, last + margin], *_ZONE_YEARS).tolist()
        changes, offsets = [], [self._offset(first)]
        for day in range(first, last, _DAY_SECONDS):
            if self._offset(day + _DAY_SECONDS) != offsets[-1]:
                seconds = range(day, day + _DAY_SECONDS + 1)
                change = bisect_left(seconds, True, key=lambda s: self._offset(s) != offsets[-1])
                changes.append(day + change)
                offsets.append(self._offset(day + change))
        self.changes = np.array(changes, dtype=np.int64)
        self.offsets = np.array(offsets, dtype=np.int64)

    def __str__(self) -> str:
        return "UTC" if self.tzinfo.utcoffset(None) == dt.timedelta() else str(self.tzinfo)

    def _offset(self, second: int) -> int:
        moment = (_EPOCH + dt.timedelta(seconds=second)).replace(tzinfo=dt.UTC)
        return int((moment.astimezone(self.tzinfo).utcoffset() or dt.timedelta()).total_seconds())


@dataclass(frozen=True)
class Clock:
    """What ticks count: time since 1970 in UTC, a duration, or nothing in particular."""

    kind: Literal["calendar", "duration", "number"]
    unit: str = "s"
    zone: Zone | None = None
    dates_only: bool = False
    resolution: float = field(default=0, kw_only=True)
    """How far rounding may have moved a tick that is a float."""

    @property
    def tick(self) -> int:
        """The nanoseconds in one tick."""
        return int(np.timedelta64(1, self.unit) // np.timedelta64(1, "ns"))  # type: ignore[call-overload]

    @property
    def day(self) -> int:
        """The ticks in 24 hours."""
        return DAY // self.tick

    @property
    def changes(self) -> bool:
        """Whether the wall clock is put forward or back around the times of the table."""
        return self.zone is not None and len(self.zone.changes) > 0

    def step_of(self, ticks: Any) -> Step:
        """A number of ticks as a step."""
        if self.kind == "number":
            return Step(np.asarray(ticks).item(), "")
        return Step(int(ticks) * self.tick, "ns")

    def offset(self, ticks: Any) -> Any:
        """How many ticks the wall clock is ahead of UTC at these times."""
        if self.zone is None:
            return 0
        per_second = SECOND // self.tick
        era = np.searchsorted(self.zone.changes * per_second, ticks, side="right")
        return (self.zone.offsets * per_second)[era]

    def wall(self, ticks: Any) -> Any:
        """What the wall clock shows at these times, in ticks."""
        return ticks if self.zone is None else ticks + self.offset(ticks)

    def when_wall_shows(self, wall: int) -> int:
        """The first time at which the wall clock shows `wall` or, if it skips that, later."""
        guesses = sorted(wall - int(self.offset(wall + days * self.day)) for days in (-1, 1))
        return next((guess for guess in guesses if self.wall(guess) >= wall), guesses[-1])

    def moment(self, tick: int) -> dt.datetime:
        """A calendar time as a `datetime`, in the column's own zone."""
        moment = _EPOCH + dt.timedelta(microseconds=tick * self.tick // 1000)
        if self.zone is None:
            return moment
        return moment.replace(tzinfo=dt.UTC).astimezone(self.zone.tzinfo)

    def show(self, tick: Any) -> str:
        """A time for a message."""
        if self.kind == "number":
            return f"time {tick:.12g}" if isinstance(tick, float) else f"time {tick}"
        if self.kind == "duration":
            return f"time {dt.timedelta(microseconds=int(tick) * self.tick // 1000)}"
        try:
            moment = self.moment(int(tick))
        except OverflowError:  # Python has only the years 1 to 9999.
            return str(np.int64(tick).astype(f"datetime64[{self.unit}]"))
        return str(moment.date() if self.dates_only else moment)


def holds_times(column: nw.Series[Any]) -> bool:
    """Whether a column holds dates, times or durations, in a type for them or as objects."""
    if column.dtype.is_temporal():
        return True
    return column.dtype in (nw.Object, nw.Unknown) and _as_numpy_time(column[0]) is not None


def read_times(table: Table, name: Hashable) -> tuple[Ticks, Clock]:
    """The time of each row, and the clock."""
    column = table.without_nulls(name)
    if column.dtype.is_numeric():
        return _from_numbers(
            column.to_numpy() if column.dtype.is_integer() else table.numbers(name)
        )

    times = column.to_numpy() if column.dtype in (nw.Datetime, nw.Date, nw.Duration) else None
    if times is None or times.dtype == object:
        codes, keys = table.distinct(name)
        if all(type(key) in (int, float) for key in keys):
            return _from_numbers(np.array(keys)[codes])
        times = _from_objects(keys, f"{table.name}: column {name!r}")[codes]

    dates_only = np.datetime_data(times.dtype)[0] == "D" or column.dtype == nw.Date
    unit = "s" if dates_only else np.datetime_data(times.dtype)[0]
    ticks = times.astype(f"{times.dtype.char}8[{unit}]", copy=False).view(np.int64)
    if times.dtype.kind == "m":
        return ticks, Clock("duration", unit)
    # Any row shows the zone, but one in the year 9999 may have no `datetime` to show it with.
    tzinfo = getattr(column[int(np.abs(ticks[:1000]).argmin())], "tzinfo", None)
    if tzinfo is None:
        return ticks, Clock("calendar", unit, dates_only=dates_only)
    per_second = SECOND // Clock("calendar", unit).tick
    zone = Zone(tzinfo, int(ticks.min()) // per_second, int(ticks.max()) // per_second)
    return ticks, Clock("calendar", unit, zone)


def _from_numbers(numbers: NDArray[Any]) -> tuple[Ticks, Clock]:
    if numbers.dtype.kind == "f":
        largest = np.abs(numbers).max()
        if largest >= 2**62 or (numbers != np.round(numbers)).any():
            return numbers.astype(np.float64), Clock(
                "number", resolution=float(np.spacing(largest))
            )
    return numbers.astype(np.int64, copy=False), Clock("number")


def _from_objects(items: list[Any], subject: str) -> NDArray[Any]:
    times = list(map(_as_numpy_time, items))
    for item, time in zip(items, times, strict=True):
        if time is None or type(time) is not type(times[0]):
            found = "text" if isinstance(item, str) else f"{type(item).__name__} objects"
            raise TypeError(
                f"{subject} holds {found} ({item!r}). Convert it to datetimes first: in the local "
                "time zone, not UTC, if days should start at local midnight."
            )
        if getattr(item, "tzinfo", None) != getattr(items[0], "tzinfo", None):
            raise TypeError(f"{subject} mixes time zones ({item}). Convert it to one zone first.")
    return np.array(times)


def _as_numpy_time(item: Any) -> Any:
    item = getattr(item, "start_time", item)  # A pandas period.
    match item:
        case dt.datetime(tzinfo=None):
            return np.datetime64(item, "us")
        case dt.datetime():
            return np.datetime64(item.astimezone(dt.UTC).replace(tzinfo=None), "us")
        case dt.date():
            return np.datetime64(item, "D")
        case dt.time(tzinfo=None):
            return np.timedelta64(dt.datetime.combine(_EPOCH, item) - _EPOCH, "us")
        case dt.timedelta():
            return np.timedelta64(item, "us")
    return None
