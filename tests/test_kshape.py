"""k-Shape: whole runs against the definition, the starts, and the mistakes that look plausible."""

import numpy as np
import pytest
import reference
import shapeclust as sc
from conftest import (
    assert_belongs_to_its_centres,
    assert_close,
    assert_same_fit,
    noise,
    planted,
    shapes,
    ucr,
    uneven_weights,
    walks,
)
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score


def starts_from(X, n_clusters):
    """The first few series, padded to the longest length, with a little noise."""
    frame = max(len(x) for x in X)
    starts = np.array([reference.place(reference.z_normalize(x), 0, frame) for x in X[:n_clusters]])
    starts += 0.2 * noise(*starts.shape, seed=9)
    return starts if np.ndim(X[0]) == 2 else starts[..., 0]


def assert_runs_as_defined(X, init, **options):
    result = sc.kshape_fd(X, len(init), init=init, **options)
    expected = reference.kshape(X, init, **options)
    assert_array_equal(result.labels, expected.labels)
    assert_array_equal(result.shifts, expected.shifts)
    assert_close(result.centroids, expected.centroids.reshape(init.shape), atol=1e-5)
    assert_close(result.distances, expected.distances, atol=1e-6)
    assert result.inertia == pytest.approx(expected.inertia, rel=1e-6)
    assert (result.n_iter, result.converged) == (expected.n_iter, expected.converged)
    return result


@pytest.mark.parametrize("trim", [0.0, 0.15])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_run_from_given_centroids_follows_the_definition(sbd_case, trim, weighted):
    X, options = sbd_case
    options |= {"trim": trim, "sample_weight": uneven_weights(len(X)) if weighted else None}
    result = assert_runs_as_defined(X, starts_from(X, 3), **options)
    assert_belongs_to_its_centres(result, X, **options)


@pytest.mark.parametrize(
    ("name", "step", "n_clusters"), [("ECG200", 2, 2), ("CBF", 10, 3), ("Chinatown", 3, 4)]
)
def test_a_run_on_real_series_follows_the_definition(name, step, n_clusters):
    X = ucr(name)[0][::step]
    assert_runs_as_defined(X, starts_from(X, n_clusters))


@pytest.mark.parametrize("options", [{"max_iter": 1}, {"max_iter": 2}, {"tol": 0.02}, {"tol": 0}])
def test_a_run_stops_where_the_definition_does(options):
    X = walks(60, 40)
    assert_runs_as_defined(X, starts_from(X, 4), **options)


@pytest.mark.parametrize(
    ("X", "options"),
    [
        (noise(400, 24), {}),
        (walks(500, 48), {"trim": 0.1, "sample_weight": uneven_weights(500)}),
        (walks(300, 20, 2), {"circular": True}),
        (walks(1400, 170), {"max_shift": 4}),
    ],
    ids=["noise", "weighted", "channels", "wide"],
)
def test_a_run_follows_the_definition_where_clusters_keep_scatter_matrices(X, options):
    assert_runs_as_defined(X, starts_from(X, 2), max_iter=15, **options)


@pytest.mark.parametrize(("n", "n_clusters"), [(300, 12), (160, 40)])
def test_pruning_never_changes_a_run_with_many_clusters(n, n_clusters):
    X = walks(n, 24)
    assert_runs_as_defined(X, starts_from(X, n_clusters), max_iter=12)


@pytest.mark.parametrize(("n_clusters", "max_iter"), [(2, 100), (25, 3), (25, 100), (150, 20)])
def test_pruning_never_changes_a_label_among_thousands(n_clusters, max_iter):
    X = walks(2000, 32)
    result = sc.kshape_fd(X, n_clusters, n_init=1, max_iter=max_iter)
    matrix = sc.sbd_distance_matrix(X, result.centroids)
    assert_array_equal(result.labels, reference.on_grid(matrix).argmin(axis=1))
    assert_close(result.distances, matrix.min(axis=1))


def test_centroids_closer_than_single_precision_are_told_apart():
    X = noise(48) + 3e-4 * noise(60, 48, seed=1)
    assert_belongs_to_its_centres(sc.kshape_fd(X, 5, n_init=1), X)


@pytest.mark.parametrize("trim", [0.0, 0.2])
@pytest.mark.parametrize("weighted", [False, True])
def test_empty_clusters_are_reseeded_as_defined(trim, weighted):
    X = shapes()
    weights = uneven_weights(len(X)) if weighted else None
    assert_runs_as_defined(X, starts_from(X, 2)[[0, 0, 1, 0]], trim=trim, sample_weight=weights)


@pytest.mark.parametrize("offset", [-15, 15])
@pytest.mark.parametrize("circular", [False, True])
def test_a_centroid_that_starts_off_centre_returns_to_its_members(offset, circular):
    X, _ = planted(21, 1, 60)
    result = assert_runs_as_defined(X, np.roll(X[:1], offset, axis=1), circular=circular)
    assert abs(np.median(result.shifts)) <= 3


def roll_around(x, shift, frame, circular):
    return np.roll(x, shift, axis=0)


def centre_by_cluster_size(rows):
    return rows - rows.sum(axis=0) / len(rows)


MISTAKES = {
    "dropping the shift": ("place", lambda x, shift, frame, circular: x),
    "rolling a zero-padded member": ("place", roll_around),
    "the mean as the centroid": ("principal_shape", lambda rows, weights: rows.mean(axis=0)),
    "centring by the cluster's size": ("centred", centre_by_cluster_size),
    "an eigenvector by position": ("leading_eigenvector", lambda M: np.linalg.eigh(M)[1][:, -2]),
    "no second normalisation": (
        "aligned_row",
        lambda x, shift, frame, *_: reference.place(reference.z_normalize(x), shift, frame),
    ),
    "the worse sign": (
        "with_better_sign",
        lambda *args, right=reference.with_better_sign, **options: -right(*args, **options),
    ),
    "no recentring": ("recentred", lambda members, shifts, weights, frame: shifts),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_the_comparison_catches_each_plausible_mistake(mistake, monkeypatch):
    X = shapes()
    init = starts_from(X, 3)
    assert_runs_as_defined(X, init, max_iter=3)
    monkeypatch.setattr(reference, *MISTAKES[mistake])
    with pytest.raises(AssertionError):
        assert_runs_as_defined(X, init, max_iter=3)


@pytest.mark.parametrize("init", ["random", "k-means++"])
@pytest.mark.parametrize("max_iter", [1, 2, 100])
def test_a_result_belongs_to_its_centroids_however_the_fit_stopped(sbd_case, init, max_iter):
    X, options = sbd_case
    result = sc.kshape_fd(X, 4, init=init, max_iter=max_iter, n_init=2, **options)
    assert_belongs_to_its_centres(result, X, **options)
    assert result.sizes.all()
    assert 1 <= result.n_iter <= max_iter


def test_centroids_are_scaled_as_a_whole_and_as_long_as_the_longest_series(sbd_case):
    X, options = sbd_case
    centroids = sc.kshape_fd(X, 3, n_init=1, **options).centroids
    assert centroids.shape == (3, *max(np.shape(x) for x in X))
    for centroid in centroids:
        expected = reference.as_centroid(centroid, options.get("shared_scale", False))
        assert_close(centroid, expected.reshape(centroid.shape))


def test_retraining_keeps_the_numbering():
    X, _ = planted(120, 4, 64)
    first = sc.kshape_fd(X[:60], 4, init="k-means++")
    order = np.array([2, 0, 3, 1])
    again = sc.kshape_fd(X[60:], 4, init=first.centroids[order])
    assert_array_equal(order[again.labels], first.predict(X[60:]))


def test_given_centroids_run_once_whatever_the_seed():
    X = shapes()
    init = starts_from(X, 3)
    result = sc.kshape_fd(X, 3, init=init, seed=5, n_init=7)
    assert_same_fit(result, sc.kshape_fd(X, 3, init=init, n_init=1))
    assert result.best_restart == 0
    assert_array_equal(init, starts_from(X, 3))


def test_planted_shapes_are_found():
    X, kinds = planted(90, 3, 64)
    assert adjusted_rand_score(kinds, sc.kshape_fd(X, 3).labels) == 1


def test_k_means_plus_plus_finds_twenty_planted_shapes():
    X, kinds = planted(200, 20, 128, level=0.05)
    assert adjusted_rand_score(kinds, sc.kshape_fd(X, 20, init="k-means++").labels) > 0.99


def test_heartbeats_are_clustered_by_their_class():
    X, classes = ucr("ECGFiveDays")
    assert adjusted_rand_score(classes, sc.kshape_fd(X, 2).labels) > 0.5


def test_trimmed_outliers_are_labelled_but_do_not_move_the_centroids():
    X, _ = planted(45, 3, 64)
    init = starts_from(X, 3)
    clean = sc.kshape_fd(X, 3, init=init)
    trimmed = sc.kshape_fd(np.vstack([X, noise(5, 64)]), 3, init=init, trim=0.1)
    assert_close(trimmed.centroids, clean.centroids, atol=1e-6)
    assert trimmed.inertia == pytest.approx(clean.inertia)
    assert trimmed.sizes.sum() == 50


def test_an_integer_weight_counts_as_that_many_copies():
    X = shapes()
    weights, init = np.arange(len(X)) % 3 + 1, starts_from(X, 3)
    weighted = sc.kshape_fd(X, 3, init=init, sample_weight=weights)
    repeated = sc.kshape_fd(np.repeat(X, weights, axis=0), 3, init=init)
    assert_array_equal(np.repeat(weighted.labels, weights), repeated.labels)
    assert_close(weighted.centroids, repeated.centroids, atol=1e-6)
    assert weighted.inertia == pytest.approx(repeated.inertia)


def household_days(n_exporters):
    """Three kinds of day, with a second channel that is zero but for the first few series."""
    hours, kinds = np.arange(24), np.arange(240) % 3
    usage = np.exp(-(((hours - np.array([[6], [12], [18]])) / np.array([[1], [6], [2.5]])) ** 2))
    X = np.zeros((240, 24, 2))
    X[..., 0] = usage[kinds] + 0.03 * noise(240, 24)
    X[:n_exporters, :, 1] = np.sin(np.pi * hours / 23) ** 4
    return X, kinds


@pytest.mark.parametrize("n_exporters", [1, 9])
def test_a_channel_that_few_series_use_stays_small_in_fit_predict_init_and_load(
    n_exporters, tmp_path
):
    X, kinds = household_days(n_exporters)
    result = sc.kshape_fd(X, 3)
    assert adjusted_rand_score(kinds, result.labels) == 1
    assert result.distances[n_exporters:].max() < result.distances[:n_exporters].min()
    result.save(tmp_path / "model.npz")
    assert_close(sc.load(tmp_path / "model.npz").assign(X).distances, result.distances)
    again = sc.kshape_fd(X, 3, init=result.centroids, max_iter=1)
    assert_close(again.distances, result.distances, atol=1e-3)


def test_a_series_of_weight_0_does_not_set_the_length():
    X, long = walks(40, 30), noise(500)
    options = {"sample_weight": [1] * 40 + [0]}
    result = sc.kshape_fd([*X, long], 3, **options)
    assert_close(result.centroids, sc.kshape_fd(X, 3).centroids, atol=1e-6)
    assert_belongs_to_its_centres(result, [*X, long], **options)
    assert_close(sc.shape_extraction([*X, long], **options), sc.shape_extraction(X))


@pytest.mark.parametrize("shared_scale", [False, True])
def test_a_channel_of_weight_0_is_left_out(shared_scale):
    X = walks(60, 24, 3)
    X[0, :, :2] = 1
    for init in ("auto", X[1:4]):
        result = sc.kshape_fd(X, 3, init=init, channel_weights=[2, 2, 0], shared_scale=shared_scale)
        init = init if isinstance(init, str) else init[..., :2]
        without = sc.kshape_fd(X[..., :2], 3, init=init, shared_scale=shared_scale)
        assert_array_equal(result.labels, without.labels)
        assert_array_equal(result.predict(X), result.labels)
        assert_close(result.centroids[..., :2], without.centroids, atol=1e-6)
        assert not result.centroids[..., 2].any()


def test_a_channel_weight_of_root_2_counts_as_two_copies_of_the_channel():
    X = walks(60, 24, 2)
    twice = sc.kshape_fd(X[..., [0, 1, 1]], 3, init=X[:3][..., [0, 1, 1]])
    weights = np.array([1, np.sqrt(2)])
    result = sc.kshape_fd(X, 3, init=X[:3] * weights, channel_weights=weights)
    assert_array_equal(result.labels, twice.labels)
    assert_close(result.transform(X), twice.transform(X[..., [0, 1, 1]]), atol=1e-6)


def test_one_cluster_aligns_its_members_to_their_common_shape():
    delays = np.array([-7, -2, 0, 3, 9])
    pulse = np.exp(-(((np.arange(80) - 40 - delays[:, None]) / 3) ** 2))
    result = sc.kshape_fd(pulse, 1)
    assert len(set(result.shifts + delays)) == 1
    assert result.distances.max() < 0.02


def test_adiac_gets_all_of_its_37_clusters():
    result = sc.kshape_fd(ucr("Adiac")[0], 37, n_init=1)
    assert len(np.unique(result.labels)) == 37
    assert_close(result.centroids.std(axis=1), np.ones(37))
