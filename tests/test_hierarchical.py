"""Hierarchical clustering, against SciPy."""

import numpy as np
import pytest
import shapeclust as sc
from conftest import assert_close, planted, ragged, walks
from fuzz_load import edited
from numpy.testing import assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn.metrics import adjusted_rand_score

X = walks(75, 20)
RULES = ["ward", "average", "complete", "single"]


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("metric", ["sbd", "euclidean", "gak"])
def test_the_tree_and_its_cuts_are_scipys(metric, rule):
    series = X if metric == "euclidean" else ragged(X, 0.4)
    matrix = sc.distance_matrix(series, metric=metric)
    heights = np.sqrt(2 * matrix) if (metric, rule) == ("sbd", "ward") else matrix
    expected = hierarchy.linkage(squareform(heights), rule)
    result = sc.hierarchical(series, 2, metric, rule)
    assert_close(result.linkage, expected)
    for k in (1, 2, 7, 40, 75):
        cut = result.cut(k)
        assert adjusted_rand_score(cut.labels, hierarchy.cut_tree(expected, k).ravel()) == 1
        for label, medoid in enumerate(cut.representatives):
            members = np.flatnonzero(cut.labels == label)
            assert medoid == members[matrix[np.ix_(members, members)].sum(axis=1).argmin()]
    height = expected[60:62, 2].mean()
    at_height = sc.hierarchical(series, metric=metric, linkage=rule, distance=height)
    assert_array_equal(at_height.labels, result.cut(14).labels)
    assert_array_equal(result.cut(distance=height).labels, at_height.labels)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("scale", [1e-200, 1e-14, 1e14, 1e200])
def test_the_scale_of_a_matrix_only_scales_the_heights(rule, scale):
    matrix = sc.distance_matrix(X)
    plain, scaled = (sc.hierarchical(matrix * each, 6, "precomputed", rule) for each in (1, scale))
    assert_array_equal(scaled.labels, plain.labels)
    assert_array_equal(scaled.representatives, plain.representatives)
    assert_close(scaled.linkage[:, 2] / scale, plain.linkage[:, 2])


def test_every_count_is_met_when_all_merges_tie():
    tree = sc.hierarchical(1 - np.eye(9), 1, "precomputed", "single")
    assert [np.count_nonzero(tree.cut(k).sizes) for k in range(1, 10)] == list(range(1, 10))
    assert [len(tree.cut(distance=height).sizes) for height in (0.9, 1)] == [9, 1]


def test_a_new_series_follows_its_nearest_training_series():
    result, new = sc.hierarchical(X, 5), walks(30, 26, seed=1)
    assert_array_equal(
        result.predict(new), result.labels[sc.distance_matrix(new, X).argmin(axis=1)]
    )


def test_constant_series_are_not_leaves():
    series, kinds = planted(30, 3, 32)
    result = sc.hierarchical(np.insert(series, [0, 11], 2.5, axis=0), 3)
    assert list(np.flatnonzero(result.labels < 0)) == [0, 12]
    assert_array_equal(result.linkage, sc.hierarchical(series, 3).linkage)
    assert_array_equal(result.labels[result.representatives], [0, 1, 2])
    assert adjusted_rand_score(kinds, np.delete(result.labels, [0, 12])) == 1


@pytest.mark.filterwarnings("ignore:Found . of the . clusters")
@pytest.mark.parametrize("n_shaped", [0, 1, 2, 20])
@pytest.mark.parametrize("where", [{"n_clusters": 2}, {"distance": 0.9}])
def test_a_saved_tree_can_be_cut_again(n_shaped, where, tmp_path):
    series = np.vstack([X[:n_shaped], np.ones((3, 20))])
    result = sc.hierarchical(series, **where)
    result.save(tmp_path / "tree")
    loaded = sc.load(tmp_path / "tree")
    assert_array_equal(loaded.predict(series), result.labels)
    assert_array_equal(loaded.cut(3).representatives, sc.hierarchical(series, 3).representatives)
    assert_array_equal(sc.hierarchical(series, **loaded.params).labels, result.labels)


def test_a_saved_matrix_that_is_no_tree_is_refused(tmp_path):
    result = sc.hierarchical(X[:6], 2)
    result.save(path := tmp_path / "tree")
    path.write_bytes(edited(path.read_bytes(), "linkage", result.linkage[::-1].copy()))
    with pytest.raises(ValueError, match="linkage"):
        sc.load(path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "n_clusters or distance"),
        ({"n_clusters": 2, "distance": 1}, "n_clusters or distance"),
        ({"n_clusters": 76}, "n_clusters"),
        ({"distance": -1}, "distance"),
        ({"n_clusters": 2, "linkage": "centroid"}, "linkage"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sc.hierarchical(X, **options)
