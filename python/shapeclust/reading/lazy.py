"""A Dask array, read on this machine without ever holding all of it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import numpy as np

from shapeclust.reading import read_rows
from shapeclust.series import Layout, SeriesSet

_LEAST_VALUES = 1 << 22
"""Small chunks are fetched together, up to this many values, to repay a call of the scheduler."""


def is_lazy(X: Any) -> bool:
    """Whether `X` is a Dask array, which may be too large to read whole."""
    return hasattr(X, "__dask_graph__") and hasattr(X, "chunks")


def read_lazy_blocks(X: Any, name: str, like: Layout) -> Iterator[SeriesSet]:
    """The series, a few whole chunks of rows at a time."""
    X = X.copy().compute_chunk_sizes() if np.isnan(X.shape).any() else X
    first, least = 0, _LEAST_VALUES // max(1, math.prod(X.shape[1:]))
    for end in accumulate(X.chunks[0]):
        if end - first > least and end < len(X):
            yield read_rows(X[first:end].compute(), first, name, like)
            first = end
    yield read_rows(X[first:].compute(), first, name, like)
