"""Time `as_series` on a long table of 10 million rows, against pandas' own `pivot`.

Run as `python benches/tables.py`. It needs about 2 GB, and prints a Markdown table. With
`--against FOLDER`, the `shapeclust` package in that folder is timed too, in turn with this one.
"""

import argparse
import importlib
import sys
import time
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

LENGTH = 1000
ORDERS = ("by id", "by time", "shuffled")
LIBRARIES = {"pandas": pd.DataFrame, "Polars": pl.from_pandas, "PyArrow": pa.table}


def long_table(n_rows, id_type, order):
    """Quarter-hourly readings of `n_rows / LENGTH` meters."""
    rng = np.random.default_rng(0)
    n_meters = n_rows // LENGTH
    rows = np.arange(n_meters * LENGTH)
    if order == "by time":
        rows = rows.reshape(n_meters, LENGTH).T.ravel()
    elif order == "shuffled":
        rng.shuffle(rows)
    meters, steps = np.divmod(rows, LENGTH)
    if id_type == "text":
        meters = pd.Index([f"meter-{i:06}" for i in range(n_meters)]).take(meters)
    times = np.datetime64("2024-01-01", "us") + steps * np.timedelta64(15, "m")
    return pd.DataFrame({"meter": meters, "at": times, "kwh": rng.random(len(rows))})


def pivot(table):
    return table.pivot(index="meter", columns="at", values="kwh")


def reader(folder=None):
    """A call of the installed `as_series`, or of the one in a folder, with modules of its own."""
    path, sys.path = sys.path, [folder, *sys.path] if folder else sys.path
    read = partial(
        importlib.import_module("shapeclust").as_series, id="meter", time="at", value="kwh"
    )
    read(long_table(LENGTH, "integer", "by id"))  # It imports its readers of tables on first use.
    names = [name for name in sys.modules if name.split(".")[0] == "shapeclust"]
    sys.path, modules = path, {name: sys.modules.pop(name) for name in names}

    def call(table):
        sys.modules.update(modules)
        return read(table)

    return call


def seconds(calls, table, repeats):
    """The shortest of several runs of each call, taken in turn."""
    times = np.empty((repeats, len(calls)))
    for repeat, i in np.ndindex(times.shape):
        start = time.perf_counter()
        calls[i](table)
        times[repeat, i] = time.perf_counter() - start
    return " / ".join(f"{elapsed:.2f}" for elapsed in times.min(axis=0)) + " s"


def peak_megabytes(calls, table):
    """The most that Python, NumPy and pandas hold at once, beyond the table. Arrow is not seen."""
    peaks = []
    for call in calls:
        tracemalloc.start()
        call(table)
        peaks.append(f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f}")
        tracemalloc.stop()
    return " / ".join(peaks) + " MB"


def main(n_rows=10_000_000, repeats=2, id_types=("integer", "text"), against=None):
    readers = [reader(), *([reader(against)] if against else [])]
    print("| ids | rows | `pivot` | pandas | Polars | PyArrow | peak, `pivot` | peak, pandas |")
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: |")
    for id_type in id_types:
        for order in ORDERS:
            table = long_table(n_rows, id_type, order)
            np.testing.assert_array_equal(readers[0](table), pivot(table))
            cells = [id_type, order, seconds([pivot], table, 1)]
            cells += [seconds(readers, convert(table), repeats) for convert in LIBRARIES.values()]
            cells += [peak_megabytes(calls, table) for calls in ([pivot], readers)]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument(
        "--ids", nargs="+", choices=("integer", "text"), default=("integer", "text")
    )
    parser.add_argument("--against", metavar="FOLDER")
    arguments = parser.parse_args()
    main(arguments.rows, arguments.repeats, arguments.ids, arguments.against)
