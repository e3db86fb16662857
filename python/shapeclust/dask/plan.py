"""How an array is cut into blocks, where they go, and whether they stay in memory."""

# mypy: allow-untyped-calls

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask.optimization import cull
from distributed import Client, Worker, futures_of
from distributed.protocol.pickle import dumps

_SMALLEST_BLOCK = 1 << 20
"""Bytes as `float64`. A smaller block takes longer to schedule than to work on."""

_LARGEST_BLOCK = 128 << 20

_BLOCKS_IN_A_LIMIT = 16
"""A thread that prepares a block needs some four times its size, and a worker holds much else."""

_PREPARED = 2.1
"""The size of a prepared block over that of its series as `float64`."""

_LARGEST_RECIPE = 1 + _PREPARED
"""In blocks. Keeping the block itself, prepared, takes no more than this."""

_STATE_BYTES = 200
"""For each series: where a run stands before a pass, and after it."""

_COMFORTABLE = 0.6
"""The share of its memory limit at which a worker starts to spill, by default."""


class Capacity(NamedTuple):
    """What one worker offers. Memory is in bytes, and infinite without a limit."""

    threads: int
    limit: float
    free: float


@dataclass(frozen=True)
class Plan:
    """The blocks of one fit.

    Attributes:
        sizes: The number of series in each block.
        queues: For each thread in use, its worker's address and its consecutive blocks.
        streams: Whether each pass reads and prepares the blocks again.
    """

    sizes: tuple[int, ...]
    queues: list[tuple[str, range]]
    streams: bool


def make_plan(X: da.Array, client: Client) -> Plan:
    workers = _workers_of(client)
    # One thread of each worker comes first, so that a few blocks spread over all of them.
    turns = ((turn, name) for name, worker in workers.items() for turn in range(worker.threads))
    threads = [name for _, name in sorted(turns)]
    limit = min(worker.limit / worker.threads for worker in workers.values())
    free = min(worker.free / worker.threads for worker in workers.values()) * len(threads)

    row_bytes = _row_bytes(X)
    most_rows = max(1, int(min(_LARGEST_BLOCK, limit / _BLOCKS_IN_A_LIMIT)) // row_bytes)
    kept_bytes = len(X) * ((1 + _PREPARED) * row_bytes + _STATE_BYTES)
    streams = kept_bytes > free and _rows_stand_alone(X)
    if streams:
        sizes = _along_chunks(X.chunks[0], min(most_rows, math.ceil(len(X) / len(threads))))
    else:
        n_threads = min(len(threads), math.ceil(len(X) * row_bytes / _SMALLEST_BLOCK))
        sizes = _even_parts(len(X), n_threads * math.ceil(len(X) / most_rows / n_threads))

    queues, first = [], 0
    for name, count in zip(threads, _even_parts(len(sizes), len(threads)), strict=False):
        queues.append((name, range(first, first + count)))
        first += count
    return Plan(tuple(sizes), queues, streams)


def recipes_of_rows(X: da.Array) -> list[bytes] | None:
    """For each row of chunks, the pickled graph that computes it and its key in that.

    There are none if a graph holds far more than its own series, such as one huge chunk that is
    already in memory. Every block would then keep a copy of it.
    """
    recipes = []
    for row, (graph, _) in enumerate(_graphs_of_rows(X)):
        recipes.append(dumps((graph, (X.name, row, *[0] * (X.ndim - 1)))))
        if len(recipes[-1]) > _LARGEST_RECIPE * max(X.chunks[0]) * _row_bytes(X) + (1 << 20):
            return None
    return recipes


def _row_bytes(X: da.Array) -> int:
    return 8 * math.prod(X.shape[1:])


def _graphs_of_rows(X: da.Array) -> list[tuple[dict[Any, Any], dict[Any, Any]]]:
    """For each row of chunks, the tasks that compute it and what each of those depends on."""
    keys = X.__dask_keys__()
    graph = dict(X.__dask_optimize__(X.__dask_graph__(), keys))
    return [cull(graph, row) for row in keys]


def _workers_of(client: Client) -> dict[str, Capacity]:
    while not (workers := client.run(_capacity)):
        # An adaptive cluster starts a worker only for a task that waits for one.
        client.submit(int, pure=False).result()
    return dict(workers)


def _capacity(dask_worker: Worker) -> Capacity:
    limit = dask_worker.memory_manager.memory_limit or math.inf
    free = _COMFORTABLE * limit - dask_worker.monitor.get_process_memory()
    return Capacity(dask_worker.state.nthreads, limit, free)


def _rows_stand_alone(X: da.Array) -> bool:
    """Whether rows of chunks have nothing in common but sources, such as an open store.

    If not, reading one could mean computing all, as for `X - X.mean(axis=0)`. Such blocks are
    kept, like those of a persisted array, and Dask spills to disk what does not fit.
    """
    if futures_of(X):
        return False
    uses = Counter(
        key for _, needs in _graphs_of_rows(X) for key, needed in needs.items() if len(needed)
    )
    return all(count == 1 for count in uses.values())


def _along_chunks(chunks: tuple[int, ...], most_rows: int) -> list[int]:
    """Joins small chunks, and cuts only those that are too large: each part reads all of one."""
    sizes = [0]
    for chunk in chunks:
        if sizes[-1] + chunk <= most_rows:
            sizes[-1] += chunk
        else:
            sizes += _even_parts(chunk, math.ceil(chunk / most_rows))
    return [size for size in sizes if size]


def _even_parts(total: int, n_parts: int) -> list[int]:
    """Parts that differ by 1 at most. None is empty, so there may be fewer than asked for."""
    n_parts = min(n_parts, total)
    return [int(size) for size in np.diff(np.arange(n_parts + 1) * total // n_parts)]
