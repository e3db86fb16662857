"""The neighbour graph of spectral clustering: a node for each distinct shape."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from shapeclust.distances import Neighbors, sbd_neighbors
from shapeclust.extras import requires
from shapeclust.series import SeriesSet
from shapeclust.shapes import z_normalize
from shapeclust.spectral.views import views

with requires("sklearn"):
    from scipy.sparse import csr_array, diags_array
    from scipy.sparse.csgraph import connected_components

Sparse: TypeAlias = Any
Indices: TypeAlias = NDArray[np.int64]

_IDENTICAL = 2.0**-34
"""The core ties distances to this grain, so `predict` cannot tell closer shapes apart."""

_APART = 1.5
"""A shape stands apart if its nearest neighbour is this many times as far as that one's own are."""

_COHESION_SAMPLE = 4000
_LEAST_COHESION = 1e-3


@dataclass(frozen=True)
class ShapeGraph:
    """The nearest neighbours of some series, from which a graph is drawn for each `n_clusters`.

    Attributes:
        shapes: The first series of each distinct shape. These are the nodes.
        firsts: The position of each node among the series.
        nodes: The node of each series.
        options: The keywords of every comparison by SBD.
        neighbors: Those of each node, by its values.
        other_views: For each of the other views, the nodes that vary in it and their neighbours.
    """

    shapes: SeriesSet
    firsts: Indices
    nodes: Indices
    options: dict[str, Any]
    neighbors: Neighbors
    other_views: list[tuple[Indices, Indices]]

    @classmethod
    def of(cls, series: SeriesSet, n_neighbors: int, options: dict[str, Any]) -> ShapeGraph:
        """None of the series may be constant."""
        firsts, nodes, neighbors = _distinct_shapes(series, n_neighbors, options)
        shapes = series[firsts]
        normalized = z_normalize(
            shapes,
            shared_scale=options["shared_scale"],
            n_threads=options["n_threads"],
            progress=False,
        )
        other_views = [
            (members, members[_nearest(view, n_neighbors, options).indices])
            for members, view in views(normalized, options["circular"])
        ]
        return cls(shapes, firsts, nodes, options, neighbors, other_views)

    def draw(self, n_clusters: int) -> tuple[Sparse, Indices]:
        """The symmetric weights of the edges, and the number of series that each node counts for.

        Copies count once, or they would be one another's only neighbours. But many copies of a
        shape that is like no other are a group of their own: a node without edges to the rest.
        """
        # More neighbours than a cluster has members would blur a small set into one clique.
        degree = max(1, len(self.shapes) // n_clusters - 1)
        distances, indices = (
            self.neighbors.distances[:, :degree],
            self.neighbors.indices[:, :degree],
        )
        copies = np.bincount(self.nodes)
        repeated = copies > indices.shape[1] * np.median(copies)
        apart = repeated & (distances[:, 0] > _APART * distances[indices[:, 0], -1])

        linked = diags_array((~apart).astype(np.float64))
        return (linked @ self._agreement(degree) @ linked).tocsr(), np.where(apart, copies, 1)

    def _agreement(self, degree: int) -> Sparse:
        """The square of the views' summed votes, without the square of any view but the values.

        So an edge needs the values or two other views. One alone is blind to too much: to the
        activity a peak is the same as a trough, and to the trend a ripple is nothing.
        """
        n = len(self.shapes)
        total = _votes(np.arange(n), self.neighbors.indices[:, :degree], n)
        agreement = total * total
        for members, neighbors in self.other_views:
            votes = _votes(members, neighbors[:, :degree], n)
            agreement += 2 * total * votes
            total += votes
        return agreement


def _votes(sources: Indices, targets: Indices, n: int) -> Sparse:
    """One view's edges, weighted by how often a neighbour's neighbour is a neighbour too.

    That share is near 0 in a view that sees only noise.
    """
    edges = _adjacency(sources, targets, n)
    sample = edges[:: n // _COHESION_SAMPLE + 1]
    two_steps = sample @ edges
    cohesion = (two_steps * sample).sum() / max(1, two_steps.sum())
    return (cohesion + _LEAST_COHESION) * (edges + edges.T) / 2


def _adjacency(sources: Indices, targets: Indices, n: int) -> Sparse:
    edges = (np.repeat(sources, targets.shape[1]), targets.ravel())
    return csr_array((np.ones(targets.size), edges), shape=(n, n))


def _nearest(series: SeriesSet, n_neighbors: int, options: dict[str, Any]) -> Neighbors:
    """Up to `n_neighbors` for each series: as many as there are."""
    if len(series) < 2:
        return Neighbors(np.empty((len(series), 0)), np.empty((len(series), 0), dtype=np.int64))
    return sbd_neighbors(series, min(n_neighbors, len(series) - 1), **options)


def _distinct_shapes(
    series: SeriesSet, n_neighbors: int, options: dict[str, Any]
) -> tuple[Indices, Indices, Neighbors]:
    """The first series of each shape, the shape of each series, and the shapes' neighbours."""
    # Exact copies go first, because a search can rule out no pair among them.
    seen: dict[bytes, int] = {}
    originals = [seen.setdefault(x.tobytes(), index) for index, x in enumerate(series)]
    seen.clear()
    firsts, nodes = np.unique(originals, return_inverse=True)

    distances, indices = _nearest(series[firsts], n_neighbors, options)
    rows, ranks = np.nonzero(distances < _IDENTICAL)
    same = _adjacency(rows, indices[rows, ranks, None], len(firsts))
    groups = connected_components(same, directed=False)[1].astype(np.int64)
    kept = np.unique(groups, return_index=True)[1]
    if len(kept) <= n_neighbors:
        return firsts[kept], groups[nodes], _nearest(series[firsts[kept]], n_neighbors, options)

    # Only the lists that held a merged series need another search.
    distances, indices = distances[kept], indices[kept]
    stale = np.flatnonzero(~np.isin(indices, kept).all(axis=1))
    indices = groups[indices]
    if len(stale):
        shapes = series[firsts[kept]]
        again = sbd_neighbors(shapes, n_neighbors + 1, shapes[stale], **options)
        distances[stale], indices[stale] = again.distances[:, 1:], again.indices[:, 1:]
    return firsts[kept], groups[nodes], Neighbors(distances, indices)
