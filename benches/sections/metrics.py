"""The calls that take any metric, against scikit-learn, SciPy and the `kmedoids` package."""

from functools import partial

import numpy as np
import shapeclust as sc
from harness.bench import Bench
from harness.memory import usage
from harness.report import dimensions, duration, figure, percent, size
from harness.timing import once, typical
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform
from sklearn.metrics import euclidean_distances, silhouette_samples

AS_GIVEN = sc.Euclidean(normalize=None)
MATRIX_SHAPES = [(100, 50), (1000, 24), (5000, 100), (4000, 300), (2000, 1000), (500, 10_000)]
TREE_SHAPE = (20_000, 100)


def walks(n: int, length: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal((n, length)).cumsum(axis=1)


def run(bench: Bench) -> None:
    for part in bench.chosen(PARTS):
        PARTS[part](bench)


def euclidean(bench: Bench) -> None:
    bench.report.note("""The Euclidean matrix of random walks, against scikit-learn's. The last
        column is with our default, which z-normalises the series too.""")
    bench.report.table(
        "series", "against", "shapeclust", "scikit-learn", "times faster", "normalising"
    )
    for n, length in MATRIX_SHAPES:
        X, others = np.split(walks(2 * n, length), 2)
        for against, Y in [("themselves", None), ("as many others", others)]:
            calls = [
                partial(sc.distance_matrix, X, Y, metric) for metric in (AS_GIVEN, "euclidean")
            ]
            calls.append(partial(euclidean_distances, X, Y))
            calls[0]()  # The first use of fresh memory can fill the budget by itself.
            # Not in turn: OpenBLAS's threads spin after a call, and would slow the next one.
            ours, normalising, theirs = (typical(call, 0.25).seconds for call in calls)
            bench.report.row(
                *(dimensions(X.shape), against, duration(ours), duration(theirs)),
                *(figure(theirs / ours), figure(theirs / normalising)),
            )


def medoids(bench: Bench) -> None:
    bench.report.note("""One restart of k-medoids on a given matrix, with our check of the matrix,
        against FasterPAM of the `kmedoids` package. Brackets give the passes.""")
    bench.report.table("series", "k", "shapeclust", "kmedoids", "times faster", "inertia above")
    for n, k in [(300, 5), (2000, 3), (2000, 30), (6000, 10), (6000, 100)]:
        matrix = sc.distance_matrix(walks(n, 50), metric="euclidean")
        seconds, ours = typical(partial(sc.kmedoids, matrix, k, "precomputed", n_init=1))
        peer = bench.peers.time("fasterpam", "kmedoids", matrix, n_clusters=k)
        bench.report.row(
            *(n, k, f"{duration(seconds)} ({ours.n_iter})", peer, figure(peer.seconds / seconds)),
            percent(ours.inertia / peer.inertia - 1),
        )


def tree(bench: Bench) -> None:
    bench.report.note(f"""`hierarchical` on {dimensions(TREE_SHAPE)} random walks, against the sum
        of `distance_matrix` and SciPy's `linkage`. Memory is in condensed matrices.""")
    bench.report.table("metric", "hierarchical", "distances", "linkage", "ratio", "memory")
    for metric in ("sbd", "euclidean"):
        ours = usage(
            partial(walks, *TREE_SHAPE), partial(sc.hierarchical, n_clusters=8, metric=metric)
        )
        distances, matrix = once(partial(sc.distance_matrix, walks(*TREE_SHAPE), metric=metric))
        matrix = squareform(matrix, checks=False)
        merging = once(
            partial(linkage, np.sqrt(2 * matrix) if metric == "sbd" else matrix, "ward")
        ).seconds
        bench.report.row(
            *(metric, duration(ours.seconds), duration(distances), duration(merging)),
            *(figure(ours.seconds / (distances + merging)), f"{ours.extra / matrix.nbytes:.2f}"),
        )


def silhouettes_of(X: np.ndarray) -> np.ndarray:
    return sc.silhouette(X, np.arange(len(X)) % 8, AS_GIVEN)


def silhouettes(bench: Bench) -> None:
    bench.report.note("Euclidean silhouettes of random walks in 8 clusters.")
    bench.report.table("series", "shapeclust", "extra memory", "scikit-learn", "times faster")
    for n in (10_000, 30_000):
        ours = usage(partial(walks, n, 100), silhouettes_of)
        theirs = once(partial(silhouette_samples, walks(n, 100), np.arange(n) % 8)).seconds
        bench.report.row(
            dimensions((n, 100)),
            duration(ours.seconds),
            size(ours.extra),
            duration(theirs),
            figure(theirs / ours.seconds),
        )


PARTS = {"euclidean": euclidean, "medoids": medoids, "tree": tree, "silhouettes": silhouettes}
