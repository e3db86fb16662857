"""One restart of k-Shape, against the Python libraries."""

from functools import partial
from statistics import geometric_mean, mean

import shapeclust as sc
from harness.bench import Bench
from harness.data import ucr
from harness.peers import METHOD, fastest
from harness.report import dimensions, duration, figure, ratio
from harness.timing import once

SETS = ["CBF", "ECG5000", "CricketX", "FordA", "EOGHorizontalSignal", "Crop"]
# tslearn is usually first to finish, because it stops as soon as its inertia rises.
LIBRARIES = ["tslearn", "kshape", "aeon"]
SEEDS = range(10)
MAX_ITER = 100


def run(bench: Bench) -> None:
    report = bench.report
    report.note(f"""One restart, run until the library's own rule stops it, or for {MAX_ITER}
        iterations (counted in brackets). shapeclust's figures are means over {len(SEEDS)} seeds,
        after a warm-up; each peer runs one seed. {METHOD}""")
    report.table(
        *("set", "series", "k", "shapeclust", *LIBRARIES),
        *("an iteration: shapeclust", "fastest peer", "times faster"),
    )
    ratios, lower_bound = [], False
    for name in bench.chosen(SETS):
        X, k = ucr(name)
        seconds, iterations = mean_restart(X, k)
        outcomes = bench.peers.race("kshape", LIBRARIES, X, n_clusters=k, max_iter=MAX_ITER)
        best = fastest(outcomes)
        report.row(
            *(name, dimensions(X.shape), k, f"{duration(seconds)} ({figure(iterations)})"),
            *outcomes.values(),
            duration(seconds / iterations),
            duration(best.seconds / best.iterations) if best.iterations else "-",
            best.speed_up(seconds),
        )
        ratios.append(best.seconds / seconds)
        lower_bound |= best.stopped
    if ratios:
        overall = ratio(geometric_mean(ratios), lower_bound=lower_bound)
        report.row("geometric mean", *[""] * (len(LIBRARIES) + 5), overall)


def mean_restart(X, k: int) -> tuple[float, float]:
    """The mean seconds and iterations of a restart."""
    fit = partial(sc.kshape_fd, X, k, n_init=1, max_iter=MAX_ITER, progress=False)
    fit()
    runs = [once(partial(fit, seed=seed)) for seed in SEEDS]
    return mean(run.seconds for run in runs), mean(run.value.n_iter for run in runs)
