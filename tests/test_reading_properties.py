"""One set of series gives one result however it is written, and every advised call works."""

import io
import re
import warnings
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import pytz
from numpy.testing import assert_allclose
from shapeclust import as_series
from shapeclust.frames import make_frame

TIMES = {
    "days": lambda n: pd.date_range("2024-02-20", periods=n),
    "months": lambda n: pd.date_range("2023-09", periods=n, freq="MS"),
    "ISO text": lambda n: pd.date_range("2024-02-20", periods=n, freq="6h").astype(str),
    "numbers": lambda n: pd.Index(np.arange(n) * 5),
    "uneven": lambda n: pd.Index(np.arange(n) ** 2 / 2),
    "pytz across a clock change": lambda n: pd.date_range(
        "2024-10-26 22:00", periods=n, freq="h", tz="UTC"
    ).tz_convert(pytz.timezone("Europe/Berlin")),
}
IDS = {
    "text": lambda i: f"meter {i}",
    "integers": lambda i: 10 * i + 3,
    "UUIDs": lambda i: UUID(int=i + 1),
    "patterns": lambda i: ["*", "^.*$", "^m$", "m"][i],
}


def in_library(table, library):
    """The table with UUIDs as each library keeps them, and names as text outside pandas."""
    if library == "pandas":
        return table
    if library == "big-endian":
        swapped = {k: v.newbyteorder(">") for k, v in table.dtypes.items() if v.kind in "if"}
        return table.astype(swapped)
    columns = {}
    for name, column in table.items():
        if not isinstance(column.iloc[0], UUID):
            columns[str(name)] = pl.from_pandas(column) if library == "polars" else pa.array(column)
        elif library == "polars":
            columns[str(name)] = pl.Series(list(column), dtype=pl.Object)
        else:
            columns[str(name)] = pa.array([key.bytes for key in column], pa.uuid())
    return pl.DataFrame(columns) if library == "polars" else pa.table(columns)


def expected_series(row, times, origin, gaps):
    known = np.flatnonzero(~np.isnan(row))
    span = slice(known[0], known[-1] + 1) if origin == "own" else slice(None)
    return (np.nan_to_num(row) if gaps == "zero" else np.interp(times, times[known], row[known]))[
        span
    ]


@pytest.mark.parametrize("library", ["pandas", "big-endian", "polars", "pyarrow"])
@pytest.mark.parametrize("id_kind", IDS)
@pytest.mark.parametrize("time_kind", TIMES)
def test_long_wide_and_pivoted_tables_give_the_same_series(time_kind, id_kind, library):
    rng = np.random.default_rng([*map(len, (time_kind, id_kind, library))])
    n, length = rng.integers(3, 5), rng.integers(8, 14)
    ids, times = [IDS[id_kind](i) for i in range(n)], TIMES[time_kind](length)
    values = rng.normal(size=(n, length))
    values[1:][rng.random((n - 1, length)) < 0.2] = np.nan
    values[1, :2] = values[2, -1] = np.nan
    origin, gaps = str(rng.choice(["own", "shared"])), str(rng.choice(["interpolate", "zero"]))
    options = {"origin": origin, "gaps": gaps}
    options |= {"max_gap": length, "max_missing": 1} if gaps == "interpolate" else {}
    step = {"step": "distinct"} if time_kind == "uneven" else {}
    real = times.to_numpy() if step else np.arange(length)
    expected = {
        str(k): expected_series(v, real, origin, gaps) for k, v in zip(ids, values, strict=True)
    }

    long = pd.DataFrame(
        {"*": np.repeat(ids, length).tolist(), "at": times.take([*range(length)] * n)}
    )
    long["^m$"] = values.ravel()
    roles = {"id": "*", "time": "at", "value": "^m$"} | step
    wide = pd.DataFrame(values, columns=times.astype(object)).assign(**{"*": ids})
    pivoted = pd.DataFrame(values.T, columns=ids).assign(at=times)
    for table, how in [
        (long, roles),
        (long.dropna(), roles),
        (wide, {"id": "*"}),
        (pivoted, {"time": "at", "time_axis": 0} | step),
    ]:
        table = in_library(table.sample(frac=1, random_state=0).reset_index(drop=True), library)
        series = as_series(table, **how, **options)
        assert sorted(map(str, series.ids)) == sorted(expected)
        for key, found in zip(series.ids, series, strict=True):
            assert_allclose(found, expected[str(key)], atol=1e-12)
        assert len(make_frame({"label": np.arange(n)}, series.ids, series.layout)) == n


def csv(text):
    return pd.read_csv(io.StringIO(text))


V = np.arange(1.0, 19).reshape(3, 6) ** 1.5
DAYS = pd.date_range("2024-03-04", periods=6)
STEPS = [f"s{i}" for i in (1, 2, 3, 10, 11, 12)]
LONG = pd.DataFrame({"site": np.repeat(list("abc"), 6), "at": [*DAYS] * 3, "v": V.ravel()})
NAMED = {"id": "site", "time": "at", "value": "v"}
PRICES = pd.DataFrame(V.T, columns=["KO", "PEP", "MAR"])
WIDE = pd.DataFrame(V, columns=STEPS)
TRADING = pd.bdate_range("2024-03-26", periods=7).delete(3)
PANEL = pd.MultiIndex.from_product([range(3), range(6)])
HOLED = np.where(np.arange(18).reshape(3, 6) == 8, np.nan, V)
FILLED = np.where(np.isnan(HOLED), (V[1, 1] + V[1, 3]) / 2, V)

# A table, the options that the user tried, and what each advised call must give, in their order.
# `None` stands for a call that must work, where another check has its values.
REFUSED = {
    "dates in a column": (PRICES.assign(Date=DAYS.astype(str))[::-1], {}, [V, V.T[::-1]]),
    "dates in the index": (PRICES.set_axis(DAYS), {}, [V, V.T]),
    "dates beside value": (PRICES.assign(day=DAYS), {"value": ["KO", "PEP"]}, [V[:2], V[:2].T]),
    "years": (PRICES.assign(Year=range(2001, 2007)), {"time_axis": 0}, [V]),
    "a date in parts": (PRICES.assign(year=[1] * 3 + [2] * 3, Month=[1, 2, 3] * 2), {}, [V, V.T]),
    "holidays": (PRICES.assign(Date=TRADING), {}, [V, V.T]),
    "no word of time": (PRICES, {}, [V.T, V]),
    "a bare long table": (LONG.sample(frac=1, random_state=0), {}, [V]),
    "numbered ids": (LONG.assign(site=np.repeat([7, 8, 9], 6)), {}, [V, None]),
    "keys in the index": (LONG.set_index(["site", "at"]), {}, [V]),
    "a forgotten time": (LONG[::-1], {"id": "site", "value": "v"}, [V]),
    "a forgotten id": (LONG, {"time": "at", "value": "v"}, [V, [V.mean(axis=0)]]),
    "repeated ids": (WIDE.assign(site=list("aab")), {"id": "site", "value": STEPS}, [V, None]),
    "keys and text order": (WIDE.assign(site=list("abc"), lat=0.5).sort_index(axis=1), {}, [V]),
    "two runs": (pd.concat([WIDE, -WIDE.add_prefix("n")], axis=1), {}, [V, -V]),
    "a key and a gap": (pd.DataFrame(HOLED).assign(site=list("abc")), {}, [FILLED]),
    "a gap": (LONG.drop(8), NAMED, [FILLED, np.nan_to_num(HOLED), V[[0, 2]]]),
    "doubled rows": (pd.concat([LONG] * 2), NAMED, [V]),
    "doubled rows and a gap": (pd.concat([LONG.drop(8)] * 2), NAMED, [FILLED]),
    "orders": (pd.concat([LONG] * 2), NAMED | {"gaps": "zero", "step": "1d"}, [2 * V, V]),
    "a time course": (
        pd.concat([LONG.assign(at=[0, 1, 2, 4, 8, 48] * 3)] * 2), NAMED, [V],
    ),
    "a panel": (pd.DataFrame({"dim_0": V.ravel()}, PANEL), {}, [V]),
    "a list and a key": (pd.DataFrame({"site": list("abc"), "v": list(V)}), {}, [V]),
    "lists of times": (LONG[::-1].groupby("site").agg(list).reset_index(), {"id": "site"}, [V]),
    "many columns": (
        pd.DataFrame(np.tile(V, 20)).assign(site=list("aab")),
        {"id": "site", "value": range(120)}, [np.tile(V, 20), None],
    ),
}  # fmt: skip


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
@pytest.mark.parametrize("case", REFUSED)
def test_each_advised_call_gives_the_series_that_it_promises(case, library):
    table, options, results = REFUSED[case]
    if library != "pandas":
        if table.index.nlevels > 1 or isinstance(table.index, pd.DatetimeIndex):
            table = table.reset_index(names=["site", "time"][-table.index.nlevels :])
        table = in_library(table, library)
    with pytest.raises(ValueError, match="as_series") as raised:
        as_series(table, **options)
    calls = re.findall(r"use (as_series\(.*?\)), which gives (\d+) series", str(raised.value))
    assert len(calls) == len(raised.value.advice) >= len(results)
    for (call, count), result in zip(calls, [*results, None], strict=False):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            series = eval(call, {"as_series": as_series, "df": table})
        assert len(series) == int(count)
        assert not caught or "drops" in str(raised.value)
        if result is not None:
            assert_allclose(series, result)


def test_a_call_that_cannot_work_yet_says_why_and_keeps_its_place():
    table = csv("Date,KO,PEP\n03/02/2024,1.5,2.5\n03/01/2024,1.25,2.0\n")
    with pytest.raises(ValueError, match=r"time_axis=0.*03/0./2024.*pd.to_datetime.*time_axis=1"):
        as_series(table)


def test_advice_that_drops_series_comes_after_advice_that_keeps_them():
    with pytest.raises(ValueError, match=r'"zero".*"interpolate".*drops 1'):
        as_series(LONG.drop([7, 8, 9]), **NAMED)
