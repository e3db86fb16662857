"""Arrays, lists and dicts become the same series whatever form they come in."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from shapeclust.reading import as_series, is_table, read, read_one, read_weights

NAN = np.nan
X = np.random.default_rng(0).integers(-9, 9, size=(4, 12)).astype(np.float64)


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), offset=1).reshape(array.shape)


@pytest.mark.parametrize(
    "form",
    [
        lambda a: a.astype(np.int8),
        lambda a: a.astype(np.float16),
        lambda a: a.astype(np.float32),
        lambda a: a.astype(">f8"),
        lambda a: a.astype(">f4"),
        lambda a: a.astype(object),
        lambda a: np.repeat(a, 2, axis=1)[:, ::2],
        lambda a: dict(enumerate(a)),
        lambda a: [pd.Series(row, dtype="Int64") for row in a],
        lambda a: [pl.Series(row) for row in a],
        lambda a: pd.Series(list(a)),
        lambda a: pl.Series(a.tolist()),
        np.asfortranarray,
        np.ma.masked_invalid,
        np.ndarray.tolist,
        unaligned,
        tuple,
        as_series,
    ],
)
@pytest.mark.parametrize("reader", [read, as_series])
def test_every_form_gives_the_same_values_in_the_cores_layout(form, reader):
    series = reader(form(X))
    assert_array_equal(series.to_numpy(), X, strict=True)
    assert series.bounds == 12
    assert series.values.dtype in (np.dtype("=f4"), np.dtype("=f8"))
    assert series.values.flags.c_contiguous
    assert series.values.flags.aligned


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_clean_arrays_are_borrowed_even_from_a_file(dtype, tmp_path):
    np.save(tmp_path / "x.npy", X.astype(dtype))
    for array in (X.astype(dtype), np.load(tmp_path / "x.npy", mmap_mode="r")):
        assert np.shares_memory(read(array).values, array)
        assert np.shares_memory(read(array[:, :, None]).values, array)
        assert not np.shares_memory(read(array).copy().values, array)


def test_padding_ends_a_series():
    ragged = [[1, 2, 3], [4], [5, 6]]
    padded = np.array([[1, 2, 3], [4, NAN, NAN], [5, 6, NAN]])
    masked = np.ma.array(np.nan_to_num(padded, nan=np.inf), mask=np.isnan(padded))
    for data in (ragged, padded, masked, list(masked), [[1, 2, 3], [4, None], [5, 6]]):
        assert [row.tolist() for row in read(data)] == ragged
        assert_array_equal(read(data).to_numpy(), padded)
    assert read([[1, 2, NAN], [3, 4]]).bounds == 2


def test_a_step_is_padding_only_if_every_channel_is_missing():
    data = np.ones((2, 5, 2))
    data[1, 3:] = NAN
    assert read(data).lengths.tolist() == [5, 3]
    data[0, 4, 1] = NAN
    with pytest.raises(ValueError, match=r"series 0 has a gap .* position 4 of channel 1"):
        read(data)


@pytest.mark.parametrize(
    ("data", "error", "message"),
    [
        ({"a": [1, 2], "b": [1, NAN, 3]}, ValueError, r"series 'b' .*position 1.*gaps="),
        (np.array([[1, 2], [NAN, 3]]), ValueError, "series 1 .*position 0"),
        (np.array([[1, 2], [3, np.inf]]), ValueError, "series 1 has an infinite value"),
        (np.array([[1, 2], [NAN, NAN]]), ValueError, "series 1 has no values"),
        ([[1, 2], []], ValueError, "series 1 has no values"),
        ([], ValueError, "no series"),
        (np.empty((0, 5)), ValueError, "no series"),
        (np.empty((5, 0)), ValueError, "no values"),
        (np.ones(5), ValueError, "1-D"),
        ([1.0, 2.0], ValueError, "1-D"),
        (pd.Series([1.0, 2.0]), ValueError, "1-D"),
        (np.ones((2, 3, 2, 2)), ValueError, "shape"),
        (np.ones((2, 6, 100)), ValueError, "time_axis=2"),
        (np.ones((2, 1, 150)), ValueError, "time_axis=2"),
        ([np.ones((5, 2)), np.ones((5, 3))], ValueError, "series 1 .*same channels"),
        ([[10**400, 1]], ValueError, "too large"),
        (X + 1j, TypeError, "complex"),
        (X.astype(str), TypeError, "text"),
        ([[1, 2], ["3", "4"]], TypeError, "series 1 holds text"),
        (np.array([[1, "2"]], dtype=object), TypeError, "text"),
        (X.astype(int).astype("M8[s]"), TypeError, "dates"),
        ("data.csv", TypeError, "not str"),
        (None, TypeError, "not NoneType"),
    ],
)
def test_bad_input_is_named(data, error, message):
    with pytest.raises(error, match=f"^Y.*{message}"):
        read(data, "Y")


def test_a_gap_is_found_anywhere_in_a_large_array():
    data = np.zeros((300, 1000))
    data[299, 998] = NAN
    with pytest.raises(ValueError, match=r"series 299 .*position 998"):
        read(data)


@pytest.mark.parametrize(
    "options",
    [
        {"gaps": "fill"},
        {"max_gap": 2},
        {"gaps": "interpolate", "max_gap": -1},
        {"resample": 1},
        {"resample": 2.5},
        {"resample": True},
        {"time_axis": 2},
        {"id": "meter"},
        {"period": "1d"},
        {"aggregate": "sum"},
        {"origin": "first"},
        {"max_missing": 0.2},
        {"gaps": "interpolate", "max_missing": 50},
        {"stride": 2},
        {"window": 1},
    ],
)
def test_an_invalid_or_idle_option_is_named(options):
    with pytest.raises((ValueError, TypeError), match=list(options)[-1]):
        as_series(X, **options)


def test_time_axis_says_where_time_is():
    data = np.arange(60.0).reshape(2, 3, 10)
    for form in (data, list(data)):
        assert_array_equal(as_series(form, time_axis=2), data.transpose(0, 2, 1))
        assert_array_equal(as_series(form, time_axis=-1), data.transpose(0, 2, 1))
        assert_array_equal(as_series(form, time_axis=1), data)
    assert_array_equal(as_series(X, time_axis=0), X.T)
    assert_array_equal(as_series(X.tolist(), time_axis=0), X.T)
    assert as_series([np.ones((2, 5)), np.ones((2, 7))], time_axis=2).lengths.tolist() == [5, 7]


@settings(deadline=None, derandomize=True)
@given(st.lists(st.lists(st.floats(-9, 9) | st.just(NAN), max_size=8), min_size=1, max_size=5))
def test_interpolation_agrees_with_numpy(rows):
    rows = [np.array([*row, 1.0]) for row in rows]
    before = [row.copy() for row in rows]
    series = as_series(rows, gaps="interpolate", max_gap=8, max_missing=1)
    assert_allclose(series.filled, [np.isnan(row).mean() for row in rows])
    for row, filled in zip(rows, series, strict=True):
        known = np.flatnonzero(~np.isnan(row))
        assert_allclose(filled, np.interp(np.arange(len(row)), known, row[known]), atol=1e-12)
    assert_array_equal(np.concatenate(rows), np.concatenate(before))


def test_long_gaps_drop_the_series_with_one_warning():
    data = X.copy()
    data[0, 2:5] = data[1, 2:6] = data[2] = NAN
    with pytest.warns(UserWarning, match="Dropped 2 of 4") as caught:
        series = as_series(data, gaps="interpolate")
    assert [warning.filename for warning in caught] == [__file__]
    assert series.ids.tolist() == [0, 3]
    assert series.dropped == (
        (1, "a gap of length 4 at position 2"),
        (2, "a gap of length 12 at position 0"),
    )
    assert as_series(series, resample=5).dropped == series.dropped
    with pytest.warns(UserWarning, match="Dropped 3 of 4"):
        assert_array_equal(as_series(data, gaps="drop"), X[3:])
    with pytest.raises(ValueError, match="every series was dropped"):
        as_series(data[:2], gaps="drop")


def test_zeros_fill_gaps_but_not_padding():
    data = np.array([[NAN, 1, NAN, 2, NAN]])
    assert as_series(data, gaps="zero")[0].tolist() == [0, 1, 0, 2]
    assert np.isnan(data).sum() == 3


@pytest.mark.parametrize("scale", [1, 1e200, 1e-200, 1.7e307])
def test_resampling_is_linear_at_any_scale(scale):
    rows = [X[0], X[1, :5], X[2, :1]]
    stretched = as_series([row * scale for row in rows], resample=9)
    for row, result in zip(rows, stretched, strict=True):
        expected = np.interp(np.linspace(0, len(row) - 1, 9), np.arange(len(row)), row)
        assert_allclose(result / scale, expected, atol=1e-12)


@pytest.mark.parametrize("level", [0.1, 1e200, 1e-200, 1e9 + 0.1])
def test_a_constant_series_stays_exactly_constant(level):
    row = np.full(40, level)
    row[3:10] = NAN
    assert (as_series([row], gaps="interpolate", resample=101).values == level).all()


def test_new_series_are_read_like_the_training_series():
    like = as_series(np.ones((2, 20, 6)), resample=10).layout
    assert read(np.ones((3, 4, 6)), like=like).to_numpy().shape == (3, 10, 6)
    with pytest.raises(ValueError, match=r"20 channel.*time_axis=2"):
        read(np.ones((3, 6, 20)), like=like)
    with pytest.raises(ValueError, match="1 channel"):
        read(X, like=like)


def test_a_series_set_indexes_like_an_array():
    series = as_series({"a": [1, 2, 3], "b": [4, 5], "c": [6, 7]})
    assert series[-1].tolist() == [6, 7]
    for selection in (slice(1, None), [1, 2], series.ids != "a"):
        assert series[selection].ids.tolist() == ["b", "c"]
        assert series[selection].bounds == 2
    assert len(series[:0]) == 0
    with pytest.raises(IndexError):
        series[3]
    restored = pickle.loads(pickle.dumps(series))
    assert_array_equal(restored, series)
    assert not restored.ids.flags.writeable
    assert repr(restored) == "SeriesSet(3 series, length 2 to 3)"
    assert (series.describe(1), read(X).describe(1)) == ("series 'b'", "series 1")


def test_one_series_comes_in_any_form():
    for form in (X[0], [*X[0], NAN], pd.Series(X[0]), pl.Series(X[0]), read(X[:1])):
        assert_array_equal(read_one(form, "x"), X[:1])
    assert_array_equal(read_one(X.T, "x")[0], X.T)
    for bad in (X, [], [1, NAN, 2], read(X), np.ones((2, 2, 2))):
        with pytest.raises(ValueError, match=r"^y"):
            read_one(bad, "y")


def test_weights_are_matched_by_id():
    series = as_series({"a": [1], "b": [2]})
    for weights in (
        [1, 2],
        {"b": 2, "c": 9, "a": 1},
        pd.Series({"b": 2, "a": 1}),
        pl.Series([1, 2]),
    ):
        assert_array_equal(read_weights(weights, series), np.array([1.0, 2.0]), strict=True)
    with pytest.raises(ValueError, match="no weight for series 'b'"):
        read_weights({"a": 1}, series)
    with pytest.raises(ValueError, match="twice"):
        read_weights(pd.Series([1, 2, 3], index=["a", "b", "a"]), series)
    with pytest.raises(TypeError, match="sample_weight holds text"):
        read_weights(["1", "2"], series)


def test_a_shuffled_index_is_not_taken_for_row_numbers():
    series = read(X[:2])
    assert read_weights(pd.Series([1, 2]), series).tolist() == [1, 2]
    assert read_weights({1: 2, 0: 1}, series).tolist() == [1, 2]
    with pytest.raises(ValueError, match="no ids"):
        read_weights(pd.Series([1, 2], index=[1, 0]), series)


def test_only_frames_are_tables():
    assert all(map(is_table, (pd.DataFrame(X), pl.DataFrame(X), pl.LazyFrame(X))))
    assert not any(map(is_table, (X, [], {}, read(X), pd.Series([1]), pl.Series([1]), None)))


def test_reading_arrays_loads_no_table_library():
    code = (
        "import sys, shapeclust.frames; from shapeclust.reading import read;"
        "read([[1, 2], [3, None]]); read({'a': range(3)});"
        "assert not {'narwhals', 'pandas', 'polars', 'pyarrow'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
