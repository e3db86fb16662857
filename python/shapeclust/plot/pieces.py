"""Periods and windows as pieces of longer recordings, and how often each cluster occurs."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from numpy.typing import NDArray

from shapeclust.ids import Ids
from shapeclust.plot.canvas import name_rows
from shapeclust.plot.grouping import Grouping
from shapeclust.plot.text import key_text, wrapped

ROW_HEIGHT = 0.125


class Pieces(NamedTuple):
    """The ids of pieces, taken apart.

    Attributes:
        owners: The number of each piece's recording, in the order in which they first occur.
        keys: The id of each recording, as a tuple.
        starts: Where each piece starts: the last part of its id.
    """

    owners: NDArray[np.int64]
    keys: list[tuple[Any, ...]]
    starts: Any

    def names(self, count: int) -> list[str]:
        return [key_text(key) for key in self.keys[:count]]


def pieces_of(ids: Ids) -> Pieces:
    if not isinstance(ids[0], tuple):
        return Pieces(np.zeros(len(ids), np.int64), [()], ids)
    numbers: dict[tuple[Any, ...], int] = {}
    owners = [numbers.setdefault(key[:-1], len(numbers)) for key in ids]
    return Pieces(np.array(owners), list(numbers), [key[-1] for key in ids])


def counts_by(groups: NDArray[Any], n_groups: int, labels: NDArray[np.int64], k: int) -> Any:
    """The `(k + 1, n_groups)` counts of each label in each group. The last row is for -1."""
    cells = labels % (k + 1) * n_groups + groups
    return np.bincount(cells, minlength=(k + 1) * n_groups).reshape(k + 1, n_groups)


def row_names(grouping: Grouping) -> list[str]:
    return [wrapped(name, 36, 1) for name in grouping.names]


def frame_rows(axes: Axes, names: list[str]) -> None:
    """A row for each name, from the top."""
    axes.set_ylim(max(1, len(names)), 0)
    name_rows(axes, np.arange(len(names)) + 0.5, names)


def draw_cells(axes: Axes, edges: Any, colours: NDArray[np.float64]) -> None:
    """Rows of cells from `(rows, columns, 4)` colours, with a little room between the rows."""
    image = np.zeros((2 * len(colours) - 1, *colours.shape[1:]))
    image[::2] = colours
    borders = np.add.outer(np.arange(len(colours)), [0.08, 0.92]).ravel()
    axes.pcolormesh(edges, borders, image, rasterized=True)


def draw_presence(axes: Axes, edges: Any, counts: Any, grouping: Grouping) -> None:
    """A row for each cluster, darker the greater its share. Even one member leaves a mark."""
    shares = counts[:-1] / counts.sum(axis=0).clip(min=1)
    if shares.any():
        colours = to_rgba_array(grouping.colours[:-1])[:, None].repeat(shares.shape[1], axis=1)
        colours[..., 3] = np.where(shares > 0, 0.2 + 0.8 * shares / shares.max(), 0)
        draw_cells(axes, edges, colours)
