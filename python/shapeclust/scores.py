"""How good a clustering is: its silhouette, and its agreement with another."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from shapeclust.distances import gak_gram_matrix, sbd_distance_matrix
from shapeclust.results import KernelKmeansResult, Result
from shapeclust.series import SeriesSet

SILHOUETTE_SIZE = 1000


def sample_of(rows: NDArray[np.int64], size: int) -> NDArray[np.int64]:
    """At most `size` of the rows, in their order, and the same ones on every call."""
    if len(rows) <= size:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, size, replace=False))


def own_distances(
    result: Result, series: SeriesSet, n_threads: int | None, progress: bool | None
) -> NDArray[np.float64]:
    """All pairs by the distance of the fit: its SBD, or squared in its kernel's feature space."""
    if isinstance(result, KernelKmeansResult):
        gram = gak_gram_matrix(series, None, result.sigma, n_threads=n_threads, progress=progress)
        return 2 - 2 * gram
    options = result._sbd_options
    return sbd_distance_matrix(series, **options, n_threads=n_threads, progress=progress)


def silhouette(
    distances: NDArray[np.float64], labels: NDArray[np.int64], weights: NDArray[np.float64]
) -> float:
    """The mean silhouette (Rousseeuw, 1987), in which every mean is weighted.

    It is NaN where it is undefined: for one cluster, or a cluster for each series.
    """
    found, clusters = np.unique(labels, return_inverse=True)
    if not 1 < len(found) < len(labels):
        return math.nan
    weights = weights / weights.max()
    own = (np.arange(len(labels)), clusters)
    members = np.zeros((len(labels), len(found)))
    members[own] = weights
    totals, masses = distances @ members, members.sum(axis=0)

    company = masses[clusters] - weights
    near = np.divide(totals[own], company, out=np.zeros(len(labels)), where=company > 0)
    totals[own] = np.inf
    far = (totals / masses).min(axis=1)
    scale = np.maximum(near, far)
    defined = (company > 0) & (scale > 0)  # A series alone in its cluster scores 0.
    scores = np.divide(far - near, scale, out=np.zeros(len(labels)), where=defined)
    return float(np.average(scores, weights=weights))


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
