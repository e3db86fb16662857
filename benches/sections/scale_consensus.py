"""The graph methods on many series, of which they draw graphs on a sample."""

from functools import partial

import shapeclust as sc
from harness.bench import Bench
from harness.data import planted
from harness.memory import usage
from harness.report import dimensions, duration, size

LENGTH = 96
N_CLUSTERS = 10
SIZES = {sc.consensus: (10_000, 100_000, 1_000_000), sc.sbd_spectral: (10_000, 100_000)}


def run(bench: Bench) -> None:
    report = bench.report
    report.note("Shifted, noisy copies of ten shapes, each fit in a fresh process.")
    report.table("call", "series", "time", "input", "extra memory")
    for call, sizes in SIZES.items():
        for n in sizes:
            fit = partial(call, n_clusters=N_CLUSTERS, progress=False)
            used = usage(partial(planted, n, LENGTH), fit)
            report.row(
                *(f"`{call.__name__}`", dimensions((n, LENGTH)), duration(used.seconds)),
                *(size(used.input), size(used.extra)),
            )
