"""Columns with blank cells, which NumPy cannot hold, in each table library's own types."""

from __future__ import annotations

import importlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapeclust.frames import make_frame
from shapeclust.ids import Ids
from shapeclust.series import Layout


def with_blanks(table: Any, name: str, layout: Layout) -> Any:
    """The table with every cell of a column blank."""
    return _with_rows_of(table, name, table[name], np.full(len(table), -1), layout)


def id_columns(name: str, ids: Ids | None, layout: Layout) -> list[str]:
    """The names of the columns that hold an id: one, or one for each of its parts."""
    parts = () if ids is None else layout.id_names or ()
    return [f"{name}_{part}" for part in parts] if len(parts) > 1 else [name]


def with_ids(
    table: Any, names: list[str], rows: NDArray[np.int64], ids: Ids | None, layout: Layout
) -> Any:
    """The table with the ids of these rows, or else their positions, in `id_columns`.

    A row of -1 gives blank cells.
    """
    kept = rows.clip(min=0)
    keys = make_frame({"row": kept}, None if ids is None else ids[kept], layout)
    places = np.where(rows >= 0, np.arange(len(rows)), -1)
    key_names = keys.column_names if layout.library == "pyarrow" else keys.columns
    for name, key in zip(names, key_names, strict=False):
        table = _with_rows_of(table, name, keys[key], places, layout)
    return table


def _with_rows_of(
    table: Any, name: str, column: Any, rows: NDArray[np.int64], layout: Layout
) -> Any:
    """Replace a column of the table with these rows of `column`. A row of -1 is blank."""
    blank = rows < 0
    if layout.library == "polars":
        positions = (
            importlib.import_module("polars").Series(rows).scatter(np.flatnonzero(blank), None)
        )
        return table.with_columns(column.gather(positions).alias(name))
    if layout.library == "pyarrow":
        positions = importlib.import_module("pyarrow").array(rows, mask=blank)
        return table.set_column(table.column_names.index(name), name, column.take(positions))
    if blank.any() and column.dtype.kind in "biu":
        column = column.convert_dtypes()  # Or a blank would turn them into floats or objects.
    return table.assign(**{name: column.array.take(rows, allow_fill=True)})
