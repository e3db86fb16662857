"""`sample_weight`, as one number for each series."""

from __future__ import annotations

import datetime as dt
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapeclust.reading.arrays import as_floats
from shapeclust.series import SeriesSet


def read_weights(sample_weight: Any, series: SeriesSet) -> NDArray[np.float64] | None:
    """Weights in the order of the series. The core checks their number and their values.

    A mapping or a pandas `Series` is matched by id, and may hold other ids too, such as those of
    dropped series. Series without ids go by their row numbers.
    """
    if sample_weight is None:
        return None
    if isinstance(sample_weight, Mapping):
        sample_weight = _match(list(sample_weight), list(sample_weight.values()), series)
    elif hasattr(sample_weight, "keys") and np.ndim(sample_weight) == 1:
        keys = list(sample_weight.keys())
        if series.ids is None and keys != list(range(len(keys))):
            # The index of a shuffled table would pass for row numbers, and pair the wrong rows.
            raise ValueError(
                "sample_weight has an index, but the series have no ids to match it with. Pass "
                "sample_weight.to_numpy() to go by position."
            )
        sample_weight = _match(keys, list(sample_weight), series)

    try:
        weights = np.asanyarray(sample_weight)
    except ValueError:
        raise ValueError("sample_weight must be 1-D, with one number for each series.") from None
    if weights.ndim == 0:
        raise TypeError(
            "sample_weight must be one number for each series, or a mapping from id to number, "
            f"not {type(sample_weight).__name__}."
        )
    if weights.ndim > 1:
        raise ValueError(f"sample_weight must be 1-D, but has shape {weights.shape}.")
    return as_floats(weights, "sample_weight").astype(np.float64)


def _match(keys: list[Any], weights: list[Any], series: SeriesSet) -> list[Any]:
    ids = list(map(_comparable, range(len(series)) if series.ids is None else series.ids))
    keys = list(map(_comparable, keys))
    if keys == ids:
        return weights
    by_id = dict(zip(keys, weights, strict=True))
    if len(by_id) < len(keys):
        raise ValueError("sample_weight has an id twice. Give each id one weight.")
    for index, key in enumerate(ids):
        if key not in by_id:
            raise ValueError(
                f"sample_weight has no weight for {series.describe(index)}. Add one, or pass an "
                "array to go by position."
            )
    return [by_id[key] for key in ids]


def _comparable(key: Any) -> Any:
    """A key that hashes the same whichever library's date or time it was."""
    if isinstance(key, tuple):
        return tuple(map(_comparable, key))
    if isinstance(key, dt.datetime) and key.tzinfo is not None:
        return key.astimezone(dt.UTC)
    if isinstance(key, dt.date | np.datetime64):
        return np.array(key, dtype="datetime64[us]").item()
    return key
