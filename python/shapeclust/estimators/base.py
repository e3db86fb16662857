"""What the estimators share: each passes its options to a function, and shows that result."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from shapeclust.extras import requires
from shapeclust.matrices import refuse_distances
from shapeclust.metrics import PRECOMPUTED
from shapeclust.options import control
from shapeclust.reading import has_dated_columns, is_table, read
from shapeclust.results import PartitionResult, Result
from shapeclust.series import Layout, SeriesSet
from shapeclust.silhouettes import SILHOUETTE_SIZE, mean_silhouettes
from shapeclust.weights import checked_weights

with requires("sklearn"):
    from scipy.sparse import issparse
    from sklearn.base import (
        BaseEstimator,
        ClassNamePrefixFeaturesOutMixin,
        ClusterMixin,
        TransformerMixin,
    )
    from sklearn.exceptions import NotFittedError
    from sklearn.utils import check_array, check_random_state
    from sklearn.utils.validation import validate_data

_Fit = TypeVar("_Fit", bound=Result)
_Partition = TypeVar("_Partition", bound=PartitionResult)

_FIELDS = {
    "labels_": "labels",
    "inertia_": "inertia",
    "n_iter_": "n_iter",
    "medoid_indices_": "medoid_indices",
    "representatives_": "representatives",
    "sigma_": "sigma",
    "linkage_": "linkage",
}
"""The fitted attributes, and the members of a result that they are where it has them."""


class Clusterer(
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    ClusterMixin,  # type: ignore[misc]
    BaseEstimator,  # type: ignore[misc]
    Generic[_Fit],
):
    _function: ClassVar[Callable[..., Any]]
    _shortest: ClassVar[int] = 2

    result_: _Fit
    labels_: NDArray[np.int64]
    random_state: int | np.random.RandomState | None
    n_threads: int | None
    progress: bool | None

    def predict(self, X: Any) -> NDArray[np.int64]:
        """The cluster of each series."""
        series = self._read_new(X)
        return series.lined_up(self.result_.predict(series, **self._control), X)

    def _keep(self, arguments: Mapping[str, Any]) -> None:
        """Keeps the arguments of `__init__` untouched, as scikit-learn asks."""
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    def _call(self, series: Any, **given: Any) -> Any:
        return self._call_with_options(type(self)._function, series, given)

    def _call_with_options(self, function: Callable[..., Any], series: Any, given: Any) -> Any:
        # The function says which options there are: a subclass may fix some, or add its own.
        own = {name: getattr(self, name) for name in _options_of(function) if name not in given}
        return function(series, **own, **given)

    def _fit(self, X: Any, **weights: Any) -> Self:
        seed = check_random_state(self.random_state).randint(2**63, dtype=np.int64)
        series = X
        if not self._takes_distances:
            series = _read(X)
            refuse_distances(X, series)
            if _has_columns(X) and series.longest < self._shortest:
                raise ValueError(f"X has 1 feature(s), but a shape takes {self._shortest} steps.")
        result = self._call(series, **weights, seed=seed)
        if _has_columns(X):
            validate_data(self, X, skip_check_array=True)
        else:
            self.__dict__.pop("n_features_in_", None)
            self.__dict__.pop("feature_names_in_", None)
        self.result_, self._n_features_out = result, len(result.sizes)
        centres = "medoids" if hasattr(result, "medoids") else "centroids"
        for attribute, field in (_FIELDS | {"cluster_centers_": centres}).items():
            if hasattr(result, field):
                setattr(self, attribute, getattr(result, field))
        return self

    def _read_new(self, X: Any) -> SeriesSet:
        if not hasattr(self, "result_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        if self.result_.metric == PRECOMPUTED:
            return self.result_._read(X)
        checked = hasattr(self, "n_features_in_") and _has_columns(X) and not self._plainly_fits(X)
        if checked and not (is_table(X) and has_dated_columns(self.result_.layout)):
            validate_data(self, X, reset=False, skip_check_array=True)
        return _read(X, self.result_.layout)

    def _plainly_fits(self, X: Any) -> bool:
        """Spares arrays scikit-learn's check, which takes longer than a small prediction."""
        unnamed = isinstance(X, np.ndarray) and not hasattr(self, "feature_names_in_")
        return unnamed and X.shape[1] == self.n_features_in_

    @property
    def _takes_distances(self) -> bool:
        metric = getattr(self, "metric", None)
        return isinstance(metric, str) and metric == PRECOMPUTED

    @property
    def _control(self) -> dict[str, Any]:
        return {"n_threads": self.n_threads, "progress": self.progress}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.input_tags.pairwise = self._takes_distances
        tags.transformer_tags.preserves_dtype = ["float64"]
        return tags


@cache
def _options_of(function: Callable[..., Any]) -> list[str]:
    return list(inspect.signature(function).parameters)[1:]


def _has_columns(X: Any) -> bool:
    return len(getattr(X, "shape", ())) == 2


def _read(X: Any, like: Layout | None = None) -> SeriesSet:
    try:
        return read(X, "X", like, row_is_sample=True)
    except (TypeError, ValueError):
        # What scikit-learn refuses too is refused in its words, which its tools look for.
        if issparse(X) or (isinstance(X, np.ndarray) and (X.ndim > 1 or X.dtype != object)):
            check_array(X, allow_nd=True, ensure_all_finite=False, input_name="X")
        raise


def by_position(sample_weight: Any) -> Any:
    """scikit-learn pairs a pandas `Series` with `X` by position, whatever its index says."""
    return sample_weight.to_numpy() if hasattr(sample_weight, "to_numpy") else sample_weight


class Partitioner(Clusterer[_Partition]):
    """An estimator of a method with centres and an inertia."""

    inertia_: float
    n_iter_: int

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the series. `y` is ignored."""
        return self._fit(X, sample_weight=by_position(sample_weight))

    def transform(self, X: Any) -> NDArray[np.float64]:
        """The `(n, n_clusters)` distances from each series to each cluster."""
        series = self._read_new(X)
        return series.lined_up(self.result_.transform(series, **self._control), X)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the inertia of `X`, with nothing trimmed. As in k-means, more clusters raise it."""
        series = self._read_new(X)
        weights = checked_weights(by_position(sample_weight), series)
        return -self._inertia(series, np.ones(len(series)) if weights is None else weights)

    def _inertia(self, series: SeriesSet, weights: NDArray[np.float64]) -> float:
        found = self.result_.assign(series, **self._control)
        return float(weights @ np.where(found.labels >= 0, self.result_._costs(found.distances), 0))


class Labeller(Clusterer[_Fit]):
    """An estimator of a method with representatives, and no inertia.

    Its result has `_to_clusters(series, control)`.
    """

    representatives_: NDArray[np.int64]

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the series. `y` is ignored."""
        return self._fit(X)

    def transform(self, X: Any) -> NDArray[np.float64]:
        """The distance from each series to the nearest member of each cluster that is kept."""
        series = self._read_new(X)
        result: Any = self.result_
        distances: NDArray[np.float64] = result._to_clusters(series, control(**self._control))
        return series.lined_up(distances, X)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean silhouette of `predict(X)` on a sample, or 0 where it has none.

        With `metric="precomputed"`, the mean distances are those to the training series.
        """
        series, result = self._read_new(X), self.result_
        how, weights = control(**self._control), np.ones(len(series))
        if result.metric == PRECOMPUTED:
            return float(np.nan_to_num(result._findings(series, how).silhouettes.mean()))
        labels = result.predict(series, **self._control)
        found = mean_silhouettes(series, [labels], weights, SILHOUETTE_SIZE, result.metric, how)
        return float(np.nan_to_num(found[0]))
