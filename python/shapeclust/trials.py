"""Several fits of one method that share what does not depend on their `n_clusters` and `seed`.

Each function takes the options of the public call of its method, all of them and by name.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shapeclust import _core
from shapeclust.diagnosis import warn_of_bandwidth, warn_of_missing_clusters
from shapeclust.options import control, optional_whole, real, sbd_options, seed_of, whole
from shapeclust.reading import read, read_weights
from shapeclust.results import KernelKmeansResult, KMedoidsResult, KShapeResult
from shapeclust.series import Layout, SeriesSet


class Trial(NamedTuple):
    n_clusters: int
    seed: int

    @classmethod
    def of(cls, n_clusters: Any, seed: Any) -> Trial:
        return cls(whole("n_clusters", n_clusters), seed_of(seed))


def kshape(series: SeriesSet, trials: Sequence[Trial], **options: Any) -> list[KShapeResult]:
    params, init = kshape_params(options, series.layout)
    weights = params["sample_weight"] = read_weights(options["sample_weight"], series)
    fits = _core.kshape(series, trials, params, init, weights, _control(options))
    results = []
    for trial, fit in zip(trials, fits, strict=True):
        fit["centroids"] = series.layout.shaped(fit["centroids"], trial.n_clusters)
        results.append(KShapeResult(**fit, **common_fields(series, trial, params, fit["labels"])))
    return results


def kshape_params(
    options: dict[str, Any], layout: Layout
) -> tuple[dict[str, Any], SeriesSet | None]:
    """The options of k-Shape but for the weights, and the starting centroids if there are any."""
    init, centroids = options["init"], None
    if not isinstance(init, str):
        centroids = read(init, "init", layout)
        init = centroids.to_numpy()
    elif init not in ("random", "k-means++"):
        raise ValueError(
            f'init: must be "random", "k-means++" or starting centroids, got {init!r}.'
        )
    params = {
        **_restart_params(options),
        "tol": real("tol", options["tol"]),
        "init": init,
        "trim": real("trim", options["trim"]),
        **_sbd_params(options),
    }
    return params, centroids


def kmedoids(series: SeriesSet, trials: Sequence[Trial], **options: Any) -> list[KMedoidsResult]:
    weights = read_weights(options["sample_weight"], series)
    params = {
        **_restart_params(options),
        "sample_size": optional_whole("sample_size", options["sample_size"]),
        **_sbd_params(options),
        "sample_weight": weights,
    }
    fits = _core.kmedoids(series, trials, params, weights, _control(options))
    return [
        KMedoidsResult(
            **fit,
            **common_fields(series, trial, params, fit["labels"]),
            medoids=series[fit["medoid_indices"]].to_numpy(),
        )
        for trial, fit in zip(trials, fits, strict=True)
    ]


def kernel_kmeans(
    series: SeriesSet, trials: Sequence[Trial], **options: Any
) -> list[KernelKmeansResult]:
    weights, init = read_weights(options["sample_weight"], series), _labels(options["init"])
    params = {
        "sigma": None if options["sigma"] is None else real("sigma", options["sigma"]),
        **_restart_params(options),
        "tol": real("tol", options["tol"]),
        "init": init,
        "n_landmarks": optional_whole("n_landmarks", options["n_landmarks"]),
        "sample_weight": weights,
    }
    fits = _core.kernel_kmeans(series, trials, params, init, weights, _control(options))
    warn_of_bandwidth(series, fits[0]["sigma"], fits[0]["contrast"])
    chosen = series[fits[0]["support_indices"]]
    support = SeriesSet(chosen.values.astype(np.float64, copy=False), chosen.bounds, chosen.layout)
    results = []
    for trial, fit in zip(trials, fits, strict=True):
        del fit["contrast"], fit["support_indices"]
        model = {"_coefficients": fit.pop("coefficients"), "_within": fit.pop("within")}
        common = common_fields(series, trial, params, fit["labels"])
        results.append(KernelKmeansResult(**fit, **common, **model, _support=support))
    return results


def common_fields(
    series: SeriesSet, trial: Trial, params: dict[str, Any], labels: NDArray[np.int64]
) -> dict[str, Any]:
    """The fields that every result has, but for the labels. Warns if clusters are empty."""
    sizes = np.bincount(labels + 1, minlength=trial.n_clusters + 1)[1:].astype(np.int64)
    warn_of_missing_clusters(sizes)
    params = {**trial._asdict(), **params}
    return {"ids": series.ids, "layout": series.layout, "sizes": sizes, "params": params}


def _restart_params(options: dict[str, Any]) -> dict[str, int]:
    return {name: whole(name, options[name]) for name in ("n_init", "max_iter")}


def _sbd_params(options: dict[str, Any]) -> dict[str, Any]:
    return sbd_options(options["max_shift"], options["circular"], options["shared_scale"])


def _control(options: dict[str, Any]) -> tuple[int | None, bool | None]:
    return control(options["n_threads"], options["progress"])


def _labels(init: Any) -> NDArray[np.int64] | None:
    if init is None:
        return None
    labels = np.asarray(init)
    if labels.ndim != 1 or labels.dtype.kind not in "iu":
        raise TypeError("init: must be None, or an integer label to start from for each series.")
    return labels.astype(np.int64)
