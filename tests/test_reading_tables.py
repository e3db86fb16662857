"""Tables give the same series in pandas, Polars and PyArrow, or a clear error."""

import datetime as dt
from decimal import Decimal
from uuid import UUID
from zoneinfo import ZoneInfo

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import pytz
from dateutil.tz import gettz
from numpy.testing import assert_allclose, assert_array_equal
from shapeclust import kshape_fd, load
from shapeclust.frames import make_frame
from shapeclust.reading import as_series, read, read_weights

X = np.random.default_rng(0).normal(size=(6, 24))
HOURS = [f"h{hour:02}" for hour in range(24)]
LONG = {"id": "meter", "time": "at", "value": "kwh"}
LIBRARIES = {
    "pandas": lambda df: df,
    "pandas-arrow": lambda df: arrow(df).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.from_pandas,
    "lazy": lambda df: pl.from_pandas(df).lazy(),
    "pyarrow": lambda df: arrow(df),
}


def arrow(df):
    return pa.Table.from_pandas(df, preserve_index=False)


@pytest.fixture(params=LIBRARIES)
def convert(request):
    return LIBRARIES[request.param]


@pytest.fixture
def read_long(convert):
    """Read a long table from shuffled rows, in each library."""
    return lambda df, **options: as_series(
        convert(df.sample(frac=1, random_state=0)), **(LONG | options)
    )


def meters(times, ids=("a", "b")):
    """A long table in which the values count up through each meter's times."""
    counts = np.arange(len(times), dtype=float)
    parts = [pd.DataFrame({"meter": key, "at": times, "kwh": counts}) for key in ids]
    return pd.concat(parts, ignore_index=True)


def quarters(n=12):
    return pd.date_range("2024-01-01", periods=n, freq="15min")


def test_a_wide_table_reads_as_its_array(convert):
    padded = X.copy()
    padded[2, 20:] = np.nan
    assert_array_equal(read(convert(pd.DataFrame(padded, columns=HOURS))), padded)


def test_nullable_boolean_and_decimal_columns_are_numbers(convert):
    df = pd.DataFrame(
        {
            "t0": [Decimal("0.30"), Decimal("1234.57")],
            "t1": [True, False],
            "t2": pd.array([1, None], dtype="Int64"),
            "t3": pd.array([True, None], dtype="boolean"),
            "t4": [Decimal("1.1"), None],
            "t5": [None, None],
        }
    )
    assert [row.tolist() for row in read(convert(df))] == [[0.3, 1, 1, 1, 1.1], [1234.57, 0]]


@pytest.mark.parametrize(
    "columns",
    [
        range(24),
        np.arange(-12, 12) / 4,
        pd.date_range("2024", periods=24),
        pd.date_range("2024", periods=24, freq="MS").strftime("%b %Y"),
        pd.MultiIndex.from_product([["kwh"], range(24)]),
    ],
)
def test_a_pandas_index_becomes_the_ids_whatever_the_column_names(columns):
    series = read(pd.DataFrame(X.round(), index=list("uvwxyz"), columns=columns))
    assert_array_equal(series, X.round())
    assert series.ids.tolist() == list("uvwxyz")


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("meter", list("fedcba")),
        ("kind", pd.Categorical(list("aabbcc"))),
        ("day", [dt.date(2024, 1, day) for day in range(1, 7)]),
        ("meter_id", range(6)),
        ("label", [0, 1] * 3),
        ("Unnamed: 0", range(6)),
        ("zip5", range(6)),
        ("area", np.arange(6) / 7),
    ],
)
def test_a_key_never_becomes_a_sample(convert, name, keys):
    df = convert(pd.DataFrame(X, columns=HOURS).assign(**{name: keys}))
    with pytest.raises(ValueError, match=f"'{name}'.*id='{name}'"):
        read(df)
    assert_array_equal(as_series(df, value=HOURS), X)
    assert_array_equal(as_series(df, id=name), X)
    assert_array_equal(as_series(df, id=name, value=HOURS, time_axis=1), X)
    assert as_series(df, id=name).ids.tolist() == list(keys)


@pytest.mark.parametrize("names", [("meter", "at", "kwh"), ("x", "y", "z")])
@pytest.mark.parametrize("kwh", [X[0, :10], 7])
def test_a_bare_long_table_is_refused(convert, names, kwh):
    df = meters(range(5), ids=(1, 2)).assign(kwh=kwh).set_axis(names, axis=1)
    with pytest.raises(ValueError, match=f"'{names[0]}'.*id="):
        read(convert(df))


def test_a_long_table_with_keys_in_its_index_is_refused_until_they_are_named():
    df = meters(quarters()).assign(volts=0.5).set_index(["meter", "at"])
    with pytest.raises(ValueError, match="long table"):
        read(df)
    assert_array_equal(as_series(df, **LONG), [range(12)] * 2)


def test_times_in_the_index_need_an_axis():
    days = pd.date_range("2024", periods=6)
    df = pd.DataFrame(X, index=days, columns=HOURS)
    with pytest.raises(ValueError, match=r"time_axis=0.*time_axis=1"):
        read(df)
    rows, columns = as_series(df, time_axis=1), as_series(df[::-1], time_axis=0)
    assert_array_equal(rows, X)
    assert_array_equal(rows.ids, days)
    assert read_weights(pd.Series(range(6), days)[::-1], rows).tolist() == list(range(6))
    assert_array_equal(columns, X.T)
    assert columns.ids.tolist() == HOURS
    with pytest.raises(ValueError, match=r"'h00' has a gap .*2024-01-03"):
        as_series(df.drop(days[2]), time_axis=0)


def test_columns_can_be_series_beside_a_column_of_times(convert):
    df = convert(pd.DataFrame({"at": quarters(3), "b": [1, 2, None], "a": [4, 5, 6]}))
    series = as_series(df, time_axis=0, time="at")
    assert dict(zip(series.ids, map(list, series), strict=True)) == {"b": [1, 2], "a": [4, 5, 6]}
    with pytest.raises(ValueError, match="time='at'"):
        as_series(df, time_axis=0)


@pytest.mark.parametrize(
    "ids",
    [
        ["a", "b", "c"],
        [-5, 2, 10**15],
        [0.5, 1.5, 2.0],
        list(np.array([1, 2, 2**64 - 1], dtype=np.uint64)),
        [b"a", b"b", b"c"],
        [dt.date(2024, 1, day) for day in (1, 2, 3)],
        [dt.datetime(2024, 1, day, tzinfo=ZoneInfo("Asia/Tokyo")) for day in (1, 2, 3)],
    ],
)
def test_a_long_table_is_sorted_by_id_and_time(read_long, ids):
    series = read_long(meters(quarters(24), ids).assign(kwh=X[:3].ravel()))
    assert_array_equal(series, X[:3])
    assert series.ids.tolist() == ids
    assert len(make_frame({}, series.ids, series.layout)) == 3


@pytest.mark.parametrize(
    "ids",
    [
        pa.array([UUID(int=2).bytes, UUID(int=1).bytes] * 2, pa.uuid()),
        pa.array(["b", "a"] * 2, pa.string_view()),
        pa.chunked_array([pa.array(keys).dictionary_encode() for keys in ([7], [5, 7, 5])]),
    ],
)
def test_arrows_own_types_can_be_ids(ids):
    table = pa.table({"meter": ids, "at": [0, 0, 1, 1], "kwh": [1, 2, 3, 4]})
    series = as_series(table, **LONG)
    assert_array_equal(series, [[2, 4], [1, 3]])
    assert series.ids.tolist() == sorted(ids.to_pylist()[:2])


def test_categorical_ids_sort_by_value_and_skip_unused_categories(read_long):
    df = meters(quarters()).astype({"meter": pd.CategoricalDtype(["z", "b", "a"])})
    assert read_long(df).ids.tolist() == ["a", "b"]


def test_several_columns_make_channels_and_tuples(read_long):
    df = meters(quarters()).assign(site=[2] * 12 + [1] * 12, volts=X[0])
    series = read_long(df, id=["site", "meter"], value=["kwh", "volts"])
    assert series.ids.tolist() == [(1, "b"), (2, "a")]
    assert_array_equal(series[1], np.column_stack((range(12), X[0, :12])))
    swapped = read_long(df, id=["site", "meter"], value=["volts", "kwh"])
    assert_array_equal(read(swapped, like=series.layout), series)
    with pytest.raises(ValueError, match="channels"):
        read(read_long(df, value=["kwh", "site"]), like=series.layout)


def test_without_times_rows_count_in_their_order(convert):
    df = convert(pd.DataFrame({"meter": list("babab"), "kwh": [5, 4, 3, 2, 9]}))
    assert list(map(list, as_series(df, id="meter", value="kwh"))) == [[4, 2], [5, 3, 9]]


def test_times_too_close_for_the_quick_sort_are_still_ordered(read_long):
    df = pd.concat([meters(np.arange(50), ["a"]), meters(np.arange(50) + 2**61, ["b"])])
    assert_array_equal(read_long(df), [range(50)] * 2)


def dates(freq, zone=None, start="2023-01-01", **options):
    return pd.date_range(start, periods=40, freq=freq, **options).tz_localize(
        zone, nonexistent="shift_forward"
    )


@pytest.mark.parametrize(
    ("times", "step"),
    [
        *[(dates("15min", unit=unit), "15m") for unit in ("s", "ms", "us", "ns")],
        (dates("250ms"), "250ms"),
        (pd.date_range("2023-10-28", periods=40, freq="h", tz="Europe/Berlin"), "1h"),
        (dates("6h", "Europe/Berlin", "2023-03-22"), "6h"),
        (dates("D", "Europe/Berlin", "2023-03-10"), "1d"),
        (dates("D", "America/Sao_Paulo", "2018-10-20"), "1d"),
        (dates("D", "UTC", "2023-03-10").tz_convert("Europe/Berlin"), "1d"),
        (dates("D").date, "1d"),
        (dates("W"), "1w"),
        (dates("28D"), "4w"),
        (dates("B"), "1bd"),
        (dates("B", "America/New_York", "2023-02-20"), "1bd"),
        *[(dates(freq), "1mo") for freq in ("MS", "ME", "BMS", "BME")],
        (dates("ME", "Europe/Berlin"), "1mo"),
        (dates("QE").date, "3mo"),
        (dates("YS"), "12mo"),
        (pd.to_timedelta(np.arange(40), unit="s"), "1s"),
        ([dt.time(9, minute) for minute in range(40)], "1m"),
        (np.arange(40, dtype=np.uint8) * 5, "5"),
        (np.arange(40.0), "1"),
        (np.arange(40) * 0.1, "0.1"),
        (np.arange(40, dtype=np.float32) / 50, "0.02"),
        (np.arange(40) * 0.01 + 1.7e9, "0.01"),
    ],
)
def test_a_regular_step_is_found_and_a_hole_in_it_is_a_gap(read_long, times, step):
    df = meters(times)
    series = read_long(df)
    assert_array_equal(series, [range(40)] * 2)
    assert series.layout.step == step
    with pytest.raises(ValueError, match="series 'b' has a gap"):
        read_long(df.drop(50))
    assert_allclose(read_long(df.drop(50), gaps="interpolate"), series)
    assert_array_equal(read_long(df.drop([0, 40]), gaps="zero"), [range(1, 40)] * 2)
    assert_array_equal(read_long(df, step=step), series)


def test_pandas_periods_and_other_zone_libraries_are_times():
    assert as_series(meters(pd.period_range("2023-01", periods=9, freq="M")), **LONG).bounds == 9
    zones = [pytz.timezone("Europe/Berlin"), dt.timezone(dt.timedelta(hours=5.5))]
    zones += [] if pd.__version__ < "3" else [gettz("Europe/Berlin")]  # pandas 2 can fail on it.
    for zone in zones:
        times = pd.date_range("2023-03-24", "2023-03-29", freq="h", tz="UTC").tz_convert(zone)
        times = times[(times.day >= 25) & (times.day < 28)]
        assert as_series(meters(times), **LONG, period="1d").to_numpy().shape == (6, 24)


@pytest.mark.parametrize(
    ("times", "when"),
    [
        (quarters() + pd.Timedelta("7min"), "2024-01-01 01:22:00"),
        (dates("D", "Europe/Berlin", "2023-03-23")[:12], "2023-03-28 00:00:00"),
        (dates("B")[:12].date, "2023-01-09"),
        (dates("ME")[:12], "2023-06-.. 00:00:00"),
        (np.arange(12) / 10 + 0.03, r"time 0\.53"),
    ],
)
def test_a_gap_is_named_by_id_and_time(read_long, times, when):
    df = meters(times)
    for holed in (df.drop(17), df.assign(kwh=df.kwh.mask(df.index == 17))):
        with pytest.raises(ValueError, match=rf"series 'b' has a gap .* at {when}\. .*gaps="):
            read_long(holed)


def test_a_null_at_the_end_is_a_gap_not_a_shorter_series(read_long):
    df = meters(quarters())
    df.loc[23, "kwh"] = None
    with pytest.raises(ValueError, match="series 'b' has a gap"):
        read_long(df)
    with pytest.warns(UserWarning, match="Dropped 1 of 2"):
        assert read_long(df, gaps="drop").ids.tolist() == ["a"]


def test_series_start_at_their_own_first_row_unless_gaps_are_zeros(read_long):
    df = meters(quarters(4)).drop([3, 4]).assign(kwh=1)
    assert_array_equal(read_long(df), np.ones((2, 3)))
    assert_array_equal(read_long(df, gaps="zero"), [[1, 1, 1, 0], [0, 1, 1, 1]])


def test_sparse_sales_share_a_daily_grid(read_long):
    days = [dt.date(2024, 1, day) for day in (1, 3, 7, 2, 6)]
    df = pd.DataFrame({"meter": list("aaabb"), "at": days, "kwh": 1})
    assert_array_equal(read_long(df, gaps="zero"), [[1, 0, 1, 0, 0, 0, 1], [0, 1, 0, 0, 0, 1, 0]])


def test_repeated_times_are_refused_until_a_step_averages_them(read_long):
    df = meters(quarters(4))
    df = pd.concat([df, df.iloc[[6]].assign(kwh=4)])
    with pytest.raises(ValueError, match=r"'b' has two rows at 2024-01-01 00:30:00.*step=\"15m\""):
        read_long(df)
    assert_array_equal(read_long(df, step="15m"), [[0, 1, 2, 3], [0, 1, 3, 3]])


@pytest.mark.parametrize("earliest", [0, -40])
def test_jitter_is_refused_until_a_step_is_given(read_long, earliest):
    jitter = pd.to_timedelta(np.random.default_rng(0).integers(earliest, 40, 12), unit="s")
    df = meters(quarters() + jitter)
    with pytest.raises(ValueError, match=r"series 'a' .*2024-01-01.*step=\"15m\""):
        read_long(df)
    assert_array_equal(read_long(df, step="15m"), [range(12)] * 2)


def test_one_extra_reading_does_not_set_the_step(read_long):
    with pytest.raises(ValueError, match=r"00:05:00.*step=\"15m\""):
        read_long(meters(quarters().append(pd.DatetimeIndex(["2024-01-01 00:05"]))))


@pytest.mark.parametrize("zone", [None, "Asia/Kolkata"])
@pytest.mark.parametrize("step", ["1h", "3h", "1D", dt.timedelta(minutes=30)])
def test_a_step_averages_as_pandas_resamples(read_long, zone, step):
    df = meters(quarters(300).tz_localize(zone), ["a"])
    assert_allclose(read_long(df, step=step)[0], df.resample(step, on="at").kwh.mean())


def test_row_order_does_not_change_a_bit(convert):
    df = pd.concat([meters(quarters())] * 6).assign(kwh=X.ravel() * 10.0 ** (X.ravel() * 3))
    results = {
        as_series(
            convert(df.sample(frac=1, random_state=seed)), **LONG, step="30m"
        ).values.tobytes()
        for seed in range(4)
    }
    assert len(results) == 1


@pytest.mark.parametrize("level", [0.1, 1.7e308])
def test_the_mean_of_equal_readings_is_exact(read_long, level):
    assert (read_long(meters(quarters()).assign(kwh=level), step="45m").values == level).all()


@pytest.mark.parametrize(
    ("zone", "day"),
    [
        ("Europe/Berlin", "2023-03-26"),
        ("Europe/Berlin", "2023-10-29"),
        ("America/Sao_Paulo", "2018-11-04"),
        ("America/Sao_Paulo", "2018-02-17"),
        ("America/Havana", "2023-11-05"),
        ("Australia/Lord_Howe", "2023-10-01"),
        ("Australia/Lord_Howe", "2023-04-02"),
        ("Asia/Kathmandu", "2023-04-02"),
    ],
)
@pytest.mark.parametrize("step", [None, "1h"])
def test_days_follow_the_wall_clock(read_long, zone, day, step):
    day = pd.Timestamp(day)
    times = pd.date_range(day - pd.Timedelta("3D"), periods=600, freq="15min", tz="UTC").tz_convert(
        zone
    )
    times = times[abs(times.tz_localize(None).normalize() - day) <= pd.Timedelta("1D")]
    df = meters(times)
    series = read_long(df, period="1d", step=step)
    on_wall = pd.Series(np.arange(len(times)), times.tz_localize(None))
    expected = on_wall.resample(step or "15min").mean().interpolate().to_numpy().reshape(3, -1)
    assert_allclose(series, np.vstack([expected] * 2))
    starts = times[~times.tz_localize(None).normalize().duplicated()]
    assert [(key, start.isoformat()) for key, start in series.ids] == [
        (key, start.isoformat()) for key in "ab" for start in starts
    ]


def test_a_first_day_without_a_midnight_is_complete(read_long):
    times = pd.date_range("2018-11-04 01:00", periods=23, freq="h", tz="America/Sao_Paulo")
    assert_array_equal(read_long(meters(times), period="1d"), [[0, *range(23)]] * 2)


def test_weeks_start_on_monday_and_incomplete_ones_are_dropped(read_long):
    for freq, length in (("D", 7), ("B", 5)):
        df = meters(pd.date_range("2024-01-03", "2024-01-23", freq=freq).date, ["a"])
        with pytest.warns(UserWarning, match="Dropped 2 of 4.*incomplete"):
            series = read_long(df, period="1w")
        assert series.ids.tolist() == [("a", dt.date(2024, 1, day)) for day in (8, 15)]
        assert_array_equal(series, np.arange(2 * length).reshape(2, -1) + length - 2)


def test_an_outage_drops_only_its_own_days(read_long):
    df = meters(pd.date_range("2024", periods=96, freq="h"), ["a"]).drop([5, *range(24, 60)])
    with pytest.warns(UserWarning, match="Dropped 2 of 4"):
        series = read_long(df, period="1d", gaps="interpolate")
    assert_allclose(series, [range(24), range(72, 96)])
    assert [key[1].day for key, _ in series.dropped] == [2, 3]


@pytest.mark.parametrize("freq", ["s", "15min", "D", "MS"])
@pytest.mark.parametrize("options", [{}, {"gaps": "zero"}, {"gaps": "interpolate", "step": "1d"}])
def test_a_stray_timestamp_is_named(read_long, freq, options):
    df = meters(dates(freq))
    df.loc[45, "at"] = pd.Timestamp("1970-01-01")
    with pytest.raises(ValueError, match="series 'b' has a stray reading at 1970-01-01"):
        read_long(df, **options)


def test_an_end_of_time_marker_is_a_stray():
    times = [dt.datetime(9999, 12, 31, 23, 59), *(dt.datetime(2020, 1, day) for day in (1, 2, 3))]
    at = pl.Series(times).dt.replace_time_zone("UTC").dt.convert_time_zone("Europe/Berlin")
    with pytest.raises(ValueError, match="stray reading at 10000-01-01 00:59"):
        as_series(pl.DataFrame({"meter": 1, "at": at, "kwh": 1}), **LONG)


def test_a_grid_far_larger_than_the_table_is_refused(read_long):
    with pytest.raises(ValueError, match="longer step"):
        read_long(meters(dates("D")), step="1ms", gaps="zero")


@pytest.mark.parametrize("column", ["meter", "at"])
def test_null_ids_and_times_are_named(read_long, column):
    df = meters(quarters())
    df.loc[3, column] = None
    with pytest.raises(ValueError, match=f"column '{column}' has no value in row"):
        read_long(df)


def test_numbers_as_text_are_refused_with_the_cell_that_is_none(read_long):
    df = meters(quarters()).astype({"kwh": str})
    with pytest.raises(TypeError, match="column 'kwh' holds text"):
        read_long(df)
    df.loc[7, "kwh"] = "n/a"
    with pytest.raises(TypeError, match=r"column 'kwh' holds text .'n/a'"):
        read_long(df)


@pytest.mark.parametrize("form", ["%d/%m/%Y %H:%M", "%b %d %Y %H:%M", "%Y/%m/%d %H:%M"])
def test_other_date_text_is_refused_with_a_cell_and_the_parsing_call(read_long, form):
    with pytest.raises(TypeError, match=r"2024.*(to_datetime|strptime).*local time zone, not UTC"):
        read_long(meters(quarters().strftime(form)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"value": "kWh"}, "no column 'kWh'"),
        ({"value": "at"}, "twice"),
        ({"step": "15 minutes"}, "units are"),
        ({"step": "0m"}, "positive"),
        ({"step": 15}, "length of time"),
        ({"period": "2d"}, "period must be"),
        ({"period": "1d", "step": "7h"}, "does not divide"),
        ({"period": "1d"}, "every series was dropped"),
        ({"time": None, "time_axis": 0, "step": "1h"}, "no times"),
        ({"time_axis": 1}, "time_axis"),
    ],
)
def test_unusable_options_are_named(read_long, options, message):
    with pytest.raises(ValueError, match=message):
        read_long(meters(quarters()), **options)


def test_another_step_is_refused_for_new_series(read_long):
    df = meters(quarters())
    like = read_long(df, step="60min").layout
    with pytest.raises(ValueError, match='step="1h"'):
        read(read_long(df), like=like)


def in_zone(read_long, zone, period="1d"):
    times = pd.date_range("2024-07-01", periods=3 * 7 * 24, freq="h", tz=zone)
    return read_long(meters(times), period=period)


@pytest.mark.parametrize("zones", [("Europe/London", "UTC"), ("UTC", "Europe/Berlin")])
def test_days_in_utc_are_refused_beside_local_days(read_long, zones, tmp_path):
    kshape_fd(in_zone(read_long, zones[0]), 1).save(tmp_path / "days.npz")
    with pytest.raises(ValueError, match=f"midnight in {zones[1]}.*Convert.*{zones[0]}"):
        load(tmp_path / "days.npz").predict(in_zone(read_long, zones[1]))


@pytest.mark.parametrize("zone", ["America/New_York", None])
def test_days_of_another_place_are_labelled(read_long, zone):
    result = kshape_fd(in_zone(read_long, "Europe/London"), 1)
    assert_array_equal(result.predict(in_zone(read_long, zone)), result.labels)


def test_another_period_is_refused_for_new_series(read_long):
    with pytest.raises(ValueError, match=r'period of 1w.*period="1d"'):
        kshape_fd(in_zone(read_long, None), 1).predict(in_zone(read_long, None, "1w"))


def test_a_frame_has_the_id_columns_in_the_library_of_the_input(read_long):
    times = pd.date_range("2023-10-29", periods=49, freq="h", tz="Europe/Berlin")
    df = meters(times).rename(columns={"meter": "label"})
    series = read_long(df, id="label", period="1d")
    frame = nw.from_native(make_frame({"label": np.arange(4)}, series.ids, series.layout))
    assert str(frame.implementation) == series.layout.library
    assert frame.columns == ["label_id", "start", "label"]
    assert frame.schema["start"].time_zone == "Europe/Berlin"
    assert frame.rows() == [(*key, i) for i, key in enumerate(series.ids)]
    weights = frame.to_pandas().set_index(["label_id", "start"]).label[::-1]
    assert read_weights(weights, series).tolist() == [0, 1, 2, 3]


def test_a_frame_is_pandas_by_default():
    columns = {"label": np.arange(2)}
    assert make_frame(columns, None, None).to_dict("list") == {"label": [0, 1]}
    series = read({("a", 1): [1], 2: [2]})
    assert make_frame(columns, series.ids, series.layout)["id"].tolist() == [("a", 1), 2]


DAYS = pd.date_range("2024-01-01", periods=4)
AUTUMN = pd.date_range("2024-10-27", periods=8, freq="30min", tz="Europe/Paris")


@pytest.mark.parametrize(
    "names",
    [
        sorted(f"h{hour}" for hour in range(24)),
        [3, 2, 1, 0],
        ["00:00", "01:00", "00:30", "01:30"],
        list(DAYS[[1, 0, 3, 2]]),
        [str(day.date()) for day in DAYS[::-1]],
    ],
)
def test_columns_out_of_time_order_are_refused_unless_named(names):
    wide = pd.DataFrame(np.random.default_rng(0).random((3, len(names))), columns=names)
    with pytest.raises(ValueError, match=r"time order.*value="):
        as_series(wide)
    assert np.array_equal(as_series(wide, value=names).to_numpy(), wide.to_numpy())


@pytest.mark.parametrize(
    "names",
    [
        ["h22", "h23", "h00", "h01"],
        ["t-3", "t-2", "t-1"],
        ["day-1", "day-2", "day-3"],
        ["12/30/20", "12/31/20", "1/1/21", "1/2/21"],
        list(AUTUMN),
        pd.MultiIndex.from_product([[2023, 2024], [1, 7]]),
    ],
)
def test_columns_in_time_order_are_read_as_they_stand(names):
    values = np.random.default_rng(0).random((3, len(names)))
    assert np.array_equal(as_series(pd.DataFrame(values, columns=names)).to_numpy(), values)


def test_two_pivoted_variables_are_not_joined_end_to_end():
    names = pd.MultiIndex.from_product([["kwh", "volts"], range(4)])
    wide = pd.DataFrame(np.random.default_rng(0).random((3, 8)), columns=names)
    with pytest.raises(ValueError, match=r"'kwh'.*'volts'.*channels"):
        as_series(wide)
    assert as_series(wide[["kwh"]]).longest == 4


def test_a_groupby_is_refused_by_name():
    long = pd.DataFrame({"meter": [1, 1, 2, 2], "kwh": [0.1, 0.2, 0.4, 0.3]})
    with pytest.raises(TypeError, match=r"X must be .* not SeriesGroupBy"):
        kshape_fd(long.groupby("meter")["kwh"], 2)


@pytest.mark.parametrize("unit", ["ms", "us", "ns"])
@pytest.mark.parametrize("zone", [None, "Europe/Paris"])
@pytest.mark.parametrize("id_type", [pl.String, pl.Categorical, pl.Enum(["b", "a"])])
def test_a_polars_result_joins_back_without_a_cast(unit, zone, id_type):
    hours = pl.Series(pd.date_range("2024-01-01", periods=48, freq="h").to_numpy())
    long = pl.DataFrame(
        {
            "meter": pl.Series(["a"] * 48 + ["b"] * 48, dtype=id_type),
            "at": pl.concat([hours, hours]).dt.cast_time_unit(unit).dt.replace_time_zone(zone),
            "kwh": np.random.default_rng(0).random(96),
        }
    )
    days = as_series(long, id="meter", time="at", value="kwh", period="1d")
    labels = kshape_fd(days, 2).to_frame()
    keyed = long.with_columns(start=pl.col("at").dt.truncate("1d"))
    assert len(keyed.join(labels, on=["meter", "start"])) == len(long)
