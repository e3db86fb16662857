"""The look that all figures share: colours, a grid of panels, titles and a key."""

from __future__ import annotations

import colorsys
import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, TypeAlias

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from shapeclust.plot.text import CHARACTER, PLAIN, width_of, wrapped

AnyFigure: TypeAlias = Figure | SubFigure

COLOURS = [
    *("#2f7ed8", "#ee7733", "#1fa187", "#d6456b", "#8a63d2"),
    *("#c9a000", "#22a7c9", "#a5673f", "#6aa32b", "#cc5fb8"),
]
GREY = "#6f7680"
NO_CLUSTER = "#c4c8ce"

_LINE = 0.17
"""The inches from one line of small text to the next."""


def colours_of(count: int) -> list[str]:
    """A colour for each cluster. After the first ten, hues go round by the golden angle."""
    more = [
        colorsys.hls_to_rgb(0.382 * i % 1, (0.3, 0.62, 0.44)[i % 3], 0.6)
        for i in range(count - len(COLOURS))
    ]
    return COLOURS[:count] + [to_hex(colour) for colour in more]


class _ShownOnce(Figure):
    def _repr_html_(self) -> None:
        """A notebook asks for this when it shows a cell's value. Open figures it shows again."""
        if "inline" in plt.get_backend():
            plt.close(self)


def inches_of(figure: AnyFigure) -> tuple[float, float]:
    if not isinstance(figure, Figure | SubFigure):
        raise TypeError(
            f"figure: must be a Figure or a SubFigure, not {type(figure).__name__}, since a plot "
            "has several axes. figure.subfigures(1, 2) divides a figure."
        )
    return figure.bbox.width / figure.dpi, figure.bbox.height / figure.dpi


class Sheet:
    """A headline, a note, a key and a grid of panels, laid out in inches.

    A new figure takes the size that they need. In a caller's figure the panels stretch to fill
    it. Matplotlib's layout engines would take seconds for 40 panels.

    Args:
        notes: Sentences under the headline. Empty ones are skipped.
        key: The text and colour of each entry, in rows under the note. A third item is a marker.
        margins: The room left of, right of, above and below the panels, for their text.
    """

    def __init__(
        self,
        figure: AnyFigure | None,
        headline: str,
        notes: Sequence[str],
        widths: Sequence[float],
        heights: Sequence[float],
        *,
        gap: tuple[float, float] = (0.3, 0.55),
        margins: tuple[float, float, float, float] = (0.75, 0.3, 0.4, 0.6),
        key: Sequence[tuple[str, ...]] = (),
    ) -> None:
        left, right, above, below = margins
        width = left + sum(widths) + gap[0] * (len(widths) - 1) + right
        self._width = width if figure is None else inches_of(figure)[0]
        room = self._width - 0.5
        headline = wrapped(headline, int(room / (1.75 * CHARACTER)))
        note = wrapped(" ".join(filter(None, notes)), int(room / (0.95 * CHARACTER)), 6)
        note_top = 0.22 + 0.22 * len(headline.splitlines())
        key_top = note_top + 0.15 * len(note.splitlines()) + (0.06 if key else 0)
        key = [(wrapped(text, int((room - 0.3) / CHARACTER), 1), *rest) for text, *rest in key]
        places = _places([width_of(entry[:1]) + 0.33 for entry in key], room)
        above += key_top + _LINE * (places[-1][1] + 1 if key else 0)
        height = above + sum(heights) + gap[1] * (len(heights) - 1) + below

        if figure is None:
            figure = plt.figure(figsize=(width, height), FigureClass=_ShownOnce)
        if isinstance(figure, Figure):
            figure.set_layout_engine("none")
        self.figure, self._height = figure, inches_of(figure)[1]
        self._columns = _spans(widths, gap[0], left, right, self._width)
        self._rows = _spans(heights, gap[1], above, below, self._height)

        self._write(0.25, 0.17, headline, size=13, weight="bold", va="top")
        self._write(0.25, note_top, note, size=8.5, color=GREY, va="top")
        for (x, row), (text, colour, *marker) in zip(places, key, strict=True):
            y = key_top + _LINE * (row + 0.5)
            at = [(0.3 + x) / self._width], [1 - y / self._height]
            style: dict[str, Any] = {"marker": marker[0] if marker else "s", "markersize": 7}
            figure.add_artist(Line2D(*at, color=colour, transform=figure.transSubfigure, **style))
            self._write(0.4 + x, y, text, size=8, va="center_baseline")

    def size(self, row: int = 0, column: int = 0) -> tuple[float, float]:
        """The width and height of a panel, in inches."""
        return self._columns[column][1], self._rows[row][1]

    def panel(self, row: int = 0, column: int = 0, *, n_columns: int = 1) -> Axes:
        (x, _), (y, height) = self._columns[column], self._rows[row]
        width = sum(self._columns[column + n_columns - 1]) - x
        corner = x / self._width, 1 - (y + height) / self._height
        axes = self.figure.add_axes((*corner, width / self._width, height / self._height))
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set(color=GREY, linewidth=0.6)
        axes.tick_params(which="both", colors=GREY, labelsize=8, length=3, width=0.6)
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        for axis in (axes.xaxis, axes.yaxis):
            axis.get_offset_text().set(size=8, color=GREY)
        return axes

    def _write(self, x: float, y: float, text: str, **style: Any) -> None:
        self.figure.text(x / self._width, 1 - y / self._height, text, **style, **PLAIN)


def _places(widths: Sequence[float], room: float) -> list[tuple[float, int]]:
    """Where each entry of a key starts, and its row. If one row is too short, they form columns."""
    if sum(widths) <= room:
        return [(x, 0) for x in accumulate(widths, initial=0.0)][:-1]
    n_columns = max(1, math.floor(room / max(widths)))
    return [(i % n_columns * max(widths), i // n_columns) for i in range(len(widths))]


def _spans(
    sizes: Sequence[float], gap: float, before: float, after: float, room: float
) -> list[tuple[float, float]]:
    """The start and size of each row or column. In a small figure the margins give way too."""
    margins = before + after + gap * (len(sizes) - 1)
    squeeze = min(1.0, 0.8 * room / margins) if room < margins + 0.99 * sum(sizes) else 1.0
    sizes = [size * (room - squeeze * margins) / sum(sizes) for size in sizes]
    starts = accumulate((size + squeeze * gap for size in sizes), initial=squeeze * before)
    return list(zip(starts, sizes, strict=False))


def add_title(axes: Axes, title: str, note: str = "", room: float = 0) -> None:
    # A fixed `y` spares Matplotlib measuring every panel to place its title.
    axes.set_title(title, loc="left", y=1, pad=6 + room, size=10, weight="bold", **PLAIN)
    axes.set_title(note, loc="right", y=1, pad=6 + room, size=9, color=GREY, **PLAIN)


def label_axes(axes: Axes, x: str = "", y: str = "") -> None:
    if x:
        axes.set_xlabel(x, size=9, color=GREY, **PLAIN)
    if y:
        axes.set_ylabel(y, size=9, color=GREY, **PLAIN)


def name_rows(axes: Axes, at: Any, names: Sequence[str], size: float = 8) -> None:
    """Text in place of a vertical scale."""
    axes.set_yticks(at, names, size=size, **PLAIN)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)


def inches_across(axes: Axes) -> tuple[float, float]:
    assert axes.figure is not None
    return axes.bbox.width / axes.figure.dpi, axes.bbox.height / axes.figure.dpi
