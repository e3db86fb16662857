"""k-Shape on millions of series."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import shapeclust as sc
from harness.bench import Bench
from harness.data import plant, planted
from harness.memory import Usage, usage
from harness.report import Report, dimensions, duration, figure, size

N, LENGTH, K = 5_000_000, 56, 10
GROWTH_ITERATIONS = 1, 10
MANY_CLUSTERS, MANY_CLUSTERS_N, MANY_CLUSTERS_ITERATIONS = 500, 200_000, 3


def run(bench: Bench) -> None:
    bench.report.note(f"""Shifted, noisy copies of {K} shapes, each call in a fresh process. Extra
        memory is the peak less what the process held once the input existed.""")
    for part in (growth, many_clusters, streaming, default_fit):
        part(bench.report)


def fit(n: int, k: int, **options) -> Usage:
    call = partial(sc.kshape_fd, n_clusters=k, progress=False, **options)
    return usage(partial(planted, n, LENGTH, K), call)


def growth(report: Report) -> None:
    few, more = GROWTH_ITERATIONS
    report.note(f"""One restart with k={K}. An iteration is the difference between fits cut off at
        {few} and at {more} iterations, so it leaves out preparing the series.""")
    report.table("series", f"{few} iteration", f"{more} iterations", "an iteration", "growth")
    previous = None
    for n in (N // 10, N):
        short, long = (fit(n, K, n_init=1, max_iter=limit) for limit in (few, more))
        each = (long.seconds - short.seconds) / (long.iterations - short.iterations)
        report.row(
            *(dimensions((n, LENGTH)), duration(short.seconds), duration(long.seconds)),
            duration(each),
            figure(each / previous) if previous else "",
        )
        previous = each


def many_clusters(report: Report) -> None:
    report.note(f"""One restart of {MANY_CLUSTERS_ITERATIONS} iterations. What k={MANY_CLUSTERS}
        adds includes the bounds for pruning.""")
    report.table(
        *("series", "input", f"extra memory, k={K}", f"k={MANY_CLUSTERS}", "added"),
        f"time, k={MANY_CLUSTERS}",
    )
    few, many = (
        fit(MANY_CLUSTERS_N, k, n_init=1, max_iter=MANY_CLUSTERS_ITERATIONS)
        for k in (K, MANY_CLUSTERS)
    )
    report.row(
        *(
            dimensions((MANY_CLUSTERS_N, LENGTH)),
            size(few.input),
            size(few.extra),
            size(many.extra),
        ),
        size(many.extra - few.extra),
        duration(many.seconds),
    )


def streaming(report: Report) -> None:
    report.note("New series from a memory-mapped `float32` file. Its own pages are not counted.")
    report.table("call", "series", "file", "time", "output", "extra memory", "beyond the output")
    model = sc.kshape_fd(planted(2000, LENGTH, K), K)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "series.npy"
        plant(np.lib.format.open_memmap(path, "w+", np.float32, (N, LENGTH)), K).flush()
        for method, n_outputs in ((model.predict, 1), (model.assign, 3)):
            used = usage(partial(np.load, path, mmap_mode="r"), method, mapped=True)
            output = 8 * n_outputs * N
            report.row(
                *(f"`{method.__name__}`", dimensions((N, LENGTH)), size(used.input)),
                *(
                    duration(used.seconds),
                    size(output),
                    size(used.extra),
                    size(used.extra - output),
                ),
            )


def default_fit(report: Report) -> None:
    report.note("The default fit, with ten restarts. Iterations are those of the winning restart.")
    report.table("series", "k", "time", "iterations", "input", "extra memory", "times the input")
    used = fit(N, K)
    report.row(
        *(dimensions((N, LENGTH)), K, duration(used.seconds), used.iterations),
        *(size(used.input), size(used.extra), figure(used.extra / used.input)),
    )
