"""Exact neighbours of more series than a matrix could hold."""

from functools import partial

import shapeclust as sc
from harness.bench import Bench
from harness.data import planted
from harness.memory import usage
from harness.report import dimensions, duration, size

from sections.neighbors import N_NEIGHBORS

SHAPE = (100_000, 96)


def run(bench: Bench) -> None:
    report = bench.report
    report.note(f"""{N_NEIGHBORS} neighbours of each of many shifted, noisy copies of ten shapes,
        in a fresh process.""")
    report.table("call", "series", "time", "input", "extra memory", "whole process")
    search = partial(sc.sbd_neighbors, n_neighbors=N_NEIGHBORS, progress=False)
    used = usage(partial(planted, *SHAPE), search)
    report.row(
        *("`sbd_neighbors`", dimensions(SHAPE), duration(used.seconds)),
        *(size(used.input), size(used.extra), size(used.peak)),
    )
