"""Easy problems, whose answer is plain, that the defaults have to get right."""

import numpy as np
import pytest
import shapeclust as sc
from conftest import assert_close, noise, planted, walks
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score


def daily_peaks(sizes, idle_level):
    """Idle days, and three kinds of day with one peak."""
    kinds = np.repeat(range(4), sizes)
    days = np.exp(-np.square((np.arange(24) - np.array([[5], [11], [18]])) / 2))
    days = np.vstack([np.zeros(24), 3 * days])
    levels = np.where(kinds > 0, 0.1, idle_level)[:, None]
    return days[kinds] + levels * noise(len(kinds), 24), kinds


@pytest.mark.parametrize("idle_level", [0, 0.003, 0.05])
@pytest.mark.parametrize("n_idle", [300, 1100])
def test_an_idle_majority_does_not_set_sigma(n_idle, idle_level):
    X, kinds = daily_peaks([n_idle, 25, 25, 25], idle_level)
    assert sc.sigma_gak(X) > 1
    assert adjusted_rand_score(kinds, sc.kernel_kmeans_fd(X, 4, init=kinds).labels) == 1


def test_a_few_wild_series_do_not_set_sigma():
    X = walks(200, 24)
    wild = np.vstack([X, 1e6 * noise(3, 24)])
    assert sc.sigma_gak(wild) == pytest.approx(sc.sigma_gak(X), rel=0.05)


def humps(counts, lengths):
    pairs = zip(counts, lengths, strict=True)
    return [np.sin(np.linspace(0, np.pi * c, n)) + noise(n, seed=n) / 20 for c, n in pairs]


@pytest.mark.parametrize("n_landmarks", [None, 15])
def test_kernel_kmeans_goes_by_shape_at_any_length(n_landmarks, tmp_path):
    counts = 1 + np.arange(45) % 3
    X = humps(counts, np.random.default_rng(0).integers(40, 160, 45))
    result = sc.kernel_kmeans_fd(X, 3, n_landmarks=n_landmarks)
    assert adjusted_rand_score(counts, result.labels) == 1
    assert result.metric.length == int(np.median([len(x) for x in X]))
    result.save(tmp_path / "model")
    for length in (25, 400):
        new = humps(counts, [length] * 45)
        assert_array_equal(sc.load(tmp_path / "model").predict(new), result.labels)


def test_landmarks_are_drawn_by_weight():
    X, kinds = daily_peaks([900, 0, 2, 2], 0.1)
    weights = np.where(kinds > 0, 400, 1)
    result = sc.kernel_kmeans_fd(X, 3, sigma=4.0, n_landmarks=20, sample_weight=weights)
    assert result.distances[kinds > 0].max() < 0.05


@pytest.mark.parametrize("level", [0.0037, 230.7, 4e9])
@pytest.mark.parametrize("stored_as", [np.float32, np.float64])
def test_the_rounding_of_a_float32_constant_is_no_shape(level, stored_as):
    gains = np.random.default_rng(0).uniform(0.5, 2, (9, 32)).astype(np.float32)
    flat = (np.float32(level) * gains / gains).astype(stored_as)
    assert np.ptp(flat) > 0
    X = np.vstack([planted(12, 2, 32)[0].astype(stored_as), flat])
    assert not sc.z_normalize(flat).any()
    for fit in (sc.kshape_fd(X, 2), sc.kmedoids(X, 2, "euclidean"), sc.hierarchical(X, 2)):
        assert list(fit.labels[12:]) == list(fit.predict(flat)) == [-1] * 9


@pytest.mark.parametrize("level", [10**6, 10**7, 10**12])
def test_a_counter_that_moves_by_one_has_a_shape(level):
    steps = np.array([[0, 0, 1, 1, 2, 2]])
    assert_close(sc.z_normalize(level + steps), sc.z_normalize(steps))


@pytest.mark.parametrize("seed", range(10))
def test_kshape_with_a_channel_of_weight_zero_is_kshape_without_it(seed):
    X = walks(24, 14, 3)
    weighted = sc.kshape_fd(X, 3, channel_weights=[1, 0, 2], n_init=1, seed=seed)
    without = sc.kshape_fd(X[..., ::2], 3, channel_weights=[1, 2], n_init=1, seed=seed)
    assert_array_equal(weighted.labels, without.labels)
    assert weighted.inertia == pytest.approx(without.inertia)
