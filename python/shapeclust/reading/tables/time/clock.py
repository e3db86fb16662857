"""Times as plain numbers, called ticks, and the clock that gives them their meaning."""

import datetime as dt
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from shapeclust.reading.tables.time.steps import DAY, Step
from shapeclust.series import Timeline

Ticks = NDArray[Any]
"""Times as `int64`, or as `float64` where they are plain numbers with fractions."""


@dataclass(frozen=True)
class Clock:
    """What ticks count: time since 1970 in UTC, a duration, or nothing in particular.

    Attributes:
        resolution: How far rounding may have moved a tick that is a float.
        zone: The name of the time zone, or `""` if the times have offsets of no one place.
        changes: The ticks at which the wall clock is put forward or back.
        offsets: How far the wall clock is ahead of UTC before, between and after the changes.
    """

    kind: Literal["calendar", "duration", "number"]
    unit: str = "s"
    dates_only: bool = False
    resolution: float = 0
    zone: str | None = None
    tzinfo: dt.tzinfo | None = None
    changes: Ticks = field(default_factory=lambda: np.zeros(0, dtype=np.int64))
    offsets: Ticks = field(default_factory=lambda: np.zeros(1, dtype=np.int64))

    @property
    def tick(self) -> int:
        """The nanoseconds in one tick."""
        return {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}[self.unit]

    @property
    def day(self) -> int:
        """The ticks in 24 hours."""
        return DAY // self.tick

    def on_wall(self) -> "Clock":
        """The clock of ticks that are on the wall clock already."""
        return Clock(self.kind, self.unit, self.dates_only)

    def in_zone(self, zone: str, tzinfo: Any, ticks: Ticks, offsets: Ticks) -> "Clock":
        """The clock whose wall is ahead by these offsets from these rising ticks on."""
        changed = np.flatnonzero(np.diff(offsets)) + 1
        offsets = np.append(offsets[0], offsets[changed])
        return replace(self, zone=zone, tzinfo=tzinfo, changes=ticks[changed], offsets=offsets)

    def step_of(self, ticks: Any) -> Step:
        """A number of ticks as a step."""
        count = np.asarray(ticks).item()
        return Step(count, "") if self.kind == "number" else Step(count * self.tick, "ns")

    def offset(self, ticks: Any) -> Any:
        """How many ticks the wall clock is ahead of UTC at these times."""
        era = np.searchsorted(self.changes, ticks, side="right") if len(self.changes) else 0
        return self.offsets[era]

    def wall(self, ticks: Any) -> Any:
        """What the wall clock shows at these times, in ticks."""
        return ticks if self.zone is None else ticks + self.offset(ticks)

    def as_times(self, ticks: Any) -> Any:
        """Ticks as numbers, as `timedelta64`, or as `datetime64` on the wall clock."""
        if self.kind == "number":
            return ticks
        times = self.wall(np.asarray(ticks).astype(np.int64))
        times = times.astype(f"{'M' if self.kind == 'calendar' else 'm'}8[{self.unit}]")
        return times.astype("datetime64[D]") if self.dates_only else times

    def moment(self, wall: int) -> dt.date:
        """The first moment at which the wall clock shows `wall` or, if it skips that, later."""
        guesses = sorted(wall - int(self.offset(wall + days * self.day)) for days in (-1, 1))
        tick = next((guess for guess in guesses if self.wall(guess) >= wall), guesses[-1])
        return self._at(tick)

    def timeline(self, ticks: Ticks, spans: NDArray[np.int64], on_wall: bool = False) -> Timeline:
        """The times of some series, from ticks of this clock or ticks that are `on_wall`."""
        as_times = (self.on_wall() if on_wall else self).as_times
        as_moment = None if self.zone is None else self.moment if on_wall else self._at
        return Timeline(ticks, spans, as_times, as_moment=as_moment)

    def _at(self, tick: int) -> dt.date:
        moment = dt.datetime(1970, 1, 1) + dt.timedelta(microseconds=tick * self.tick // 1000)
        if self.zone is None:
            return moment.date() if self.dates_only else moment
        ahead = dt.timedelta(microseconds=int(self.offset(tick)) * self.tick // 1000)
        return moment.replace(tzinfo=dt.UTC).astimezone(self.tzinfo or dt.timezone(ahead))
