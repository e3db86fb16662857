"""Whether the elastic distances and their barycentres agree with tslearn and aeon."""

import numpy as np
import shapeclust as sc
from harness.bench import Bench
from harness.data import ucr
from harness.report import figure

from sections.elastic import METRICS

TOLERANCE = 1e-8
CASES = [
    ("dtw", {}, "tslearn"),
    ("dtw", {}, "aeon"),
    ("dtw", {"radius": 0}, "tslearn"),
    ("dtw", {"radius": 7}, "tslearn"),
    ("msm", {}, "aeon"),
    *(("soft_dtw", {"gamma": gamma}, "tslearn") for gamma in (0.01, 1.0, 50.0)),
]
BARYCENTER_SETS = ["CBF", "ECG200", "ArrowHead", "Crop", "FacesUCR"]
BARYCENTER_CASES = [("dtw", {}), ("soft_dtw", {"gamma": 0.1}), ("soft_dtw", {"gamma": 1.0})]


def run(bench: Bench) -> None:
    rng = np.random.default_rng(0)
    X = ucr("CBF", 24)[0]
    sets = {
        "z-normalised": sc.z_normalize(X),
        "raw walks": 50 + 3 * rng.normal(size=(24, 200)).cumsum(axis=1),
        "unequal lengths": [x[: rng.integers(20, 128)].copy() for x in X],
        "3 channels": rng.normal(size=(24, 60, 3)).cumsum(axis=1),
    }
    bench.report.note(f"""The largest difference from a peer's matrix: absolute, or relative for
        values over 1. The run fails if one is over {TOLERANCE:g}.""")
    bench.report.table("metric", "peer", *sets)
    for name, options, library in CASES:
        errors = [difference(bench, X, name, options, library) for X in sets.values()]
        bench.report.row(f"{name} {options or ''}", library, *(f"{each:.0e}" for each in errors))
        if not np.max(errors) <= TOLERANCE:
            raise AssertionError(f"{name} differs from {library}'s by {np.max(errors):.1e}")

    bench.report.note("The cost of `barycenter` over that of tslearn's, on 30 series of each set.")
    bench.report.table("metric", *BARYCENTER_SETS)
    for name, options in BARYCENTER_CASES:
        samples = (sc.z_normalize(ucr(each, 30)[0]) for each in BARYCENTER_SETS)
        ratios = (figure(cost_ratio(bench, X, name, options)) for X in samples)
        bench.report.row(f"{name} {options or ''}", *ratios)


def difference(bench: Bench, X, name: str, options: dict, library: str) -> float:
    ours = sc.distance_matrix(X, metric=METRICS[name](normalize=None, **options))
    theirs = bench.peers.time("elastic-matrix", library, X, metric=name, **options).matrix
    return (abs(ours - theirs) / np.maximum(1, ours)).max()


def cost(X, centres, metric) -> float:
    """What the barycentre minimises, with each series at its nearest centre."""
    distances = sc.distance_matrix(X, centres, metric=metric, progress=False).min(axis=1)
    return (distances ** (2 if isinstance(metric, sc.DTW) else 1)).sum()


def cost_ratio(bench: Bench, X, name: str, options: dict) -> float:
    metric = METRICS[name](normalize=None, **options)
    theirs = bench.peers.time("barycenter", "tslearn", X, metric=name, **options).matrix
    return cost(X, [sc.barycenter(X, metric=metric)], metric) / cost(X, [theirs[:, 0]], metric)
