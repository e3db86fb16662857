"""Steps, origins, periods and windows; input that is no table; and what a model keeps of them."""

import datetime as dt
import json
import pickle
from pathlib import Path

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import pytz
import shapeclust as sc
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from shapeclust.reading import read, read_blocks, read_weights
from shapeclust.storage.layout import layout_from_json, layout_to_json

NAN = np.nan
X = np.random.default_rng(0).normal(size=(12, 8))
LONG = {"id": "site", "time": "at", "value": "v"}
dropping = pytest.mark.filterwarnings("ignore:Dropped")


def long_table(times, values=None, sites="ab"):
    values = np.tile(np.arange(len(times), dtype=float), len(sites)) if values is None else values
    parts = [pd.DataFrame({"site": site, "at": times}) for site in sites]
    return pd.concat(parts, ignore_index=True).assign(v=np.ravel(values))


def test_a_step_can_total_its_readings():
    table = long_table(pd.date_range("2024-01-01", periods=14), sites="a")
    table.loc[3, "v"] = NAN
    assert sc.as_series(table, **LONG, step="1w", aggregate="sum")[0].tolist() == [18, 70]
    assert sc.as_series(table, **LONG, step="1w")[0].tolist() == [3, 10]
    assert sc.as_series(table, **LONG, step="1d", gaps="zero").filled.tolist() == [1 / 14]


@pytest.mark.parametrize("gaps", [None, "zero", "interpolate", "drop"])
def test_shared_uneven_times_are_refused_whatever_gaps_says(gaps):
    table = long_table([202210, 202211, 202212, 202301, 202302]).drop(6)
    with pytest.raises(ValueError, match='step="distinct"'):
        sc.as_series(table, **LONG, gaps=gaps)


def test_distinct_times_can_be_cut_into_periods():
    hours = pd.date_range("2024-03-08", periods=96, freq="h")
    table = long_table(
        hours[(hours.hour >= 9) & (hours.hour < 13) & (hours.day_of_week != 6)], sites="a"
    )
    days = sc.as_series(table, **LONG, step="distinct", period="1d")
    assert_array_equal(days, np.arange(12).reshape(3, 4))
    assert days.times(2)[1] == np.datetime64("2024-03-11T10:00")


@dropping
def test_a_year_of_distinct_times_has_its_own_trading_days():
    days = pd.bdate_range("2021-03-01", "2024-12-31")
    days = days[~days.strftime("%m-%d").isin(["01-01", "07-04", "12-25"])]
    table = long_table(days).drop(range(len(days) - 30, len(days)))
    years = sc.as_series(table, **LONG, step="distinct", period="1y")
    kept = [("a", 2022), ("a", 2023), ("b", 2022), ("b", 2023), ("b", 2024)]
    assert [(site, start.year) for site, start in years.ids] == kept
    for series, (_, year) in zip(years, kept, strict=True):
        assert_array_equal(series, np.flatnonzero(days.year == year))


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.table])
def test_empty_rows_are_ignored_and_ids_that_look_alike_are_refused(convert):
    table = long_table(pd.date_range("2024", periods=8), X[:2])
    with_blanks = table.reindex([0, 1, -1, *range(2, 18)]).reset_index(drop=True)
    assert_array_equal(sc.as_series(convert(with_blanks), **LONG), X[:2])
    table.loc[0, "site"] = "a "
    with pytest.raises(ValueError, match="'a' and 'a '"):
        sc.as_series(convert(table), **LONG)


@pytest.mark.parametrize(("rate", "unit"), [(360, "ns"), (360, "us"), (30, "ms"), (256, "ms")])
def test_times_that_are_regular_but_for_rounding_have_a_step(rate, unit):
    ticks = np.round(np.arange(900) * {"ns": 1e9, "us": 1e6, "ms": 1e3}[unit] / rate)
    times = np.datetime64("2024-05-01", unit) + ticks.astype(f"m8[{unit}]")
    table = long_table(times)
    model = sc.kshape_fd(sc.as_series(table, **LONG), 1)
    assert_allclose(sc.as_series(table.drop(50), **LONG, gaps="interpolate"), [range(900)] * 2)
    assert model.predict(table[:700]).tolist() == [0]


def test_resampling_goes_by_the_times_of_each_series():
    times = np.array([0, 1, 5, 6, 0, 2.5, 3, 12])
    table = pd.DataFrame({"site": list("aaaabbbb"), "at": times, "v": times**2})
    series = sc.as_series(table, **LONG, resample=7)
    for i, own in enumerate(times.reshape(2, 4)):
        assert_allclose(series.times(i), np.linspace(0, own[-1], 7))
        assert_allclose(series[i], np.interp(series.times(i), own, own**2))


def test_origin_says_where_arrays_start_and_end():
    data = [[NAN, 1, 2, NAN], [1, 2]]
    assert list(map(list, sc.as_series(data, origin="own"))) == [[1, 2], [1, 2]]
    shared = sc.as_series(data, origin="shared", gaps="zero")
    assert_array_equal(shared, [[0, 1, 2, 0], [1, 2, 0, 0]])
    assert shared[::-1].filled.tolist() == [0.5, 0.5]


@pytest.mark.parametrize(
    "call",
    [
        lambda series: sc.kshape_fd(series, 1, max_shift=2),
        lambda series: sc.distance_matrix(series, metric="euclidean"),
    ],
)
def test_series_that_start_apart_need_an_origin_where_positions_are_tied(call):
    table = long_table(range(8), X[:2]).drop([7, 8])
    series = sc.as_series(table, **LONG)
    with pytest.raises(ValueError, match=r"'a' starts at time 0.*'b' starts at time 1") as raised:
        call(series)
    for advice in raised.value.advice:
        call(sc.as_series(table, **advice.options))
    call(series[[1, 1]])
    call(sc.as_series(table, **LONG, window=3))
    call(sc.as_series(table.assign(at=range(14)), **LONG))  # One ends before the other starts.


def test_max_missing_drops_what_is_mostly_filled_in():
    data = [[1, NAN, 3, NAN, NAN, 6, NAN, NAN, 9], [1, NAN, 3, 4]]
    with pytest.warns(UserWarning, match="56% missing"):
        assert sc.as_series(data, gaps="interpolate").filled.tolist() == [0.25]
    assert len(sc.as_series(data, gaps="interpolate", max_missing=0.6)) == 2


@dropping
def test_months_keep_their_own_lengths_and_years_lose_29_february():
    days = pd.date_range("2022-12-30", "2025-01-02")
    table = long_table(days, days.month * 100 + days.day, sites="a")
    months = sc.as_series(table, **LONG, period="1mo")
    assert (
        months.lengths.tolist()
        == pd.period_range("2023", "2024-12", freq="M").days_in_month.tolist()
    )
    assert months.ids[13] == ("a", dt.datetime(2024, 2, 1))
    years = sc.as_series(table, **LONG, period="1y")
    assert_array_equal(years, [table.v[2:367]] * 2)
    assert years.times(1)[59] == np.datetime64("2024-03-01")
    assert len(years.dropped) == 2
    assert sc.as_series(table, **LONG, step="1mo", period="1q").to_numpy().shape == (8, 3)


def test_a_year_has_the_weeks_and_business_days_that_fall_in_it():
    for freq, lengths in (("W-SUN", [52, 52, 53]), ("B", [261, 260, 260])):
        table = long_table(pd.date_range("2021", "2023-12-31", freq=freq), sites="a")
        assert sc.as_series(table, **LONG, period="1y").lengths.tolist() == lengths


@pytest.mark.parametrize("start", ["2024-03-30", "2024-10-26"])
def test_text_with_offsets_and_objects_are_cut_at_local_midnight(start):
    times = pd.date_range(
        start, pd.Timestamp(start) + pd.Timedelta("71h"), freq="h", tz="Europe/Berlin"
    )
    table = long_table(times)
    expected = sc.as_series(table, **LONG, period="1d")
    berlin = pytz.timezone("Europe/Berlin")
    objects = pd.Series([t.to_pydatetime().astimezone(berlin) for t in table["at"]], dtype=object)
    text = table.astype({"at": str})
    for other in (text, pl.from_pandas(text), pa.table(text), table.assign(at=objects)):
        days = sc.as_series(other, **LONG, period="1d")
        assert_array_equal(days, expected)
        assert [start for _, start in days.ids] == [start for _, start in expected.ids]
        assert len(sc.kshape_fd(days, 1).to_frame()) == 6


@pytest.mark.parametrize("options", [{"period": "1d"}, {"step": "1d"}])
def test_text_in_utc_is_not_cut_into_days(options):
    table = long_table(pd.date_range("2024", periods=48, freq="h").strftime("%Y-%m-%dT%H:%MZ"))
    assert sc.as_series(table, **LONG).longest == 48
    with pytest.raises(ValueError, match="local time zone"):
        sc.as_series(table, **LONG, **options)


@dropping
def test_windows_are_filled_across_their_edges_and_dropped_alone():
    recording = np.arange(26.0)
    recording[[7, 8, 17, 18, 19, 20]] = NAN
    windows = sc.as_series({"ecg": recording, "brief": [1, 2]}, window=8, gaps="interpolate")
    assert_allclose(windows, [range(8), range(8, 16)])
    assert windows.ids.tolist() == [("ecg", 0), ("ecg", 8)]
    assert [key for key, _ in windows.dropped] == ["brief", ("ecg", 16)]
    assert sc.as_series(np.arange(7), window=3, stride=2).ids.tolist() == [(0, 0), (0, 2), (0, 4)]


def test_a_window_knows_its_times():
    times = pd.date_range("2024-01-01", periods=9, freq="s")
    windows = sc.as_series(pd.Series(range(9), times), window=3)
    for found in (
        windows,
        pickle.loads(pickle.dumps(windows)),
        sc.as_series([windows[:1], windows[1:]]),
    ):
        assert_array_equal(found.times(2), times[6:])


def test_pandas_objects_are_read_by_their_times():
    times = pd.date_range("2024-01-01", periods=8, freq="h")
    series = pd.Series(X[0], times)
    assert_array_equal(sc.as_series([series.set_axis(times.astype(str))[::-1]]), X[:1])
    frame = pd.DataFrame(X[:2].T, times, ["x", "y"])
    assert_array_equal(sc.as_series({"a": frame[::-1]})[0], X[:2].T)
    assert sc.sbd(series[::-1], X[0])[0] == pytest.approx(0)
    with pytest.raises(ValueError, match="gap"):
        sc.as_series({"a": series.drop(times[3])})
    with pytest.raises(ValueError, match="Only some"):
        sc.as_series({"a": series, "b": X[0]})


def test_an_xarray_has_its_coordinates_as_ids_and_is_read_in_time_order():
    times = pd.date_range("2024-01-01", periods=8)
    cube = xr.DataArray(
        X.reshape(3, 4, 8), {"lat": [5.5, 6, 6.5], "day": times}, ("lat", "lon", "day")
    )
    with pytest.raises(ValueError, match="time='day'"):
        sc.as_series(cube)
    series = sc.as_series(
        cube.isel(day=slice(None, None, -1)).transpose("day", ...).chunk(), time="day"
    )
    assert_array_equal(series, X)
    assert (series.ids[5], series.layout.id_names) == ((6.0, 1), ("lat", "lon"))
    assert_array_equal(read(cube, like=series.layout), X)
    with pytest.raises(ValueError, match=r"as_series\(X\['rain'\]\)"):
        sc.as_series(cube.to_dataset(name="rain"))


def test_lists_in_cells_are_series_and_several_are_channels():
    table = pd.DataFrame({"site": ["a", "b"], "x": [[1, 2, 3], [4, 5]], "y": [[6, 7, 8], [9, 0]]})
    for other in (table, pl.from_pandas(table), pa.table(table)):
        assert list(map(list, sc.as_series(other, id="site", value="x"))) == [[1, 2, 3], [4, 5]]
        assert sc.as_series(other, id="site")[1].tolist() == [[4, 9], [5, 0]]


def test_a_dask_table_is_read_as_the_pandas_table():
    table = pd.DataFrame(X, pd.date_range("2024", periods=12)).add_prefix("m")
    assert_array_equal(sc.as_series(dd.from_pandas(table, npartitions=3), time_axis=0), X.T)


def test_a_masked_value_is_missing_wherever_it_is():
    row = np.ma.masked_equal([1, -99, 3, 4], -99)
    lazy = da.ma.masked_equal(da.from_array(row.data), -99)
    cells = pd.DataFrame({"v": [row]})
    for data in ([row], [list(row)], [lazy], lazy[None], cells, {"a": (1, np.ma.masked, 3, 4)}):
        assert sc.as_series(data, gaps="interpolate")[0].tolist() == [1, 2, 3, 4]
    assert sc.as_series([[row, row]], time_axis=2, gaps="zero")[0][1].tolist() == [0, 0]


def test_sets_are_joined_only_if_they_were_read_alike():
    first, second = sc.as_series({"a": [1, 2, 3]}), sc.as_series({"b": [4, NAN, 6, 7]}, gaps="zero")
    both = sc.as_series([first, second])
    assert (both.ids.tolist(), both.filled.tolist()) == (["a", "b"], [0, 0.25])
    with pytest.raises(ValueError, match="resample"):
        sc.as_series([first, sc.as_series(second, resample=3)])


def test_an_unnamed_empty_last_column_is_ignored():
    table = pl.DataFrame({"at": [1, 2], "a": [3, 4], "": [None, None]})
    assert sc.as_series(table, time="at", time_axis=0).ids.tolist() == ["a"]


@pytest.mark.parametrize(
    "dtype", [pa.int16(), pa.large_string(), pa.dictionary(pa.int8(), pa.string())]
)
def test_labels_join_back_on_arrow_keys(dtype):
    table = pa.table(long_table(range(8), X[:2], sites="12"))
    sites = pa.array(table["site"].to_pylist())
    sites = sites.dictionary_encode() if pa.types.is_dictionary(dtype) else sites
    table = table.set_column(0, "site", sites.cast(dtype))
    labels = sc.kshape_fd(sc.as_series(table, **LONG), 2).to_frame()
    assert len(table.join(labels, "site")) == 16


HOURS = pd.date_range("2024-01-01", periods=8, freq="3h")
WIDE = pd.DataFrame(X, columns=list("hgfedcba"))
DATED = pd.DataFrame(X, columns=pd.date_range("2024-01-01", periods=8).astype(str))
LATER = DATED.set_axis(pd.date_range("2024-02-01", periods=8).astype(str), axis=1)
THREE_HOURLY = long_table(pd.date_range("2024", periods=48, freq="3h"), X)
# The training input, how it was read, and the same series as they might come next month.
FITTED = {
    "names": (WIDE, {"time_axis": 1}, WIDE[sorted(WIDE)].assign(note="x", year=2024)),
    "dates": (DATED.assign(site=range(12)), {"id": "site"}, LATER.assign(total=1.5).iloc[:, ::-1]),
    "pivoted": (
        pd.DataFrame(X.T, HOURS).add_prefix("old"), {"time_axis": 0},
        pd.DataFrame(X.T, HOURS).add_prefix("new").assign(note="x")[::-1],
    ),
    "days": (
        THREE_HOURLY, LONG | {"period": "1d", "gaps": "interpolate"},
        pl.from_pandas(THREE_HOURLY.assign(extra=1)[::-1]),
    ),
    "days, then wide": (THREE_HOURLY, LONG | {"period": "1d"}, pd.DataFrame(X)),
    "days, then an array": (THREE_HOURLY, LONG | {"period": "1d"}, X),
    "windows": (X.ravel(), {"window": 8, "resample": 20}, {"new": X.ravel()}),
    "columns of an array": (X.T, {"time_axis": 0}, X.T),
    "columns of lists": (X.T.tolist(), {"time_axis": 0}, X.T.tolist()),
    "columns, then a dict": (X.T, {"time_axis": 0}, dict(enumerate(X))),
    "columns, then rows": (X.T, {"time_axis": 0}, X),
    "channels first": (X.reshape(12, 2, 4), {"time_axis": 2}, X.reshape(12, 2, 4)),
}  # fmt: skip


@pytest.mark.parametrize("case", FITTED)
def test_a_model_reads_new_input_as_its_own_was_read(case, tmp_path):
    data, options, later = FITTED[case]
    series = sc.as_series(data, **options)
    result = sc.kshape_fd(series, 3, n_init=1)
    result.save(tmp_path / "model.npz")
    for model in (result, sc.load(tmp_path / "model.npz")):
        assert model.layout == series.layout
        assert_array_equal(model.transform(later), result.transform(series))
        assert_array_equal(model.predict(data), result.labels)
    assert len(sc.kshape_fd(series, 3, init=result.centroids).labels) == 12


def test_a_model_names_the_column_that_it_lacks():
    with pytest.raises(ValueError, match="no column 'h'"):
        sc.kshape_fd(sc.as_series(WIDE, time_axis=1), 2).predict(WIDE.drop(columns="h"))


def test_the_other_side_of_a_matrix_keeps_all_its_columns():
    short, long = pd.DataFrame(X[:, :5]), pd.DataFrame(X)
    assert_array_equal(sc.sbd_distance_matrix(short, long), sc.sbd_distance_matrix(X[:, :5], X))


def test_a_model_keeps_its_step_for_a_table_that_does_not_show_it():
    sales = long_table(pd.date_range("2024-01-01", periods=8), X[:2])
    like = sc.as_series(sales, **LONG, gaps="zero").layout
    assert read(sales[[True, False] * 8], like=like).longest == 7
    with pytest.raises(ValueError, match='step="1d"'):
        read(long_table(HOURS), like=like)


def test_for_a_model_of_format_1_a_row_is_a_series():
    model = sc.load(Path(__file__).parent / "data" / "format1_kshape.npz")
    assert_array_equal(
        model.predict(WIDE.set_axis(pd.date_range("2024", periods=12))), model.predict(X)
    )


@pytest.mark.parametrize(
    "damage",
    [
        {"source": "disk"},
        {"step": "soon"},
        {"columns": []},
        {"options": []},
        {"options": {"like": 1}},
        {"options": {"id": "site"}},
        {"options": {"gaps": "guess"}},
        {"options": {"window": 1.5}},
        {"options": {"step": 1e999}},
        {"options": {"max_gap": 3}},
    ],
)
def test_a_damaged_layout_is_refused(damage):
    stored = json.loads(json.dumps(layout_to_json(sc.as_series(THREE_HOURLY, **LONG).layout)))
    with pytest.raises(ValueError, match="damaged"):
        layout_from_json(stored | damage, 2)


@pytest.mark.parametrize("options", [{}, {"resample": 9}, {"gaps": "interpolate"}])
def test_a_large_array_that_needs_a_copy_comes_in_blocks(options):
    data = np.random.default_rng(0).random((30_000, 40))
    like = sc.as_series(data[:5], **options).layout
    assert (len(list(read_blocks(data, like=like))) == 1) == ("resample" not in options)
    data[20_000, -3:] = NAN
    blocks = list(read_blocks(data, like=like))
    assert len(blocks) > 1
    assert_array_equal(np.vstack([block.values for block in blocks]), read(data, like=like).values)
    data[29_000, 5] = np.inf
    with pytest.raises(ValueError, match="series 29000"):
        list(read_blocks(data, like=like))


def test_row_numbers_of_weights_are_not_taken_for_ids():
    table = pd.DataFrame(X[:4]).assign(site=[3, 2, 1, 0], weight=[1.0, 2, 3, 4])
    for rows in (table, table.iloc[[1, 0, 2, 3]]):
        series = sc.as_series(rows, id="site", value=range(8))
        with pytest.raises(ValueError, match=r"to_numpy.*to_dict"):
            read_weights(rows["weight"], series)
        assert_array_equal(read_weights(table.set_index("site")["weight"], series), rows["weight"])
    shuffled = table.iloc[::-1]
    assert read_weights(shuffled["weight"], read(shuffled[[*range(8)]])).tolist() == [4, 3, 2, 1]


def test_a_set_survives_unpickling_at_any_offset():
    series, buffers = sc.as_series([X[0], X[1, :5]]), []
    data = pickle.dumps(series, protocol=5, buffer_callback=buffers.append)
    moved = [memoryview(b"\0" + bytes(buffer))[1:] for buffer in buffers]
    restored = pickle.loads(data, buffers=moved)
    assert_array_equal(sc.sbd_distance_matrix(restored), sc.sbd_distance_matrix(series))


def test_scikit_learn_splits_a_set_into_sets():
    from sklearn.model_selection import train_test_split

    series = sc.as_series(X.reshape(12, 2, 4), time_axis=1)
    train, _ = train_test_split(series, shuffle=False)
    assert train.layout == series.layout
    assert_array_equal(train, series[:9])
