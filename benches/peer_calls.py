"""How each peer does each task. A call takes series as shapeclust does, and a number of jobs.

Libraries are imported on first use, during the warm-up, so that a process loads only its own.
"""

from functools import partial
from unittest import mock

import baselines
import numpy as np
import peer_elastic


def tslearn_kshape(X, n_jobs, n_clusters, max_iter):
    import numba
    from tslearn.clustering import KShape

    numba.set_num_threads(n_jobs)
    model = KShape(n_clusters, max_iter=max_iter, random_state=0).fit(X[:, :, None])
    return {"iterations": model.n_iter_}


def aeon_kshape(X, n_jobs, n_clusters, max_iter):
    from aeon.clustering import KShape

    model = KShape(n_clusters, max_iter=max_iter, n_jobs=n_jobs, random_state=0).fit(X[:, None, :])
    return {"iterations": model.n_iter_}


def authors_kshape(X, n_jobs, n_clusters, max_iter):
    from kshape import core

    np.random.seed(0)  # noqa: NPY002 - it draws from NumPy's global generator
    model = core.KShapeClusteringCPU(n_clusters, max_iter=max_iter, n_jobs=n_jobs)
    # It keeps no count of iterations, but extracts each cluster's shape once in each.
    with mock.patch.object(core, "_extract_shape", wraps=core._extract_shape) as extract:
        model.fit(baselines.z_normalize(X)[:, :, None])
    return {"iterations": extract.call_count // n_clusters}


def aeon_sbd(X, n_jobs):
    from aeon.distances import sbd_pairwise_distance

    return {"matrix": sbd_pairwise_distance(X, n_jobs=n_jobs)}


def tsdistances_sbd(X, n_jobs):
    from tsdistances import sb_distance

    return {"matrix": sb_distance(X, par=n_jobs > 1)}


def scipy_sbd(X, n_jobs):
    return {"matrix": baselines.sbd_matrix(X, n_jobs)}


def tslearn_gak(X, n_jobs, sigma):
    from tslearn.metrics import cdist_gak

    return {"matrix": cdist_gak(X, sigma=sigma, n_jobs=n_jobs)}


def fdars_gak(X, _n_jobs, sigma):
    import fdars

    # It has no such option, and uses every core.
    return {"matrix": fdars.metric.gak_gram_matrix(X, sigma)}


def tslearn_gak_pair(X, _n_jobs, sigma):
    from tslearn.metrics import gak

    gak(X[0], X[1], sigma)
    return {}


def fdars_gak_pair(X, _n_jobs, sigma):
    import fdars

    fdars.metric.gak(X[0], X[1], sigma)
    return {}


def tslearn_kernel_kmeans(X, n_jobs, n_clusters, sigma):
    from tslearn.clustering import KernelKMeans

    model = KernelKMeans(
        n_clusters, n_init=10, kernel_params={"sigma": sigma}, n_jobs=n_jobs, random_state=0
    )
    return {"iterations": model.fit(X[:, :, None]).n_iter_}


def fasterpam_after(sbd, X, n_jobs, n_clusters):
    return fasterpam(sbd(X, n_jobs)["matrix"], n_jobs, n_clusters)


def fasterpam(matrix, _n_jobs, n_clusters):
    import kmedoids

    # Its default chooses the number of threads by the size of the matrix.
    square = matrix[:, : len(matrix)]  # A warm-up takes only the first rows.
    result = kmedoids.fasterpam(square, n_clusters, random_state=0)
    return {"iterations": result.n_iter, "inertia": result.loss}


def aeon_clusterer(name, X, n_jobs, n_clusters):
    from aeon import clustering
    from aeon.clustering.feature_based import Catch22Clusterer
    from sklearn.cluster import KMeans

    if name == "Catch22Clusterer":
        model = Catch22Clusterer(estimator=KMeans(n_clusters), random_state=0)
    else:
        model = getattr(clustering, name)(n_clusters, random_state=0)
    if "n_jobs" in model.get_params():
        model.set_params(n_jobs=n_jobs)
    return {"labels": model.fit_predict(X[:, None, :]).tolist()}


CLUSTERERS = ["KASBA", "KShape", "Catch22Clusterer", "TimeSeriesKMedoids", "TimeSeriesKMeans"]

CALLS = {
    "cluster": {name: partial(aeon_clusterer, name) for name in CLUSTERERS},
    **peer_elastic.CALLS,
    "kshape": {"tslearn": tslearn_kshape, "aeon": aeon_kshape, "kshape": authors_kshape},
    "sbd-matrix": {"aeon": aeon_sbd, "tsdistances": tsdistances_sbd, "scipy": scipy_sbd},
    "gak": {"tslearn": tslearn_gak, "fdars": fdars_gak},
    "gak-pair": {"tslearn": tslearn_gak_pair, "fdars": fdars_gak_pair},
    "kernel-kmeans": {"tslearn": tslearn_kernel_kmeans},
    "fasterpam": {"kmedoids": fasterpam},
    "kmedoids": {
        "aeon": partial(fasterpam_after, aeon_sbd),
        "tsdistances": partial(fasterpam_after, tsdistances_sbd),
    },
}
