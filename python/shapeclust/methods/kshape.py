"""k-Shape."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from shapeclust import _core
from shapeclust.methods.method import RESTART_OPTIONS, Method, Options
from shapeclust.metrics import (
    SBD,
    SBD_OPTIONS,
    Metric,
    channel_weights_of,
)
from shapeclust.options import (
    non_negative,
    share,
)
from shapeclust.reading import read
from shapeclust.results import Centres, PartitionResult
from shapeclust.series import Layout, SeriesSet
from shapeclust.storage import rules


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class KShapeResult(PartitionResult):
    """The result of `kshape_fd`.

    Attributes:
        centroids: `(k, length)`, or `(k, length, channels)`. Each channel has mean 0, and each
            centroid as a whole has deviation 1.
        shifts: The delay that lines each series up with its centroid.

    >>> result = sc.kshape_fd([[0, 0, 2, 2], [5, 5, 9, 9]], 1)
    >>> result.centroids.round(6).tolist(), result.shifts.tolist()
    ([[-1.0, -1.0, 1.0, 1.0]], [0, 0])
    """

    centroids: NDArray[np.float64]
    shifts: NDArray[np.int64]

    @cached_property
    def _centres(self) -> Centres:
        return self._padded_centres("centroid", self.centroids)

    def _centroids_of_length(self, length: int) -> NDArray[np.float64]:
        """The centroids padded with zeros, or each cut to the stretch that holds most of it.

        Under `max_shift` that stretch is the first, since positions count.
        """
        k, own_length = self.centroids.shape[:2]
        resized = np.zeros((k, length, *self.centroids.shape[2:]))
        for centroid, target in zip(self.centroids, resized, strict=True):
            start = 0
            if length < own_length and self.params["max_shift"] is None:
                energies = np.cumsum([0, *np.square(centroid).reshape(own_length, -1).sum(axis=1)])
                start = int(np.argmax(energies[length:] - energies[:-length]))
            target[:own_length] = centroid[start : start + length]
        return resized

    @classmethod
    def _stored(cls, fit: rules.Stored) -> Iterator[tuple[str, rules.Rule]]:
        yield from super()._stored(fit)
        yield "params.init", rules.optional(rules.one_of(*_STARTS), rules.starting_centres(fit))
        yield "centroids", rules.bounded("float64", rules.centres_shape(fit))
        yield "shifts", rules.bounded("int64", [fit.n])


_STARTS = ("auto", "random", "k-means++")


class KShape(Method[KShapeResult]):
    name = "kshape"
    result = KShapeResult
    options: ClassVar[Options] = {
        **RESTART_OPTIONS,
        "tol": non_negative,
        "init": None,
        "trim": share,
        **SBD_OPTIONS,
        "channel_weights": channel_weights_of,
    }

    def __init__(self, X: Any, given: Mapping[str, Any]) -> None:
        super().__init__(X, given)
        self.params["init"], self.centroids = read_init(given["init"], self.series.layout)

    @classmethod
    def metric_from(cls, params: Mapping[str, Any]) -> Metric:
        return SBD._from_options(params)

    @classmethod
    def _start(
        cls, old: KShapeResult, series: SeriesSet, given: Mapping[str, Any]
    ) -> dict[str, Any]:
        return {"init": old._centroids_of_length(series.longest)}

    def _fit(self, params: dict[str, Any]) -> dict[str, Any]:
        series = self.series
        fit = _core.kshape(
            series, self.prepared, params, self.centroids, self.weights, self.control
        )
        return fit | {"centroids": series.layout.shaped(fit["centroids"], params["n_clusters"])}


def read_init(init: Any, layout: Layout) -> tuple[Any, SeriesSet | None]:
    """`init` as a result keeps it, and the starting centroids if it gives any."""
    if not isinstance(init, str | None):
        centroids = read(init, "init", layout.bare)
        return centroids.to_numpy(), centroids
    if init not in _STARTS:
        raise ValueError(
            f'init: must be "auto", "random", "k-means++" or starting centroids, got {init!r}.'
        )
    return str(init), None


def kshape_fd(
    X: Any,
    n_clusters: int,
    *,
    n_init: int = 10,
    max_iter: int = 100,
    tol: float = 1e-4,
    seed: int = 0,
    init: Any = "auto",
    trim: float = 0.0,
    max_shift: int | None = None,
    circular: bool = False,
    shared_scale: bool = False,
    channel_weights: Any = None,
    sample_weight: Any = None,
    n_threads: int | None = None,
    progress: bool | None = None,
) -> KShapeResult:
    """Cluster series by shape with k-Shape, whatever their scale, offset and shift.

    Args:
        X: The series: anything that `as_series` reads. Constant ones get the label -1.
        n_clusters: From 1 to the number of series.
        n_init: Restarts; the one of least inertia wins. On a large set they are compared on
            samples, and only the winner meets all the series.
        max_iter: The most iterations of one restart, on each sample and on all the series.
        tol: A restart stops when its inertia moves by a smaller share than this.
        seed: Restart `r` is seeded with `seed + r`. Nearby seeds therefore share restarts: space
            seeds by `n_init` for independent fits.
        init: Where restarts begin: `"random"` (a random partition), `"k-means++"`, or `"auto"`,
            which tries both. Each is then repaired by splitting and merging clusters. Or starting
            centroids: those run once, unrepaired, and cluster `j` continues `init[j]`.
        trim: The share of series, the farthest, left out of centroids and inertia. They are
            still labelled.
        max_shift: The largest shift tried, in samples. Without it a morning peak matches an
            evening one; 0 is plain correlation.
        circular: Wrap samples around instead of padding with zeros. Needs equal lengths.
        shared_scale: Divide a series' channels by one deviation, so that an idle one stays small.
        channel_weights: What each channel is multiplied by, once z-normalised. 0 leaves it out.
        sample_weight: A non-negative weight for each series. A mapping or a pandas `Series` is
            matched by id.
        n_threads: By default the cores this process may use, capped by `OMP_NUM_THREADS`. It never
            changes the result.
        progress: By default a bar appears on a terminal or in a notebook after two seconds.

    >>> import shapeclust as sc
    >>> X, _ = sc.datasets.make_cbf(90)
    >>> sc.kshape_fd(X, 3).centroids.shape
    (3, 128)
    """
    return KShape.call(locals())
