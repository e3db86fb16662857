"""Other ways into the same computation, each beside the plain call that it wraps."""

from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd
import shapeclust as sc
from shapeclust import estimators

from sections.sweep.inputs import USUAL, USUAL_FOR_KERNELS, Case

Pairs = Iterator[tuple[str, Callable, Callable]]

# An estimator draws a seed of its own. Cutting both fits short gives them equal work.
SHORT = {"max_iter": 5}

ESTIMATORS = [
    (estimators.KShape, sc.kshape_fd, USUAL, SHORT),
    (estimators.KernelKMeans, sc.kernel_kmeans_fd, USUAL_FOR_KERNELS, SHORT),
    (estimators.KMedoids, sc.sbd_kmedoids, USUAL, SHORT),
    (estimators.SpectralClustering, sc.sbd_spectral, USUAL, {}),
]


def estimator_pairs(estimator_class, method, case: Case, options: dict) -> Pairs:
    estimator = estimator_class(n_clusters=case.k, random_state=0, **options).fit(case.X)
    fit = partial(method, case.X, case.k, **options)
    result = fit()
    name = estimator_class.__name__
    for outer, inner in (
        ("predict", "predict"),
        ("transform", "transform"),
        ("score", "transform"),
    ):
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
        "SeriesSet": sc.as_series(case.X),
    }
    for name, X in containers.items():
        yield f"kshape_fd({name})", partial(fit, X), partial(fit, case.X)


def all_pairs() -> Pairs:
    for estimator_class, method, usual, options in ESTIMATORS:
        yield from estimator_pairs(estimator_class, method, usual, options)
    yield from container_pairs(USUAL)
