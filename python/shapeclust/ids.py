"""Series ids: as an array, in a message, and in a file without pickle."""

from __future__ import annotations

import datetime as dt
import json
from collections.abc import Callable, Collection, Mapping
from decimal import Decimal
from typing import Any, TypeAlias
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

Ids: TypeAlias = NDArray[Any]

_SIGNED = (np.int8, np.int16, np.int32, np.int64)
_PLAIN_KINDS = "biufMmUS"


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
    return isinstance(key, dt.datetime) and key.tzinfo is None and not _has_nanoseconds(key)


def _has_nanoseconds(key: Any) -> bool:
    """Whether a pandas time or duration is finer than Python's own can be."""
    return bool(getattr(key, "nanosecond", 0) or getattr(key, "nanoseconds", 0))


def format_id(key: Any) -> str:
    """An id as a person would write it: text in quotes, and no type names."""
    if isinstance(key, tuple):
        return f"({', '.join(map(format_id, key))})"
    if isinstance(key, np.datetime64):
        return str(key.astype("datetime64[us]").item() if "T" in str(key) else key)
    return repr(str(key)) if isinstance(key, str) else str(key)


def ids_to_arrays(ids: Ids | None) -> dict[str, NDArray[Any]]:
    """Ids as arrays that `np.savez` stores without pickle, under names that start with `ids`."""
    if ids is None:
        return {}
    if ids.dtype.kind in _PLAIN_KINDS:
        return {"ids": ids}
    text = json.dumps([_encode(key) for key in ids], separators=(",", ":"))
    return {"ids_json": np.frombuffer(text.encode(), dtype=np.uint8)}


def ids_from_arrays(arrays: Mapping[str, NDArray[Any]]) -> Ids | None:
    """Undo `ids_to_arrays`. Arrays under other names are ignored."""
    if "ids" in arrays:
        ids = np.array(arrays["ids"])
        if ids.ndim != 1 or ids.dtype.kind not in _PLAIN_KINDS:
            raise ValueError(f"The stored ids are damaged: {ids.dtype} of shape {ids.shape}.")
    elif "ids_json" in arrays:
        try:
            keys = _decode(["tuple", *_as_list(json.loads(arrays["ids_json"].tobytes()))])
        except (
            ValueError,
            TypeError,
            LookupError,
            ArithmeticError,
            OSError,
            RecursionError,
        ) as error:
            raise ValueError(f"The stored ids are damaged: {error!r}.") from error
        ids = np.fromiter(keys, dtype=object, count=len(keys))
    else:
        return None
    ids.flags.writeable = False
    return ids


def _encode(key: Any) -> Any:
    """A key as JSON: itself where JSON has its type, else a list of a tag and texts."""
    match key:
        case np.datetime64() | np.timedelta64():
            return ["numpy", key.dtype.name, str(key.astype(np.int64))]
        case np.generic() if key.dtype.kind in "biuf" and key.itemsize <= 8:
            return key.item()
        case None | bool() | int() | float() | str():
            return key
        case tuple():
            return ["tuple", *map(_encode, key)]
        case bytes():
            return ["bytes", key.hex()]
        case UUID():
            return ["uuid", str(key)]
        case Decimal():
            return ["decimal", str(key)]
        case dt.datetime() if not _has_nanoseconds(key):
            zone = getattr(key.tzinfo, "key", None) or getattr(key.tzinfo, "zone", None)  # pytz
            return ["datetime", key.isoformat(), zone or ""]
        case dt.date() if not isinstance(key, dt.datetime):
            return ["date", key.isoformat()]
        case dt.time():
            return ["time", key.isoformat()]
        case dt.timedelta() if not _has_nanoseconds(key):
            return ["timedelta", str(key // dt.timedelta(microseconds=1))]
    raise TypeError(
        f"The id {key!r}, of type {type(key).__name__}, cannot be saved exactly. Use numbers, "
        "text, dates, times to the microsecond, UUIDs or tuples of these as ids."
    )


def _decode(stored: Any) -> Any:
    if stored is None or isinstance(stored, int | float | str):
        return stored
    tag, *parts = _as_list(stored)
    if tag == "tuple":
        return tuple(map(_decode, parts))
    if not all(isinstance(part, str) for part in parts):
        raise TypeError(f"expected text after {tag!r}")
    return _DECODERS[tag](*parts)


def _as_list(stored: Any) -> list[Any]:
    if not isinstance(stored, list):
        raise TypeError(f"expected a list, not {type(stored).__name__}")
    return stored


def _decode_datetime(text: str, zone: str) -> dt.datetime:
    moment = dt.datetime.fromisoformat(text)
    return moment.astimezone(ZoneInfo(zone)) if zone else moment


def _decode_numpy_time(dtype: str, count: str) -> Any:
    if not dtype.startswith(("datetime64[", "timedelta64[")) or "," in dtype:
        raise TypeError(f"{dtype!r} is not a type of time")
    return np.int64(count).astype(dtype)


_DECODERS: dict[str, Callable[..., Any]] = {
    "numpy": _decode_numpy_time,
    "bytes": bytes.fromhex,
    "uuid": UUID,
    "decimal": Decimal,
    "datetime": _decode_datetime,
    "date": dt.date.fromisoformat,
    "time": dt.time.fromisoformat,
    "timedelta": lambda count: dt.timedelta(microseconds=int(count)),
}
