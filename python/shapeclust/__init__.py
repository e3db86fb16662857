"""Time-series clustering by shape."""

import importlib
from typing import TYPE_CHECKING

from shapeclust import _core, datasets
from shapeclust.cluster import kernel_kmeans_fd, kshape_fd, sbd_kmedoids
from shapeclust.distances import (
    Alignment,
    Neighbors,
    gak,
    gak_gram_matrix,
    ncc,
    sbd,
    sbd_distance_matrix,
    sbd_neighbors,
    shape_extraction,
    sigma_gak,
    z_normalize,
)
from shapeclust.reading import as_series
from shapeclust.results import Assignment, KernelKmeansResult, KMedoidsResult, KShapeResult
from shapeclust.selection import KChoice, choose_k
from shapeclust.series import SeriesSet
from shapeclust.spectral import SpectralResult, sbd_spectral
from shapeclust.storage import load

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
    "Alignment",
    "Assignment",
    "KChoice",
    "KMedoidsResult",
    "KShapeResult",
    "KernelKmeansResult",
    "Neighbors",
    "SeriesSet",
    "SpectralResult",
    "as_series",
    "choose_k",
    "datasets",
    "gak",
    "gak_gram_matrix",
    "kernel_kmeans_fd",
    "kshape_fd",
    "load",
    "ncc",
    "sbd",
    "sbd_distance_matrix",
    "sbd_kmedoids",
    "sbd_neighbors",
    "sbd_spectral",
    "shape_extraction",
    "sigma_gak",
    "z_normalize",
]
