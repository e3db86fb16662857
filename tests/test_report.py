"""`report`, `summary` and `refit`, against their definitions written out with NumPy."""

import pickle
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import shapeclust as sc
from conftest import assert_close, noise, planted, python, ragged, uneven_weights
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linear_sum_assignment
from shapeclust.numbering import matching_numbers
from sklearn.metrics import silhouette_samples

RAW = sc.Euclidean(normalize=None)
METHODS = {
    "k-Shape": sc.kshape_fd,
    "kernel k-means": partial(sc.kernel_kmeans_fd, normalize="series"),
    "kernel k-means with landmarks": partial(sc.kernel_kmeans_fd, n_landmarks=30),
    "SBD k-medoids": sc.sbd_kmedoids,
    "GAK k-medoids": partial(sc.kmedoids, metric="gak"),
    "k-means": partial(sc.kmeans, metric="euclidean"),
    "k-means by channel": partial(sc.kmeans, metric=sc.Euclidean(normalize="channel")),
    "DTW k-means": partial(sc.kmeans, metric=sc.DTW(radius=3), n_init=2),
    "MSM k-medoids on a sample": partial(sc.kmedoids, metric="msm", sample_size=40),
    "soft-DTW hierarchical": partial(sc.hierarchical, metric="soft_dtw"),
    "hierarchical": sc.hierarchical,
    "a cut": lambda X, k: sc.hierarchical(X, 7, "euclidean").cut(k),
    "spectral": sc.sbd_spectral,
    "consensus": sc.consensus,
}
COLUMNS = ["label", "distance", "runner_up", "silhouette", "filled", "unusual"]


def waves(kinds, seed=0):
    """Noisy sine waves, with one more period for each kind."""
    time = np.linspace(0, 2 * np.pi, 32)
    return np.sin(np.outer(np.add(kinds, 1), time)) + 0.15 * noise(len(kinds), 32, seed=seed)


KINDS = np.repeat([0, 1, 2], [40, 30, 12])
X = waves(KINDS)
NEW_KINDS = np.tile([2, 0, 1], 15)
NEW = np.concatenate([waves(NEW_KINDS, seed=1), noise(3, 32)])


@cache
def fitted(name):
    return METHODS[name](X, 3)


@pytest.fixture(params=METHODS)
def result(request):
    return fitted(request.param)


def to_centres(result, series, training=X):
    if hasattr(result, "transform"):
        return result.transform(series)
    return sc.distance_matrix(series, training[result.representatives], result.metric)


def limits(labels, distances):
    def fence(values):
        lower, upper = np.percentile(values, [25, 75])
        return upper + 3 * (upper - lower)

    groups = [distances[labels == j] for j in range(labels.max() + 1)]
    return np.array([fence(own if len(own) >= 20 else distances[labels >= 0]) for own in groups])


def as_arrow(table):
    return table.to_arrow() if isinstance(table, pl.DataFrame) else pa.table(table)


def copies(result, folder):
    result.save(folder / "model.npz")
    return sc.load(folder / "model.npz"), pickle.loads(pickle.dumps(result))


@pytest.mark.parametrize("series", [X, NEW], ids=["training", "new"])
def test_a_report_follows_its_definition(result, series):
    report, labels = result.report(series), result.predict(series)
    table, own = to_centres(result, series), (np.arange(len(series)), labels)
    limit = limits(result.labels, to_centres(result, X)[np.arange(len(X)), result.labels])
    assert list(report) == COLUMNS
    assert_array_equal(report.label, labels)
    assert_close(report.distance, table[own])
    assert_array_equal(report.unusual, table[own] > limit[labels])
    assert_close(report.silhouette, sc.silhouette(series, labels, result.metric))
    assert_allclose(result._limits, limit, atol=1e-7)
    table[own] = np.inf
    assert_array_equal(report.runner_up, table.argmin(axis=1))
    assert not report.filled.any()


def test_noise_is_unusual_also_to_a_copy_of_the_model(result, tmp_path):
    report = result.report(NEW)
    assert report.unusual[-3:].all()
    assert report.unusual[:-3].sum() <= 3
    for copy in copies(result, tmp_path):
        pd.testing.assert_frame_equal(copy.report(NEW, n_threads=1), report, check_exact=True)


def test_a_bar_shows_when_it_is_asked_for(capsys):
    fitted("k-Shape").report(X)
    assert not capsys.readouterr().err
    fitted("k-Shape").report(X, progress=True)
    assert "report: 100%" in capsys.readouterr().err


def test_a_summary_follows_its_definition(result):
    series = NEW * np.linspace(1, 1.2, len(NEW))[:, None] + 0.1
    summary, report = result.summary(series), result.report(series)
    report = report.assign(level=series.mean(axis=1), amplitude=series.std(axis=1))
    clusters = report.groupby("label")
    names = ["label", "size", "share", "silhouette", "typical", "level", "amplitude"]
    assert list(summary) == names + ["shift"] * isinstance(result.metric, sc.SBD)
    assert_array_equal(summary["size"], clusters.size())
    assert_close(summary.share, clusters.size() / len(series))
    assert_close(summary.silhouette, clusters.silhouette.mean())
    assert_array_equal(summary.typical, clusters.distance.idxmin())
    assert_close(summary[["level", "amplitude"]], clusters[["level", "amplitude"]].median())


@pytest.mark.parametrize("method", [sc.kshape_fd, sc.sbd_kmedoids, sc.hierarchical])
def test_a_summary_of_ragged_channels_has_the_size_of_the_shifts(method):
    series = ragged(planted(45, 3, 60, 2)[0] * [1, 1e200] + [7, 0], shortest=0.8)
    result = method(series, 3)
    summary = result.summary(series)
    for j in range(3):
        rows = np.flatnonzero(result.labels == j)
        if hasattr(result, "shifts"):
            shifts = result.shifts[rows]
        else:
            shifts = [sc.sbd(series[result.representatives[j]], series[i]).shift for i in rows]
        assert summary["shift"][j] == np.median(np.abs(shifts))
        assert_close(summary.level_0[j], np.median([series[i][:, 0].mean() for i in rows]))
        deviations = [(series[i][:, 1] / 1e200).std() for i in rows]
        assert_close(summary.amplitude_1[j] / 1e200, np.median(deviations))


@pytest.mark.parametrize("name", ["k-Shape", "SBD k-medoids", "k-means", "a cut", "consensus"])
def test_a_constant_series_is_in_no_cluster(name):
    series = np.concatenate([np.ones((1, 32)), X])
    result = METHODS[name](series, 3)
    row = result.report(series).iloc[0]
    assert (row.label, row.runner_up, row.unusual) == (-1, -1, False)
    assert np.isnan([row.distance, row.silhouette]).all()
    assert_allclose(
        result._limits, fitted(name)._limits[fitted(name).predict(X)[first(result) - 1]]
    )
    assert_close(result.summary(series).share, result.sizes / len(X))
    assert result.summary(series[:1])["size"].tolist() == [0, 0, 0]
    assert result.refit(series).labels[0] == -1


def first(result):
    return np.unique(result.labels[1:], return_index=True)[1] + 1


@pytest.mark.parametrize("name", METHODS)
def test_one_cluster_has_no_runner_up(name):
    result = METHODS[name](X, 1)
    report = result.report(X)
    assert set(report.runner_up) == {-1}
    assert report.silhouette.isna().all()
    assert result.summary(X).share.tolist() == [1]


@pytest.mark.filterwarnings("ignore:Found . of the")
@pytest.mark.parametrize("name", ["k-Shape", "SBD k-medoids", "k-means", "spectral", "consensus"])
def test_copies_are_not_unusual_and_an_empty_cluster_is_no_runner_up(name):
    series = X[[0, 50] * 25] * np.linspace(1, 9, 50)[:, None]
    result = METHODS[name](series, 3)
    report, summary = result.report(series), result.summary(series)
    assert not report.unusual.any()
    assert (result.sizes[report.runner_up] > 0).all()
    assert_array_equal(summary["size"], result.sizes)
    assert_array_equal(summary.typical.isna(), result.sizes == 0)
    assert_array_equal(summary.level.isna(), result.sizes == 0)
    assert_array_equal(result.refit(X[[50, 0] * 5]).labels[:2], result.predict(X[[50, 0]]))


def test_weights_count_in_the_limit_as_copies_do():
    series, weights = waves(np.zeros(400)), np.arange(400) % 4
    series[weights == 0] += noise(100, 32)
    series[weights == 3] += 0.2 * noise(100, 32)
    result = sc.kshape_fd(series, 1, sample_weight=weights)
    repeated = np.repeat(result.distances, weights)
    assert_allclose(result._limits, limits(np.zeros(600, int), repeated), rtol=0.02)
    assert result.report(series).unusual[weights == 0].mean() > 0.9


@pytest.mark.parametrize("linkage", ["ward", "single", "average"])
def test_every_cut_of_a_precomputed_tree_has_its_own_limits(linkage, tmp_path):
    matrix = sc.distance_matrix(X)
    for tree in copies(sc.hierarchical(matrix, 2, "precomputed", linkage), tmp_path):
        for k in (1, 2, 3, 9, 40, len(X)):
            cut = tree.cut(k)
            distances = matrix[np.arange(len(X)), cut.representatives[cut.labels]]
            assert_allclose(cut._limits, limits(cut.labels, distances), atol=1e-12)


@pytest.mark.parametrize("metric", [RAW, "precomputed"], ids=str)
def test_a_cut_that_parts_copies_reports_its_own_labels(metric):
    series = X[[0, 0, 0, 50]]
    given = series if metric == RAW else sc.distance_matrix(series, None, RAW)
    assert sc.hierarchical(given, 4, metric).report(given).label.tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("method", [sc.kmedoids, sc.hierarchical])
@pytest.mark.parametrize("k", [3, 30])
def test_a_precomputed_fit_reports_from_distances_alone(method, k):
    matrix, to_training = sc.distance_matrix(X, None, RAW), sc.distance_matrix(NEW, X, RAW)
    result, direct = method(matrix, k, "precomputed"), method(X, k, RAW)
    pd.testing.assert_frame_equal(result.report(matrix), direct.report(X))
    assert_close(result.report(matrix[:8:-2]).silhouette, direct.report(X).silhouette[:8:-2])
    report = result.report(to_training)
    assert report.drop(columns="silhouette").equals(direct.report(NEW).drop(columns="silhouette"))
    with_first = sc.distance_matrix([*X, NEW[0]], None, RAW)
    expected = silhouette_samples(
        with_first, [*result.labels, report.label[0]], metric="precomputed"
    )
    assert_close(report.silhouette[0], expected[-1])
    for call in (result.summary, result.refit):
        with pytest.raises(ValueError, match=r"needs series.*precomputed"):
            call(matrix)


@pytest.mark.parametrize("name", ["kshape", "kmedoids", "kernel_kmeans", "spectral"])
def test_a_model_of_format_1_leaves_blank_what_it_lacks(name):
    result = sc.load(Path(__file__).parent / "data" / f"format1_{name}.npz")
    series = np.array([np.tile([-1.0, 1.0], 6), np.linspace(-1, 1, 12)] * 6) + 0.01 * noise(12, 12)
    columns = {"id": np.arange(12), **{f"t{i}": series[:, i] for i in range(12)}}
    for make in (pd.DataFrame, pl.DataFrame, pa.table):
        unusual = as_arrow(result.report(sc.as_series(make(columns), id="id")))["unusual"]
        assert (unusual.type, unusual.null_count) == (pa.bool_(), 12 * (name == "spectral"))
    assert result.summary(series)["size"].tolist() == [6, 6]
    assert_array_equal(result.refit(series).labels, result.predict(series))
    assert result.refit(series).report(series).unusual.notna().all()


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("ids", [["meter"], ["site", "meter"]])
def test_tables_come_back_in_their_library_with_ids_and_channel_names(make, ids):
    def table(rows):
        meters = np.repeat(rows, 32)
        columns = {"site": [f"s{i % 2}" for i in meters], "meter": meters + 100}
        columns |= {"t": np.tile(np.arange(32), len(rows)), "kw": X[rows].ravel() + 50}
        columns["volt"] = 3 * X[rows].ravel()
        return make({name: np.delete(column, [5, 6]) for name, column in columns.items()})

    everything, some = table(np.arange(len(X))), table(np.arange(60))
    series = sc.as_series(everything, id=ids, time="t", value=["kw", "volt"], gaps="interpolate")
    result = sc.sbd_kmedoids(series, 3)
    report, summary = result.report(some), result.summary(some)
    assert type(report) is type(summary) is type(some)
    report = as_arrow(report)
    assert report.column_names == ids + COLUMNS
    assert {row["meter"]: row["filled"] for row in report.to_pylist() if row["filled"]} == {
        100: 2 / 32
    }
    summary = as_arrow(summary)
    typical = ["typical_site", "typical_meter"] if len(ids) > 1 else ["typical"]
    assert summary.column_names[4:] == [
        *typical, "level_kw", "amplitude_kw", "level_volt", "amplitude_volt", "shift",
    ]  # fmt: skip
    keys = [tuple(row.values()) for row in summary.select(typical).to_pylist()]
    medoid = series.ids[result.medoid_indices[result.predict(some)[0]]]
    assert keys[result.predict(some)[0]] == (medoid if len(ids) > 1 else (medoid,))
    assert keys[result.labels[-1]] == (None,) * len(ids)
    assert_array_equal(result.refit(everything).predict(some), result.predict(some))


@cache
def many():
    series, _ = sc.datasets.make_cbf(2400)
    return series[:, ::4] * np.exp(noise(2400, 1))


@pytest.mark.parametrize("metric", [sc.SBD(), sc.Euclidean(), RAW, sc.DTW(radius=2)], ids=repr)
def test_the_silhouettes_of_a_large_set_are_near_the_exact_ones(metric):
    series = np.concatenate([many(), np.ones((1, 32))])
    report = sc.kmedoids(series[:300], 5, metric).report(series)
    exact = sc.silhouette(series, report.label, metric)
    assert_array_equal(report.silhouette.isna(), np.isnan(exact))
    errors = np.abs(report.silhouette - exact)
    assert errors.mean() < 0.03
    assert errors.quantile(0.99) < 0.2


@pytest.mark.parametrize("wild", [1e37, 1e200])
def test_wild_series_leave_the_silhouettes_of_other_clusters_alone(wild):
    series = many().copy()
    series[:3] = wild * (1 + 0.01 * noise(3, 32))
    report = sc.kmedoids(series[:300], 4, RAW).report(series)
    errors = np.abs(report.silhouette - sc.silhouette(series, report.label, RAW))
    assert errors.max(skipna=False) < 0.15
    assert errors.mean() < 0.03


def test_hundreds_of_clusters_need_no_landmarks(monkeypatch):
    monkeypatch.setattr("shapeclust.reports.silhouettes._MOST_EXACT", 100)
    rng = np.random.default_rng(0)
    points = rng.normal(size=(320, 6))[np.arange(4000) % 320] + 0.1 * rng.normal(size=(4000, 6))
    report = sc.kmeans(points, 320, RAW, init=points[:320], max_iter=2).report(points)
    assert np.abs(report.silhouette - silhouette_samples(points, report.label)).mean() < 0.03


def test_input_that_comes_in_blocks_gives_the_same_tables():
    import dask.array as da

    series = (np.tile(many(), (56, 1)) * 100).clip(-9999, 9999).astype(np.int16)
    result, lazy = sc.kshape_fd(series[:200], 3), da.from_array(series, chunks=(70_000, 20))
    report = result.report(series.astype(float))
    for other in (series, lazy):
        pd.testing.assert_frame_equal(result.report(other), report, atol=1e-12, rtol=0)
    pd.testing.assert_frame_equal(result.summary(series[:20_000]), result.summary(lazy[:20_000]))


def test_a_dask_fit_reports_and_refits():
    import dask.array as da
    from distributed import Client

    with Client(n_workers=1, host="127.0.0.1", dashboard_address=None):
        weights = da.from_array(uneven_weights(len(X)))
        result = sc.dask.kshape_fd(
            da.from_array(X, chunks=30), 3, init=X[[0, 50, 80]], sample_weight=weights
        )
        again = result.refit(da.from_array(NEW[:-3], chunks=20))
    assert isinstance(again.labels, da.Array)
    assert_array_equal(np.asarray(again.labels), result.predict(NEW[:-3]))
    assert_close(again.centroids, result.refit(NEW[:-3]).centroids, atol=1e-6)
    assert b"dask" not in pickle.dumps(result)
    report = result.report(NEW)
    assert report.unusual[-3:].all()
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(result)).report(NEW), report)


@pytest.mark.parametrize("order", [[2, 0, 1], [1, 2, 0], [2, 1, 0]])
def test_a_refit_is_numbered_as_the_fit_was(result, order, tmp_path):
    series = waves(np.repeat(order, 14), seed=3)
    again = result.refit(series)
    assert (type(again), again.params["seed"]) == (type(result), result.params["seed"])
    assert_array_equal(again.labels, result.predict(series))
    for copy in (again, *copies(again, tmp_path)):
        assert_array_equal(copy.predict(series), again.labels)
        assert_array_equal(copy.predict(X), result.labels)
        assert_array_equal(copy.refit(X).labels, result.labels)
        assert_close(copy.report(series).distance, to_centres(again, series, series).min(axis=1))


@pytest.mark.filterwarnings("ignore:Found . of the")
def test_a_refit_keeps_the_numbers_of_the_clusters_that_remain(result):
    series = waves(np.repeat([2, 0], 20), seed=4)
    again, old = result.refit(series), result.predict(series)
    assert len(again.sizes) == 3
    for members in (slice(20), slice(20, 40)):
        assert old[members][0] in again.labels[members]


def test_a_refit_has_limits_of_its_own(result):
    series = waves(np.repeat([2, 1, 0], [22, 30, 26]), seed=5)
    again = result.refit(series)
    assert_allclose(again._limits, limits(again.labels, again.report(series).distance), atol=1e-7)


def test_a_refit_takes_new_weights_or_none():
    result = sc.kshape_fd(X, 3, sample_weight=uneven_weights(len(X)), max_shift=2)
    again, weights = result.refit(X), uneven_weights(len(X), seed=1)
    assert (again.params["sample_weight"], again.metric) == (None, sc.SBD(max_shift=2))
    expected = sc.kshape_fd(X, 3, init=result.centroids, sample_weight=weights, max_shift=2)
    assert_array_equal(result.refit(X, sample_weight=weights).centroids, expected.centroids)
    with pytest.raises(TypeError, match="takes no weights"):
        fitted("consensus").refit(X, sample_weight=weights)
    with pytest.raises(ValueError, match=r"^X has 2 channel"):
        result.refit(noise(9, 32, 2))


def test_a_refit_moves_its_centroids_to_the_scales_of_the_new_data():
    levels = np.repeat([0.0, 10, 20], 10)[:, None] + 0.1 * noise(30, 4)
    result = sc.kmeans(levels, 3, sc.Euclidean(normalize="channel", channel_weights=[2]))
    mostly_high = np.concatenate([levels, np.tile(levels[20:], (40, 1))])
    again = result.refit(mostly_high)
    assert_close(again.metric.scales[0], [mostly_high.mean(), mostly_high.std()])
    assert_array_equal(again.labels[:30], result.labels)


def test_a_refit_of_k_medoids_stays_with_the_old_medoids_if_none_are_better():
    """The corners of a square split as well by height as by width, whatever the seed prefers."""
    corners = np.repeat([[0.0, 0], [0, 1], [1, 0], [1, 1]], 3, axis=0)
    middles = [[0, 0.5], [1, 0.5], [0.5, 0], [0.5, 1]]
    for old in (middles[:2], middles[2:], middles[:1:-1]):
        points = np.concatenate([corners, np.repeat(middles, 3, axis=0)])
        result = sc.kmedoids(old, 2, RAW)
        assert_array_equal(result.refit(points).medoids, result.medoids)


def test_a_refitted_tree_keeps_its_numbers_when_it_is_cut_again(tmp_path):
    tree = sc.hierarchical([[0], [1], [10], [11], [20], [21]], None, RAW, "single", distance=3)
    fewer, more = tree.refit([[21], [22], [1], [2]]), tree.refit([[40], [20], [21], [10], [0]])
    assert (fewer.labels.tolist(), fewer.sizes.tolist()) == ([2, 2, 0, 0], [2, 0, 2])
    assert more.labels.tolist() == [3, 2, 2, 1, 0]
    assert fewer.cut(2).labels.tolist() == [0, 0, 1, 1]
    for copy in copies(fewer, tmp_path):
        assert_array_equal(copy.cut(1).cut(distance=3).labels, fewer.labels)
    for copy in copies(more.cut(2), tmp_path):
        assert_array_equal(copy.cut(4).labels, more.labels)
        assert_array_equal(copy.cut(4).representatives, more.representatives)


@pytest.mark.parametrize("k", [1, 2, 5, 30])
def test_matching_keeps_as_many_labels_as_scipy_can(k):
    for new, old in np.random.default_rng(k).integers(-1, k, (20, 2, 12 * k)):
        numbers, shared = matching_numbers(new, old, k), np.zeros((k + 1, k + 1))
        np.add.at(shared, (new, old), 1)
        best = shared[linear_sum_assignment(shared[:k, :k], maximize=True)].sum()
        assert (sorted(numbers), shared[np.arange(k), numbers].sum()) == (list(range(k)), best)


def test_a_refit_needs_no_extra():
    script = """
        import sys, shapeclust as sc
        X, _ = sc.datasets.make_cbf(45)
        for method in (sc.consensus, sc.kmedoids):
            method(X, 3).refit(X[::-1])
        print({"scipy", "sklearn", "pandas"} & set(sys.modules))
    """
    assert python(script) == ["set()"]
