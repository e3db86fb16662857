"""What a fit says of each series, kept by the client so that it outlives the cluster and `X`."""

# mypy: allow-untyped-calls

from __future__ import annotations

from collections.abc import Iterable
from itertools import accumulate, pairwise
from tempfile import TemporaryFile
from typing import Any, NoReturn
from uuid import uuid4

import dask.array as da
import numpy as np
from numpy.typing import DTypeLike, NDArray

_MOST_SERIES_IN_MEMORY = 10_000_000


def joined(parts: Iterable[NDArray[Any]], n_series: int) -> NDArray[Any]:
    """The parts as one array: in memory, or for very many series in a temporary file."""
    if n_series <= _MOST_SERIES_IN_MEMORY:
        return np.concatenate(list(parts))
    with TemporaryFile() as file:
        # Not written through the map, where a full disk would be a crash.
        for part in parts:
            file.write(part.tobytes())
        file.flush()
        return np.asarray(np.memmap(file, part.dtype, "r"))


class FrozenArray(da.Array):
    """A read-only Dask array over values that are already here, so reading it needs no cluster."""

    _values: NDArray[Any]

    @classmethod
    def of(cls, values: NDArray[Any], chunks: tuple[int, ...]) -> FrozenArray:
        values.flags.writeable = False
        name, bounds = f"frozen-{uuid4().hex}", pairwise(accumulate(chunks, initial=0))
        # `da.from_array` would copy a file into memory.
        graph = {(name, index): values[start:end] for index, (start, end) in enumerate(bounds)}
        frozen = cls(graph, name, (chunks,), values.dtype)
        frozen._values = values
        return frozen

    def compute(self, **_: Any) -> NDArray[Any]:
        return self._values.copy()

    def __array__(
        self, dtype: DTypeLike | None = None, copy: bool | None = None, **_: Any
    ) -> NDArray[Any]:
        return np.array(self._values, dtype, copy=copy is not False)

    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        raise ValueError("The arrays of a result are read-only. Change a .copy() instead.")
