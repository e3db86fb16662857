"""How each peer does the tasks of the elastic distances. See peer_calls.py.

Series come z-normalised, or are meant to be compared raw. `metric` is shapeclust's name for one.
"""

import random
from functools import partial

import numpy as np


def channels_first(X):
    series = [np.ascontiguousarray(np.atleast_2d(x.T)) for x in X]
    return np.array(series) if isinstance(X, np.ndarray) else series


def share(radius, X) -> float:
    """The radius as a share of the length, which rounds down to it again."""
    return (radius + 0.01) / len(X[0])


def tslearn_matrix(X, n_jobs, metric, radius=None, gamma=1.0):
    from tslearn.metrics import cdist_dtw, cdist_soft_dtw_normalized

    if metric == "soft_dtw":
        return {"matrix": cdist_soft_dtw_normalized(X, gamma=gamma, n_jobs=n_jobs)}
    return {"matrix": cdist_dtw(X, sakoe_chiba_radius=radius, n_jobs=n_jobs)}


def aeon_matrix(X, n_jobs, metric, radius=None, **options):
    from aeon import distances

    pairwise = getattr(distances, f"{metric}_pairwise_distance")
    window = None if radius is None else share(radius, X)
    X = channels_first(X)
    matrix = pairwise(X, window=window, n_jobs=n_jobs, **options)
    if metric == "soft_dtw":
        # It leaves out the terms that make a divergence, so it is only timed.
        return {}
    return {"matrix": np.sqrt(matrix) if metric == "dtw" else matrix}


def tsdistances_matrix(X, n_jobs, metric, radius=None):
    import tsdistances

    band = 1.0 if radius is None else share(radius, X)
    matrix = getattr(tsdistances, f"{metric}_distance")(X, band=band, par=n_jobs > 1)
    if radius is not None:
        # Its band is not quite that of the others, so it is only timed.
        return {}
    return {"matrix": np.sqrt(matrix) if metric == "dtw" else matrix}


def dtaidistance_matrix(X, n_jobs, metric, radius=None):
    from dtaidistance import dtw, dtw_ndim

    assert metric == "dtw"
    module, window = dtw if X[0].ndim == 1 else dtw_ndim, None if radius is None else radius + 1
    return {"matrix": module.distance_matrix_fast(X, window=window, parallel=n_jobs > 1)}


def pairs(library, X, _n_jobs, metric):
    """Each series against the next, one call at a time."""
    if library == "tslearn":
        from tslearn import metrics

        distance = getattr(metrics, metric)
    elif library == "aeon":
        from aeon import distances

        distance = getattr(distances, f"{metric}_distance")
    elif library == "tsdistances":
        import tsdistances

        distance = getattr(tsdistances, f"{metric}_distance")
    else:
        from dtaidistance.dtw import distance_fast as distance
    for x, y in zip(X[::2], X[1::2], strict=False):
        distance(x, y)
    return {}


def tslearn_barycenter(X, n_jobs, metric, gamma=1.0):
    from tslearn.barycenters import dtw_barycenter_averaging, softdtw_barycenter

    if metric == "dtw":
        return {"matrix": dtw_barycenter_averaging(X, n_jobs=n_jobs)}
    return {"matrix": softdtw_barycenter(X, gamma=gamma, n_jobs=n_jobs)}


def tslearn_kmeans(X, n_jobs, metric, n_clusters, max_iter):
    from tslearn.clustering import TimeSeriesKMeans

    name = metric.replace("_", "")
    model = TimeSeriesKMeans(n_clusters, max_iter, metric=name, n_jobs=n_jobs, random_state=0)
    return {"matrix": model.fit(X).cluster_centers_, "iterations": model.n_iter_}


def dtaidistance_kmeans(X, n_jobs, metric, n_clusters, max_iter):
    from dtaidistance.clustering.kmeans import KMeans

    assert metric == "dtw"
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002 - it draws from the global generators
    # Its own limit is 10 iterations.
    model = KMeans(
        n_clusters, min(max_iter, 10), dists_options={"use_c": True}, show_progress=False
    )
    _, iterations = model.fit(X, use_parallel=n_jobs > 1)
    return {"matrix": np.array(model.means), "iterations": iterations}


def aeon_kmeans(X, _n_jobs, metric, n_clusters, max_iter):
    """KASBA, which is aeon's quickest, and has no threads."""
    from aeon.clustering import KASBA

    model = KASBA(n_clusters, metric, max_iter=max_iter, random_state=0).fit(channels_first(X))
    return {"matrix": model.cluster_centers_[:, 0], "iterations": model.n_iter_}


LIBRARIES = ["tsdistances", "dtaidistance", "aeon", "tslearn"]
CALLS = {
    "elastic-matrix": {
        "tslearn": tslearn_matrix,
        "aeon": aeon_matrix,
        "tsdistances": tsdistances_matrix,
        "dtaidistance": dtaidistance_matrix,
    },
    "elastic-pairs": {library: partial(pairs, library) for library in LIBRARIES},
    "barycenter": {"tslearn": tslearn_barycenter},
    "kmeans": {"tslearn": tslearn_kmeans, "dtaidistance": dtaidistance_kmeans, "aeon": aeon_kmeans},
}
