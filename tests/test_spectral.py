"""Spectral clustering on SBD neighbours."""

import numpy as np
import pytest
import shapeclust as sc
from conftest import noise, planted, ragged, ucr, walks
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import diags_array
from scipy.sparse.linalg import ArpackNoConvergence
from shapeclust.spectral import cuts
from shapeclust.spectral.graph import ShapeGraph
from shapeclust.spectral.views import views
from sklearn.metrics import adjusted_rand_score as ari
from threadpoolctl import threadpool_limits

OPTIONS = {
    "max_shift": None,
    "circular": False,
    "shared_scale": False,
    "n_threads": None,
    "progress": None,
}


def fit(X, k, **options):
    """A fit, checked for what must hold whenever there are `k` distinct shapes."""
    result = sc.sbd_spectral(X, k, **options)
    assert_array_equal(result.predict(X), result.labels)
    assert_array_equal(result.sizes, np.bincount(result.labels[result.labels >= 0]))
    assert_array_equal(result.labels[result.representatives], np.arange(k))
    return result


def peaks(n, seed=0):
    """Peaks of any width and position, each of which is nearest to those of about its width."""
    rng = np.random.default_rng(seed)
    time = np.linspace(-1, 1, 128) - rng.uniform(-0.3, 0.3, (n, 1))
    return np.exp(-((time / rng.uniform(0.1, 0.3, (n, 1))) ** 2))


def test_a_fit_holds_together_under_every_option(sbd_case):
    X, options = sbd_case
    fit(X, 3, **options)


@pytest.mark.parametrize(("n", "k"), [(6, 2), (12, 3), (90, 3), (400, 20)])
@pytest.mark.parametrize("channels", [None, 3])
def test_planted_shapes_are_found(n, k, channels):
    X, kinds = planted(n, k, 64, channels)
    assert ari(kinds, fit(X, k).labels) == 1


def test_planted_shapes_of_unequal_length_are_found():
    X, kinds = planted(90, 3, 64)
    assert ari(kinds, fit(ragged(X, 0.8), 3).labels) == 1


def test_rotated_shapes_are_found_when_circular():
    kinds = np.arange(60) % 3
    X = walks(3, 40)[kinds] + 0.05 * noise(60, 40)
    rotated = np.array([np.roll(x, 7 * i) for i, x in enumerate(X)])
    assert ari(kinds, fit(rotated, 3, circular=True).labels) == 1


def test_max_shift_keeps_early_and_late_peaks_apart():
    kinds = np.arange(60) % 2
    X = np.exp(-((np.arange(48) - 12 - 24 * kinds[:, None]) ** 2) / 8) + 0.05 * noise(60, 48)
    assert ari(kinds, fit(X, 2, max_shift=3).labels) == 1


@pytest.mark.parametrize("change", [np.negative, lambda X: X + 0.3 * X * np.sin(1.6 * np.r_[:128])])
def test_classes_that_one_view_cannot_tell_apart_stay_apart(change):
    X = np.vstack([peaks(200), change(peaks(200, seed=1))]) + 0.01 * noise(400, 128)
    assert ari(np.arange(400) // 200, fit(X, 2).labels) == 1


def test_real_series_are_clustered_better_than_by_kshape():
    X, classes = ucr("GesturePebbleZ1")
    assert ari(classes, fit(X, 6).labels) > ari(classes, sc.kshape_fd(X, 6).labels)


def test_new_series_get_the_label_of_the_nearest_training_series(sbd_case):
    X, options = sbd_case
    result = fit(X[:20], 3, **options)
    nearest = sc.sbd_distance_matrix(X[20:], X[:20], **options).argmin(axis=1)
    assert_array_equal(result.predict(X[20:]), result.labels[nearest])


def test_a_representative_is_the_medoid_of_a_small_cluster():
    X = walks(60, 32)
    result, distances = fit(X, 3), sc.sbd_distance_matrix(X)
    for label, representative in enumerate(result.representatives):
        members = np.flatnonzero(result.labels == label)
        assert representative == members[distances[members][:, members].sum(axis=1).argmin()]


def test_the_result_owns_its_series_and_keeps_the_ids():
    X = walks(30, 24)
    original, result = X.copy(), fit(dict(zip(range(100, 130), X, strict=True)), 3)
    borrowed = fit(X, 3)
    X[:] = 0
    assert_array_equal(borrowed.predict(original), result.labels)
    assert list(result.ids) == list(range(100, 130))


def test_constant_series_are_as_if_absent():
    X = walks(50, 24)
    constant = np.arange(50) % 5 == 0
    X[constant] = 0.1
    result, expected = fit(X, 4), fit(X[~constant], 4)
    assert_array_equal(result.labels[constant], -1)
    assert_array_equal(result.labels[~constant], expected.labels)
    assert_array_equal(result.representatives, np.flatnonzero(~constant)[expected.representatives])


def test_a_series_that_opposes_all_others_is_not_matched_to_a_constant():
    X = np.vstack([np.zeros(20), np.arange(20) + 0.1 * noise(12, 20)])
    assert fit(X, 2, max_shift=0).predict(-X[1:2])[0] >= 0


@pytest.mark.parametrize("rescaled", [False, True])
@pytest.mark.parametrize("rows", [np.tile(np.arange(60), 12), np.r_[:60, np.full(300, 7)]])
def test_copies_share_a_label_and_change_no_other(rows, rescaled):
    X = planted(60, 3, 32, level=0.8)[0]
    scales = 1 + rescaled * np.arange(len(rows))[:, None] / 7
    assert_array_equal(fit(X[rows] * scales + scales, 3).labels, fit(X, 3).labels[rows])


def test_many_copies_of_a_shape_like_no_other_are_a_cluster():
    X, kinds = planted(150, 3, 64)
    X[kinds == 0] = X[0]
    assert ari(kinds, fit(X, 3).labels) == 1


def test_merging_identical_shapes_leaves_the_neighbours_exact():
    X = walks(80, 24)
    graph = ShapeGraph.of(sc.as_series(np.vstack([X, 3 * X[:9] + 1, X[:4]])), 5, OPTIONS)
    assert_array_equal(graph.nodes, np.r_[:80, :9, :4])
    assert_array_equal(graph.neighbors.indices, sc.sbd_neighbors(X, 5).indices)


def test_shapes_on_the_edge_of_identity_are_predicted_as_labelled():
    X = walks(1, 24) + np.linspace(0, 3e-4, 60)[:, None] * noise(1, 24, seed=1)
    fit(np.vstack([X, walks(5, 24, seed=2)]), 6)


@pytest.mark.parametrize("n", [1, 2, 3, 4, 7, 12])
@pytest.mark.parametrize("n_neighbors", [1, 3, 10, 10**30])
def test_every_number_of_clusters_is_reached_in_a_tiny_set(n, n_neighbors):
    for k in range(1, n + 1):
        fit(noise(n, 9, seed=k), k, n_neighbors=n_neighbors)


@pytest.mark.parametrize(
    ("X", "found"),
    [
        (np.tile(walks(1, 20), (30, 1)), 1),
        (walks(2, 20)[np.arange(30) % 2] * np.arange(1, 31)[:, None], 2),
        (noise(30, 2), 2),
        (np.ones((30, 20)), 0),
    ],
)
def test_too_few_shapes_give_a_warning_and_a_valid_fit(X, found):
    with pytest.warns(UserWarning, match=f"Found {found} of the 3"):
        result = sc.sbd_spectral(X, 3)
    assert_array_equal(result.predict(X), result.labels)
    assert_array_equal(result.labels[result.representatives[:found]], np.arange(found))
    assert_array_equal(result.representatives[found:], -1)


def ramps_and_walks():
    ramps = [np.linspace(0, sign, length) for length in (2, 3, 17, 20, 24) for sign in (1, -1)]
    return [*ramps, *walks(40, 24)]


@pytest.mark.parametrize(("scale", "offset"), [(1e200, 0), (1e-200, 0), (1, 1e9)])
def test_scale_and_offset_change_no_label(scale, offset):
    X = ramps_and_walks()
    assert_array_equal(fit([scale * x + offset for x in X], 3).labels, fit(X, 3).labels)


@pytest.mark.parametrize("offset", [0, 1e9])
def test_the_rounding_in_a_ramps_steps_is_no_shape(offset):
    series = sc.z_normalize(sc.as_series([x + offset for x in ramps_and_walks()]))
    _, (stepping, _), (active, _) = views(series, circular=False)
    assert sorted(stepping) == sorted(active) == list(range(10, 50))


def test_a_set_of_ramps_alone_is_split_by_direction():
    X = [np.linspace(0, sign, length) for length in range(20, 32) for sign in (1, -1)]
    assert ari(np.arange(24) % 2, fit(X, 2).labels) == 1


def test_circular_views_turn_with_their_series():
    x = walks(1, 60, 2)[0]
    series = sc.z_normalize(sc.as_series([x, np.roll(x, 11, axis=0)]))
    for _, view in views(series, circular=True):
        assert_allclose(np.roll(view[0], 11, axis=0), view[1], atol=1e-12)


def test_components_beyond_the_clusters_are_merged_by_shape():
    groups = np.arange(240) // 20
    X = noise(3, 64)[groups % 3] + 0.3 * noise(12, 64, seed=1)[groups] + 0.01 * noise(240, 64)
    assert ari(groups % 3, fit(X, 3).labels) == 1


@pytest.mark.parametrize("level", [0.3, 0.8], ids=["a component", "barely attached"])
def test_a_tiny_group_does_not_take_a_cluster(level):
    X, kinds = planted(600, 2, 32, level=level)
    strays = noise(1, 32, seed=5) + 0.01 * noise(12, 32)
    assert ari(kinds, fit(np.vstack([X, strays]), 2).labels[:600]) > 0.8


def test_more_components_than_are_merged_still_give_every_cluster():
    fit(np.repeat(noise(700, 16), 2, axis=0) + 0.01 * noise(1400, 16), 4, n_neighbors=1)


def test_merging_is_wards_on_the_repeated_points():
    points, sizes = noise(15, 3), np.arange(15) % 4 + 1
    squared = ((points[:, None] - points) ** 2).sum(axis=2)
    expected = fcluster(linkage(np.repeat(points, sizes, axis=0), "ward"), 4, "maxclust")
    assert ari(expected, np.repeat(cuts._ward(squared, sizes.astype(float), 4), sizes)) == 1


def test_the_sparse_eigenvectors_span_the_leading_dense_ones():
    affinity, _ = ShapeGraph.of(sc.as_series(walks(400, 24)), 10, OPTIONS).draw(5)
    scaling = diags_array(affinity.sum(axis=1) ** -0.5)
    walk = scaling @ affinity @ scaling
    dense = np.linalg.eigh(walk.toarray())[1][:, -5:]
    found = cuts._eigenvectors(walk, dense[:, -1:], 4, np.random.default_rng(0))
    assert_allclose(found @ found.T, dense[:, :-1] @ dense[:, :-1].T, atol=1e-4)


def test_clusters_are_found_when_arpack_gives_up(monkeypatch):
    attempts = []

    def give_up(*args, **options):
        attempts.append(args)
        raise ArpackNoConvergence("no convergence", [], [])

    X, kinds = planted(600, 3, 32, level=0.8)
    expected = ari(kinds, fit(X, 3).labels)
    monkeypatch.setattr(cuts, "eigsh", give_up)
    assert ari(kinds, fit(X, 3).labels) == pytest.approx(expected, abs=0.02)
    assert attempts


def test_a_seed_gives_the_same_fit_on_any_number_of_threads():
    X = noise(700, 16)
    expected = sc.sbd_spectral(X, 9, seed=2**64 - 1, n_threads=1)
    for n_threads in (1, 2, 7):
        with threadpool_limits(n_threads):
            result = sc.sbd_spectral(X, 9, seed=2**64 - 1, n_threads=n_threads)
        assert_array_equal(result.labels, expected.labels)
        assert_array_equal(result.representatives, expected.representatives)
    assert (sc.sbd_spectral(X, 9, seed=1).labels != expected.labels).any()


def test_a_progress_bar_shows_only_when_asked_for(capfd):
    sc.sbd_spectral(walks(60, 24), 3)
    assert capfd.readouterr() == ("", "")
    sc.sbd_spectral(walks(60, 24), 3, progress=True)
    assert "%" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("n_clusters", 0, ValueError),
        ("n_clusters", 11, ValueError),
        ("n_clusters", 2.5, TypeError),
        ("n_neighbors", 0, ValueError),
        ("n_neighbors", True, TypeError),
        ("max_shift", -1, ValueError),
        ("seed", -1, ValueError),
        ("n_threads", 0, ValueError),
    ],
)
def test_a_bad_option_is_named(name, value, error):
    with pytest.raises(error, match=f"^{name}:"):
        sc.sbd_spectral(walks(10, 12), **{"n_clusters": 2, name: value})


@pytest.mark.parametrize(("odd", "circular"), [([1.0], False), ([1.0, 1.0, 1.0], True)])
def test_a_series_of_a_bad_length_is_named_by_its_id(odd, circular):
    X = dict(zip("abcdef", walks(6, 12), strict=True))
    with pytest.raises(ValueError, match=r"^X: series 'odd'"):
        sc.sbd_spectral({**X, "odd": odd}, 2, circular=circular)
    with pytest.raises(ValueError, match=r"^X: series 'odd'"):
        sc.sbd_spectral(X, 2, circular=circular).predict({**X, "odd": odd})


def test_the_nearest_training_series_is_found_among_very_different_lengths():
    lengths = [8, 40, 200, 900] * 6
    X, new = ([x[:m] for x, m in zip(walks(24, 900, seed=s), lengths, strict=True)] for s in (0, 1))
    result = sc.sbd_spectral(X, 4)
    nearest = sc.sbd_distance_matrix(new, X).argmin(axis=1)
    assert_array_equal(result.predict([*new, np.ones(9)]), [*result.labels[nearest], -1])
    assert_array_equal(result.predict(X), result.labels)
