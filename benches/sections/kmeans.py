"""One restart of elastic k-means, against dtaidistance, tslearn and aeon."""

from functools import partial

import shapeclust as sc
from harness.bench import Bench
from harness.data import ucr
from harness.peers import METHOD
from harness.report import dimensions, duration, figure
from harness.timing import typical

from sections.elastic import METRICS
from sections.elastic_check import cost

# The metric, the set and how many of its series, and the peers.
CASES = [
    ("dtw", "CBF", 930, ["dtaidistance"]),
    ("dtw", "Crop", 2000, ["dtaidistance"]),
    ("dtw", "FordA", 100, ["dtaidistance"]),
    ("dtw", "CBF", 150, ["dtaidistance", "tslearn"]),
    ("dtw", "ECG200", 200, ["dtaidistance", "tslearn"]),
    ("msm", "CBF", 930, ["aeon"]),
    ("soft_dtw", "CBF", 60, ["tslearn"]),
]
# tslearn's default. dtaidistance keeps its own, 10.
MAX_ITER = 50


def run(bench: Bench) -> None:
    bench.report.note(f"""`kmeans(n_init=1)` on z-normalised series, with iterations in brackets.
        aeon runs KASBA. Both sides' centroids are scored by shapeclust's distance. {METHOD}""")
    columns = ("metric", "set", "series", "k", "shapeclust", "peer", "its time", "times faster")
    bench.report.table(*columns, "inertia over the peer's")
    for name, data, n, libraries in CASES:
        if not bench.chosen([data]):
            continue
        (X, k), metric = ucr(data, n), METRICS[name](normalize=None)
        X = sc.z_normalize(X)
        seconds, fit = typical(partial(sc.kmeans, X, k, metric=metric, n_init=1, progress=False))
        for library in libraries:
            peer = bench.peers.time(
                "kmeans", library, X, metric=name, n_clusters=k, max_iter=MAX_ITER
            )
            theirs = None if peer.stopped else cost(X, peer.matrix.reshape(k, -1), metric)
            bench.report.row(
                *(name, data, dimensions(X.shape), k, f"{duration(seconds)} ({fit.n_iter})"),
                *(library, peer, figure(peer.seconds / seconds)),
                figure(fit.inertia / theirs) if theirs else "-",
            )
