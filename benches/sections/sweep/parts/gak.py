"""The calls that belong to the Global Alignment Kernel."""

from functools import partial

import baselines
import shapeclust as sc

from sections.sweep import work
from sections.sweep.call import (
    WEIGHTS,
    Call,
    each,
    fit,
    on_series,
)
from sections.sweep.inputs import USUAL_FOR_KERNELS, Case


def sigma(case: Case) -> float:
    return sc.sigma_gak(case.X)


def sigma_times(*factors: float) -> dict:
    return {
        f"{factor:g} times the default sigma": lambda case, f=factor: {"sigma": f * sigma(case)}
        for factor in factors
    }


def against_half(case: Case) -> dict:
    return {"Y": case.X[: case.n // 2], "sigma": sigma(case)}


def calls() -> list[Call]:
    return [
        Call(
            "sigma_gak",
            on_series(sc.sigma_gak),
            work.samples,
            baseline=on_series(baselines.median_distance),
        ),
        Call(
            "gak",
            lambda case: partial(sc.gak, case.X[0], case.X[1], sigma=sigma(case)),
            work.gak_pair,
            options=sigma_times(0.001, 0.1, 1000),
            peers=("gak-pair", ["tslearn", "fdars"], lambda case: {"sigma": sigma(case)}),
        ),
        Call(
            "gak_gram_matrix",
            on_series(sc.gak_gram_matrix),
            work.gak_pairs,
            USUAL_FOR_KERNELS,
            options=sigma_times(0.001, 0.1, 1000) | {"Y given": against_half},
            peers=("gak", ["tslearn", "fdars"], lambda case: {"sigma": sigma(case)}),
        ),
        Call(
            "kernel_kmeans_fd",
            fit(sc.kernel_kmeans_fd),
            work.gak_pairs,
            USUAL_FOR_KERNELS,
            options=WEIGHTS | sigma_times(0.1) | each(n_landmarks=50),
            peers=(
                "kernel-kmeans",
                ["tslearn", "fdars-core"],
                lambda case: {"n_clusters": case.k, "sigma": sigma(case)},
            ),
            takes_k=True,
        ),
    ]
