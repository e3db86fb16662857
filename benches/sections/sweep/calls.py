"""Every public call, with its options, the work that it needs, and what it is compared with."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

import baselines
import numpy as np
import polars as pl
import pyarrow as pa
import shapeclust as sc
from shapeclust import plot

from sections.sweep import work
from sections.sweep.inputs import USUAL, USUAL_FOR_KERNELS, Case

N_NEIGHBORS = 10
CANDIDATES = (2, 3, 4)
# For fits that are only a means: random walks have no clusters, and take long to settle.
BRIEF = {"n_init": 1, "max_iter": 5}


@dataclass(frozen=True)
class Call:
    name: str
    bind: Callable[[Case], Callable]
    """Does what is not to be timed, and returns the call, which takes only options."""
    work: Callable[[Case], float]
    usual: Case = USUAL
    options: dict[str, Callable[[Case], dict]] = field(default_factory=dict)
    baseline: Callable[[Case], Callable] | None = None
    """Like `bind`, for the same job in NumPy, SciPy or pandas."""
    peers: tuple[str, list[str], Callable[[Case], dict]] | None = None
    """A task of peer_calls.py, the libraries to ask, and their options."""
    takes_k: bool = False
    per_iteration: bool = False
    arrays_only: bool = False
    """Whether to leave out series of unequal length, which come as a list."""


def on_series(function, *arguments):
    return lambda case: partial(function, case.X, *arguments)


def on_pair(function, *arguments):
    return lambda case: partial(function, case.X[0], case.X[1], *arguments)


def fit(method, **options):
    return lambda case: partial(method, case.X, case.k, **options)


@cache
def fitted(method, case: Case):
    return method(case.X, case.k, **({} if method in (sc.consensus, sc.sbd_spectral) else BRIEF))


def each(**values) -> dict:
    """Options to try one at a time. A function gives the value for a case."""

    def option(name, value):
        if callable(value):
            return f"{name} given", lambda case: {name: value(case)}
        return f"{name}={value!r}", lambda _: {name: value}

    return dict(option(name, value) for name, value in values.items())


def sigma(case: Case) -> float:
    return sc.sigma_gak(case.X)


def sigma_times(*factors: float) -> dict:
    return {
        f"{factor:g} times the default sigma": lambda case, f=factor: {"sigma": f * sigma(case)}
        for factor in factors
    }


SBD_OPTIONS = each(max_shift=10, circular=True, shared_scale=True) | each(max_shift=0)
WEIGHTS = each(sample_weight=lambda case: np.linspace(0.5, 1.5, case.n))


def readers() -> list[Call]:
    def read_long(convert):
        def bind(case):
            columns = [f"v{channel}" for channel in range(case.channels)]
            table = convert(case.long_table())
            return partial(sc.as_series, table, id="id", time="time", value=columns)

        return bind

    def pivot(case):
        return partial(case.long_table().pivot, index="id", columns="time", values="v0")

    tables = {"pandas": lambda table: table, "Polars": pl.from_pandas, "PyArrow": pa.table}
    return [
        # An array is borrowed and a list has to be copied, so neither is a measure for the other.
        Call(
            "as_series(array)",
            on_series(sc.as_series),
            work.samples,
            options=each(gaps="interpolate"),
            arrays_only=True,
        ),
        Call("as_series(list)", lambda case: partial(sc.as_series, list(case.X)), work.samples),
        Call(
            "SeriesSet.to_numpy",
            lambda case: sc.as_series(case.X).to_numpy,
            work.samples,
            arrays_only=True,
        ),
        Call("make_cbf", lambda case: partial(sc.datasets.make_cbf, case.n), work.series),
        Call("as_series(resample=64)", on_series(partial(sc.as_series, resample=64)), work.samples),
        *(
            Call(f"as_series(long {name} table)", read_long(convert), work.samples, baseline=pivot)
            for name, convert in tables.items()
        ),
    ]


def distances() -> list[Call]:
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
    ]


def kernels() -> list[Call]:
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
            options=sigma_times(0.001, 0.1, 1000) | each(Y=lambda case: case.X[: case.n // 2]),
            peers=("gak", ["tslearn", "fdars"], lambda case: {"sigma": sigma(case)}),
        ),
    ]


def fits() -> list[Call]:
    starts = each(init="k-means++") | each(init=lambda case: case.X[: case.k])
    return [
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
        Call(
            "sbd_kmedoids",
            fit(sc.sbd_kmedoids),
            work.sbd_pairs,
            options=SBD_OPTIONS | WEIGHTS | each(sample_size=100),
            peers=("kmedoids", ["tsdistances"], lambda case: {"n_clusters": case.k}),
            takes_k=True,
        ),
        Call(
            "consensus",
            fit(sc.consensus),
            work.to_sample,
            options=each(normalize="channel"),
            takes_k=True,
        ),
        Call(
            "sbd_spectral",
            fit(sc.sbd_spectral),
            work.to_sample,
            options=SBD_OPTIONS | each(n_neighbors=30),
            takes_k=True,
        ),
        Call("choose_k", on_series(partial(sc.choose_k, **BRIEF), CANDIDATES), work.to_centroid),
    ]


def results(folder: Path) -> list[Call]:
    def member(method, name, needs, usual=USUAL, **rest):
        def bind(case):
            return partial(getattr(fitted(method, case), name), case.unseen)

        return Call(f"{method.__name__}(...).{name}", bind, needs, usual, takes_k=True, **rest)

    def to_centres(case):
        return partial(baselines.sbd_to_centres, case.unseen, fitted(sc.kshape_fd, case).centroids)

    def save(method, case):
        return partial(fitted(method, case).save, folder / "model.npz")

    def load(method, case):
        save(method, case)()
        return partial(sc.load, folder / "model.npz")

    calls = [
        member(method, name, needs, baseline=to_centres)
        for method, needs in ((sc.kshape_fd, work.to_centroids), (sc.sbd_kmedoids, work.to_medoids))
        for name in ("predict", "transform", "assign", "align")
    ]
    calls += [
        member(sc.kernel_kmeans_fd, name, work.gak_pairs, USUAL_FOR_KERNELS)
        for name in ("predict", "transform")
    ]
    calls += [
        member(sc.consensus, "predict", work.samples),
        member(sc.sbd_spectral, "predict", work.samples),
        Call("kshape_fd(...).to_frame", lambda c: fitted(sc.kshape_fd, c).to_frame, work.series),
    ]
    # One result that holds centres, and one that holds its training series.
    calls += [
        Call(f"{step.__name__} of {method.__name__}", partial(step, method), work.samples, usual)
        for method, usual in ((sc.kshape_fd, USUAL), (sc.kernel_kmeans_fd, USUAL_FOR_KERNELS))
        for step in (save, load)
    ]
    return calls


def plots() -> list[Call]:
    def clusters(case):
        return partial(plot.clusters, fitted(sc.kshape_fd, case), case.X)

    def k_selection(case):
        return partial(plot.k_selection, sc.choose_k(case.X, CANDIDATES, **BRIEF))

    return [
        Call("plot.k_selection", k_selection, work.series),
        Call("plot.clusters", clusters, work.samples),
        Call("plot.alignment", on_pair(plot.alignment), work.sbd_pair),
    ]


def all_calls(folder: Path) -> list[Call]:
    return [*readers(), *distances(), *kernels(), *fits(), *results(folder), *plots()]
