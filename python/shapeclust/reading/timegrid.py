"""A grid of time steps: which slot each time falls in."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapeclust.reading.clock import Clock, Ticks
from shapeclust.reading.readings import Readings
from shapeclust.reading.steps import DAY, HOUR, Step

_MONDAY = 3  # Days from Monday to 1 January 1970. Slots count from that Monday, and so do weeks.


@dataclass(frozen=True)
class Grid:
    """Numbered slots of one step each.

    Attributes:
        on_wall: Whether slots follow the wall clock, as days do, or the time that has elapsed.
        lead: How many ticks early a reading may be for its slot; one number, or one for each row.
        averages: Whether the user chose the step, so that readings may lie anywhere in a slot.
    """

    step: Step
    clock: Clock
    on_wall: bool = False
    lead: Any = 0
    averages: bool = False

    @property
    def size(self) -> Any:
        """The step in ticks, or else in business days or months."""
        return self.step.count // self.clock.tick if self.step.unit == "ns" else self.step.count

    def slots(self, ticks: Ticks) -> NDArray[np.int64]:
        """The slot of each time."""
        position = self.position(ticks)
        position //= self.size
        return position.astype(np.int64, copy=False)

    def position(self, ticks: Ticks) -> Ticks:
        """Times in the unit of `size`, from the start of slot 0."""
        ticks = self.clock.wall(ticks) if self.on_wall else ticks
        if self.step.unit == "mo":
            return months(ticks // self.clock.day)
        if self.step.unit == "bd":
            return business_days(ticks // self.clock.day)
        shifted: Ticks = ticks + (self.lead + self._origin)
        return shifted

    @property
    def _origin(self) -> int:
        """The ticks from the start of slot 0 to tick 0."""
        if self.clock.kind != "calendar":
            return 0
        # Slots of elapsed time still start on the local hour, where that is not the hour in UTC.
        ahead = 0 if self.on_wall else int(self.clock.offset(0)) % (self.clock.day // 24)
        return _MONDAY * self.clock.day + ahead

    def start(self, slot: int) -> Any:
        """The time at which a slot starts."""
        position = slot * self.size
        if self.step.unit == "mo":
            start = int(first_days(np.int64(position))) * self.clock.day
        elif self.step.unit == "bd":
            start = (position // 5 * 7 + position % 5 - _MONDAY) * self.clock.day
        else:
            start = position - self._origin
        return self.clock.when_wall_shows(start) if self.on_wall else start

    def show(self, slot: int, example_tick: Any, example_slot: int) -> str:
        """The time at which a reading was due in a slot, given a reading of the same series."""
        if self.step.unit == "mo":
            return str(np.datetime64(slot * self.size, "M"))
        phase = 0 if self.averages else example_tick - self.start(example_slot)
        return self.clock.show(self.start(slot) + phase)


def months(days: Ticks) -> Ticks:
    """Days since 1970 as months since 1970."""
    return days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)


def first_days(months: Any) -> Any:
    """The days since 1970 on which these months start."""
    return months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)


def weekdays(days: Ticks) -> Ticks:
    """Days since 1970 as days of the week, from 0 for Monday."""
    return np.asarray((days + _MONDAY) % 7)


def business_days(days: Ticks) -> Ticks:
    """Days since 1970 counted without weekends, which go with the Friday before."""
    counted: Ticks = (days + _MONDAY) // 7 * 5 + np.minimum(weekdays(days), 4)
    return counted


def grid_of(step: Step, readings: Readings) -> Grid:
    """The grid for a step that the user chose."""
    clock = readings.clock
    if (step.unit == "") != (clock.kind == "number"):
        wanted = "a number" if clock.kind == "number" else 'a length of time, such as "15m"'
        raise ValueError(f"step={str(step)!r} does not suit these times. It must be {wanted}.")
    if step.unit in ("bd", "mo"):
        if clock.kind != "calendar":
            raise ValueError(f"step={str(step)!r} needs dates, but the times are durations.")
        return Grid(step, clock, on_wall=True, averages=True)
    if step.unit == "ns" and step.count % clock.tick:
        raise ValueError(f"step={str(step)!r} is finer than the times, which count {clock.unit}.")

    long = step.unit == "ns" and step.count > HOUR
    on_wall = long and clock.kind == "calendar" and (step.count % DAY == 0 or DAY % step.count == 0)
    fractional = isinstance(step.count, float) or clock.resolution > 0
    rounding = 4 * clock.resolution + 1e-9 * step.count if fractional else 0
    grid = Grid(step, clock, on_wall, rounding, averages=True)
    if step.unit == "ns" and step.count >= DAY:
        return grid

    # Readings due on the boundaries, some early and some not, belong to the nearest boundary.
    late_by = grid.position(readings.ticks) % grid.size
    early = late_by > grid.size * 0.8
    if early.any() and not early.all() and (early | (late_by < grid.size * 0.2)).all():
        half = grid.size / 2 if fractional else grid.size // 2
        return Grid(step, clock, on_wall, half, averages=True)
    return grid
