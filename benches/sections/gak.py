"""The GAK Gram matrix, against tslearn and fdars."""

import warnings
from functools import partial

import numpy as np
import shapeclust as sc
from harness.bench import Bench
from harness.data import ucr
from harness.peers import METHOD, disagreement, fastest
from harness.report import dimensions, duration
from harness.timing import typical

LIBRARIES = ["tslearn", "fdars"]
# As many series as take the faster peer two or three seconds.
CASES = {"Crop": 450, "CBF": 230, "FordA": 36, "EOGHorizontalSignal": 14}
VARIANT_SERIES = 180


def run(bench: Bench) -> None:
    report = bench.report
    report.note(f"""`gak_gram_matrix` on samples of UCR sets. All sides are given shapeclust's
        default bandwidth. fdars takes neither channels nor unequal lengths. {METHOD}""")
    report.table("set", "series", "shapeclust", *LIBRARIES, "times faster", "largest difference")
    for name in bench.chosen(CASES):
        X, _ = ucr(name, CASES[name])
        compare(bench, name, dimensions(X.shape), X)
    if bench.chosen(["CBF"]):
        variants(bench)


def variants(bench: Bench) -> None:
    rng = np.random.default_rng(0)
    X, _ = ucr("CBF", VARIANT_SERIES)
    n, length = X.shape
    channels = np.stack([rng.permutation(X) for _ in range(6)], axis=2)
    ragged = [x[: rng.integers(length // 2, length, endpoint=True)] for x in X]
    ragged_shape = f"{dimensions((n, length // 2))} to {length}"

    variant = partial(compare, bench)
    with warnings.catch_warnings(action="ignore"):  # So small a bandwidth earns a warning.
        variant("CBF, a tenth of the bandwidth", dimensions(X.shape), X, scale=0.1)
    variant("CBF, 6 channels", dimensions(channels.shape), channels, libraries=["tslearn"])
    variant("CBF, unequal lengths", ragged_shape, ragged, libraries=["tslearn"])


def compare(bench: Bench, label: str, shape: str, X, scale=1.0, libraries=LIBRARIES):
    sigma = scale * sc.sigma_gak(X)
    seconds, matrix = typical(partial(sc.gak_gram_matrix, X, sigma=sigma, progress=False))
    outcomes = bench.peers.race("gak", libraries, X, sigma=sigma)
    bench.report.row(
        *(label, shape, duration(seconds), *(outcomes.get(name, "-") for name in LIBRARIES)),
        fastest(outcomes).speed_up(seconds),
        disagreement(matrix, outcomes),
    )
