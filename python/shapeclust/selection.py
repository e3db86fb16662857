"""Choosing the number of clusters."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapeclust.frames import make_frame
from shapeclust.methods.kshape import kshape_fd
from shapeclust.methods.table import METHODS
from shapeclust.options import at_least, control, seed_of
from shapeclust.reading import read
from shapeclust.results import PartitionResult, Result, is_lazy
from shapeclust.scores import adjusted_rand
from shapeclust.silhouettes import SILHOUETTE_SIZE, mean_silhouettes, sample_of

_SEED_SPACING = 2**32
"""Restart `r` is seeded with `seed + r`, so fits this far apart share none."""


@dataclass(frozen=True, eq=False, repr=False)
class KChoice:
    """The result of `choose_k`. Its arrays have a value for each candidate, NaN if there is none.

    Attributes:
        candidates: The numbers of clusters that were tried, in rising order.
        inertia: Of each fit. Spectral clustering has none.
        silhouette: From -1 to 1, and higher the better the clusters stand apart. One cluster has
            none, and neither has a cluster for each series.
        stability: The mean adjusted Rand index between independent fits: 1 if they all agree.
        results: The fit for each k: what the method returns when called with the same options.
    """

    candidates: NDArray[np.int64]
    inertia: NDArray[np.float64]
    silhouette: NDArray[np.float64]
    stability: NDArray[np.float64]
    results: dict[int, Any]

    @property
    def best_k(self) -> int:
        """The candidate with the highest silhouette; of several, the smallest."""
        if np.isnan(self.silhouette).all():
            raise ValueError(
                f"None of the candidates {self.candidates.tolist()} has a silhouette, which needs "
                "at least two clusters, and fewer clusters than series. Try other candidates."
            )
        return int(self.candidates[np.nanargmax(self.silhouette)])

    def to_frame(self) -> Any:
        """A row a candidate: `k`, `inertia`, `silhouette` and `stability`."""
        scores = {name: getattr(self, name) for name in ("inertia", "silhouette", "stability")}
        layout = next(iter(self.results.values())).layout
        return make_frame({"k": self.candidates, **scores}, None, layout)

    def __repr__(self) -> str:
        best = "no silhouettes" if np.isnan(self.silhouette).all() else f"best_k={self.best_k}"
        return f"KChoice({best}, candidates={self.candidates.tolist()})"


def choose_k(
    X: Any,
    candidates: Iterable[int] = range(2, 11),
    method: Callable[..., Result] = kshape_fd,
    *,
    n_fits: int = 3,
    silhouette_size: int = SILHOUETTE_SIZE,
    **options: Any,
) -> KChoice:
    """Fit each candidate number of clusters, and score it by inertia, silhouette and stability.

    What does not depend on k, such as a distance matrix, is computed once. Silhouettes are in the
    method's own distance, and follow `sample_weight`. Series with the label -1 or a weight of 0
    count in no score.

    Args:
        X: The series: anything that `as_series` reads.
        candidates: The numbers of clusters to try. Those above the number of series are skipped.
        method: `kshape_fd`, `sbd_kmedoids`, `kernel_kmeans_fd`, `sbd_spectral`, or another
            `method(X, k, seed=..., **options)` that returns one of their results for `X`. If it
            takes no `seed`, it is fitted once and has no stability.
        n_fits: The independent fits of each k, whose agreement is its stability. 1 is the
            quickest, and gives no stability.
        silhouette_size: Silhouettes are taken on one fixed sample of at most this many series.
        **options: The options of `method`, such as `max_shift` or `seed`.
    """
    if not callable(method) or isinstance(method, type):
        raise TypeError(f"method: must be a function such as sbd_kmedoids, got {method!r}.")
    if "n_clusters" in options:
        raise TypeError("n_clusters: choose_k sets it. Give the values to try as candidates.")
    while isinstance(method, partial) and not method.args:
        options, method = method.keywords | options, method.func
    n_fits = at_least(1, "n_fits", n_fits)
    silhouette_size = at_least(3, "silhouette_size", silhouette_size)

    series = X if is_lazy(X) and method not in METHODS else read(X)
    ks = _candidates_up_to(len(series), candidates)
    if method in METHODS:
        fits = _fit_together(method, series, ks, n_fits, options)
    else:
        fits = _fit_apart(method, X, ks, n_fits, options)
    results = [fits[k][0] for k in ks]

    first = results[0]
    given = first.params.get("sample_weight")
    weights = np.ones(len(first.labels)) if given is None else np.asarray(given)
    counted = np.flatnonzero((np.asarray(first.labels) >= 0) & (weights > 0))
    rows, sampled = sample_of(weights * (np.asarray(first.labels) >= 0), silhouette_size)
    labels = {k: [np.asarray(fit.labels) for fit in fits[k]] for k in ks}
    scores = np.full(len(ks), np.nan)
    if len(rows):
        how = control(options.get("n_threads"), options.get("progress"))
        of_sample = [labels[k][0][rows] for k in ks]
        sample = first._training_series(series, rows)
        scores = mean_silhouettes(sample, of_sample, sampled, len(rows), first.metric, how)
    return KChoice(
        np.array(ks, dtype=np.int64),
        np.array([fit.inertia if isinstance(fit, PartitionResult) else np.nan for fit in results]),
        scores,
        np.array([_agreement([each[counted] for each in labels[k]]) for k in ks]),
        dict(zip(ks, results, strict=True)),
    )


def _candidates_up_to(n: int, candidates: Iterable[int]) -> list[int]:
    if not isinstance(candidates, Iterable):
        raise TypeError(f"candidates: must be integers, such as range(2, 11), got {candidates!r}.")
    ks = sorted({k for given in candidates if (k := at_least(1, "candidates", given)) <= n})
    if not ks:
        raise ValueError(f"candidates: must include a number from 1 to that of the series, {n}.")
    return ks


def _seeds(options: dict[str, Any], n_fits: int) -> list[int]:
    first = seed_of(options.get("seed", 0))
    return [seed_of(first + fit * _SEED_SPACING) for fit in range(n_fits)]


def _fit_together(
    method: Callable[..., Result], series: Any, ks: list[int], n_fits: int, options: dict[str, Any]
) -> dict[int, Sequence[Result]]:
    signature = inspect.signature(method)
    if unknown := sorted(options.keys() - signature.parameters.keys()):
        raise TypeError(f"{unknown[0]}: is not an option of choose_k or of {method.__name__}.")
    call = signature.bind_partial(**options)
    call.apply_defaults()
    prepared = METHODS[method](series, call.arguments)
    return {k: [prepared.fit(k, seed) for seed in _seeds(options, n_fits)] for k in ks}


def _fit_apart(
    method: Callable[..., Result], X: Any, ks: list[int], n_fits: int, options: dict[str, Any]
) -> dict[int, Sequence[Result]]:
    def fit(k: int, options: dict[str, Any]) -> Result:
        if not isinstance(result := method(X, k, **options), Result):
            raise TypeError(
                f"method: must return a shapeclust result, not {type(result).__name__}."
            )
        return result

    parameters = inspect.signature(method).parameters.values()
    if not any(each.name == "seed" or each.kind is each.VAR_KEYWORD for each in parameters):
        return {k: [fit(k, options)] for k in ks}
    return {k: [fit(k, options | {"seed": seed}) for seed in _seeds(options, n_fits)] for k in ks}


def _agreement(labellings: list[NDArray[np.int64]]) -> float:
    scores = [adjusted_rand(*pair) for pair in combinations(labellings, 2)]
    return sum(scores) / len(scores) if scores else math.nan
