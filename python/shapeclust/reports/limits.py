"""How far from its centre a series must be to count as unusual: Tukey's outer fence."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from shapeclust.reports.blocks import members_of

_RANGES = 3
"""The limit lies this many interquartile ranges above the upper quartile."""

_FEWEST_MEMBERS = 20
"""A cluster with fewer takes the limit of all clusters together."""


def limits_of(
    labels: NDArray[np.int64],
    distances: NDArray[np.float64],
    weights: NDArray[np.float64] | None,
    k: int,
) -> NDArray[np.float64]:
    """Each cluster's limit, from the training series. One of weight 0 counts as no member."""
    labels = labels if weights is None else np.where(weights > 0, labels, -1)

    def limit(rows: NDArray[np.int64]) -> float:
        lower, upper = _quartiles(distances[rows], None if weights is None else weights[rows])
        return float(upper + _RANGES * (upper - lower))

    clusters = members_of(labels, k)
    pooled = np.inf
    if any(len(rows) < _FEWEST_MEMBERS for rows in clusters) and labels.max() >= 0:
        pooled = limit(np.flatnonzero(labels >= 0))
    return np.array([pooled if len(rows) < _FEWEST_MEMBERS else limit(rows) for rows in clusters])


def _quartiles(
    values: NDArray[np.float64], weights: NDArray[np.float64] | None
) -> NDArray[np.float64]:
    """Each value stands at the middle of its weight, so equal weights give NumPy's quartiles."""
    if weights is None:
        return np.quantile(values, [0.25, 0.75])
    order = np.argsort(values, kind="stable")
    shares = weights[order] / weights.max()
    places = np.cumsum(shares) - shares / 2
    wanted = places[0] + np.array([0.25, 0.75]) * (places[-1] - places[0])
    return np.asarray(np.interp(wanted, places, values[order]))
