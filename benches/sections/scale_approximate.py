"""The approximate fits, on more series than a matrix could hold."""

from functools import partial

import shapeclust as sc
from harness.bench import Bench
from harness.data import planted
from harness.memory import usage
from harness.report import dimensions, duration, size

N_LANDMARKS = 200
SAMPLE_SIZE = 1000
SHAPE, K = (500_000, 56), 10

# Each method, and the option that makes it linear in the number of series.
APPROXIMATIONS = [
    (sc.kernel_kmeans_fd, "n_landmarks", N_LANDMARKS),
    (sc.sbd_kmedoids, "sample_size", SAMPLE_SIZE),
]


def run(bench: Bench) -> None:
    report = bench.report
    report.note(
        f"Ten restarts with k={K}, on shifted, noisy copies of k shapes, in a fresh process."
    )
    report.table("call", "series", "time", "input", "extra memory", "whole process")
    for method, option, value in APPROXIMATIONS:
        fit = partial(method, n_clusters=K, progress=False, **{option: value})
        used = usage(partial(planted, *SHAPE, K), fit)
        report.row(
            *(f"`{method.__name__}({option}={value})`", dimensions(SHAPE), duration(used.seconds)),
            *(size(used.input), size(used.extra), size(used.peak)),
        )
