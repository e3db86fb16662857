"""The tree of a hierarchical clustering."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from shapeclust.options import at_least
from shapeclust.plot.canvas import GREY, AnyFigure, Sheet, label_axes, name_rows
from shapeclust.plot.grouping import Names, as_fitted, require_series
from shapeclust.plot.lanes import add_lines, thinned
from shapeclust.plot.text import PLAIN, id_texts, width_of, without_shared_start, wrapped
from shapeclust.plot.time_axis import within_series
from shapeclust.series import SeriesSet

_MOST_CHANNELS = 4


class _Top(NamedTuple):
    """The last merges of a tree. Nodes are numbered as SciPy does: leaves, and then merges.

    Attributes:
        tips: The nodes that are drawn as leaves, from top to bottom.
        links: For each merge by its node, the four corners of its bracket as `(height, row)`.
    """

    tips: list[int]
    links: dict[int, list[tuple[float, float]]]


def dendrogram(
    result: Any,
    X: Any = None,
    *,
    max_leaves: int = 50,
    names: Names = None,
    figure: AnyFigure | None = None,
) -> Any:
    """The tree of `hierarchical`, with ids at its leaves, coloured by cluster.

    Args:
        X: The training series, which are its leaves. Each is then drawn beside its id, on a
            vertical scale of its own; of many channels, the first four.
        max_leaves: A larger tree is cut short: a leaf then stands for a branch, and shows the
            branch's most central series. Each cluster keeps a leaf.

    >>> import shapeclust as sc
    >>> X, _ = sc.datasets.make_cbf(12, seed=0)
    >>> sc.plot.dendrogram(sc.hierarchical(X, 3), X).savefig("tree.png")
    """
    grouping, max_leaves = as_fitted(result, names), at_least(2, "max_leaves", max_leaves)
    if (merges := getattr(result, "linkage", None)) is None:
        raise ValueError(f"A {type(result).__name__} has no tree. Fit with hierarchical(X, k).")
    leaves, k = np.flatnonzero(grouping.labels >= 0), int(np.count_nonzero(grouping.sizes))
    if not (n := len(leaves)):
        raise ValueError("The tree has no leaves, since every series is constant.")
    if X is not None:
        require_series(result)
    top = _top_of(merges, min(n, max(k, max_leaves)))
    central = leaves[np.concatenate([np.arange(n), result._medoids])]
    rows = central[top.tips]
    series = None if X is None else result._training_series(X, rows)

    texts = without_shared_start(id_texts(result.ids, rows, result.layout), 30)
    texts = [
        wrapped(text, 70, 1) + (f"  + {int(merges[tip - n, 3]) - 1:,} more" if tip >= n else "")
        for text, tip in zip(texts, top.tips, strict=True)
    ]
    if grouping.are_many:
        names = [wrapped(grouping.names[label], 36, 1) for label in grouping.labels[rows]]
        texts = [f"{name}: {text}" for name, text in zip(names, texts, strict=True)]
    n_channels = 0 if series is None else min(series.layout.n_channels, _MOST_CHANNELS)
    note = f"Cut short at {len(rows)} branches, each shown by its most central series."
    text_room = width_of(texts) + 0.15
    sheet = Sheet(
        figure,
        grouping.headline,
        [note if len(rows) < n else ""],
        [4.5, text_room, *[min(3.0, 6 / max(1, n_channels))] * n_channels],
        [max(2.0, len(rows) * (0.21 if n_channels else 0.16))],
        gap=(0.12, 0),
        margins=(0.35, 0.3, 0.4 if n_channels > 1 else 0.15, 0.6),
        key=[] if grouping.are_many else grouping.key(),
    )
    axes, colours = sheet.panel(), [grouping.colours[label] for label in grouping.labels[rows]]
    first_cut = 2 * n - k  # The merges from this node on join clusters.
    inks = [
        grouping.colours[grouping.labels[central[node]]] if node < first_cut else GREY
        for node in top.links
    ]
    add_lines(axes, list(top.links.values()), colors=inks, linewidth=1.3)
    tips = [[(_height(merges, tip), row), (0, row)] for row, tip in enumerate(top.tips)]
    add_lines(axes, tips, colors=colours, linewidth=1.3, linestyles=":")
    axes.scatter([0] * len(rows), range(len(rows)), 9, colours, clip_on=False, zorder=3)
    if 1 < k < n:
        cut = (_height(merges, first_cut - 1) + _height(merges, first_cut)) / 2
        axes.axvline(cut, color=GREY, linewidth=0.7, linestyle="--")
    axes.set(xlim=(1.03 * _height(merges, 2 * n - 2) or 1, 0), ylim=(len(rows) - 0.4, -0.6))
    axes.yaxis.tick_right()
    name_rows(axes, range(len(rows)), texts, min(8, 60 * sheet.size()[1] / len(rows)))
    axes.tick_params(axis="y", labelcolor="black", pad=6)
    label_axes(axes, f"height of the merge ({result.params['linkage']}, {result.metric.name})")
    for channel in range(n_channels):
        assert series is not None
        _draw_traces(sheet.panel(0, 2 + channel), series, channel, colours, axes.get_ylim())
    return sheet.figure


def _height(merges: NDArray[np.float64], node: int) -> float:
    return float(merges[node - len(merges) - 1, 2]) if node > len(merges) else 0.0


def _top_of(merges: NDArray[np.float64], n_tips: int) -> _Top:
    n = len(merges) + 1
    first = 2 * n - n_tips
    tips, waiting = [], [2 * n - 2]
    while waiting:
        if (node := waiting.pop()) < first:
            tips.append(node)
        else:
            waiting += [int(merges[node - n, 1]), int(merges[node - n, 0])]
    row_of, links = {tip: float(row) for row, tip in enumerate(tips)}, {}
    for node in range(first, 2 * n - 1):
        children, height = merges[node - n, :2].astype(int), _height(merges, node)
        one, other = ((_height(merges, child), row_of[child]) for child in children)
        links[node] = [one, (height, one[1]), (height, other[1]), other]
        row_of[node] = (one[1] + other[1]) / 2
    return _Top(tips, links)


def _draw_traces(
    axes: Axes, series: SeriesSet, channel: int, colours: list[str], rows: tuple[float, float]
) -> None:
    time, lines = within_series(series), []
    for row, one in enumerate(series):
        steps, values = thinned(one.reshape(len(one), -1)[:, [channel]], 300)
        spread = (values[:, 0] - (values.max() + values.min()) / 2) / (np.ptp(values) or 1)
        lines.append(np.column_stack([time.at(steps), row - 0.85 * spread]))
    add_lines(axes, lines, colors=colours, linewidth=0.8)
    axes.set(xlim=time.at(np.array([0, max(1, series.longest - 1)])), ylim=rows)
    name_rows(axes, [], [])
    time.mark(axes)
    if series.layout.n_channels > 1:
        names = series.layout.channel_names
        name = wrapped(names[channel], 22, 2) if names else f"channel {channel}"
        axes.set_title(name, loc="left", y=1, pad=4, size=8, **PLAIN)
