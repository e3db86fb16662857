"""A model reads new input as its own was read, and its answers line up with that input."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import shapeclust as sc
import xarray as xr
from numpy.testing import assert_array_equal
from shapeclust.estimators import KShape
from shapeclust.reading import read

X = np.random.default_rng(0).normal(size=(6, 12))
HOURS = [f"h{hour:02}" for hour in range(12)]
JANUARY, FEBRUARY = (pd.date_range(f"2024-{month}-01", periods=12) for month in (1, 2))


@pytest.mark.parametrize(
    "kept_as",
    [
        np.array,
        np.ndarray.tolist,
        lambda X: dict(zip("abcdef", X, strict=True)),
        lambda X: pd.DataFrame(X, list("aabbcc"), HOURS),
        lambda X: pl.DataFrame(X, HOURS, orient="row"),
        lambda X: xr.DataArray(X, dims=("site", "time")),
    ],
)
def test_a_dropped_row_keeps_its_place_among_the_answers(kept_as):
    series, holed = sc.as_series(kept_as(X), gaps="interpolate"), X.copy()
    holed[2, 1:10] = np.nan
    model, estimator = sc.kshape_fd(series, 2), KShape(2, random_state=0).fit(series)
    for fit, labels in ((model, model.labels), (estimator, estimator.labels_)):
        with warnings.catch_warnings(action="ignore"):
            found, distances = fit.predict(kept_as(holed)), fit.transform(kept_as(holed))
            left = sc.as_series(kept_as(holed), gaps="interpolate")
        assert_array_equal(found, np.where(np.arange(6) == 2, -1, labels))
        assert np.isnan(distances).any(axis=1).tolist() == [0, 0, 1, 0, 0, 0]
        assert_array_equal(fit.predict(left), np.delete(labels, 2))
        assert_array_equal(fit.predict([left]), np.delete(labels, 2))


def test_the_other_side_of_a_matrix_loses_no_row():
    holed = X.copy()
    holed[2, 1:10] = np.nan
    with pytest.raises(ValueError, match="Y: series 2 has a gap"):
        sc.distance_matrix(sc.as_series(X, gaps="interpolate"), holed)


def test_an_estimator_takes_the_dates_of_another_month():
    estimator = KShape(2, random_state=0).fit(pd.DataFrame(X, columns=JANUARY.astype(str)))
    later = pd.DataFrame(X, columns=FEBRUARY.astype(str))
    assert_array_equal(estimator.predict(later), estimator.labels_)


def test_only_the_dates_in_names_may_differ():
    def table(what, first):
        return pa.table({f"{what}_{first + i}": X[:, i] for i in range(12)})

    model = sc.kshape_fd(table("sales", 2001), 2)
    assert_array_equal(model.predict(table("sales", 2005)), model.labels)
    with pytest.raises(ValueError, match="no column 'sales_2001'"):
        model.predict(table("costs", 2001))


@pytest.mark.parametrize("name", [None, "day"])
def test_numbered_series_under_times_of_another_name_stay_columns(name):
    meters = [f"m{i}" for i in range(6)]
    series = sc.as_series(pd.DataFrame(X.T, JANUARY.rename(name), meters), time_axis=0)
    model = sc.kshape_fd(series, 2)
    assert_array_equal(
        model.predict(pd.DataFrame(X.T, FEBRUARY.rename("at"), meters)), model.labels
    )
    with pytest.raises(ValueError, match="time_axis=1 if a row is a series"):
        model.predict(pd.DataFrame(X.T, columns=meters))


@pytest.mark.parametrize("dims", [("a", "b", "c"), ("site", "time", "sensor")])
def test_an_xarray_that_was_read_by_its_axes_is_read_so_again(dims):
    cube = xr.DataArray(X.reshape(6, 6, 2), dims=dims)
    model = sc.kshape_fd(sc.as_series(cube, time_axis=1), 2)
    assert_array_equal(model.predict(cube), model.labels)


def test_a_model_of_format_1_takes_the_columns_that_it_took():
    like, rows = replace(read(X).layout, source="table", options={"time_axis": 1}), X[:, :4]
    for names in (["a1", "a2", "b1", "b2"], ["Apr", "Aug", "Dec", "Feb"], ["x", "day", "y", "z"]):
        assert_array_equal(read(pd.DataFrame(rows, columns=names), like=like), rows)
    assert_array_equal(read(xr.DataArray(rows), like=like), rows)
    for names in (["h1", "h10", "h2", "h3"], ["label", "x", "y", "z"]):
        with pytest.raises(ValueError, match="value="):
            read(pd.DataFrame(rows, columns=names), like=like)


def test_the_name_of_a_lone_series_labels_it_and_binds_nothing():
    load = pd.Series(X[0], JANUARY, name="kW")
    for named in (load, load.reset_index(drop=True), load.rename_axis("time").to_xarray()):
        windows = sc.as_series(named, window=4)
        assert windows.layout.channel_names == ("kW",)
        assert windows[0].shape == (4,)
        model = sc.kshape_fd(windows, 2)
        assert_array_equal(model.predict(named.rename("other")), model.labels)
    assert sc.sbd(load, load.rename("other")).shift == 0
