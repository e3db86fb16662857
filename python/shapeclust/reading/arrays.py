"""Arrays, lists and dicts of series, laid end to end. Missing values come out as NaN."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapeclust.ids import Ids, as_ids
from shapeclust.reading.options import Options
from shapeclust.series import Layout, SeriesSet, Values, bounds_of, describe

PLAIN = Layout()
_NOT_NUMBERS = {"c": "complex values", "U": "text", "S": "text", "T": "text", "M": "dates"}
_SHAPES = "(n, length), (n, length, channels), or a list or dict of series"


def is_table(data: object) -> bool:
    """Whether `data` is a data frame, eager or lazy."""
    if not hasattr(type(data), "columns"):  # Spares everything else the import of narwhals.
        return False
    from shapeclust.reading import table

    return table.is_frame(data)


def from_collection(data: Any, name: str, options: Options) -> SeriesSet:
    """Read anything that is not a table."""
    if isinstance(data, Mapping):
        return _from_list(list(data.values()), as_ids(data.keys()), name, options)
    if isinstance(data, Sequence) and not isinstance(data, str | bytes | memoryview):
        return _from_list(data, None, name, options)
    try:
        array = np.asanyarray(data)
    except ValueError as error:  # Such as a pandas `groupby`, whose items are pairs.
        raise _wrong_type_error(data, name) from error
    if array.ndim == 0:
        raise _wrong_type_error(data, name)
    if array.ndim == 1 and array.dtype == object:
        # A column of series, as `groupby(...).agg(list)` makes. In pandas, its keys are the ids.
        ids = as_ids(data.keys()) if hasattr(data, "keys") else None
        return _from_list(list(array), ids, name, options)
    return from_array(array, name, options)


def from_array(array: NDArray[Any], name: str, options: Options) -> SeriesSet:
    """Read a 2-D or 3-D array, without a copy if it is already laid out as the core needs."""
    if array.ndim == 1 and array.size:
        raise _one_series_error(name)
    if array.ndim > 3:
        raise ValueError(f"{name} has shape {array.shape}, but must be {_SHAPES}.")
    if options.time_axis is not None and array.ndim > 1:
        array = np.moveaxis(array, options.time_axis_among(array.ndim), 1)
    if array.size == 0:
        lacking = "values" if len(array) else "series"
        raise ValueError(f"{name} has no {lacking}: its shape is {array.shape}.")
    layout = PLAIN if array.ndim == 2 else channel_layout(array.shape[2])
    return SeriesSet(as_floats(array, name).reshape(-1, layout.n_channels), array.shape[1], layout)


def one_series(data: Any, subject: str) -> tuple[Values, tuple[str, ...] | None]:
    """The 1-D or 2-D values of one series and, if it is a table, the names of its channels."""
    if is_table(data):
        from shapeclust.reading import wide

        return wide.as_channels(data, subject)
    try:
        array = np.asanyarray(data)
    except ValueError:
        raise ValueError(f"{subject} has rows of unequal length; pad them with NaN.") from None
    if array.ndim == 0:
        raise TypeError(f"{subject} must be an array or list, not {type(data).__name__}.")
    if array.ndim > 2:
        raise ValueError(
            f"{subject} has shape {array.shape}, but a series is (length,) or (length, channels)."
        )
    if array.size == 0:
        raise ValueError(f"{subject} has no values.")
    return as_floats(array, subject), None


@lru_cache(maxsize=64)
def channel_layout(n_channels: int, names: tuple[str, ...] | None = None) -> Layout:
    """The layout of input with a channel axis. Cached, since small calls feel its cost."""
    return Layout(n_channels, has_channels=True, channel_names=names)


def is_borrowable(array: NDArray[Any]) -> bool:
    """Whether the core can take the memory of an array as it is."""
    dtype, flags = array.dtype, array.flags
    return dtype.char in "df" and dtype.isnative and flags.c_contiguous and flags.aligned


def as_floats(array: NDArray[Any], subject: str) -> Values:
    """The same numbers as aligned, native, C-ordered floats, with NaN for what is missing."""
    if type(array) is not np.ndarray:
        # Asking for the attribute spares every other array the import of `numpy.ma`.
        mask = getattr(array, "mask", None)
        array = np.asarray(array)
        if mask is not None and array.dtype.kind in "biufO":
            array = np.where(mask, np.nan, array)
    dtype = array.dtype
    if is_borrowable(array):
        return array
    if dtype.kind == "O":
        return _objects_as_floats(array, subject)
    if dtype.kind not in "biuf":
        found = _NOT_NUMBERS.get(dtype.kind, f"values of type {dtype}")
        raise TypeError(f"{subject} holds {found}. Convert to real numbers first.")
    with np.errstate(over="ignore"):  # What is too large becomes infinite, and is reported as such.
        return array.astype(np.float32 if dtype.char == "f" else np.float64, order="C")


def _objects_as_floats(array: NDArray[Any], subject: str) -> Values:
    # NumPy would parse text and drop imaginary parts, so look at the types first.
    kinds = set(map(type, array.flat))
    missing = {kind for kind in kinds if kind.__name__ in ("NoneType", "NAType", "MaskedConstant")}
    others = {kind for kind in kinds - missing if not issubclass(kind, Real | Decimal | np.bool_)}
    if others:
        example = next(item for item in array.flat if type(item) in others)
        found = "text" if isinstance(example, str | bytes) else f"{type(example).__name__} values"
        raise TypeError(
            f"{subject} holds {found} ({example!r:.40}). Convert to real numbers first."
        )
    numbers = (np.nan if type(item) in missing else item for item in array.flat)
    try:
        return np.fromiter(numbers, dtype=np.float64, count=array.size).reshape(array.shape)
    except OverflowError:
        raise ValueError(f"{subject} holds a number too large for float64. Rescale it.") from None


def _from_list(items: Sequence[Any], ids: Ids | None, name: str, options: Options) -> SeriesSet:
    if len(items) == 0:
        raise ValueError(f"{name} has no series.")
    if isinstance(items[0], Real | Decimal | np.bool_):
        raise _one_series_error(name)

    channel_names = None
    joined = _join_plain(items) if options.time_axis in (None, 1) else None
    if joined is None:
        items, channel_names = _convert_each(items, ids, name)
        time_axis = options.time_axis_among(items[0].ndim + 1)
        if time_axis == 0:
            if ids is not None or len({item.shape for item in items}) > 1:
                options.refuse("time_axis", because=f"each item of {name} is a series")
            return from_array(np.stack(items), name, options)
        if time_axis == 2:
            items, channel_names = [item.T for item in items], None
        _check_same_channels(items, ids, name)
        joined = np.concatenate(items)

    layout = PLAIN if joined.ndim == 1 else channel_layout(joined.shape[1], channel_names)
    lengths = np.fromiter(map(len, items), dtype=np.int64, count=len(items))
    values = as_floats(joined, name).reshape(-1, layout.n_channels)
    return SeriesSet(values, bounds_of(lengths), layout, ids)


def _join_plain(items: Sequence[Any]) -> NDArray[Any] | None:
    """Join well-formed arrays or lists in one call. `None` if some item needs a closer look."""
    if not set(map(type, items)) <= {np.ndarray, list, tuple}:
        return None
    try:
        joined: NDArray[Any] = np.concatenate(items)
    except (TypeError, ValueError):
        return None
    well_formed = joined.dtype.kind in "biuf" and joined.ndim <= 2 and joined.size > 0
    return joined if well_formed and all(map(len, items)) else None


def _convert_each(
    items: Sequence[Any], ids: Ids | None, name: str
) -> tuple[list[Values], tuple[str, ...] | None]:
    read = [one_series(item, f"{name}: {describe(ids, i)}") for i, item in enumerate(items)]
    first_names = read[0][1]
    for i, (_, names) in enumerate(read):
        if names != first_names:
            raise ValueError(
                f"{name}: {describe(ids, i)} has the columns {names}, but {describe(ids, 0)} has "
                f"{first_names}. Give every series the same columns in the same order."
            )
    return [values for values, _ in read], first_names


def _check_same_channels(items: Sequence[Values], ids: Ids | None, name: str) -> None:
    for i, item in enumerate(items):
        if item.shape[1:] != items[0].shape[1:]:
            raise ValueError(
                f"{name}: {describe(ids, i)} has shape {item.shape} and {describe(ids, 0)} has "
                f"{items[0].shape}, but all need the same channels. If each is (channels, length), "
                "use as_series(..., time_axis=2)."
            )


def _wrong_type_error(data: Any, name: str) -> TypeError:
    return TypeError(
        f"{name} must be an array, a table, or a list or dict of series, not {type(data).__name__}."
    )


def _one_series_error(name: str) -> ValueError:
    return ValueError(
        f"{name} is 1-D, but must be {_SHAPES}. For a single series, pass [{name}] instead."
    )
