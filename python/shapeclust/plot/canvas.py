"""The look that all figures share: colours, a grid of panels, and titles."""

from __future__ import annotations

import math
from typing import Any

from shapeclust.extras import requires

with requires("plot"):
    import matplotlib.pyplot as plt
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

COLOURS = [
    *("#2f7ed8", "#ee7733", "#1fa187", "#d6456b", "#8a63d2"),
    *("#c9a000", "#22a7c9", "#a5673f", "#6aa32b", "#cc5fb8"),
]
GREY = "#7b828c"
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
"""For text that holds ids or column names, in which `$` and `_` mean themselves."""


class _ShownOnce(Figure):
    def _repr_html_(self) -> None:
        """A notebook asks for this when it shows a cell's value. Open figures it shows again."""
        if "inline" in plt.get_backend():
            plt.close(self)


def grid_figure(
    count: int, n_columns: int, size: tuple[float, float], gap: tuple[float, float], left: float
) -> tuple[Figure, list[Axes]]:
    """Panels of a `size`, a `gap` apart, in inches. A layout engine would take seconds for 40."""
    top, bottom, right = 1.15, 0.6, 0.3
    n_rows = math.ceil(count / n_columns)
    width = left + n_columns * (size[0] + gap[0]) - gap[0] + right
    height = top + n_rows * (size[1] + gap[1]) - gap[1] + bottom
    figure = plt.figure(figsize=(width, height), layout="none", FigureClass=_ShownOnce)

    grid = []
    for row, column in (divmod(index, n_columns) for index in range(count)):
        x, y = left + column * (size[0] + gap[0]), height - top - row * (size[1] + gap[1]) - size[1]
        axes = figure.add_axes((x / width, y / height, size[0] / width, size[1] / height))
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set(color=GREY, linewidth=0.6)
        axes.tick_params(colors=GREY, labelsize=8, length=3, width=0.6)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        grid.append(axes)
    return figure, grid


def add_headline(figure: Figure, headline: str, note: str) -> None:
    width, height = figure.get_size_inches()
    figure.text(0.25 / width, 1 - 0.35 / height, headline, size=13, weight="bold")
    figure.text(0.25 / width, 1 - 0.58 / height, note, size=8.5, color=GREY)


def add_title(axes: Axes, title: str, note: str, room: float = 0) -> None:
    # A fixed `y` spares Matplotlib measuring every panel to place its title.
    axes.set_title(title, loc="left", y=1, pad=6 + room, size=10, weight="bold")
    axes.set_title(note, loc="right", y=1, pad=6 + room, size=9, color=GREY)


def shortened(text: str, most: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"
