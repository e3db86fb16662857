"""How a metric lines up two series."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from shapeclust import _core
from shapeclust.distances import distance
from shapeclust.elastic import dtw_path
from shapeclust.metrics import DTW, GAK, MSM, SBD, Metric, metric_of
from shapeclust.plot.canvas import COLOURS, GREY, AnyFigure, Sheet, add_title, label_axes, name_rows
from shapeclust.plot.lanes import Lanes, Trace, add_lines, moved_by
from shapeclust.plot.members import units_of
from shapeclust.plot.text import counted, wrapped
from shapeclust.plot.time_axis import TimeAxis, within_series
from shapeclust.reading import read_pair
from shapeclust.series import SeriesSet, Values
from shapeclust.shapes import ncc

_MOST_LINKS = 50


def alignment(
    x: Any,
    y: Any,
    metric: Metric | str = "sbd",
    *,
    max_shift: int | None = None,
    circular: bool = False,
    shared_scale: bool = False,
    names: Sequence[Any] = ("x", "y"),
    figure: AnyFigure | None = None,
) -> Any:
    """Two series before and after a metric lines them up, and why it lines them up so.

    For SBD the third panel is the correlation at each shift, and for DTW and MSM it is the
    warping path. Soft-DTW and GAK sum over all paths, and DTW's is drawn for them.

    Args:
        max_shift: With `circular` and `shared_scale`, short for `metric=SBD(...)`.
        names: What to call the two series.

    >>> import shapeclust as sc
    >>> sc.plot.alignment([0, 3, 1, 0, 0], [0, 0, 3, 3, 1], "dtw").savefig("warping.png")
    """
    metric = metric_of("metric", metric)
    if (shorthand := SBD(max_shift, circular, shared_scale)) != SBD():
        if metric != SBD():
            raise ValueError(f"Give either metric={metric!r} or the options of {shorthand!r}.")
        metric = shorthand
    if isinstance(names, str) or len(names) != 2:
        raise ValueError(f"names: must be a name for each of the two series, got {names!r}.")
    pair, names = read_pair(x, y), [wrapped(str(name), 40, 1) for name in names]
    value = distance(*pair, metric)
    if isinstance(metric, GAK) and metric.length is None:
        metric = replace(metric, length=(pair[0].longest + pair[1].longest) // 2)
    fixed, moving = (metric._scaled(one).values for one in pair)
    lanes = Lanes(pair[0].layout, [fixed, moving], units=units_of(metric))
    time = within_series(pair[0]) if len(fixed) == pair[0].longest else TimeAxis()
    warps = metric.warps or isinstance(metric, GAK)
    headline = f"{type(metric).__name__} distance {value:.3g}"
    if isinstance(metric, SBD):
        shift = _shift(pair, metric)
        headline = f"Shape-based distance {value:.3f} at shift {shift}"
    sheet = Sheet(
        figure,
        headline,
        [],
        [3.4] * 3 if metric.has_shifts or warps else [7.0],
        [max(2.6, lanes.height)],
        gap=(0.75, 0),
        margins=(lanes.margin, 0.3, 0.4, 0.6),
        key=list(zip(names, COLOURS, strict=False)),
    )
    given, steps = [Trace(fixed), Trace(moving)], (0, max(len(fixed), len(moving)))
    if isinstance(metric, SBD):
        moved = moved_by(moving, shift, metric.circular)
        steps = min(0, moved.start), max(steps[1], moved.end)
        for column, (title, traces) in enumerate([("Before", given), ("After", [given[0], moved])]):
            _draw_pair(axes := sheet.panel(0, column), traces, steps, lanes, time)
            lanes.frame(axes, labelled=column == 0)
            add_title(axes, title, f"moved {counted(shift, 'step')}" if column else "")
        _draw_correlation(sheet.panel(0, 2), pair, metric, shift, 1 - value)
    elif warps:
        paths = _paths(fixed, moving, metric)
        _draw_matches(sheet.panel(0, 0), fixed, moving, paths, lanes, time)
        _draw_warped(sheet.panel(0, 1), fixed, moving, paths, lanes)
        _draw_paths(sheet.panel(0, 2), paths, metric, names)
    else:
        _draw_pair(axes := sheet.panel(), given, steps, lanes, time)
        lanes.frame(axes)
        add_title(axes, "Compared step by step")
    return sheet.figure


def _draw_pair(
    axes: Axes, traces: Sequence[Trace], steps: tuple[int, int], lanes: Lanes, time: TimeAxis
) -> None:
    axes.set_xlim(*time.at(np.array([steps[0], max(1, steps[1] - 1)])))
    for trace, colour in zip(traces, COLOURS, strict=False):
        lanes.draw(axes, [trace], time, color=colour, linewidth=1.6)
    time.mark(axes)


def _shift(pair: tuple[SeriesSet, SeriesSet], metric: SBD) -> int:
    model = _core.Model.of_centres(pair[0], metric, False)
    return int(model.assign(pair[1], (1, False))[2][0])


def _correlations(pair: tuple[SeriesSet, SeriesSet], metric: SBD) -> NDArray[np.float64]:
    """`ncc`, with the channels weighted. Under one shared scale, they keep their sizes."""
    return ncc(metric._scaled(pair[0]), metric._scaled(pair[1]), shared_scale=True)


def _draw_correlation(
    axes: Axes, pair: tuple[SeriesSet, SeriesSet], metric: SBD, shift: int, peak: float
) -> None:
    curve, length = _correlations(pair, metric), pair[1].longest
    shifts, max_shift = np.arange(len(curve)) - (length - 1), metric.max_shift
    if metric.circular:  # What a shift pushes out at one end comes back in at the other.
        around = np.bincount(shifts % length, curve).astype(np.float64)
        shifts = np.arange(-(length // 2), length // 2 + 1)
        curve = around[shifts % length]
    limited = max_shift is not None and max_shift < np.abs(shifts).max()
    if max_shift is not None and limited:
        axes.axvspan(-max_shift - 0.5, max_shift + 0.5, color=COLOURS[1], alpha=0.12, linewidth=0)
    axes.axhline(0, color=GREY, linewidth=0.5)
    axes.plot(shifts, curve, color=GREY, linewidth=1.4)
    axes.plot(shift, peak, "o", color=COLOURS[1], clip_on=False)
    axes.set(xlim=(shifts[0] - 0.5, shifts[-1] + 0.5), ylim=(-1.05, 1.05), yticks=[-1, 0, 1])
    TimeAxis("shift, in steps").mark(axes)
    add_title(axes, "Correlation", "shifts tried are shaded" if limited else "")


def _paths(x: Values, y: Values, metric: Metric) -> list[NDArray[np.int64]]:
    """The path of each channel, for series that are scaled already."""
    if isinstance(metric, MSM):
        plain = replace(metric, normalize=None, channel_weights=None, scales=None)
        return [dtw_path(*channels, plain) for channels in zip(x.T, y.T, strict=True)]
    return [dtw_path(x, y, DTW(getattr(metric, "radius", None), normalize=None))] * x.shape[1]


def _draw_matches(
    axes: Axes, x: Values, y: Values, paths: list[NDArray[np.int64]], lanes: Lanes, time: TimeAxis
) -> None:
    """`x` in the upper half of each lane and `y` in the lower, so that the links between show."""
    apart = [(x + lanes.high) / 2, (y + lanes.low) / 2]
    _draw_pair(axes, [Trace(each) for each in apart], (0, max(len(x), len(y))), lanes, time)
    links, heights = [], [lanes.heights(each) for each in apart]
    for channel, path in enumerate(paths):
        for steps in path[:: math.ceil(len(path) / _MOST_LINKS)]:
            ends = [heights[side][step, channel] for side, step in enumerate(steps)]
            links.append(np.column_stack([time.at(steps), ends]))
    add_lines(axes, links, color=GREY, linewidth=0.5, alpha=0.6, zorder=1)
    lanes.frame(axes, labelled=False)
    if lanes.count > 1:
        name_rows(axes, 0.5 - np.arange(lanes.count), lanes.names)
    add_title(axes, "Before", "lines join matched samples")


def _draw_warped(
    axes: Axes, x: Values, y: Values, paths: list[NDArray[np.int64]], lanes: Lanes
) -> None:
    warped = np.full((2, max(map(len, paths)), lanes.count), np.nan)
    for channel, path in enumerate(paths):
        warped[:, : len(path), channel] = x[path[:, 0], channel], y[path[:, 1], channel]
    traces, steps = [Trace(each) for each in warped], (0, warped.shape[1])
    _draw_pair(axes, traces, steps, lanes, TimeAxis("step of the path"))
    lanes.frame(axes, labelled=lanes.count == 1)
    add_title(axes, "After")


def _draw_paths(
    axes: Axes, paths: list[NDArray[np.int64]], metric: Metric, names: Sequence[str]
) -> None:
    (last_x, last_y), radius = paths[0][-1], getattr(metric, "radius", None)
    limited = radius is not None and radius < min(last_x, last_y)
    if radius is not None and limited:
        below, above = radius + max(0, last_x - last_y), radius + max(0, last_y - last_x)
        ends = np.array([-1, last_x + 1])
        axes.fill_between(ends, ends - below, ends + above, color=COLOURS[1], alpha=0.12, lw=0)
    axes.plot([0, last_x], [0, last_y], color=GREY, linewidth=0.5, linestyle=":")
    for path in paths if isinstance(metric, MSM) else paths[:1]:
        axes.plot(*path.T, color="black", linewidth=1.4)
    axes.set(xlim=(-0.5, last_x + 0.5), ylim=(-0.5, last_y + 0.5))
    TimeAxis(f"step of {names[0]}").mark(axes)
    axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    label_axes(axes, y=f"step of {names[1]}")
    title = "Warping path" if isinstance(metric, DTW | MSM) else "DTW's path"
    add_title(axes, title, "the band is shaded" if limited else "")
