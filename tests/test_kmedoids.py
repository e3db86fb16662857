"""k-medoids on the shape-based distance, exact and from a sample."""

import numpy as np
import pytest
import reference
import shapeclust as sc
from conftest import assert_belongs_to_its_centres, padded, planted, ucr, uneven_weights, walks
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score


@pytest.mark.parametrize("weighted", [False, True])
def test_no_single_swap_improves_a_converged_result(sbd_case, weighted):
    X, options = sbd_case
    weights = uneven_weights(len(X)) if weighted else np.ones(len(X))
    matrix = reference.sbd_matrix(X, **options)
    for n_clusters in (1, 2, 5):
        result = sc.sbd_kmedoids(X, n_clusters, n_init=1, sample_weight=weights, **options)
        assert result.converged
        best = reference.best_swap_inertia(matrix, result.medoid_indices, weights)
        assert best == pytest.approx(result.inertia, abs=1e-7)


@pytest.mark.parametrize("n_clusters", [3, 30])
def test_no_single_swap_improves_a_result_on_hundreds_of_real_series(n_clusters):
    X = ucr("Chinatown")[0]
    result = sc.sbd_kmedoids(X, n_clusters, n_init=1)
    matrix = sc.sbd_distance_matrix(X)
    best = reference.best_swap_inertia(matrix, result.medoid_indices, np.ones(len(X)))
    assert best == pytest.approx(result.inertia, abs=1e-7)


@pytest.mark.parametrize("sample_size", [None, 12])
@pytest.mark.parametrize("max_iter", [1, 100])
def test_a_result_belongs_to_its_medoids_however_the_fit_stopped(sbd_case, max_iter, sample_size):
    X, options = sbd_case
    options |= {"sample_weight": uneven_weights(len(X))}
    result = sc.sbd_kmedoids(X, 4, max_iter=max_iter, sample_size=sample_size, **options)
    assert_belongs_to_its_centres(result, X, **options)
    assert_array_equal(result.labels[result.medoid_indices], np.arange(4))
    assert 1 <= result.n_iter <= max_iter


def test_medoids_are_the_series_as_given(sbd_case):
    X, options = sbd_case
    result = sc.sbd_kmedoids(X, 3, **options)
    given = padded(X)[result.medoid_indices]
    assert_array_equal(result.medoids, given[:, : result.medoids.shape[1]])
    assert np.isnan(given[:, result.medoids.shape[1] :]).all()
    assert not result.distances[result.medoid_indices].any()
    assert result.medoid_indices.dtype == np.int64


def test_a_heavy_series_becomes_a_medoid():
    weights = np.ones(40)
    weights[17] = 1000
    assert 17 in sc.sbd_kmedoids(walks(40, 20), 2, sample_weight=weights).medoid_indices


@pytest.mark.parametrize("sample_size", [None, 60])
def test_planted_shapes_are_found(sample_size):
    X, kinds = planted(300, 5, 64)
    assert adjusted_rand_score(kinds, sc.sbd_kmedoids(X, 5, sample_size=sample_size).labels) == 1


@pytest.mark.parametrize("sample_size", [50, 1000])
def test_a_sample_of_every_series_leaves_no_swap_to_make(sample_size):
    X = walks(50, 20)
    result = sc.sbd_kmedoids(X, 4, sample_size=sample_size)
    best = reference.best_swap_inertia(reference.sbd_matrix(X), result.medoid_indices, np.ones(50))
    assert best == pytest.approx(result.inertia, abs=1e-7)


def test_a_sample_comes_within_two_percent_of_the_exact_inertia():
    X, _ = sc.datasets.make_cbf(1500, length=32)
    assert sc.sbd_kmedoids(X, 3, sample_size=500).inertia < 1.02 * sc.sbd_kmedoids(X, 3).inertia


def test_a_sample_that_misses_rare_shapes_still_fills_every_cluster():
    X = walks(4, 20)[[0] * 500 + [1, 2, 3]]
    result = sc.sbd_kmedoids(X, 4, sample_size=8)
    assert sorted(result.sizes) == [1, 1, 1, 500]


def test_a_sample_fits_more_series_than_a_matrix_could_hold():
    X = walks(200_000, 6)
    result = sc.sbd_kmedoids(X, 3, sample_size=10, n_init=1)
    assert_array_equal(result.predict(X[::100]), result.labels[::100])
