"""When the clusters occur, for series that are days, weeks, months or years."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb, to_rgba_array
from matplotlib.ticker import PercentFormatter
from numpy.typing import NDArray

from shapeclust.plot.canvas import AnyFigure, Sheet, add_title, name_rows
from shapeclust.plot.grouping import Grouping, Names, as_fitted, checked_result, of_series
from shapeclust.plot.pieces import (
    ROW_HEIGHT,
    counts_by,
    draw_cells,
    draw_presence,
    frame_rows,
    pieces_of,
    row_names,
)
from shapeclust.plot.text import counted, noun_of, width_of, without_shared_start, wrapped
from shapeclust.plot.time_axis import MONTHS, WEEKDAYS, TimeAxis, along, weekday_of

_MOST_YEARS = 8
_MOST_ROWS = 60
_MOST_COLUMNS = 750
"""About one for each pixel."""

_BRIGHTNESS = (0.3, 0.59, 0.11)
"""How much red, green and blue add to it."""

_SHADES = "A cluster's row is darker where its share is greater."
_DAY, _MONTH, _YEAR = np.timedelta64(1, "D"), np.timedelta64(1, "M"), np.timedelta64(1, "Y")
_DAYS = {"1d": _DAY, "1w": 7 * _DAY}
_MONTHS = {"1mo": _MONTH, "3mo": 3 * _MONTH, "12mo": 12 * _MONTH}


def calendar(
    result: Any, X: Any = None, *, names: Names = None, figure: AnyFigure | None = None
) -> Any:
    """The cluster of each day or other period, and each cluster's share by weekday and by month.

    The days of one id form a wall calendar. Up to 60 ids get a row each, and for more, or for
    very many periods, it draws the clusters' shares through time.

    Args:
        result: A fit to series that were read with `period=`, or with `X` plain labels.
        X: By default the fit's own labels are drawn. With `X`, a dot also marks each period that
            `report` calls unusual.

    >>> import pandas as pd, shapeclust as sc
    >>> at = pd.date_range("2024-01-01", periods=28 * 24, freq="h")
    >>> load = pd.Series(at.hour == np.where(at.day_of_week < 5, 8, 11), at, dtype=float)
    >>> days = sc.as_series(load, period="1d")
    >>> sc.plot.calendar(sc.kshape_fd(days, 2, max_shift=0)).savefig("calendar.png")
    """
    grouping = (
        as_fitted(checked_result(result), names) if X is None else of_series(result, X, names)
    )
    period, noun = grouping.layout.period, noun_of(grouping.layout)
    if period is None or grouping.ids is None:
        raise ValueError(
            "A calendar needs series that are days, weeks, months or years. Read them with "
            'as_series(table, id=..., time=..., value=..., period="1d").'
        )
    pieces = pieces_of(grouping.ids)
    days, n_ids = _days(pieces.starts), len(pieces.keys)
    edges = _edges(days.min(), days.max(), period)
    years = np.arange(days.min().astype("M8[Y]"), days.max().astype("M8[Y]") + _YEAR)
    on_wall = period == "1d" and n_ids == 1 and len(years) <= _MOST_YEARS
    in_rows = not on_wall and n_ids <= _MOST_ROWS and len(edges) <= _MOST_COLUMNS

    unusual = _unusual(grouping) if on_wall or in_rows else np.zeros(0, np.int64)
    key = grouping.key(with_unlabelled=True)
    if len(unusual):
        key.append((f"unusual ({len(unusual):,})", "black", "."))
    ids = [wrapped(text, 48, 1) for text in without_shared_start(pieces.names(_MOST_ROWS), 24)]
    shares = ROW_HEIGHT * len(grouping.names) if grouping.are_many else 1.5
    heights = (
        [1.2] * len(years) if on_wall else [0.3 + 0.14 * n_ids if in_rows else max(2.4, shares)]
    )
    splits = _splits(days, period)
    at_left = (ids if in_rows else []) + (row_names(grouping) if grouping.are_many else [])
    span, whose = f"{edges[0]} to {edges[-1] - _DAY}.", f"{n_ids:,} ids" if n_ids > 1 else ids[0]
    sheet = Sheet(
        figure,
        grouping.headline,
        [f"{whose}: {span}" if whose else span, _SHADES if grouping.are_many else ""],
        [3.2, 5.3],
        [*heights, shares] if splits else heights,
        gap=(0.6, 0.7),
        margins=(max(0.75, 0.35 + width_of(at_left)), 0.3, 0.45, 0.5),
        key=key,
    )
    if on_wall:
        for row, year in enumerate(years):
            _draw_year(sheet.panel(row, n_columns=2), year, days, grouping, unusual)
    else:
        axes, time = sheet.panel(n_columns=2), along(edges, grouping.layout)
        columns = np.searchsorted(edges, days, "right") - 1
        if in_rows:
            cells = np.zeros((n_ids, len(edges) - 1, 4))
            cells[pieces.owners, columns] = to_rgba_array(grouping.colours)[grouping.labels]
            draw_cells(axes, time.places, cells)
            _mark_unusual(axes, time.at(columns[unusual] + 0.5), pieces.owners[unusual] + 0.5)
            frame_rows(axes, ids)
            add_title(axes, f"Each {noun}")
        else:
            together = math.ceil(len(edges) / _MOST_COLUMNS)
            if period == "1d" and together > 1:  # Parts of weeks would show as false stripes.
                together = 7 * math.ceil(together / 7)
            places = np.append(time.places[:-1:together], time.places[-1])
            _draw_shares(axes, places, columns // together, grouping, width=1)
            add_title(axes, f"By {noun if together == 1 else counted(together, noun)}")
        axes.set_xlim(time.places[0], time.places[-1])
        time.mark(axes)
    for column, (title, groups, texts) in enumerate(splits):
        axes = sheet.panel(len(heights), column, n_columns=3 - len(splits))
        _draw_shares(axes, np.arange(len(texts) + 1) - 0.5, groups, grouping, width=0.8)
        if column and grouping.are_many:
            axes.set_yticks([])
        axes.set_xlim(-0.5, len(texts) - 0.5)
        TimeAxis("", ticks=list(enumerate(texts))).mark(axes)
        add_title(axes, title)
    return sheet.figure


def _splits(days: Any, period: str) -> list[tuple[str, Any, list[str]]]:
    """The title of each panel of shares, each period's group in it, and the groups' names."""
    middles = days + 3 * _DAY if period == "1w" else days
    by_month = "By month", middles.astype("M8[M]").astype(np.int64) % 12, MONTHS
    if period == "1d":
        return [("By weekday", weekday_of(days), WEEKDAYS), by_month]
    return [by_month] if period in ("1w", "1mo") else []


def _days(starts: Any) -> NDArray[np.datetime64]:
    """The date of each start, on its own wall clock."""
    if isinstance(starts, np.ndarray) and starts.dtype.kind == "M":
        return starts.astype("M8[D]")
    day_of = {start: np.datetime64(str(start)[:10]).astype(np.int64) for start in set(starts)}
    return np.array([day_of[start] for start in starts]).astype("M8[D]")


def _edges(first: np.datetime64, last: np.datetime64, period: str) -> NDArray[np.datetime64]:
    """The first day of each period, and the day after the last."""
    if period in _DAYS:
        return np.arange(first, last + 2 * _DAYS[period], _DAYS[period])
    step = _MONTHS[period]
    return np.arange(first.astype("M8[M]"), last.astype("M8[M]") + 2 * step, step).astype("M8[D]")


def _unusual(grouping: Grouping) -> NDArray[np.int64]:
    if grouping.result is None or grouping.series is None:
        return np.zeros(0, np.int64)
    unusual = grouping.result._findings(grouping.series, (None, None)).unusual
    return np.flatnonzero([] if unusual is None else unusual)


def _boxes(left: Any, right: Any, top: Any, bottom: Any) -> Any:
    corners = np.broadcast_arrays(left, top, right, top, right, bottom, left, bottom)
    return np.stack(corners, axis=-1).reshape(-1, 4, 2)


def _draw_year(
    axes: Axes, year: np.datetime64, days: Any, grouping: Grouping, unusual: NDArray[np.int64]
) -> None:
    """A column for each week and a row for each weekday."""
    months = np.arange(year.astype("M8[M]"), year + 13 * _MONTH).astype("M8[D]")
    monday = months[0] - weekday_of(months[0]) * _DAY

    def cells(dates: Any) -> Any:
        return np.divmod((dates - monday).astype(np.int64), 7)

    inside = np.flatnonzero(days.astype("M8[Y]") == year)
    blank = np.setdiff1d(np.arange(months[0], months[-1]), days[inside])
    colours = [grouping.colours[label] for label in grouping.labels[inside]]
    for dates, fill in ((days[inside], colours), (blank, "#f1f2f4")):
        x, y = cells(dates)
        boxes = _boxes(x + 0.06, x + 0.94, y + 0.06, y + 0.94)
        axes.add_collection(PolyCollection(boxes, facecolors=fill, linewidths=0), autolim=False)
    for x, y in zip(*cells(months[1:-1]), strict=True):
        corners = [(x + 1, 0), (x + 1, y), (x, y), (x, 7)] if y else [(x, 0), (x, 7)]
        axes.plot(*np.transpose(corners), color="#444444", linewidth=0.7)
    if grouping.are_many:
        for x, y, label in zip(*cells(days[inside]), grouping.labels[inside], strict=True):
            ink = (
                "black" if np.dot(to_rgb(grouping.colours[label]), _BRIGHTNESS) > 0.55 else "white"
            )
            axes.text(x + 0.5, y + 0.55, str(label), size=6, ha="center", va="center", color=ink)
    _mark_unusual(axes, *np.add(cells(days[np.intersect1d(unusual, inside)]), 0.5))
    axes.set(xlim=(0, 54), ylim=(7, 0))
    name_rows(axes, np.arange(7) + 0.5, WEEKDAYS, size=7)
    axes.set_xticks(cells(months[:-1] + 15 * _DAY)[0] + 0.5, MONTHS)
    axes.tick_params(length=0)
    axes.spines["bottom"].set_visible(False)
    add_title(axes, str(year))


def _mark_unusual(axes: Axes, x: Any, y: Any) -> None:
    style: dict[str, Any] = {"markersize": 4.5, "markeredgecolor": "white", "markeredgewidth": 0.6}
    axes.plot(x, y, "o", color="black", label="unusual", **style)


def _draw_shares(axes: Axes, edges: Any, groups: Any, grouping: Grouping, width: float) -> None:
    """A stack of the clusters' shares for each group, the first cluster at the bottom."""
    counts = counts_by(groups, len(edges) - 1, grouping.labels, len(grouping.names))
    if grouping.are_many:
        draw_presence(axes, edges, counts, grouping)
        frame_rows(axes, row_names(grouping))
        return
    shares = counts / counts.sum(axis=0).clip(min=1)
    inset = np.diff(edges) * (1 - width) / 2
    for share, top, colour in zip(shares, shares.cumsum(axis=0), grouping.colours, strict=True):
        boxes = _boxes(edges[:-1] + inset, edges[1:] - inset, top, top - share)[share > 0]
        bars = PolyCollection(boxes, facecolors=colour, linewidths=0, antialiaseds=False)
        axes.add_collection(bars, autolim=False)
    axes.set(ylim=(0, 1), yticks=[0, 0.5, 1])
    axes.yaxis.set_major_formatter(PercentFormatter(1))
