"""k-Shape on two one-thread Dask workers: against the local fit, and beyond their memory.

Run as `python benches/dask_scale.py [PART ...]`. It needs about 8 GB of memory and 2 GB of
temporary disk, and prints Markdown.
"""

import argparse
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import dask.array as da
import numpy as np
import shapeclust as sc
import shapeclust.dask as scd
import zarr
from harness.cluster import scattered, two_workers
from harness.data import plant, planted
from shapeclust.dask.remote import RemoteBlocks

K = 10
MILLION_ITERATIONS = 20
STORE_LIMIT, STORE_LENGTH, STORE_CHUNK, STORE_ITERATIONS = 450_000_000, 128, 10_000, 2


@dataclass
class Passes:
    count: int = 0
    seconds: float = 0
    n_blocks: int = 0
    sent: int = 0
    """Bytes of messages, to all blocks."""
    returned: int = 0
    """Bytes of replies, from all threads."""
    moved: int = 0
    """Bytes that workers fetched from each other."""


def fetched_bytes(client):
    return sum(
        client.run(
            lambda dask_worker: sum(entry["total"] for entry in dask_worker.transfer_incoming_log)
        ).values()
    )


def watched_fit(client, X, k, **options):
    """The time, the result and the passes of a Dask fit."""
    passes, exchange = Passes(), RemoteBlocks.exchange

    def watched(blocks, message):
        seconds, replies = timed(exchange, blocks, message)
        if passes.count == 0:
            passes.moved = -fetched_bytes(client)
        passes.count += 1
        passes.seconds += seconds
        passes.n_blocks = len(blocks._blocks)
        passes.sent += len(message) * passes.n_blocks
        passes.returned += sum(map(len, replies))
        return replies

    with patch.object(RemoteBlocks, "exchange", watched):
        seconds, result = timed(scd.kshape_fd, X, k, progress=False, **options)
    passes.moved += fetched_bytes(client)
    return seconds, result, passes


def timed(call, *arguments, **options):
    start = time.perf_counter()
    result = call(*arguments, **options)
    return time.perf_counter() - start, result


def table(*headings):
    print()
    row(*headings)
    row(*["---"] * len(headings))


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def million(lengths=(56, 128)):
    print(f"""
A million series that fit, k={K}, one restart of at most {MILLION_ITERATIONS} iterations. The input
is in memory: in the process for the local fit on two threads, and persisted on the workers for
Dask. Each runs twice, since a first run also pays for memory that is new to its process. Ratios are
of the faster runs.""")
    options = {"n_init": 1, "max_iter": MILLION_ITERATIONS}
    traffic = []
    table(
        *("series", "iterations", "local", "Dask", "ratio"),
        *("labels that differ", "centroids by"),
    )
    for length in lengths:
        X, local_times, dask_times = planted(1_000_000, length), [], []
        for _ in range(2):
            seconds, local = timed(sc.kshape_fd, X, K, n_threads=2, progress=False, **options)
            local_times.append(seconds)
        with two_workers("6GB") as client:
            lazy = scattered(client, X, 16)
            for _ in range(2):
                seconds, result, passes = watched_fit(client, lazy, K, **options)
                dask_times.append(seconds)
        name = f"1,000,000 x {length}"
        row(
            *(name, result.n_iter),
            *(f"{first:.1f} s, {second:.1f} s" for first, second in (local_times, dask_times)),
            f"{min(dask_times) / min(local_times):.2f}",
            np.count_nonzero(result.labels.compute() != local.labels),
            f"{np.abs(result.centroids - local.centroids).max():.0e}",
        )
        traffic.append((name, result.n_iter, passes))

    print("\nAn average iteration of the second Dask fit:")
    table("series", "blocks", "passes", "time", "messages", "replies", "between workers")
    for name, n_iter, passes in traffic:
        row(
            *(name, passes.n_blocks, f"{passes.count / n_iter:.1f}"),
            f"{passes.seconds / n_iter:.2f} s",
            *(f"{n / n_iter / 1e3:.0f} kB" for n in (passes.sent, passes.returned, passes.moved)),
        )


def store():
    n_chunks = -(-4 * STORE_LIMIT // (8 * STORE_LENGTH * STORE_CHUNK))
    print(f"""
An uncompressed `float64` Zarr store of twice the workers' combined memory limit, k={K}, one restart
of {STORE_ITERATIONS} iterations. Every pass reads it again, here from the system's file cache.""")
    table(
        *("series", "store", "limits", "fit", "passes", "a pass"),
        *("peak of a worker", "workers lost", "between workers"),
    )
    with tempfile.TemporaryDirectory() as folder:
        shape = (n_chunks * STORE_CHUNK, STORE_LENGTH)
        stored = zarr.create_array(
            folder, shape=shape, chunks=(STORE_CHUNK, STORE_LENGTH), dtype="f8", compressors=None
        )
        stored[:] = plant(np.empty(shape))
        with two_workers(STORE_LIMIT) as client:
            workers, X = set(client.nthreads()), da.from_zarr(folder)
            options = {"n_init": 1, "max_iter": STORE_ITERATIONS}
            seconds, result, passes = watched_fit(client, X, K, **options)
            labels = result.labels.compute()
            np.testing.assert_array_equal(np.bincount(labels, minlength=K), result.sizes)
            peak = max(client.run(peak_bytes).values())
            row(
                f"{len(X):,} x {STORE_LENGTH}",
                *(f"{stored.nbytes_stored() / 1e6:.0f} MB", f"2 x {STORE_LIMIT / 1e6:.0f} MB"),
                *(f"{seconds:.1f} s", passes.count, f"{passes.seconds / passes.count:.1f} s"),
                f"{peak / 1e6:.0f} MB",
                *(len(workers - set(client.nthreads())), f"{passes.moved / 1e6:.1f} MB"),
            )


def peak_bytes():
    _, _, rest = Path("/proc/self/status").read_text().partition("VmHWM:")
    return 1024 * int(rest.split()[0])


def overhead():
    print("\nInputs that do not need Dask, with one restart. A pass costs a round trip.")
    table("series", "k", "iterations", "local", "Dask", "passes", "a pass")
    with two_workers("2GB") as client:
        for n, length, k in ((100, 56, 3), (5000, 128, K), (1000, 512, 3)):
            X, options = planted(n, length, k), {"n_init": 1, "max_iter": 20}
            local, _ = timed(sc.kshape_fd, X, k, n_threads=2, progress=False, **options)
            seconds, result, passes = watched_fit(client, da.from_array(X), k, **options)
            row(
                *(f"{n:,} x {length}", k, result.n_iter, f"{1e3 * local:.0f} ms"),
                *(f"{seconds:.1f} s", passes.count),
                f"{1e3 * passes.seconds / passes.count:.0f} ms",
            )


PARTS = {"million": million, "store": store, "overhead": overhead}


def main(parts=tuple(PARTS)):
    for part in parts:
        PARTS[part]()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(PARTS)}")
    main(parser.parse_args().parts or tuple(PARTS))
