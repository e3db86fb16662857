"""Series as lines, on a vertical scale that panels share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from shapeclust.plot.canvas import GREY, inches_across, label_axes, name_rows
from shapeclust.plot.text import CHARACTER, PLAIN, width_of, without_shared_start, wrapped
from shapeclust.plot.time_axis import TimeAxis
from shapeclust.series import Layout, Values

MOST_POINTS = 600
"""Of one line: about two for each pixel of a panel."""

_MOST_SCALES = 8
"""With more channels, a lane is too low for numbers."""


class Trace(NamedTuple):
    """A series of shape `(length, channels)`, drawn from the step `start` on."""

    values: Values
    start: int = 0

    @property
    def end(self) -> int:
        return self.start + len(self.values)

    def within(self, first: int, end: int) -> Trace:
        skipped = max(0, first - self.start)
        return Trace(self.values[skipped : max(0, end - self.start)], self.start + skipped)


def moved_by(values: Values, shift: int, circular: bool) -> Trace:
    return Trace(np.roll(values, shift, axis=0)) if circular else Trace(values, shift)


class Lanes:
    """The vertical scale that panels share. Channels get a lane each, the first at the top.

    Args:
        whole: Values that must be in view.
        most: Values of which a few may leave it, so that one spike does not flatten the rest.
        units: What the values are, if they are not the data's own.
    """

    def __init__(
        self, layout: Layout, whole: Sequence[Values], most: Sequence[Values] = (), units: str = ""
    ) -> None:
        self.count = layout.n_channels
        names = layout.channel_names or [f"channel {i}" for i in range(self.count)]
        self.label = f"{names[0]} ({units})" if units else names[0]
        self.label = self.label if layout.channel_names else units
        few = self.count <= _MOST_SCALES
        self.names = [
            wrapped(name, *(18, 3) if few else (36, 1)) for name in without_shared_start(names, 36)
        ]

        extremes = list(whole)
        if len(most):
            extremes.append(np.quantile(np.concatenate(most), [0.001, 0.999], axis=0))
        spanned = np.concatenate(extremes or [np.zeros((1, self.count))])
        self._one_scale = units == "z-score"
        axis = None if self._one_scale else 0
        low, high = (np.resize(end(spanned, axis), self.count) for end in (np.nanmin, np.nanmax))
        pad = np.where(high > low, 0.08 * (high - low), np.maximum(np.abs(high), 1))
        self.low, self.high = low - pad, high + pad

        self._ticks = self._lane_ticks() if few and not self._one_scale else []
        self._numbers = width_of(text for _, text in self._ticks)
        self.height = min(0.55 * self.count, 2 + 0.16 * self.count)
        self.margin = 0.85 if self.count == 1 else 0.45 + self._numbers + width_of(self.names)
        if self._ticks:
            self.height = 0.7 * self.count

    def heights(self, values: Values) -> Values:
        """Where values of shape `(..., channels)` lie on the axis."""
        if self.count == 1:
            return values
        in_lane = ((values - self.low) / (self.high - self.low)).clip(0, 1)
        return np.asarray(in_lane - np.arange(self.count))

    def lines(self, places: NDArray[np.float64], values: Values) -> list[Values]:
        """A line for each channel."""
        return [np.column_stack([places, channel]) for channel in self.heights(values).T]

    def draw(self, axes: Axes, traces: Sequence[Trace], time: TimeAxis, **style: Any) -> None:
        lines = []
        for values, start in traces:
            steps, values = thinned(values)
            lines += self.lines(time.at(start + steps), values)
        add_lines(axes, lines, **style)

    def frame(self, axes: Axes, *, labelled: bool = True) -> None:
        axes.set_ylim((self.low[0], self.high[0]) if self.count == 1 else (1 - self.count, 1))
        if not labelled:
            name_rows(axes, [], [])
        elif self.count == 1:
            label_axes(axes, y=wrapped(self.label, int(inches_across(axes)[1] / CHARACTER), 2))
        else:
            name_rows(axes, 0.5 - np.arange(self.count), self.names)
            if self._ticks:
                axes.yaxis.remove_overlapping_locs = False
                at, texts = zip(*self._ticks, strict=True)
                axes.set_yticks(at, texts, minor=True, size=7, **PLAIN)
                axes.tick_params(axis="y", pad=8 + 72 * self._numbers, labelcolor="black")
        if self.count > 1 and self._ticks:
            for lane in range(self.count - 1):
                axes.axhline(-lane, color=GREY, linewidth=0.4, alpha=0.5)

    def _lane_ticks(self) -> list[tuple[float, str]]:
        ticks = []
        for lane, (low, high) in enumerate(zip(self.low, self.high, strict=True)):
            inner = low + 0.06 * (high - low), high - 0.06 * (high - low)
            for value in MaxNLocator(3, steps=[1, 2, 5, 10]).tick_values(*inner):
                if inner[0] <= value <= inner[1]:
                    ticks.append(((value - low) / (high - low) - lane, f"{value + 0.0:.8g}"))
        return ticks


def add_lines(axes: Axes, lines: Sequence[Any], **style: Any) -> None:
    axes.add_collection(LineCollection(lines, joinstyle="round", **style), autolim=False)


def thinned(values: Values, most: int = MOST_POINTS) -> tuple[NDArray[np.int64], Values]:
    """The steps and values to draw. A long series keeps the extremes of each stretch."""
    if len(values) <= most:
        return np.arange(len(values)), values
    starts = np.linspace(0, len(values), most // 2, endpoint=False, dtype=np.int64)
    extremes = [extreme.reduceat(values, starts) for extreme in (np.fmin, np.fmax)]
    return starts.repeat(2), np.stack(extremes, axis=1).reshape(2 * len(starts), -1)
