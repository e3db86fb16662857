"""The approximate fits against the exact ones, on real sets where both can run."""

from functools import partial

import numpy as np
import shapeclust as sc
from harness.bench import Bench
from harness.data import ucr
from harness.report import dimensions, duration, figure, percent
from harness.timing import once

from sections.scale_approximate import APPROXIMATIONS

# All the sets of 4,000 to 10,000 series, the quickest first.
SETS = ["ECG5000", "ChlorineConcentration", "FordB", "FordA"]


def kernel_objective(X, result) -> float:
    """The exact inertia of the labels, which needs only the Gram matrix within each cluster."""
    clusters = (X[result.labels == label] for label in np.unique(result.labels))
    gram = partial(sc.gak_gram_matrix, sigma=result.sigma, progress=False)
    return sum(len(members) - gram(members).sum() / len(members) for members in clusters)


def medoid_objective(X, result) -> float:
    distances = sc.sbd_distance_matrix(X, X[result.medoid_indices], progress=False)
    return distances[np.arange(len(X)), result.labels].sum()


OBJECTIVES = {sc.kernel_kmeans_fd: kernel_objective, sc.sbd_kmedoids: medoid_objective}


def run(bench: Bench) -> None:
    report = bench.report
    report.note("""Both fits make ten restarts. The objective of the approximate labels is computed
        afresh with the exact kernel or distance, and compared with the exact fit's inertia.""")
    report.table(
        *("call", "set", "series", "k", "exact", "approximate", "times faster"),
        "objective above the exact fit's",
    )
    for name in bench.chosen(SETS):
        X, k = ucr(name)
        for method, option, value in APPROXIMATIONS:
            fit = partial(method, X, k, progress=False)
            exact, approximate = once(fit), once(partial(fit, **{option: value}))
            excess = OBJECTIVES[method](X, approximate.value) / exact.value.inertia - 1
            report.row(
                *(f"`{method.__name__}({option}={value})`", name, dimensions(X.shape), k),
                *(duration(exact.seconds), duration(approximate.seconds)),
                figure(exact.seconds / approximate.seconds),
                percent(excess),
            )
