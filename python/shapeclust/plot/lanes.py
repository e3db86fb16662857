"""Series as lines, on a vertical scale that panels share."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shapeclust.extras import requires
from shapeclust.plot.canvas import (
    GREY,
    PLAIN,
    shortened,
)
from shapeclust.series import Layout, Values

with requires("plot"):
    from matplotlib.axes import Axes
    from matplotlib.collections import LineCollection

_MOST_POINTS = 600
"""Of one line: about two for each pixel of a panel."""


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
    """The vertical scale that panels share. Channels get a lane each, the first at the top."""

    def __init__(
        self, layout: Layout, members: list[Trace], centres: list[Trace], *, normalized: bool
    ) -> None:
        self.count = layout.n_channels
        names = layout.channel_names or [f"channel {i}" for i in range(self.count)]
        self.names = [shortened(name, 24) for name in names]
        self.label = layout.channel_names and self.names[0] + " (z-score)" * normalized
        self.height = min(0.55 * self.count, 2 + 0.16 * self.count)
        self.margin = 0.7 if self.count == 1 else 0.35 + 0.075 * max(map(len, self.names))

        # Centres are drawn whole, but one member's spike must not flatten everything else.
        extremes = [trace.values for trace in centres]
        if members:
            values = np.concatenate([trace.values for trace in members])
            extremes.append(np.quantile(values, [0.001, 0.999], axis=0))
        spanned = np.concatenate(extremes or [np.zeros((1, self.count))])
        axis = None if normalized else 0
        low, high = spanned.min(axis), spanned.max(axis)
        pad = np.where(high > low, 0.08 * (high - low), np.maximum(np.abs(high), 1))
        self.low, self.high = low - pad, high + pad

    def draw(self, axes: Axes, traces: list[Trace], **style: Any) -> None:
        """Set the limits of the steps first: a long series is thinned within them."""
        lines, (left, right) = [], map(int, axes.get_xlim())
        for trace in traces:
            values, start = (
                trace.within(left, right + 1) if len(trace.values) > _MOST_POINTS else trace
            )
            steps, values = _thinned(values)
            if self.count > 1:
                values = (values - self.low) / (self.high - self.low) - np.arange(self.count)
            lines += [np.column_stack([start + steps, channel]) for channel in values.T]
        axes.add_collection(LineCollection(lines, joinstyle="round", **style), autolim=False)

    def frame(self, axes: Axes, *, labelled: bool) -> None:
        if self.count == 1:
            axes.set_ylim(self.low.item(), self.high.item())
        else:
            axes.set_ylim(1 - self.count, 1)
        if not labelled:
            axes.set_yticks([])
        elif self.count > 1:
            axes.set_yticks(0.5 - np.arange(self.count), self.names, **PLAIN)
            axes.tick_params(axis="y", length=0)
        elif self.label:
            axes.set_ylabel(self.label, size=9, color=GREY, **PLAIN)
        axes.spines["left"].set_visible(labelled and self.count == 1)


def _thinned(values: Values) -> tuple[NDArray[np.int64], Values]:
    """The steps and values to draw. A long series keeps the extremes of each stretch."""
    if len(values) <= _MOST_POINTS:
        return np.arange(len(values)), values
    starts = np.linspace(0, len(values), _MOST_POINTS // 2, endpoint=False, dtype=np.int64)
    extremes = [extreme.reduceat(values, starts) for extreme in (np.minimum, np.maximum)]
    return starts.repeat(2), np.stack(extremes, axis=1).reshape(_MOST_POINTS, -1)
