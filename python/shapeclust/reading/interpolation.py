"""Linear interpolation, across gaps and onto another length."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from shapeclust.series import SeriesSet, Values

_BLOCK = 1 << 15  # Output values computed at a time, so that temporaries stay in cache.


def between(left: Values, right: Values, share: NDArray[np.float64]) -> NDArray[np.float64]:
    """The point `share` of the way from `left` to `right`.

    `right - left` could overflow, so the ends are weighted. Clipping then undoes the rounding that
    would give a constant series a shape.
    """
    with np.errstate(over="ignore", under="ignore"):
        point: NDArray[np.float64] = left * (1 - share) + right * share
    return np.clip(point, np.minimum(left, right), np.maximum(left, right), out=point)


def resampled(series: SeriesSet, length: int) -> SeriesSet:
    """Every series stretched to `length` points, its first and last kept as they are."""
    layout = replace(series.layout, resample=length)
    if isinstance(series.bounds, int) and series.bounds == length:
        return SeriesSet(series.values, length, layout, series.ids, series.dropped)

    starts, spans = series.offsets[:-1, None], series.lengths[:, None] - 1
    values = np.empty((len(series), length, layout.n_channels))
    rows_per_block = max(1, _BLOCK // values[0].size)
    for first in range(0, len(series), rows_per_block):
        rows = slice(first, first + rows_per_block)
        whole, remainder = np.divmod(spans[rows] * np.arange(length), length - 1)
        left = starts[rows] + whole
        right = left + (remainder > 0)
        share = remainder[..., None] / (length - 1)
        values[rows] = between(series.values[left], series.values[right], share)
    return SeriesSet(
        values.reshape(-1, layout.n_channels), length, layout, series.ids, series.dropped
    )
