"""The options of `sbd_spectral`. `test_consensus.py` has what it shares with `consensus`."""

from pathlib import Path

import numpy as np
import pytest
import shapeclust as sc
from conftest import noise, walks
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score as ari
from test_consensus import sound


def fit(X, k, **options):
    return sound(sc.sbd_spectral(X, k, **options), X)


def test_a_near_copy_gets_its_originals_label_under_every_option(sbd_case):
    X, options = sbd_case
    result = fit(X, 3, **options)
    nudged = [x + 1e-4 * np.std(x, axis=0) * noise(*np.shape(x)) for x in X]
    assert_array_equal(result.predict(nudged), result.labels)


def test_rotated_shapes_are_found_when_circular():
    kinds = np.arange(60) % 3
    X = walks(3, 40)[kinds] + 0.05 * noise(60, 40)
    rotated = np.array([np.roll(x, 7 * i) for i, x in enumerate(X)])
    assert ari(kinds, fit(rotated, 3, circular=True).labels) == 1


def test_max_shift_keeps_early_and_late_peaks_apart():
    kinds = np.arange(60) % 2
    X = np.exp(-((np.arange(48) - 12 - 24 * kinds[:, None]) ** 2) / 8) + 0.05 * noise(60, 48)
    assert ari(kinds, fit(X, 2, max_shift=3).labels) == 1


def test_a_shared_scale_tells_which_channel_is_the_loud_one():
    kinds = np.arange(40) % 2
    X = (walks(1, 32, 2) + 0.1 * noise(40, 32, 2)) * np.array([[1, 5], [5, 1]])[kinds, None]
    assert ari(kinds, fit(X, 2, shared_scale=True).labels) == 1
    assert ari(kinds, fit(X, 2).labels) < 0.3


@pytest.mark.parametrize("n_neighbors", [1, 3, 10**30])
def test_any_number_of_neighbours_gives_every_cluster(n_neighbors):
    pairs = np.repeat(noise(100, 16), 2, axis=0) + 0.01 * noise(200, 16)
    for X, k in [(pairs, 4), (pairs[:7], 3), (pairs[:7], 6)]:
        fit(X, k, n_neighbors=n_neighbors)


def test_a_model_of_format_1_labels_by_the_nearest_training_series(tmp_path):
    old = sc.load(Path(__file__).parent / "data" / "format1_spectral.npz")
    old.save(tmp_path / "again.npz")
    new = [x + np.std(x) * noise(*x.shape, seed=i) for i, x in enumerate([*old._support] * 5)]
    nearest = sc.distance_matrix(new, old._support, old.metric).argmin(axis=1)
    for model in (old, sc.load(tmp_path / "again.npz")):
        assert_array_equal(model.predict(new), old.labels[nearest])


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("n_neighbors", 0, ValueError),
        ("n_neighbors", True, TypeError),
        ("max_shift", -1, ValueError),
    ],
)
def test_a_bad_option_is_named(name, value, error):
    with pytest.raises(error, match=f"^{name}:"):
        sc.sbd_spectral(walks(10, 12), **{"n_clusters": 2, name: value})


def test_a_series_of_another_length_is_named_when_circular():
    X = dict(zip("abcdef", walks(6, 12), strict=True))
    with pytest.raises(ValueError, match=r"^X: series 'odd'"):
        sc.sbd_spectral({**X, "odd": [1.0, 1.0, 1.0]}, 2, circular=True)
    with pytest.raises(ValueError, match=r"^X: series 'odd'"):
        sc.sbd_spectral(X, 2, circular=True).predict({**X, "odd": [1.0, 1.0, 1.0]})
