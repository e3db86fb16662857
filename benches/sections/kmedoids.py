"""k-medoids from series to labels, against a peer's SBD matrix followed by FasterPAM."""

from functools import partial

import shapeclust as sc
from harness.bench import Bench
from harness.data import ucr
from harness.peers import METHOD, fastest
from harness.report import dimensions, duration, percent
from harness.timing import typical

# As many series as take the faster peer about five seconds.
SIZES = {"Crop": 2000, "CBF": 930, "ECG5000": 1000, "CricketX": 780, "EOGHorizontalSignal": 360}
LIBRARIES = ["tsdistances", "aeon"]


def run(bench: Bench) -> None:
    report = bench.report
    report.note(f"""`sbd_kmedoids` with its ten restarts, against a peer's matrix followed by one
        run of the `kmedoids` package's FasterPAM. Brackets give iterations. {METHOD}""")
    report.table(
        *("set", "series", "k", "shapeclust", *LIBRARIES, "times faster"),
        "inertia above the peer's",
    )
    for name in bench.chosen(SIZES):
        X, k = ucr(name, SIZES[name])
        seconds, result = typical(partial(sc.sbd_kmedoids, X, k, progress=False))
        outcomes = bench.peers.race("kmedoids", LIBRARIES, X, n_clusters=k)
        best = fastest(outcomes)
        report.row(
            *(name, dimensions(X.shape), k, f"{duration(seconds)} ({result.n_iter})"),
            *outcomes.values(),
            best.speed_up(seconds),
            "-" if best.stopped else percent(result.inertia / best.inertia - 1),
        )
