"""Ten restarts of k-Shape, against the fdars-core crate."""

from functools import partial

import shapeclust as sc
from harness.bench import Bench
from harness.data import ucr
from harness.report import dimensions, duration
from harness.timing import typical

from sections.kshape import SETS


def run(bench: Bench) -> None:
    report = bench.report
    report.note("""Ten restarts, the default of both. Brackets give the iterations of the winning
        restart. fdars-core is timed inside a Rust program, with its `parallel` feature; ">" marks
        a run that was stopped.""")
    report.table("set", "series", "k", "shapeclust", "fdars-core", "times faster")
    for name in bench.chosen(SETS):
        X, k = ucr(name)
        seconds, result = typical(partial(sc.kshape_fd, X, k, progress=False))
        peer = bench.peers.time("kshape", "fdars-core", X, n_clusters=k)
        ours = f"{duration(seconds)} ({result.n_iter})"
        report.row(name, dimensions(X.shape), k, ours, peer, peer.speed_up(seconds))
