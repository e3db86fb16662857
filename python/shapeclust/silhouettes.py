"""Silhouettes: how much nearer a series is to its own cluster than to the next."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shapeclust import _core
from shapeclust.distances import read_set
from shapeclust.ids import format_id
from shapeclust.matrices import refuse_distances
from shapeclust.metrics import PRECOMPUTED, Metric, metric_of
from shapeclust.options import Control, at_least, control
from shapeclust.series import SeriesSet
from shapeclust.weights import checked_weights

SILHOUETTE_SIZE = 1000


class Sample(NamedTuple):
    """Some series, in their order, with weights that make them stand for the whole set."""

    rows: NDArray[np.int64]
    weights: NDArray[np.float64]


def sample_of(weights: NDArray[Any], size: int) -> Sample:
    """At most `size` series of positive weight, heavy ones first, and the same on every call."""
    return Sample(*_core.priority_sample(np.ascontiguousarray(weights, np.float64), size))


def sample_by_cluster(labels: NDArray[np.int64], weights: NDArray[np.float64], size: int) -> Sample:
    """An equal share of `size` from each cluster, so that a rare one is never missed.

    What a small cluster leaves of its share goes to the others, and each gives at least two.
    """
    rows = np.flatnonzero((labels >= 0) & (weights > 0))
    if len(rows) <= size:
        return Sample(rows, weights[rows])
    rows = rows[np.argsort(labels[rows], kind="stable")]
    clusters = sorted(np.split(rows, np.flatnonzero(np.diff(labels[rows])) + 1), key=len)
    parts = []
    for done, members in enumerate(clusters):
        part = sample_of(weights[members], max(2, size // (len(clusters) - done)))
        parts.append(Sample(members[part.rows], part.weights))
        size -= len(part.rows)
    return Sample(*map(np.concatenate, zip(*parts, strict=True)))


def silhouette(
    X: Any,
    labels: Any,
    metric: Metric | str = "sbd",
    *,
    sample_size: int | None = None,
    sample_weight: Any = None,
    n_threads: int | None = None,
    progress: bool | None = None,
) -> NDArray[np.float64]:
    """Each series' silhouette (Rousseeuw, 1987), from -1 to 1, in memory linear in their number.

    It is `(b - a) / max(a, b)`, where `a` is the series' mean distance to the rest of its cluster
    and `b` that to the nearest other cluster. A lone member has 0. A series with the label -1 has
    NaN and counts in no mean; with only one cluster, all have NaN.

    Args:
        labels: The cluster of each series, as numbers or names.
        sample_size: Take the means over a fixed sample of about this many series, shared among
            the clusters, for time linear in the number of series.
        sample_weight: How much each series counts in the means.

    >>> import shapeclust as sc
    >>> sc.silhouette([[0, 1, 10], [1, 0, 9], [10, 9, 0]], [0, 0, 1], "precomputed").round(2)
    array([0.9 , 0.89, 0.  ])
    """
    metric, how = metric_of("metric", metric), control(n_threads, progress)
    series = read_set(X, metric, how)
    if metric != PRECOMPUTED:
        refuse_distances(X, series)
    numbers, weights = read_labels(labels, series)[0], checked_weights(sample_weight, series)
    size = len(series) if sample_size is None else at_least(2, "sample_size", sample_size)
    metric = metric._learn(series, weights, how)
    sample = sample_by_cluster(numbers, np.ones(len(series)) if weights is None else weights, size)
    return silhouettes(series, [numbers], np.arange(len(series)), sample, metric, how)[0]


def silhouettes(
    series: SeriesSet,
    labellings: Sequence[NDArray[np.int64]],
    rows: NDArray[np.int64],
    sample: Sample,
    metric: Metric,
    how: Control,
) -> list[NDArray[np.float64]]:
    """For each labelling, the silhouettes of `rows` against `sample`, from one set of distances."""
    return _core.silhouettes(series, labellings, rows, (sample.rows, sample.weights), metric, how)


def mean_silhouettes(
    series: SeriesSet,
    labellings: Sequence[NDArray[np.int64]],
    weights: NDArray[np.float64],
    size: int,
    metric: Metric,
    how: Control,
) -> NDArray[np.float64]:
    """The weighted mean silhouette of each labelling, within one sample of `size` series.

    Series with the label -1 are left out. It is NaN for one cluster, and for a cluster for each
    series.
    """
    sample = sample_of(weights * np.any([labels >= 0 for labels in labellings], axis=0), size)
    means = np.full(len(labellings), np.nan)
    if len(sample.rows) == 0:
        return means
    for at, found in enumerate(silhouettes(series, labellings, sample.rows, sample, metric, how)):
        labels = labellings[at][sample.rows]
        counts = labels >= 0
        if 1 < len(np.unique(labels[counts])) < counts.sum():
            means[at] = np.average(found[counts], weights=sample.weights[counts])
    return means


def read_labels(labels: Any, series: SeriesSet) -> tuple[NDArray[np.int64], list[Any]]:
    """Labels of any kind as numbers from 0 up, and the label that each number stands for.

    Numbers go in the order of the labels, and -1 stays -1.
    A mapping or a pandas `Series` whose keys are the ids is matched by id.
    """
    if hasattr(labels, "keys"):
        by_id = {format_id(key): label for key, label in labels.items()}
        ids = [] if series.ids is None else [format_id(key) for key in series.ids]
        if ids and len(by_id) == len(labels) and by_id.keys() >= set(ids):
            labels = [by_id[key] for key in ids]
    given = np.asarray(labels)
    if given.shape != (len(series),):
        raise ValueError(
            f"labels: must hold one label for each of the {len(series)} series, but has shape "
            f"{given.shape}. A fit has them as .labels."
        )
    try:
        names, numbers = np.unique(given, return_inverse=True)
    except TypeError:
        names = np.array([np.nan])
    if np.any(names != names):
        raise ValueError("labels: some are missing. Give a series in no cluster the label -1.")
    is_cluster = np.array([name != -1 for name in names.tolist()])
    renumbered: NDArray[np.int64] = np.where(is_cluster, np.cumsum(is_cluster) - 1, -1)[numbers]
    return renumbered, names[is_cluster].tolist()
