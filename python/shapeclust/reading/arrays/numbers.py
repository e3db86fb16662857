"""Values of any type as floats, with NaN for whatever is missing or masked."""

import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapeclust.series import Values

NUMBER = Real | Decimal | np.bool_
MISSING = ("NoneType", "NAType", "NaTType", "MaskedConstant")
"""The types of missing values. Their names spare the import of pandas and `numpy.ma`."""
_NOT_NUMBERS = {"c": "complex values", "U": "text", "S": "text", "T": "text", "M": "dates"}
_NUMERAL = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*", re.IGNORECASE)
_BLOCK = 1 << 16  # Values checked at a time, so that a huge input needs no huge mask.


def is_missing(item: Any) -> bool:
    """Whether one cell holds nothing."""
    return type(item).__name__ in MISSING or (isinstance(item, float) and item != item)


def is_borrowable(array: NDArray[Any]) -> bool:
    """Whether the core can take the memory of an array as it is."""
    dtype, flags = array.dtype, array.flags
    return dtype.char in "df" and dtype.isnative and flags.c_contiguous and flags.aligned


def all_finite(values: Values) -> bool:
    """Whether a C-ordered array is free of NaN and infinity."""
    if values.size <= _BLOCK:
        return 0 not in np.isfinite(values).tobytes()  # A third of the cost of `.all()`.
    flat = values.reshape(-1)
    return all(all_finite(flat[start : start + _BLOCK]) for start in range(0, len(flat), _BLOCK))


def may_hold_masks(lists: list[Any]) -> bool:
    """Whether lists hold, at any depth, a masked or lazy array, whose mask NumPy would drop."""
    kinds = set(map(type, chain.from_iterable(lists)))
    if any(hasattr(kind, "recordmask") or hasattr(kind, "compute") for kind in kinds):
        return True
    inner = (item for item in chain.from_iterable(lists) if type(item) in (list, tuple))
    return bool(kinds & {list, tuple}) and may_hold_masks(list(inner))


def from_plain_lists(lists: Sequence[Any]) -> Values | None:
    """Lists of Python's own numbers, or of rows of them, end to end; `None` for anything else."""
    with suppress(TypeError, ValueError, OverflowError, IndexError), np.errstate(all="ignore"):
        shape = (-1, len(lists[0][0])) if type(lists[0][0]) in (list, tuple) else (-1,)
        if len(shape) == 2:
            lists = list(chain.from_iterable(lists))
            if set(map(type, lists)) - {list, tuple} or set(map(len, lists)) != {shape[-1]}:
                return None
        # A sum shows text, `None` or a mask several times faster than the types of its terms do.
        if type(lists[0][0]) in (float, int) and type(sum(map(sum, lists))) in (float, int):
            return np.fromiter(chain.from_iterable(lists), np.float64).reshape(shape)
    return None


def as_array(data: Any, subject: str) -> NDArray[Any]:
    """`np.asarray`, but with NaN for what is masked, however deep in lists or lazy it is."""
    if type(data) in (list, tuple) and may_hold_masks([data]):
        data = [as_array(item, subject) for item in data]
    try:
        array = np.asanyarray(data.compute() if hasattr(data, "__dask_graph__") else data)
    except ValueError:
        raise ValueError(f"{subject} has rows of unequal length; pad them with NaN.") from None
    if hasattr(array, "mask") and array.dtype.kind in "biufO":
        return np.where(array.mask, np.nan, np.asarray(array))
    return np.asarray(array)


def as_floats(array: NDArray[Any], subject: str) -> Values:
    """The same numbers as aligned, native, C-ordered floats."""
    if type(array) is not np.ndarray:
        array = as_array(array, subject)
    if is_borrowable(array):
        return array
    if array.dtype.kind == "O":
        return _objects_as_floats(array, subject)
    if array.dtype.kind not in "biuf":
        found = _NOT_NUMBERS.get(array.dtype.kind, f"values of type {array.dtype}")
        raise TypeError(f"{subject} holds {found}. Convert to real numbers first.")
    with np.errstate(over="ignore"):  # What is too large becomes infinite, and is reported as such.
        return array.astype(np.float32 if array.dtype.char == "f" else np.float64, order="C")


def _objects_as_floats(array: NDArray[Any], subject: str) -> Values:
    # NumPy would parse text and drop imaginary parts, so look at the types first.
    kinds = set(map(type, array.flat))
    missing = {kind for kind in kinds if kind.__name__ in MISSING}
    if others := {kind for kind in kinds - missing if not issubclass(kind, NUMBER)}:
        strays = [item for item in array.flat if type(item) in others]
        # In a column read as text, the culprit is the cell that is no numeral.
        item = next((item for item in strays if not _NUMERAL.fullmatch(str(item))), strays[0])
        found = "text" if isinstance(item, str | bytes) else f"{type(item).__name__} values"
        fix = "Convert to real numbers first, with NaN or null for what is missing."
        raise TypeError(f"{subject} holds {found} ({item!r:.40}). {fix}")
    numbers = (np.nan if type(item) in missing else item for item in array.flat)
    try:
        return np.fromiter(numbers, dtype=np.float64, count=array.size).reshape(array.shape)
    except OverflowError:
        raise ValueError(f"{subject} holds a number too large for float64. Rescale it.") from None
