"""The three partitioning methods."""

from __future__ import annotations

from typing import Any

from shapeclust import trials
from shapeclust.reading import read
from shapeclust.results import KernelKmeansResult, KMedoidsResult, KShapeResult
from shapeclust.trials import Trial


def kshape_fd(
    X: Any,
    n_clusters: int,
    *,
    n_init: int = 10,
    max_iter: int = 100,
    tol: float = 1e-6,
    seed: int = 0,
    init: Any = "random",
    trim: float = 0.0,
    max_shift: int | None = None,
    circular: bool = False,
    shared_scale: bool = False,
    sample_weight: Any = None,
    n_threads: int | None = None,
    progress: bool | None = None,
) -> KShapeResult:
    """Cluster series by shape with k-Shape, whatever their scale, offset and shift.

    Args:
        X: The series: anything that `as_series` reads. Constant ones get the label -1.
        n_clusters: From 1 to the number of series.
        n_init: Restarts; the one of least inertia wins.
        max_iter: The most iterations of one restart.
        tol: A restart stops when its inertia moves by a smaller share than this.
        seed: Restart `r` is seeded with `seed + r`. Nearby seeds therefore share restarts: space
            seeds by `n_init` for independent fits.
        init: `"random"` (a random partition), `"k-means++"` (better for many clusters), or starting
            centroids. Those run once, and cluster `j` continues `init[j]`.
        trim: The share of series, the farthest, left out of centroids and inertia. They are
            still labelled.
        max_shift: The largest shift tried, in samples. Without it a morning peak matches an
            evening one; 0 is plain correlation.
        circular: Wrap samples around instead of padding with zeros. Needs equal lengths.
        shared_scale: Divide a series' channels by one deviation, so that an idle one stays small.
        sample_weight: A non-negative weight for each series. A mapping or a pandas `Series` is
            matched by id.
        n_threads: By default the cores this process may use, capped by `OMP_NUM_THREADS`. It never
            changes the result.
        progress: By default a bar appears on a terminal or in a notebook after two seconds.
    """
    return trials.kshape(
        read(X),
        [Trial.of(n_clusters, seed)],
        n_init=n_init,
        max_iter=max_iter,
        tol=tol,
        init=init,
        trim=trim,
        max_shift=max_shift,
        circular=circular,
        shared_scale=shared_scale,
        sample_weight=sample_weight,
        n_threads=n_threads,
        progress=progress,
    )[0]


def kernel_kmeans_fd(
    X: Any,
    n_clusters: int,
    *,
    sigma: float | None = None,
    n_init: int = 10,
    max_iter: int = 300,
    tol: float = 1e-4,
    seed: int = 0,
    init: Any = None,
    n_landmarks: int | None = None,
    sample_weight: Any = None,
    n_threads: int | None = None,
    progress: bool | None = None,
) -> KernelKmeansResult:
    """Cluster series with kernel k-means on the Global Alignment Kernel, which allows warping.

    The series are used as given: call `z_normalize` first if level and scale should not matter.
    The options not listed here are those of `kshape_fd`.

    Args:
        sigma: The bandwidth; by default `sigma_gak` of the series that have weight.
        init: A label for each series to start one run from, in place of random partitions.
        n_landmarks: Approximate the kernel through this many series (Nyström), for time and
            memory linear in their number. 200 is a good start.

    Raises:
        MemoryError: At once, if the `n` by `n` kernel matrix cannot fit.
    """
    return trials.kernel_kmeans(
        read(X),
        [Trial.of(n_clusters, seed)],
        sigma=sigma,
        n_init=n_init,
        max_iter=max_iter,
        tol=tol,
        init=init,
        n_landmarks=n_landmarks,
        sample_weight=sample_weight,
        n_threads=n_threads,
        progress=progress,
    )[0]


def sbd_kmedoids(
    X: Any,
    n_clusters: int,
    *,
    n_init: int = 10,
    max_iter: int = 100,
    seed: int = 0,
    sample_size: int | None = None,
    max_shift: int | None = None,
    circular: bool = False,
    shared_scale: bool = False,
    sample_weight: Any = None,
    n_threads: int | None = None,
    progress: bool | None = None,
) -> KMedoidsResult:
    """Cluster series by shape around members of their own, with FasterPAM on the SBD.

    The options not listed here are those of `kshape_fd`.

    Args:
        max_iter: The most passes of one restart over the candidates.
        sample_size: Search a sample of this many series (CLARA) and then only near its medoids,
            for time and memory linear in the number of series. 1000 is a good start.

    Raises:
        MemoryError: At once, if the `n` by `n` distance matrix cannot fit.
    """
    return trials.kmedoids(
        read(X),
        [Trial.of(n_clusters, seed)],
        n_init=n_init,
        max_iter=max_iter,
        sample_size=sample_size,
        max_shift=max_shift,
        circular=circular,
        shared_scale=shared_scale,
        sample_weight=sample_weight,
        n_threads=n_threads,
        progress=progress,
    )[0]
