"""A fit applied to a Dask array, chunk by chunk and only when it is asked for."""

# mypy: allow-untyped-calls

from __future__ import annotations

from dataclasses import replace
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import delayed
from numpy.typing import NDArray

from shapeclust.dask.reading import in_row_blocks, read_block
from shapeclust.methods.kshape import KShapeResult
from shapeclust.results import Result


def predict_lazily(result: Result, X: da.Array) -> da.Array:
    labels: da.Array = da.map_blocks(
        _predict,
        in_row_blocks(X, X.chunks[0]),
        delayed(_model_of(result), traverse=False),
        drop_axis=list(range(1, X.ndim)),
        meta=np.empty(0, np.int64),
        dtype=np.int64,
    )
    return labels


def _predict(values: NDArray[Any], result: Result, block_info: dict[Any, Any]) -> NDArray[Any]:
    if len(values) == 0:
        return np.empty(0, np.int64)
    first, _ = block_info[0]["array-location"][0]
    return result.predict(read_block(values, first), n_threads=1, progress=False)


def _model_of(result: Result) -> Result:
    """The result without what it says of its training series, which the workers do not need."""
    unused: dict[str, Any] = {"ids": None, "params": {**result.params, "sample_weight": None}}
    if isinstance(result, KShapeResult):
        unused |= {name: np.empty(0, np.int64) for name in ("labels", "distances", "shifts")}
    return replace(result, **unused)
