"""Kernel k-means on the Global Alignment Kernel, exact and with landmarks."""

import numpy as np
import pytest
import reference
import shapeclust as sc
from conftest import assert_close, assert_same_fit, noise, ragged, ucr, uneven_weights, walks
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score

DATA = {
    "walks": lambda: walks(150, 24),
    "heartbeats": lambda: ucr("ECG200")[0],
    "channels": lambda: walks(80, 20, 3),
    "ragged": lambda: ragged(walks(80, 30), shortest=0.8),
    "length 1": lambda: noise(80, 1),
}


@pytest.fixture(params=DATA)
def X(request):
    return DATA[request.param]()


def partition(n, n_clusters):
    return np.random.default_rng(0).permutation(n) % n_clusters


def assert_runs_as_defined(X, init, **options):
    result = sc.kernel_kmeans_fd(X, max(init) + 1, init=init, **options)
    counted = np.flatnonzero(reference.weights_of(X, options.get("sample_weight")))
    gram = sc.gak_gram_matrix(reference.stretched(X, [X[i] for i in counted]), sigma=result.sigma)
    expected = reference.kernel_kmeans(gram, init, **options)
    assert_array_equal(result.labels, expected.labels)
    assert_close(result.distances, expected.distances, atol=1e-8)
    assert result.inertia == pytest.approx(expected.inertia)
    assert (result.n_iter, result.converged) == (expected.n_iter, expected.converged)
    assert_close(result.transform(X), expected.table, atol=1e-8)
    assert_array_equal(result.predict(X), result.labels)


def exact_objective(gram, labels):
    shares = reference.memberships(labels, np.ones(len(gram)), labels.max() + 1)
    return reference.feature_distances(gram, shares)[np.arange(len(gram)), labels].sum()


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "options", [{}, {"max_iter": 1}, {"max_iter": 2}, {"tol": 0}, {"tol": 0.1}]
)
def test_a_run_from_a_given_partition_follows_the_definition(X, options, weighted):
    weights = uneven_weights(len(X)) if weighted else None
    assert_runs_as_defined(X, partition(len(X), 3), sample_weight=weights, **options)


@pytest.mark.parametrize("max_iter", [1, 300])
def test_emptied_clusters_are_reseeded_as_defined(max_iter):
    X, init = noise(80, 1), partition(80, 12)
    table = reference.feature_distances(
        sc.gak_gram_matrix(X), reference.memberships(init, np.ones(80), 12)
    )
    assert len(np.unique(table.argmin(axis=1))) < 12
    assert_runs_as_defined(X, init, max_iter=max_iter)


@pytest.mark.parametrize("max_iter", [1, 300])
def test_new_series_are_measured_against_the_stored_members_and_sigma(max_iter):
    X, new, init = walks(18, 10), ragged(3 * walks(5, 12, seed=1)), partition(18, 3)
    result = sc.kernel_kmeans_fd(X, 3, init=init, max_iter=max_iter)
    assert result.sigma == sc.sigma_gak(X)
    gram = reference.gak_gram(X, X, result.sigma)
    shares = reference.kernel_kmeans(gram, init, max_iter).shares
    cross = reference.gak_gram(reference.stretched(new, X), X, result.sigma)
    expected = reference.feature_distances(gram, shares, cross)
    assert_close(result.transform(new), expected, atol=1e-8)
    assert_array_equal(result.predict(new), expected.argmin(axis=1))


@pytest.mark.parametrize("n_clusters", [3, 15])
def test_inertia_never_rises(X, n_clusters):
    inertias = [
        sc.kernel_kmeans_fd(X, n_clusters, n_init=1, max_iter=max_iter, tol=0).inertia
        for max_iter in range(1, 9)
    ]
    assert np.diff(inertias).max() < 1e-9
    assert inertias[-1] < inertias[0]


@pytest.mark.parametrize("n_landmarks", [None, 20])
@pytest.mark.parametrize("max_iter", [1, 2, 300])
def test_a_result_agrees_with_itself_however_the_fit_stopped(X, max_iter, n_landmarks):
    weights = uneven_weights(len(X))
    result = sc.kernel_kmeans_fd(
        X, 8, max_iter=max_iter, n_landmarks=n_landmarks, sample_weight=weights
    )
    assert_array_equal(result.predict(X), result.labels)
    assert_array_equal([result.predict([x])[0] for x in X[:10]], result.labels[:10])
    assert_close(result.transform(X).min(axis=1), result.distances, atol=1e-8)
    assert result.inertia == pytest.approx(weights @ result.distances)
    assert result.distances.min() >= 0
    assert result.sizes.all()


def test_a_given_sigma_is_used_and_kept():
    X, init = walks(40, 16), partition(40, 3)
    result = sc.kernel_kmeans_fd(X, 3, sigma=7.5, init=init)
    expected = reference.kernel_kmeans(sc.gak_gram_matrix(X, sigma=7.5), init)
    assert result.sigma == 7.5
    assert result.inertia == pytest.approx(expected.inertia)


def test_a_given_partition_runs_once_whatever_the_seed():
    X, init = walks(40, 16), partition(40, 3)
    assert_same_fit(
        sc.kernel_kmeans_fd(X, 3, init=init, seed=4), sc.kernel_kmeans_fd(X, 3, init=init, n_init=1)
    )


def test_the_default_sigma_separates_cylinders_bells_and_funnels():
    draws = [sc.datasets.make_cbf(300, seed=seed) for seed in range(10)]
    scores = [adjusted_rand_score(kinds, sc.kernel_kmeans_fd(X, 3).labels) for X, kinds in draws]
    assert np.mean(scores) > 0.4


def test_constant_series_are_clustered_by_their_level():
    levels = np.array([0, 0.1, 0.2, 5, 5.1, 5.2])
    labels = sc.kernel_kmeans_fd(np.outer(levels, np.ones(10)), 2).labels
    assert adjusted_rand_score(levels > 1, labels) == 1


@pytest.mark.parametrize("name", ["centroids", "centers", "centres", "cluster_centers_", "medoids"])
def test_the_result_has_no_centres(name):
    assert not hasattr(sc.kernel_kmeans_fd(walks(9, 12), 2), name)


@pytest.mark.parametrize("n_landmarks", [60, 1000])
def test_every_series_as_a_landmark_gives_the_exact_fit(n_landmarks):
    X, init = walks(60, 20), partition(60, 3)
    exact = sc.kernel_kmeans_fd(X, 3, init=init)
    approximate = sc.kernel_kmeans_fd(X, 3, init=init, n_landmarks=n_landmarks)
    assert_array_equal(approximate.labels, exact.labels)
    assert approximate.inertia == pytest.approx(exact.inertia, rel=1e-4)


@pytest.mark.parametrize("n_clusters", [3, 8])
def test_landmarks_come_within_two_percent_of_the_exact_objective(n_clusters):
    X = walks(800, 32)
    gram = sc.gak_gram_matrix(X)
    exact, approximate = (
        exact_objective(gram, sc.kernel_kmeans_fd(X, n_clusters, n_landmarks=n_landmarks).labels)
        for n_landmarks in (None, 100)
    )
    assert approximate < 1.02 * exact


def test_duplicate_landmarks_do_no_harm():
    kinds = np.arange(120) % 4
    X = walks(4, 20)[kinds]
    result = sc.kernel_kmeans_fd(X, 4, n_landmarks=40)
    assert adjusted_rand_score(kinds, result.labels) == 1
    assert_close(result.distances, np.zeros(120), atol=1e-6)


def test_landmarks_fit_more_series_than_a_matrix_could_hold():
    X = walks(200_000, 4)
    result = sc.kernel_kmeans_fd(X, 3, n_landmarks=10, n_init=1, max_iter=5)
    assert_array_equal(result.predict(X[::100]), result.labels[::100])
