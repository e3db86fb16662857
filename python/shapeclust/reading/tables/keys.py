"""Columns as keys: their distinct values, sorted, and for each row the position of its own."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any
from unicodedata import normalize

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from shapeclust.diagnosis import warn
from shapeclust.ids import Ids, as_ids
from shapeclust.reading.arrays.numbers import is_missing
from shapeclust.reading.tables.table import Column, Names, Table
from shapeclust.series import SeriesSet

Codes = NDArray[np.intp]


def ids_of(table: Table, columns: Names) -> tuple[Codes, Ids]:
    """The ids in these columns. Of several columns, all but one may be blank in a row."""
    codes, keys = distinct(table, columns[0])
    blank = None
    if len(columns) > 1:
        keys, blank = [(key,) for key in keys], (None,) * len(columns)
    for column in columns[1:]:
        minor_codes, minors = distinct(table, column)
        pairs, codes = _ranked(codes * len(minors) + minor_codes)
        keys = [(*keys[pair // len(minors)], minors[pair % len(minors)]) for pair in pairs.tolist()]
    if type(keys[-1]) is type(blank) and keys[-1] == blank:
        raise no_key_error(table, columns[0], codes == len(keys) - 1)
    return codes, as_ids(keys)


class NoKeyError(ValueError):
    """A row lacks its id or its time."""


def no_key_error(table: Table, column: Any, is_null: NDArray[Any]) -> NoKeyError:
    return NoKeyError(
        f"{table.name}: column {column!r} has no value in row {is_null.argmax()}. Every row needs "
        "its id and time: fill them in, or remove those rows."
    )


def check_spellings(series: SeriesSet, name: str, quiet: bool) -> None:
    """Refuse ids that look the same, since one series would be read as two.

    Case does tell some ids apart, so it draws only a warning, and none if the two share a time.
    """
    ids: Any = series.ids if series.ids is not None and series.ids.dtype == object else ()
    spelled: dict[Any, int] = {}
    folded: dict[Any, int] = {}
    for i, key in enumerate(ids):
        if (other := spelled.setdefault(_spelling(key, str), i)) != i:
            raise ValueError(
                f"{name} has the ids {ids[other]!a} and {key!a}, which differ only in spaces or in "
                "how accents are stored. Make them one id, or plainly two."
            )
        if not quiet and (other := folded.setdefault(_spelling(key, str.casefold), i)) != i:
            times: Any = series.times(i), series.times(other)
            if quiet := not np.isin(*times).any():
                warn(
                    f"{name} has the ids {ids[other]!r} and {key!r}, which differ only in case and "
                    "share no time. If they are one series, give them one spelling."
                )


def _spelling(key: Any, case: Callable[[str], str]) -> Any:
    if type(key) is tuple:
        return tuple(_spelling(part, case) for part in key)
    return case(normalize("NFC", key.strip())) if type(key) is str else key


def distinct(table: Table, column: Any) -> tuple[Codes, list[Any]]:
    """The values of one column. Nulls come last, as one `None`."""
    try:
        codes, keys = _factorize(table[column])
    except TypeError as error:
        raise TypeError(f"{table.name}: column {column!r} cannot be a key ({error}).") from error
    order = [i for i, key in enumerate(keys) if not is_missing(key)]
    try:
        order.sort(key=keys.__getitem__)
    except TypeError:  # Mixed types have no order of their own.
        order.sort(key=lambda i: (type(keys[i]).__name__, str(keys[i])))
    if order != list(range(len(keys))):
        ranks = np.full(len(keys), len(order))
        ranks[order] = np.arange(len(order))
        codes = ranks[codes]
    return codes, [keys[i] for i in order] + [None] * (len(order) < len(keys))


def telling_apart(table: Table, known: Names, others: Names) -> Names | None:
    """Those of `others` that the `known` columns need to tell all rows apart, if they can.

    A key groups rows, so a column of row numbers or of measurements is none.
    """

    def count(columns: Names) -> int:
        codes = np.zeros(table.n_rows, dtype=np.intp)
        for name in columns:
            codes = _ranked(codes * (len(found[name][1]) + 1) + found[name][0])[1]
        return int(codes.max()) + 1

    found = {name: distinct(table, name) for name in known}
    if count(known) == table.n_rows:
        return []
    for name in others:
        if not any(isinstance(cell, float) and cell % 1 for cell in table.cells(name)):
            with suppress(TypeError):
                found[name] = distinct(table, name)
    others = [name for name in others if name in found and 1 < count([name]) <= table.n_rows / 2]
    others.sort(key=lambda name: (len(found[name][1]), name in table.numeric))
    chosen = next(([name] for name in others if count([*known, name]) == table.n_rows), [])
    for name in others:
        if count([*known, *chosen, name]) > count(known + chosen):
            chosen.append(name)
    enough = count(known + chosen) == table.n_rows and count(chosen) <= table.n_rows / 2
    return chosen if enough else None


def _factorize(column: Column) -> tuple[Codes, list[Any]]:
    """The distinct values in any order, with their codes. Nulls may be among them."""
    dtype, native = column.dtype, column.to_native()
    if dtype in (nw.Int32, nw.Int64) and not column.null_count():
        numbers = column.to_numpy()
        if numbers.min() >= 0 and numbers.max() <= len(numbers):  # Counting beats hashing.
            used, codes = _ranked(numbers)
            return codes, used.tolist()
    if column.implementation.is_pandas():
        codes, found = native.factorize()
        keys = found.tolist() + [None] * int(codes.min() < 0)
        return _used(codes % len(keys), keys) if dtype == nw.Categorical else (codes, keys)
    if column.implementation.is_pyarrow():
        with suppress(NotImplementedError):  # As for UUIDs.
            encoded = native.dictionary_encode().combine_chunks()
            keys = encoded.dictionary.to_pylist() + [None] * (encoded.null_count > 0)
            codes = encoded.indices.cast("int64").fill_null(len(keys) - 1).to_numpy()
            return _used(codes, keys) if dtype == nw.Categorical else (codes, keys)
    elif dtype in (nw.String, nw.Categorical, nw.Enum):
        keys = column.unique().drop_nulls().to_list()
        numbered = column.cast(nw.String).cast(nw.Enum(keys)).to_native().to_physical()
        codes = numbered.cast(int).fill_null(len(keys)).to_numpy()
        return codes, keys + [None] * bool(column.null_count())
    elif dtype.is_temporal() or dtype.is_integer():
        found = column.unique()
        codes = native.replace_strict(found.to_native(), list(range(len(found)))).to_numpy()
        exact = dtype == nw.Datetime("ns") and (found.to_numpy().view(np.int64) % 1000).any()
        return codes, list(found.to_numpy()) if exact else found.to_list()
    seen: dict[Any, int] = {}
    in_python = (seen.setdefault(key, len(seen)) for key in column.to_list())
    return np.fromiter(in_python, dtype=np.intp, count=len(column)), list(seen)


def _used(codes: Codes, categories: list[Any]) -> tuple[Codes, list[Any]]:
    used, codes = _ranked(codes)
    return codes, [categories[i] for i in used]


def _ranked(numbers: NDArray[np.intp]) -> tuple[NDArray[np.intp], Codes]:
    """`np.unique` with its inverse, without sorting where the numbers are small."""
    if (top := int(numbers.max())) > 2 * len(numbers):
        return np.unique(numbers, return_inverse=True)
    present = np.zeros(top + 1, dtype=bool)
    present[numbers] = True
    return np.flatnonzero(present), (np.cumsum(present) - 1)[numbers]
