"""Agreement of the methods with the classes of labelled sets, as Markdown.

It measures the 51 UCR sets of `load_ucr`, and those in any folders that it is given. Each figure is
saved in `benches/results/accuracy/`, and `--resume` measures only those that are missing.
"""

import argparse
import csv
import json
import sys
import time
from functools import cache, partial
from pathlib import Path

import numpy as np
import shapeclust as sc
from scipy.stats import wilcoxon
from shapeclust.datasets import load_ucr, ucr_names
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score, rand_score

RESULTS = Path(__file__).parent / "results" / "accuracy"
SCORES = {"ARI": adjusted_rand_score, "RI": rand_score, "NMI": normalized_mutual_info_score}
METHODS = {
    "consensus": sc.consensus,
    "spectral": sc.sbd_spectral,
    "k-Shape": sc.kshape_fd,
    "Ward": sc.hierarchical,
    "k-medoids": sc.sbd_kmedoids,
    "kernel k-means": partial(sc.kernel_kmeans_fd, normalize="series"),
}
BY_CHANNEL = {'consensus, "channel"': partial(sc.consensus, normalize="channel")}
BASELINE = "k-Shape"
TIE = 0.005

# The methods that need all pairs are fitted and scored on a sample of a large set.
MOST_SERIES = 5000
MOST_KERNEL_CELLS = 1e10


def sample_size(method, n, length):
    limits = {
        "Ward": MOST_SERIES,
        "k-medoids": MOST_SERIES,
        "kernel k-means": min(MOST_SERIES, int((2 * MOST_KERNEL_CELLS) ** 0.5 / length)),
    }
    return min(n, limits.get(method, n))


def load_npz(path):
    with np.load(path) as file:
        return file["X"], file["y"]


def score(load, method, seed):
    """The scores and time of one fit."""
    X, classes = load()
    k, size = len(set(classes)), sample_size(method, *X.shape[:2])
    sample = np.sort(np.random.default_rng(0).permutation(len(X))[:size])
    series = sc.as_series(X[sample], time_axis=1)
    start = time.perf_counter()
    labels = (METHODS | BY_CHANNEL)[method](series, k, seed=seed, progress=False).labels
    seconds = time.perf_counter() - start
    scores = {name: float(function(classes[sample], labels)) for name, function in SCORES.items()}
    return {**scores, "seconds": seconds, "size": size}


def describe(load):
    X, classes = load()
    return {"n": len(X), "length": X.shape[1], "k": len(set(classes)), "channels": X[0, 0].size}


def nearest_neighbour_accuracy(name):
    (train, known), (test, classes) = (load_ucr(name, split=split) for split in ("train", "test"))
    search = partial(sc.neighbors, train, 1, test, progress=False)
    nearest = {metric: search(metric).indices[:, 0] for metric in ("sbd", "euclidean")}
    return {metric: float(np.mean(known[i] == classes)) for metric, i in nearest.items()}


def figures(name, load, arguments):
    """All that is measured of one set. A method's figures are means over the seeds."""
    path, load = RESULTS / f"{name}.json", cache(load)
    saved = json.loads(path.read_text()) if path.exists() else {}

    def measured(key, measure):
        if not (arguments.resume and key in saved):
            print(f"Measuring {name}: {key}", file=sys.stderr)
            saved[key] = measure()
            path.write_text(json.dumps(saved))
        return saved[key]

    row = dict(measured("set", partial(describe, load)))
    by_channel = BY_CHANNEL if row["channels"] > 1 and "consensus" in arguments.methods else []
    for method in [*arguments.methods, *by_channel]:
        fits = [measured(f"{method} {s}", partial(score, load, method, s)) for s in arguments.seeds]
        row[method] = {key: float(np.mean([fit[key] for fit in fits])) for key in fits[0]}
    if name in ucr_names():
        row["1-NN"] = measured("1-NN", partial(nearest_neighbour_accuracy, name))
    return row


def column(rows, group, key):
    return np.array([row[group][key] for row in rows.values()])


def contest(scores, rivals):
    """Wins, ties and losses, and the two-sided p of Wilcoxon's signed-rank test."""
    gains = scores - rivals
    counts = (gains > TIE).sum(), (abs(gains) <= TIE).sum(), (gains < -TIE).sum()
    return [" / ".join(map(str, counts)), f"{wilcoxon(gains).pvalue:.2g}" if gains.any() else ""]


def table(header, lines):
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(map(str, cells))} |" for cells in [header, rule, *lines])


def methods_of(rows):
    return [method for method in METHODS | BY_CHANNEL if method in next(iter(rows.values()))]


def summary_table(rows):
    lines, methods = [], methods_of(rows)
    for method in methods:
        means = [f"{column(rows, method, name).mean():.3f}" for name in SCORES]
        seconds = f"{column(rows, method, 'seconds').sum():.1f} s"
        versus = ["", ""]
        if BASELINE in methods and method != BASELINE:
            versus = contest(column(rows, method, "ARI"), column(rows, BASELINE, "ARI"))
        lines.append([method, *means, seconds, *versus])
    header = [f"mean of {len(rows)} sets", *SCORES, "total time", "wins / ties / losses", "p"]
    return table(header, lines)


def published_table(rows, path):
    """Each published method beside the first of ours, on the sets for which it has a figure."""
    with path.open(encoding="utf-8", newline="") as file:
        published = {line.pop("set"): line for line in csv.DictReader(file)}
    lines, ours = [], methods_of(rows)[0]
    for method in next(iter(published.values())):
        shared = {name: row for name, row in rows.items() if published.get(name, {}).get(method)}
        if shared:
            theirs = np.array([float(published[name][method]) for name in shared])
            mine = column(shared, ours, "ARI")
            means = [f"{scores.mean():.3f}" for scores in (theirs, mine)]
            lines.append([method, len(shared), *means, *contest(mine, theirs)])
    return table(["published", "sets", "its ARI", ours, "wins / ties / losses", "p"], lines)


def distance_table(rows):
    sbd, euclidean = (column(rows, "1-NN", name) for name in ("sbd", "euclidean"))
    lines = [
        ["Euclidean", f"{euclidean.mean():.3f}", "", ""],
        ["SBD", f"{sbd.mean():.3f}", *contest(sbd, euclidean)],
    ]
    return table([f"{len(rows)} sets", "1-NN accuracy", "wins / ties / losses", "p"], lines)


def set_table(rows):
    def cell(row, method):
        ari, size = row[method]["ARI"], row[method]["size"]
        return f"{ari:z.3f}" + (f" ({size:.0f})" if size < row["n"] else "")

    methods = methods_of(rows)
    lines = [
        [name, row["n"], row["length"], row["k"], *(cell(row, method) for method in methods)]
        for name, row in rows.items()
    ]
    return table(["ARI (sample size)", "series", "length", "k", *methods], lines)


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", metavar="SET", help="by default all")
    parser.add_argument(
        "--folders",
        nargs="+",
        default=[],
        type=Path,
        metavar="FOLDER",
        help="of .npz files, with series X as (n, length) or (n, length, channels), and classes y",
    )
    parser.add_argument("--methods", nargs="+", default=list(METHODS), choices=METHODS)
    parser.add_argument("--seeds", nargs="+", default=[0], type=int, help="to take the mean over")
    parser.add_argument(
        "--published", type=Path, metavar="CSV", help='of ARIs: a column "set", and one a method'
    )
    parser.add_argument("--resume", action="store_true", help="reuse the saved figures")
    arguments = parser.parse_args()
    files = [path for folder in arguments.folders for path in folder.glob("*.npz")]
    loaders = {name: partial(load_ucr, name) for name in ucr_names()}
    loaders |= {path.stem: partial(load_npz, path) for path in files}
    if unknown := sorted(set(arguments.sets) - set(loaders)):
        parser.error(f"no such sets: {', '.join(unknown)}")
    return arguments, {name: loaders[name] for name in sorted(arguments.sets or loaders)}


def main():
    arguments, loaders = parse_arguments()
    RESULTS.mkdir(parents=True, exist_ok=True)
    sc.hierarchical(sc.datasets.make_cbf(30)[0], 3)  # So that no set is timed with SciPy's import.
    rows = {name: figures(name, load, arguments) for name, load in loaders.items()}
    single = {name: row for name, row in rows.items() if row["channels"] == 1}
    several = {name: row for name, row in rows.items() if row["channels"] > 1}
    searched = {name: row for name, row in rows.items() if "1-NN" in row}

    tables = [
        make(part) for part in (single, several) if part for make in (summary_table, set_table)
    ]
    if arguments.published and single:
        tables.append(published_table(single, arguments.published))
    print(*tables, *([distance_table(searched)] if searched else []), sep="\n\n")


if __name__ == "__main__":
    main()
