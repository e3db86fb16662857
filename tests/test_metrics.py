"""Metrics as values, and the calls that take any of them."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import reference
import shapeclust as sc
from conftest import assert_close, noise, planted, ragged, uneven_weights, walks
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score, silhouette_samples

X = walks(70, 19, 3) * [1, 40, 0.01] + [5, -300, 0]
NORMALIZE = ["series", "channel", "center", None]
METRICS = [
    sc.SBD(max_shift=4),
    sc.Euclidean(),
    sc.Euclidean(normalize="channel"),
    sc.GAK(normalize="series"),
]


def scaled(values, normalize, weights=None, training=X):
    centred = values - values.mean(axis=1, keepdims=True)
    by_rule = {
        "series": centred / values.std(axis=1, keepdims=True),
        "channel": (values - training.mean(axis=(0, 1))) / training.std(axis=(0, 1)),
        "center": centred,
        None: values,
    }
    return by_rule[normalize] * (weights or 1)


def flat(values):
    return values.reshape(len(values), -1)


@pytest.mark.parametrize("weights", [None, (2, 0, 0.5)])
@pytest.mark.parametrize("normalize", NORMALIZE)
def test_euclidean_and_gak_follow_their_definitions(normalize, weights):
    options, values = (
        {"normalize": normalize, "channel_weights": weights},
        scaled(X, normalize, weights),
    )
    found = sc.distance_matrix(X, metric=sc.Euclidean(**options))
    assert_close(found, cdist(flat(values), flat(values)))
    assert_array_equal(found, found.T)
    sigma = sc.sigma_gak(values)
    squares = sc.distance_matrix(X, metric=sc.GAK(**options))[:6, :9] ** 2
    assert_close(squares, 2 - 2 * reference.gak_gram(values[:6], values[:9], sigma), atol=1e-8)


@pytest.mark.parametrize("shared_scale", [False, True])
def test_sbd_weighs_its_channels(shared_scale):
    weights = (3, 0.1, 0)
    x, y = sc.z_normalize(X[:2, :, :2], shared_scale=shared_scale) * weights[:2]
    curve = sum(np.correlate(a, b, "full") for a, b in zip(x.T, y.T, strict=True))
    found = sc.distance(X[0], X[1], sc.SBD(shared_scale=shared_scale, channel_weights=weights))
    assert_close(found, 1 - curve.max() / np.linalg.norm(x) / np.linalg.norm(y))


@pytest.mark.parametrize("scale", [1e-250, 1e-160, 1e160, 1e250])
@pytest.mark.parametrize("normalize", NORMALIZE)
def test_the_euclidean_distance_holds_at_any_scale(normalize, scale):
    metric, unit = sc.Euclidean(normalize=normalize), scale if normalize in ("center", None) else 1
    assert_allclose(
        sc.distance_matrix(X * scale, metric=metric) / unit, sc.distance_matrix(X, metric=metric)
    )


@pytest.mark.parametrize("offset", [0, 30, 1e9])
def test_long_series_keep_their_digits_and_their_bits_in_any_company(offset):
    series = offset + np.vstack([walks(150, 300), walks(40, 300) + 1e-4 * noise(40, 300)])
    metric = sc.Euclidean(normalize=None)
    found = sc.distance_matrix(series, metric=metric)
    assert_allclose(found, cdist(series, series), rtol=1e-12)
    assert_array_equal(sc.distance_matrix(series[145:], series[:7], metric), found[145:, :7])


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_large_set_is_scaled_as_a_small_one_is(dtype):
    series = walks(45, 12_003).astype(dtype)
    found, standard = sc.distance_matrix(series, metric="euclidean"), sc.z_normalize(series)
    assert_allclose(found, cdist(standard, standard), rtol=1e-12)
    assert_array_equal(sc.distance_matrix(series[:9], series, "euclidean"), found[:9])
    assert_array_equal(sc.distance_matrix(series, series[:9], "euclidean"), found[:, :9])


@pytest.mark.parametrize(
    "metric", ["sbd", sc.SBD(max_shift=2), "euclidean", sc.Euclidean(normalize="center")], ids=repr
)
def test_a_short_pair_of_arrays_has_the_distance_and_the_errors_of_any_other(metric):
    x, y = walks(2, 150)
    for first in (x, np.ones(150)):
        assert sc.distance(first, y, metric) == sc.distance(first.tolist(), y.tolist(), metric)
    with pytest.raises(ValueError, match="x"):
        sc.distance(np.where(np.arange(150) == 7, np.nan, x), y, metric)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("place", [(299, 3), (3, 299), (130, 129), (127, 128)])
def test_one_asymmetric_entry_is_found_anywhere_in_a_large_matrix(place, dtype):
    matrix = sc.distance_matrix(walks(300, 8), metric="euclidean").astype(dtype)
    sc.neighbors(matrix, 1, metric="precomputed")
    matrix[place] += 1
    with pytest.raises(ValueError, match=rf"symmetric.*\[{place[0]}, {place[1]}\]"):
        sc.neighbors(matrix, 1, metric="precomputed")


def test_close_series_far_from_zero_keep_their_digits():
    assert sc.distance([1e9, 1e9], [1e9 + 3, 1e9 + 4], sc.Euclidean(normalize=None)) == 5
    assert sc.distance([99, 101], [-3, 3], sc.Euclidean(normalize="center")) == pytest.approx(
        8**0.5
    )


def test_what_is_learnt_comes_from_the_set_and_never_from_the_queries():
    metric, queries = sc.Euclidean(normalize="channel"), 7 * X[:5] + 1
    expected = cdist(flat(scaled(queries, "channel")), flat(scaled(X, "channel")))
    assert_close(sc.neighbors(X, 1, queries, metric).distances[:, 0], expected.min(axis=1))
    assert_close(sc.distance_matrix(queries, X, metric.fitted(X)), expected)
    result = sc.kmedoids(X, 3, metric)
    assert_close(result.transform(queries), expected[:, result.medoid_indices])


@pytest.mark.parametrize("metric", [sc.Euclidean(normalize="channel"), "gak", sc.GAK(3.0)])
def test_two_sets_cannot_say_which_to_learn_from(metric):
    with pytest.raises(ValueError, match=r"fitted\(training_series\)"):
        sc.distance_matrix(X[:, :10] if metric == sc.GAK(3.0) else X, X, metric)


def test_a_series_of_weight_zero_teaches_a_metric_nothing():
    metric, wild = sc.GAK(normalize="channel"), [*X, 1e6 * noise(500, 3)]
    learnt = metric.fitted(wild, sample_weight=[1] * len(X) + [0])
    assert (learnt.length, learnt.sigma) == (19, pytest.approx(metric.fitted(X).sigma))


def test_gak_stretches_unequal_series():
    series = ragged(walks(20, 30))
    expected = sc.distance_matrix(reference.stretched(series), metric="gak")
    assert_close(sc.distance_matrix(series, metric="gak"), expected, atol=1e-7)


@pytest.mark.parametrize("metric", METRICS, ids=repr)
def test_neighbours_and_silhouettes_follow_the_matrix(metric):
    matrix, labels = sc.distance_matrix(X, metric=metric), np.arange(70) % 4
    order = np.argsort(matrix + np.diag(np.full(70, np.inf)), axis=1, kind="stable")[:, :5]
    expected = silhouette_samples(matrix, labels, metric="precomputed")
    for data, by in [(X, metric), (matrix, "precomputed")]:
        distances, indices = sc.neighbors(data, 5, metric=by)
        assert_array_equal(indices, order)
        assert_close(distances, np.take_along_axis(matrix, order, 1))
        assert_close(sc.silhouette(data, labels, by), expected)


def test_neighbours_have_ids_and_still_unpack_as_a_pair():
    found = sc.sbd_neighbors({f"s{i}": x for i, x in enumerate(X)}, 2)
    _, indices = pickle.loads(pickle.dumps(found))
    assert found.ids.tolist() == [[f"s{i}" for i in row] for row in indices]
    assert sc.neighbors(X, 2).ids is None


def test_silhouettes_of_lone_unlabelled_and_named_series():
    points = np.array([[0.0], [2], [50], [12], [7]])
    labels = pd.Series(["a", "a", "b"], index=[0, 1, 3])
    metric = sc.Euclidean(normalize=None)
    assert_close(sc.silhouette(points[[0, 1, 3]], labels, metric), [10 / 12, 8 / 10, 0])
    assert_array_equal(
        sc.silhouette(points, [4, 4, -1, 9, -1], metric), [10 / 12, 8 / 10, np.nan, 0, np.nan]
    )
    by_id = {"c": 1, "b": 0, "a": 0}
    assert_close(
        sc.silhouette({"a": [0], "b": [2], "c": [12]}, by_id, metric), [10 / 12, 8 / 10, 0]
    )
    for wrong in ([0, 1], [0, 0, np.nan, 1, 1], [None, "a", "a", "b", "b"]):
        with pytest.raises(ValueError, match="labels"):
            sc.silhouette(points, wrong, metric)


def test_a_sampled_silhouette_is_close_and_sees_a_rare_cluster():
    series, kinds = planted(1200, 3, 24, level=0.3)
    kept = (kinds < 2) | (np.arange(1200) < 12)
    exact = sc.silhouette(series[kept], kinds[kept])
    assert_close(sc.silhouette(series[kept], kinds[kept], sample_size=200), exact, atol=0.08)


@pytest.mark.parametrize("sample_size", [None, 30])
@pytest.mark.parametrize("metric", METRICS, ids=repr)
def test_kmedoids_on_a_metric_is_kmedoids_on_its_matrix(metric, sample_size):
    options = {"sample_size": sample_size, "sample_weight": uneven_weights(70)}
    result = sc.kmedoids(X, 4, metric, **options)
    matrix = sc.distance_matrix(X, metric=result.metric)
    given = sc.kmedoids(matrix, 4, "precomputed", **options)
    assert_array_equal(given.medoid_indices, result.medoid_indices)
    assert_array_equal(result.labels, matrix[:, result.medoid_indices].argmin(axis=1))
    assert_array_equal(result.predict(X), given.predict(matrix))
    assert_close(given.transform(matrix[:5]), result.transform(X[:5]), atol=1e-7)


@pytest.mark.parametrize("k", [1, 2, 5])
@pytest.mark.parametrize("scale", [1e-14, 1, 1e14])
def test_no_swap_improves_kmedoids_at_any_scale(k, scale):
    matrix = cdist(noise(40, 3), noise(40, 3), "cityblock")
    result = sc.kmedoids(matrix * scale, k, "precomputed")
    assert_array_equal(result.labels, sc.kmedoids(matrix, k, "precomputed").labels)
    for slot in range(k):
        others = matrix[:, np.delete(result.medoid_indices, slot)].min(axis=1, initial=np.inf)
        assert np.minimum(matrix, others).sum(axis=1).min() > result.inertia / scale * (1 - 1e-9)


@pytest.mark.parametrize("fit", [sc.kmedoids, sc.hierarchical])
@pytest.mark.parametrize("metric", ["sbd", "euclidean", sc.GAK(normalize="series")], ids=repr)
def test_plain_groups_are_found_and_constant_series_left_out(fit, metric, tmp_path):
    kinds = np.arange(36) % 3
    waves = np.sin(np.outer(1 + kinds, np.linspace(0, 7, 40))) * (1 + np.arange(36))[:, None]
    series = np.vstack([waves + noise(36, 40) / 9, np.full((2, 40), 3.0)])
    result = fit(series, 3, metric)
    assert adjusted_rand_score([*kinds, 9, 9], result.labels) == 1
    assert list(result.labels[-2:]) == [-1, -1]
    result.save(tmp_path / "model")
    loaded = sc.load(tmp_path / "model")
    assert vars(loaded.metric) == vars(result.metric)
    assert_array_equal(loaded.predict(series), result.labels)
    assert ("shift" in result.to_frame()) == (fit is sc.kmedoids and metric == "sbd")


def test_a_constant_series_is_clustered_where_its_level_counts():
    labels = sc.kmedoids(
        np.repeat([[1.0], [1.1], [9]], 5, 1), 2, sc.Euclidean(normalize=None)
    ).labels
    assert list(labels) == [0, 0, 1]


MATRIX = cdist(*[np.array([[0.0], [1], [2], [20], [21]])] * 2)


@pytest.mark.parametrize("fit", [sc.kmedoids, sc.hierarchical])
def test_a_table_of_distances_gives_ids_and_goes_by_its_column_names(fit, tmp_path):
    names = list("vwxyz")
    table = pd.DataFrame(MATRIX, names, names)
    for data in (table, table[names[::-1]], pl.from_pandas(table.reset_index())):
        fit(data, 2, "precomputed").save(tmp_path / "model")
        result = sc.load(tmp_path / "model")
        assert (list(result.ids), list(result.labels)) == (names, [0, 0, 0, 1, 1])
        assert list(result.predict(table.iloc[[4, 0], ::-1])) == [1, 0]
    assert result.metric == "precomputed"
    with pytest.raises(ValueError, match="each of the 5 training"):
        result.predict(MATRIX[:, :4])
    misspelt = table.rename(columns={"x": "X"})
    assert_array_equal(result.predict(misspelt), result.labels)
    with pytest.raises(ValueError, match=r"one for 'x'.*to_numpy"):
        result.predict(misspelt.iloc[:, ::-1])
    assert list(fit(pd.DataFrame(MATRIX, range(1, 6)), 2, "precomputed").ids) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        ((3, 1), 7, r"symmetric.*\[1, 3\] is 19.*\[3, 1\] is 7"),
        ((2, 2), 1, r"diagonal.*\[2, 2\] is 1"),
        ((0, 4), np.nan, r"finite.*\[0, 4\] is NaN"),
        ((4, 0), np.inf, r"finite.*\[4, 0\] is inf"),
        ((1, 2), -1, r"non-negative.*\[1, 2\] is -1"),
    ],
)
def test_what_is_no_distance_matrix_is_refused_by_its_entry(place, value, message):
    matrix = MATRIX.copy()
    matrix[place] = value
    with pytest.raises(ValueError, match=message):
        sc.kmedoids(matrix, 2, "precomputed")


@pytest.mark.parametrize("kind", [np.float32, np.float64, np.int64, list])
def test_rounding_and_other_types_do_not_spoil_a_matrix(kind):
    rounded = MATRIX + (1e-15 * noise(5, 5) if kind is np.float64 else 0)
    matrix = rounded.tolist() if kind is list else rounded.astype(kind)
    assert list(sc.kmedoids(matrix, 2, "precomputed").labels) == [0, 0, 0, 1, 1]


@pytest.mark.parametrize(
    "fit", [sc.kshape_fd, sc.kernel_kmeans_fd, sc.sbd_kmedoids, sc.hierarchical]
)
def test_a_matrix_of_distances_is_not_taken_for_series(fit):
    with pytest.raises(ValueError, match=r'metric="precomputed".*as_series\(X\)'):
        fit(MATRIX, 2)
    assert len(fit(sc.as_series(MATRIX), 2).labels) == 5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sc.distance_matrix(X, metric="cosine"), "metric.*'euclidean'"),
        (lambda: sc.distance_matrix(X, metric=np.dot), "metric.*precomputed"),
        (lambda: sc.distance_matrix(X, "euclidean"), "metric='euclidean'"),
        (lambda: sc.distance_matrix(MATRIX, metric="precomputed"), "computes distances"),
        (lambda: sc.distance_matrix(ragged(X), metric="euclidean"), "equal lengths.*resample"),
        (lambda: sc.kmedoids(X, 2, "euclidean").predict(X[:, :9]), "equal lengths"),
        (lambda: sc.kmedoids(X, 2, "euclidean").align(X), "shifts"),
        (lambda: sc.kmedoids(X[..., 0], 2, "precomputed"), "square"),
        (lambda: sc.kmedoids(MATRIX[0], 2, "precomputed"), "squareform"),
        (lambda: sc.distance_matrix(X, metric=sc.SBD(channel_weights=[1, 2])), "3 channel"),
        (lambda: sc.Euclidean(channel_weights=[0, 0]), "channel_weights"),
        (lambda: sc.Euclidean(normalize=True), "normalize"),
        (lambda: sc.GAK(-1), "sigma"),
        (lambda: sc.GAK().fitted([[0, 1], [1, 0]], sample_weight=[1]), "1 weights for 2"),
        (lambda: sc.GAK().fitted([[0, 1], [1, 0]], sample_weight=[0, 0]), "sample_weight: is zero"),
        (lambda: sc.DTW(channel_weights=pd.Series({"b": 1, "a": 0})), "order of the channels"),
        (lambda: sc.neighbors([[0, 1], [1, 0]], 1, "dtw"), "write metric='dtw'"),
        (lambda: sc.kmeans([[0, 1], [1, 0]], 1, init="k-means++"), "Leave it out"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_a_matrix_of_distances_is_not_scored_as_series():
    with pytest.raises(ValueError, match='silhouette with metric="precomputed"'):
        sc.silhouette(MATRIX, [0, 0, 0, 1, 1])


def test_metrics_are_frozen_values():
    assert {sc.SBD(np.int64(3)), sc.SBD(max_shift=3)} == {sc.SBD(3)}
    assert repr(sc.DTW(3)) == "DTW(radius=3)"
    assert repr(sc.MSM(2, 3, normalize=None)) == "MSM(cost=2.0, radius=3, normalize=None)"
    assert repr(sc.GAK(2, normalize="center")) == "GAK(sigma=2.0, normalize='center')"
    with pytest.raises(AttributeError):
        sc.SBD().max_shift = 3
