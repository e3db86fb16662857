"""The methods as scikit-learn estimators. They need the `sklearn` extra.

Each takes the options of its function, with `random_state` in place of `seed`, and any `X` that
`as_series` reads. `random_state` draws the seed, so 0 and 1 give independent fits. After a fit on
a 2-D array or a table, such input must have the same columns; lists of series and a `SeriesSet`
may have any lengths.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapeclust import _core
from shapeclust.estimators.base import Labeller, Partitioner
from shapeclust.methods.consensus import ConsensusResult, consensus
from shapeclust.methods.hierarchical import HierarchicalResult, hierarchical
from shapeclust.methods.kernel_kmeans import KernelKmeansResult, kernel_kmeans_fd
from shapeclust.methods.kmeans import KMeansResult, kmeans
from shapeclust.methods.kmedoids import KMedoidsResult, kmedoids, sbd_kmedoids
from shapeclust.methods.kshape import KShapeResult, kshape_fd
from shapeclust.methods.spectral import SpectralResult, sbd_spectral
from shapeclust.metrics import Metric, Normalize
from shapeclust.series import SeriesSet
from shapeclust.silhouettes import SILHOUETTE_SIZE, sample_of

__all__ = [
    "Consensus",
    "Hierarchical",
    "KMeans",
    "KMedoids",
    "KShape",
    "KernelKMeans",
    "SpectralClustering",
]


class KShape(Partitioner[KShapeResult]):
    """k-Shape. `shapeclust.kshape_fd` describes the options.

    Attributes:
        labels_: The cluster of each training series, or -1 for a constant one.
        cluster_centers_: The centroids, each with a deviation of 1 over all its channels.
        inertia_: The weighted sum of each series' SBD to its centroid.
        n_iter_: The iterations of the winning restart.
        result_: The whole `KShapeResult`, to align, plot or save.

    >>> X, _ = sc.datasets.make_cbf(60)
    >>> sc.estimators.KShape(3, random_state=0).fit(X).cluster_centers_.shape
    (3, 128)
    """

    _function = kshape_fd

    cluster_centers_: NDArray[np.float64]

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        n_init: int = 10,
        max_iter: int = 100,
        tol: float = 1e-4,
        init: Any = "auto",
        trim: float = 0.0,
        max_shift: int | None = None,
        circular: bool = False,
        shared_scale: bool = False,
        channel_weights: Any = None,
        random_state: int | np.random.RandomState | None = None,
        n_threads: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self._keep(locals())


class KMedoids(Partitioner[KMedoidsResult]):
    """k-medoids. `shapeclust.kmedoids` and `shapeclust.sbd_kmedoids` describe the options.

    Attributes:
        labels_: The cluster of each training series, or -1 for a constant one.
        cluster_centers_: The medoids, as they were given.
        medoid_indices_: Their positions in the training series.
        inertia_: The weighted sum of each series' distance to its medoid.
        n_iter_: The passes of the winning restart.
        result_: The whole `KMedoidsResult`, to align, plot or save.

    >>> X, _ = sc.datasets.make_cbf(60)
    >>> model = sc.estimators.KMedoids(3, metric="dtw", random_state=0).fit(X)
    >>> np.array_equal(model.cluster_centers_, X[model.medoid_indices_])
    True
    """

    cluster_centers_: NDArray[np.float64]
    medoid_indices_: NDArray[np.int64]

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: Metric | str = "sbd",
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
        self._keep(locals())

    def _call(self, series: Any, **given: Any) -> Any:
        if self.metric == "sbd":
            return self._call_with_options(sbd_kmedoids, series, given)
        if (self.max_shift, self.circular, self.shared_scale) != (None, False, False):
            raise ValueError(
                'max_shift, circular and shared_scale go with metric="sbd" alone, not with '
                f"metric={self.metric!r}. Set the metric's own options, as in SBD(max_shift=3)."
            )
        return self._call_with_options(kmedoids, series, given)


class KMeans(Partitioner[KMeansResult]):
    """k-means around barycentres. `shapeclust.kmeans` describes the options.

    Attributes:
        labels_: The cluster of each training series, or -1 for a constant one.
        cluster_centers_: The barycentres, in the units in which the metric compares series.
        inertia_: The weighted sum of what a barycentre minimises.
        n_iter_: The iterations of the winning restart.
        result_: The whole `KMeansResult`, to plot or save.

    >>> model = sc.estimators.KMeans(1, metric=sc.Euclidean(normalize=None))
    >>> model.fit([[0, 0], [2, 4]]).cluster_centers_.round(6).tolist()
    [[1.0, 2.0]]
    """

    _function = kmeans
    _shortest = 1

    cluster_centers_: NDArray[np.float64]

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: Metric | str = "dtw",
        n_init: int = 10,
        max_iter: int = 100,
        tol: float = 1e-4,
        init: Any = None,
        random_state: int | np.random.RandomState | None = None,
        n_threads: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self._keep(locals())


class KernelKMeans(Partitioner[KernelKmeansResult]):
    """Kernel k-means on GAK. `shapeclust.kernel_kmeans_fd` describes the options.

    `score(X)` is minus the inertia of the clusters that `predict(X)` gives, measured at the default
    bandwidth of `X`. Fits with different `sigma` can therefore be compared by it.

    Attributes:
        labels_: The cluster of each training series, or -1 for a constant one that is z-normalised.
        sigma_: The bandwidth that was used.
        inertia_: The weighted sum of the squared distances in the kernel's feature space.
        n_iter_: The iterations of the winning restart.
        result_: The whole `KernelKmeansResult`, to plot or save.

    >>> X, _ = sc.datasets.make_cbf(60)
    >>> sc.estimators.KernelKMeans(3, random_state=0).fit_transform(X).shape
    (60, 3)
    """

    _function = kernel_kmeans_fd
    _shortest = 1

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
        normalize: Normalize = None,
        channel_weights: Any = None,
        random_state: int | np.random.RandomState | None = None,
        n_threads: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self._keep(locals())

    def _inertia(self, series: SeriesSet, weights: NDArray[np.float64]) -> float:
        """Measured at the default bandwidth of the series, since any wider one shrinks it."""
        labels, how = self.result_.predict(series, **self._control), (self.n_threads, False)
        metric = replace(self.result_.metric, sigma=None)._learn(series, weights, how)
        total = 0.0
        for cluster in np.unique(labels[weights > 0]):
            rows, shares = sample_of(weights * (labels == cluster), SILHOUETTE_SIZE)
            shares = shares / shares.sum()
            squares = _core.distance_matrix(series[rows], None, metric, False, how) ** 2
            total += weights[labels == cluster].sum() * (shares @ squares @ shares) / 2
        return float(total)


class Hierarchical(Labeller[HierarchicalResult]):
    """Hierarchical clustering. `shapeclust.hierarchical` describes the options.

    If `distance` is given, the tree is cut at that height, whatever `n_clusters` says.

    Attributes:
        labels_: The cluster of each training series, or -1 for a constant one.
        representatives_: The position of each cluster's most central training series.
        linkage_: The tree, as SciPy's matrix.
        result_: The whole `HierarchicalResult`, to cut again, plot or save.

    >>> X = [[1, 2, 3], [3, 2, 1], [10, 20, 30]]
    >>> sc.estimators.Hierarchical(2).fit_predict(X).tolist()
    [0, 1, 0]
    """

    _function = hierarchical

    linkage_: NDArray[np.float64]

    def __init__(
        self,
        n_clusters: int | None = 8,
        *,
        metric: Metric | str = "sbd",
        linkage: str = "ward",
        distance: float | None = None,
        random_state: int | np.random.RandomState | None = None,
        n_threads: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self._keep(locals())

    def _call(self, series: Any, **given: Any) -> Any:
        return super()._call(
            series, **given, **({} if self.distance is None else {"n_clusters": None})
        )


class Consensus(Labeller[ConsensusResult]):
    """The most accurate labels. `shapeclust.consensus` describes the options.

    Attributes:
        labels_: The cluster of each training series, or -1 for a constant one that is z-normalised.
        representatives_: The position of a central training series of each cluster.
        result_: The whole `ConsensusResult`, to plot or save.

    >>> X, _ = sc.datasets.make_cbf(60)
    >>> model = sc.estimators.Consensus(3, random_state=0).fit(X)
    >>> np.array_equal(model.predict(X), model.labels_)
    True
    """

    _function = consensus

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        normalize: Normalize = "series",
        random_state: int | np.random.RandomState | None = None,
        n_threads: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self._keep(locals())


class SpectralClustering(Labeller[SpectralResult]):
    """Spectral clustering on SBD neighbours. `shapeclust.sbd_spectral` describes the options.

    Attributes:
        labels_: The cluster of each training series, or -1 for a constant one.
        representatives_: The position of each cluster's most central training series.
        result_: The whole `SpectralResult`, to plot or save.

    >>> X, _ = sc.datasets.make_cbf(60)
    >>> model = sc.estimators.SpectralClustering(3, random_state=0).fit(X)
    >>> X[model.representatives_].shape
    (3, 128)
    """

    _function = sbd_spectral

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
        self._keep(locals())
