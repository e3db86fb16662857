"""Time `as_series` on a long table of 10 million rows, against pandas' own `pivot`.

Run as `python benches/tables.py`. It needs about 2 GB, and prints a Markdown table.
"""

import argparse
import time
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from shapeclust.reading import as_series

LENGTH = 1000
ORDERS = ("by id", "by time", "shuffled")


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


def read(table):
    return as_series(table, id="meter", time="at", value="kwh")


def seconds(call, table, repeats):
    """The shortest of several runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call(table)
        times.append(time.perf_counter() - start)
    return min(times)


def peak_megabytes(call, table):
    """The most that Python, NumPy and pandas hold at once, beyond the table. Arrow is not seen."""
    tracemalloc.start()
    call(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main(n_rows=10_000_000, repeats=2, id_types=("integer", "text")):
    print("| ids | rows | `pivot` | pandas | Polars | PyArrow | peak, `pivot` | peak, pandas |")
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: |")
    for id_type in id_types:
        for order in ORDERS:
            table = long_table(n_rows, id_type, order)
            np.testing.assert_array_equal(read(table), pivot(table))
            times = [seconds(pivot, table, repeats)] + [
                seconds(read, convert(table), repeats)
                for convert in (pd.DataFrame, pl.from_pandas, pa.table)
            ]
            cells = [id_type, order, *(f"{elapsed:.2f} s" for elapsed in times)]
            cells += [f"{peak_megabytes(call, table):.0f} MB" for call in (pivot, read)]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument(
        "--ids", nargs="+", choices=("integer", "text"), default=("integer", "text")
    )
    arguments = parser.parse_args()
    main(arguments.rows, arguments.repeats, arguments.ids)
