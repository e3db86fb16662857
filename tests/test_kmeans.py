"""Barycentres, and k-means around them."""

import elastic_reference as reference
import numpy as np
import pytest
import shapeclust as sc
from numpy.testing import assert_allclose, assert_array_equal
from shapeclust.estimators import KMeans
from sklearn.metrics import adjusted_rand_score

ELASTIC = [sc.DTW, sc.MSM, sc.SoftDTW]
ALL = [sc.Euclidean, *ELASTIC]


def warped(n, lengths=(40, 40), channels=1, seed=0):
    """A bump, a step and a wave in turn, each running at a pace of its own."""
    rng = np.random.default_rng(seed)
    shapes = [
        lambda t: 2 * np.exp(-40 * (t - 0.5) ** 2),
        lambda t: np.tanh(12 * (t - 0.5)),
        lambda t: np.sin(4 * np.pi * t),
    ]
    kinds, X = np.arange(n) % 3, []
    for kind in kinds:
        t = np.linspace(0, 1, rng.integers(*lengths, endpoint=True)) ** rng.uniform(0.8, 1.25)
        x = np.stack([shapes[(kind + channel) % 3](t) for channel in range(channels)], axis=1)
        x += 0.1 * rng.normal(size=x.shape)
        X.append(x[:, 0] if channels == 1 else x)
    return X, kinds


def costs(X, centres, metric):
    distances = sc.distance_matrix(X, centres, metric=metric)
    return distances**2 if isinstance(metric, sc.DTW | sc.Euclidean) else distances


def cost(X, centre, metric):
    return costs(X, [centre], metric).sum()


def test_the_euclidean_barycentre_is_the_weighted_mean():
    X, weights = np.array(warped(7, channels=2)[0]), np.arange(7.0)
    found = sc.barycenter(X, sc.Euclidean(normalize=None), sample_weight=weights)
    assert_allclose(found, np.average(X, axis=0, weights=weights), atol=1e-14)


@pytest.mark.parametrize("metric", ALL)
def test_the_barycentre_of_copies_is_the_series(metric):
    x = warped(1, channels=2)[0][0]
    assert_allclose(sc.barycenter([x, x, x], metric(normalize=None)), x, atol=1e-12)
    found = sc.barycenter([x, x], metric(normalize=None), init=x + 0.01)
    assert cost([x], found, metric(normalize=None)) < 1e-8


@pytest.mark.parametrize("lengths", [(20, 30), (150, 170)])
@pytest.mark.parametrize("radius", [None, 2])
def test_the_dtw_barycentre_is_the_mean_of_the_samples_aligned_with_it(radius, lengths):
    X, metric = warped(11, lengths, channels=2)[0], sc.DTW(radius, normalize=None)
    centre = sc.barycenter(X, metric)
    assert len(centre) == np.median([len(x) for x in X])
    sums, counts = np.zeros_like(centre), np.zeros((len(centre), 1))
    for x in X:
        i, j = sc.dtw_path(centre, x, metric).T
        np.add.at(sums, i, x[j])
        np.add.at(counts, i, 1)
    assert_allclose(centre, sums / counts, atol=1e-3)


@pytest.mark.parametrize(("n", "lengths"), [(9, (9, 14)), (9, (40, 50)), (2, (150, 170))])
@pytest.mark.parametrize("gamma", [0.1, 5])
def test_the_soft_barycentre_is_where_the_slope_vanishes(gamma, n, lengths):
    X = warped(n, lengths, channels=2)[0]
    centre = sc.barycenter(X, sc.SoftDTW(gamma, normalize=None))
    direction = np.random.default_rng(0).normal(size=centre.shape)

    def slope(at):
        ends = at + 1e-5 * direction, at - 1e-5 * direction
        high, low = (sum(reference.soft_divergence(z, x, gamma) for x in X) for z in ends)
        return (high - low) / 2e-5

    assert abs(slope(centre)) < 0.01 * abs(slope(centre + 0.1 * direction))


@pytest.mark.parametrize("metric", [sc.MSM(c, r, normalize=None) for c, r in [(1, None), (0.1, 3)]])
def test_no_single_sample_improves_the_msm_barycentre_along_its_paths(metric):
    X = warped(10, (12, 16))[0]
    centre = sc.barycenter(X, metric)
    paths = [sc.dtw_path(centre, x, metric) for x in X]

    def along(z):
        return sum(reference.msm_along(p, z, x, metric.cost) for p, x in zip(paths, X, strict=True))

    for nudge in np.vstack([np.eye(len(centre)), -np.eye(len(centre))]):
        assert along(centre + 0.01 * nudge) >= along(centre) * (1 - 1e-6)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("metric", [metric(normalize=None) for metric in ELASTIC], ids=repr)
def test_an_average_is_no_worse_than_the_medoid(metric, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(3 + 3 * seed, 15, 1 + seed % 2)).cumsum(axis=1)
    of_medoid = costs(X, X, metric).sum(axis=0).min() * (1 + 1e-12)
    assert cost(X, sc.barycenter(X, metric), metric) <= of_medoid
    assert sc.kmeans(X, 1, metric).inertia <= of_medoid


def test_one_spike_does_not_move_the_msm_average():
    X = [[1, 1, 1, 1], [1, 8, 1, 1], [1, 1, 1, 1]]
    fit = sc.kmeans(X, 1, sc.MSM(normalize=None))
    assert (fit.inertia, fit.centroids.tolist()) == (7, [[1, 1, 1, 1]])


@pytest.mark.parametrize("metric", [metric(normalize=None) for metric in ELASTIC], ids=repr)
def test_a_weight_is_a_number_of_copies(metric):
    X, weights = warped(5, (20, 30))[0], [2, 0, 1, 4, 1]
    copies = [x for x, weight in zip(X, weights, strict=True) for _ in range(weight)]
    found = sc.barycenter(X, metric, init=X[0][:17], sample_weight=weights)
    assert found.shape == (17,)
    assert_allclose(found, sc.barycenter(copies, metric, init=X[0][:17]), atol=1e-4)


@pytest.mark.parametrize("call", [sc.barycenter, lambda X, metric: sc.kmeans(X, 1, metric)])
@pytest.mark.parametrize(("metric", "advice"), [("sbd", "kshape_fd"), ("gak", "kernel_kmeans_fd")])
def test_a_metric_without_a_barycentre_names_its_own_method(call, metric, advice):
    with pytest.raises(ValueError, match=advice):
        call([[0, 1, 0], [1, 0, 0]], metric)


@pytest.mark.parametrize("call", [sc.barycenter, lambda X, metric: sc.kmeans(X, 2, metric)])
@pytest.mark.parametrize("metric", ["dtw", "msm", "soft_dtw"])
def test_tables_that_cannot_fit_are_refused_before_any_is_filled(call, metric):
    with pytest.raises(MemoryError, match=r"[Rr]esample"):
        call(np.tile(np.arange(4e6, dtype=np.float32), (2, 1)), metric)


@pytest.mark.parametrize(("lengths", "channels"), [((40, 40), 1), ((25, 60), 1), ((30, 36), 2)])
@pytest.mark.parametrize("metric", ["dtw", "msm", "soft_dtw", sc.DTW(radius=4)], ids=str)
def test_kmeans_finds_warped_shapes_and_ends_on_an_assignment(metric, lengths, channels):
    X, kinds = warped(45, lengths, channels)
    weights = np.random.default_rng(0).integers(0, 3, len(X))
    fit = sc.kmeans(X, 3, metric, n_init=2, sample_weight=weights)
    assert adjusted_rand_score(kinds, fit.labels) == 1
    assert_array_equal(fit.predict(X), fit.labels)
    assert_array_equal([fit.predict([x])[0] for x in X[:6]], fit.labels[:6])
    assert_array_equal(fit.transform(X).min(axis=1), fit.distances)
    # Centroids are in the metric's units, and are not normalised again.
    scaled = [(x - x.mean(axis=0)) / x.std(axis=0) for x in X]
    raw = type(fit.metric)(normalize=None, **({} if isinstance(metric, str) else {"radius": 4}))
    assert fit.inertia == pytest.approx(weights @ costs(scaled, fit.centroids, raw).min(axis=1))


@pytest.mark.parametrize("metric", ["euclidean", "dtw", "msm", "soft_dtw"])
def test_kmeans_has_the_same_bytes_on_any_threads_and_replays_its_winner(metric):
    X = warped(1100, (24, 24))[0]
    one, three = (sc.kmeans(X, 4, metric, n_init=3, seed=5, n_threads=n) for n in (1, 3))
    replay = sc.kmeans(X, 4, metric, n_init=1, seed=5 + one.best_restart)
    for other in (three, replay):
        assert (other.centroids.tobytes(), other.inertia) == (one.centroids.tobytes(), one.inertia)


@pytest.mark.parametrize("metric", ALL)
def test_no_cluster_is_left_empty(metric):
    X = warped(12, (30, 30) if metric is sc.Euclidean else (5, 60))[0]
    far = np.arange(4)[:, None] + np.full((4, 30), 100.0)
    assert sc.kmeans(X, 4, metric(), init=far, max_iter=1).sizes.min() > 0
    assert sc.kmeans(X, 12, metric(), n_init=1).sizes.tolist() == [1] * 12


def test_series_that_differ_only_in_length_get_clusters_of_their_own_under_msm():
    X = [np.zeros(length) for length in (3, 10, 25)]
    assert sc.kmeans(X, 3, sc.MSM(normalize=None)).sizes.tolist() == [1, 1, 1]


@pytest.mark.parametrize("metric", ALL)
def test_rounding_does_not_split_copies(metric):
    X = [scale * x for x in warped(2)[0] for scale in (1, 3.3, 0.7, 11)]
    with pytest.warns(UserWarning, match="distinct|empty"):
        fit = sc.kmeans(X, 3, metric())
    assert sorted(fit.sizes) == [0, 4, 4]


@pytest.mark.parametrize("metric", ALL)
def test_constant_series_have_no_label_unless_they_are_raw(metric):
    X = [*warped(9)[0], np.full(40, 50.0)]
    assert sc.kmeans(X, 3, metric(), n_init=1).labels[-1] == -1
    assert sorted(sc.kmeans(X, 2, metric(normalize=None)).sizes) == [1, 9]
    with pytest.warns(UserWarning, match="0 of the 2"):
        assert sc.kmeans(np.ones((3, 8)), 2, metric()).labels.tolist() == [-1] * 3


@pytest.mark.parametrize("metric", ALL)
def test_raw_values_whose_inertia_leaves_the_floats_are_refused(metric):
    for scale, advice in [(1e200, "Divide"), (1e-200, "Multiply")]:
        with pytest.raises(ValueError, match=advice):
            sc.kmeans(scale * np.array(warped(6)[0]), 2, metric(normalize=None))


@pytest.mark.parametrize("metric", [sc.DTW(3, normalize="channel"), sc.MSM(0.5), sc.SoftDTW(0.3)])
def test_a_fit_saves_resumes_and_agrees_with_its_estimator(metric, tmp_path):
    X, new = (np.array(warped(30, channels=2, seed=seed)[0]) for seed in (0, 1))
    estimator = KMeans(3, metric=metric, n_init=2, random_state=0).fit(X)
    fit = sc.kmeans(X, 3, metric, n_init=2, seed=estimator.result_.params["seed"])
    fit.save(tmp_path / "fit.npz")
    loaded = sc.load(tmp_path / "fit.npz")
    assert loaded.metric == metric
    assert_array_equal(loaded.transform(new), fit.transform(new))
    assert_array_equal(sc.kmeans(X, 3, metric, init=fit.centroids).labels, fit.labels)
    assert_array_equal(estimator.cluster_centers_, fit.centroids)
    assert estimator.score(X) == pytest.approx(-fit.inertia)


@pytest.mark.parametrize("metric", ["dtw", "msm", "soft_dtw"])
def test_the_other_methods_take_an_elastic_metric(metric):
    X, kinds = warped(30, (30, 45))
    for method in (sc.kmedoids, sc.hierarchical):
        assert adjusted_rand_score(kinds, method(X, 3, metric).labels) == 1
    assert sc.choose_k(X, range(2, 6), method=sc.kmeans, metric=metric, n_init=1).best_k == 3


def test_centroids_keep_the_lengths_of_init_in_a_file_too(tmp_path):
    X = warped(12, (30, 45))[0]
    init = [np.linspace(-1, 1, 20), np.sin(np.arange(27))]
    fit = sc.kmeans(X, 2, init=init)
    assert np.isfinite(fit.centroids).sum(axis=1).tolist() == [20, 27]
    fit.save(tmp_path / "fit.npz")
    assert_array_equal(sc.load(tmp_path / "fit.npz").transform(X), fit.transform(X))
