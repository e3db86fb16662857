"""`sample_weight`, as one number for each series."""

import datetime as dt
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapeclust.reading.arrays.numbers import as_array, as_floats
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
    elif hasattr(sample_weight, "iloc") and np.ndim(sample_weight) == 1:
        _check_index(sample_weight, series)
        sample_weight = _match(list(sample_weight.index), list(sample_weight), series)
    weights = as_array(sample_weight, "sample_weight")
    if weights.ndim != 1:
        raise (ValueError if weights.ndim else TypeError)(
            "sample_weight must be 1-D, with one number for each series, or a mapping from id to "
            f"number, not {type(sample_weight).__name__} of shape {weights.shape}."
        )
    return as_floats(weights, "sample_weight").astype(np.float64)


def _check_index(weights: Any, series: SeriesSet) -> None:
    """Refuse an index that may hold row numbers, where those would pair the wrong series."""
    index, ids = weights.index, np.arange(len(series)) if series.ids is None else series.ids
    counts_rows = index.tolist() == list(range(len(index)))
    if series.ids is None and not counts_rows:
        raise ValueError(
            "sample_weight has an index, but the series have no ids to match it with. Pass "
            "sample_weight.to_numpy() to go by position."
        )
    if index.name is not None or index.dtype.kind not in "iu" or index.tolist() == ids.tolist():
        return
    ids_are_a_column = series.layout.id_names not in (None, ("index",))
    is_a_column = counts_rows or weights.name is not None
    if is_a_column and (ids_are_a_column or (counts_rows and len(index) == len(ids))):
        raise ValueError(
            "sample_weight has an index that may hold row numbers or ids. Pass "
            "sample_weight.to_numpy() to go by position, or sample_weight.to_dict() to go by id."
        )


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
