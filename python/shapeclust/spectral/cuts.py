"""Cutting a neighbour graph into clusters."""

from __future__ import annotations

from contextlib import suppress
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from shapeclust.distances import sbd_distance_matrix, sbd_neighbors
from shapeclust.extras import requires
from shapeclust.spectral.graph import Indices, ShapeGraph, Sparse

with requires("sklearn"):
    from scipy.sparse import diags_array
    from scipy.sparse.csgraph import connected_components
    from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh
    from sklearn.cluster import KMeans
    from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

Floats: TypeAlias = NDArray[np.float64]

_MOST_COMPONENTS = 500
"""Merging components compares all their pairs, so only the largest take part."""

_MOST_ATTEMPTS = 4
"""How often the graph is cut, for as long as that gives a tiny cluster."""

_MEDOID_CANDIDATES = 64
_MEDOID_JUDGES = 256

_DENSE_NODES = 300
_TOLERANCES = (1e-6, 1e-5, 1e-4)
_ARPACK_RESTARTS = 300
_SMOOTHING_STEPS = 300

_THREAD_POOLS = ThreadpoolController()


def cut(graph: ShapeGraph, n_clusters: int, seed: int) -> tuple[Indices, Indices]:
    """A label for each node, and the most central node of each cluster."""
    nodes = np.arange(len(graph.shapes))
    if len(nodes) <= n_clusters:
        return nodes, nodes
    affinity, masses = graph.draw(n_clusters)
    labels = _labels(graph, affinity, masses, n_clusters, seed)
    ranked = _by_degree(affinity)
    central = [_medoid(graph, ranked[labels[ranked] == label]) for label in range(n_clusters)]
    return labels, np.array(central)


def _labels(
    graph: ShapeGraph, affinity: Sparse, masses: Indices, n_clusters: int, seed: int
) -> Indices:
    """Cluster the graph without its tiny groups, whose nodes then follow their nearest others.

    A tiny group is the cheapest thing to cut off, whether it is a component or hangs by a thread.
    """
    nodes = kept = np.arange(len(masses))
    for _ in range(_MOST_ATTEMPTS):
        components = connected_components(affinity[kept][:, kept], directed=False)[1]
        core = kept[_in_major_group(components, masses[kept], n_clusters)]
        found = _partition(graph, core, affinity[core][:, core], masses[core], n_clusters, seed)
        kept = core[_in_major_group(found, masses[core], n_clusters)]
        if len(kept) == len(core):
            break

    labels, strays = np.empty_like(nodes), np.setdiff1d(nodes, core)
    labels[core] = found
    if len(strays):
        nearest = sbd_neighbors(graph.shapes[core], 1, graph.shapes[strays], **graph.options)
        labels[strays] = found[nearest.indices[:, 0]]
    return labels


def _in_major_group(groups: Indices, masses: Indices, n_clusters: int) -> NDArray[np.bool_]:
    """Which nodes are in a group that is large enough to deserve a cluster."""
    sizes = np.bincount(groups, masses)
    major = np.flatnonzero(10 * n_clusters * sizes >= np.bincount(groups).max())
    largest_first = major[np.argsort(-sizes[major], kind="stable")]
    return np.isin(groups, largest_first[: max(_MOST_COMPONENTS, n_clusters)])


def _partition(
    graph: ShapeGraph, nodes: Indices, affinity: Sparse, masses: Indices, n_clusters: int, seed: int
) -> Indices:
    """Merge the components of a part of the graph if there are enough, and else split them."""
    count, components = connected_components(affinity, directed=False)
    if count < n_clusters:
        # On one thread, because the order of BLAS's and OpenMP's sums depends on their number.
        with _THREAD_POOLS.limit(limits=1):
            return _split(affinity, components, n_clusters, np.random.default_rng(seed))
    ranked = _by_degree(affinity)
    hubs = nodes[ranked[np.unique(components[ranked], return_index=True)[1]]]
    distances = sbd_distance_matrix(graph.shapes[hubs], **graph.options)
    sizes = np.bincount(components, masses).astype(np.float64)
    labels: Indices = _ward(distances, sizes, n_clusters)[components]
    return labels


def _by_degree(affinity: Sparse) -> Indices:
    """The nodes, best-connected first."""
    return np.argsort(-affinity.sum(axis=1), kind="stable")


def _medoid(graph: ShapeGraph, members: Indices) -> int:
    """Of the first few members, the one with the least total SBD to an even sample of them all."""
    candidates = members[:_MEDOID_CANDIDATES]
    judges = members[:: len(members) // _MEDOID_JUDGES + 1]
    options = {**graph.options, "progress": False}
    distances = sbd_distance_matrix(graph.shapes[candidates], graph.shapes[judges], **options)
    return int(candidates[distances.sum(axis=1).argmin()])


def _ward(distances: Floats, sizes: Floats, n_clusters: int) -> Indices:
    """Merge groups of these sizes by Ward's rule. SBD is half a squared Euclidean distance."""
    costs = distances * np.outer(sizes, sizes) / np.add.outer(sizes, sizes)
    np.fill_diagonal(costs, np.inf)
    labels, sizes = np.arange(len(sizes)), sizes.copy()
    for _ in range(len(sizes) - n_clusters):
        a, b = np.unravel_index(costs.argmin(), costs.shape)
        merged = (sizes + sizes[a]) * costs[a] + (sizes + sizes[b]) * costs[b] - sizes * costs[a, b]
        costs[a] = costs[:, a] = merged / (sizes + sizes[a] + sizes[b])
        costs[b] = costs[:, b] = np.inf
        sizes[a] += sizes[b]
        labels[labels == b] = a
    return np.unique(labels, return_inverse=True)[1]


def _split(
    affinity: Sparse, components: Indices, n_clusters: int, rng: np.random.Generator
) -> Indices:
    """k-means on the leading eigenvectors of a graph with fewer components than clusters."""
    # A node without edges gets one to itself, for a walk to stay on.
    affinity = affinity + diags_array((affinity.sum(axis=1) == 0).astype(np.float64))
    degrees = affinity.sum(axis=1)
    scaling = diags_array(degrees**-0.5)
    # Each component has an eigenvector of eigenvalue 1, which Lanczos would find only once.
    known = np.zeros((len(degrees), components.max() + 1))
    shares = degrees / np.bincount(components, degrees)[components]
    known[np.arange(len(degrees)), components] = np.sqrt(shares)
    walk = (scaling @ affinity @ scaling).tocsr()
    vectors = _eigenvectors(walk, known, n_clusters - known.shape[1], rng)
    embedding = np.hstack([known, vectors])
    embedding /= np.linalg.norm(embedding, axis=1, keepdims=True)
    kmeans = KMeans(n_clusters, n_init=10, random_state=int(rng.integers(2**32)))
    return np.asarray(kmeans.fit_predict(embedding), dtype=np.int64)


def _eigenvectors(walk: Sparse, known: Floats, count: int, rng: np.random.Generator) -> Floats:
    """The leading eigenvectors of the lazy walk `(I + walk) / 2`, besides the `known` vectors."""
    n = len(known)

    def step(vectors: Floats) -> Floats:
        moved: Floats = (vectors + walk @ vectors) / 2 - known @ (2 * (known.T @ vectors))
        return moved

    if n <= max(_DENSE_NODES, 4 * count):
        return np.linalg.eigh(step(np.eye(n)))[1][:, -count:]
    operator = LinearOperator((n, n), matvec=step, dtype=np.float64)
    settings = {"which": "LA", "ncv": max(2 * count + 1, 40), "maxiter": _ARPACK_RESTARTS}
    # A looser tolerance costs accuracy, but a long, thin graph may not reach a tight one.
    for tol in _TOLERANCES:
        with suppress(ArpackError):
            _, found = eigsh(operator, count, v0=rng.standard_normal(n), tol=tol, **settings)
            return np.asarray(found)
    # The leading eigenvalues are too close to tell apart, so any smooth vectors will do.
    vectors: Floats = rng.standard_normal((n, count))
    for _ in range(_SMOOTHING_STEPS):
        vectors = np.linalg.qr(step(vectors - known @ (known.T @ vectors)))[0]
    return vectors
