"""The user's own matrix of distances. Each of its rows is read as if it were a series."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapeclust import _core
from shapeclust.ids import Ids, as_ids, format_id
from shapeclust.options import Control
from shapeclust.reading import is_table
from shapeclust.series import Layout, SeriesSet

_ROUNDING = 1e-6


def read_square(X: Any, how: Control) -> SeriesSet:
    """The distances among a set. A table's index, or else its column of text, gives the ids."""
    rows, columns = _read(X, "X")
    if rows.longest != len(rows):
        raise ValueError(
            f'X has shape ({len(rows)}, {rows.longest}), but metric="precomputed" needs a square '
            "matrix of distances. If these are series, choose another metric."
        )
    rows = _in_order("X", rows, columns, rows.ids)
    _core.check_distances(rows, False, True, (how[0], False))
    return rows


def read_distances_to(X: Any, name: str, count: int, ids: Ids | None, how: Control) -> SeriesSet:
    """The distances from new items to `count` known ones, which have these ids."""
    rows, columns = _read(X, name)
    if rows.longest != count:
        raise ValueError(
            f'{name} has {rows.longest} columns, but with metric="precomputed" it must hold the '
            f"distances to each of the {count} training series, a row for each new one."
        )
    rows = _in_order(name, rows, columns, ids)
    _core.check_distances(rows, name == "queries", False, (how[0], False))
    return rows


def has_zero_diagonal(rows: SeriesSet) -> bool:
    """Whether the rows of distances are those of the training series themselves."""
    n = len(rows)
    slack = _ROUNDING * np.median(rows.values[:n])
    return rows.longest == n and bool(np.abs(rows.values[:: n + 1]).max() <= slack)


def are_training_rows(matrix: NDArray[np.float64]) -> NDArray[np.bool_]:
    """For each row of distances, whether it has a 0, as a training series has to itself."""
    return np.asarray(matrix.min(axis=1) <= _ROUNDING * np.median(matrix, axis=1))


@np.errstate(over="ignore")
def refuse_distances(X: Any, series: SeriesSet) -> None:
    """Refuse series that are plainly a matrix of distances, unless they are a `SeriesSet`."""
    n = len(series)
    if (
        isinstance(X, SeriesSet)
        or n < 3
        or series.values.shape != (n * n, 1)
        or series.longest != n
    ):
        return
    matrix = series.values.reshape(n, n)
    slack = _ROUNDING * matrix[0].max()
    if np.abs(matrix.diagonal()).max() < slack and all(
        np.allclose(row, column, _ROUNDING, slack)
        for row, column in zip(matrix, matrix.T, strict=True)
    ):
        raise ValueError(
            "X is square and symmetric with a zero diagonal, so it looks like a matrix of "
            "distances. To go by them, call kmedoids, hierarchical or silhouette with "
            'metric="precomputed". If its rows really are series, pass as_series(X).'
        )


def _read(X: Any, name: str) -> tuple[SeriesSet, list[Any] | None]:
    """The rows, and the names of the columns if they have any."""
    if isinstance(X, SeriesSet):
        if isinstance(X.bounds, int) and X.layout.n_channels == 1:
            return X, None
        raise ValueError(f'{name} holds series, but metric="precomputed" needs their distances.')
    ids, columns, layout = None, None, Layout()
    if is_table(X):
        X, ids, columns, layout = _from_table(X)
    matrix = _as_matrix(X, name)
    return SeriesSet(matrix.reshape(-1, 1), matrix.shape[1], layout, ids), columns


def _from_table(X: Any) -> tuple[Any, Ids | None, list[Any], Layout]:
    import narwhals.stable.v2 as nw  # It is slow to import, and only tables need it.

    table = nw.from_native(X)
    table = table.collect() if isinstance(table, nw.LazyFrame) else table
    ids = None
    id_names: tuple[str, ...] | None = None
    id_types: tuple[Any, ...] = ()
    index: Any = nw.maybe_get_index(table)
    library, text_types = table.implementation.value, (nw.String, nw.Categorical, nw.Enum)
    texts = [name for name, kind in table.schema.items() if kind in text_types]
    if len(texts) == 1:
        column, table = table[texts[0]], table.drop(texts)
        ids, id_names, native = as_ids(column.to_list()), (str(texts[0]),), column.to_native()
        if library in ("polars", "pyarrow"):
            id_types = (native.dtype if library == "polars" else native.type,)
    elif index is not None and (index.name or index.tolist() != list(range(len(index)))):
        ids = as_ids(index.tolist())
        id_names = None if None in index.names else tuple(map(str, index.names))
    layout = Layout(id_names=id_names, library=library, id_types=id_types)
    return table.to_numpy(), ids, table.columns, layout


def _as_matrix(X: Any, name: str) -> NDArray[np.floating[Any]]:
    wanted = f'with metric="precomputed", {name} must be a dense 2-D matrix of distances'
    try:
        matrix = np.asanyarray(X)
        if matrix.dtype.kind not in "biufO":
            raise TypeError(f"it holds {matrix.dtype}")
        floats = matrix.astype(np.float32 if matrix.dtype == np.float32 else np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise TypeError(f"{name}: {wanted} ({error}).") from None
    if floats.ndim != 2 or floats.size == 0:
        advice = " Expand a condensed one with SciPy's squareform." if floats.ndim == 1 else ""
        raise ValueError(f"{name} has shape {floats.shape}, but {wanted}.{advice}")
    return np.ascontiguousarray(np.ma.filled(floats, np.nan))


def _in_order(name: str, rows: SeriesSet, columns: list[Any] | None, ids: Ids | None) -> SeriesSet:
    """Columns that are named after the ids go by their names, and any others by position."""
    if columns is None or ids is None:
        return rows
    names, wanted = ([format_id(key).strip("'") for key in keys] for keys in (columns, ids))
    if names == wanted:
        return rows
    if sorted(names) != sorted(set(wanted)):
        _refuse_misplaced(name, names, wanted)
        return rows
    place = {column: at for at, column in enumerate(names)}
    matrix = rows.values.reshape(len(rows), -1)
    return rows.with_values(matrix.take([place[key] for key in wanted], axis=1))


def _refuse_misplaced(name: str, columns: list[str], ids: list[str]) -> None:
    """Columns cannot go by position if one is named after the id of another position."""
    if columns == [str(number) for number in range(len(columns))]:  # These are pandas' defaults.
        return
    known = set(ids)
    for column, key in zip(columns, ids, strict=True):
        if column != key and column in known:
            missing = min(known - set(columns), default=key)
            raise ValueError(
                f"{name} has columns that are named after ids, such as {column!r}, but not exactly "
                f"one for {missing!r}. Name a column after each id, or pass {name}.to_numpy() to "
                "go by position."
            )
