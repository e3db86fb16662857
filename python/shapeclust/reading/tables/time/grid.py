"""A grid of time steps: which slot each time falls in, and the time of each slot."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapeclust.reading.advice import ReadingError
from shapeclust.reading.tables.time.clock import Clock, Ticks
from shapeclust.reading.tables.time.readings import Readings
from shapeclust.reading.tables.time.steps import DAY, HOUR, Step, parse_step

_MONDAY = 3  # Days from Monday to 1 January 1970. Slots count from that Monday, and so do weeks.


@dataclass(frozen=True)
class Grid:
    """Numbered slots of one step each.

    Attributes:
        on_wall: Whether slots follow the wall clock, as days do, or the time that has elapsed.
        lead: How many ticks early a reading may be for its slot; one number, or one for each row.
        phase: How many ticks into its slot a reading is due.
    """

    step: Step
    clock: Clock
    on_wall: bool = False
    lead: Any = 0
    phase: Any = 0

    def __post_init__(self) -> None:
        if self.on_wall and self.clock.zone == "":
            raise ReadingError(
                "the times are text in UTC, or have the offsets of several places, so their days "
                "have no local midnight. Parse them, and convert them to the local time zone."
            )

    @property
    def size(self) -> Any:
        """The step in ticks, or else in business days or months."""
        count, tick = self.step.count, self.clock.tick if self.step.unit == "ns" else 1
        return count / tick if count % tick else count // tick

    def slots(self, ticks: Ticks) -> NDArray[np.int64]:
        """The slot of each time."""
        position = self.position(ticks)
        position //= self.size
        return position.astype(np.int64, copy=False)

    def position(self, ticks: Ticks) -> Ticks:
        """Times in the unit of `size`, from the start of slot 0."""
        ticks = self.clock.wall(ticks) if self.on_wall else ticks
        if self.step.unit in ("mo", "bd"):
            return (months if self.step.unit == "mo" else business_days)(ticks // self.clock.day)
        return np.asarray(ticks + (self.lead + self._origin))

    def ticks(self, slots: Any) -> Any:
        """When the readings of these slots are due; by the wall clock, if the grid follows it."""
        position = slots * self.size
        if self.step.unit == "mo":
            return first_days(position) * self.clock.day
        if self.step.unit == "bd":
            return (position // 5 * 7 + position % 5 - _MONDAY) * self.clock.day + self.phase
        return position + (self.phase - self._origin)

    def first_slots_from(self, wall: Ticks) -> NDArray[np.int64]:
        """The first slot whose reading is due at or after each of these times on the wall clock."""
        return self.for_wall_times().slots(wall - self.phase - 1) + 1

    def for_wall_times(self) -> "Grid":
        """The plain grid of this step, for ticks that are on the wall clock already."""
        return Grid(self.step, self.clock.on_wall())

    def in_phase(self, ticks: Ticks) -> "Grid":
        """The grid whose readings are due where in its slot the first of these is."""
        first = replace(self, lead=np.ravel(self.lead)[0]).slots(ticks[:1])
        due = self.clock.wall(ticks[:1]) if self.on_wall else ticks[:1]
        return self if self.step.unit == "mo" else replace(self, phase=(due - self.ticks(first))[0])

    @property
    def _origin(self) -> int:
        """The ticks from the start of slot 0 to tick 0."""
        # Slots of elapsed time still start on the local hour, where that is not the hour in UTC.
        ahead = 0 if self.on_wall else int(self.clock.offsets[-1]) % (self.clock.day // 24)
        return _MONDAY * self.clock.day + ahead if self.clock.kind == "calendar" else 0


class DistinctGrid:
    """A slot for each distinct time of the table. It has the members of `Grid` that others use."""

    step = "distinct"

    def __init__(self, readings: Readings, period: Step | None) -> None:
        self.clock, self.on_wall = readings.clock, period is not None
        self._times = times = np.unique(self._placed(np.unique(readings.ticks)))
        self._starts_late = self._ends_early = False
        if period and len(times) > 1:
            # The first period is cut short if it starts a step later in itself than any other.
            calendar = Grid(period, self.clock, on_wall=True).for_wall_times()
            numbers, firsts = np.unique(calendar.slots(times), return_index=True)
            leads = times[firsts] - calendar.ticks(numbers)
            tails = calendar.ticks(numbers + 1) - times[np.roll(firsts, -1) - 1]
            if len(numbers) > 1:
                self._starts_late = leads[0] - leads[1:].max() >= np.median(np.diff(times))
                self._ends_early = tails[-1] - tails[:-1].max() >= np.median(np.diff(times))

    def _placed(self, ticks: Ticks) -> Any:
        return self.clock.wall(ticks) if self.on_wall else ticks

    def slots(self, ticks: Ticks) -> Any:
        return np.searchsorted(self._times, self._placed(ticks))

    def ticks(self, slots: Any) -> Any:
        return self._times[slots]

    def first_slots_from(self, wall: Ticks) -> Any:
        slots = np.searchsorted(self._times, wall) - self._starts_late * (wall < self._times[0])
        return slots + self._ends_early * (wall > self._times[-1])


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
    return np.asarray((days + _MONDAY) // 7 * 5 + np.minimum(weekdays(days), 4))


def grid_of(option: Any, readings: Readings) -> Grid:
    """The grid for a step that the user chose."""
    step, clock, given = parse_step(option, "step"), readings.clock, f"step={option!r}"
    if (step.unit == "") != (clock.kind == "number"):
        wanted = "a number" if clock.kind == "number" else 'a length of time, such as "15m"'
        raise ValueError(f"{given} does not suit these times. It must be {wanted}.")
    if step.unit in ("bd", "mo"):
        if clock.kind != "calendar":
            raise ValueError(f"{given} needs dates, but the times are durations.")
        return Grid(step, clock, on_wall=True)
    if step.unit == "ns" and step.count % clock.tick:
        raise ValueError(f"{given} is finer than the times, which count {clock.unit}.")

    long = step.unit == "ns" and step.count > HOUR
    on_wall = long and clock.kind == "calendar" and (step.count % DAY == 0 or DAY % step.count == 0)
    fractional = isinstance(step.count, float) or clock.resolution > 0
    grid = Grid(step, clock, on_wall, 4 * clock.resolution + 1e-9 * step.count if fractional else 0)
    if step.unit == "ns" and step.count >= DAY:
        return grid
    # Readings due on the boundaries, some early and some not, belong to the nearest boundary.
    late_by = grid.position(readings.ticks) % grid.size
    early = late_by > grid.size * 0.8
    if early.any() and not early.all() and (early | (late_by < grid.size * 0.2)).all():
        return replace(grid, lead=grid.size / 2 if fractional else grid.size // 2)
    return grid
