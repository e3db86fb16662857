"""What every fit must do, whichever the method. A new method is tested as soon as it is listed."""

import inspect
import os
import pickle
from functools import partial
from itertools import product

import numpy as np
import pytest
import shapeclust as sc
from conftest import assert_close, noise, python, ragged
from numpy.testing import assert_array_equal
from shapeclust.methods.table import METHODS
from sklearn.metrics import adjusted_rand_score

KINDS = np.arange(18) % 3


def waves(length=20, channels=1, seed=0):
    """Noisy sine waves, with one more period for each kind."""
    angles = np.outer(1 + KINDS, np.linspace(0, 2 * np.pi, length))[..., None] + np.arange(channels)
    return np.sin(angles) + 0.05 * noise(*angles.shape, seed=seed)


X = waves()[..., 0]
CHANNELS = waves(channels=3)


def takes(function, option):
    return option in inspect.signature(function).parameters


def by_shape(function):
    """The function with options under which it z-normalises."""
    return partial(function, normalize="series") if takes(function, "normalize") else function


@pytest.fixture(params=METHODS, ids=lambda function: function.__name__)
def fit(request):
    return by_shape(request.param)


INPUTS = {
    "ragged channels": ragged(CHANNELS, 0.9),
    "float32": X.astype(np.float32),
    "huge": X * 1e300,
    "tiny": X * 1e-300,
    "far from zero": X + 1e9,
    "an idle channel": CHANNELS * [1, 0, 1] + 7,
    "ids": {f"s{i}": x for i, x in enumerate(X)},
}


@pytest.mark.parametrize("name", INPUTS)
def test_plain_groups_are_found_and_every_copy_of_the_model_knows_them(fit, name, tmp_path):
    data = INPUTS[name]
    result = fit(data, 3)
    assert adjusted_rand_score(KINDS, result.labels) == 1
    result.save(tmp_path / "model")
    report = result.report(data)
    assert_close(report.silhouette, sc.silhouette(data, result.labels, result.metric), atol=1e-6)
    for copy in (sc.load(tmp_path / "model"), pickle.loads(pickle.dumps(result))):
        assert (type(copy), copy.metric) == (type(result), result.metric)
        assert_array_equal(copy.predict(sc.as_series(data)[::-1]), result.labels[::-1])
        assert copy.report(data).equals(report)
        assert_array_equal(copy.refit(data).labels, result.labels)


@pytest.mark.filterwarnings("ignore:Found . of the . clusters", "ignore:At sigma")
@pytest.mark.parametrize(
    ("data", "k", "sizes"),
    [
        (X[:1], 1, [1]),
        (X[:2], 1, [2]),
        (X[:2], 2, [1, 1]),
        (X[:5], 5, [1] * 5),
        ([X[0], X[1], np.ones(20)], 3, [0, 1, 1]),
        (np.ones((4, 20)), 2, [0, 0]),
    ],
    ids=["one series", "one cluster", "two series", "k = n", "a constant one", "all constant"],
)
def test_the_smallest_fits_are_whole(fit, data, k, sizes, tmp_path):
    fit(data, k).save(tmp_path / "model")
    result = sc.load(tmp_path / "model")
    assert sorted(result.sizes) == sizes
    assert_array_equal(result.labels < 0, np.ptp(data, axis=1) == 0)
    assert_array_equal(result.report(data).label, result.labels)
    assert_array_equal(result.summary(data)["size"], result.sizes)
    assert_array_equal(result.refit(data).labels, result.labels)


def test_constant_series_are_in_no_cluster_and_move_no_other(fit):
    result = fit([*np.ones((30, 20)), *X], 3)
    assert_array_equal(result.labels[:30], -1)
    assert adjusted_rand_score(KINDS, result.labels[30:]) == 1
    assert_array_equal(result.predict([X[0], np.zeros(20)]), [result.labels[30], -1])


@pytest.mark.parametrize("length", [17, 23])
def test_a_refit_takes_series_of_another_length(fit, length):
    result = fit(X, 3)
    assert_array_equal(result.refit(waves(length, seed=1)[..., 0]).labels, result.labels)


# Each function with the metric that holds its weights, or `None` if it takes them itself.
WEIGHING = [
    *((function, None) for function in METHODS if takes(function, "channel_weights")),
    *product([sc.kmedoids, sc.hierarchical], [sc.SBD, sc.GAK]),
    *product([sc.kmedoids, sc.hierarchical, sc.kmeans], [sc.Euclidean, sc.DTW, sc.MSM, sc.SoftDTW]),
]


@pytest.mark.parametrize(("function", "kind"), WEIGHING)
def test_a_channel_of_weight_zero_is_left_out(function, kind):
    def report(data, **weights):
        options = weights if kind is None else {"metric": kind(**weights)}
        return by_shape(function)(data, 3, **options).report(data)

    kept = CHANNELS[..., [0, 2]]
    kept[4] = 1
    with_junk = np.insert(kept, 1, 1e6 * noise(18, 20), axis=2)
    actual = report(with_junk, channel_weights=[1, 0, 2])
    expected = report(kept, channel_weights=[1, 2])
    assert_array_equal(actual.label, expected.label)
    assert_close(actual.distance.fillna(0), expected.distance.fillna(0), atol=1e-6)


def test_neither_threads_nor_a_progress_bar_change_the_result(fit, capfd):
    data = noise(300, 16).cumsum(axis=1)
    expected = fit(data, 4, seed=3, n_threads=1).report(data, n_threads=1)
    assert capfd.readouterr() == ("", "")
    result = fit(data, 4, seed=3, n_threads=3, progress=True)
    assert "%" in capfd.readouterr().err
    assert result.report(data, n_threads=3).equals(expected)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_ctrl_c_ends_every_fit():
    # Left alone, each of these fits takes many seconds.
    printed = python("""
        import os, signal, threading
        import numpy as np
        import scipy.cluster.hierarchy
        import shapeclust as sc
        from shapeclust.methods.table import METHODS

        signal.signal(signal.SIGINT, signal.default_int_handler)
        X = sc.as_series(np.random.default_rng(0).random((3000, 2000)))
        for function in METHODS:
            try:
                threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
                function(X, 100, n_threads=1)
            except KeyboardInterrupt:
                print(function.__name__)
    """)
    assert printed == [function.__name__ for function in METHODS]
