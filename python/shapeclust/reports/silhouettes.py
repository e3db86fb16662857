"""The silhouettes of a report: exact for a small set, and in linear time for a large one."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from shapeclust import _core
from shapeclust.matrices import are_training_rows
from shapeclust.metrics import PRECOMPUTED, Metric
from shapeclust.options import Control
from shapeclust.reports.blocks import Blocks, parts_of
from shapeclust.reports.fit import Fit
from shapeclust.reports.mean_distances import (
    Floats,
    MeanRegression,
    means_by_cluster,
    silhouettes_from,
)
from shapeclust.series import SeriesSet
from shapeclust.silhouettes import SILHOUETTE_SIZE, sample_by_cluster

Scorer: TypeAlias = Callable[[slice, SeriesSet, Floats], Floats]
"""The silhouettes of some rows of the set, from those series and their distances to the centres."""

_MOST_EXACT = 2000
"""Silhouettes are exact for up to this many series."""

_FEWEST_LANDMARKS, _MOST_LANDMARKS = 4, 64
"""Each costs as much as a centre. With 4, two clusters take under five times `predict`."""

_CENTRES_AS_LANDMARKS = 12
"""Their distances are known already. All `k` of them would make the time grow with `k²`."""

_LARGEST_MATRIX = 3000
"""The distances among more series than this are never held all at once."""


def scorer_of(fit: Fit, blocks: Blocks, labels: NDArray[np.int64], how: Control) -> Scorer:
    """`labels` are those that `fit` gives the series of `blocks`."""
    if fit.metric == PRECOMPUTED:
        return _against_training(fit, labels)
    sizes = np.bincount(labels + 1)[1:]
    clusters, n = np.flatnonzero(sizes), int(sizes.sum())
    known = np.full(len(labels), np.nan)
    if len(clusters) < 2:
        known[labels >= 0] = 0 if n == 1 else np.nan
        return lambda rows, *_: known[rows]

    # Without gaps, as some clusters may have no member among these series.
    numbers = np.append(np.cumsum(sizes > 0) - 1, -1)[labels]
    size = n if n <= _MOST_EXACT else _sample_size(len(clusters))
    drawn = sample_by_cluster(numbers, np.ones(len(numbers)), size).rows
    sampled = np.sort(drawn)
    sample, own = blocks.take(sampled), numbers[sampled]
    means = _means_within(sample, own, fit.metric, how)
    known[sampled] = np.where(np.bincount(own)[own] > 1, silhouettes_from(means.copy(), own), 0)
    if len(sample) == n:
        return lambda rows, *_: known[rows]

    # The sample was drawn cluster by cluster, so these are spread over the clusters.
    chosen = np.searchsorted(sampled, _spread(drawn, _landmark_count(n, len(clusters))))
    landmarks = _core.Model.of_centres(sample[chosen], fit.metric, False) if len(chosen) else None
    centres, quietly = _spread(clusters, _CENTRES_AS_LANDMARKS), (how[0], False)

    def features(series: SeriesSet, to_centres: Floats) -> tuple[Floats, Floats]:
        to_landmarks = to_centres.T[centres]
        if landmarks is not None:
            to_landmarks = np.vstack([to_landmarks, landmarks.transform(series, quietly).T])
        return to_centres.T[clusters], np.ascontiguousarray(to_landmarks)

    of_sample = features(sample, fit._to_centres(sample, quietly))
    estimate = MeanRegression(*of_sample, means, fit.metric)

    def score(rows: slice, series: SeriesSet, to_centres: Floats) -> Floats:
        found = silhouettes_from(estimate(*features(series, to_centres)), numbers[rows])
        return np.where(np.isnan(known[rows]) & (numbers[rows] >= 0), found, known[rows])

    return score


def _landmark_count(n: int, k: int) -> int:
    """As many as take the time of the largest exact report. Many centres can do without any."""
    if (affordable := _MOST_EXACT**2 // 2 // n) >= _FEWEST_LANDMARKS:
        return min(affordable, _MOST_LANDMARKS)
    return _FEWEST_LANDMARKS if k < _CENTRES_AS_LANDMARKS else 0


def _spread(items: NDArray[np.int64], most: int) -> NDArray[np.int64]:
    """At most so many of the items, evenly spaced."""
    count = min(most, len(items))
    return items[(2 * np.arange(count) + 1) * len(items) // max(1, 2 * count)]


def _sample_size(k: int) -> int:
    """100 a cluster, or as few as 10 where that would cost more than the distances to centres."""
    return max(SILHOUETTE_SIZE, min(100 * k, _LARGEST_MATRIX), 10 * k)


def _means_within(
    sample: SeriesSet, own: NDArray[np.int64], metric: Metric, how: Control
) -> Floats:
    if len(sample) <= _LARGEST_MATRIX:  # A whole matrix takes half the pairs.
        return means_by_cluster(_core.distance_matrix(sample, None, metric, False, how), own, own)
    members = _core.Model.of_centres(sample, metric, False)
    return np.concatenate(
        [
            means_by_cluster(members.transform(part, (how[0], False)), own, own[rows])
            for rows, part in parts_of(sample, -(-(_LARGEST_MATRIX**2) // len(sample)))
        ]
    )


def _against_training(fit: Fit, labels: NDArray[np.int64]) -> Scorer:
    """Rows of a precomputed matrix hold the distances to the training series, and to no others."""
    _, trained = np.unique(fit.labels, return_inverse=True)
    numbers = (np.cumsum(fit.sizes > 0) - 1)[labels]

    def score(rows: slice, series: SeriesSet, _: Floats) -> Floats:
        own, matrix = numbers[rows], series.to_numpy()
        is_member, found = are_training_rows(matrix), np.full(len(series), np.nan)
        if trained.max() > 0:
            means = means_by_cluster(matrix, trained, np.where(is_member, own, -1))
            found = silhouettes_from(means, own)
        return np.where(is_member & (fit.sizes[labels[rows]] == 1), 0, found)

    return score
