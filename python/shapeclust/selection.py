"""Choosing the number of clusters."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapeclust.diagnosis import warn
from shapeclust.frames import make_frame
from shapeclust.methods.kshape import kshape_fd
from shapeclust.methods.method import FITTED
from shapeclust.methods.table import METHODS
from shapeclust.options import Control, at_least, control, seed_of
from shapeclust.progress import Steps
from shapeclust.reading import read
from shapeclust.reading.lazy import is_lazy
from shapeclust.results import Result
from shapeclust.scores import Scorer, weights_of
from shapeclust.series import SeriesSet
from shapeclust.silhouettes import SILHOUETTE_SIZE, sample_of

_DISTANT_SAMPLE = 20_000
"""The most series that are fetched to score a fit that was made elsewhere, as on Dask."""


@dataclass(frozen=True, eq=False, repr=False)
class KChoice:
    """The result of `choose_k`. Its arrays have a value for each candidate, NaN if there is none.

    Attributes:
        candidates: The numbers of clusters that were tried, in rising order.
        inertia: Of each fit, for a method that has one.
        silhouette: From -1 to 1, and higher the better the clusters stand apart. One cluster has
            none, and neither has a cluster for each series.
        stability: How well fits on random halves of the series agree in what they predict, as a
            mean adjusted Rand index: 1 if they all agree, and near 0 on noise.
        results: The fit for each k: what the method returns when called with the same options.

    >>> X, _ = sc.datasets.make_cbf(60)
    >>> choice = sc.choose_k(X, [2, 3, 4], n_fits=1)
    >>> choice.results[3].centroids.shape
    (3, 128)
    """

    candidates: NDArray[np.int64]
    inertia: NDArray[np.float64]
    silhouette: NDArray[np.float64]
    stability: NDArray[np.float64]
    results: dict[int, Any]
    _best: int | None
    _may_be_larger: bool

    @property
    def best_k(self) -> int:
        """The candidate whose fit with the default seed has the highest silhouette.

        Of several it is the smallest. Another `seed` changes the `results`, and never `best_k`.
        It warns if it is the last candidate, since a larger k might be better still.

        >>> X = [[0], [1], [20], [21], [40], [41]]
        >>> sc.choose_k(X, [2, 3, 4], sc.kmedoids, metric=sc.Euclidean(normalize=None)).best_k
        3
        """
        if self._best is None:
            raise ValueError(
                f"None of the candidates {self.candidates.tolist()} has a silhouette, which needs "
                "at least two clusters, and fewer clusters than series. Try other candidates."
            )
        if self._may_be_larger:
            warn(
                f"best_k is {self._best}, the last of the candidates, so a larger k may be better. "
                f"Try candidates=range(2, {2 * self._best + 1})."
            )
        return self._best

    def to_frame(self) -> Any:
        """A row a candidate: `k`, `inertia`, `silhouette` and `stability`.

        >>> X, _ = sc.datasets.make_cbf(60)
        >>> list(sc.choose_k(X, [2, 3]).to_frame().columns)
        ['k', 'inertia', 'silhouette', 'stability']
        """
        scores = {name: getattr(self, name) for name in ("inertia", "silhouette", "stability")}
        layout = next(iter(self.results.values())).layout
        return make_frame({"k": self.candidates, **scores}, None, layout)

    def __repr__(self) -> str:
        best = "no silhouettes" if self._best is None else f"best_k={self._best}"
        note = " (the last candidate)" if self._may_be_larger else ""
        return f"KChoice({best}{note}, candidates={self.candidates.tolist()})"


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
    fit's own metric, and follow `sample_weight`. A series counts in no score if it has the label
    -1 or a weight of 0, or was trimmed.

    Args:
        X: The series: anything that `method` takes.
        candidates: The numbers of clusters to try. Those above the number of series are skipped.
        method: Any of the package's clustering functions, or your own `method(X, k, **options)`
            that returns the result of one. It is scored on the series that it passed on.
        n_fits: The fits on random halves whose agreement is a candidate's stability. 1 is the
            quickest, and gives no stability.
        silhouette_size: Silhouettes are taken on one fixed sample of at most this many series.
        **options: The options of `method`, such as `max_shift` or `metric`.

    >>> import shapeclust as sc
    >>> X = [[0, 0], [0, 1], [9, 0], [9, 1], [0, 9], [1, 9]]
    >>> sc.choose_k(X, range(2, 5), sc.kmedoids, metric=sc.Euclidean(normalize=None)).best_k
    3
    """
    if not callable(method) or isinstance(method, type):
        raise TypeError(f"method: must be a function such as kmedoids, got {method!r}.")
    if "n_clusters" in options:
        raise TypeError("n_clusters: choose_k sets it. Give the values to try as candidates.")
    while isinstance(method, partial) and not method.args:
        options, method = method.keywords | options, method.func
    n_fits = at_least(1, "n_fits", n_fits)
    silhouette_size = at_least(3, "silhouette_size", silhouette_size)
    if not isinstance(candidates, Iterable):
        raise TypeError(f"candidates: must be integers, such as range(2, 11), got {candidates!r}.")
    ks = sorted({at_least(1, "candidates", k) for k in candidates})
    how = control(options.get("n_threads"), options.get("progress"))

    fit = _fit_together if method in METHODS else _fit_apart
    n_halves = n_fits if n_fits > 1 else 0
    results: dict[int, Any] = {}
    scores = []
    with Steps("fits", how[1]) as steps:
        for scorer, chosen, by_default in fit(
            method, X, ks, options, (how[0], False), steps, n_halves
        ):
            results |= chosen
            fits, others = (
                list(chosen.values()),
                [] if by_default is chosen else [*by_default.values()],
            )
            silhouettes = scorer.silhouettes(fits + others, silhouette_size)
            stabilities = scorer.stabilities(fits, n_fits, steps)
            scores.append([silhouettes[: len(fits)], stabilities, silhouettes[-len(fits) :]])
    silhouette, stability, deciding = np.concatenate(scores, axis=1)

    tried = np.array(list(results), dtype=np.int64)
    best = None if np.isnan(deciding).all() else int(tried[np.nanargmax(deciding)])
    is_last = len(tried) > 1 and best == tried[-1] < len(results[tried[-1]].labels) - 1
    inertia = np.array([getattr(result, "inertia", np.nan) for result in results.values()])
    return KChoice(tried, inertia, silhouette, stability, results, best, bool(is_last))


_Fits = Iterator[tuple[Scorer, dict[int, Result], dict[int, Result]]]
"""Fits of the same series with their scorer: those with the user's seed, and with the default."""


def _up_to(n: int, ks: list[int]) -> list[int]:
    if not ks or ks[0] > n:
        raise ValueError(f"candidates: must include a number from 1 to that of the series, {n}.")
    return [k for k in ks if k <= n]


def _fit_together(
    method: Callable[..., Result],
    X: Any,
    ks: list[int],
    options: dict[str, Any],
    how: Control,
    steps: Steps,
    n_halves: int,
) -> _Fits:
    signature = inspect.signature(method)
    if unknown := sorted(options.keys() - signature.parameters.keys()):
        raise TypeError(f"{unknown[0]}: is not an option of choose_k or of {method.__name__}.")
    call = signature.bind_partial(**options)
    call.apply_defaults()
    seed = seed_of(call.arguments["seed"])
    prepared = METHODS[method](X, call.arguments)
    series, ks = prepared.series, _up_to(len(prepared.series), ks)
    fits: dict[int, dict[int, Result]] = {seed: {}, 0: {}}
    steps.expect(len(ks) * (len(fits) + n_halves))
    for each_seed, k in product(fits, ks):
        fits[each_seed][k] = prepared.fit(k, each_seed)
        steps.advance()
    chosen, by_default = fits[seed], fits[0]
    del prepared  # The halves need the memory of its matrix.
    yield Scorer(series, slice(None), weights_of(chosen[ks[0]]), how), chosen, by_default


def _fit_apart(
    method: Callable[..., Result],
    X: Any,
    ks: list[int],
    options: dict[str, Any],
    how: Control,
    steps: Steps,
    n_halves: int,
) -> _Fits:
    parameters = inspect.signature(method).parameters.values()
    if any(each.name == "seed" or each.kind is each.VAR_KEYWORD for each in parameters):
        options = {"seed": 0} | options
    n_series = len(X) if is_lazy(X) else _count(X)
    ks = _up_to(n_series, ks)
    steps.expect(len(ks) * (1 + n_halves))
    for k in ks:
        result, series = _watch(method, X, k, options)
        chosen = by_default = {k: result}
        if options.get("seed"):
            by_default = {k: _watch(method, X, k, options | {"seed": 0})[0]}
        steps.advance()
        if series is None:
            yield _scorer_from_input(result, X, how), chosen, by_default
        else:
            yield Scorer(series, slice(None), weights_of(result), how), chosen, by_default


def _count(X: Any) -> int:
    """The number of series, or no limit if only the user's method knows how to read them."""
    try:
        return len(read(X))
    except (TypeError, ValueError):
        return np.iinfo(np.int64).max


def _watch(
    method: Callable[..., Result], X: Any, k: int, options: dict[str, Any]
) -> tuple[Result, SeriesSet | None]:
    """The result of a user's method, and the series that it had one of ours cluster."""
    fitted: list[tuple[Result, SeriesSet]] = []
    token = FITTED.set(fitted)
    try:
        result = method(X, k, **options)
    finally:
        FITTED.reset(token)
    if not isinstance(result, Result):
        raise TypeError(f"method: must return a shapeclust result, not {type(result).__name__}.")
    # A result that was changed afterwards, as by `cut`, still has the metric object of its fit.
    sources = (series for fit, series in fitted if fit.metric is result.metric)
    return result, next(
        (each for each in reversed([*sources]) if len(each) == len(result.labels)), None
    )


def _scorer_from_input(result: Result, X: Any, how: Control) -> Scorer:
    rows, weights = sample_of(weights_of(result), _DISTANT_SAMPLE)
    sample = result._training_series(X, rows)
    if np.any(
        result.predict(sample, n_threads=how[0], progress=False) != np.asarray(result.labels)[rows]
    ):
        raise ValueError(
            "method: returned a fit of other series than X, which choose_k cannot see. Transform "
            "the series first, and pass those as X."
        )
    return Scorer(sample, rows, weights, how)
