"""Seeded data, and the checks that several test files share."""

import os
import subprocess
import sys
from functools import cache
from textwrap import dedent

import numpy as np
import pytest
import reference
import shapeclust as sc
from numpy.testing import assert_allclose, assert_array_equal
from shapeclust.datasets import load_ucr
from threadpoolctl import threadpool_limits

PARTITIONING_METHODS = ["kshape_fd", "sbd_kmedoids", "kernel_kmeans_fd"]
SBD_METHODS = ["kshape_fd", "sbd_kmedoids"]


@pytest.fixture(scope="session", autouse=True)
def one_blas_thread():
    """The oracle's matrices are small, and on a busy machine threads make them far slower."""
    with threadpool_limits(1, user_api="blas"):
        yield


def python(script, **environment):
    """What a script prints in a process of its own. A hang or an abort fails the test."""
    finished = subprocess.run(
        [sys.executable, "-c", dedent(script)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=40,
        check=False,
    )
    assert finished.returncode == 0, finished.stderr
    assert "panicked" not in finished.stderr
    return finished.stdout.splitlines()


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def walks(*shape, seed=0):
    return noise(*shape, seed=seed).cumsum(axis=1)


def planted(n, n_shapes, length, channels=None, *, level=0.1, seed=0):
    """Shifted, noisy copies of a few wave packets, which come in turn."""
    rng = np.random.default_rng(seed)
    time = np.linspace(-1, 1, length)[:, None]
    frequencies = rng.uniform(2, length / 2, (n_shapes, 3, 1, channels or 1))
    phases = rng.uniform(0, 2 * np.pi, frequencies.shape)
    kinds = np.arange(n) % n_shapes
    moved = time - rng.uniform(-0.25, 0.25, (n, 1, 1, 1))
    X = (np.sin(frequencies[kinds] * moved + phases[kinds]) * np.exp(-6 * moved**2)).sum(axis=1)
    X += level * rng.standard_normal(X.shape)
    return (X if channels else X[..., 0]), kinds


def ragged(X, shortest=0.5, seed=0):
    """The series cut to random lengths. The first stays whole."""
    length = X.shape[1]
    lengths = np.random.default_rng(seed).integers(int(shortest * length), length + 1, len(X))
    return [X[0], *(x[:end] for x, end in zip(X[1:], lengths[1:], strict=True))]


def padded(series):
    longest = max(len(x) for x in series)
    X = np.full((len(series), longest, *np.shape(series[0])[1:]), np.nan)
    for row, x in zip(X, series, strict=True):
        row[: len(x)] = x
    return X


def uneven_weights(n, seed=0):
    """Weights of unequal size, every seventh of them zero."""
    return np.random.default_rng(seed).uniform(0.1, 3, n) * (np.arange(n) % 7 != 5)


ucr = cache(load_ucr)


def shapes(length=40, channels=None):
    return planted(30, 3, length, channels, level=0.4)[0]


def very_unequal():
    return [*walks(18, 11), *walks(9, 60, seed=1), *walks(3, 260, seed=2)]


SBD_CASES = {
    "shapes": lambda: (shapes(), {}),
    "walks of prime length": lambda: (walks(30, 53), {}),
    "white noise": lambda: (noise(30, 32), {}),
    "heartbeats": lambda: (ucr("ECGFiveDays")[0][:30], {}),
    "no shift": lambda: (shapes(), {"max_shift": 0}),
    "small max_shift": lambda: (shapes(), {"max_shift": 3}),
    "max_shift beyond the length": lambda: (shapes(), {"max_shift": 1000}),
    "circular": lambda: (shapes(), {"circular": True}),
    "circular of prime length": lambda: (walks(30, 37), {"circular": True}),
    "circular with max_shift": lambda: (shapes(), {"circular": True, "max_shift": 4}),
    "channels": lambda: (shapes(channels=3) * [1, 50, 0.02], {}),
    "shared scale": lambda: (shapes(channels=3) * [1, 4, 0.02], {"shared_scale": True}),
    "an idle channel": lambda: (shapes(channels=3) * [1, 0, 1] + 0.1, {}),
    "circular channels": lambda: (shapes(channels=2), {"circular": True}),
    "ragged": lambda: (ragged(shapes()), {}),
    "ragged with max_shift": lambda: (ragged(shapes()), {"max_shift": 5}),
    "ragged channels": lambda: (ragged(shapes(channels=2) * [1, 3]), {"shared_scale": True}),
    "one long among short": lambda: ([walks(1, 150, seed=1)[0], *walks(29, 20)], {}),
    "very unequal lengths": lambda: (very_unequal(), {}),
    "very unequal lengths with max_shift": lambda: (very_unequal(), {"max_shift": 7}),
}


@pytest.fixture(params=SBD_CASES)
def sbd_case(request):
    """Thirty series, and the SBD options to use on them."""
    return SBD_CASES[request.param]()


@pytest.fixture(params=PARTITIONING_METHODS)
def method(request):
    return getattr(sc, request.param)


@pytest.fixture(params=SBD_METHODS)
def sbd_method(request):
    return getattr(sc, request.param)


def assert_close(actual, expected, atol=1e-9):
    """Equal shapes, no NaN, and an absolute error within the promised 1e-9."""
    assert np.shape(actual) == np.shape(expected)
    assert_allclose(actual, expected, rtol=0, atol=atol, equal_nan=False)


def centres_of(result):
    return result.centroids if isinstance(result, sc.KShapeResult) else result.medoids


def assigned_by_definition(result, X, **options):
    centroids = isinstance(result, sc.KShapeResult)
    return reference.assign(X, centres_of(result), centroids=centroids, **options)


def assert_belongs_to_its_centres(result, X, trim=0.0, sample_weight=None, **options):
    """Everything that an SBD result says about `X` follows from the centres it returns."""
    expected = assigned_by_definition(result, X, **options)
    weights = reference.counted_weights(expected, reference.weights_of(X, sample_weight), trim)
    labelled = expected.labels[expected.labels >= 0]
    assert_array_equal(result.labels, expected.labels)
    assert_array_equal(result.shifts, expected.shifts)
    assert_close(result.distances, expected.distances)
    assert_close(result.inertia, weights @ expected.distances, atol=1e-9 * weights.sum())
    assert_array_equal(result.sizes, np.bincount(labelled, minlength=len(centres_of(result))))
    assert_array_equal(result.predict(X), result.labels)
    assert_close(result.transform(X), expected.table)


def assert_same_fit(actual, expected):
    assert_array_equal(actual.labels, expected.labels)
    assert_array_equal(actual.distances, expected.distances)
    assert actual.inertia == expected.inertia
