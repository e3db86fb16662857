"""Other views of a series than its values, each of which has its own nearest neighbours."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from shapeclust.extras import requires
from shapeclust.series import SeriesSet, Values, bounds_of

with requires("sklearn"):
    from scipy.ndimage import uniform_filter1d

Block: TypeAlias = Values
"""Series of one length: `(count, length, channels)`."""

_WINDOW_SHARE = 0.05

_FLAT = 1e-5
"""A view that varies by less than this share of its series' deviation is rounding, as the steps
of a ramp are. It allows for values that were rounded to `float32` or have a large offset."""


def views(normalized: SeriesSet, circular: bool) -> Iterator[tuple[NDArray[np.int64], SeriesSet]]:
    """The trend, the steps and the activity of z-normalised series.

    Each view comes with the positions of its series, for it leaves out those that are flat in it.
    """
    window = max(2, round(_WINDOW_SHARE * float(np.median(normalized.lengths))))

    def trend(block: Block) -> Block:
        mode = "wrap" if circular else "nearest"
        return np.asarray(uniform_filter1d(block, window, axis=1, mode=mode))

    def steps(block: Block) -> Block:
        return np.roll(block, -1, axis=1) - block if circular else np.diff(block, axis=1)

    def activity(block: Block) -> Block:
        return trend(np.abs(steps(block)))

    for transform in (trend, steps, activity):
        yield _apply(transform, normalized)


def _apply(
    transform: Callable[[Block], Block], series: SeriesSet
) -> tuple[NDArray[np.int64], SeriesSet]:
    channels, given = series.layout.n_channels, series.lengths
    positions, values, lengths = [], [], []
    for length in np.unique(given):
        rows = np.flatnonzero(given == length)
        block = transform(series[rows].values.reshape(len(rows), length, channels))
        varies = np.ptp(block, axis=1, keepdims=True) > _FLAT
        block *= varies
        kept = np.flatnonzero(varies.any(axis=(1, 2)))
        positions.append(rows[kept])
        values.append(block[kept].reshape(-1, channels))
        lengths.append(np.full(len(kept), block.shape[1]))
    view = SeriesSet(np.concatenate(values), bounds_of(np.concatenate(lengths)), series.layout)
    return np.concatenate(positions), view
