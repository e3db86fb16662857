"""Exact neighbours of more series than a matrix could hold."""

from functools import partial

import shapeclust as sc
from harness.bench import Bench
from harness.data import planted
from harness.memory import usage
from harness.report import at_most, dimensions, duration, size

from sections.neighbors import N_NEIGHBORS

SHAPE = (100_000, 96)


def run(bench: Bench) -> None:
    report = bench.report
    report.note(f"""{N_NEIGHBORS} neighbours of each of many shifted, noisy copies of ten shapes,
        and spectral clustering on them, each in a fresh process.""")
    report.table("call", "series", "time", "input", "extra memory", "whole process", "target")
    calls = {sc.sbd_neighbors: {"n_neighbors": N_NEIGHBORS}, sc.sbd_spectral: {"n_clusters": 10}}
    for call, options in calls.items():
        used = usage(partial(planted, *SHAPE), partial(call, **options, progress=False))
        report.row(
            *(f"`{call.__name__}`", dimensions(SHAPE), duration(used.seconds)),
            *(size(used.input), size(used.extra), *at_most(used.peak, 1e9, size)),
        )
