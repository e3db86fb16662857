"""Results as tables, in the library that the input came in."""

from __future__ import annotations

import base64
import datetime as dt
import importlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapeclust.ids import Ids, as_ids
from shapeclust.series import Layout

_CONSTRUCTORS = {"pandas": "DataFrame", "polars": "DataFrame", "pyarrow": "table"}


def make_frame(columns: Mapping[str, NDArray[Any]], ids: Ids | None, layout: Layout | None) -> Any:
    """A table of the id columns and then `columns`, in the layout's library or else pandas.

    An id column that is named like another column gets the suffix `_id`.
    """
    layout = layout or Layout()
    library = layout.library if layout.library in _CONSTRUCTORS else "pandas"
    try:
        module = importlib.import_module(library)
    except ImportError as error:
        raise ImportError(f"to_frame() needs {library}: pip install {library}") from error

    table: dict[str, Any] = {}
    types = iter(layout.id_types)
    for name, keys in _id_columns(ids, layout.id_names or ("id",)):
        while name in columns or name in table:
            name += "_id"
        table[name] = _as_column(keys, library)
        if (dtype := next(types, None)) is not None:
            table[name] = _with_type(module, table[name], dtype)
    # Copies, since a table may share the memory it is given, and a result must not change.
    table.update({name: column.copy() for name, column in columns.items()})
    return getattr(module, _CONSTRUCTORS[library])(table)


def _with_type(library: Any, keys: Any, dtype: Any) -> Any:
    """An id column of the type that it had in Polars or PyArrow, so that it joins back."""
    if isinstance(dtype, str):
        dtype = _type_from_text(library, dtype)
    if library.__name__ == "polars":
        return library.Series(keys, dtype=dtype if dtype == library.Object else None).cast(dtype)
    if isinstance(dtype, library.BaseExtensionType):  # Such as UUIDs.
        stored = [getattr(key, "bytes", key) for key in keys]
        return library.ExtensionArray.from_storage(dtype, library.array(stored, dtype.storage_type))
    if library.types.is_dictionary(dtype):
        encoded = library.array(keys).dictionary_encode()
        parts = encoded.indices.cast(dtype.index_type), encoded.dictionary.to_pylist()
        return library.DictionaryArray.from_arrays(
            parts[0], library.array(parts[1], dtype.value_type), ordered=dtype.ordered
        )
    return library.array(keys, dtype) if type(keys) is list else library.array(keys).cast(dtype)


def id_types_as_text(layout: Layout) -> list[str | None]:
    """Each type as an empty table in Arrow's format, in Base64. Python objects have no such type.

    They stay text until a table is made, so that a model loads without their library.
    """

    def as_text(dtype: Any) -> str | None:
        if isinstance(dtype, str | None):
            return dtype
        library = importlib.import_module(str(layout.library))
        if layout.library == "pyarrow":
            return base64.b64encode(library.schema({"id": dtype}).serialize()).decode()
        if dtype == library.Object:
            return None
        empty = library.DataFrame(schema={"id": dtype})
        return base64.b64encode(empty.write_ipc(None).getvalue()).decode()

    return [as_text(dtype) for dtype in layout.id_types]


def _type_from_text(library: Any, text: str) -> Any:
    stored = base64.b64decode(text)
    if library.__name__ == "polars":
        return library.read_ipc(stored).dtypes[0]
    return library.ipc.read_schema(library.py_buffer(stored)).types[0]


def _id_columns(ids: Ids | None, names: tuple[str, ...]) -> list[tuple[str, Ids]]:
    if ids is None:
        return []
    if len(names) == 1:
        return [(names[0], ids)]
    return [(name, as_ids([key[i] for key in ids])) for i, name in enumerate(names)]


def _as_column(keys: Ids, library: str) -> Any:
    """Ids in a form from which the library infers the type that they had in the input."""
    if keys.dtype == object and all(type(key) is int and 0 <= key < 2**64 for key in keys):
        return keys.astype(np.uint64)  # Hashes, too large for the `int64` that would be inferred.
    if keys.dtype == object:
        return keys.tolist()
    if keys.dtype == "datetime64[D]" and library == "pandas":
        return keys.astype(dt.date)  # pandas has no type for dates, and keeps them as objects.
    return keys.copy()
