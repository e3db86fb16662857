"""Weights, values and sizes at the ends of their ranges."""

import subprocess
import sys

import numpy as np
import pytest
import shapeclust as sc
from conftest import PARTITIONING_METHODS, noise
from numpy.testing import assert_allclose, assert_array_equal
from shapeclust.datasets import make_cbf

X, _ = make_cbf(60)


@pytest.mark.parametrize("method", PARTITIONING_METHODS)
@pytest.mark.parametrize("weight", [0.1, 1 / 60, 1e-240, 1e240])
def test_equal_weights_give_the_labels_of_no_weights(method, weight):
    for seed in range(8, 16):
        beats, _ = make_cbf(60, seed=seed)
        plain = getattr(sc, method)(beats, 3, n_init=1)
        weighted = getattr(sc, method)(beats, 3, n_init=1, sample_weight=np.full(60, weight))
        assert_array_equal(weighted.labels, plain.labels)
        assert_allclose(weighted.inertia, weight * plain.inertia)


@pytest.mark.parametrize("method", PARTITIONING_METHODS)
def test_a_weight_that_would_underflow_counts_as_zero(method):
    kept = np.arange(60) < 20
    tiny = getattr(sc, method)(X, 4, sample_weight=np.where(kept, 1, 5e-324))
    assert_array_equal(tiny.labels, getattr(sc, method)(X, 4, sample_weight=kept).labels)
    with pytest.raises(ValueError, match=r"sample_weight.*below 1e-250"):
        getattr(sc, method)(X, 4, sample_weight=np.full(60, 5e-324))


def test_one_heavy_series_does_not_stop_the_search_for_the_other_medoids():
    def inertia(heavy):
        weights = np.where(np.arange(60) == 0, heavy, 1.0)
        return sc.sbd_kmedoids(X, 4, n_init=1, sample_weight=weights).inertia

    assert_allclose(inertia(1e15), inertia(1e6))


def test_thousands_of_channels_do_not_blur_close_neighbours():
    single = np.sin(np.arange(32) * np.pi * 3 / 16) + 3e-3 * noise(24, 32)
    copies = sc.as_series(np.repeat(single[:, :, None], 4000, axis=2), time_axis=1)
    found, expected = (sc.sbd_neighbors(one, 1, circular=True) for one in (copies, single))
    assert_array_equal(found.indices, expected.indices)
    assert_allclose(found.distances, expected.distances, atol=1e-9)


def test_one_huge_value_does_not_move_the_default_sigma():
    far, farther = X.copy(), X.copy()
    far[3, 5], farther[3, 5] = 1e6, 1e300
    assert_allclose(sc.sigma_gak(farther), sc.sigma_gak(far))


@pytest.mark.parametrize("shared_scale", [False, True])
def test_the_smallest_numbers_are_normalised_like_any_others(shared_scale):
    normalized = sc.z_normalize(np.array([[0, 5e-324, 0, 5e-324]]), shared_scale=shared_scale)
    assert_allclose(normalized, [[-1, 1, -1, 1]])


def test_the_kernel_of_the_largest_numbers_is_that_of_any_others():
    x, y = np.array([1, -1, 0.5]), np.array([-1, 1, 0.2])
    assert_allclose(sc.gak(x * 1e308, y * 1e308, 1e308), sc.gak(x, y, 1.0))


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS")
def test_centroids_that_cannot_fit_are_refused():
    script = """
import resource, numpy as np, shapeclust as sc
rng = np.random.default_rng(0)
X = [*rng.normal(size=(2000, 16)), rng.normal(size=10**6)]
resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
try:
    sc.kshape_fd(X, 1000, n_init=1, n_threads=1)
except MemoryError as error:
    print(error)
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert "resample" in run.stdout
