"""Series ids: as an array, and in a message."""

from __future__ import annotations

import datetime as dt
from collections.abc import Collection
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Ids: TypeAlias = NDArray[Any]

_SIGNED = (np.int8, np.int16, np.int32, np.int64)


def as_ids(keys: Collection[Any]) -> Ids:
    """A 1-D array of the keys: `int64` or `datetime64` if that holds them all, else objects."""
    kinds = set(map(type, keys))
    if all(kind is int or kind in _SIGNED for kind in kinds):
        if all(-(2**63) <= bound(keys, default=0) < 2**63 for bound in (min, max)):
            return np.fromiter(keys, dtype=np.int64, count=len(keys))
    elif kinds in ({dt.date}, {np.datetime64}):
        return np.array(list(keys), dtype="datetime64")
    elif all(map(_is_naive_datetime, keys)):
        return np.array(list(keys), dtype="datetime64[us]")
    return np.fromiter(keys, dtype=object, count=len(keys))


def _is_naive_datetime(key: Any) -> bool:
    return isinstance(key, dt.datetime) and key.tzinfo is None and not has_nanoseconds(key)


def has_nanoseconds(key: Any) -> bool:
    """Whether a pandas time or duration is finer than Python's own can be."""
    return bool(getattr(key, "nanosecond", 0) or getattr(key, "nanoseconds", 0))


def format_id(key: Any) -> str:
    """An id as a person would write it: text in quotes, and no type names."""
    if isinstance(key, tuple):
        return f"({', '.join(map(format_id, key))})"
    if isinstance(key, np.datetime64):
        return str(key.astype("datetime64[us]").item() if "T" in str(key) else key)
    return repr(str(key)) if isinstance(key, str) else str(key)
