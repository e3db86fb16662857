"""Dask arrays as input: what is checked at once, and how a block is read when its turn comes."""

# mypy: allow-untyped-calls

from __future__ import annotations

import sys
from typing import Any

import dask.array as da
import numpy as np
from dask.highlevelgraph import HighLevelGraph
from dask.local import get_sync
from numpy.typing import NDArray

from shapeclust.reading import read, read_rows, read_weights
from shapeclust.series import Layout, SeriesSet

_HEAVIEST = 1e250


def read_lazily(X: Any, like: Layout | None = None) -> tuple[da.Array, Layout]:
    """`X` with known chunks, and its layout. Its shape and type are checked, not yet its values."""
    if not isinstance(X, da.Array):
        raise TypeError(
            f"X must be a Dask array, not {type(X).__name__}. Make one with dask.array.from_zarr "
            "or from_array, or use the calls of shapeclust itself."
        )
    X = _with_known_chunks(_with_sources_cut(X))
    if X.ndim not in (2, 3) or X.size == 0:
        raise ValueError(
            f"X has shape {X.shape}, but must be (n, length) or (n, length, channels), with none "
            "of these 0."
        )
    return X, read(np.zeros((1, *X.shape[1:]), X.dtype), "X", like and like.bare).layout


def read_block(values: NDArray[Any], first: int) -> SeriesSet:
    """The rows of `X` from `first` on. Their ids are their row numbers, for errors to name."""
    return read_rows(values, first).replace(ids=np.arange(first, first + len(values)))


def weights_for(sample_weight: Any, n_series: int) -> da.Array | NDArray[np.float64] | None:
    """One weight for each series. A Dask array stays lazy."""
    weights: da.Array | NDArray[np.float64] | None
    if isinstance(sample_weight, da.Array):
        weights = _with_known_chunks(sample_weight)
        if weights.ndim != 1:
            raise ValueError(f"sample_weight must be 1-D, but has shape {weights.shape}.")
    else:
        as_many_series = SeriesSet(np.broadcast_to(0.0, (n_series, 1)), 1, Layout())
        weights = read_weights(sample_weight, as_many_series)
    if weights is not None and len(weights) != n_series:
        raise ValueError(
            f"sample_weight: has {len(weights)} weights for {n_series} series. Give one for each."
        )
    return weights


def read_block_weights(values: NDArray[Any], first: int) -> NDArray[np.float64]:
    """The weights from `first` on. The core would count a faulty one from the block's start."""
    weights = read_weights(values, SeriesSet(np.zeros((1, 1)), 1, Layout()))
    assert weights is not None
    for index in np.flatnonzero(~((weights >= 0) & (weights <= _HEAVIEST))):
        raise ValueError(
            f"sample_weight: weight {first + index} is {weights[index]}. Weights must be from 0 "
            f"to {_HEAVIEST}."
        )
    return weights


def in_row_blocks(array: da.Array, sizes: tuple[int, ...]) -> da.Array:
    """The array in chunks of so many whole rows, each put together from its own pieces alone."""
    chunks = (sizes, *((size,) for size in array.shape[1:]))
    blocks: da.Array = array.rechunk(chunks, method="tasks", threshold=sys.maxsize)
    return blocks


def _with_sources_cut(array: da.Array) -> da.Array:
    """The same array, with each memory map in its graph replaced by a view for each chunk.

    `da.from_array` does that for a plain array only. A memory map goes whole to every worker
    that needs any part of it.
    """
    layers, needs = dict(array.dask.layers), dict(array.dask.dependencies)
    for name in array.dask.layers:
        source = f"original-{name}"
        if needs.get(name) == {source} and isinstance(layers[source].get(source), np.ndarray):
            keys, tasks = list(layers[name]), {**layers.pop(source), **layers[name]}
            layers[name], needs[name] = dict(zip(keys, get_sync(tasks, keys), strict=True)), set()
            del needs[source]
    return da.Array(HighLevelGraph(layers, needs), array.name, array.chunks, meta=array)


def _with_known_chunks(array: da.Array) -> da.Array:
    if np.isnan(array.shape).any():
        array = array.copy().compute_chunk_sizes()
    return array
