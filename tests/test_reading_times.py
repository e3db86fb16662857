"""Times that are kept in odd places or forms, and the steps and windows made of them."""

import datetime as dt
import io

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import shapeclust as sc
import xarray as xr

ROLES = {"id": "site", "time": "at", "value": "v"}
HOURS = pd.date_range("2024-01-01", periods=6, freq="h")


def long_table(times, sites=("a", "b"), values=None):
    values = np.arange(len(times), dtype=float) if values is None else values
    parts = [pd.DataFrame({"site": site, "at": times, "v": values}) for site in sites]
    return pd.concat(parts, ignore_index=True)


def test_times_in_a_level_of_the_index_are_not_passed_over():
    table = long_table(HOURS).sample(frac=1, random_state=0).set_index(["site", "at"])
    for options in ({"id": "site", "value": "v"}, {"time_axis": 0}):
        with pytest.raises(ValueError, match="id='site'"):
            sc.as_series(table, **options)
    assert sc.as_series(table, id="site", time_axis=0)[1].tolist() == list(range(6))


def test_rows_without_times_must_follow_every_part_of_a_date():
    table = pd.DataFrame({"site": "a", "year": [2020, 2020, 2021], "month": [11, 12, 1], "v": 1.0})
    assert sc.as_series(table, id="site", value="v").longest == 3
    with pytest.raises(ValueError, match="holds times"):
        sc.as_series(table.iloc[[1, 0, 2]], id="site", value="v")


@pytest.mark.parametrize("name", ["frame", "epoch", "time_min", "Time.s", "elapsed (s)"])
def test_a_column_that_counts_time_is_no_series(name):
    with pytest.raises(ValueError, match="time="):
        sc.as_series(pd.DataFrame({name: [0, 1, 2], "p": 0.5, "q": 1.5}), time_axis=0)


@pytest.mark.parametrize("gaps", [None, "zero", "interpolate"])
@pytest.mark.parametrize(
    "times", [[202111, 202112, 202201], [202351, 202352, 202401], [20240130, 20240131, 20240201]]
)
def test_dates_written_as_numbers_are_not_counted_through(times, gaps):
    with pytest.raises(ValueError, match='step="distinct"'):
        sc.as_series(long_table(times, "a"), **ROLES, gaps=gaps)


@pytest.mark.parametrize("times", [range(200_090, 200_110), range(201_901, 202_401, 100)])
def test_large_numbers_that_are_regular_are_times(times):
    assert sc.as_series(long_table(times), **ROLES).longest == len(times)


def test_replicates_that_pandas_renamed_are_not_steps():
    with pytest.raises(ValueError, match=r"value=\['0', '5', '10'\]"):
        sc.as_series(pd.read_csv(io.StringIO("0,0,5,5,10,10\n1,2,3,4,5,6\n")))
    tenths = [f"{i / 10:g}" for i in range(20)]
    assert sc.as_series(pd.DataFrame([range(20)], columns=tenths)).longest == 20


def test_names_wrap_at_the_new_year_and_two_that_fall_do_not():
    names = ["Dec 30", "Dec 31", "Jan 01", "Jan 02"]
    assert sc.as_series(pd.DataFrame([range(4)], columns=names))[0].tolist() == [0, 1, 2, 3]
    with pytest.raises(ValueError, match="order"):
        sc.as_series(pd.DataFrame([[0, 1]], columns=["t2", "t1"]))


def test_xarray_is_read_by_its_times_wherever_they_are():
    falling = np.arange(6.0)[::-1]
    beside = xr.DataArray(falling, {"time": ("obs", HOURS[::-1])}, "obs")
    assert sc.as_series(beside, time="obs")[0].tolist() == list(range(6))
    in_a_dict = {"a": xr.DataArray(falling, {"time": HOURS[::-1]})}
    assert sc.as_series(in_a_dict)[0].tolist() == list(range(6))
    with pytest.raises(TypeError, match=r"01/01/2024.*df.index"):
        sc.as_series(xr.DataArray([1, 2], {"time": ["02/01/2024", "01/01/2024"]}))


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.table])
@pytest.mark.parametrize("options", [{}, {"step": "1h"}])
@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
def test_a_window_is_named_by_the_time_at_which_it_starts(convert, options, zone):
    times = pd.date_range("2024-10-27 01:00", periods=6, freq="h", tz=zone, unit="ns")
    windows = sc.as_series(convert(long_table(times)), **ROLES, **options, window=2, stride=1)
    labels = sc.kshape_fd(windows, 1).to_frame()
    assert list(nw.from_native(labels).to_pandas()["start"]) == list(times[:5]) * 2


def test_a_lone_recording_has_no_made_up_id():
    windows = sc.as_series(long_table(HOURS, "a"), time="at", value="v", window=3)
    assert windows.ids.tolist() == [dt.datetime(2024, 1, 1, hour) for hour in (0, 3)]
    assert list(sc.kshape_fd(windows, 1).to_frame())[:2] == ["start", "label"]


@pytest.mark.parametrize("gaps", [None, "zero"])
@pytest.mark.parametrize(
    ("times", "step", "totals"),
    [
        (pd.date_range("2024-01-03", "2024-01-23"), "1w", [5, 7, 7, 2]),
        (pd.bdate_range("2024-01-03", "2024-01-19"), "1w", [3, 5, 5]),
        (pd.date_range("2024-01-01", "2024-03-10"), "1mo", [31, 29, 10]),
        (pd.date_range("2024-03-29 18:00", periods=53, freq="h", tz="CET"), "1d", [6, 24, 23]),
        (np.arange(5, 30), 10, [5, 10, 10]),
    ],
)
def test_a_step_that_the_table_covers_in_part_keeps_its_readings(times, step, totals, gaps):
    table = long_table(times, values=1.0)
    series = sc.as_series(table, **ROLES, step=step, aggregate="sum", gaps=gaps)
    assert series.to_numpy().tolist() == [totals] * 2


def test_whole_steps_and_scattered_events_keep_their_totals():
    days = pd.date_range("2024-01-01", periods=21)
    for times, totals in ((days, [7, 7, 7]), (days[[2, 3, 8, 12, 15]], [2, 2, 1])):
        series = sc.as_series(long_table(times, values=1.0), **ROLES, step="1w", aggregate="sum")
        assert series[0].tolist() == totals


def test_ids_that_differ_in_case_alone_draw_a_warning_unless_they_share_a_time():
    assert len(sc.as_series(long_table(HOURS, "aA"), **ROLES)) == 2
    with pytest.warns(UserWarning, match="only in case"):
        sc.as_series(long_table(HOURS, "a").assign(site=list("aaaAAA")), **ROLES)
    table = long_table(HOURS, ["a", "a "]).assign(land="x")
    with pytest.raises(ValueError, match="spaces"):
        sc.as_series(table, **ROLES | {"id": ["land", "site"]})


def test_an_empty_list_is_a_gap_and_channels_need_one_length():
    with pytest.warns(UserWarning, match="Dropped 1"):
        assert len(sc.as_series(pl.DataFrame({"x": [[], [1.0, 2.0]]}), gaps="drop")) == 1
    with pytest.raises(ValueError, match="one length in each row"):
        sc.as_series(pl.DataFrame({"x": [[1.0, 2.0, 3.0]], "y": [[1.0, 2.0]]}))
