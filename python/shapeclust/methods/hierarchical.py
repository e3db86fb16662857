"""Hierarchical clustering. SciPy builds the tree, from our distances."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from shapeclust import _core
from shapeclust.extras import requires
from shapeclust.matrices import has_zero_diagonal
from shapeclust.methods.medoid_runs import MedoidRuns
from shapeclust.methods.method import Options, checked_count, sizes_of
from shapeclust.methods.nearest_member import NearestMemberMethod, NearestMemberResult, support_of
from shapeclust.metrics import PRECOMPUTED, Metric, metric_of
from shapeclust.options import Control, non_negative, one_of, optional, seed_of
from shapeclust.series import SeriesSet
from shapeclust.storage import rules

_MOST_CLUSTERS = 1 << 20
"""No tree can have this many leaves, so a greater label in a file is damage."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class HierarchicalResult(NearestMemberResult):
    """The result of `hierarchical`. A new series gets the label of the nearest training series.

    Attributes:
        linkage: The tree, as SciPy's matrix. Its leaves are the series whose label is not -1, in
            their order.

    >>> tree = sc.hierarchical([[0], [1], [5]], 2, sc.Euclidean(normalize=None), "single")
    >>> tree.linkage[:, 2].tolist()  # the height of each merge
    [1.0, 4.0]
    """

    linkage: NDArray[np.float64]
    _medoids: NDArray[np.int64]
    """For each merge, the leaf with the least sum of distances to the others below it."""
    _to_medoids: NDArray[np.float64]
    """The distances from those leaves to the others below them, as `MedoidRuns` lays them out."""

    def cut(
        self, n_clusters: int | None = None, *, distance: float | None = None
    ) -> HierarchicalResult:
        """The same tree, cut into exactly `n_clusters`, or at the height `distance`.

        >>> import shapeclust as sc
        >>> tree = sc.hierarchical([[0], [1], [10], [12]], 2, sc.Euclidean(normalize=None))
        >>> tree.cut(3).labels, tree.cut(distance=5).labels
        (array([0, 0, 1, 2]), array([0, 0, 1, 1]))
        """
        where = _where_to_cut(n_clusters, distance, len(self.labels))
        fields = _cut(self.linkage, self._medoids, self.labels >= 0, **where)
        sizes = sizes_of(fields["labels"], len(fields["representatives"]))
        result = replace(self, **fields, sizes=sizes, params={**self.params, **where})
        # If `refit` renumbered this very cut, use its numbers again. They may include empty
        # clusters, which an explicit `n_clusters` has to allow for.
        if (numbers := self._numbers) is not None and len(numbers) == len(sizes):
            k = max(len(sizes), int(numbers.max()) + 1)
            if n_clusters in (None, k):
                return result._renumbered(numbers, k)
        return result

    def _predict(self, series: SeriesSet, how: Control) -> NDArray[np.int64]:
        # A cut may put copies into different clusters. The nearest member cannot tell them apart,
        # so the training set is recognised and gets its own labels.
        if (support := self._support) is None:
            is_training = has_zero_diagonal(series)
        else:
            is_training = np.array_equal(series.bounds, support.bounds) and np.array_equal(
                series.values, support.values
            )
        return self.labels.copy() if is_training else super()._predict(series, how)

    @property
    def _training_distances(self) -> NDArray[np.float64]:
        is_leaf = self.labels >= 0
        distances, leaf_of = np.zeros(len(is_leaf)), np.cumsum(is_leaf) - 1
        medoids = leaf_of[self.representatives[self.labels[is_leaf]]]
        runs = MedoidRuns(self.linkage, self._medoids)
        distances[is_leaf] = runs.look_up(self._to_medoids, medoids)
        return distances

    @classmethod
    def _stored(cls, fit: rules.Stored) -> Iterator[tuple[str, rules.Rule]]:
        yield from super()._stored(fit)
        n_merges = max(0, int(fit.sizes.sum()) - 1)
        yield "linkage", rules.bounded("float64", [n_merges, 4], low=0)
        children = fit.linkage[:, :2]
        are_older = np.all(children <= n_merges + np.arange(n_merges)[:, None])
        is_tree = are_older and np.array_equal(np.sort(children, None), np.arange(2 * n_merges))
        rules.require(is_tree, "linkage")
        yield "_medoids", rules.bounded("int64", [n_merges], low=0, high=n_merges)
        size = MedoidRuns(fit.linkage, fit._medoids).size
        yield "_to_medoids", rules.bounded("float64", [size], low=0)
        in_range = rules.bounded("int64", [None], low=0, high=_MOST_CLUSTERS)
        yield "_numbers", rules.optional(lambda new: in_range(new) and len(set(new)) == len(new))


class Hierarchical(NearestMemberMethod[HierarchicalResult]):
    name = "hierarchical"
    result = HierarchicalResult
    options: ClassVar[Options] = {
        "metric": metric_of,
        "linkage": one_of("ward", "average", "complete", "single"),
        "distance": optional(non_negative),
    }

    def fit(self, n_clusters: Any, seed: Any) -> HierarchicalResult:
        where = _where_to_cut(n_clusters, self.params["distance"], len(self.series))
        params = {**where, "seed": seed_of(seed), **self.params}
        fields = self._fit(params)
        return self._result(params, fields, len(fields["representatives"]))

    def _fit(self, params: dict[str, Any]) -> dict[str, Any]:
        is_leaf, tree = self._tree
        cut = _cut(
            tree["linkage"], tree["_medoids"], is_leaf, params["n_clusters"], params["distance"]
        )
        return tree | cut

    @cached_property
    def _tree(self) -> tuple[NDArray[np.bool_], dict[str, Any]]:
        """Which series are leaves, and the fields that every cut shares."""
        with requires("sklearn"):
            from scipy.cluster.hierarchy import linkage

        series, metric, rule = self.series, self.metric, self.params["linkage"]
        quietly, is_matrix = (self.control[0], False), metric == PRECOMPUTED
        is_leaf = (
            np.ones(len(series), bool) if is_matrix else _core.have_shape(series, metric, quietly)
        )
        merges, medoids, to_medoids = np.empty((0, 4)), np.empty(0, np.int64), np.empty(0)
        if is_leaf.sum() > 1:
            distances = _core.condensed_matrix(
                series if is_leaf.all() else series[is_leaf], metric, self.control
            )
            takes_root = rule == "ward" and metric.is_half_squared
            unit = _safe_unit(distances)
            if unit != 1:
                distances /= unit
            if takes_root:
                np.sqrt(distances, out=distances)
            merges = linkage(distances, rule)
            merges[:, 2] *= math.sqrt(2 * unit) if takes_root else unit
            if takes_root:
                np.square(distances, out=distances)
            medoids = _core.merge_medoids(distances, merges[:, :2].astype(np.int64), quietly)
            to_medoids = unit * MedoidRuns(merges, medoids).gather(distances)
        support = None if is_matrix else support_of(series)
        tree = {"linkage": merges, "_medoids": medoids, "_to_medoids": to_medoids}
        return is_leaf, tree | {"_support": support}


def _safe_unit(distances: NDArray[np.float64]) -> float:
    """A power of two to measure distances in, if their squares could overflow or vanish."""
    largest = float(distances.max())
    return 1.0 if largest == 0 or 1e-100 < largest < 1e100 else 2.0 ** (math.frexp(largest)[1] - 1)


def _where_to_cut(n_clusters: Any, distance: Any, n_series: int) -> dict[str, Any]:
    if (n_clusters is None) == (distance is None):
        raise TypeError("Give either n_clusters or distance, the height at which to cut the tree.")
    if n_clusters is None:
        return {"n_clusters": None, "distance": non_negative("distance", distance)}
    return {"n_clusters": checked_count(n_clusters, n_series), "distance": None}


def _cut(
    merges: NDArray[np.float64],
    medoids: NDArray[np.int64],
    is_leaf: NDArray[np.bool_],
    n_clusters: int | None,
    distance: float | None,
) -> dict[str, Any]:
    """The labels and representatives of a cut. Clusters are numbered by their first member."""
    leaves = np.flatnonzero(is_leaf)
    n = len(leaves)
    if n_clusters is None:
        n_clusters = max(1, n - int(np.count_nonzero(merges[:, 2] <= (distance or 0))))
    n_merges = max(0, n - n_clusters)
    above = np.arange(n + n_merges)
    above[merges[:n_merges, :2].astype(np.int64)] = above[n:, None].copy()
    for _ in range(n_merges.bit_length()):  # Each step doubles how far up a node points.
        above = above[above]
    roots, firsts, clusters = np.unique(above[:n], return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    labels, representatives = np.full(len(is_leaf), -1), np.full(n_clusters, -1)
    labels[leaves] = np.argsort(order)[clusters]
    representatives[: len(roots)] = leaves[np.concatenate([np.arange(n), medoids])[roots[order]]]
    return {"labels": labels, "representatives": representatives}


def hierarchical(
    X: Any,
    n_clusters: int | None = None,
    metric: Metric | str = "sbd",
    linkage: str = "ward",
    *,
    distance: float | None = None,
    seed: int = 0,
    n_threads: int | None = None,
    progress: bool | None = None,
) -> HierarchicalResult:
    """Merge the two nearest clusters again and again, and cut the tree that this makes.

    Time and memory grow with the square of the number of series. Needs the `sklearn` extra, for
    SciPy. Constant series get the label -1 wherever the metric z-normalises, and are not leaves.

    Args:
        n_clusters: The cut gives exactly this many, also where merges tie.
        metric: A metric or its name. With `"precomputed"`, `X` is your square matrix of distances.
        linkage: `"ward"`, `"average"`, `"complete"` or `"single"`. Ward's rule works on `√(2d)`
            for SBD and soft-DTW, and otherwise on the distance `d` itself.
        distance: In place of `n_clusters`, make every merge that is no higher than this.
        seed: Taken as by every method. Nothing here is random.

    >>> import shapeclust as sc
    >>> sc.hierarchical([[1, 2, 3], [3, 2, 1], [2, 4, 7]], 2).labels
    array([0, 1, 0])
    """
    return Hierarchical.call(locals())
