"""The four methods as scikit-learn estimators. They need the `sklearn` extra.

Each takes the options of its function, with `random_state` in place of `seed`, and any `X` that
`as_series` reads. `random_state` draws the seed, so 0 and 1 give independent fits. After a fit on
a 2-D array or a table, such input must have the same columns; lists of series and a `SeriesSet`
may have any lengths.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from shapeclust.cluster import kernel_kmeans_fd, kshape_fd, sbd_kmedoids
from shapeclust.extras import requires
from shapeclust.reading import read, read_weights
from shapeclust.results import (
    CentredResult,
    KernelKmeansResult,
    KMedoidsResult,
    KShapeResult,
    PartitionResult,
    Result,
)
from shapeclust.scores import SILHOUETTE_SIZE, own_distances, sample_of, silhouette
from shapeclust.series import Layout, SeriesSet
from shapeclust.spectral import SpectralResult, sbd_spectral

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

__all__ = ["KMedoids", "KShape", "KernelKMeans", "SpectralClustering"]

_Fit = TypeVar("_Fit", bound=Result)
_Partition = TypeVar("_Partition", bound=PartitionResult)


class _Clusterer(
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    ClusterMixin,  # type: ignore[misc]
    BaseEstimator,  # type: ignore[misc]
    Generic[_Fit],
):
    _method: ClassVar[Callable[..., Any]]
    _shortest: ClassVar[int] = 2
    _exposed: ClassVar[Mapping[str, str]]
    """The fitted attributes, and the fields of the result that they are."""

    result_: _Fit
    labels_: NDArray[np.int64]
    n_threads: int | None
    progress: bool | None

    def predict(self, X: Any) -> NDArray[np.int64]:
        """The cluster of each series."""
        series = self._read_new(X)
        return self.result_.predict(series, **self._control)

    def _fit(self, X: Any, **weights: Any) -> Self:
        options = {name: getattr(self, name) for name in self._get_param_names()}
        seed = check_random_state(options.pop("random_state")).randint(2**63, dtype=np.int64)
        series = _read(X)
        if _has_columns(X) and series.longest < self._shortest:
            raise ValueError(f"X has 1 feature(s), but a shape takes {self._shortest} steps.")
        result = type(self)._method(series, **options, **weights, seed=seed)
        if _has_columns(X):
            validate_data(self, X, skip_check_array=True)
        else:
            self.__dict__.pop("n_features_in_", None)
            self.__dict__.pop("feature_names_in_", None)
        self.result_, self._n_features_out = result, len(result.sizes)
        for attribute, field in self._exposed.items():
            setattr(self, attribute, getattr(result, field))
        return self

    def _read_new(self, X: Any) -> SeriesSet:
        if not hasattr(self, "result_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        if hasattr(self, "n_features_in_") and _has_columns(X) and not self._plainly_fits(X):
            validate_data(self, X, reset=False, skip_check_array=True)
        return _read(X, self.result_.layout)

    def _plainly_fits(self, X: Any) -> bool:
        """Spares arrays scikit-learn's check, which takes longer than a small prediction."""
        unnamed = isinstance(X, np.ndarray) and not hasattr(self, "feature_names_in_")
        return unnamed and X.shape[1] == self.n_features_in_

    @property
    def _control(self) -> dict[str, Any]:
        return {"n_threads": self.n_threads, "progress": self.progress}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float64"]
        return tags


def _has_columns(X: Any) -> bool:
    return len(getattr(X, "shape", ())) == 2


def _read(X: Any, like: Layout | None = None) -> SeriesSet:
    try:
        return read(X, "X", like)
    except (TypeError, ValueError):
        # What scikit-learn refuses too is refused in its words, which its tools look for.
        if issparse(X) or (isinstance(X, np.ndarray) and (X.ndim > 1 or X.dtype != object)):
            check_array(X, allow_nd=True, ensure_all_finite=False, input_name="X")
        raise


class _Partitioner(_Clusterer[_Partition]):
    _exposed: ClassVar[Mapping[str, str]] = {
        "labels_": "labels",
        "inertia_": "inertia",
        "n_iter_": "n_iter",
    }

    inertia_: float
    n_iter_: int

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the series. `y` is ignored."""
        return self._fit(X, sample_weight=sample_weight)

    def transform(self, X: Any) -> NDArray[np.float64]:
        """The `(n, n_clusters)` distances from each series to each cluster."""
        series = self._read_new(X)
        return self.result_.transform(series, **self._control)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the inertia of `X`, with nothing trimmed. As in k-means, more clusters raise it."""
        series = self._read_new(X)
        weights = read_weights(sample_weight, series)
        if weights is None:
            weights = np.ones(len(series))
        elif len(weights) != len(series) or not np.all(np.isfinite(weights) & (weights >= 0)):
            raise ValueError(
                f"sample_weight: must hold a finite weight of 0 or more for each of the "
                f"{len(series)} series."
            )
        if isinstance(self.result_, CentredResult):
            found = self.result_.assign(series, **self._control)
            distances = np.where(found.labels >= 0, found.distances, 0.0)
        else:
            distances = self.result_.transform(series, **self._control).min(axis=1)
        return -float(weights @ distances)


class KShape(_Partitioner[KShapeResult]):
    """k-Shape. `shapeclust.kshape_fd` describes the options.

    Attributes:
        labels_: The cluster of each training series, or -1 for a constant one.
        cluster_centers_: The z-normalised centroids.
        inertia_: The weighted sum of each series' SBD to its centroid.
        n_iter_: The iterations of the winning restart.
        result_: The whole `KShapeResult`, to align, plot or save.
    """

    _method = kshape_fd
    _exposed: ClassVar[Mapping[str, str]] = {
        **_Partitioner._exposed,
        "cluster_centers_": "centroids",
    }

    cluster_centers_: NDArray[np.float64]

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        n_init: int = 10,
        max_iter: int = 100,
        tol: float = 1e-6,
        init: Any = "random",
        trim: float = 0.0,
        max_shift: int | None = None,
        circular: bool = False,
        shared_scale: bool = False,
        random_state: int | np.random.RandomState | None = None,
        n_threads: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.init = init
        self.trim = trim
        self.max_shift = max_shift
        self.circular = circular
        self.shared_scale = shared_scale
        self.random_state = random_state
        self.n_threads = n_threads
        self.progress = progress


class KMedoids(_Partitioner[KMedoidsResult]):
    """k-medoids on the SBD. `shapeclust.sbd_kmedoids` describes the options.

    Attributes:
        labels_: The cluster of each training series, or -1 for a constant one.
        cluster_centers_: The medoids, as they were given.
        medoid_indices_: Their positions in the training series.
        inertia_: The weighted sum of each series' SBD to its medoid.
        n_iter_: The passes of the winning restart.
        result_: The whole `KMedoidsResult`, to align, plot or save.
    """

    _method = sbd_kmedoids
    _exposed: ClassVar[Mapping[str, str]] = {
        **_Partitioner._exposed,
        "cluster_centers_": "medoids",
        "medoid_indices_": "medoid_indices",
    }

    cluster_centers_: NDArray[np.float64]
    medoid_indices_: NDArray[np.int64]

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        n_init: int = 10,
        max_iter: int = 100,
        sample_size: int | None = None,
        max_shift: int | None = None,
        circular: bool = False,
        shared_scale: bool = False,
        random_state: int | np.random.RandomState | None = None,
        n_threads: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_init = n_init
        self.max_iter = max_iter
        self.sample_size = sample_size
        self.max_shift = max_shift
        self.circular = circular
        self.shared_scale = shared_scale
        self.random_state = random_state
        self.n_threads = n_threads
        self.progress = progress


class KernelKMeans(_Partitioner[KernelKmeansResult]):
    """Kernel k-means on GAK. `shapeclust.kernel_kmeans_fd` describes the options.

    Attributes:
        labels_: The cluster of each training series.
        sigma_: The bandwidth that was used.
        inertia_: The weighted sum of the squared distances in the kernel's feature space.
        n_iter_: The iterations of the winning restart.
        result_: The whole `KernelKmeansResult`, to plot or save.
    """

    _method = kernel_kmeans_fd
    _shortest = 1
    _exposed: ClassVar[Mapping[str, str]] = {**_Partitioner._exposed, "sigma_": "sigma"}

    sigma_: float

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        sigma: float | None = None,
        n_init: int = 10,
        max_iter: int = 300,
        tol: float = 1e-4,
        init: Any = None,
        n_landmarks: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        n_threads: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.sigma = sigma
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.init = init
        self.n_landmarks = n_landmarks
        self.random_state = random_state
        self.n_threads = n_threads
        self.progress = progress


class SpectralClustering(_Clusterer[SpectralResult]):
    """Spectral clustering on SBD neighbours. `shapeclust.sbd_spectral` describes the options.

    Attributes:
        labels_: The cluster of each training series, or -1 for a constant one.
        representatives_: The position of each cluster's most central training series.
        result_: The whole `SpectralResult`, to plot or save.
    """

    _method = sbd_spectral
    _exposed: ClassVar[Mapping[str, str]] = {
        "labels_": "labels",
        "representatives_": "representatives",
    }

    representatives_: NDArray[np.int64]

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        n_neighbors: int = 10,
        max_shift: int | None = None,
        circular: bool = False,
        shared_scale: bool = False,
        random_state: int | np.random.RandomState | None = None,
        n_threads: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_neighbors = n_neighbors
        self.max_shift = max_shift
        self.circular = circular
        self.shared_scale = shared_scale
        self.random_state = random_state
        self.n_threads = n_threads
        self.progress = progress

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the series. `y` is ignored."""
        return self._fit(X)

    def transform(self, X: Any) -> NDArray[np.float64]:
        """The SBD from each series to the nearest member of each cluster; 2 if it has none."""
        series = self._read_new(X)
        return self.result_._to_nearest_members(series, **self._control)

    def score(self, X: Any, y: Any = None) -> float:
        """The silhouette of `predict(X)` as `choose_k` takes it, or 0 where that has none."""
        series = self._read_new(X)
        labels = self.result_.predict(series, **self._control)
        rows = sample_of(np.flatnonzero(labels >= 0), SILHOUETTE_SIZE)
        if len(rows) == 0:
            return 0.0
        distances = own_distances(self.result_, series[rows], **self._control)
        return float(np.nan_to_num(silhouette(distances, labels[rows], np.ones(len(rows)))))
