"""A set of series that is gone through several times, and may be too large to hold."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from shapeclust.series import SeriesSet, bounds_of, concatenate


class Blocks:
    """Input that `read` gives whole is read once. Any other is read again for each pass."""

    def __init__(self, read: Callable[[], Iterator[SeriesSet]]) -> None:
        self._read = read
        self._whole: SeriesSet | None = None

    def __iter__(self) -> Iterator[tuple[slice, SeriesSet]]:
        """Each block as it is read, with its rows in the whole set."""
        first = 0
        for block in self._read() if self._whole is None else [self._whole]:
            yield slice(first, first + len(block)), block
            first += len(block)
        self._whole = block if len(block) == first else None

    def in_parts(self, size: int) -> Iterator[tuple[slice, SeriesSet]]:
        for rows, block in self:
            yield from parts_of(block, size, rows.start)

    def take(self, rows: NDArray[np.int64]) -> SeriesSet:
        """A copy of the series at these positions, which must rise."""
        parts = [
            block[rows[slice(*np.searchsorted(rows, [span.start, span.stop]))] - span.start]
            for span, block in self
        ]
        return parts[0] if len(parts) == 1 else concatenate([part for part in parts if len(part)])


def parts_of(series: SeriesSet, size: int, start: int = 0) -> Iterator[tuple[slice, SeriesSet]]:
    """Views of at most `size` series, without their ids, and their rows as counted from `start`."""
    offsets = series.offsets
    for first in range(0, len(series), size):
        ends = offsets[first : first + size + 1]
        bounds = series.bounds if isinstance(series.bounds, int) else bounds_of(np.diff(ends))
        part = SeriesSet(series.values[ends[0] : ends[-1]], bounds, series.layout)
        yield slice(start + first, start + first + len(part)), part


def members_of(labels: NDArray[np.int64], k: int) -> list[NDArray[np.int64]]:
    """The positions of each cluster's members, in rising order."""
    from_zero = (labels + 1).astype(np.min_scalar_type(k))  # Short integers sort in linear time.
    ends = np.cumsum(np.bincount(from_zero, minlength=k + 1))
    return np.split(np.argsort(from_zero, kind="stable"), ends[:-1])[1:]
