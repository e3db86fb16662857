"""The parts of a file of format 1, as format 2 has them."""

from __future__ import annotations

from typing import Any

import numpy as np

_METHODS = {
    "KShapeResult": "kshape",
    "KMedoidsResult": "sbd_kmedoids",
    "KernelKmeansResult": "kernel_kmeans",
    "SpectralResult": "spectral",
}

_NEW_OPTIONS: dict[str, dict[str, Any]] = {
    "kshape": {"channel_weights": None},
    "kernel_kmeans": {"normalize": None, "channel_weights": None},
}


def from_format_1(kind: str, parts: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The method's name, and the parts. Format 1 named the result's class, and had no metric."""
    method, parts = _METHODS.get(kind, kind), dict(parts)
    if method == "spectral":
        # It kept every series, and goes on labelling by the nearest.
        parts |= {"support_indices": np.arange(np.size(parts.get("labels", []))), "_rule": None}
        parts |= {"_numbers": None, "_kept_limits": None}
    if method == "kernel_kmeans":
        # It has no length, so it goes on comparing series at their own.
        parts["metric"] = {"name": "gak", "sigma": parts.pop("sigma", None)}
    else:
        options = ("max_shift", "circular", "shared_scale")
        parts["metric"] = {"name": "sbd"} | {name: parts.get(f"params.{name}") for name in options}
    return method, parts | {
        f"params.{name}": value for name, value in _NEW_OPTIONS.get(method, {}).items()
    }
