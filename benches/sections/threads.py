"""Two threads against one."""

from functools import partial
from statistics import median

import shapeclust as sc
from harness.bench import Bench
from harness.data import ucr
from harness.report import dimensions, duration, figure
from harness.timing import typical

SETS = ["ECG5000", "ElectricDevices", "Crop"]
MATRIX_SERIES = 5000


def run(bench: Bench) -> None:
    report = bench.report
    report.note(
        "The same call with `n_threads=1` and `2`. The results, and so the work, are equal."
    )
    report.table("call", "set", "series", "one thread", "two threads", "times faster")

    def compare(label: str, name: str, call, X, *arguments, **options) -> None:
        call = partial(call, X, *arguments, progress=False, **options)
        # Taking turns exposes both to the same drift in the machine's speed.
        turns = [[typical(partial(call, n_threads=n)).seconds for n in (1, 2)] for _ in range(3)]
        one, two = map(median, zip(*turns, strict=True))
        times = duration(one), duration(two)
        report.row(f"`{label}`", name, dimensions(X.shape), *times, figure(one / two))

    for name in bench.chosen(SETS):
        for n_init in (1, 10):
            compare(f"kshape_fd(n_init={n_init})", name, sc.kshape_fd, *ucr(name), n_init=n_init)
    for name in bench.chosen(["Crop"]):
        compare("sbd_distance_matrix", name, sc.sbd_distance_matrix, ucr(name, MATRIX_SERIES)[0])
