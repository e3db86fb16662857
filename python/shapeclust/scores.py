"""How good a fit is: how far its clusters stand apart, and whether other data would give them."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapeclust.metrics import PRECOMPUTED
from shapeclust.options import Control
from shapeclust.progress import Steps
from shapeclust.reports.blocks import parts_of
from shapeclust.results import Result
from shapeclust.series import SeriesSet
from shapeclust.silhouettes import mean_silhouettes, sample_of

_SEED_SPACING = 2**32
"""Restart `r` is seeded with `seed + r`, so fits this far apart share none."""

_JUDGES = 2000
"""The most series whose predicted labels are compared."""

_PART_VALUES = 1 << 18
"""The samples that are labelled at a time, since a model may copy what it is given."""

_FEWEST_IN_A_PART = 16
"""Long series still come in parts that threads can share."""


def counted_labels(result: Result) -> NDArray[np.int64]:
    """The labels, with -1 also for a series that was trimmed or has no weight."""
    labels = np.where(weights_of(result) > 0, np.asarray(result.labels), -1)
    rows = np.flatnonzero(labels >= 0)
    if trimmed := int(result.params.get("trim", 0) * len(rows) * (1 + 1e-15)):
        distances = np.asarray(vars(result)["distances"])[rows]
        farthest = np.argsort(-distances, kind="stable")[:trimmed]
        labels[rows[farthest[distances[farthest] > 0]]] = -1
    return labels


def weights_of(result: Result) -> NDArray[np.float64]:
    given = result.params.get("sample_weight")
    return np.ones(len(result.labels)) if given is None else np.asarray(given)


class Scorer:
    """Scores fits of the same series and options, which differ in their number of clusters.

    Args:
        series: The series that were clustered, or some of them.
        rows: Which of the fits' series those are.
        weights: What each of them stands for.
    """

    def __init__(
        self, series: SeriesSet, rows: Any, weights: NDArray[np.float64], how: Control
    ) -> None:
        self.series, self.rows, self.weights, self.how = series, rows, weights, how

    def silhouettes(self, results: Sequence[Result], size: int) -> NDArray[np.float64]:
        labellings = [counted_labels(result)[self.rows] for result in results]
        return mean_silhouettes(
            self.series, labellings, self.weights, size, results[0].metric, self.how
        )

    def stabilities(
        self, results: Sequence[Result], n_fits: int, steps: Steps
    ) -> NDArray[np.float64]:
        """The mean agreement between what fits on `n_fits` random halves predict for one sample.

        Fits of all the series would agree even on noise, for a method that hardly uses its seed.
        """
        stabilities = np.full(len(results), np.nan)
        shaped = np.flatnonzero(self.weights * (np.asarray(results[0].labels)[self.rows] >= 0))
        if n_fits < 2 or len(shaped) < 2:
            return stabilities
        judges = shaped[sample_of(self.weights[shaped], _JUDGES).rows]
        feasible = [
            at for at, result in enumerate(results) if len(result.sizes) <= len(shaped) // 2
        ]
        predicted = []
        for number in range(n_fits):
            # Halves come in pairs that share no series.
            order = np.random.default_rng(number // 2).permutation(shaped)
            half = np.sort(np.array_split(order, 2)[number % 2])
            fits = [results[at] for at in feasible]
            predicted.append(self._predict_from(half, judges, fits, number * _SEED_SPACING, steps))
        for at, labellings in zip(feasible, zip(*predicted, strict=True), strict=True):
            counts = counted_labels(results[at])[self.rows][judges] >= 0
            pairs = combinations([labels[counts] for labels in labellings], 2)
            stabilities[at] = np.mean([adjusted_rand(*pair) for pair in pairs])
        return stabilities

    def _predict_from(
        self,
        half: NDArray[np.int64],
        judges: NDArray[np.int64],
        like: Sequence[Result],
        seed: int,
        steps: Steps,
    ) -> list[NDArray[np.int64]]:
        """The labels that fits on `half`, with the options of those in `like`, give the judges."""
        if not like:
            return []
        training = self.series[half]
        asked = self.series if len(judges) == len(self.series) else self.series[judges]
        options = {**like[0].params, "n_threads": self.how[0], "progress": False}
        options |= {"sample_weight": self.weights[half], "distance": None}
        if like[0].metric == PRECOMPUTED:
            training, asked = (_columns(rows, half) for rows in (training, asked))
        size = max(_FEWEST_IN_A_PART, _PART_VALUES * len(asked) // asked.values.size)
        parts = [part for _, part in parts_of(asked, size)]
        if isinstance(init := options.get("init"), np.ndarray) and init.ndim == 1:
            options["init"] = init[self.rows][half]
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            method = like[0]._method(training, options)
            labellings = []
            for result in like:
                fit = method.fit(len(result.sizes), seed)
                found = [fit._predict(part, (self.how[0], False)) for part in parts]
                labellings.append(np.concatenate(found))
                steps.advance()
        return labellings


def _columns(rows: SeriesSet, columns: NDArray[np.int64]) -> SeriesSet:
    """Some columns of a matrix of distances."""
    values = rows.values.reshape(len(rows), -1).take(columns, axis=1)
    return SeriesSet(values.reshape(-1, 1), len(columns), rows.layout)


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
