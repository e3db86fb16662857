"""The SBD matrix, against the libraries that have one and against SciPy."""

from functools import partial

import shapeclust as sc
from harness.bench import Bench
from harness.data import ucr
from harness.peers import METHOD, disagreement, fastest
from harness.report import dimensions, duration
from harness.timing import typical

# As many series as take the faster peer about two seconds.
SIZES = {"Crop": 1200, "CBF": 800, "CricketX": 450, "FordA": 400, "EOGHorizontalSignal": 240}
LIBRARIES = ["tsdistances", "aeon"]


def run(bench: Bench) -> None:
    report = bench.report
    report.note(f"""`sbd_distance_matrix` on samples of UCR sets. The SciPy loop transforms each
        series once, computes each pair once, and shares the rows among threads. {METHOD}""")
    report.table(
        *("set", "series", "shapeclust", *LIBRARIES, "times faster"),
        *("SciPy loop", "times faster", "largest difference"),
    )
    for name in bench.chosen(SIZES):
        X, _ = ucr(name, SIZES[name])
        seconds, matrix = typical(partial(sc.sbd_distance_matrix, X, progress=False))
        outcomes = bench.peers.race("sbd-matrix", LIBRARIES, X)
        scipy = bench.peers.time("sbd-matrix", "scipy", X)
        report.row(
            *(name, dimensions(X.shape), duration(seconds), *outcomes.values()),
            fastest(outcomes).speed_up(seconds),
            *(scipy, scipy.speed_up(seconds)),
            disagreement(matrix, {**outcomes, "scipy": scipy}),
        )
