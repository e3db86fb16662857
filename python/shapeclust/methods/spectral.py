"""Spectral clustering on the graph of nearest neighbours by SBD."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from shapeclust import _core
from shapeclust.methods.method import Method, Options
from shapeclust.methods.nearest_member import NearestMemberResult, support_of
from shapeclust.metrics import (
    SBD,
    SBD_OPTIONS,
    Metric,
)
from shapeclust.options import (
    count,
)
from shapeclust.series import SeriesSet


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SpectralResult(NearestMemberResult):
    """The result of `sbd_spectral`. A new series gets the label of the nearest training series."""


class Spectral(Method[SpectralResult]):
    name = "spectral"
    result = SpectralResult
    options: ClassVar[Options] = {"n_neighbors": count, **SBD_OPTIONS}

    @classmethod
    def metric_from(cls, params: Mapping[str, Any]) -> Metric:
        return SBD._from_options(params)

    @cached_property
    def _graph(self) -> tuple[NDArray[np.int64], Any, SeriesSet]:
        # This loads SciPy and scikit-learn, which `import shapeclust` must not.
        from shapeclust.spectral.graph import ShapeGraph

        n_threads, progress = self.control
        shaped, graph = (
            np.flatnonzero(_core.have_shape(self.series, self.metric, (n_threads, False))),
            None,
        )
        if len(shaped):
            search = {name: self.params[name] for name in SBD_OPTIONS}
            search |= {"n_threads": n_threads, "progress": progress}
            graph = ShapeGraph.of(self.series[shaped], self.params["n_neighbors"], search)
        return shaped, graph, support_of(self.series)

    def _fit(self, params: dict[str, Any]) -> dict[str, Any]:
        from shapeclust.spectral.cuts import cut

        shaped, graph, support = self._graph
        labels, representatives = np.full(len(self.series), -1), np.full(params["n_clusters"], -1)
        if graph is not None:
            node_labels, central = cut(graph, params["n_clusters"], params["seed"])
            labels[shaped] = node_labels[graph.nodes]
            representatives[: len(central)] = shaped[graph.firsts[central]]
        return {"labels": labels, "representatives": representatives, "_support": support}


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
    """Cluster series by cutting the graph of their nearest neighbours by SBD.

    Neighbours are found by the values, the trend, the steps and the size of the steps, and those
    that several of these views agree on count most. A cluster need not sit around one shape, as
    k-Shape's must. Time grows with the square of the number of series, and memory in proportion
    to it. Needs the `sklearn` extra. The options not listed here are those of `kshape_fd`.

    Args:
        n_neighbors: The neighbours of each shape in each view. Fewer are used where that would be
            more than an average cluster holds.
        seed: Seeds the eigensolver and the k-means on its vectors.
    """
    return Spectral.call(locals())
