"""The horizontal axis: where each step lies, and how the axis is marked."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import matplotlib.dates as mdates
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from shapeclust.plot.canvas import inches_across, label_axes
from shapeclust.plot.text import PLAIN, width_of, wrapped
from shapeclust.series import Layout, SeriesSet

WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]

_DAY = 86_400
_SECONDS = {
    "years": 365.25 * _DAY, "days": _DAY, "hours": 3600, "minutes": 60, "seconds": 1,
    "milliseconds": 1e-3, "microseconds": 1e-6, "nanoseconds": 1e-9,
}  # fmt: skip


@dataclass(frozen=True)
class TimeAxis:
    """By default, steps are counted.

    Attributes:
        places: Where the steps of a series lie on the axis.
        ticks: Places that have a name, of which as many are shown as fit.
        dates: Whether the places are Matplotlib's numbers for dates.
    """

    label: str = "step"
    places: NDArray[np.float64] = field(default_factory=lambda: np.arange(2.0))
    ticks: Sequence[tuple[float, str]] = ()
    dates: bool = False

    def at(self, steps: Any) -> NDArray[np.float64]:
        """The places of steps. Beyond either end they go on at the mean pace."""
        last = len(self.places) - 1
        pace = (self.places[-1] - self.places[0]) / last if last else 1
        inside = np.clip(steps, 0, last)
        whole = inside.astype(np.int64)
        ahead = self.places[np.minimum(whole + 1, last)] - self.places[whole]
        return np.asarray(self.places[whole] + (inside - whole) * ahead + (steps - inside) * pace)

    def mark(self, axes: Axes, *, labelled: bool = True) -> None:
        """Set the limits first: they decide which ticks fit."""
        (left, right), width = axes.get_xlim(), inches_across(axes)[0]
        if not labelled:
            axes.set_xticks([])
            return
        if self.dates:
            most = max(4, int(width / 0.55))
            locator = mdates.AutoDateLocator("UTC", minticks=max(2, most // 4), maxticks=most)  # type: ignore[no-untyped-call]
            axes.xaxis.set_major_locator(locator)
            axes.xaxis.set_major_formatter(mdates.ConciseDateFormatter(locator, "UTC"))  # type: ignore[no-untyped-call]
        elif len(ticks := [tick for tick in self.ticks if left <= tick[0] <= right]) > 1:
            ticks = _spaced(
                ticks, (width_of(name for _, name in ticks) + 0.1) / width, right - left
            )
            axes.set_xticks([at for at, _ in ticks], [name for _, name in ticks], **PLAIN)
        else:
            whole = bool(np.all(self.places % 1 == 0))
            large = right - left > 20_000
            most = max(3, int(width / (1.1 if large else 0.6)))
            axes.xaxis.set_major_locator(MaxNLocator(most, integer=whole, steps=[1, 2, 5, 10]))
            axes.ticklabel_format(axis="x", useOffset=False, scilimits=(-4, 8))
            if large:
                axes.xaxis.set_major_formatter("{x:,.0f}")
        label_axes(axes, wrapped(self.label, int(width / 0.075), 1))


def _spaced(ticks: list[tuple[float, str]], share: float, span: float) -> list[tuple[float, str]]:
    """Ticks at least a `share` of the axis apart. Even ones go in twos, threes, fours or sixes."""
    gaps = np.diff([at for at, _ in ticks])
    if gaps.max() < 1.2 * gaps.min():
        every = math.ceil(share * span / gaps.mean())
        return ticks[:: 6 if every == 5 else every]
    kept = ticks[:1]
    for tick in ticks:
        if tick[0] - kept[-1][0] >= share * span:
            kept.append(tick)
    return kept


def within_series(series: SeriesSet) -> TimeAxis:
    """One axis for all these series: their common times, or else the time since each began."""
    layout = series.layout
    times = series.times(int(series.lengths.argmax()))
    if times is None or series.timeline is None:
        return _by_columns(TimeAxis(places=np.arange(float(series.longest))), layout)
    if layout.period:
        return _within_period(times, layout.period)
    starts = series.timeline.ticks[series.timeline.spans[:, 0]]
    if layout.window or starts.min() < starts.max():
        axis = along(times - times[0], layout)
        since = "into the window" if layout.window else "from the start"
        return TimeAxis(f"{axis.label} {since}", axis.places)
    return _by_columns(along(times, layout), layout)


def _by_columns(axis: TimeAxis, layout: Layout) -> TimeAxis:
    """If each step was a column of a wide table, it goes by that column's name."""
    if axis.dates or len(layout.columns or ()) != len(axis.places):
        return axis
    names = [wrapped(name, 20, 1) for name in layout.columns or ()]
    return TimeAxis("", axis.places, list(zip(axis.places, names, strict=True)))


def along(times: NDArray[Any], layout: Layout) -> TimeAxis:
    """An axis on which these dates, durations or numbers lie."""
    if times.dtype.kind == "M":
        return TimeAxis("", mdates.date2num(times), dates=True)  # type: ignore[no-untyped-call]
    if times.dtype.kind == "m":
        seconds = times / np.timedelta64(1, "s")
        longest = np.abs(seconds).max()
        unit = next((unit for unit, size in _SECONDS.items() if longest >= 3 * size), "seconds")
        return TimeAxis(unit, seconds / _SECONDS[unit])
    return TimeAxis(", ".join(layout.options.get("time", ["step"])), times.astype(np.float64))


def _within_period(times: NDArray[Any], period: str) -> TimeAxis:
    start = times[0].astype({"1d": "M8[D]", "1w": "M8[D]", "12mo": "M8[Y]"}.get(period, "M8[M]"))
    if period == "1w":
        start -= weekday_of(start) * np.timedelta64(1, "D")
    elif period == "3mo":
        start -= start.astype(np.int64) % 3 * np.timedelta64(1, "M")
    days = (times - start.astype("M8[D]")) / np.timedelta64(1, "D")
    if period == "1d":
        return TimeAxis("time of day", 24 * days, [(hour, f"{hour}:00") for hour in range(24)])
    if period == "1w":
        return TimeAxis("day of the week", days, list(enumerate(WEEKDAYS)))
    if period == "12mo":
        firsts = (start + np.arange(12).astype("m8[M]")).astype("M8[D]") - start.astype("M8[D]")
        return TimeAxis("month", days, list(zip(firsts.astype(float), MONTHS, strict=True)))
    return TimeAxis(f"day of the {'month' if period == '1mo' else 'quarter'}", days + 1)


def weekday_of(days: Any) -> Any:
    """0 for Monday. NumPy counts days from a Thursday."""
    return (days.astype(np.int64) + 3) % 7
