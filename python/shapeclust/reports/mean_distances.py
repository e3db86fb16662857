"""A series' mean distance to each cluster, which is all that its silhouette needs.

A large set cannot afford those means for every series. They are computed within a sample, and
fitted there by least squares to what every series can afford: its distances to the centres and to a
few landmarks. The fit is on squares, in which it is nearly exact for the Euclidean distance.
"""

from __future__ import annotations

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from shapeclust.metrics import Metric

Floats: TypeAlias = NDArray[np.float64]

_ROUNDING = 1e-9


class MeanRegression:
    """Estimates a row of `means` from a row of `distances`, as they go together in a sample."""

    def __init__(self, distances: Floats, means: Floats, metric: Metric) -> None:
        self._are_squares = metric.is_half_squared
        self._unit = means.max() or 1.0
        features = np.column_stack([self._squares(distances), np.ones(len(means))])
        targets = self._squares(means)
        # A silhouette is a ratio, so an error counts in proportion to the nearest two means.
        scales = np.partition(targets, 1, axis=1)[:, 1:2].clip(min=_ROUNDING)
        self._coefficients = np.linalg.lstsq(features / scales, targets / scales, _ROUNDING)[0]

    def __call__(self, distances: Floats) -> Floats:
        squares = self._squares(distances) @ self._coefficients[:-1] + self._coefficients[-1]
        means: Floats = squares.clip(min=0)
        return means if self._are_squares else np.sqrt(means)

    def _squares(self, distances: Floats) -> Floats:
        return distances / self._unit if self._are_squares else np.square(distances / self._unit)


def means_by_cluster(
    distances: Floats, labels: NDArray[np.int64], own: NDArray[np.int64] | None
) -> Floats:
    """The mean of each row over the columns of each label, for labels from 0 up that all occur.

    If the rows are among the columns, `own` has their labels: no series counts in its own mean.
    """
    order, sizes = np.argsort(labels, kind="stable"), np.bincount(labels)
    sums = np.add.reduceat(distances[:, order], np.cumsum(sizes) - sizes, axis=1)
    counts = sizes if own is None else sizes - (own[:, None] == np.arange(len(sizes)))
    means: Floats = sums / np.maximum(counts, 1)
    return means


def silhouettes_from(means: Floats, own: NDArray[np.int64]) -> Floats:
    """From each series' mean distance to each of two or more clusters. `means` is overwritten."""
    cells = np.arange(len(own)), own
    near, means[cells] = means[cells], np.inf
    far = means.min(axis=1)
    found: Floats = (far - near) / np.maximum(near, far).clip(min=np.finfo(float).tiny)
    return found
