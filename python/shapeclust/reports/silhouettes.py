"""The silhouettes of a report: exact for a small set, and in linear time for a large one."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from shapeclust import _core
from shapeclust.metrics import PRECOMPUTED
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
from shapeclust.silhouettes import SILHOUETTE_SIZE, Sample, sample_by_cluster, silhouettes

Scorer: TypeAlias = Callable[[slice, SeriesSet, Floats], Floats]
"""The silhouettes of some rows of the set, from those series and their distances to the centres."""

_MOST_EXACT = 2000
"""Silhouettes are exact for up to this many series."""

_LANDMARKS = 8
"""On three sets, 64 cut the mean error by 0.01 at most, and each costs as much as a centre."""

_MOST_CELLS = 1 << 22
"""The most distances within the sample that are held at once."""

_ROUNDING = 1e-6


def scorer_of(fit: Fit, blocks: Blocks, labels: NDArray[np.int64], how: Control) -> Scorer:
    """`labels` are those that `fit` gives the series of `blocks`."""
    if fit.metric == PRECOMPUTED:
        return _against_training(fit, blocks, labels)
    sizes = np.bincount(labels + 1)[1:]
    k, n = int(np.count_nonzero(sizes)), int(sizes.sum())
    if k < 2:
        return _known(np.where((labels >= 0) & (n == 1), 0.0, np.nan))
    # Without gaps, as there may be no member of some clusters among these series.
    numbers = np.append(np.cumsum(sizes > 0) - 1, -1)[labels]
    if n > max(_MOST_EXACT, _sample_size(k)):
        return _estimated(fit, blocks, numbers, np.flatnonzero(sizes), how)
    rows, found = np.flatnonzero(labels >= 0), np.full(len(labels), np.nan)
    everyone = Sample(np.arange(n), np.ones(n))
    found[rows] = silhouettes(
        blocks.take(rows), [numbers[rows]], everyone.rows, everyone, fit.metric, how
    )[0]
    return _known(found)


def _sample_size(k: int) -> int:
    """100 a cluster, or as few as 10 where that would cost more than the distances to centres."""
    return max(SILHOUETTE_SIZE, min(100 * k, 3000), 10 * k)


def _known(found: Floats) -> Scorer:
    return lambda rows, *_: found[rows]


def _estimated(
    fit: Fit, blocks: Blocks, numbers: NDArray[np.int64], clusters: NDArray[np.int64], how: Control
) -> Scorer:
    quietly = (how[0], False)
    drawn = sample_by_cluster(numbers, np.ones(len(numbers)), _sample_size(len(clusters))).rows
    sampled = np.sort(drawn)
    sample, own = blocks.take(sampled), numbers[sampled]
    members = _core.Model.of_centres(sample, fit.metric, False)
    means = np.concatenate(
        [
            means_by_cluster(members.transform(part, quietly), own, own[rows])
            for rows, part in parts_of(sample, -(-_MOST_CELLS // len(sample)))
        ]
    )
    # The sample was drawn cluster by cluster, so these are spread over the clusters.
    chosen = drawn[(2 * np.arange(_LANDMARKS) + 1) * len(drawn) // (2 * _LANDMARKS)]
    landmarks = _core.Model.of_centres(sample[np.searchsorted(sampled, chosen)], fit.metric, False)

    def features(series: SeriesSet, to_centres: Floats) -> Floats:
        return np.hstack([to_centres[:, clusters], landmarks.transform(series, quietly)])

    estimate = MeanRegression(features(sample, fit._to_centres(sample, quietly)), means, fit.metric)
    of_sample = np.where(np.bincount(own)[own] > 1, silhouettes_from(means, own), 0)

    def score(rows: slice, series: SeriesSet, to_centres: Floats) -> Floats:
        found = silhouettes_from(estimate(features(series, to_centres)), numbers[rows])
        among = slice(*np.searchsorted(sampled, [rows.start, rows.stop]))
        found[sampled[among] - rows.start] = of_sample[among]
        return np.where(numbers[rows] >= 0, found, np.nan)

    return score


def _against_training(fit: Fit, blocks: Blocks, labels: NDArray[np.int64]) -> Scorer:
    """Rows of a precomputed matrix hold the distances to the training series, and to no others."""
    _, trained = np.unique(fit.labels, return_inverse=True)
    numbers = (np.cumsum(fit.sizes > 0) - 1)[labels]
    [(_, matrix)] = blocks
    n = len(trained)
    # Rounding aside, only the training matrix has a diagonal of zeros.
    is_training = len(matrix) == n and bool(
        np.abs(matrix.values[:: n + 1]).max() <= _ROUNDING * matrix.values[:n].max()
    )

    def score(rows: slice, series: SeriesSet, _: Floats) -> Floats:
        own, found = numbers[rows], np.full(len(series), np.nan)
        if trained.max() > 0:
            means = means_by_cluster(series.to_numpy(), trained, own if is_training else None)
            found = silhouettes_from(means, own)
        return np.where(is_training & (fit.sizes[labels[rows]] == 1), 0, found)

    return score
