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
    column = table.select([name]) if layout.library == "pyarrow" else table[[name]]
    return _with_rows_of(
        table,
        name,
        column,
        np.full(len(table), -1),
        layout,
    )


def with_ids(
    table: Any, name: str, rows: NDArray[np.int64], ids: Ids | None, layout: Layout
) -> Any:
    """The table with the ids of these rows in a column, or else their positions. -1 is blank."""
    kept = rows.clip(min=0)
    keys = make_frame(
        {name: kept} if ids is None else {}, None if ids is None else ids[kept], layout
    )
    return _with_rows_of(table, name, keys, np.where(rows >= 0, np.arange(len(rows)), -1), layout)


def _with_rows_of(
    table: Any, name: str, source: Any, rows: NDArray[np.int64], layout: Layout
) -> Any:
    """Fill a column from rows of `source`. Its several columns make one of structs or tuples."""
    is_one, blank = source.shape[1] == 1, rows < 0
    if layout.library == "polars":
        positions = (
            importlib.import_module("polars").Series(rows).scatter(np.flatnonzero(blank), None)
        )
        column = source.to_series() if is_one else source.to_struct()
        return table.with_columns(column.gather(positions).alias(name))
    if layout.library == "pyarrow":
        positions = importlib.import_module("pyarrow").array(rows, mask=blank)
        column = source.column(0) if is_one else source.to_struct_array()
        return table.set_column(table.column_names.index(name), name, column.take(positions))
    column = source.iloc[:, 0] if is_one else source.apply(tuple, axis=1)
    if blank.any() and column.dtype.kind in "biu":
        column = column.convert_dtypes()  # Or a blank would turn them into floats or objects.
    return table.assign(**{name: column.array.take(rows, allow_fill=True)})
