"""Time-series clustering by shape."""

import importlib
from typing import TYPE_CHECKING

from shapeclust import _core, datasets
from shapeclust.distances import (
    Neighbors,
    distance,
    distance_matrix,
    neighbors,
    sbd_distance_matrix,
    sbd_neighbors,
)
from shapeclust.elastic import barycenter, dtw_path
from shapeclust.kernel import gak, gak_gram_matrix, sigma_gak
from shapeclust.loading import load
from shapeclust.methods.consensus import ConsensusResult, consensus
from shapeclust.methods.hierarchical import HierarchicalResult, hierarchical
from shapeclust.methods.kernel_kmeans import KernelKmeansResult, kernel_kmeans_fd
from shapeclust.methods.kmeans import KMeansResult, kmeans
from shapeclust.methods.kmedoids import KMedoidsResult, kmedoids, sbd_kmedoids
from shapeclust.methods.kshape import KShapeResult, kshape_fd
from shapeclust.methods.spectral import SpectralResult, sbd_spectral
from shapeclust.metrics import DTW, GAK, MSM, SBD, Euclidean, SoftDTW
from shapeclust.reading import as_series
from shapeclust.results import Assignment
from shapeclust.selection import KChoice, choose_k
from shapeclust.series import SeriesSet
from shapeclust.shapes import Alignment, ncc, sbd, shape_extraction, z_normalize
from shapeclust.silhouettes import silhouette

if TYPE_CHECKING:
    from shapeclust import dask as dask
    from shapeclust import estimators as estimators
    from shapeclust import plot as plot
else:

    def __getattr__(name):
        """The modules that need an extra are imported on first use."""
        if name in ("dask", "estimators", "plot"):
            return importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__version__ = _core.VERSION

__all__ = [
    "DTW",
    "GAK",
    "MSM",
    "SBD",
    "Alignment",
    "Assignment",
    "ConsensusResult",
    "Euclidean",
    "HierarchicalResult",
    "KChoice",
    "KMeansResult",
    "KMedoidsResult",
    "KShapeResult",
    "KernelKmeansResult",
    "Neighbors",
    "SeriesSet",
    "SoftDTW",
    "SpectralResult",
    "as_series",
    "barycenter",
    "choose_k",
    "consensus",
    "datasets",
    "distance",
    "distance_matrix",
    "dtw_path",
    "gak",
    "gak_gram_matrix",
    "hierarchical",
    "kernel_kmeans_fd",
    "kmeans",
    "kmedoids",
    "kshape_fd",
    "load",
    "ncc",
    "neighbors",
    "sbd",
    "sbd_distance_matrix",
    "sbd_kmedoids",
    "sbd_neighbors",
    "sbd_spectral",
    "shape_extraction",
    "sigma_gak",
    "silhouette",
    "z_normalize",
]
