"""Reading each form of input, and the options that fill, gather and cut series."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import shapeclust as sc
import xarray as xr

from sections.sweep import work
from sections.sweep.call import (
    Call,
    each,
    on_series,
)


def containers() -> list[Call]:
    def read_long(convert):
        def bind(case):
            table = convert(case.long_table())
            return partial(sc.as_series, table, id="id", time="time", value=case.columns)

        return bind

    def pivot(case):
        return partial(case.long_table().pivot, index="id", columns="time", values="v0")

    tables = {"pandas": lambda table: table, "Polars": pl.from_pandas, "PyArrow": pa.table}
    return [
        # An array is borrowed and a list has to be copied, so neither is a measure for the other.
        Call(
            "as_series(array)",
            on_series(sc.as_series),
            work.samples,
            options=each(gaps="interpolate"),
            arrays_only=True,
        ),
        Call("as_series(list)", lambda case: partial(sc.as_series, list(case.X)), work.samples),
        Call(
            "SeriesSet.to_numpy",
            lambda case: sc.as_series(case.X).to_numpy,
            work.samples,
            arrays_only=True,
        ),
        Call("make_cbf", lambda case: partial(sc.datasets.make_cbf, case.n), work.series),
        Call("as_series(resample=64)", on_series(partial(sc.as_series, resample=64)), work.samples),
        *(
            Call(f"as_series(long {name} table)", read_long(convert), work.samples, baseline=pivot)
            for name, convert in tables.items()
        ),
    ]


def options() -> list[Call]:
    def timed(convert=lambda table: table, **options):
        def bind(case):
            table = convert(case.timed_table())
            return partial(sc.as_series, table, id="id", time="time", value=case.columns, **options)

        return bind

    def of(make, **options):
        return lambda case: partial(sc.as_series, make(case), **options)

    def with_text(table):
        return table.assign(time=np.datetime_as_string(table["time"].to_numpy()))

    def with_gaps(table):
        return table[table["time"].dt.hour != 9]

    def summed_by_pandas(case):
        table = case.timed_table()
        return lambda: table.groupby(["id", table["time"].dt.floor("6h")])["v0"].sum().unstack()

    def recording(case):
        values = np.concatenate(case.X)
        return pd.Series(values, pd.date_range("2024", periods=len(values), freq="h"))

    def masked(case):
        mask = np.zeros(case.X.shape, bool)
        mask[:, 3::8] = True
        return np.ma.array(case.X, mask=mask)

    def halves(case):
        return [sc.as_series(case.X[: case.n // 2]), sc.as_series(case.X[case.n // 2 :])]

    tables = {
        "dates": timed(),
        "dates in Polars": timed(pl.from_pandas),
        "dates as text": timed(with_text),
        "step='distinct'": timed(step="distinct"),
        "period='1d'": timed(period="1d"),
        "window=8, stride=4": timed(window=8, stride=4),
        "gaps='interpolate'": timed(with_gaps, step="3h", gaps="interpolate"),
        "origin='shared'": timed(origin="shared", gaps="zero"),
    }
    others = {
        "lists in cells": of(lambda case: pl.DataFrame({"v": case.X.tolist()}), value="v"),
        "indexed series, period='1d'": of(recording, period="1d"),
        "xarray": of(lambda case: xr.DataArray(case.X, dims=["id", "time"])),
        "masked array": of(masked, gaps="interpolate"),
        "array, window=8": of(lambda case: case.X, window=8),
        "list of sets": of(halves),
    }
    summed = timed(step="6h", aggregate="sum")
    return [
        *(
            Call(f"as_series({name})", bind, work.samples, other_kinds=name == "dates")
            for name, bind in tables.items()
        ),
        Call("as_series(aggregate='sum')", summed, work.samples, baseline=summed_by_pandas),
        *(
            Call(f"as_series({name})", bind, work.samples, other_kinds=False)
            for name, bind in others.items()
        ),
    ]
