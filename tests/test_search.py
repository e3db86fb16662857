"""Starts, repair and racing: the default fits find the clusters that are plain to see."""

import numpy as np
import pytest
import shapeclust as sc
from conftest import assert_same_fit, noise, walks
from numpy.testing import assert_array_equal
from sklearn.metrics import confusion_matrix

METHODS = {
    "kshape": sc.kshape_fd,
    "kernel": lambda *args, **options: sc.kernel_kmeans_fd(*args, n_landmarks=40, **options),
}


def n_found(classes, labels):
    """The classes that share nine tenths of their members with a cluster, and it with them."""
    table = confusion_matrix(classes, labels)
    larger = np.maximum.outer(table.sum(axis=1), table.sum(axis=0))
    return (table >= 0.9 * larger).sum()


def random_shapes(rng, count, length):
    """Random waves, none of them faster than a period of six steps."""
    harmonics = rng.normal(size=(count, length // 6, 2)) @ [1, 1j]
    return sc.z_normalize(np.fft.irfft(harmonics, length))


def copies(rng, shapes, sizes, level, reach=0):
    """Noisy copies in random order, each moved by up to `reach`, and their classes."""
    classes = rng.permutation(np.repeat(np.arange(len(shapes)), sizes))
    steps = rng.integers(2 * reach + 1, size=(len(classes), 1))
    X = shapes[classes[:, None], steps + np.arange(shapes.shape[1] - 2 * reach)]
    return X + level * rng.normal(size=X.shape), classes


def easy_problem(seed, most_series):
    """From 2 to 100 classes, up to 30 times one another's size, perhaps mirrored or shifted."""
    rng = np.random.default_rng(seed)
    k, reach = round(2 * 50 ** rng.random()), rng.choice([0, 1, 3])
    shapes = random_shapes(rng, k, 36 + 2 * reach)
    if rng.random() < 0.4:
        shapes[1::2] = -shapes[: k - 1 : 2]
    sizes = np.where(np.arange(k) % 10 == 0, rng.choice([1, 5, 30]), 1)
    sizes *= np.clip(most_series // sizes.sum(), 4, 15)
    X, classes = copies(rng, shapes, sizes, rng.choice([0.05, 0.15, 0.3]), reach)
    return X, classes, rng.choice([None, None, int(reach), 2 * int(reach)])


def fit_kshape(X, members, max_shift):
    fit = lambda **options: sc.kshape_fd(X, len(members), max_shift=max_shift, **options)  # noqa: E731
    return fit(init=X[members]), fit


def fit_kernel_kmeans(X, members, _):
    fit = lambda **options: sc.kernel_kmeans_fd(X, len(members), **options)  # noqa: E731
    return fit(init=sc.gak_gram_matrix(X, X[members], sigma=sc.sigma_gak(X)).argmax(axis=1)), fit


@pytest.mark.parametrize(("fits", "most_series"), [(fit_kshape, 500), (fit_kernel_kmeans, 200)])
def test_the_default_finds_what_a_start_from_each_class_finds(fits, most_series):
    solved = []
    for seed in range(1000):
        X, classes, max_shift = easy_problem(seed, most_series)
        members = np.unique(classes, return_index=True)[1]
        helped, fit = fits(X, members, max_shift)
        if n_found(classes, helped.labels) == len(members):
            found = fit()
            is_as_good = found.inertia <= 1.02 * helped.inertia
            solved.append(is_as_good or n_found(classes, found.labels) == len(members))
        if len(solved) == 100:
            break
    assert sum(solved) >= 97


def test_a_hundred_planted_clusters_are_found():
    rng = np.random.default_rng(1)
    X, classes = copies(rng, random_shapes(rng, 100, 48), 20, 0.2)
    assert n_found(classes, sc.kshape_fd(X, 100).labels) >= 95


@pytest.mark.parametrize("max_shift", [None, 0, 3])
def test_one_random_start_is_repaired_to_find_an_opposite_minority(max_shift):
    step = np.sign(np.arange(40) - 19.5)
    X, classes = copies(np.random.default_rng(0), np.array([step, -step]), [340, 60], 0.2)
    result = sc.kshape_fd(X, 2, init="random", n_init=1, max_shift=max_shift)
    assert n_found(classes, result.labels) == 2


@pytest.mark.parametrize("seed", range(4))
def test_centroids_end_in_the_middle_of_their_members_under_a_shift_limit(seed):
    pulses = np.exp(-((np.arange(86) - np.array([[20], [45], [66]])) ** 2))
    X, _ = copies(np.random.default_rng(seed), pulses, 80, 0.02, reach=3)
    result = sc.kshape_fd(X, 3, max_shift=3, n_init=2)
    assert sorted(result.centroids.argmax(axis=1)) == [17, 42, 63]


@pytest.mark.parametrize("seed", range(3))
def test_a_class_too_rare_for_the_samples_is_found(seed):
    rng = np.random.default_rng(seed)
    shapes = np.vstack([random_shapes(rng, 2, 36), np.sin(2 * np.arange(36))])
    X, classes = copies(rng, shapes, [20_000, 20_000, 20], 0.05)
    assert n_found(classes, sc.kshape_fd(X, 3, n_init=1).labels) == 3


def test_a_few_heavy_series_are_in_the_samples():
    rng = np.random.default_rng(0)
    X, classes = copies(rng, random_shapes(rng, 4, 36), [5000, 5000, 2, 2], 0.2)
    result = sc.kshape_fd(X, 4, sample_weight=np.where(classes < 2, 1, 2500))
    assert n_found(classes, result.labels) == 4


def test_given_centroids_are_not_repaired():
    rng = np.random.default_rng(0)
    shapes = random_shapes(rng, 3, 36)
    X, classes = copies(rng, shapes, 50, 0.1)
    first, second = np.flatnonzero(classes == 0)[:2]
    init = np.array([X[first], X[second], shapes[1] + shapes[2]])
    assert (sc.kshape_fd(X, 3, init=init, max_shift=0).labels[classes > 0] == 2).all()
    assert n_found(classes, sc.kshape_fd(X, 3, max_shift=0).labels) == 3


@pytest.mark.parametrize("n", [1500, 9000])
@pytest.mark.parametrize("fit", METHODS.values(), ids=METHODS)
def test_the_winner_of_a_race_is_replayed_alone_on_any_threads(fit, n):
    X, winners = walks(n, 16), set()
    for seed in (0, 100, 200):
        result = fit(X, 8, seed=seed, n_threads=2)
        alone = fit(X, 8, seed=seed + result.best_restart, n_init=1, n_threads=1)
        assert_same_fit(result, alone)
        assert (result.inertia, result.n_iter) == (alone.inertia, alone.n_iter)
        assert_array_equal(result.predict(X), result.labels)
        winners.add(result.best_restart)
    assert winners != {0}


@pytest.mark.parametrize("max_iter", [1, 2, 5])
@pytest.mark.parametrize("fit", METHODS.values(), ids=METHODS)
def test_max_iter_bounds_the_iterations_on_all_the_series(fit, max_iter):
    X = noise(5000, 12)
    result = fit(X, 4, max_iter=max_iter, tol=0, n_init=4)
    assert (result.n_iter, result.converged) == (max_iter, False)
    assert_array_equal(result.predict(X), result.labels)


def test_a_settled_fit_has_exact_centroids():
    rng = np.random.default_rng(0)
    X, _ = copies(rng, random_shapes(rng, 3, 36), 60, 0.5)
    result = sc.kshape_fd(X, 3, max_shift=0, tol=0)
    for cluster, centroid in enumerate(result.centroids):
        expected = sc.shape_extraction(X[result.labels == cluster], max_shift=0)
        assert np.abs(centroid - expected).max() < 1e-7


def test_a_partition_that_leaves_a_cluster_empty_keeps_the_others_numbers():
    rng = np.random.default_rng(0)
    X, classes = copies(rng, random_shapes(rng, 3, 24), [30, 30, 1], 0.05)
    result = sc.kernel_kmeans_fd(X, 3, init=np.minimum(classes, 1) + 1)
    assert_array_equal(result.labels, (classes + 1) % 3)
