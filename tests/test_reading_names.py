"""Which column names form a time axis, and what is said of those that do not."""

import calendar
import datetime as dt

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from shapeclust import as_series

DAYS = pd.date_range("2019-11-25", periods=70)
MONTHS = pd.date_range("2021-03", periods=26, freq="MS")
HALF_HOURS = pd.date_range("2024-01-01", periods=48, freq="30min")
AXES = {
    "numbers": [f"t{i}" for i in range(1, 13)],
    "spaced": [f" {i} " for i in (0, 2, 10, 30)],
    "signed": ["-10", "-5", "0", "5", "10"],
    "months": [name.upper() for name in calendar.month_name[1:]],
    "months with a prefix": [f"sales_{name}" for name in calendar.month_abbr[1:]],
    "weekdays": ["Mon", "Tues", "Wed", "Thurs", "Fri"],
    "durations": ["0", "30s", "1min", "10min", "1h", "1h30min", "2d"],
    "durations with a prefix": ["t_5min", "t_30min", "t_2h", "t_12h"],
    "timedeltas": [dt.timedelta(hours=hours) for hours in (1, 2, 10, 30)],
    "times of day": [f"{time.hour}:{time:%M}" for time in HALF_HOURS],
    "ranges of times": [f"{hour}:00-{hour + 1}:00" for hour in range(24)],
    "am and pm": [f"{(hour + 11) % 12 + 1}{'ap'[hour // 12]}m" for hour in range(24)],
    "days and hours": [f"d{day}_h{hour}" for day in (1, 2) for hour in range(12)],
    "weekdays and times": [f"{day} {h}:00" for day in calendar.day_abbr for h in (6, 18)],
    "quarters": [f"Q{q} {year}" for year in (2022, 2023) for q in (1, 2, 3, 4)],
    "weeks": [f"{year}-W{week}" for year in (2021, 2022) for week in range(1, 53)],
    "seasons": [f"{year}-{(year + 1) % 100:02}" for year in range(1997, 2019)],
    "American": [f"{day.month}/{day.day}/{day:%y}" for day in DAYS],
    "World Bank": [f"{year} [YR{year}]" for year in range(1998, 2003)],
    "days of the year": [
        "NDVI_2020_337",
        "NDVI_2020_353",
        "NDVI_2021_1",
        "NDVI_2021_17",
        "NDVI_2021_113",
    ],
    "hours and minutes": list(HALF_HOURS.strftime("%H_%M")),
    "periods": list(MONTHS.to_period()),
    **{
        form: list(DAYS.strftime(form))
        for form in ("%d.%m.%Y", "%d %b %y", "X%Y.%m.%d", "%m/%d/%y")
    },
    **{
        form: list(MONTHS.strftime(form))
        for form in ("%b-%y", "%m/%y", "%YM%m", "%d/%m/%Y", "%B %Y")
    },
}


def counting(names):
    return pd.DataFrame([np.arange(len(names)) + 0.5] * 2, columns=pd.Index(names, dtype=object))


@pytest.mark.parametrize("names", AXES.values(), ids=list(AXES))
def test_an_axis_is_read_as_it_stands_and_put_back_in_order_by_the_advice(names):
    table = counting(names)
    assert_array_equal(as_series(table), table)
    for order in (sorted(names, key=str), names[::-1]):
        if order != names:
            with pytest.raises(ValueError, match="time order") as raised:
                as_series(table[order])
            assert_array_equal(as_series(table[order], **raised.value.advice[0].options), table)


@pytest.mark.parametrize(
    "names",
    [
        ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"],
        ["Oct", "Nov", "Dec", "Jan", "Feb"],
        [f"{hour % 24}:00" for hour in range(6, 30)],
        ["12/30", "12/31", "1/1", "1/2"],
    ],
)
def test_a_cycle_may_start_anywhere(names):
    assert_array_equal(as_series(counting(names)), counting(names))


@pytest.mark.parametrize(
    "names",
    [["10min", "15s", "1min", "2min"], ["120", "15", "30", "60"], ["2022", "2023", "2020", "2021"]],
)
def test_text_order_and_years_are_no_cycle(names):
    with pytest.raises(ValueError, match="time order"):
        as_series(counting(names))


@pytest.mark.parametrize(
    "pattern",
    ["T{t}_rep{r}", "rep{r}_T{t}", "{t}h_{r}", "{t}_{r}", "t{t}_{letter}", "{letter} {t}min"],
)
def test_the_advice_on_replicates_takes_one_at_a_time(pattern):
    cells = {
        pattern.format(t=t, r=r, letter="xyz"[r - 1]): [100 * r + t]
        for t in (0, 4, 8, 24)
        for r in (1, 2, 3)
    }
    table = pd.DataFrame(cells)[sorted(cells)]
    with pytest.raises(ValueError, match="leaving out") as raised:
        as_series(table)
    found = [as_series(table, **advice.options)[0].tolist() for advice in raised.value.advice]
    assert found == [[100 * r + t for t in (0, 4, 8, 24)] for r in (1, 2, 3)]


@pytest.mark.parametrize("values", [[1, 2, 3], [0.5, 2.5, 1.5], [7, 7, 7]])
def test_values_never_decide(values):
    with pytest.raises(ValueError, match=r"time_axis=1.*time_axis=0"):
        as_series(pd.DataFrame([values] * 4, columns=["x", "y", "z"]))
    table = pd.DataFrame([values] * 2, columns=["x", "y", "z"]).assign(site=["a", "b"])
    assert_array_equal(as_series(table, id="site"), [values] * 2)
    assert_array_equal(as_series(pd.DataFrame([values] * 4)), [values] * 4)


def test_uneven_names_are_filled_and_resampled_by_their_times():
    table = pd.DataFrame([[0, 30, np.nan, 600]], columns=["0s", "30s", "1min", "10min"])
    assert_allclose(as_series(table, gaps="interpolate"), [[0, 30, 60, 600]])
    stretched = as_series(table, gaps="interpolate", resample=5)
    assert_allclose(stretched, [[0, 150, 300, 450, 600]])
    assert_allclose(stretched.times(0), stretched[0])


def test_months_are_even_steps():
    table = pd.DataFrame([[0, np.nan, 2, 3]], columns=pd.date_range("2023", periods=4, freq="MS"))
    assert as_series(table, gaps="interpolate")[0].tolist() == [0, 1, 2, 3]
