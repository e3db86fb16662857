"""`consensus`, and all that `sbd_spectral` shares with it."""

import pickle

import numpy as np
import pytest
import shapeclust as sc
from conftest import noise, planted, python, ragged, ucr, walks
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score as ari

SAMPLE = 1500


@pytest.fixture(params=["consensus", "sbd_spectral"])
def fit(request):
    """Fits, and checks what must hold whenever there are `k` distinct series."""

    def checked(X, k, **options):
        return sound(checked.function(X, k, **options), X)

    checked.function = getattr(sc, request.param)
    return checked


def sound(result, X):
    assert_array_equal(result.predict(X), result.labels)
    assert_array_equal(result.labels[result.representatives], np.arange(len(result.sizes)))
    return result


def consensus(X, k, **options):
    return sound(sc.consensus(X, k, **options), X)


def shifted(sizes, length=48, shift=8, level=0.2, seed=0):
    """Noisy windows on a smooth random curve for each class, in random order."""
    rng = np.random.default_rng(seed)
    rough = rng.standard_normal((len(sizes), length + shift + 8))
    curves = sc.z_normalize([np.convolve(row, np.hanning(9), "valid") for row in rough])
    kinds = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    steps = rng.integers(0, shift + 1, (len(kinds), 1)) + np.arange(length)
    return curves[kinds[:, None], steps] + level * rng.standard_normal(steps.shape), kinds


def peaks(n, seed=0):
    """Peaks of any width and position, each of which is nearest to those of about its width."""
    rng = np.random.default_rng(seed)
    time = np.linspace(-1, 1, 128) - rng.uniform(-0.3, 0.3, (n, 1))
    return np.exp(-((time / rng.uniform(0.1, 0.3, (n, 1))) ** 2))


@pytest.mark.parametrize(("n", "k"), [(6, 2), (12, 3), (90, 3), (400, 20)])
@pytest.mark.parametrize("channels", [None, 3])
def test_planted_shapes_are_found(fit, n, k, channels):
    X, kinds = planted(n, k, 64, channels)
    assert ari(kinds, fit(X, k).labels) == 1


def test_shapes_are_found_when_series_are_cut_short(fit):
    X, kinds = planted(90, 3, 64)
    assert ari(kinds, fit(ragged(X, 0.8), 3).labels) == 1


def test_shapes_are_found_when_series_run_at_other_speeds():
    shapes = (lambda t: np.sin(2 * np.pi * t), lambda t: np.sin(4 * np.pi * t), lambda t: t)
    kinds, lengths = np.arange(90) % 3, np.random.default_rng(0).integers(60, 101, 90)
    X = [
        shapes[kind](np.linspace(0, 1, length)) + 0.05 * noise(length, seed=seed)
        for seed, (kind, length) in enumerate(zip(kinds, lengths, strict=True))
    ]
    assert ari(kinds, consensus(X, 3).labels) == 1


def test_shapes_are_found_among_more_features_than_are_kept():
    X, kinds = planted(45, 3, 32, 24, level=0.5)
    assert ari(kinds, consensus(X, 3).labels) == 1


@pytest.mark.parametrize("seed", range(3))
def test_noisy_shapes_are_not_cut_by_their_shift(fit, seed):
    X, kinds = shifted([150, 100, 50], 64, shift=20, level=0.8, seed=seed)
    assert ari(kinds, fit(X, 3).labels) > 0.8


@pytest.mark.parametrize("change", [np.negative, lambda X: X + 0.3 * X * np.sin(1.6 * np.r_[:128])])
def test_classes_that_one_view_cannot_tell_apart_stay_apart(fit, change):
    X = np.vstack([peaks(200), change(peaks(200, seed=1))]) + 0.01 * noise(400, 128)
    assert ari(np.arange(400) // 200, fit(X, 2).labels) == 1


@pytest.mark.parametrize("n", [200, 1000, 4000])
@pytest.mark.parametrize("shift", [0, 8])
def test_a_class_of_four_percent_is_found(fit, n, shift):
    X, kinds = shifted([n - n // 25, n // 25], shift=shift)
    assert ari(kinds, fit.function(X, 2).labels) == 1


@pytest.mark.parametrize(("k", "size"), [(80, 12), (130, 8)], ids=["eigenvectors", "projection"])
def test_many_clusters_are_found(fit, k, size):
    X, kinds = shifted([size] * k, shift=3, level=0.3)
    table = np.histogram2d(kinds, fit.function(X, k).labels, np.arange(k + 1))[0]
    is_found = (table >= 0.9 * size) & (table >= 0.9 * table.sum(axis=0))
    assert is_found.sum() >= 0.95 * k


def test_groups_beyond_the_clusters_are_merged_by_shape(fit):
    groups = np.arange(240) // 20
    X = noise(3, 64)[groups % 3] + 0.3 * noise(12, 64, seed=1)[groups] + 0.01 * noise(240, 64)
    assert ari(groups % 3, fit(X, 3).labels) == 1


def test_a_few_strays_do_not_take_a_cluster(fit):
    X, kinds = planted(600, 2, 32, level=0.8)
    strays = noise(1, 32, seed=5) + 0.01 * noise(4, 32)
    assert ari(kinds, fit(np.vstack([X, strays]), 2).labels[:600]) > 0.8


@pytest.mark.parametrize("name", ["GesturePebbleZ1", "Fish"])
def test_real_series_are_clustered_better_than_by_kshape(fit, name):
    X, classes = ucr(name)
    k = len(set(classes))
    assert ari(classes, fit(X, k).labels) > ari(classes, sc.kshape_fd(X, k, n_init=2).labels)


@pytest.mark.parametrize(
    ("normalize", "scales", "offsets"),
    [
        ("channel", (1, 1), (0, 3)),
        ("channel", (1, 3), (0, 0)),
        ("center", (1, 3), (0, 0)),
        (None, (1, 1), (0, 3)),
        (None, (1e-200, 3e-200), (0, 0)),
        (None, (1e200, 3e200), (0, 0)),
        (None, (1, 3), (1e10, 1e10)),
        ("channel", (0, 1), (0, 0)),
    ],
)
def test_level_and_amplitude_count_unless_each_series_is_normalised(normalize, scales, offsets):
    kinds = np.arange(120) % 2
    X = shifted([120])[0] * np.take(scales, kinds)[:, None] + np.take(offsets, kinds)[:, None]
    result = consensus(X[:100], 2, normalize=normalize)
    assert ari(kinds, result.predict(X)) == 1
    assert ari(kinds, sc.consensus(X, 2).labels) < 0.1 or 0 in scales


def test_centring_takes_away_the_level():
    X, kinds = shifted([40, 40])
    assert ari(kinds, consensus(X + 50 * noise(80, 1), 2, normalize="center").labels) == 1


def test_the_units_of_a_channel_do_not_count_when_channels_are_normalised():
    X = planted(60, 3, 32, 2, level=0.5)[0]
    expected = consensus(X, 3, normalize="channel").labels
    assert_array_equal(consensus(X * [1e6, 1e-6] + [5, 0], 3, normalize="channel").labels, expected)


def test_one_wild_series_hides_no_other():
    X, kinds = shifted([60, 60])
    assert ari(kinds, consensus(np.vstack([X, 1e30 * X[0]]), 2, normalize=None).labels[:120]) == 1


def test_constant_series_are_as_if_absent(fit):
    X = walks(50, 24)
    constant = np.arange(50) % 5 == 0
    X[constant] = 0.1
    result, expected = fit(X, 4), fit(X[~constant], 4)
    assert_array_equal(result.labels[constant], -1)
    assert_array_equal(result.labels[~constant], expected.labels)
    assert_array_equal(result.representatives, np.flatnonzero(~constant)[expected.representatives])


@pytest.mark.parametrize("rescaled", [False, True])
@pytest.mark.parametrize("rows", [np.tile(np.arange(60), 30), np.r_[:60, np.full(300, 7)]])
def test_copies_share_a_label_and_change_no_other(fit, rows, rescaled):
    X = planted(60, 3, 32, level=0.8)[0]
    scales = 1 + rescaled * np.arange(len(rows))[:, None] / 7
    assert_array_equal(fit(X[rows] * scales + scales, 3).labels, fit(X, 3).labels[rows])


def test_many_copies_of_a_shape_like_no_other_are_a_cluster(fit):
    X, kinds = planted(150, 3, 64)
    X[kinds == 0] = X[0]
    result = fit(X, 3)
    assert ari(kinds, result.labels) == 1
    assert_array_equal(result.predict(X + 1e-3 * noise(150, 64)), result.labels)


@pytest.mark.parametrize("n", [1, 2, 3, 4, 7, 12])
@pytest.mark.parametrize("length", [3, 9])
def test_every_number_of_clusters_is_reached_in_a_tiny_set(fit, n, length):
    for k in range(1, n + 1):
        fit(noise(n, length, seed=k), k)


@pytest.mark.parametrize(
    ("X", "found"),
    [
        (np.tile(walks(1, 20), (30, 1)), 1),
        (walks(2, 20)[np.arange(30) % 2] * np.arange(1, 31)[:, None], 2),
        (noise(30, 2), 2),
        (np.ones((30, 20)), 0),
    ],
)
def test_too_few_shapes_give_a_warning_and_a_valid_fit(fit, X, found, tmp_path):
    with pytest.warns(UserWarning, match=f"Found {found} of the 3"):
        fit.function(X, 3).save(tmp_path / "model.npz")
    result = sc.load(tmp_path / "model.npz")
    assert_array_equal(result.predict(X), result.labels)
    assert_array_equal(result.labels[result.representatives[:found]], np.arange(found))
    assert_array_equal(result.representatives[found:], -1)


@pytest.mark.parametrize(("scale", "offset"), [(1e200, 0), (1e-200, 0), (1, 1e6)])
def test_scale_and_offset_change_no_label(fit, scale, offset):
    ramps = [np.linspace(0, sign, length) for length in (2, 3, 17, 20, 24) for sign in (1, -1)]
    X = [*ramps, *walks(40, 24)]
    assert_array_equal(fit([scale * x + offset for x in X], 3).labels, fit(X, 3).labels)


def test_a_set_of_ramps_alone_is_split_by_direction(fit):
    X = [np.linspace(0, sign, length) for length in range(20, 32) for sign in (1, -1)]
    assert ari(np.arange(24) % 2, fit(X, 2).labels) == 1


def test_a_representative_is_the_medoid_of_a_small_cluster(fit):
    X = walks(60, 32)
    result, distances = fit(X, 3), sc.sbd_distance_matrix(X)
    for label, representative in enumerate(result.representatives):
        members = np.flatnonzero(result.labels == label)
        assert representative == members[distances[members][:, members].sum(axis=1).argmin()]


def test_new_series_of_other_lengths_join_their_class(fit):
    X, kinds = planted(240, 3, 64, level=0.3)
    labels = fit(X[:120], 3).predict([*X[:120], *ragged(X[120:], 0.85), np.ones(9)])
    assert ari(kinds, labels[:-1]) == 1
    assert labels[-1] == -1


def test_a_label_does_not_depend_on_the_rest_of_the_batch(fit):
    result, new = fit(walks(200, 24), 5), ragged(walks(150, 24, seed=1), 0.7)
    labels = result.predict(new)
    assert_array_equal(result.predict(new[::-1]), labels[::-1])
    assert_array_equal([result.predict([x])[0] for x in new], labels)


def test_a_large_fit_keeps_only_its_sample_and_survives_saving(fit, tmp_path):
    X = walks(2 * SAMPLE, 16)
    result = fit.function(X, 4, seed=3)
    assert len(result.support_indices) == SAMPLE
    result.save(tmp_path / "model.npz")
    assert (tmp_path / "model.npz").stat().st_size < 0.8 * X.nbytes
    for model in (sc.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(result))):
        assert_array_equal(model.predict(X), result.labels)


def test_the_scales_of_the_channels_are_saved(tmp_path):
    X = walks(80, 16, 2) * [1, 100]
    result = consensus(X[:40], 3, normalize="channel")
    result.save(tmp_path / "model.npz")
    assert_array_equal(sc.load(tmp_path / "model.npz").predict(X), result.predict(X))


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("support_indices", lambda rows: rows[::-1]),
        ("support_indices", lambda rows: rows + 1),
        ("support_indices", lambda rows: rows[1:]),
        ("_rule", lambda rule: rule[1:]),
        ("_rule", lambda rule: rule[..., 1:]),
        ("_rule", lambda rule: rule * np.nan),
        ("_rule", lambda rule: rule + 1e300),
        ("_support.values", lambda values: values[1:]),
        ("_support.values", lambda values: values * np.inf),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_damaged_file_is_refused(fit, name, damage, tmp_path):
    fit(walks(30, 16), 3).save(path := tmp_path / "model.npz")
    with np.load(path) as file:
        arrays = dict(file)
    np.savez(path, **arrays | {name: damage(arrays[name])})
    with pytest.raises(ValueError, match=r"model\.npz"):
        sc.load(path)


def test_the_result_owns_its_series_and_keeps_the_ids(fit):
    X = walks(30, 24)
    original, result = X.copy(), fit(dict(zip(range(100, 130), X, strict=True)), 3)
    borrowed = fit.function(X, 3)
    X[:] = 0
    assert_array_equal(borrowed.predict(original), result.labels)
    assert list(result.ids) == list(range(100, 130))


def test_a_seed_gives_the_same_fit_on_any_number_of_threads(fit):
    X = noise(400, 16)
    expected = fit.function(X, 9, seed=2**64 - 1, n_threads=1)
    for n_threads in (2, 7):
        result = fit.function(X, 9, seed=2**64 - 1, n_threads=n_threads)
        assert_array_equal(result.labels, expected.labels)
        assert_array_equal(result.representatives, expected.representatives)
        assert_array_equal(result._rule, expected._rule)
    assert (fit.function(X, 9, seed=1).labels != expected.labels).any()


def test_the_fits_of_choose_k_equal_separate_ones(fit):
    X = walks(80, 24)
    for k, result in sc.choose_k(X, [2, 3, 9], fit.function).results.items():
        expected = fit.function(X, k, seed=result.params["seed"])
        assert_array_equal(result.labels, expected.labels)


def test_a_progress_bar_shows_only_when_asked_for(fit, capfd):
    fit.function(walks(60, 24), 3)
    assert capfd.readouterr() == ("", "")
    fit.function(walks(60, 24), 3, progress=True)
    assert "%" in capfd.readouterr().err


def test_no_extra_is_needed():
    script = """
        import sys
        sys.modules.update(scipy=None, sklearn=None)
        import shapeclust as sc
        X = sc.datasets.make_cbf(30)[0]
        print(sc.consensus(X, 3).sizes.sum(), sc.sbd_spectral(X, 3).sizes.sum())
    """
    assert python(script) == ["30 30"]


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("n_clusters", 0, ValueError),
        ("n_clusters", 11, ValueError),
        ("n_clusters", 2.5, TypeError),
        ("normalize", "z", ValueError),
        ("seed", -1, ValueError),
        ("n_threads", 0, ValueError),
    ],
)
def test_a_bad_option_is_named(name, value, error):
    with pytest.raises(error, match=f"^{name}:"):
        sc.consensus(walks(10, 12), **{"n_clusters": 2, name: value})


@pytest.mark.parametrize("odd", [[1.0], [1.0, np.inf, 2.0]])
def test_a_bad_series_is_named_by_its_id(fit, odd):
    X = dict(zip("abcdef", walks(6, 12), strict=True))
    with pytest.raises(ValueError, match=r"^X: series 'odd'"):
        fit({**X, "odd": odd}, 2)
    with pytest.raises(ValueError, match=r"^X: series 'odd'"):
        fit(X, 2).predict({**X, "odd": odd})
