"""What the figures hold, and the lazy import of the modules that need an extra."""

import io
import subprocess
import sys
from dataclasses import replace
from functools import partial

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import shapeclust as sc
from conftest import assert_close, noise, planted, ragged, walks
from matplotlib.figure import Figure
from matplotlib.text import Text
from pictures import lines, texts, ticks, without_a_screen  # noqa: F401

ODD = r"$\no{ a_b %$"
X, KINDS = planted(30, 3, 40)
METHODS = [
    sc.kshape_fd, sc.sbd_kmedoids, sc.kernel_kmeans_fd, sc.sbd_spectral, sc.consensus, sc.kmeans,
    sc.hierarchical, partial(sc.consensus, normalize="channel"), partial(sc.kmedoids, metric="gak"),
    partial(sc.kmeans, metric=sc.SoftDTW(normalize="center"), n_init=1),
    partial(sc.kmedoids, metric=sc.MSM(radius=3, normalize="channel", channel_weights=[2, 1])),
]  # fmt: skip


@pytest.mark.parametrize("fit", METHODS)
def test_each_cluster_has_a_panel_with_its_size_and_members(fit):
    data = ragged(planted(30, 3, 40, 2)[0], 0.9)
    result = fit(data, 3)
    for axes, size in zip(sc.plot.clusters(result, data).axes, result.sizes, strict=True):
        assert axes.get_title("right") == f"{size} series"
        assert [len(each) for each in lines(axes)] == [2 * size, 2]
    new = ragged(planted(12, 3, 40, 2)[0], 0.8)
    sizes = np.bincount(result.predict(new), minlength=3)
    figure = sc.plot.clusters(result, new, "data")
    assert [len(lines(axes)[0]) for axes in figure.axes] == list(2 * sizes)
    assert "channel 1" in texts(figure)
    assert len(sc.plot.profiles(result, new).axes[0].collections) == 3 * np.count_nonzero(sizes)
    assert len(sc.plot.silhouettes(result, data).axes[0].patches) == 3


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
        assert axes.texts[0].get_text().startswith(f"centre: series {index}\n")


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
    assert ticks(figure.axes[0].xaxis)["18:00"] == lines(figure.axes[0])[1][0][36, 0]
    caption = f"centre: 007, 2024-07-0{result.medoid_indices[0] + 1}"
    assert {"kwh (z-score)", caption} <= set("\n".join(texts(figure)).splitlines())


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


def every_plot(names):
    at = pd.date_range("2024-01-01", periods=5 * 24, freq="h")
    table = pd.DataFrame(
        {"id": "$a^^$", "at": at, ODD: noise(len(at)), "b": noise(len(at), seed=1)}
    )
    table = pd.concat([table, table.assign(id="$b^^$", b=table[ODD] ** 2)])
    days = sc.as_series(table, id="id", time="at", value=[ODD, "b"], period="1d")
    result, plot = sc.hierarchical(days, 2), sc.plot
    for draw in (
        plot.clusters,
        plot.profiles,
        plot.calendar,
        plot.timeline,
        plot.dendrogram,
        plot.silhouettes,
    ):
        yield partial(draw, result, days, names=names)
    yield partial(plot.alignment, days[[0]], days[[1]], "dtw", names=names)


def test_ids_names_and_column_names_are_plain_text():
    for draw in every_plot(["_$^^$", "b"]):
        assert any("_$^^$" in text for text in texts(draw()))
        with mpl.rc_context({"text.usetex": True}):
            theirs = [text for text in draw().findobj(Text) if "$" in text.get_text()]
        assert not any(text.get_usetex() or text.get_parse_math() for text in theirs)


@pytest.mark.filterwarnings("error")
def test_every_plot_stays_inside_a_callers_figure():
    for draw in [*every_plot(["a", "b"]), partial(sc.plot.k_selection, sc.choose_k(X, [2, 3]))]:
        whole = Figure((16, 7), layout="constrained")
        part = whole.subfigures(1, 2)[1]
        assert draw(figure=part) is part
        whole.savefig(io.BytesIO(), dpi=whole.dpi)
        for box in (axes.get_tightbbox() for axes in part.axes):
            assert part.bbox.contains(*box.p0)
            assert part.bbox.contains(*box.p1)
    assert not plt.get_fignums()
    with pytest.raises(TypeError, match="subfigures"):
        sc.plot.clusters(KINDS, X, figure=whole.axes[0])


def test_clusters_are_named_by_a_list_a_dict_or_their_labels():
    def titles(*arguments, **options):
        return [axes.get_title("left") for axes in sc.plot.clusters(*arguments, X, **options).axes]

    result = sc.kshape_fd(X, 3)
    assert titles(result, names=["a", "b", "c"]) == ["a", "b", "c"]
    assert titles(result, names={1: "b"}) == ["Cluster 0", "b", "Cluster 2"]
    assert titles(np.array(["up", "flat", "down"])[KINDS]) == ["down", "flat", "up"]
    assert titles(np.array([7, -1, 3])[KINDS], names={7: "a"}) == ["Cluster 3", "a"]
    by_id = sc.plot.clusters({"a": "up", "b": "up", "absent": "down"}, {"a": X[0], "b": X[1]})
    assert [axes.get_title("left") for axes in by_id.axes] == ["up"]
    for names, problem in [(["a"], "1 names for 3"), ({3: "a"}, "label 3"), ("abc", "a list")]:
        with pytest.raises((ValueError, TypeError), match=problem):
            titles(result, names=names)


def test_plain_labels_draw_the_series_as_they_are_behind_their_median():
    labels = pd.Series(KINDS, [f"s{i}" for i in range(30)])
    data = dict(zip(labels.index, 5 + 3 * X, strict=True))
    for kind, axes in enumerate(sc.plot.clusters(labels[::-1], data, "data").axes):
        members, [median] = lines(axes)
        assert_close(np.array(members)[..., 1], 5 + 3 * X[kind == KINDS])
        assert_close(median[:, 1], np.median(5 + 3 * X[kind == KINDS], axis=0))


def bumps(at):
    return np.array([100 + 10 * np.exp(-((np.arange(60) - place) ** 2) / 8) for place in at])


def test_the_caption_says_how_far_members_were_moved():
    data = bumps([20, 27, 30, 32, 45])
    result = sc.sbd_kmedoids(data, 1)
    [axes] = sc.plot.clusters(result, data, "data").axes
    assert axes.texts[0].get_text() == "moved: median 3, up to 15 steps"
    assert [line[line[:, 1].argmax(), 0] for line in lines(axes)[0]] == [30] * 5
    [axes] = sc.plot.clusters(result, data, "data", align=False).axes
    assert axes.texts[0].get_text() == ""
    assert_close(np.array(lines(axes)[0])[..., 1], data)


def test_a_metric_that_warps_puts_the_members_peaks_on_the_centres():
    data = bumps([20, 30, 45])
    result = sc.kmedoids(data, 1, "dtw")
    [axes] = sc.plot.clusters(result, data).axes
    members, [centre] = lines(axes)
    assert {line[:, 1].argmax() for line in members} == {centre[:, 1].argmax()}
    assert "warped: median" in axes.texts[0].get_text()


def test_warping_does_not_hide_a_peak_that_the_centre_lacks():
    data = bumps([20, 21, 22, 21])
    data[3, 45] += 3
    result = sc.kmedoids(data, 1, sc.DTW(normalize=None))
    members, _ = lines(sc.plot.clusters(result, data).axes[0])
    assert data[3, 45] in members[3][:, 1]


def test_profiles_are_the_quartiles_of_the_aligned_members():
    data = bumps([20, 27, 30, 32, 45]) * np.array([1, 2, 3, 4, 9])[:, None]
    [axes] = sc.plot.profiles(sc.sbd_kmedoids(data, 1), data).axes
    median, band = axes.collections
    assert_close(median.get_segments()[0][30], [30, 330])
    corners = band.get_paths()[0].vertices
    assert_close(np.unique(corners[corners[:, 0] == 30, 1]), [220, 440])


def test_a_profile_of_unequal_series_ends_where_few_are_left():
    data = [np.full(length, float(length)) for length in (4, 4, 6, 8, 50)]
    [median] = sc.plot.profiles([0] * 5, data).axes[0].collections[0].get_segments()
    assert_close(median[:, 1], [6, 6, 6, 6, 8, 8, 29, 29])


def test_each_channel_has_its_own_scale_in_the_datas_units():
    data = np.stack([np.linspace(0, 1, 11), np.linspace(5000, 3000, 11)], axis=1)[None]
    [axes] = sc.plot.profiles([0], data).axes
    marks = zip(axes.get_yticklabels(minor=True), axes.get_yticks(minor=True), strict=True)
    heights = {label.get_text(): at for label, at in marks}
    first, second = axes.collections[0].get_segments()
    assert_close([first[5, 1], second[5, 1]], [heights["0.5"], heights["4000"]])


def test_many_profiles_bear_their_labels_and_have_colours_of_their_own():
    [axes] = sc.plot.profiles(np.arange(50), walks(50, 30)).axes
    assert len({tuple(each.get_color()[0]) for each in axes.collections}) == 50
    for label, ([line], text) in enumerate(zip(lines(axes), axes.texts, strict=True)):
        assert text.get_text() == str(label)
        assert list(text.get_position()) in line.tolist()


def test_dask_arrays_are_drawn_as_their_values():
    import dask.array as da

    data = planted(1200, 3, 20)[0]
    result = sc.kshape_fd(data, 3, n_init=1)
    lazy = replace(result, labels=da.from_array(result.labels, 500))
    for given in (data, data[::-1], data[:30]):
        figures = sc.plot.clusters(result, given), sc.plot.clusters(lazy, da.from_array(given, 500))
        assert_close(*(lines(figure.axes[0])[0] for figure in figures))


def test_a_large_training_set_is_recognised_and_a_new_one_of_its_size_is_labelled(monkeypatch):
    data, kinds = planted(3000, 3, 20)
    result = sc.kshape_fd(data, 3, n_init=1)
    new = data[np.flatnonzero(kinds == 0).repeat(3)[:3000]]
    expected = [
        f"{size:,} series" if size else "empty"
        for size in np.bincount(result.predict(new), minlength=3)
    ]
    assert [axes.get_title("right") for axes in sc.plot.clusters(result, new).axes] == expected
    asked, predict = [], type(result).predict
    monkeypatch.setattr(
        type(result),
        "predict",
        lambda fit, X, **how: asked.append(len(X)) or predict(fit, X, **how),
    )
    sc.plot.clusters(result, data)
    assert asked == [1000]


def test_what_is_not_a_result_or_has_no_series_is_refused():
    with pytest.raises(TypeError, match=r"\.result_"):
        sc.plot.clusters(sc.estimators.KShape(), X)
    with pytest.raises(ValueError, match="at most 500 clusters"):
        sc.plot.clusters(np.arange(501), noise(501, 4))
    matrix = sc.distance_matrix(X)
    result = sc.hierarchical(matrix, 3, "precomputed")
    for draw in (sc.plot.clusters, sc.plot.profiles, sc.plot.timeline, sc.plot.dendrogram):
        with pytest.raises(ValueError, match="only their distances"):
            draw(result, matrix)
    assert len(sc.plot.dendrogram(result).axes[0].get_yticks()) == 30


@pytest.mark.parametrize("metric", ["sbd", "dtw", "precomputed"])
def test_the_bars_are_the_silhouettes_in_falling_order(metric):
    data = sc.distance_matrix(X) if metric == "precomputed" else X
    result = sc.kmedoids(data, 3, metric)
    values = sc.silhouette(data, result.labels, metric)
    [axes] = sc.plot.silhouettes(result, data).axes
    for label, bars in enumerate(axes.patches):
        assert_close(bars.get_data().values, np.sort(values[result.labels == label])[::-1])
    assert_close(axes.lines[-1].get_xdata()[0], values.mean())


def test_sampled_silhouettes_keep_a_rare_cluster_and_the_mean():
    data, kinds = planted(2400, 2, 16)
    kinds[:3] = 2
    [axes] = sc.plot.silhouettes(kinds, data, metric="euclidean").axes
    assert [len(bars.get_data().values) for bars in axes.patches][2] == 3
    mean = sc.silhouette(data, kinds, "euclidean").mean()
    assert axes.lines[-1].get_xdata()[0] == pytest.approx(mean, abs=0.03)


def test_the_tree_is_scipys_with_each_series_beside_its_id():
    from scipy.cluster.hierarchy import dendrogram

    data = {"flat": np.ones(40), **{f"s{i}": x for i, x in enumerate(X)}}
    result = sc.hierarchical(data, 3)
    tree, traces = sc.plot.dendrogram(result, data).axes
    theirs = dendrogram(result.linkage, no_plot=True)
    assert list(ticks(tree.yaxis)) == [f"s{leaf}" for leaf in theirs["leaves"]]
    expected = np.stack([theirs["dcoord"], (np.array(theirs["icoord"]) - 5) / 10], axis=-1)
    assert_close(
        np.array(tree.collections[0].get_segments()), expected[np.argsort(expected[:, 1, 0])]
    )
    for line, leaf in zip(lines(traces)[0], theirs["leaves"], strict=True):
        assert np.corrcoef(line[:, 1], X[leaf])[0, 1] == pytest.approx(-1)  # Rows count downwards.
    colours = np.unique(traces.collections[0].get_color(), axis=0, return_inverse=True)[1]
    assert len(set(zip(colours.ravel(), result.labels[1:][theirs["leaves"]], strict=True))) == 3
    with pytest.raises(ValueError, match="X has 30 series, not 31"):
        sc.plot.dendrogram(result, X)
    with pytest.raises(ValueError, match="has no tree"):
        sc.plot.dendrogram(sc.kshape_fd(X, 3))


def test_a_large_tree_is_cut_short_at_its_representatives():
    result = sc.hierarchical(X, 3)
    found = ticks(sc.plot.dendrogram(result, max_leaves=2).axes[0].yaxis)
    pairs = zip(result.representatives, result.sizes, strict=True)
    assert set(found) == {f"series {row}  + {size - 1} more" for row, size in pairs}


def test_long_ids_keep_what_tells_them_apart():
    start, end = "/plant/north/line/seven/recordings/of/this/year/", "/vibration_export.csv"
    data = {f"{start}{i:03}{end}": x for i, x in enumerate(X)}
    found = ticks(sc.plot.dendrogram(sc.hierarchical(data, 3)).axes[0].yaxis)
    assert set(found) == {f"…{i:03}{end}" for i in range(30)}


@pytest.mark.parametrize("metric", [sc.DTW(), sc.DTW(2, normalize=None), sc.MSM()])
def test_the_warping_is_the_metrics_path(metric):
    x, y = walks(1, 41)[0], walks(1, 30, seed=3)[0]
    _, after, plane = sc.plot.alignment(x, y, metric).axes
    path = sc.dtw_path(x, y, metric)
    assert_close(plane.lines[-1].get_xydata(), path)
    [first], [second] = lines(after)
    if isinstance(metric, sc.DTW):
        assert_close(np.linalg.norm(first[:, 1] - second[:, 1]), sc.distance(x, y, metric))


@pytest.mark.parametrize("metric", ["euclidean", "soft_dtw", "msm", sc.GAK(2.0)])
def test_an_alignment_states_any_metrics_distance(metric):
    x, y = planted(2, 2, 30, 2)[0]
    assert "channel 1" in texts(sc.plot.alignment(x, y, metric))
    assert (
        sc.plot.alignment(x, y, metric)
        .texts[0]
        .get_text()
        .endswith(f" {sc.distance(x, y, metric):.3g}")
    )
    with pytest.raises(ValueError, match="either metric"):
        sc.plot.alignment(x, y, metric, max_shift=2)


@pytest.mark.parametrize("shared_scale", [False, True])
def test_the_correlation_follows_the_channels_weights(shared_scale):
    x, y = planted(2, 2, 30, 3)[0] * [1, 5, 2]
    metric = sc.SBD(shared_scale=shared_scale, channel_weights=[3, 1, 0])
    curve, mark = (line.get_xydata() for line in sc.plot.alignment(x, y, metric).axes[2].lines[-2:])
    assert_close(curve[curve[:, 1].argmax()], mark[0])
    assert_close(mark[0, 1], 1 - sc.distance(x, y, metric))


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
    assert "Suggested k = 3" in texts(figure)
    last = "It is the last candidate, so try larger ones too."
    assert last not in texts(figure)
    assert last in texts(sc.plot.k_selection(sc.choose_k(X, [2, 3])))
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
