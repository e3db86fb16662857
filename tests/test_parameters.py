"""Parameters at and beyond their limits, and fits on degenerate data."""

import numpy as np
import pytest
import shapeclust as sc
from conftest import (
    PARTITIONING_METHODS,
    SBD_METHODS,
    assert_close,
    assert_same_fit,
    centres_of,
    noise,
    ragged,
    walks,
)
from numpy.testing import assert_array_equal

X = walks(12, 16)

ARGUMENTS = {
    "ncc": {"x": X[0], "y": X[1]},
    "sbd": {"x": X[0], "y": X[1]},
    "gak": {"x": X[0], "y": X[1], "sigma": 9},
    "sbd_distance_matrix": {"X": X},
    "sbd_neighbors": {"X": X, "n_neighbors": 2},
    "shape_extraction": {"X": X},
    "gak_gram_matrix": {"X": X},
    **{name: {"X": X, "n_clusters": 3} for name in PARTITIONING_METHODS},
}
BY_SBD = ["sbd", "sbd_distance_matrix", "sbd_neighbors", "shape_extraction", *SBD_METHODS]
THREADED = [name for name, arguments in ARGUMENTS.items() if "X" in arguments]

NOT_A_COUNT = [0, -1, 2.5, True, "3", np.nan]
ONES = np.ones(11)
BAD_WEIGHTS = [
    [-1, *ONES],
    [np.nan, *ONES],
    [np.inf, *ONES],
    ["1"] * 12,
    np.zeros(12),
    ONES,
    np.ones(13),
    np.ones((12, 2)),
    np.ones((6, 2)),
]
BAD_CENTROIDS = [
    "kmeans",
    3,
    X[0],
    X[:2],
    X[:4],
    X[:3, :10],
    walks(3, 20),
    walks(3, 16, 2),
    X[:3] * [[1], [np.nan], [1]],
]
THIRDS = np.arange(12) % 3
BAD_PARTITIONS = ["k-means++", THIRDS[:11], THIRDS + 1, THIRDS - 1, THIRDS + 0.5, X[:3]]

REFUSED = [
    (PARTITIONING_METHODS, "n_clusters", [*NOT_A_COUNT, 13, 10**30, None]),
    (PARTITIONING_METHODS, "n_init", [*NOT_A_COUNT, None]),
    (PARTITIONING_METHODS, "max_iter", [*NOT_A_COUNT, None]),
    (PARTITIONING_METHODS, "seed", [-1, 0.5, "0"]),
    ([*PARTITIONING_METHODS, "shape_extraction"], "sample_weight", BAD_WEIGHTS),
    (["kshape_fd", "kernel_kmeans_fd"], "tol", [-1e-3, np.nan, "0", None]),
    (["kshape_fd"], "trim", [-0.1, 1, 1.5, np.nan, "0", None]),
    (["kshape_fd"], "init", BAD_CENTROIDS),
    (["kernel_kmeans_fd"], "init", BAD_PARTITIONS),
    (["kernel_kmeans_fd"], "n_landmarks", NOT_A_COUNT),
    (["sbd_kmedoids"], "sample_size", NOT_A_COUNT),
    (["sbd_neighbors"], "n_neighbors", [*NOT_A_COUNT, 10**30, None]),
    (
        ["gak", "gak_gram_matrix", "kernel_kmeans_fd"],
        "sigma",
        [0, 5e-324, -1, np.nan, np.inf, "1", True],
    ),
    (["ncc"], "normalization", ["coeff", None, 1]),
    (BY_SBD, "max_shift", [-1, 2.5, True, "3", np.nan]),
    (BY_SBD, "circular", ["no"]),
    ([*BY_SBD, "ncc"], "shared_scale", ["no"]),
    (THREADED, "n_threads", [0, -2, 2.5, True, "2"]),
    (THREADED, "progress", ["no"]),
]


@pytest.mark.parametrize(
    ("call", "parameter", "value"),
    [
        pytest.param(call, parameter, value, id=f"{call}-{parameter}-{index}")
        for calls, parameter, values in REFUSED
        for call in calls
        for index, value in enumerate(values)
    ],
)
def test_a_bad_parameter_is_refused_by_name(call, parameter, value):
    with pytest.raises((ValueError, TypeError), match=rf"\b{parameter}\b"):
        getattr(sc, call)(**ARGUMENTS[call] | {parameter: value})


def test_a_wrong_value_and_a_wrong_type_raise_their_own_errors(method):
    with pytest.raises(ValueError, match="n_clusters"):
        method(X, 0)
    with pytest.raises(TypeError, match="n_clusters"):
        method(X, "3")


def test_options_are_keyword_only(method):
    with pytest.raises(TypeError, match="positional"):
        method(X, 3, 10)


@pytest.mark.parametrize("call", BY_SBD)
def test_circular_needs_equal_lengths(call):
    unequal = {"y": X[1, :9]} if call == "sbd" else {"X": ragged(X)}
    with pytest.raises(ValueError, match="circular"):
        getattr(sc, call)(**ARGUMENTS[call] | unequal, circular=True)


@pytest.mark.parametrize(
    "call",
    [
        lambda other: sc.sbd_distance_matrix(X, other, circular=True),
        lambda other: sc.sbd_neighbors(X, 1, queries=other, circular=True),
        lambda other: sc.shape_extraction(X, other[0], circular=True),
    ],
)
def test_circular_needs_equal_lengths_across_arguments(call):
    with pytest.raises(ValueError, match="circular"):
        call(X[:, :9])


def test_numpy_integers_are_integers(method):
    result = method(X, np.int32(3), n_init=np.uint8(2), max_iter=np.int64(9), seed=np.uint64(4))
    assert_same_fit(result, method(X, 3, n_init=2, max_iter=9, seed=4))


def test_limits_too_large_to_reach_cost_nothing(sbd_method):
    assert_same_fit(sbd_method(X, 3, max_shift=2**63 - 1, max_iter=2**63 - 1), sbd_method(X, 3))


@pytest.mark.parametrize("n", [1, 12])
def test_one_cluster_holds_every_series(method, n):
    assert_array_equal(method(X[:n], 1).labels, np.zeros(n))


def test_as_many_clusters_as_series_gives_singletons(method):
    result = method(X, 12)
    assert sorted(result.labels) == list(range(12))
    assert_close(result.distances, np.zeros(12))


VARIANTS = {
    "k-Shape": ("kshape_fd", {}),
    "k-Shape from k-means++": ("kshape_fd", {"init": "k-means++"}),
    "trimmed k-Shape": ("kshape_fd", {"trim": 0.3}),
    "k-medoids": ("sbd_kmedoids", {}),
    "sampled k-medoids": ("sbd_kmedoids", {"sample_size": 5}),
    "kernel k-means": ("kernel_kmeans_fd", {}),
    "kernel k-means on landmarks": ("kernel_kmeans_fd", {"n_landmarks": 5}),
}


def fit(variant, data, n_clusters, **options):
    method, own_options = VARIANTS[variant]
    return getattr(sc, method)(data, n_clusters, **own_options, **options)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("max_iter", [1, 2, 100])
def test_seven_distinct_series_fill_four_clusters(variant, max_iter):
    for seed in range(20):
        result = fit(variant, X[:7], 4, n_init=1, max_iter=max_iter, seed=seed)
        assert set(result.labels) == {0, 1, 2, 3}
        assert_array_equal(result.predict(X[:7]), result.labels)
        if "kernel" not in variant:
            assert centres_of(result).std(axis=1).min() > 0.1


@pytest.mark.filterwarnings("ignore:.*sigma:UserWarning")
@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("n_shapes", [1, 2])
def test_fewer_shapes_than_clusters_is_a_valid_fit_with_a_warning(variant, n_shapes):
    kinds = np.arange(20) % n_shapes
    with pytest.warns(UserWarning, match=rf"\b{n_shapes}\b.*cluster"):
        result = fit(variant, X[kinds], 4)
    assert np.count_nonzero(result.sizes) == n_shapes
    assert_array_equal(result.labels, result.labels[kinds])
    assert_array_equal(result.predict(X[kinds]), result.labels)
    assert result.inertia == pytest.approx(0, abs=1e-8)
    assert result.converged
    assert result.n_iter <= 5
    assert np.isfinite(result.transform(X)).all()


@pytest.mark.parametrize("n_varying", [0, 2])
def test_fewer_varying_series_than_clusters_is_a_valid_fit_with_a_warning(sbd_method, n_varying):
    data = np.vstack([X[:n_varying], np.ones((6, 16)) * np.arange(6)[:, None]])
    with pytest.warns(UserWarning, match=rf"\b{n_varying}\b.*cluster"):
        result = sbd_method(data, 3)
    assert len(set(result.labels[:n_varying]) - {-1}) == result.sizes.sum() == n_varying
    assert_array_equal(result.labels[n_varying:], -1)
    assert_array_equal(result.predict(data), result.labels)
    assert result.inertia == 0
    assert np.isfinite(result.transform(X)).all()


def test_fewer_weighted_series_than_clusters_is_a_valid_fit_with_a_warning(method):
    with pytest.warns(UserWarning, match=r"\b2\b.*cluster"):
        result = method(X, 4, sample_weight=[1, 1, *[0] * 10])
    assert result.labels[0] != result.labels[1]
    assert_array_equal(result.predict(X), result.labels)


def test_trimming_nearly_everything_still_fills_every_cluster():
    result = sc.kshape_fd(X, 4, trim=0.99)
    assert result.sizes.all()
    assert result.inertia == 0


KERNEL_CALLS = {
    "gak_gram_matrix": lambda data, **options: sc.gak_gram_matrix(data, **options),
    "kernel_kmeans_fd": lambda data, **options: sc.kernel_kmeans_fd(data, 2, **options),
    "landmarks": lambda data, **options: sc.kernel_kmeans_fd(data, 2, n_landmarks=6, **options),
}


@pytest.mark.parametrize("call", KERNEL_CALLS)
@pytest.mark.parametrize("factor", [1e-3, 1e3])
def test_a_degenerate_sigma_gets_a_warning_that_gives_the_default(call, factor):
    data = X * (42.125 / sc.sigma_gak(X))
    with pytest.warns(UserWarning, match=r"sigma.*42\.1"):
        KERNEL_CALLS[call](data, sigma=42.125 * factor)


def test_a_kernel_emptied_by_unequal_lengths_gets_a_warning_that_names_resample():
    data = [noise(length, seed=length) for length in np.geomspace(20, 600, 10).astype(int)]
    with pytest.warns(UserWarning, match="resample"):
        sc.gak_gram_matrix(data)


@pytest.mark.parametrize("sigma", [1e-307, 1e-300, 1e300, 1.7e308])
def test_an_extreme_sigma_gives_a_number(sigma):
    assert_close(sc.gak(X[0], X[1], sigma), float(sigma > 1))
    assert_close(sc.gak(X[0], X[0], sigma), 1)
