"""Matrices and single pairs by DTW, MSM and soft-DTW, against four libraries."""

from functools import partial

import numpy as np
import shapeclust as sc
from harness.bench import Bench
from harness.data import planted, ucr
from harness.peers import METHOD, disagreement, fastest
from harness.report import dimensions, duration, figure
from harness.timing import typical

METRICS = {"dtw": sc.DTW, "msm": sc.MSM, "soft_dtw": sc.SoftDTW}
LIBRARIES = ["tsdistances", "dtaidistance", "aeon", "tslearn"]
OFFERED_BY = {"dtw": LIBRARIES, "msm": ["tsdistances", "aeon"], "soft_dtw": ["aeon", "tslearn"]}

# The cells of all tables of a matrix: as many as take the slowest peer about a second.
CELLS = {"dtw": 2e8, "msm": 2e8, "soft_dtw": 5e7}


def inputs(cells: float):
    """Z-normalised sets of about so many cells, and whether each is one plain 2-D array."""
    rng = np.random.default_rng(0)

    def sample(name: str, length: int):
        return sc.z_normalize(ucr(name, round((2 * cells) ** 0.5 / length))[0])

    for name, length in [("Crop", 46), ("CBF", 128), ("FordA", 500)]:
        X = sample(name, length)
        yield f"{name}, {dimensions(X.shape)}", X, True
    X = sample("CBF", 128)
    ragged = [x[: rng.integers(64, 128, endpoint=True)].copy() for x in X]
    yield f"CBF, {dimensions((len(X), 64))} to 128", ragged, False
    X = X[: len(X) // 2]
    channels = np.stack([rng.permutation(X) for _ in range(6)], axis=2)
    yield f"CBF, {dimensions(channels.shape)}", channels, False


def run(bench: Bench) -> None:
    bench.report.note(f"""`distance_matrix` on z-normalised samples of UCR sets. The radius is a
        tenth of the length. tsdistances takes neither channels nor unequal lengths. {METHOD}""")
    bench.report.table(
        "metric", "series", "shapeclust", *LIBRARIES, "times faster", "largest difference"
    )
    for metric, banded in [("dtw", False), ("dtw", True), ("msm", False), ("soft_dtw", False)]:
        for label, X, is_plain in inputs(CELLS[metric]):
            if is_plain or not banded:
                options = {"radius": len(X[0]) // 10} if banded else {}
                libraries = [
                    each for each in OFFERED_BY[metric] if is_plain or each != LIBRARIES[0]
                ]
                compare_matrices(bench, metric, options, label, X, libraries)

    bench.report.note("`distance`, one call for each pair, on raw generated series.")
    bench.report.table("metric", "length", "shapeclust", *LIBRARIES, "times faster")
    for metric in METRICS:
        for length, n_pairs in [(24, 200), (128, 50), (1000, 4), (4000, 2)]:
            compare_pairs(bench, metric, planted(2 * n_pairs, length))


def compare_matrices(bench: Bench, name: str, options: dict, label: str, X, libraries) -> None:
    metric = METRICS[name](normalize=None, **options)
    seconds, matrix = typical(partial(sc.distance_matrix, X, metric=metric, progress=False), 0.2)
    outcomes = {
        library: bench.peers.time("elastic-matrix", library, X, metric=name, **options)
        for library in libraries
    }
    comparable = {name: each for name, each in outcomes.items() if each.matrix is not None}
    bench.report.row(
        name + (", banded" if options else ""),
        *(label, duration(seconds), *(outcomes.get(each, "-") for each in LIBRARIES)),
        figure(fastest(outcomes).seconds / seconds),
        disagreement(matrix, comparable),
    )


def compare_pairs(bench: Bench, name: str, X) -> None:
    metric, n_pairs = METRICS[name](normalize=None), len(X) // 2

    def ours():
        for x, y in zip(X[::2], X[1::2], strict=True):
            sc.distance(x, y, metric=metric)

    seconds = typical(ours, 0.2).seconds / n_pairs
    theirs = {
        library: bench.peers.time("elastic-pairs", library, X, metric=name).seconds / n_pairs
        for library in OFFERED_BY[name]
    }
    bench.report.row(
        *(name, f"{X.shape[1]:,}", duration(seconds)),
        *(duration(theirs[each]) if each in theirs else "-" for each in LIBRARIES),
        figure(min(theirs.values()) / seconds),
    )
