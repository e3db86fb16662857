"""A fit applied to a Dask array, chunk by chunk and only when it is asked for."""

# mypy: allow-untyped-calls

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import dask.array as da
import numpy as np
from dask.delayed import delayed
from numpy.typing import DTypeLike, NDArray

from shapeclust.dask.reading import in_row_blocks, read_block
from shapeclust.methods.kshape import KShapeResult
from shapeclust.results import Result
from shapeclust.series import SeriesSet

_Fitted = TypeVar("_Fitted", bound=Result)

_ASSIGNMENT: dict[str, DTypeLike] = {
    "labels": np.int64,
    "distances": np.float64,
    "shifts": np.int64,
}


def predict_lazily(result: Result, X: da.Array) -> da.Array:
    return _map_rows(_predict, result, X, np.int64)


def assign_lazily(result: KShapeResult, X: da.Array) -> dict[str, Any]:
    """`labels`, `distances` and `shifts`, which share their tasks."""
    records = _map_rows(_assign, result, X, list(_ASSIGNMENT.items()))
    return {name: records[name] for name in _ASSIGNMENT}


def _predict(result: Result, series: SeriesSet) -> NDArray[Any]:
    return result.predict(series, n_threads=1, progress=False)


def _assign(result: KShapeResult, series: SeriesSet) -> NDArray[Any]:
    found = result.assign(series, n_threads=1, progress=False)
    records = np.empty(len(series), list(_ASSIGNMENT.items()))
    for name in _ASSIGNMENT:
        records[name] = getattr(found, name)
    return records


def _map_rows(
    apply: Callable[[_Fitted, SeriesSet], NDArray[Any]], result: _Fitted, X: da.Array, dtype: Any
) -> da.Array:
    mapped: da.Array = da.map_blocks(
        _on_chunk,
        in_row_blocks(X, X.chunks[0]),
        delayed(_model_of(result), traverse=False),
        apply=apply,
        drop_axis=list(range(1, X.ndim)),
        meta=np.empty(0, dtype),
        dtype=dtype,
    )
    return mapped


def _on_chunk(
    values: NDArray[Any],
    result: _Fitted,
    apply: Callable[[_Fitted, SeriesSet], NDArray[Any]],
    block_info: dict[Any, Any],
) -> NDArray[Any]:
    if len(values) == 0:
        return np.empty(0, block_info[None]["dtype"])
    first, _ = block_info[0]["array-location"][0]
    return apply(result, read_block(values, first))


def _model_of(result: Result) -> Result:
    """The result without what it says of its training series, which the workers do not need."""
    unused: dict[str, Any] = {"ids": None, "params": {**result.params, "sample_weight": None}}
    if isinstance(result, KShapeResult):
        unused |= {name: np.empty(0, dtype) for name, dtype in _ASSIGNMENT.items()}
    return replace(result, **unused)
