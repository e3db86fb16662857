"""Elastic k-means on very many short series, and on a few long ones."""

from functools import partial

import shapeclust as sc
from harness.bench import Bench
from harness.data import planted
from harness.report import dimensions, duration
from harness.timing import once

# The metric, the series, their length, the clusters, and the restarts.
CASES = [("dtw", 300_000, 48, 10, 10), ("soft_dtw", 115, 2000, 4, 1)]


def run(bench: Bench) -> None:
    bench.report.note("`kmeans` on noisy, shifted copies of as many shapes as there are clusters.")
    bench.report.table("metric", "series", "k", "restarts", "time", "last iterations")
    for metric, n, length, k, n_init in CASES:
        X = planted(n, length, k)
        seconds, fit = once(partial(sc.kmeans, X, k, metric=metric, n_init=n_init, progress=False))
        bench.report.row(metric, dimensions(X.shape), k, n_init, duration(seconds), fit.n_iter)
