"""What a result does: applying it, describing series, refitting, saving and choosing k."""

import tempfile
from functools import partial
from pathlib import Path

import baselines
import shapeclust as sc

from sections.sweep import work
from sections.sweep.call import (
    CANDIDATES,
    Call,
    brief,
    fitted,
    on_series,
)
from sections.sweep.inputs import USUAL, USUAL_FOR_KERNELS, USUAL_FOR_WARPING

# A method, its metric if it takes one, and its usual input.
FITS = [
    (sc.kshape_fd, None, USUAL),
    (sc.kernel_kmeans_fd, None, USUAL_FOR_KERNELS),
    (sc.kmeans, "euclidean", USUAL),
    (sc.kmedoids, "dtw", USUAL_FOR_WARPING),
    (sc.hierarchical, "euclidean", USUAL),
    (sc.consensus, None, USUAL),
]


def options_of(metric: str | None) -> dict:
    return {"metric": metric} if metric else {}


def title_of(method, metric: str | None) -> str:
    return f"{method.__name__}({metric or '...'})"


def member(method, name, needs, usual=USUAL, metric=None, **rest) -> Call:
    """A method of a result, on other series than it was fitted to."""

    def bind(case):
        return partial(getattr(fitted(method, case, **options_of(metric)), name), case.unseen)

    rest = {"takes_k": True, "arrays_only": metric == "euclidean"} | rest
    return Call(f"{title_of(method, metric)}.{name}", bind, needs, usual, **rest)


def predictions() -> list[Call]:
    def to_centres(case):
        return partial(baselines.sbd_to_centres, case.unseen, fitted(sc.kshape_fd, case).centroids)

    def cut(case):
        return partial(fitted(sc.hierarchical, case, metric="euclidean").cut, case.k)

    def warped(case):
        return work.warped_to_centre(case) * case.k

    by_sbd = (sc.kshape_fd, work.to_centroids), (sc.sbd_kmedoids, work.to_medoids)
    applied = "predict", "transform"
    return [
        *(
            member(method, name, needs, baseline=to_centres)
            for method, needs in by_sbd
            for name in (*applied, "assign", "align")
        ),
        *(member(sc.kernel_kmeans_fd, name, work.gak_pairs, USUAL_FOR_KERNELS) for name in applied),
        *(member(sc.kmeans, name, work.to_medoids, metric="euclidean") for name in applied),
        *(
            member(sc.kmedoids, "predict", warped, USUAL_FOR_WARPING, metric)
            for metric in ("dtw", "msm", "soft_dtw", "gak")
        ),
        member(sc.kmeans, "predict", warped, USUAL_FOR_WARPING, "dtw"),
        *(
            member(sc.hierarchical, "predict", work.sbd_pairs, metric=metric)
            for metric in ("sbd", "euclidean")
        ),
        Call("hierarchical(euclidean).cut", cut, work.series, takes_k=True, arrays_only=True),
        Call("kshape_fd(...).to_frame", lambda c: fitted(sc.kshape_fd, c).to_frame, work.series),
    ]


def reports() -> list[Call]:
    def calls(method, metric, usual):
        # Silhouettes compare all pairs, until the set is large enough to be sampled.
        pairs = work.sbd_pairs if usual == USUAL else work.gak_pairs
        is_slow = method is sc.consensus
        rest = {"takes_k": not is_slow, "other_kinds": method in (sc.kshape_fd, sc.kmeans)}
        for name in ("report",) if is_slow else ("report", "summary", "refit"):
            has_centroids = name == "refit" and method in (sc.kshape_fd, sc.kmeans)
            needs = work.to_centroids if has_centroids else pairs
            yield member(method, name, needs, usual, metric, **rest)

    return [call for each_fit in FITS for call in calls(*each_fit)]


def files() -> list[Call]:
    def save(result):
        return partial(result.save, path())

    def load(result):
        result.save(path())
        return partial(sc.load, path())

    def call(step, method, metric, usual):
        def bind(case):
            return step(fitted(method, case, **options_of(metric)))

        name = f"{step.__name__} of {title_of(method, metric)}"
        return Call(name, bind, work.samples, usual, other_kinds=method is sc.kernel_kmeans_fd)

    def path():
        return Path(folder.name) / "model.npz"

    folder = tempfile.TemporaryDirectory()  # It goes when these calls do.
    return [call(step, *each_fit) for each_fit in FITS for step in (save, load)]


def choices() -> list[Call]:
    return [
        Call(
            f"choose_k by {title_of(method, metric)}",
            on_series(sc.choose_k, CANDIDATES, method, **brief(method), **options_of(metric)),
            work.sbd_pairs if usual == USUAL else work.gak_pairs,
            usual,
            other_kinds=method is sc.kshape_fd,
        )
        for method, metric, usual in FITS
        if method is not sc.consensus
    ]
