"""`consensus` beside aeon's clusterers, in time and in agreement with the classes."""

from functools import partial

import shapeclust as sc
from harness.bench import Bench
from harness.report import dimensions, duration
from harness.timing import typical
from peer_calls import CLUSTERERS
from shapeclust.datasets import load_ucr
from sklearn.metrics import adjusted_rand_score

SETS = ["Chinatown", "ECG200", "BME", "FaceFour"]


def run(bench: Bench) -> None:
    report = bench.report
    report.note("""The time and, in brackets, the ARI of one fit to a z-normalised UCR set, with
        each clusterer at its defaults. One marked ">" was stopped at the time limit.""")
    report.table("set", "series", "`consensus`", *CLUSTERERS)
    for name in bench.chosen(SETS):
        X, classes = load_ucr(name)
        X, k = sc.z_normalize(X), len(set(classes))
        seconds, result = typical(partial(sc.consensus, X, k, progress=False))
        cells = [f"{duration(seconds)} ({adjusted_rand_score(classes, result.labels):z.2f})"]
        for peer in CLUSTERERS:
            outcome = bench.peers.time("cluster", peer, X, n_clusters=k)
            ari = (
                "" if outcome.stopped else f" ({adjusted_rand_score(classes, outcome.labels):z.2f})"
            )
            cells.append(f"{outcome}{ari}")
        report.row(name, dimensions(X.shape), *cells)
