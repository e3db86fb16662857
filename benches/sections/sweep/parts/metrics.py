"""The calls that take any metric, by each of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import baselines
import numpy as np
import shapeclust as sc

from sections.sweep import work
from sections.sweep.call import (
    BRIEF,
    N_NEIGHBORS,
    WEIGHTS,
    Call,
    each,
    fit,
    on_pair,
    on_series,
)
from sections.sweep.inputs import USUAL, USUAL_FOR_WARPING, Case


@dataclass(frozen=True)
class Sized:
    """A metric, with its usual input and the work of one pair, of all pairs and of one centre."""

    name: str
    usual: Case
    pair: Callable[[Case], float]
    pairs: Callable[[Case], float]
    to_centre: Callable[[Case], float]

    def call(self, function, bind, needs, *, with_numpy=None, **rest) -> Call:
        is_euclidean = self.name == "euclidean"
        rest |= {"arrays_only": is_euclidean, "baseline": with_numpy if is_euclidean else None}
        return Call(f"{function.__name__} by {self.name}", bind, needs, self.usual, **rest)


_LINEAR = USUAL, work.sbd_pair, work.sbd_pairs, work.samples
_QUADRATIC = USUAL_FOR_WARPING, work.gak_pair, work.gak_pairs, work.warped_to_centre
METRICS = [
    *(Sized(name, *_LINEAR) for name in ("sbd", "euclidean")),
    *(Sized(name, *_QUADRATIC) for name in ("dtw", "msm", "soft_dtw", "gak")),
]
WITH_BARYCENTRE = [metric for metric in METRICS if metric.name not in ("sbd", "gak")]
_KINDS = {"euclidean": sc.Euclidean, "dtw": sc.DTW, "msm": sc.MSM, "soft_dtw": sc.SoftDTW}


def variants(name: str) -> dict:
    """The metric with other options than its defaults."""
    if name not in _KINDS:
        return {}
    options = [{"normalize": normalize} for normalize in ("channel", "center", None)]
    options += [{"radius": 3}] * (name in ("dtw", "msm")) + [{"gamma": 0.01}] * (name == "soft_dtw")
    metrics = [_KINDS[name](**option) for option in options]
    return {repr(metric): lambda _, metric=metric: {"metric": metric} for metric in metrics}


def labels_of(case: Case) -> np.ndarray:
    return np.arange(case.n) % case.k


def searches() -> list[Call]:
    return [call for metric in METRICS for call in _searches(metric)] + [
        Call(
            f"dtw_path by {name}",
            on_pair(sc.dtw_path, name),
            work.gak_pair,
            other_kinds=name == "dtw",
        )
        for name in ("dtw", "msm")
    ]


def _searches(metric: Sized) -> list[Call]:
    name = metric.name
    one = sc.GAK(sigma=30.0) if name == "gak" else name
    return [
        metric.call(
            sc.distance,
            on_pair(sc.distance, one),
            metric.pair,
            with_numpy=on_pair(baselines.euclidean),
        ),
        metric.call(
            sc.distance_matrix,
            on_series(sc.distance_matrix, metric=name),
            metric.pairs,
            options=variants(name),
            with_numpy=on_series(baselines.euclidean_matrix),
        ),
        metric.call(
            sc.neighbors,
            on_series(sc.neighbors, N_NEIGHBORS, metric=name),
            metric.pairs,
            options=each(queries=lambda case: case.unseen[: case.n // 2]),
            with_numpy=on_series(baselines.euclidean_neighbors, N_NEIGHBORS),
        ),
        metric.call(
            sc.silhouette,
            lambda case: partial(sc.silhouette, case.X, labels_of(case), name),
            metric.pairs,
            options=WEIGHTS | each(sample_size=50),
            with_numpy=lambda case: partial(
                baselines.euclidean_silhouettes, case.X, labels_of(case)
            ),
            takes_k=True,
        ),
    ]


def fits() -> list[Call]:
    def on_matrix(function, second):
        def bind(case):
            matrix = sc.distance_matrix(case.X, metric="euclidean")
            return partial(function, matrix, second(case), metric="precomputed")

        name = f"{function.__name__} by precomputed"
        return Call(name, bind, work.pairs, takes_k=True, other_kinds=False)

    # On top of the matrix, one linear metric and one that warps stand for the others.
    some = [metric for metric in METRICS if metric.name in ("euclidean", "dtw")]
    linkages = each(linkage="average") | each(linkage="single") | each(linkage="complete")
    return [
        *(
            metric.call(
                sc.kmedoids,
                fit(sc.kmedoids, metric=metric.name),
                metric.pairs,
                options=WEIGHTS | each(sample_size=50),
                takes_k=True,
            )
            for metric in some
        ),
        *(
            metric.call(
                sc.hierarchical,
                fit(sc.hierarchical, metric=metric.name),
                metric.pairs,
                options=linkages,
                with_numpy=fit(baselines.ward),
                takes_k=True,
            )
            for metric in [METRICS[0], *some]
        ),
        on_matrix(sc.kmedoids, lambda case: case.k),
        on_matrix(sc.hierarchical, lambda case: case.k),
        on_matrix(sc.neighbors, lambda _: N_NEIGHBORS),
        on_matrix(sc.silhouette, labels_of),
    ]


def averages() -> list[Call]:
    return [call for metric in WITH_BARYCENTRE for call in _averages(metric)]


def _averages(metric: Sized) -> list[Call]:
    return [
        metric.call(
            sc.barycenter,
            on_series(sc.barycenter, metric.name),
            metric.to_centre,
            options=WEIGHTS | each(init=lambda case: case.X[0]),
            with_numpy=on_series(baselines.mean),
        ),
        metric.call(
            sc.kmeans,
            fit(sc.kmeans, metric=metric.name, **BRIEF),
            lambda case: metric.to_centre(case) * case.k,
            options=WEIGHTS | each(init=lambda case: case.X[: case.k]),
            with_numpy=fit(baselines.kmeans, **BRIEF),
            takes_k=True,
        ),
    ]
