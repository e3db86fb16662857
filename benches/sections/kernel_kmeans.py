"""Kernel k-means from series to labels, against tslearn and the fdars-core crate."""

from functools import partial

import shapeclust as sc
from harness.bench import Bench
from harness.data import ucr
from harness.peers import METHOD, fastest
from harness.report import dimensions, duration, percent
from harness.timing import once, typical

LIBRARIES = ["tslearn", "fdars-core"]
# As many series as take the faster peer about six seconds, and a k that suits so few.
CASES = {"CBF": (360, 3), "CricketX": (120, 4), "FordA": (56, 2), "EOGHorizontalSignal": (20, 2)}

# Short series and many clusters are the hard case: a cheap matrix, and costly restarts.
RESTART_CASES = {"Crop": 5000}
MANY_RESTARTS = 50


def run(bench: Bench) -> None:
    against_peers(bench)
    share_of_restarts(bench)


def against_peers(bench: Bench) -> None:
    report = bench.report
    report.note(f"""Ten restarts on samples of UCR sets, the Gram matrix included. The peers are
        given the bandwidth that shapeclust finds within its time. Brackets give the iterations of
        the winning restart. {METHOD}""")
    report.table("set", "series", "k", "shapeclust", *LIBRARIES, "times faster")
    for name in bench.chosen(CASES):
        n, k = CASES[name]
        X, _ = ucr(name, n)
        seconds, result = typical(partial(sc.kernel_kmeans_fd, X, k, progress=False))
        outcomes = bench.peers.race("kernel-kmeans", LIBRARIES, X, n_clusters=k, sigma=result.sigma)
        report.row(
            *(name, dimensions(X.shape), k, f"{duration(seconds)} ({result.n_iter})"),
            *outcomes.values(),
            fastest(outcomes).speed_up(seconds),
        )


def share_of_restarts(bench: Bench) -> None:
    report = bench.report
    report.note(f"""The cost of ten restarts is scaled from the difference between `n_init=10` and
        `n_init={MANY_RESTARTS}`, which shrinks the noise in the time of the matrix.""")
    report.table("set", "series", "k", "fit", "its ten restarts", "share")
    for name in bench.chosen(RESTART_CASES):
        X, k = ucr(name, RESTART_CASES[name])
        fit = partial(sc.kernel_kmeans_fd, X, k, progress=False)
        ten, many = (once(partial(fit, n_init=n_init)).seconds for n_init in (10, MANY_RESTARTS))
        restarts = (many - ten) * 10 / (MANY_RESTARTS - 10)
        report.row(
            *(name, dimensions(X.shape), k, duration(ten)),
            duration(restarts) if restarts > 0 else "lost in the noise",
            percent(restarts / ten),
        )
