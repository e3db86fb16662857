"""A pandas, Polars or PyArrow table as named columns, and those as numbers or as keys."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, TypeAlias

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from shapeclust.ids import Ids, as_ids
from shapeclust.reading.arrays import as_floats
from shapeclust.series import Values

Column: TypeAlias = "nw.Series[Any]"

_HASHED_BY_LIBRARIES = (nw.String, nw.Categorical, nw.Enum, nw.UInt32, nw.Date, nw.Datetime)
_ROWS_AT_A_TIME = 1 << 13  # Columns are woven into rows in blocks that stay in cache.


def is_frame(data: Any) -> bool:
    """Whether `Table` can take `data`."""
    if nw.dependencies.is_pandas_dataframe(data) or _is_record_batch(data):
        return True
    return isinstance(nw.from_native(data, pass_through=True), nw.DataFrame | nw.LazyFrame)


def _is_record_batch(data: Any) -> bool:
    pyarrow = nw.dependencies.get_pyarrow()
    return pyarrow is not None and isinstance(data, pyarrow.RecordBatch)


class Table:
    """The columns of a table by name. The levels of a pandas index can be named like columns.

    Attributes:
        name: The argument that errors name.
        columns: The names of the columns proper, in order.
        index: The names of the levels of a pandas index, as `reset_index` would give them.
    """

    def __init__(self, data: Any, name: str) -> None:
        self.name = name
        self.index: list[Hashable] = []
        if _is_record_batch(data):
            data = nw.dependencies.get_pyarrow().Table.from_batches([data])
        if nw.dependencies.is_pandas_dataframe(data):
            # narwhals knows no index, and expects names to be text: give it numbered columns.
            self.columns: list[Hashable] = list(data.columns)
            self._index = data.index
            self.index = [
                level if level is not None else f"level_{i}" if data.index.nlevels > 1 else "index"
                for i, level in enumerate(data.index.names)
            ]
            data = data.copy(deep=False)
            data.columns = [str(i) for i in range(len(self.columns))]
            frame = nw.from_native(data, eager_only=True)
        else:
            frame = nw.from_native(data)
            frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
            self.columns = list(frame.columns)
        self._frame: nw.DataFrame[Any] = frame
        self._inner_names = dict(zip(self.columns, frame.columns, strict=True))
        self.library = str(frame.implementation)
        self.n_rows = len(frame)

        if len(self._inner_names) < len(self.columns):
            twice = Counter(self.columns).most_common(1)[0][0]
            raise ValueError(f"{name} has two columns named {twice!r}. Rename one.")
        if self.n_rows == 0:
            raise ValueError(f"{name} has no series: the table has no rows.")

    def __contains__(self, column: Any) -> bool:
        return isinstance(column, Hashable) and (
            column in self._inner_names or column in self.index
        )

    def __getitem__(self, column: Hashable) -> Column:
        if column in self._inner_names:
            return self._frame.get_column(self._inner_names[column])
        return self.index_level(self.index.index(column))

    def index_level(self, level: int) -> Column:
        """One level of the pandas index."""
        values = self._index.get_level_values(level).to_series(name="level")
        column: Column = nw.from_native(values.reset_index(drop=True), series_only=True)
        return column

    def index_ids(self) -> Ids | None:
        """The pandas index as ids."""
        return as_ids(self._index.tolist()) if self.index else None

    def named(self, option: str, given: Any) -> list[Hashable]:
        """The columns that an option of `as_series` names: none, one or several."""
        if given is None:
            return []
        several = isinstance(given, Iterable) and not isinstance(given, str) and given not in self
        columns = list(given) if several else [given]
        if not columns:
            raise ValueError(f"{option} names no column. Name at least one.")
        for column in columns:
            if column not in self:
                raise ValueError(
                    f"{option}: {self.name} has no column {column!r}. It has "
                    f"{listed(self.columns)}."
                )
        return columns

    def roles(self, id: Any, time: Any, value: Any) -> tuple[list[Hashable], ...]:
        """The id, time and value columns. The values are, by default, all the other columns."""
        ids, times, values = (
            self.named("id", id),
            self.named("time", time),
            self.named("value", value),
        )
        if len(times) > 1:
            raise ValueError(f"time names {listed(times)}. Combine them into one column first.")
        for column, count in Counter(ids + times + values).items():
            if count > 1:
                raise ValueError(f"The column {column!r} is named twice among id, time and value.")
        values = values or [column for column in self.columns if column not in ids + times]
        if not values:
            raise ValueError(f"{self.name} has no column of values.")
        return ids, times, values

    def polars_types(self, columns: Sequence[Hashable]) -> tuple[Any, ...]:
        """The types of these columns if the table is from Polars, and else nothing."""
        if not self._frame.implementation.is_polars():
            return ()
        return tuple(self[column].to_native().dtype for column in columns)

    def numbers(self, column: Hashable) -> Values:
        """A column as floats, with NaN for null."""
        subject = f"{self.name}: column {column!r}"
        values = self[column]
        dtype = values.dtype
        if not dtype.is_numeric() and values.is_null().all():  # An empty column has any type.
            return np.full(len(values), np.nan)
        if dtype == nw.Decimal:
            values = values.cast(nw.String).cast(nw.Float64)  # Only text is rounded correctly.
        elif not (dtype.is_numeric() or dtype in (nw.Boolean, nw.Object, nw.Unknown)):
            found = "text" if dtype == nw.String else f"{dtype.base_type()} values"
            raise TypeError(f"{subject} holds {found}. Convert to real numbers first.")
        return as_floats(values.to_numpy(), subject)

    def plain_floats(self, columns: Sequence[Hashable]) -> dict[Hashable, Values]:
        """Those of the columns that a short pandas table holds as `float64`, fetched together.

        Fetching a column from pandas takes longer than copying a few thousand values.
        """
        if not self._frame.implementation.is_pandas() or self.n_rows > _ROWS_AT_A_TIME:
            return {}
        frame, wanted = self._frame.to_native(), set(columns)
        dtypes = zip(self.columns, frame.dtypes, strict=True)
        plain = [
            i for i, (name, dtype) in enumerate(dtypes) if name in wanted and dtype == np.float64
        ]
        values = frame.take(plain, axis=1).to_numpy().T
        return {self.columns[i]: column for i, column in zip(plain, values, strict=True)}

    def keys(self, columns: Sequence[Hashable]) -> tuple[NDArray[np.intp], Ids]:
        """The distinct ids in these columns, sorted, and for each row the position of its own."""
        codes, keys = self.distinct(columns[0])
        if len(columns) == 1:
            return codes, as_ids(keys)
        tuples = [(key,) for key in keys]
        for column in columns[1:]:
            minor_codes, keys = self.distinct(column)
            pairs, codes = _ranked(codes * len(keys) + minor_codes)
            majors, minors = np.divmod(pairs, len(keys))
            tuples = [(*tuples[i], keys[j]) for i, j in zip(majors, minors, strict=True)]
        return codes, as_ids(tuples)

    def distinct(self, column: Hashable) -> tuple[NDArray[np.intp], list[Any]]:
        """The distinct values of a column, sorted, and for each row the position of its own."""
        values = self.without_nulls(column)
        try:
            codes, keys = _factorize(values)
        except TypeError as error:
            raise TypeError(
                f"{self.name}: column {column!r} cannot be a key ({error}). Use text or numbers."
            ) from error
        try:
            order = sorted(range(len(keys)), key=keys.__getitem__)
        except TypeError:  # Mixed types have no order of their own.
            order = sorted(range(len(keys)), key=lambda i: (type(keys[i]).__name__, str(keys[i])))
        if order != list(range(len(keys))):
            codes = np.argsort(order)[codes]
        return codes, [keys[i] for i in order]

    def without_nulls(self, column: Hashable) -> Column:
        """A column of ids or times, which every row must have."""
        values = self[column]
        null = values.is_null()
        if values.dtype.is_float():
            null = null | ~values.is_finite().fill_null(True)
        if null.any():
            raise ValueError(
                f"{self.name}: column {column!r} has no value in row {null.to_numpy().argmax()}. "
                "Every row needs its id and time: fill them in, or remove those rows."
            )
        return values


def side_by_side(columns: Sequence[Values]) -> Values:
    """Columns as a C-ordered `(rows, columns)` array."""
    if len(columns) == 1:
        return columns[0][:, None]
    matrix = np.empty((len(columns[0]), len(columns)))
    for start in range(0, len(matrix), _ROWS_AT_A_TIME):
        rows = slice(start, start + _ROWS_AT_A_TIME)
        matrix[rows] = np.array([column[rows] for column in columns]).T
    return matrix


def listed(columns: Sequence[Hashable]) -> str:
    """Column names for a message: the first few."""
    return f"[{', '.join(map(repr, columns[:8]))}{', ...' if len(columns) > 8 else ''}]"


def _factorize(column: Column) -> tuple[NDArray[np.intp], list[Any]]:
    """The distinct values in any order, and for each row the position of its own."""
    dtype = column.dtype
    if column.implementation.is_pandas():  # Its `replace_strict` takes ten times as long on text.
        codes, found = column.to_native().factorize()
        if dtype == nw.Categorical:  # Arrow's categories come back even if unused.
            used, codes = _ranked(codes)
            found = found[used]
        return codes, found.tolist()
    if dtype in (nw.Int32, nw.Int64):
        numbers = column.to_numpy()
        if numbers.min() >= 0 and numbers.max() <= len(numbers):  # Counting beats hashing.
            used, codes = _ranked(numbers)
            return codes, used.tolist()
    if dtype in _HASHED_BY_LIBRARIES or dtype.is_signed_integer():
        if dtype == nw.String:
            column = column.cast(nw.String)  # PyArrow cannot look up its string views.
        keys = column.unique().to_list()
        positions = column.replace_strict(keys, list(range(len(keys))), return_dtype=nw.Int64)
        return positions.to_numpy(), keys
    seen: dict[Any, int] = {}
    in_python = (seen.setdefault(key, len(seen)) for key in column.to_list())
    return np.fromiter(in_python, dtype=np.intp, count=len(column)), list(seen)


def _ranked(numbers: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """`np.unique` with its inverse, without sorting where the numbers are small."""
    if numbers.max() > 2 * len(numbers):
        return np.unique(numbers, return_inverse=True)
    present = np.bincount(numbers) > 0
    return np.flatnonzero(present), (np.cumsum(present) - 1)[numbers]
