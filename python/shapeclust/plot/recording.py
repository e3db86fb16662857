"""A long recording, coloured by the clusters of its windows."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from numpy.typing import NDArray

from shapeclust.plot.canvas import AnyFigure, Sheet, add_title
from shapeclust.plot.grouping import Grouping, Names, of_series
from shapeclust.plot.lanes import Lanes, add_lines, thinned
from shapeclust.plot.pieces import (
    ROW_HEIGHT,
    counts_by,
    draw_presence,
    frame_rows,
    pieces_of,
    row_names,
)
from shapeclust.plot.text import noun_of, width_of, without_shared_start, wrapped
from shapeclust.plot.time_axis import TimeAxis, along
from shapeclust.series import SeriesSet, Values

_MOST_RECORDINGS = 6
_COLUMNS = 900
"""About one for each pixel. More windows than these are drawn as a bar in each column."""

_MOST_POINTS = 20_000


class _Recording(NamedTuple):
    """Windows in the order of time.

    Attributes:
        rows: Their positions in the set.
        spans: Where each one's first and last sample lie on the axis.
        owned: The part of the axis that takes each one's colour. Where windows overlap, a sample
            goes to the one whose middle is nearest.
    """

    rows: NDArray[np.int64]
    time: TimeAxis
    spans: NDArray[np.float64]
    owned: NDArray[np.float64]


def timeline(result: Any, X: Any, *, names: Names = None, figure: AnyFigure | None = None) -> Any:
    """The recording that the windows were cut from, coloured by their clusters.

    Below it, a row for each cluster shows where that occurs. Of several recordings the first six
    are drawn: for others, pass only their windows.

    Args:
        result: A fit to series that were read with `window=` or `period=`, or plain labels.

    >>> import shapeclust as sc
    >>> t = np.arange(2000)
    >>> windows = sc.as_series([np.sin(t / np.where(t < 1200, 8, 3))], window=100)
    >>> sc.plot.timeline(sc.kshape_fd(windows, 2), windows).savefig("timeline.png")
    """
    grouping = of_series(result, X, names)
    series, layout = grouping.series, grouping.layout
    if not (layout.window or layout.period) or grouping.ids is None:
        raise ValueError(
            "A timeline needs series that were cut from a longer one. Read them with "
            "as_series(..., window=100), or with period=."
        )
    pieces = pieces_of(grouping.ids)
    count, k = min(len(pieces.keys), _MOST_RECORDINGS), len(grouping.names)
    recordings = [
        _recording(series, np.flatnonzero(pieces.owners == owner), pieces.starts)
        for owner in range(count)
    ]
    extremes = [_extremes(series, recording.rows) for recording in recordings]
    lanes = Lanes(layout, [each for pair in extremes for each in pair])
    titles = [wrapped(text, 90, 1) for text in without_shared_start(pieces.names(count), 60)]
    cluster_names = row_names(grouping)
    notes = []
    if len(pieces.keys) > count:
        notes.append(f"The first {count} of {len(pieces.keys):,} recordings.")
    if any(len(recording.rows) > _COLUMNS for recording in recordings):
        notes.append(f"Each upright line spans several {noun_of(layout)}s, in the colour of most.")
        notes.append("Below, a cluster's row is darker where its share is greater.")
    heights = [max(2.2 if count == 1 else 1.2, 1.2 * lanes.height), 0.05 + ROW_HEIGHT * k]
    sheet = Sheet(
        figure,
        grouping.headline,
        notes,
        [9.0],
        [*heights, 0.7] * (count - 1) + heights,
        gap=(0, 0.08),
        margins=(max(lanes.margin, 0.35 + width_of(cluster_names)), 0.3, 0.35, 0.6),
    )
    for at, recording in enumerate(recordings):
        axes, below = sheet.panel(3 * at), sheet.panel(3 * at + 1)
        if len(recording.rows) <= _COLUMNS:
            _draw_windows(axes, below, recording, grouping, lanes)
        else:
            _draw_columns(axes, below, recording, grouping, lanes, *extremes[at])
        for each in (axes, below):
            each.set_xlim(recording.owned[0, 0], recording.owned[-1, 1])
            recording.time.mark(each, labelled=each is below)
        lanes.frame(axes)
        axes.spines["bottom"].set_visible(False)
        add_title(axes, "" if pieces.keys == [(0,)] else titles[at])
        frame_rows(below, cluster_names)
    return sheet.figure


def _recording(series: SeriesSet, rows: NDArray[np.int64], starts: Any) -> _Recording:
    if (times := series.timeline) is not None:
        ends = times.as_times(times.ticks[times.spans[rows].ravel()])
    else:
        last = (series.layout.window or series.longest) - 1
        ends = np.add.outer(np.array([starts[row] for row in rows]), [0, last]).ravel()
    time = along(ends, series.layout)
    order = np.argsort(time.places[::2], kind="stable")
    rows, spans = rows[order], time.places.reshape(-1, 2)[order]
    pace = np.diff(spans)[:, 0] / (series.lengths[rows] - 1).clip(min=1)
    owned = spans + np.outer(pace, [0, 1])
    ends, next_starts = owned[:-1, 1], owned[1:, 0]
    overlap = spans[:-1, 1] >= next_starts
    next_starts[overlap] = (ends + next_starts)[overlap] / 2
    np.minimum(ends, next_starts, out=ends)
    return _Recording(rows, time, spans, owned)


def _extremes(series: SeriesSet, rows: NDArray[np.int64]) -> tuple[Values, Values]:
    """The least and the greatest value of each window, in each channel."""
    offsets = series.offsets[rows.min() : rows.max() + 2]
    values, starts = series.values[offsets[0] : offsets[-1]], offsets[:-1] - offsets[0]
    low, high = (
        end.reduceat(values, starts)[rows - rows.min()] for end in (np.minimum, np.maximum)
    )
    return low, high


def _draw_windows(
    axes: Axes, below: Axes, recording: _Recording, grouping: Grouping, lanes: Lanes
) -> None:
    rows, _, spans, owned = recording
    series, labels, parts = grouping.series, grouping.labels[rows], []
    for row, span, (left, right) in zip(rows, spans, owned, strict=True):
        values, times = series[row].reshape(-1, lanes.count), series.times(row)
        elapsed = np.arange(len(values)) if times is None else (times - times[0]).astype(float)
        places = np.interp(elapsed, [0, elapsed[-1]], span)
        nudged = places + 0.25 * np.diff(places).min(initial=right - left)  # Off the borders.
        inside = (nudged >= left) & (nudged < right)
        steps, values = thinned(values[inside], _MOST_POINTS // len(rows))
        parts.append(np.column_stack([places[inside][steps], values]))
    # A window's line runs on to the first point of the next, unless there is a gap between them.
    for at in np.flatnonzero(owned[1:, 0] - owned[:-1, 1] < 1e-3 * np.diff(owned[:-1])[:, 0]):
        parts[at] = np.concatenate([parts[at], parts[at + 1][:1]])
    lines = [line for part in parts for line in lanes.lines(part[:, 0], part[:, 1:])]
    colours = to_rgba_array(grouping.colours)[labels]
    add_lines(axes, lines, colors=colours.repeat(lanes.count, axis=0), linewidth=0.9)
    for label in range(len(grouping.names)):
        bars = [(left, right - left) for left, right in owned[labels == label]]
        style: dict[str, Any] = {"color": grouping.colours[label], "linewidth": 0.3}
        below.broken_barh(bars, (label + 0.12, 0.76), **style)


def _draw_columns(
    axes: Axes,
    below: Axes,
    recording: _Recording,
    grouping: Grouping,
    lanes: Lanes,
    low: Values,
    high: Values,
) -> None:
    """A column spans its windows' values, in the colour of most. A rare cluster shows below."""
    rows, _, _, owned = recording
    k, colours = len(grouping.names), to_rgba_array(grouping.colours)
    edges = np.linspace(owned[0, 0], owned[-1, 1], _COLUMNS + 1)
    columns = (np.searchsorted(edges, owned.mean(axis=1)) - 1).clip(0, _COLUMNS - 1)
    counts = counts_by(columns, _COLUMNS, grouping.labels[rows], k)
    used, starts = np.unique(columns, return_index=True)
    ends = np.stack([np.minimum.reduceat(low, starts), np.maximum.reduceat(high, starts)], axis=1)
    middles = (edges[used] + edges[used + 1]) / 2
    lines = [
        line
        for x, pair in zip(middles, ends, strict=True)
        for line in lanes.lines(np.full(2, x), pair)
    ]
    commonest = colours[counts[:, used].argmax(axis=0)].repeat(lanes.count, axis=0)
    add_lines(axes, lines, colors=commonest, linewidth=0.9, capstyle="projecting")

    draw_presence(below, edges, counts, grouping)
