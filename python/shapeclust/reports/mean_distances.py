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

_FARTHEST = 1e50
"""Distances are cut off at this many times the usual one, so that no square overflows."""


class MeanRegression:
    """Estimates each cluster's column of `means` from its own centre and from the landmarks.

    Distances come with a row for each centre or landmark, so that NumPy's inner loops are long.
    """

    def __init__(
        self, to_centres: Floats, to_landmarks: Floats, means: Floats, metric: Metric
    ) -> None:
        self._are_squares = metric.is_half_squared
        self._unit = float(np.median(means.min(axis=1)) or means.max() or 1)
        shared = np.vstack([np.ones(len(means)), self._squares(to_landmarks)])
        targets = self._squares(means)
        # A silhouette is a ratio of a series' two least means, so errors count in proportion. The
        # least itself is no measure: it is 0 for a lone member.
        least = np.partition(targets, 1, axis=1)[:, 1].clip(min=_ROUNDING)
        coefficients = []
        for to_centre, target in zip(self._squares(to_centres), targets.T, strict=True):
            scales = np.maximum(target, least)
            features = np.vstack([to_centre, shared]) / scales
            coefficients.append(_least_squares(features, target / scales))
        self._coefficients = np.array(coefficients)

    def __call__(self, to_centres: Floats, to_landmarks: Floats) -> Floats:
        # Not a matrix product: BLAS would ignore `n_threads`, and its idle threads hold the cores.
        squares: Floats = np.einsum(
            "cl,ln->cn", self._coefficients[:, 2:], self._squares(to_landmarks)
        )
        squares += (
            self._coefficients[:, :1] * self._squares(to_centres) + self._coefficients[:, 1:2]
        )
        np.maximum(squares, 0, out=squares)
        return (squares if self._are_squares else np.sqrt(squares, out=squares)).T

    def _squares(self, distances: Floats) -> Floats:
        in_units = np.minimum(distances, _FARTHEST * self._unit) / self._unit
        squares: Floats = in_units if self._are_squares else np.square(in_units, out=in_units)
        return squares


def _least_squares(features: Floats, target: Floats) -> Floats:
    """The coefficient of each row of `features`, from the normal equations.

    On the whole table LAPACK would use threads, and those take seconds on a busy machine.
    """
    features = np.ascontiguousarray(features)
    sizes = np.abs(features).max(axis=1).clip(min=_ROUNDING)
    features = features / sizes[:, None]
    gram = np.einsum("in,jn->ij", features, features)
    coefficients: Floats = np.linalg.lstsq(gram, np.einsum("in,n->i", features, target))[0] / sizes
    return coefficients


def means_by_cluster(
    distances: Floats, labels: NDArray[np.int64], own: NDArray[np.int64]
) -> Floats:
    """The mean of each row over the columns of each label, for labels from 0 up that all occur.

    No series counts in its own mean: `own` has the label of each row that is among the columns,
    and -1 for any other.
    """
    order, sizes = np.argsort(labels, kind="stable"), np.bincount(labels)
    sums = np.add.reduceat(distances.take(order, axis=1), np.cumsum(sizes) - sizes, axis=1)
    counts = sizes - (own[:, None] == np.arange(len(sizes)))
    means: Floats = sums / np.maximum(counts, 1)
    return means


def silhouettes_from(means: Floats, own: NDArray[np.int64]) -> Floats:
    """From each series' mean distance to each of two or more clusters. `means` is overwritten."""
    cells = np.arange(len(own)), own
    near, means[cells] = means[cells], np.inf
    far = means.min(axis=1)
    found: Floats = (far - near) / np.maximum(near, far).clip(min=np.finfo(float).tiny)
    return found
