"""Every method, by its public function."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from shapeclust.methods.consensus import Consensus, consensus
from shapeclust.methods.hierarchical import Hierarchical, hierarchical
from shapeclust.methods.kernel_kmeans import KernelKMeans, kernel_kmeans_fd
from shapeclust.methods.kmeans import KMeans, kmeans
from shapeclust.methods.kmedoids import KMedoids, SbdKMedoids, kmedoids, sbd_kmedoids
from shapeclust.methods.kshape import KShape, kshape_fd
from shapeclust.methods.method import Method
from shapeclust.methods.spectral import Spectral, sbd_spectral

METHODS: dict[Callable[..., Any], type[Method[Any]]] = {
    consensus: Consensus,
    hierarchical: Hierarchical,
    kernel_kmeans_fd: KernelKMeans,
    kmeans: KMeans,
    kmedoids: KMedoids,
    kshape_fd: KShape,
    sbd_kmedoids: SbdKMedoids,
    sbd_spectral: Spectral,
}
