"""A Dask cluster on this machine."""

import os
from contextlib import contextmanager
from unittest.mock import patch

import dask.array as da
import numpy as np
import shapeclust.dask as scd
from distributed import Client, LocalCluster

from harness.data import planted


@contextmanager
def two_workers(memory_limit):
    # A cluster sets OMP_NUM_THREADS=1 in this process too, which would slow the local calls.
    with patch.dict(os.environ):
        cluster = LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
            memory_limit=memory_limit,
        )
    with cluster, Client(cluster) as client:
        scd.kshape_fd(da.from_array(planted(5000, 56)), 2, n_init=1, max_iter=1)  # For imports.
        yield client


def scattered(client: Client, X: np.ndarray, n_chunks: int) -> da.Array:
    """`X` in the workers' memory."""
    chunks = np.array_split(X, n_chunks)
    parts = zip(client.scatter(chunks), chunks, strict=True)
    return da.concatenate([da.from_delayed(part, chunk.shape, X.dtype) for part, chunk in parts])
