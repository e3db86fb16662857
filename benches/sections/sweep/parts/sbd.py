"""The calls that belong to the shape-based distance."""

import baselines
import shapeclust as sc

from sections.sweep import work
from sections.sweep.call import (
    N_NEIGHBORS,
    SBD_OPTIONS,
    WEIGHTS,
    Call,
    each,
    fit,
    on_pair,
    on_series,
)


def calls() -> list[Call]:
    starts = each(init="k-means++") | each(init=lambda case: case.X[: case.k])
    return [
        Call(
            "z_normalize",
            on_series(sc.z_normalize),
            work.padded,
            baseline=on_series(baselines.z_normalize),
        ),
        Call(
            "ncc",
            on_pair(sc.ncc),
            work.sbd_pair,
            options=each(normalization="unbiased"),
            baseline=on_pair(baselines.ncc),
        ),
        Call(
            "sbd",
            on_pair(sc.sbd),
            work.sbd_pair,
            options=SBD_OPTIONS,
            baseline=on_pair(baselines.sbd),
        ),
        Call(
            "sbd_distance_matrix",
            on_series(sc.sbd_distance_matrix),
            work.sbd_pairs,
            options=SBD_OPTIONS | each(Y=lambda case: case.X[: case.n // 2]),
            baseline=on_series(baselines.sbd_matrix),
            peers=("sbd-matrix", ["tsdistances"], lambda _: {}),
        ),
        Call(
            "sbd_neighbors",
            on_series(sc.sbd_neighbors, N_NEIGHBORS),
            work.sbd_pairs,
            options=SBD_OPTIONS | each(queries=lambda case: case.X[: case.n // 2]),
            baseline=on_series(baselines.sbd_neighbors, N_NEIGHBORS),
        ),
        Call(
            "shape_extraction",
            on_series(sc.shape_extraction),
            work.to_centroid,
            options=each(reference=lambda case: case.X[0]),
            baseline=on_series(baselines.shape_extraction),
        ),
        Call(
            "kshape_fd",
            fit(sc.kshape_fd, n_init=1),
            work.to_centroids,
            options=SBD_OPTIONS | WEIGHTS | starts | each(trim=0.1, tol=0.0),
            peers=("kshape", ["tslearn"], lambda case: {"n_clusters": case.k, "max_iter": 100}),
            takes_k=True,
            per_iteration=True,
        ),
        Call(
            "sbd_kmedoids",
            fit(sc.sbd_kmedoids),
            work.sbd_pairs,
            options=SBD_OPTIONS | WEIGHTS | each(sample_size=100),
            peers=("kmedoids", ["tsdistances"], lambda case: {"n_clusters": case.k}),
            takes_k=True,
        ),
    ]
