"""Series ids in a file, without pickle.

An array of plain values is stored as it is. Other ids are a JSON list, in which each is itself
where JSON has its type, and otherwise a list of a tag and its parts.
"""

from __future__ import annotations

import datetime as dt
import json
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, EnumType
from fractions import Fraction
from importlib import import_module
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from shapeclust.ids import Ids, has_nanoseconds
from shapeclust.storage.archive import PLAIN_KINDS

_DAMAGE = (ValueError, TypeError, LookupError, ArithmeticError, RecursionError)


@dataclass(frozen=True, eq=False)
class StandInId:
    """A loaded id of a class that only running code could rebuild, such as one of the user's own.

    It prints as the original did, and equals any object of that class with the same `repr`.
    """

    class_name: str
    representation: str
    text: str

    @classmethod
    def of(cls, key: object) -> StandInId:
        return key if isinstance(key, cls) else cls(type(key).__qualname__, repr(key), str(key))

    def __eq__(self, other: object) -> bool:
        return vars(self) == vars(StandInId.of(other))

    def __hash__(self) -> int:
        return hash(self.representation)

    def __repr__(self) -> str:
        return self.representation

    def __str__(self) -> str:
        return self.text


def ids_to_arrays(ids: Ids | None) -> dict[str, NDArray[Any]]:
    """Ids as arrays that `np.savez` stores without pickle, under names that start with `ids`."""
    if ids is None:
        return {}
    if ids.dtype.kind in PLAIN_KINDS:
        return {"ids": ids}
    text = json.dumps([_encode(key) for key in ids], separators=(",", ":"))
    return {"ids_json": np.frombuffer(text.encode(), dtype=np.uint8)}


def ids_from_arrays(arrays: Mapping[str, NDArray[Any]]) -> Ids | None:
    """Undo `ids_to_arrays`. Arrays under other names are ignored."""
    if "ids" in arrays:
        ids = np.array(arrays["ids"])
        if ids.ndim != 1 or ids.dtype.kind not in PLAIN_KINDS:
            raise ValueError(f"The stored ids are damaged: {ids.dtype} of shape {ids.shape}.")
    elif "ids_json" in arrays:
        try:
            keys = _decode(["tuple", *_as_list(json.loads(arrays["ids_json"].tobytes()))])
        except _DAMAGE as error:
            raise ValueError(f"The stored ids are damaged: {error!r}.") from error
        ids = np.fromiter(keys, dtype=object, count=len(keys))
    else:
        return None
    ids.flags.writeable = False
    return ids


def _encode(key: Any) -> Any:
    match key:
        case None | bool() | int() | float() | str():
            return key
        case np.datetime64() | np.timedelta64():
            return ["numpy", key.dtype.name, str(key.astype(np.int64))]
        case np.generic() if not isinstance(key.item(), np.generic):
            return _encode(key.item())
        case tuple():
            return ["tuple", *map(_encode, key)]
        case frozenset():
            return ["frozenset", *map(_encode, key)]
        case bytes():
            return ["bytes", key.hex()]
        case UUID():
            return ["uuid", str(key)]
        case Decimal():
            return ["decimal", str(key)]
        case Fraction():
            return ["fraction", key.numerator, key.denominator]
        case complex():
            return ["complex", key.real, key.imag]
        case PurePath():
            return ["path", "windows" if isinstance(key, PureWindowsPath) else "posix", str(key)]
        case dt.datetime() if not has_nanoseconds(key):
            return _encode_datetime(key)
        case dt.date() if not isinstance(key, dt.datetime):
            return ["date", key.isoformat()]
        case dt.time():
            return ["time", key.isoformat()]
        case dt.timedelta() if not has_nanoseconds(key):
            return ["timedelta", str(key // dt.timedelta(microseconds=1))]
    return ["object", *vars(StandInId.of(key)).values(), *map(_encode, _recipe(key))]


def _encode_datetime(key: dt.datetime) -> list[str]:
    text = key.isoformat()
    zone = getattr(key.tzinfo, "key", None) or getattr(key.tzinfo, "zone", None) or ""  # pytz
    # In the hour that a clock repeats, a time of pytz never equals one of zoneinfo.
    return ["datetime", text, zone if zone and _decode_datetime(text, zone) == key else ""]


def _recipe(key: Any) -> tuple[Any, ...]:
    """The name and the arguments of what `_rebuild` can make the key from, if anything."""
    if isinstance(key, Enum):
        return "Enum", type(key).__module__, type(key).__qualname__, key.name
    match type(key).__module__.partition(".")[0], type(key).__name__:
        case "pandas", "NaTType" | "NAType" as name:
            return (name,)
        case "pandas", "Period":
            return "Period", key.ordinal, key.freqstr
        case "pandas", "Interval":
            return "Interval", key.left, key.right, key.closed
        case "pandas", "Timestamp":
            return "Timestamp", key.value, key.to_pydatetime(warn=False)
        case "pandas", "Timedelta":
            return "Timedelta", key.value
    return ()


def _rebuild(*recipe: Any) -> Any:
    """Imports nothing but pandas: an `Enum` is found only in a module that is already loaded."""
    match recipe:
        case "Enum", module, name, member:
            if isinstance(kind := vars(sys.modules[module])[name], EnumType):
                return kind.__members__[member]
        case ("NaTType",):
            return import_module("pandas").NaT
        case ("NAType",):
            return import_module("pandas").NA
        case "Period", ordinal, frequency:
            return import_module("pandas").Period(ordinal=ordinal, freq=frequency)
        case "Timestamp", nanoseconds, dt.datetime(tzinfo=zone):
            return import_module("pandas").Timestamp(nanoseconds, tz=zone)
        case "Interval" | "Timedelta" as name, *arguments:
            return getattr(import_module("pandas"), name)(*arguments)
    raise LookupError(recipe)


def _decode(stored: Any) -> Any:
    if stored is None or isinstance(stored, int | float | str):
        return stored
    tag, *parts = _as_list(stored)
    if tag in _FROM_IDS:
        return _FROM_IDS[tag](*map(_decode, parts))
    _require_text(*parts)
    return _FROM_TEXT[tag](*parts)


def _as_list(stored: Any) -> list[Any]:
    if not isinstance(stored, list):
        raise TypeError(f"expected a list, not {type(stored).__name__}")
    return stored


def _require_text(*parts: Any) -> None:
    if not all(isinstance(part, str) for part in parts):
        raise TypeError("expected text")


def _decode_object(class_name: str, representation: str, text: str, *recipe: Any) -> Any:
    _require_text(class_name, representation, text)
    with suppress(ImportError, *_DAMAGE):
        return _rebuild(*recipe)
    return StandInId(class_name, representation, text)


def _decode_datetime(text: str, zone: str) -> dt.datetime:
    """The stored instant, in its zone if this machine knows the zone and agrees on its offset."""
    moment = dt.datetime.fromisoformat(text)
    if zone:
        with suppress(LookupError, OSError, ValueError):
            for fold in (0, 1):
                in_zone = moment.replace(tzinfo=ZoneInfo(zone), fold=fold)
                if in_zone.utcoffset() == moment.utcoffset():
                    return in_zone
    return moment


def _decode_numpy_time(dtype: str, count: str) -> Any:
    if dtype.partition("[")[0] not in ("datetime64", "timedelta64") or "," in dtype:
        raise TypeError(f"{dtype!r} is not a type of time")
    return np.int64(count).view(dtype)


def _decode_path(system: str, text: str) -> PurePath:
    kind = {"posix": PurePosixPath, "windows": PureWindowsPath}[system]
    return Path(text) if isinstance(Path(), kind) else kind(text)


_FROM_IDS: dict[str, Callable[..., Any]] = {
    "tuple": lambda *parts: parts,
    "frozenset": lambda *parts: frozenset(parts),
    "fraction": lambda numerator, denominator: Fraction(numerator, denominator),
    "complex": complex,
    "object": _decode_object,
}
_FROM_TEXT: dict[str, Callable[..., Any]] = {
    "numpy": _decode_numpy_time,
    "bytes": bytes.fromhex,
    "uuid": UUID,
    "decimal": Decimal,
    "path": _decode_path,
    "datetime": _decode_datetime,
    "date": dt.date.fromisoformat,
    "time": dt.time.fromisoformat,
    "timedelta": lambda count: dt.timedelta(microseconds=int(count)),
}
