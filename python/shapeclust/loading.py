"""Opening a saved result."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from shapeclust.methods.table import METHODS
from shapeclust.storage.archive import Archive
from shapeclust.storage.format import assemble, read_parts


def load(path: str | os.PathLike[str]) -> Any:
    """Read a result that `save` wrote. It uses no pickle, and never runs code from the file.

    Raises:
        ValueError: If the file is damaged, is not a saved result, or has a later format.

    >>> import shapeclust as sc
    >>> X, _ = sc.datasets.make_cbf(30)
    >>> sc.kshape_fd(X, 3).save("model.npz")
    >>> sc.load("model.npz").centroids.shape
    (3, 128)
    """
    methods = {method.name: method for method in METHODS.values()}
    with Path(path).open("rb") as file:
        try:
            name, parts, version = read_parts(Archive(file))
            if name not in methods:
                raise ValueError(f"it holds an unknown kind of result, {name!r:.40}")
            return assemble(methods[name], parts, version)
        except (ValueError, TypeError, OverflowError, RecursionError) as error:
            raise ValueError(f"Cannot load {path}: {str(error).rstrip('.')}.") from error
