"""Exact nearest neighbours by the shape-based distance."""

import numpy as np
import pytest
import reference
import shapeclust as sc
from conftest import assert_close, noise, planted, ragged, ucr, walks
from numpy.testing import assert_array_equal


def assert_nearest(found, matrix, n_neighbors, skip_diagonal):
    distances, indices = reference.nearest(matrix, n_neighbors, skip_diagonal)
    assert_array_equal(found.indices, indices)
    assert_close(found.distances, distances)


def test_neighbours_within_a_set_match_the_definition(sbd_case):
    X, options = sbd_case
    matrix = reference.sbd_matrix(X, **options)
    for n_neighbors in (1, 5, len(X) - 1):
        assert_nearest(sc.sbd_neighbors(X, n_neighbors, **options), matrix, n_neighbors, True)


def test_neighbours_of_queries_match_the_definition(sbd_case):
    series, options = sbd_case
    queries, X = series[:12], series[10:]
    matrix = reference.sbd_matrix(queries, X, **options)
    for n_neighbors in (1, 5, len(X)):
        found = sc.sbd_neighbors(X, n_neighbors, queries=queries, **options)
        assert_nearest(found, matrix, n_neighbors, False)


LARGE = {
    "walks": lambda: (walks(900, 48), {}),
    "white noise": lambda: (noise(500, 32), {}),
    "tight clusters": lambda: (planted(700, 9, 64, level=0.01)[0], {}),
    "near duplicates": lambda: (noise(40) + 3e-4 * noise(400, 40, seed=1), {}),
    "heartbeats": lambda: (ucr("ECGFiveDays")[0], {}),
    "max_shift": lambda: (walks(700, 48), {"max_shift": 2}),
    "circular": lambda: (walks(700, 47), {"circular": True}),
    "ragged channels": lambda: (ragged(walks(400, 40, 2), 0.2), {"shared_scale": True}),
    "sparse counts": lambda: (np.random.default_rng(0).poisson(0.1, (500, 20)), {}),
}


@pytest.mark.parametrize("name", LARGE)
def test_pruning_never_loses_a_neighbour(name):
    X, options = LARGE[name]()
    matrix = sc.sbd_distance_matrix(X, **options)
    assert_nearest(sc.sbd_neighbors(X, 7, **options), matrix, 7, True)
    assert_nearest(sc.sbd_neighbors(X, 7, queries=X[::9], **options), matrix[::9], 7, False)


def test_ties_go_by_index_and_a_series_is_not_its_own_neighbour():
    X = noise(20) * np.arange(1, 7)[:, None] + np.arange(6)[:, None]
    distances, indices = sc.sbd_neighbors(X, 2)
    assert_array_equal(indices, [[1, 2], [0, 2], [0, 1], [0, 1], [0, 1], [0, 1]])
    assert not distances.any()
    assert (distances.dtype, indices.dtype) == (np.float64, np.int64)


def test_constant_series_are_nearest_to_one_another():
    X = walks(8, 15)
    X[[2, 6]] = [[0.1], [-4]]
    found = sc.sbd_neighbors(X, 3)
    assert_nearest(found, reference.sbd_matrix(X), 3, True)
    assert_array_equal(found.indices[2], [6, 0, 1])


@pytest.mark.parametrize(("n_neighbors", "queries"), [(0, None), (8, None), (9, walks(2, 15))])
def test_an_impossible_number_of_neighbours_is_refused(n_neighbors, queries):
    with pytest.raises(ValueError, match="n_neighbors"):
        sc.sbd_neighbors(walks(8, 15), n_neighbors, queries=queries)


@pytest.mark.parametrize("length", [2, 5, 40])
def test_the_smallest_sets_have_the_right_neighbours(length):
    for n in range(2, 13):
        X = noise(n, length, seed=n)
        matrix = reference.sbd_matrix(X)
        assert_nearest(sc.sbd_neighbors(X, 1), matrix, 1, True)
        assert_nearest(sc.sbd_neighbors(X, n, queries=X[:2]), matrix[:2], n, False)


@pytest.mark.parametrize(
    ("n_series", "n_queries"), [(398, 3), (3, 398), (3, 5), (5, 3), (1, 1), (4, 70), (70, 5)]
)
def test_tiles_of_few_rows_or_columns_match_the_definition(n_series, n_queries):
    X, queries = walks(n_series, 120), walks(n_queries, 120, seed=1)
    matrix = reference.sbd_matrix(queries, X)
    assert_close(sc.sbd_distance_matrix(queries, X), matrix)
    for n_neighbors in {1, min(n_series, 10)}:
        found = sc.sbd_neighbors(X, n_neighbors, queries=queries)
        assert_nearest(found, matrix, n_neighbors, False)
