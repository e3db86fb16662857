"""Linear interpolation: between two values, and of whole series onto another length."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapeclust.series import SeriesSet, Timeline, Values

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
    """Every series at `length` points evenly spaced in time, from its first to its last."""
    timeline = series.timeline
    if series.layout.resample or not (timeline and timeline.uneven):
        timeline = None
    layout = replace(series.layout, resample=length)
    if isinstance(series.bounds, int) and series.bounds == length and timeline is None:
        return series.replace(layout=layout)

    starts, spans = series.offsets[:-1, None], series.lengths[:, None] - 1
    values = np.empty((len(series), length, layout.n_channels))
    rows_per_block = max(1, _BLOCK // values[0].size)
    for first in range(0, len(series), rows_per_block):
        rows = slice(first, first + rows_per_block)
        if timeline is None:
            whole, remainder = np.divmod(spans[rows] * np.arange(length), length - 1)
            share = remainder / (length - 1)
        else:
            whole, share = _by_time(timeline._replace(spans=timeline.spans[rows]), length)
        left = starts[rows] + whole
        right = left + (share > 0)
        values[rows] = between(series.values[left], series.values[right], share[..., None])
    return series.replace(
        values=values.reshape(-1, layout.n_channels), bounds=length, layout=layout
    )


def _by_time(timeline: Timeline, length: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """For each new point, the sample at or before it, and the share of the way to the next."""
    ticks, spans, *_ = timeline.in_rows()
    first, last = spans.T
    owners = np.repeat(np.arange(len(spans)), last + 1 - first)
    elapsed = (ticks - ticks[first][owners]).astype(np.float64)
    wanted = elapsed[last, None] * np.linspace(0, 1, length)
    # Complex numbers sort by their real part first, so one search serves all the series.
    before = np.searchsorted(owners + 1j * elapsed, owners[first, None] + 1j * wanted, "right") - 1
    interval = elapsed[np.minimum(before + 1, last[:, None])] - elapsed[before]
    return before - first[:, None], (wanted - elapsed[before]) / np.where(interval, interval, 1)
