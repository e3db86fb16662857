"""Numbering the clusters of one clustering after those of another."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray


def matching_numbers(new: NDArray[np.int64], old: NDArray[np.int64], k: int) -> NDArray[np.int64]:
    """A number below `k` for each of `k` new clusters, so that the most series keep their label."""
    both = (new >= 0) & (old >= 0)
    shared = np.bincount(new[both] * k + old[both], minlength=k * k).reshape(k, k)
    return _cheapest_assignment(-shared)


def _cheapest_assignment(costs: NDArray[np.int64]) -> NDArray[np.int64]:
    """A column for each row, by the Hungarian method. SciPy has it, but is only an extra.

    Each row in turn takes the shortest path to a free column, through columns whose rows move on.
    Prices keep every step's cost from being negative, so that Dijkstra's search finds the path.
    """
    k = len(costs)
    column_of, row_of, prices = np.full(k, -1), np.full(k, -1), np.zeros(k)
    for start in range(k):
        lengths, reached_from = costs[start] - prices, np.full(k, start)
        settled = np.zeros(k, bool)
        while True:
            unsettled = np.where(settled, np.inf, lengths)
            nearest = np.flatnonzero(unsettled == unsettled.min())
            column = nearest[np.argmax(row_of[nearest] < 0)]
            if (row := row_of[column]) < 0:
                break
            settled[column] = True
            onward = costs[row] - prices
            onward += lengths[column] - onward[column]
            shorter = ~settled & (onward < lengths)
            lengths[shorter], reached_from[shorter] = onward[shorter], row
        prices[settled] += lengths[settled] - lengths[column]
        while column >= 0:
            row_of[column] = row = reached_from[column]
            column_of[row], column = column, column_of[row]
    return column_of
