"""What the figures hold, and the lazy import of the modules that need an extra."""

import subprocess
import sys
from dataclasses import replace

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import shapeclust as sc
from conftest import assert_close, noise, planted, ragged, walks
from matplotlib.text import Text

X, KINDS = planted(30, 3, 40)
METHODS = [sc.kshape_fd, sc.sbd_kmedoids, sc.kernel_kmeans_fd, sc.sbd_spectral]


@pytest.fixture(autouse=True)
def without_a_screen():
    mpl.use("agg")
    yield
    plt.close("all")


def lines(axes):
    """The members of a panel and then, if it has one, its centre: each as `(step, value)` rows."""
    return [collection.get_segments() for collection in axes.collections]


def texts(figure):
    figure.canvas.draw()
    return [text.get_text() for text in figure.findobj(Text)]


@pytest.mark.parametrize("fit", METHODS)
def test_each_cluster_has_a_panel_with_its_size_and_members(fit):
    data = ragged(planted(30, 3, 40, 2)[0], 0.9)
    result = fit(data, 3)
    figure = sc.plot.clusters(result, data)
    for axes, size in zip(figure.axes, result.sizes, strict=True):
        assert axes.get_title("right") == f"{size} series"
        centre = [] if fit is sc.kernel_kmeans_fd else [2]
        assert [len(each) for each in lines(axes)] == [2 * size, *centre]
    assert "channel 1" in texts(figure)


@pytest.mark.parametrize("options", [{}, {"max_shift": 2}, {"circular": True}])
def test_members_lie_where_align_puts_them(options):
    result = sc.kshape_fd(X, 3, **options)
    aligned = result.align(sc.z_normalize(X))
    for cluster, axes in enumerate(sc.plot.clusters(result, X).axes):
        members, [centre] = lines(axes)
        assert_close(centre[:, 1], result.centroids[cluster])
        for line, row in zip(members, aligned[result.labels == cluster], strict=True):
            inside = line[(line[:, 0] >= 0) & (line[:, 0] < 40)]
            assert_close(inside[:, 1], row[inside[:, 0].astype(int)])


def test_a_spectral_clusters_centre_is_its_representative():
    result = sc.sbd_spectral(X, 3)
    for axes, index in zip(sc.plot.clusters(result, X).axes, result.representatives, strict=True):
        assert_close(lines(axes)[1][0][:, 1], sc.z_normalize(X)[index])
        assert axes.texts[0].get_text() == f"centre: series {index}"


@pytest.mark.parametrize("fit", [sc.kshape_fd, sc.sbd_kmedoids])
def test_one_long_series_neither_squeezes_the_panel_nor_is_distorted(fit):
    short = planted(29, 1, 40)[0]
    long = np.tile(short[0], 200)
    [axes] = sc.plot.clusters(fit([*short, long], 1, max_shift=4), [*short, long]).axes
    members, [centre] = lines(axes)
    assert 35 < axes.get_xlim()[1] < 50
    assert centre[:, 1].std() == pytest.approx(1)
    assert np.all(np.diff(members[-1][:, 0]) == 1)
    assert np.isin(members[-1][:, 1], sc.z_normalize([long])).all()


def test_days_are_drawn_by_the_clock_and_named_by_their_date():
    at = pd.date_range("2024-07-01", periods=3 * 48, freq="30min", tz="Europe/London")
    table = pd.DataFrame({"meter": "007", "at": at, "kwh": noise(len(at))})
    days = sc.as_series(table, id="meter", time="at", value="kwh", period="1d")
    result = sc.sbd_kmedoids(days, 1)
    figure = sc.plot.clusters(result, days)
    assert list(figure.axes[0].get_xticks()) == [0, 12, 24, 36]
    caption = f"centre: 007, 2024-07-0{result.medoid_indices[0] + 1}"
    assert {"18:00", "kwh (z-score)", caption} <= set(texts(figure))


def test_what_is_drawn_is_bounded_and_keeps_the_extremes():
    data = noise(30, 5000)
    data[:, 1234] = 50
    [axes] = sc.plot.clusters(sc.kshape_fd(data, 1, n_init=1), data, max_members=4).axes
    members, _ = lines(axes)
    assert [len(line) for line in members] == [600] * 4
    assert min(line[:, 1].max() for line in members) > 30


@pytest.mark.filterwarnings("ignore:Found . of the . clusters")
@pytest.mark.parametrize("fit", [sc.kshape_fd, sc.sbd_kmedoids, sc.sbd_spectral])
@pytest.mark.parametrize("n_shaped", [0, 2])
def test_constant_series_and_empty_clusters_are_told(fit, n_shaped):
    data = [*X[:n_shaped], *np.ones((4, 40))]
    found = texts(sc.plot.clusters(fit(data, 3), data))
    assert f"{4 + n_shaped} series in 3 clusters, 4 constant left out" in found
    assert found.count("empty") == 3 - n_shaped


def test_ids_and_column_names_are_plain_text():
    name = r"$\nonsense{ a_b %$"
    data = {f"${i}^^$": pd.DataFrame({name: x, "b": -x}) for i, x in enumerate(X)}
    result = sc.sbd_kmedoids(data, 3)
    assert name in texts(sc.plot.clusters(result, data))
    assert name in texts(sc.plot.alignment(*list(data.values())[:2]))
    with mpl.rc_context({"text.usetex": True}):
        figure = sc.plot.clusters(result, data)
    theirs = [text for text in figure.findobj(Text) if "^^" in (s := text.get_text()) or s == name]
    assert len(theirs) >= 4
    assert not any(text.get_usetex() for text in theirs)


def test_dask_arrays_are_drawn_as_their_values():
    import dask.array as da

    result = sc.kshape_fd(X, 3)
    lazy = replace(result, labels=da.from_array(result.labels, 7))
    figures = sc.plot.clusters(result, X), sc.plot.clusters(lazy, da.from_array(X, 7))
    assert_close(*(lines(figure.axes[0])[0] for figure in figures))


def test_other_series_than_those_of_the_fit_are_refused():
    data = dict(enumerate(X))
    result = sc.kshape_fd(data, 3)
    with pytest.raises(ValueError, match="X has 29 series, not 30"):
        sc.plot.clusters(result, X[1:])
    with pytest.raises(ValueError, match="series 29 in place of 0"):
        sc.plot.clusters(result, dict(reversed(data.items())))
    with pytest.raises(TypeError, match=r"\.result_"):
        sc.plot.clusters(sc.estimators.KShape(), X)


@pytest.mark.parametrize(
    ("length", "options"),
    [(30, {}), (41, {"max_shift": 2}), (41, {"circular": True}), (41, {"max_shift": 10**30})],
)
def test_the_marked_alignment_is_the_best_allowed_point_of_the_curve(length, options):
    x, y = walks(1, 41)[0], walks(1, length, seed=3)[0]
    distance, shift = sc.sbd(x, y, **options)
    before, after, correlation = sc.plot.alignment(x, y, **options).axes
    curve, mark = (line.get_xydata() for line in correlation.lines[-2:])
    allowed = curve[np.abs(curve[:, 0]) <= options.get("max_shift", 99)]
    assert_close(mark[0], [shift, 1 - distance])
    assert_close(allowed[allowed[:, 1].argmax()], mark[0])
    [fixed], [moved] = lines(after)
    _, mine, theirs = np.intersect1d(fixed[:, 0], moved[:, 0], return_indices=True)
    assert_close(fixed[mine, 1] @ moved[theirs, 1] / np.sqrt(41 * length), 1 - distance)
    assert_close(lines(before)[1][0][:, 1], sc.z_normalize([y])[0])


def test_the_curves_for_choosing_k_are_those_that_exist():
    choice = sc.choose_k(X, range(1, 6))
    figure = sc.plot.k_selection(choice)
    scores = [choice.silhouette, choice.stability, choice.inertia]
    np.testing.assert_array_equal([axes.lines[0].get_ydata() for axes in figure.axes], scores)
    assert "Best silhouette at k = 3" in texts(figure)
    bare = sc.plot.k_selection(sc.choose_k(X, [1], sc.sbd_spectral, n_fits=1))
    assert len(bare.axes) == 1
    assert "No k has a silhouette" in texts(bare)


def test_pyplot_can_show_a_figure_but_does_not_by_itself(monkeypatch):
    monkeypatch.setattr(mpl.backend_bases.FigureManagerBase, "show", pytest.fail)
    assert plt.fignum_exists(sc.plot.alignment(X[0], X[1]).number)


def test_extras_are_imported_on_first_use_and_named_if_missing():
    script = """
import sys, shapeclust as sc
heavy = {"scipy", "sklearn", "matplotlib", "dask", "narwhals", "pandas", "tqdm"}
assert not heavy & set(sys.modules)
sys.modules.update(dict.fromkeys(heavy))
sc.choose_k(sc.datasets.make_cbf(9, seed=0)[0], [2])
for name in ("plot", "estimators", "dask"):
    try:
        getattr(sc, name)
    except ImportError as error:
        print(str(error).split()[-1])
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout.split() == ['".[plot]"', '".[sklearn]"', '".[dask]"']
