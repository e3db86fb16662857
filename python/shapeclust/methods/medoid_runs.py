"""The distance from each leaf of a tree to the medoid of each merge above it, without the matrix.

In the order in which a dendrogram draws the leaves, those below a merge are neighbours. So each
medoid needs one run of distances: to the leaves below the highest merge that it is the medoid of.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from shapeclust.series import offsets_of


class MedoidRuns:
    """Where each distance lies, when the runs are laid end to end."""

    def __init__(self, linkage: NDArray[np.float64], medoids: NDArray[np.int64]) -> None:
        n, children = len(linkage) + 1, linkage[:, :2].astype(np.int64).tolist()
        sizes, firsts = [1] * n, [0] * (2 * n - 1)
        for left, right in children:
            sizes.append(sizes[left] + sizes[right])
        for node, (left, right) in zip(range(2 * n - 2, 0, -1), reversed(children), strict=False):
            firsts[left], firsts[right] = firsts[node], firsts[node] + sizes[left]
        highest = np.arange(n)
        np.maximum.at(highest, medoids, np.arange(n, 2 * n - 1))
        self._places = np.array(firsts[:n])
        self._firsts = np.array(firsts)[highest]
        self._offsets = offsets_of(np.where(highest < n, 0, np.array(sizes)[highest]))
        self.size = int(self._offsets[-1])

    def gather(self, condensed: NDArray[np.float64]) -> NDArray[np.float64]:
        """The runs, from SciPy's condensed matrix of the leaves."""
        n, in_order, runs = len(self._places), np.argsort(self._places), np.empty(self.size)
        for medoid in np.flatnonzero(np.diff(self._offsets)):
            run = runs[self._offsets[medoid] : self._offsets[medoid + 1]]
            leaves = in_order[self._firsts[medoid] :][: len(run)]
            low, high = np.minimum(leaves, medoid), np.maximum(leaves, medoid)
            run[:] = condensed[low * (2 * n - low - 3) // 2 + high - 1] * (low < high)
        return runs

    def look_up(self, runs: NDArray[np.float64], medoids: NDArray[np.int64]) -> NDArray[np.float64]:
        """From each leaf to its medoid, which is the leaf itself or that of a merge above it."""
        distances = np.zeros(len(medoids))
        leaves = np.flatnonzero(medoids != np.arange(len(medoids)))
        starts = (self._offsets[:-1] - self._firsts)[medoids[leaves]]
        distances[leaves] = runs.take(starts + self._places[leaves], mode="clip")
        return distances
