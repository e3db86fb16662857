"""A pandas, Polars or PyArrow table as named columns, and those as numbers."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import narwhals as nw
import numpy as np

from shapeclust.ids import Ids, as_ids
from shapeclust.reading.arrays.numbers import as_floats, is_missing
from shapeclust.series import Values

Column = nw.Series[Any]
Names = list[Any]

_UNNAMED = re.compile(r"Unnamed: \d+|_duplicated_\d+|\s*")
_CELLS_SHOWN = 1000  # The first cells of a column show what type its objects have.
_PLAIN = {"float64", "float32", "int64"}


def is_frame(data: Any) -> bool:
    """Whether `Table` can take `data`."""
    if nw.dependencies.is_pandas_dataframe(data) or type(data).__name__ == "RecordBatch":
        return True
    return isinstance(nw.from_native(data, pass_through=True), nw.DataFrame | nw.LazyFrame)


class Table:
    """The columns of a table by name. The levels of a pandas index can be named like columns.

    Attributes:
        name: The argument that errors name.
        columns: The names of the columns proper, in order.
        index: The names of the levels of a pandas index, as `reset_index` would give them.
        numeric: Those of either that have a type of number.
    """

    def __init__(self, data: Any, name: str) -> None:
        self.name, self.library = name, "pandas"
        self.index: Names = []
        if nw.dependencies.is_pandas_dataframe(data):  # narwhals knows no index.
            self._frame: Any = data
            several = data.index.nlevels > 1
            unnamed = "level_{}" if several else "index"
            for i, level in enumerate(data.index.names):
                self.index.append(unnamed.format(i) if level is None else level)
            types = [*(data.index.dtypes if several else [data.index.dtype]), *data.dtypes]
            is_numeric = [dtype.kind in "biuf" for dtype in types]
        else:
            if type(data).__name__ == "RecordBatch":
                data = nw.dependencies.get_pyarrow().table(data)
            frame = nw.from_native(data)
            self._frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
            self.library = str(self._frame.implementation)
            is_numeric = [t.is_numeric() or t == nw.Boolean for t in self._frame.schema.values()]
        self.columns: Names = list(self._frame.columns)
        self.n_rows = len(self._frame)
        everything = self.index + self.columns
        flags = dict(zip(everything, is_numeric, strict=True))  # A column hides an index level.
        self.numeric = {column for column, flag in flags.items() if flag}
        self._positions = {column: i for i, column in enumerate(self.columns)}
        self._by_text = {str(column).strip(): column for column in everything}
        if len(self._positions) < len(self.columns):
            twice = Counter(self.columns).most_common(1)[0][0]
            raise ValueError(f"{name} has two columns named {twice!r}. Rename one.")
        if self.n_rows == 0 or not self.columns:
            raise ValueError(f"{name} has no series: the table is empty.")
        while len(self.columns) > 1 and _UNNAMED.fullmatch(str(self.columns[-1])):
            if not self[self.columns[-1]].is_null().all():
                break
            self.columns.pop()  # What is left by lines that end in a comma.

    def drop_blank_rows(self) -> bool:
        """Remove the rows that hold nothing, as spreadsheets leave them. Whether there were any."""
        blank = np.logical_and.reduce([self[name].is_null().to_numpy() for name in self.columns])
        if found := bool(blank.any() and not blank.all()):
            rows = self._frame.iloc if self.library == "pandas" else self._frame
            self._frame, self.n_rows = rows[np.flatnonzero(~blank)], int((~blank).sum())
        return found

    def find(self, column: Any) -> Any:
        """The table's own name for a column, which may be given as text; `None` if it has none."""
        if isinstance(column, Hashable) and column in self._positions:
            return column.item() if isinstance(column, np.generic) else column
        return self._by_text.get(str(column).strip())

    def named(self, option: str, given: Any) -> Names | None:
        """The columns that an option of `as_series` names."""
        if given is None:
            return None
        one = isinstance(given, str) or (type(given) is tuple and self.find(given))
        names = list(given) if isinstance(given, Iterable) and not one else [given]
        if missing := [name for name in names if self.find(name) is None]:
            problem = f"{self.name} has no column {missing[0]!r}"
            raise ValueError(f"{option}: {problem}. It has {listed(self.columns)}.")
        if not names:
            raise ValueError(f"{option} names no column. Name at least one.")
        return list(map(self.find, names))

    def __getitem__(self, column: Any) -> Column:
        if self.library != "pandas":
            # Polars would take a name such as `*` or `^m$` for a pattern.
            renamed: Column = self._frame.get_column(column).alias("column")
            return renamed
        if column in self._positions:
            values = self._frame.iloc[:, self._positions[column]]
        else:
            values = self._frame.index.get_level_values(self.index.index(column)).to_series()
        if isinstance(values.dtype, np.dtype) and not values.dtype.isnative:
            values = values.astype(values.dtype.newbyteorder("="))
        wrapped: Column = nw.from_native(values, series_only=True)
        return wrapped

    def cells(self, column: Any) -> list[Any]:
        """The first cells of a column that hold something."""
        return [cell for cell in self[column].head(_CELLS_SHOWN).to_list() if not is_missing(cell)]

    def index_ids(self) -> Ids | None:
        """The pandas index as ids."""
        return as_ids(self._frame.index.tolist()) if self.index else None

    def types(self, columns: Names) -> tuple[Any, ...]:
        """The types of these columns in Polars or PyArrow; nothing for pandas."""
        natives = [] if self.library == "pandas" else [self[name].to_native() for name in columns]
        return tuple(one.dtype if self.library == "polars" else one.type for one in natives)

    def numbers(self, column: Any) -> Values:
        """A column as floats, with NaN for null."""
        subject, values = f"{self.name}: column {column!r}", self[column]
        if values.dtype in (nw.Decimal, nw.Int128, nw.UInt128):
            values = values.cast(nw.String).cast(nw.Float64)  # Only text is rounded correctly.
        elif column not in self.numeric:
            return as_floats(np.fromiter(values.to_list(), object, len(values)), subject)
        return as_floats(values.to_numpy(), subject)

    def matrix(self, columns: Names) -> Values:
        """Columns as floats, of shape `(rows, columns)` in any memory order."""
        if len(columns) == 1:
            return self.numbers(columns[0])[:, None]
        if self.library == "pandas" and all(name in self._positions for name in columns):
            positions = [self._positions[name] for name in columns]
            if {str(dtype) for dtype in set(self._frame.dtypes.iloc[positions])} <= _PLAIN:
                # Fetching a column from pandas takes longer than copying thousands of values.
                matrix: Values = self._frame.iloc[:, positions].to_numpy(np.float64)
                return matrix
        return np.array([self.numbers(column) for column in columns]).T


def without(names: Iterable[Any], *others: Iterable[Any]) -> Names:
    """The names that are in none of the other lists, in their order."""
    unwanted = {name for other in others for name in other}
    return [name for name in names if name not in unwanted]


def listed(columns: Sequence[Any]) -> str:
    """Column names for a message: the first few."""
    return f"[{', '.join(map(repr, columns[:6]))}{', ...' if len(columns) > 6 else ''}]"
