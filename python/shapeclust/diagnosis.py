"""Warnings about results that are valid, and yet unlikely to be what the user wanted."""

from __future__ import annotations

import sys
import warnings
from types import FrameType

import numpy as np
from numpy.typing import NDArray

from shapeclust import _core
from shapeclust.ids import format_id
from shapeclust.series import SeriesSet

_UNRELATED = 0.01
"""A kernel below this says next to nothing."""

_INDISTINGUISHABLE = 0.999


def warn_of_dropped(series: SeriesSet) -> None:
    if series.dropped:
        # They are listed by kind of reason, so the middle one has the commonest.
        example = series.dropped[(len(series.dropped) - 1) // 2]
        _warn(
            f"Dropped {len(series.dropped)} of {len(series) + len(series.dropped)} series, such as "
            f"series {format_id(example.id)} ({example.reason}). See .dropped for all of them."
        )


def warn_of_missing_clusters(sizes: NDArray[np.int64]) -> None:
    if (found := np.count_nonzero(sizes)) < len(sizes):
        _warn(
            f"Found {found} of the {len(sizes)} clusters asked for: the series have too few "
            "distinct shapes. Lower n_clusters."
        )


def warn_of_bandwidth(
    series: SeriesSet, sigma: float, contrast: tuple[float, float] | None
) -> None:
    """`contrast` is a typical series' kernel with its most similar one, and the mean kernel."""
    if contrast is None:
        return
    nearest, mean = contrast
    if _lengths_keep_apart(series):
        _warn(
            "The series differ so much in length that the kernel of most pairs is near 0 for any "
            "sigma, so clusters will follow length. Stretch them with as_series(X, resample=...)."
        )
    elif nearest < _UNRELATED or mean > _INDISTINGUISHABLE:
        state = "the identity" if nearest < _UNRELATED else "all ones"
        default = _core.sigma_gak(series, (1, False))
        fix = "Raise" if nearest < _UNRELATED else "Lower"
        _warn(
            f"At sigma={sigma:.3g} the Gram matrix is nearly {state}, and so of little use. "
            f"{fix} sigma; the default for these series is {default:.3g}."
        )


def _lengths_keep_apart(series: SeriesSet) -> bool:
    """Whether even constant series of these lengths would mostly have a kernel near 0."""
    if isinstance(series.bounds, int):
        return False
    lengths = np.sort(series.lengths)[:: len(series) // 100 + 1]
    short, long = (lengths[side] for side in np.triu_indices(len(lengths), 1))
    ceilings = np.exp(-((long - short) ** 2) / (np.sqrt(2) * (long + short)))
    return bool(np.median(ceilings) < _UNRELATED)


def _warn(message: str) -> None:
    """Warn at the first line outside this package."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__", "").startswith("shapeclust."):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, stacklevel=level)
