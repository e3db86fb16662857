"""How well two clusterings agree."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray


def adjusted_rand(first: NDArray[np.int64], second: NDArray[np.int64]) -> float:
    """The adjusted Rand index (Hubert and Arabie, 1985): 1 for equal partitions, 0 by chance."""

    def pairs_together(labels: NDArray[np.int64]) -> int:
        sizes = np.unique(labels, return_counts=True)[1]
        return int(sizes @ (sizes - 1)) // 2

    in_first, in_second = pairs_together(first), pairs_together(second)
    in_both = pairs_together(first * (second.max(initial=0) + 1) + second)
    if in_first == in_second == in_both:
        return 1.0
    by_chance = in_first * in_second / math.comb(len(first), 2)
    return (in_both - by_chance) / ((in_first + in_second) / 2 - by_chance)
