"""Spectral clustering on the graphs of nearest neighbours by SBD."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from shapeclust.methods.graphs import GraphMethod, GraphResult
from shapeclust.methods.method import Options
from shapeclust.metrics import SBD, SBD_OPTIONS, Metric
from shapeclust.options import count


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SpectralResult(GraphResult):
    """The result of `sbd_spectral`.

    Attributes:
        representatives: The position in `X` of a central series of each cluster, or -1 for a
            cluster that is empty.
        support_indices: The positions of the sample that it keeps, to label new series by.

    >>> X, _ = sc.datasets.make_cbf(60)
    >>> result = sc.sbd_spectral(X, 3)
    >>> X[result.representatives].shape
    (3, 128)
    """

    @property
    def _recipe(self) -> Any:
        return dict(self.params)


class Spectral(GraphMethod[SpectralResult]):
    name = "spectral"
    result = SpectralResult
    options: ClassVar[Options] = {"n_neighbors": count, **SBD_OPTIONS}

    @classmethod
    def metric_from(cls, params: Mapping[str, Any]) -> Metric:
        return SBD._from_options(params)

    def _fit(self, params: dict[str, Any]) -> dict[str, Any]:
        return self._cut_graphs(params, params)


def sbd_spectral(
    X: Any,
    n_clusters: int,
    *,
    n_neighbors: int = 10,
    seed: int = 0,
    max_shift: int | None = None,
    circular: bool = False,
    shared_scale: bool = False,
    n_threads: int | None = None,
    progress: bool | None = None,
) -> SpectralResult:
    """Cluster series by cutting the graphs of their nearest neighbours by SBD.

    Neighbours are found by the values, the trend, the steps and the size of the steps. A cluster
    need not sit around one shape, as k-Shape's must. It samples as `consensus` does, and is less
    accurate, but takes the options of SBD, which are described under `kshape_fd`.

    Args:
        n_neighbors: The neighbours of each series in each view's narrow graph. Fewer are used where
            that would be more than an average cluster holds.
        seed: Chooses the sample and the starts of k-means.

    >>> import shapeclust as sc
    >>> time = np.arange(48)
    >>> X = [np.exp(-((time - peak) ** 2) / 8) for peak in (10, 11, 12, 13, 34, 35, 36, 37)]
    >>> sc.sbd_spectral(X, 2, max_shift=3).labels
    array([0, 0, 0, 0, 1, 1, 1, 1])
    """
    return Spectral.call(locals())
