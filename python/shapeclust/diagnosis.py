"""Warnings about results that are valid, and yet unlikely to be what the user wanted."""

from __future__ import annotations

import sys
import warnings
from types import FrameType

import numpy as np
from numpy.typing import NDArray

from shapeclust.ids import format_id
from shapeclust.series import SeriesSet


def warn_of_dropped(series: SeriesSet) -> None:
    if series.dropped:
        # They are listed by kind of reason, so the middle one has the commonest.
        example = series.dropped[(len(series.dropped) - 1) // 2]
        warn(
            f"Dropped {len(series.dropped)} of {len(series) + len(series.dropped)} series, such as "
            f"series {format_id(example.id)} ({example.reason}). See .dropped for all of them."
        )


def warn_of_missing_clusters(sizes: NDArray[np.int64]) -> None:
    if (found := np.count_nonzero(sizes)) < len(sizes):
        warn(
            f"Found {found} of the {len(sizes)} clusters asked for: the series have too few "
            "distinct shapes. Lower n_clusters."
        )


def warn(message: str) -> None:
    """Warn at the first line outside this package."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__", "").startswith("shapeclust."):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, stacklevel=level)
