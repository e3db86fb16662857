"""Pictures of clusters, of an alignment and of the choice of k. They need the `plot` extra.

Each function returns a Matplotlib figure and shows nothing itself. Call `figure.savefig(...)` or
`plt.show()`, or end a notebook cell with the figure. In a loop, `plt.close(figure)` frees it.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from shapeclust.extras import requires
from shapeclust.options import at_least
from shapeclust.plot.canvas import (
    COLOURS,
    GREY,
    PLAIN,
    add_headline,
    add_title,
    grid_figure,
    shortened,
)
from shapeclust.plot.lanes import Lanes, Trace, moved_by
from shapeclust.plot.panels import centre_index, panels_of
from shapeclust.reading import read_pair
from shapeclust.results import Result
from shapeclust.selection import KChoice
from shapeclust.series import Layout, describe
from shapeclust.shapes import ncc, sbd, z_normalize

with requires("plot"):
    from matplotlib.axes import Axes
    from matplotlib.colors import to_rgb
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

__all__ = ["alignment", "clusters", "k_selection"]


def clusters(result: Result, X: Any, *, max_members: int = 40) -> Figure:
    """A panel for each cluster: its members, faint and aligned, behind its centre.

    The series are z-normalised, as the SBD sees them. A spectral cluster's centre is its
    representative. Kernel k-means has no centres, and its members are drawn as they are. Channels
    lie one above another, and series with the label -1 are only counted.

    Args:
        result: A fit by any of the methods.
        X: The series that it was fitted to. Of a Dask array, only the rows drawn are kept.
        max_members: The most members drawn in a panel: a fixed random sample.
    """
    if not isinstance(result, Result):
        raise TypeError(
            f"result: must be the result of a fit, not {type(result).__name__}. An estimator has "
            "it as .result_, and choose_k as .results[k]."
        )
    max_members = at_least(1, "max_members", max_members)
    panels, layout = panels_of(result, X, max_members), result.layout
    members = [member for panel in panels for member in panel.members]
    centres = [panel.centre for panel in panels if panel.centre is not None]
    as_given = getattr(result.metric, "normalize", "series") != "series"
    lanes = Lanes(layout, members, centres, normalized=not as_given)
    length = max((len(trace.values) for trace in centres or members), default=2)

    k = len(panels)
    n_rows = math.ceil(k / max(4, math.ceil(math.sqrt(k * max(1, lanes.height / 1.8)))))
    n_columns = math.ceil(k / n_rows)
    width = min(5.0, max(2.0, 10 / n_columns))
    height = max(0.6 * width, lanes.height)
    crowded = k > 12 or lanes.count > 4
    captions = 0 if centre_index(result, 0) is None else 10  # Points of room under the titles.
    figure, grid = grid_figure(
        k, n_columns, (width, height), (0.3, 0.55 + captions / 72), lanes.margin
    )
    add_headline(figure, *_summary(result, max_members))

    for cluster, (axes, panel) in enumerate(zip(grid, panels, strict=True)):
        colour, size = COLOURS[cluster % len(COLOURS)], result.sizes[cluster]
        add_title(axes, f"Cluster {cluster}", f"{size:,} series" if size else "empty", captions)
        axes.set_xlim(0, max(1, length - 1))
        opacity = min(0.6, (2.0 if as_given else 1.1) / math.sqrt(len(panel.members) or 1))
        lanes.draw(axes, panel.members, color=colour, alpha=opacity, linewidth=0.7)
        if panel.centre is not None:
            dark = tuple(0.6 * part for part in to_rgb(colour))
            lanes.draw(axes, [panel.centre], color=dark, linewidth=1.3 if crowded else 1.8)
            if (index := centre_index(result, cluster)) is not None:
                name = shortened(f"centre: {_name(result, index)}", int(14 * width))
                style = {"size": 8, "color": GREY, **PLAIN}
                axes.annotate(name, (0, 1), (0, 4), "axes fraction", "offset points", **style)
        lanes.frame(axes, labelled=cluster % n_columns == 0)
        if cluster + n_columns >= k:
            _mark_time(axes, layout, length)
        else:
            axes.set_xticks([])
    return figure


def alignment(
    x: Any,
    y: Any,
    *,
    max_shift: int | None = None,
    circular: bool = False,
    shared_scale: bool = False,
) -> Figure:
    """Two z-normalised series before and after `sbd` lines them up, and their correlation curve."""
    pair = read_pair(x, y)
    distance, shift = sbd(*pair, max_shift=max_shift, circular=circular, shared_scale=shared_scale)
    fixed, moving = (Trace(z_normalize(one, shared_scale=shared_scale).values) for one in pair)
    lanes = Lanes(pair[0].layout, [], [fixed, moving], normalized=True)
    figure, grid = grid_figure(3, 3, (3.4, max(2.3, lanes.height)), (0.55, 0), lanes.margin)
    note = "z-normalised; x in blue, y in orange"
    add_headline(figure, f"Shape-based distance {distance:.3f} at shift {shift}", note)

    moved = moved_by(moving.values, shift, circular)
    steps = min(0, moved.start), max(len(fixed.values), len(moving.values), moved.end)
    for axes, title, trace in zip(grid, ("Before", "After"), (moving, moved), strict=False):
        axes.set_xlim(steps[0], steps[1] - 1)
        lanes.draw(axes, [fixed], color=COLOURS[0], linewidth=1.6)
        lanes.draw(axes, [trace], color=COLOURS[1], linewidth=1.6)
        lanes.frame(axes, labelled=trace is moving)
        _mark_time(axes, pair[0].layout, len(fixed.values))
        add_title(axes, title, "" if trace is moving else f"y moved by {shift}")

    curve, length = ncc(*pair, shared_scale=shared_scale), len(moving.values)
    shifts = np.arange(len(curve)) - (length - 1)
    if circular:  # What a shift pushes out at one end comes back in at the other.
        wrapped = np.bincount(shifts % length, curve).astype(np.float64)
        shifts = np.arange(-(length // 2), length // 2 + 1)
        curve = wrapped[shifts % length]
    axes, limited = grid[2], max_shift is not None and max_shift < np.abs(shifts).max()
    if max_shift is not None and limited:
        axes.axvspan(-max_shift - 0.5, max_shift + 0.5, color=COLOURS[1], alpha=0.12, linewidth=0)
    axes.axhline(0, color=GREY, linewidth=0.5)
    axes.plot(shifts, curve, color=GREY, linewidth=1.4)
    axes.plot(shift, 1 - distance, "o", color=COLOURS[1], clip_on=False)
    axes.set(xlim=(shifts[0], shifts[-1]), ylim=(-1.05, 1.05), yticks=[-1, 0, 1])
    axes.set_xlabel("shift of y", size=9, color=GREY)
    add_title(axes, "Correlation", "shifts tried are shaded" if limited else "")
    return figure


def k_selection(choice: KChoice) -> Figure:
    """The silhouette, stability and inertia that `choose_k` found for each k, with the best k."""
    if not isinstance(choice, KChoice):
        raise TypeError(f"choice: must be what choose_k returns, not {type(choice).__name__}.")
    curves = [
        ("Silhouette", "higher is better", choice.silhouette),
        ("Stability", "1 if fits agree", choice.stability),
        ("Inertia", "look for a bend", choice.inertia),
    ]
    curves[1:] = [curve for curve in curves[1:] if not np.isnan(curve[2]).all()]
    figure, grid = grid_figure(len(curves), len(curves), (3.2, 2.3), (0.7, 0), 0.7)
    best = None if np.isnan(choice.silhouette).all() else choice.best_k
    add_headline(figure, f"Best silhouette at k = {best}" if best else "No k has a silhouette", "")

    ks = choice.candidates
    for axes, (title, hint, values) in zip(grid, curves, strict=True):
        axes.plot(ks, values, "o-", color=COLOURS[0], linewidth=1.6, markersize=4)
        if best:
            axes.axvline(best, color=COLOURS[1], linewidth=1, linestyle=":", zorder=1)
            axes.plot(best, values[ks == best][0], "o", color=COLOURS[1], markersize=8)
        if title == "Stability":
            axes.set_ylim(min(0, values.min()) - 0.05, 1.05)
        axes.set_xlim(ks[0] - 0.5, ks[-1] + 0.5)
        axes.xaxis.set_major_locator(MaxNLocator(10, integer=True, min_n_ticks=1))
        axes.grid(axis="y", color=GREY, alpha=0.2, linewidth=0.6)
        axes.set_xlabel("number of clusters, k", size=9, color=GREY)
        add_title(axes, title, hint)
    return figure


def _summary(result: Result, max_members: int) -> tuple[str, str]:
    n, k = len(result.labels), len(result.sizes)
    if result._centres is None:
        notes = ["Members as given"]
    else:
        notes = [f"Members z-normalised and aligned to their {result._centres.kind}"]
    if result.sizes.max() > max_members:
        notes.append(f"up to {max_members} drawn of each cluster")
    constant = n - result.sizes.sum()
    headline = f"{n:,} series in {k} cluster{'s' * (k > 1)}"
    return headline + (f", {constant:,} constant left out" if constant else ""), "; ".join(notes)


def _name(result: Result, index: int) -> str:
    """A caption has no room for the time and offset at which a period starts."""
    if result.ids is None or result.layout.period is None:
        return describe(result.ids, index)
    *keys, start = key if isinstance(key := result.ids[index], tuple) else (key,)
    return ", ".join([*map(str, keys), str(start)[: len("2000-01-01")]])


def _mark_time(axes: Axes, layout: Layout, length: int) -> None:
    label = f"steps of {layout.step}" if layout.step and not layout.resample else "step"
    if layout.period == "1d" and not layout.resample:
        label, hours = "time of day", range(0, 24, 6)
        axes.set_xticks([length * hour / 24 for hour in hours], [f"{hour}:00" for hour in hours])
    axes.set_xlabel(label, size=9, color=GREY, **PLAIN)
