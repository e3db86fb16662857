"""Arrays and lists of series, laid end to end. Missing values come out as NaN."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapeclust.ids import Ids
from shapeclust.reading.arrays.numbers import (
    NUMBER,
    as_array,
    as_floats,
    from_plain_lists,
    may_hold_masks,
)
from shapeclust.reading.options import Options
from shapeclust.series import Layout, SeriesSet, Values, bounds_of, describe

PLAIN = Layout()
_SHAPES = "(n, length), (n, length, channels), or a list or dict of series"


@lru_cache(maxsize=64)
def channel_layout(n_channels: int, names: tuple[str, ...] | None = None) -> Layout:
    """The layout of input with a channel axis. Cached, since small calls feel its cost."""
    return Layout(n_channels, has_channels=True, channel_names=names)


def named_after(items: Sequence[Any], layout: Layout) -> Layout:
    """The layout with the name that these pandas or xarray objects share as its one channel's."""
    name, *others = {item.name for item in items}
    return layout if others or type(name) is not str else replace(layout, channel_names=(name,))


def from_array(array: NDArray[Any], name: str, options: Options) -> SeriesSet:
    """Read an array, without a copy if it is already laid out as the core needs."""
    if array.ndim == 1 and options.window:
        array = array[None]
    if array.size and array.ndim not in (2, 3):
        found = f"is 1-D (pass [{name}] for one series)" if array.ndim == 1 else "has more axes"
        raise ValueError(f"{name} {found}: its shape must be {_SHAPES}, not {array.shape}.")
    if options.time_axis is not None and array.ndim > 1:
        array = np.moveaxis(array, options.time_axis_among(array.ndim), 1)
    if array.size == 0:
        lacking = "values" if len(array) else "series"
        raise ValueError(f"{name} has no {lacking}: its shape is {array.shape}.")
    layout = PLAIN if array.ndim == 2 else channel_layout(array.shape[2])
    return SeriesSet(as_floats(array, name).reshape(-1, layout.n_channels), array.shape[1], layout)


def one_series(data: Any, subject: str) -> Values:
    """The 1-D or 2-D values of one series."""
    array = as_array(data, subject)
    if array.ndim == 0 or isinstance(data, SeriesSet):
        raise TypeError(f"{subject} must be an array or list, not {type(data).__name__}.")
    if array.ndim > 2:
        raise ValueError(f"{subject} has shape {array.shape}, not (length,) or (length, channels).")
    if array.size == 0:
        raise ValueError(f"{subject} has no values.")
    return as_floats(array, subject)


def from_list(items: Sequence[Any], ids: Ids | None, name: str, options: Options) -> SeriesSet:
    """Read series of any lengths."""
    if len(items) == 0 or isinstance(items[0], NUMBER):
        return from_array(as_array(items, name), name, options)
    joined = _join_plain(items) if options.time_axis in (None, 1) else None
    if joined is None:
        items = [one_series(item, f"{name}: {describe(ids, i)}") for i, item in enumerate(items)]
        time_axis = options.time_axis_among(items[0].ndim + 1)
        if time_axis == 0:
            if ids is not None or len({item.shape for item in items}) > 1:
                options.refuse("time_axis", because=f"each item of {name} is a series")
            return from_array(np.stack(items), name, options)
        items = [item.T for item in items] if time_axis == 2 else items
        for i, item in enumerate(items):
            if item.shape[1:] != items[0].shape[1:]:
                raise ValueError(
                    f"{name}: {describe(ids, i)} has shape {item.shape} and {describe(ids, 0)} has "
                    f"{items[0].shape}, but all need the same channels. If each is (channels, "
                    "length), use as_series(X, time_axis=2)."
                )
        joined = np.concatenate(items)
    layout = PLAIN if joined.ndim == 1 else channel_layout(joined.shape[1])
    lengths = np.fromiter(map(len, items), dtype=np.int64, count=len(items))
    values = as_floats(joined, name).reshape(-1, layout.n_channels)
    return SeriesSet(values, bounds_of(lengths), layout, ids)


def _join_plain(items: Sequence[Any]) -> NDArray[Any] | None:
    """Join well-formed arrays or lists in one call. `None` if some item needs a closer look."""
    kinds = set(map(type, items))
    joined: Any = from_plain_lists(items) if kinds <= {list, tuple} else None
    plain = kinds <= {np.ndarray, list, tuple}
    if joined is None and plain and (kinds == {np.ndarray} or not may_hold_masks([items])):
        with suppress(TypeError, ValueError):
            joined = np.concatenate(items)
    if joined is None:
        return None
    well_formed = joined.dtype.kind in "biuf" and joined.ndim <= 2 and joined.size > 0
    return joined if well_formed and all(map(len, items)) else None
