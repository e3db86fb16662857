"""Time in the figures: their axes, the calendar and the timeline."""

import matplotlib.dates as mdates
import numpy as np
import pandas as pd
import pytest
import shapeclust as sc
from conftest import assert_close, noise
from matplotlib.colors import to_rgba_array
from pictures import lines, texts, ticks, without_a_screen  # noqa: F401
from shapeclust.plot.canvas import colours_of

pytestmark = pytest.mark.filterwarnings("ignore:Dropped")


def labels_of(colours, k=2):
    """The cluster that has each colour."""
    colours = np.asarray(colours)[..., None, :3]
    return np.abs(colours - to_rgba_array(colours_of(k))[:, :3]).sum(-1).argmin(-1)


def profile(series):
    """The axes of the series' one profile, and where its steps lie."""
    [axes] = sc.plot.profiles([0] * len(series), series).axes
    return axes, axes.collections[0].get_segments()[0][:, 0]


def recorded(at, **options):
    return sc.as_series(
        pd.DataFrame({"at": at, "v": noise(len(at))}), time="at", value="v", **options
    )


def test_series_that_share_their_dates_are_drawn_on_them():
    at = pd.to_datetime(["2024-01-05", "2024-01-08", "2024-01-09", "2024-02-01"])
    axes, places = profile(recorded(at, step="distinct"))
    assert_close(places, mdates.date2num(at))
    assert axes.get_ylabel() == "v"


def test_series_that_start_apart_are_drawn_by_the_time_since_their_start():
    at = pd.date_range("2024-01-01", periods=40, freq="15min")
    table = pd.DataFrame({"id": [0] * 20 + [1] * 20, "at": at, "v": noise(40)})
    axes, places = profile(sc.as_series(table, id="id", time="at", value="v"))
    assert_close(places, np.arange(20) / 4)
    assert axes.get_xlabel() == "hours from the start"


def test_the_columns_of_a_wide_table_name_the_steps():
    axes, places = profile(
        sc.as_series(pd.DataFrame(noise(3, 4), columns=["0h", "2h", "4h", "12h"]))
    )
    assert_close(places / places[-1], [0, 1 / 6, 1 / 3, 1])
    assert_close(list(ticks(axes.xaxis).values()), places)
    assert list(ticks(axes.xaxis)) == ["0h", "2h", "4h", "12h"]


def test_rows_that_start_in_different_columns_are_not_named_by_the_columns():
    table = pd.DataFrame([[1, 2, 3, 5], [np.nan, 3, 1, 2]], columns=["0h", "2h", "4h", "6h"])
    axes, _ = profile(sc.as_series(table, origin="own"))
    assert axes.get_xlabel().endswith("from the start")


@pytest.mark.parametrize(
    ("period", "freq", "name", "step"),
    [
        ("1d", "30min", "6:00", 12),
        ("1w", "6h", "Wed", 8),
        ("1y", "D", "Mar", 59),
        ("1mo", "D", "10", 9),
    ],
)
def test_a_period_is_marked_by_the_calendar(period, freq, name, step):
    axes, places = profile(
        recorded(pd.date_range("2021-01-01", periods=800, freq=freq), period=period)
    )
    assert ticks(axes.xaxis)[name] == places[step]


def working_days(n_meters, n_days, zone=None):
    """Days that peak at 6:00 from Monday to Friday and at noon at weekends, and their labels."""
    at = pd.date_range("2023-12-20", periods=n_days * 4, freq="6h").tz_localize(zone)
    load = (at.hour == np.where(at.day_of_week < 5, 6, 12)) + 0.01 * noise(len(at))
    meters = np.repeat([f"m{i}" for i in range(n_meters)], len(at))
    table = pd.DataFrame(
        {"id": meters, "at": at.append([at] * (n_meters - 1)), "v": np.tile(load, n_meters)}
    )
    days = sc.as_series(table, id="id", time="at", value="v", period="1d")
    return days, np.tile(at[::4].day_of_week >= 5, n_meters).astype(int)


def stacks(axes):
    """For each cluster, the middle and the height of each of its bars."""
    boxes = [[path.get_extents() for path in each.get_paths()] for each in axes.collections]
    return [{round(box.intervalx.mean(), 6): box.height for box in each} for each in boxes]


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo", "America/Lima"])
def test_each_day_has_its_place_on_the_wall_calendar(zone):
    days, labels = working_days(1, 28, zone)
    old, new, weekdays, months = sc.plot.calendar(labels, days).axes
    assert [old.get_title("left"), new.get_title("left")] == ["2023", "2024"]
    cells = new.collections[0]
    corners = np.array([path.vertices.min(axis=0) for path in cells.get_paths()]).astype(int)
    assert corners.tolist() == [[day // 7, day % 7] for day in range(16)]  # 1 January is a Monday.
    assert list(labels_of(cells.get_facecolor())) == list(labels[12:])
    assert stacks(weekdays)[:2] == [dict.fromkeys(range(5), 1), {5: 1, 6: 1}]
    assert stacks(months)[1] == pytest.approx({0: 4 / 16, 11: 4 / 12})


def test_a_fit_alone_gives_a_row_for_each_id():
    days, _ = working_days(3, 14)
    result = sc.kshape_fd(days[np.arange(42) != 20], 2, max_shift=0)
    axes = sc.plot.calendar(result).axes[0]
    cells = axes.collections[0].get_array()[::2]
    assert list(ticks(axes.yaxis)) == ["m0", "m1", "m2"]
    assert np.flatnonzero(cells[..., 3] == 0).tolist() == [20]
    assert list(labels_of(cells[cells[..., 3] > 0])) == list(result.labels)
    assert axes.get_xlim()[0] == mdates.date2num(np.datetime64("2023-12-20"))


@pytest.mark.parametrize("fit", [sc.kshape_fd, sc.kernel_kmeans_fd, sc.consensus])
def test_a_dot_marks_each_day_that_the_report_calls_unusual(fit):
    days, _ = working_days(2, 60)
    result = fit(days, 2)
    values = days.to_numpy()
    values[67] = [1, -1, 1, -1]
    new = days.with_values(values)
    unusual = np.flatnonzero(result.report(new)["unusual"])
    axes = sc.plot.calendar(result, new).axes[0]
    x, y = axes.lines[0].get_data()
    assert 67 in unusual
    assert_close((y - 0.5) * 60 + x - 0.5 - axes.get_xlim()[0], unusual)


def test_many_ids_give_the_shares_of_each_day():
    days, labels = working_days(80, 7)
    labels[: 20 * 7] = 1
    shares = stacks(sc.plot.calendar(labels, days).axes[0])[1]
    assert_close(list(shares.values()), [0.25, 0.25, 0.25, 1, 1, 0.25, 0.25])


def test_many_clusters_are_told_apart_by_number_and_by_row():
    days, _ = working_days(1, 12)
    year, weekdays, _ = sc.plot.calendar(np.arange(12), days).axes
    assert [text.get_text() for text in year.texts] == [str(label) for label in range(12)]
    marked = weekdays.collections[0].get_array()[::2, :, 3] > 0
    assert np.argwhere(marked).tolist() == [[label, (label + 2) % 7] for label in range(12)]


@pytest.mark.parametrize(("period", "count"), [("1w", 103), ("1mo", 24), ("1q", 8), ("1y", 2)])
def test_longer_periods_fill_a_row(period, count):
    series = recorded(pd.date_range("2021-01-01", "2022-12-31"), period=period)
    labels = np.arange(count) % 2
    cells = sc.plot.calendar(labels, series).axes[0].collections[0].get_array()
    assert list(labels_of(cells[0])) == list(labels)


def test_other_series_have_no_calendar_and_no_timeline():
    data = noise(6, 10)
    result = sc.kshape_fd(data, 2)
    with pytest.raises(ValueError, match="period="):
        sc.plot.calendar(result)
    with pytest.raises(ValueError, match="window="):
        sc.plot.timeline(result, data)


@pytest.mark.parametrize("stride", [10, 4])
def test_the_timeline_is_the_recording_with_each_sample_in_its_windows_colour(stride):
    at = pd.date_range("2024-01-01", periods=50, freq="min")
    windows = recorded(at, window=10, stride=stride)
    labels = np.arange(len(windows)) % 2
    axes, below = sc.plot.timeline(labels, windows).axes
    [parts] = lines(axes)
    points = np.concatenate([part[:-1] for part in parts] + [parts[-1][-1:]])
    assert_close(points[:, 1], noise(50))
    np.testing.assert_allclose(points[:, 0], mdates.date2num(at), rtol=0, atol=1e-8)
    assert list(labels_of(axes.collections[0].get_color())) == list(labels)
    assert parts[1][0, 1] == noise(50)[(10 + stride) // 2]
    assert [len(bars.get_paths()) for bars in below.collections] == list(np.bincount(labels))


def test_a_gap_stays_open_and_each_recording_has_its_axes():
    data = {f"r{i}": noise(40, seed=i) for i in range(7)}
    windows = sc.as_series(data, window=10)[np.arange(28) != 1]
    figure = sc.plot.timeline([0] * 27, windows)
    assert [axes.get_title("left") for axes in figure.axes[::2]] == list(data)[:6]
    assert "The first 6 of 7 recordings." in texts(figure)
    assert [(part[0, 0], part[-1, 0]) for part in lines(figure.axes[0])[0]] == [
        (0, 9),
        (20, 30),
        (30, 39),
    ]


def test_a_model_cuts_a_new_recording_itself():
    steps = np.arange(400)
    result = sc.kshape_fd(sc.as_series([np.sin(steps / np.where(steps < 200, 8, 1))], window=50), 2)
    axes, _ = sc.plot.timeline(result, [np.sin(steps[:150])]).axes
    assert list(labels_of(axes.collections[0].get_color())) == [result.labels[-1]] * 3


def test_very_many_windows_keep_a_spike_and_a_rare_cluster():
    recording = noise(90_000)
    recording[45_010] = 50
    labels = (np.arange(9000) == 4501).astype(int)
    axes, below = sc.plot.timeline(labels, sc.as_series([recording], window=10)).axes
    [bars] = lines(axes)
    assert len(bars) == 900
    assert np.array(bars)[:, 1, 1].argmax() == 450
    assert np.flatnonzero(below.collections[0].get_array()[2, :, 3]).tolist() == [450]
