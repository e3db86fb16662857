"""What every method does alike: check its options, read its series, and describe its result."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any, ClassVar, Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from shapeclust import _core
from shapeclust.diagnosis import warn_of_missing_clusters
from shapeclust.distances import read_set
from shapeclust.matrices import refuse_distances
from shapeclust.metrics import PRECOMPUTED, Metric
from shapeclust.options import Check, control, count, seed_of, whole
from shapeclust.results import Result
from shapeclust.series import SeriesSet
from shapeclust.weights import checked_weights

Options: TypeAlias = Mapping[str, Check | None]

RESTART_OPTIONS: Options = {"n_init": count, "max_iter": count, "sample_weight": None}

FITTED: ContextVar[list[tuple[Result, SeriesSet]]] = ContextVar("FITTED")
"""While `choose_k` has it set, each fit adds its result and its series to this list. That is how
`choose_k` learns which series a user's own method clustered."""

_Fit = TypeVar("_Fit", bound=Result)


class Method(ABC, Generic[_Fit]):
    """Series and options that are ready to be fitted, for any number of clusters and any seed.

    Fits share whatever depends on neither, such as a distance matrix.
    """

    name: ClassVar[str]
    """What saved files call the method."""
    result: type[_Fit]
    options: ClassVar[Options]
    """The check of each option but `n_clusters`, `seed`, `n_threads` and `progress`. Saved options
    pass through it again. One that depends on the series has `None`: `__init__` checks it, and
    the result's `_stored` has its rule."""

    def __init__(self, X: Any, given: Mapping[str, Any]) -> None:
        self.control = control(given["n_threads"], given["progress"])
        self.params = self.checked(given)
        metric = self.metric_from(self.params)
        self.series = read_set(X, metric, self.control)
        if metric != PRECOMPUTED:
            refuse_distances(X, self.series)
        self.weights = checked_weights(self.params.get("sample_weight"), self.series)
        if "sample_weight" in self.params:
            self.params["sample_weight"] = self.weights
        self.metric = metric._learn(self.series, self.weights, self.control)
        self.prepared = _core.Prepared()

    @classmethod
    def call(cls, arguments: Mapping[str, Any]) -> _Fit:
        """One fit, from all the arguments of the public function."""
        return cls(arguments["X"], arguments).fit(arguments["n_clusters"], arguments["seed"])

    @classmethod
    def refit(cls, old: _Fit, X: Any, given: Mapping[str, Any]) -> _Fit:
        """A fit of `X` whose clusters have the numbers of those of `old`."""
        series = old._read(X)
        # Try one series first. If it does not suit the old fit, the error then names X, and not an
        # `init` that the user never passed.
        old._predict(series[:1], (1, False))
        return cls(series, {**given, **cls._start(old, series, given)})._refit(old)

    @classmethod
    def _start(cls, old: _Fit, series: SeriesSet, given: Mapping[str, Any]) -> dict[str, Any]:
        """The options under which cluster `j` continues cluster `j` of `old`, if there are any."""
        return {}

    def _refit(self, old: _Fit) -> _Fit:
        """A method that takes no `init` must match its clusters to the old ones here."""
        return self.fit(old.params["n_clusters"], old.params["seed"])

    @classmethod
    def portable(cls) -> type[Method[_Fit]]:
        """What a pickle names in its place, if this class needs an extra to be imported."""
        return cls

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        return {
            name: given[name] if check is None else check(name, given[name])
            for name, check in cls.options.items()
        }

    @classmethod
    def metric_from(cls, params: Mapping[str, Any]) -> Metric:
        """What the method compares series by, before that has learnt from them."""
        metric: Metric = params["metric"]
        return metric

    def fit(self, n_clusters: Any, seed: Any) -> _Fit:
        params = {"n_clusters": self._count(n_clusters), "seed": seed_of(seed), **self.params}
        fields = self._fit(params)
        return self._result(params, fields, params["n_clusters"])

    @abstractmethod
    def _fit(self, params: dict[str, Any]) -> dict[str, Any]:
        """The labels, and the other fields that are the result's own."""

    def _count(self, n_clusters: Any) -> int:
        return checked_count(n_clusters, len(self.series))

    def _result(self, params: dict[str, Any], fields: dict[str, Any], k: int) -> _Fit:
        result = self.result(
            **fields,
            sizes=sizes_of(fields["labels"], k),
            ids=self.series.ids,
            layout=self.series.layout,
            metric=self.metric,
            params=params,
            _method=type(self),
        )
        FITTED.get([]).append((result, self.series))
        return result


def checked_count(n_clusters: Any, n_series: int) -> int:
    if not 1 <= (k := whole("n_clusters", n_clusters)) <= n_series:
        raise ValueError(
            f"n_clusters: must be from 1 to the number of series, {n_series}, got {k}."
        )
    return k


def sizes_of(labels: NDArray[np.int64], k: int) -> NDArray[np.int64]:
    """The size of each cluster. Warns if any is empty."""
    sizes = np.bincount(labels + 1, minlength=k + 1)[1:].astype(np.int64)
    warn_of_missing_clusters(sizes)
    return sizes
