"""Exact neighbours against the full matrix, on every UCR set."""

from functools import partial
from statistics import geometric_mean

import shapeclust as sc
from harness.bench import Bench
from harness.data import ucr
from harness.report import dimensions, duration, figure
from harness.timing import in_turn

N_NEIGHBORS = 10
LARGE = 5000


def run(bench: Bench) -> None:
    report = bench.report
    report.note(f"The {N_NEIGHBORS} nearest neighbours of every series, against the whole matrix.")
    report.table("set", "series", "`sbd_neighbors`", "`sbd_distance_matrix`", "ratio")
    large_ratios = []
    for name in bench.chosen(sc.datasets.ucr_names()):
        X, _ = ucr(name)
        calls = partial(sc.sbd_neighbors, X, N_NEIGHBORS), partial(sc.sbd_distance_matrix, X)
        neighbors, matrix = in_turn([partial(call, progress=False) for call in calls], 1.0)
        times = duration(neighbors), duration(matrix)
        report.row(name, dimensions(X.shape), *times, figure(neighbors / matrix))
        if len(X) >= LARGE:
            large_ratios.append(neighbors / matrix)
    if large_ratios:
        overall = figure(geometric_mean(large_ratios))
        report.row("geometric mean", f"{LARGE:,} or more", "", "", overall)
