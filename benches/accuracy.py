"""Agreement of the four methods with the classes of 51 UCR sets, as Markdown.

Run as `python benches/accuracy.py [SET ...]`. Each set's figures are saved in
`benches/results/accuracy/`, and `--resume` measures only the sets that have none yet.
"""

import argparse
import json
import sys
import time
from pathlib import Path

import numpy as np
import shapeclust as sc
from scipy.stats import wilcoxon
from shapeclust.datasets import load_ucr, ucr_names
from sklearn.metrics import (
    adjusted_rand_score,
    normalized_mutual_info_score,
    pairwise_distances_argmin,
    rand_score,
)

RESULTS = Path(__file__).parent / "results" / "accuracy"
SCORES = {"ARI": adjusted_rand_score, "RI": rand_score, "NMI": normalized_mutual_info_score}
METHODS = {
    "k-Shape": sc.kshape_fd,
    "spectral": sc.sbd_spectral,
    "k-medoids": sc.sbd_kmedoids,
    "kernel k-means": sc.kernel_kmeans_fd,
}
ONE_START = "k-Shape, one start"
SEEDS = range(10)
TIE = 0.005

# The methods that need all pairs are fitted and scored on a sample of a large set.
MOST_SERIES = 5000
MOST_KERNEL_CELLS = 1e10


def sample_size(method, n, length):
    limits = {
        "k-medoids": MOST_SERIES,
        "kernel k-means": min(MOST_SERIES, int((2 * MOST_KERNEL_CELLS) ** 0.5 / length)),
    }
    return min(n, limits.get(method, n))


def score(fit, X, classes, size, **options):
    """The scores and time of a fit to `size` of the series."""
    sample = np.sort(np.random.default_rng(0).permutation(len(X))[:size])
    k, X, classes = len(set(classes)), X[sample], classes[sample]
    start = time.perf_counter()
    labels = fit(X, k, progress=False, **options).labels
    seconds = time.perf_counter() - start
    scores = {name: float(function(classes, labels)) for name, function in SCORES.items()}
    return {**scores, "seconds": seconds, "size": size}


def nearest_neighbour_accuracy(X, classes, n_train):
    train, test = X[:n_train], X[n_train:]
    nearest = {
        "SBD": sc.sbd_neighbors(train, 1, test, progress=False).indices[:, 0],
        "Euclidean": pairwise_distances_argmin(test, train),
    }
    return {name: float(np.mean(classes[i] == classes[n_train:])) for name, i in nearest.items()}


def measure(name):
    X, classes = load_ucr(name)
    X = sc.z_normalize(X)
    row = {"n": len(X), "length": X.shape[1], "k": len(set(classes))}
    for method, fit in METHODS.items():
        row[method] = score(fit, X, classes, sample_size(method, *X.shape))
    starts = [score(sc.kshape_fd, X, classes, len(X), n_init=1, seed=seed) for seed in SEEDS]
    row[ONE_START] = {key: float(np.mean([start[key] for start in starts])) for key in starts[0]}
    row["1-NN"] = nearest_neighbour_accuracy(X, classes, len(load_ucr(name, split="train")[1]))
    return row


def figures(name, resume):
    path = RESULTS / f"{name}.json"
    if not (resume and path.exists()):
        print(f"Measuring {name}", file=sys.stderr)
        path.write_text(json.dumps(measure(name)))
    return json.loads(path.read_text())


def column(rows, group, key):
    return np.array([row[group][key] for row in rows.values()])


def contest(scores, rivals):
    """Wins, ties and losses, and the two-sided p of Wilcoxon's signed-rank test."""
    gains = scores - rivals
    counts = (gains > TIE).sum(), (abs(gains) <= TIE).sum(), (gains < -TIE).sum()
    return [" / ".join(map(str, counts)), f"{wilcoxon(gains).pvalue:.2g}" if gains.any() else "1"]


def table(header, lines):
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(map(str, cells))} |" for cells in [header, rule, *lines])


def summary_table(rows):
    lines, baseline = [], column(rows, "k-Shape", "ARI")
    for method in [*METHODS, ONE_START]:
        means = [f"{column(rows, method, name).mean():.3f}" for name in SCORES]
        seconds = f"{column(rows, method, 'seconds').sum():.1f} s"
        versus = ["", ""] if method == "k-Shape" else contest(column(rows, method, "ARI"), baseline)
        lines.append([method, *means, seconds, *versus])
    header = [f"mean of {len(rows)} sets", *SCORES, "total time", "wins / ties / losses", "p"]
    return table(header, lines)


def distance_table(rows):
    sbd, euclidean = (column(rows, "1-NN", name) for name in ("SBD", "Euclidean"))
    lines = [
        ["Euclidean", f"{euclidean.mean():.3f}", "", ""],
        ["SBD", f"{sbd.mean():.3f}", *contest(sbd, euclidean)],
    ]
    return table(["distance", "1-NN accuracy", "wins / ties / losses", "p"], lines)


def set_table(rows):
    def cell(row, method):
        ari, size = row[method]["ARI"], row[method]["size"]
        return f"{ari:z.3f}" + (f" ({size})" if size < row["n"] else "")

    lines = [
        [name, row["n"], row["length"], row["k"], *(cell(row, method) for method in METHODS)]
        for name, row in rows.items()
    ]
    return table(["ARI (sample size)", "series", "length", "k", *METHODS], lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", metavar="SET", help="by default all 51")
    parser.add_argument("--resume", action="store_true", help="reuse the saved figures")
    arguments = parser.parse_args()
    if unknown := sorted(set(arguments.sets) - set(ucr_names())):
        parser.error(f"no such sets: {', '.join(unknown)}")

    RESULTS.mkdir(parents=True, exist_ok=True)
    sc.sbd_spectral(sc.datasets.make_cbf(30)[0], 3)  # So that no set is timed with the imports.
    rows = {name: figures(name, arguments.resume) for name in arguments.sets or ucr_names()}
    print(summary_table(rows), distance_table(rows), set_table(rows), sep="\n\n")


if __name__ == "__main__":
    main()
