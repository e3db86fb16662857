"""`report` and `summary` on a million series, and how near their silhouettes are to exact ones."""

from functools import partial
from unittest.mock import patch

import numpy as np
import shapeclust as sc
from harness.bench import Bench
from harness.data import planted, ucr
from harness.report import duration
from harness.timing import once
from shapeclust.reports import silhouettes
from shapeclust.silhouettes import sample_by_cluster

EUCLIDEAN_K_MEANS = partial(sc.kmeans, metric="euclidean")
FITS = [
    *(("k-Shape", sc.kshape_fd, k) for k in (2, 5, 20)),
    *(("Euclidean k-means", EUCLIDEAN_K_MEANS, k) for k in (3, 20)),
    ("DTW k-means, radius 6", partial(sc.kmeans, metric=sc.DTW(radius=6)), 5),
]
METHODS = {
    "k-Shape": partial(sc.kshape_fd, n_init=1),
    "k-medoids": sc.kmedoids,
    "Euclidean k-means": partial(EUCLIDEAN_K_MEANS, n_init=1),
    "consensus": sc.consensus,
}
SETS = ["Crop", "ECG5000", "ElectricDevices"]


def run(bench: Bench) -> None:
    times(bench)
    errors(bench)


def times(bench: Bench) -> None:
    X = planted(1_000_000, 64, 20)
    bench.report.note("A million series of 64 points, by a model of the first 2,000.")
    bench.report.table("model", "k", "predict", "report", "ratio", "summary")
    for name, method, k in FITS:
        fit = method(X[:2000], k, n_init=1)
        fit.report(X[:10])  # Imports pandas.
        predict, report, summary = (
            once(partial(call, X, progress=False)).seconds
            for call in (fit.predict, fit.report, fit.summary)
        )
        ratio = f"{report / predict:.1f}"
        bench.report.row(name, k, duration(predict), duration(report), ratio, duration(summary))


def errors(bench: Bench) -> None:
    bench.report.note("""The silhouettes of `report` less those of `silhouette`, in absolute value,
        on 3,000 series and with only the landmarks that a million would get.""")
    bench.report.table("set", "model", "k", "mean", "99th percentile", "worst cluster's mean")
    for name in SETS:
        X, k = ucr(name, 3000)
        count = silhouettes._landmark_count(1_000_000, k)
        for model, method in METHODS.items():
            fit = method(X[:500], k)
            with patch.object(silhouettes, "_landmark_count", return_value=count):
                report = fit.report(X)
            error = report.silhouette - sc.silhouette(X, report.label, fit.metric)
            worst = error.groupby(report.label).mean().abs().max()
            # The series of the sample are nearly absent from a million, and need no estimate.
            labels, size = report.label.to_numpy(), silhouettes._sample_size(k)
            others = error.drop(sample_by_cluster(labels, np.ones(len(X)), size).rows).abs()
            figures = (others.mean(), others.quantile(0.99), worst)
            bench.report.row(name, model, k, *(f"{figure:.3f}" for figure in figures))
