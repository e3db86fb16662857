"""Other ways into the same computation, each beside the plain call that it wraps."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import shapeclust as sc
import shapeclust.dask as scd
from harness.cluster import scattered, two_workers
from shapeclust import estimators

from sections.sweep.inputs import (
    TINY,
    USUAL,
    USUAL_FOR_DASK,
    USUAL_FOR_KERNELS,
    USUAL_FOR_WARPING,
    Case,
)

Pairs = Iterator[tuple[str, Callable, Callable]]
"""The name, the wrapper and the plain call."""
SizedPairs = Iterator[tuple[str, str, Callable, Callable]]
"""The same, after the size of the input."""

# An estimator draws a seed of its own. Cutting both fits short gives them equal work.
SHORT = {"max_iter": 5}

ESTIMATORS = [
    (estimators.KShape, sc.kshape_fd, USUAL, SHORT),
    (estimators.KernelKMeans, sc.kernel_kmeans_fd, USUAL_FOR_KERNELS, SHORT),
    (estimators.KMedoids, sc.sbd_kmedoids, USUAL, SHORT),
    (estimators.KMedoids, sc.kmedoids, USUAL_FOR_WARPING, {"metric": "dtw", **SHORT}),
    (estimators.KMeans, sc.kmeans, USUAL, {"metric": "euclidean", **SHORT}),
    (estimators.Hierarchical, sc.hierarchical, USUAL, {"metric": "euclidean"}),
    (estimators.Consensus, sc.consensus, USUAL, {}),
    (estimators.SpectralClustering, sc.sbd_spectral, USUAL, {}),
]


def estimator_pairs(estimator_class, method, case: Case, options: dict) -> Pairs:
    estimator = estimator_class(n_clusters=case.k, random_state=0, **options).fit(case.X)
    fit = partial(method, case.X, case.k, **options)
    result = fit()
    name = estimator_class.__name__ + (f"({options['metric']})" if "metric" in options else "")
    members = {"predict": "predict", "transform": "transform"}
    # The other estimators' scores take work that no member of a result does.
    members |= {"score": "assign"} if hasattr(estimator, "cluster_centers_") else {}
    for outer, inner in members.items():
        if hasattr(result, inner):
            calls = getattr(estimator, outer), getattr(result, inner)
            yield f"{name}.{outer}", *(partial(call, case.unseen) for call in calls)
    yield f"{name}.fit", partial(estimator.fit, case.X), fit


def container_pairs(case: Case) -> Pairs:
    fit = partial(sc.kshape_fd, n_clusters=case.k)
    containers = {
        "list": list(case.X),
        "dict": dict(enumerate(case.X)),
        "Fortran-ordered array": case.X.copy(order="F"),
        "wide pandas table": pd.DataFrame(case.X),
        "wide Polars table": pl.from_numpy(case.X, orient="row"),
        "SeriesSet": sc.as_series(case.X),
    }
    for name, X in containers.items():
        yield f"kshape_fd({name})", partial(fit, X), partial(fit, case.X)


def table_pairs(case: Case) -> Pairs:
    """A table with ids beside its array, in calls that are quick enough for reading to show."""
    table = pd.DataFrame(case.X, index=[f"meter {number}" for number in range(case.n)])
    labels = np.arange(case.n) % case.k
    calls = {
        "kmeans": partial(sc.kmeans, n_clusters=case.k, metric="euclidean", **SHORT),
        "hierarchical": partial(sc.hierarchical, n_clusters=case.k, metric="euclidean"),
        "neighbors": partial(sc.neighbors, n_neighbors=10, metric="euclidean"),
        "silhouette": partial(sc.silhouette, labels=labels, metric="euclidean"),
    }
    for name, call in calls.items():
        yield f"{name}(pandas table)", partial(call, table), partial(call, case.X)
    of_table, of_array = calls["kmeans"](table), calls["kmeans"](case.X)
    for name in ("predict", "report", "summary"):
        pair = partial(getattr(of_table, name), table), partial(getattr(of_array, name), case.X)
        yield f"{name}(pandas table)", *pair
    matrix = sc.distance_matrix(case.X, metric="euclidean")
    fit = partial(sc.kmedoids, n_clusters=case.k, metric="precomputed")
    named = pd.DataFrame(matrix, table.index, table.index)
    yield "kmedoids(pandas table of distances)", partial(fit, named), partial(fit, matrix)


def dask_pairs(client, case: Case) -> Pairs:
    lazy = scattered(client, case.X, 4)
    options = {"n_clusters": case.k, "n_init": 1, "progress": False, **SHORT}
    yield (
        "dask.kshape_fd",
        *(partial(*call, **options) for call in ((scd.kshape_fd, lazy), (sc.kshape_fd, case.X))),
    )
    result = sc.kshape_fd(case.X, **options)
    yield (
        "dask.predict",
        lambda: scd.predict(result, lazy).compute(),
        partial(result.predict, case.X),
    )


def at_three_sizes(pairs: Callable[[Case], Pairs], usual: Case) -> SizedPairs:
    sizes = {"tiny": TINY, "usual": usual, "ten times the series": replace(usual, n=10 * usual.n)}
    return ((size, *pair) for size, case in sizes.items() for pair in pairs(case))


def of_estimators() -> SizedPairs:
    for estimator_class, method, usual, options in ESTIMATORS:
        pairs = partial(estimator_pairs, estimator_class, method, options=options)
        yield from at_three_sizes(pairs, usual)


def of_tables() -> SizedPairs:
    yield from at_three_sizes(container_pairs, USUAL)
    yield from at_three_sizes(table_pairs, USUAL)


def of_dask() -> SizedPairs:
    with two_workers("8GB") as client:
        yield from at_three_sizes(partial(dask_pairs, client), USUAL_FOR_DASK)
