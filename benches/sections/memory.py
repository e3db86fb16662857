"""Peak memory of the exact fits."""

from functools import partial

import shapeclust as sc
from harness.bench import Bench
from harness.data import planted
from harness.memory import usage
from harness.report import Report, dimensions, duration, figure, size

KSHAPE_CASES = [((200_000, 128), 10), ((200, 20_000), 3)]
# Short series, because the matrix costs the same memory and far less time.
MATRIX_SHAPES = [(3000, 24), (6000, 24)]


def run(bench: Bench) -> None:
    bench.report.note("""Each fit runs at its defaults in a fresh process, on shifted, noisy copies
        of k shapes. Extra memory is the resident high-water mark, less what the process held once
        the input existed.""")
    kshape(bench.report)
    matrix_methods(bench.report)


def kshape(report: Report) -> None:
    report.table("`kshape_fd`", "k", "time", "input", "extra memory", "times the input")
    for shape, k in KSHAPE_CASES:
        fit = partial(sc.kshape_fd, n_clusters=k, progress=False)
        used = usage(partial(planted, *shape, k), fit)
        report.row(
            *(dimensions(shape), k, duration(used.seconds), size(used.input), size(used.extra)),
            figure(used.extra / used.input),
        )


def matrix_methods(report: Report, k: int = 10) -> None:
    report.note(f"""With k={k}, these should need one `float64` matrix of all pairs and a term
        linear in the number of series: twice the series at most double the last column.""")
    report.table("call", "series", "one matrix", "extra memory", "matrices", "beyond the matrix")
    for method in (sc.kernel_kmeans_fd, sc.sbd_kmedoids):
        for shape in MATRIX_SHAPES:
            used = usage(partial(planted, *shape, k), partial(method, n_clusters=k, progress=False))
            matrix = 8 * shape[0] ** 2
            report.row(
                *(f"`{method.__name__}`", dimensions(shape), size(matrix), size(used.extra)),
                *(figure(used.extra / matrix), size(max(0, used.extra - matrix))),
            )
