"""Odd shapes, types, scales and options give the oracle's answer or a clear error."""

from contextlib import nullcontext

import numpy as np
import pytest
import reference
import shapeclust as sc
from conftest import assert_belongs_to_its_centres, assert_close, centres_of, padded
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

# Degenerate data earn their warnings here; other tests check what those say.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)

PATTERNS = {
    "noise": lambda rng, shape: rng.standard_normal(shape),
    "walk": lambda rng, shape: rng.standard_normal(shape).cumsum(axis=0),
    "counts": lambda rng, shape: rng.poisson(0.3, shape),
    "spiky": lambda rng, shape: rng.standard_normal(shape) ** 5,
    "constant": lambda rng, shape: np.full(shape, rng.standard_normal()),
    "idle channels": lambda rng, shape: rng.standard_normal(shape) * (np.arange(shape[1]) == 0),
    "periodic": lambda rng, shape: np.indices(shape)[0] % rng.integers(2, 4),
    "ramp": lambda rng, shape: np.indices(shape)[0] * rng.choice([-1, 1]),
}
UNITS = {
    "as is": lambda x: x.astype(np.float64),
    "float32": lambda x: x.astype(np.float32),
    "integers": lambda x: np.round(3 * x).astype(np.int32),
    "booleans": lambda x: x > 0,
    "huge": lambda x: x * 1e200,
    "tiny": lambda x: x * 1e-200,
    "offset": lambda x: x + 1e9,
}


@st.composite
def collections(draw, shortest=2, min_size=1):
    """A list of series with duplicates, ties, constants and unequal lengths."""
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    channels = draw(st.sampled_from([None, None, 1, 2, 3]))
    longest = draw(st.integers(max(shortest, channels or 1), 24))
    lengths = st.integers(shortest, longest) if draw(st.booleans()) else st.just(longest)
    unit = UNITS[draw(st.sampled_from(list(UNITS)))]
    X = []
    for pattern in draw(st.lists(st.sampled_from(list(PATTERNS)), min_size=min_size, max_size=9)):
        x = unit(PATTERNS[pattern](rng, (draw(lengths) if X else longest, channels or 1)))
        X.append(x if channels else x[:, 0])
    return X + draw(st.lists(st.sampled_from(X), max_size=2))


def given_as(X):
    """The containers that mean the same series."""
    return st.sampled_from([X, padded(X), dict(enumerate(X))])


def confirmed(X):
    """The series with their axis order stated, as they may have fewer steps than channels."""
    return sc.as_series(X, time_axis=1)


def sbd_options(X):
    equal_lengths = len({len(x) for x in X}) == 1
    return st.fixed_dictionaries(
        {
            "max_shift": st.none() | st.integers(0, 30),
            "circular": st.booleans() if equal_lengths else st.just(False),
            "shared_scale": st.booleans(),
        }
    )


def weights_for(X):
    weights = st.lists(st.sampled_from([1, 0, 0.25, 7]), min_size=len(X), max_size=len(X))
    return st.none() | weights.filter(any)


def fit_options(X):
    return st.fixed_dictionaries(
        {
            "n_clusters": st.integers(1, len(X)),
            "n_init": st.integers(1, 3),
            "max_iter": st.sampled_from([100, 1, 2]),
            "seed": st.integers(0, 2**64 - 1),
        }
    )


def varying_and_weighted(X, weights):
    return np.flatnonzero(
        reference.weights_of(X, weights) * [not reference.is_constant(x) for x in X]
    )


@seeded
@given(collections(), st.data())
def test_z_normalize(X, data):
    normalized = sc.z_normalize(data.draw(given_as(X)))
    if isinstance(normalized, sc.SeriesSet):
        normalized = normalized.to_numpy()
    expected = padded([reference.z_normalize(x).reshape(x.shape) for x in X])
    assert_allclose(normalized, expected, atol=1e-9)


@seeded
@given(collections(min_size=2), st.sampled_from(["coefficient", "biased", "unbiased"]), st.data())
def test_sbd_and_ncc(X, normalization, data):
    x, y = data.draw(st.permutations(X[:2]))
    assume(min(len(x), len(y)) >= x[0].size)
    options = data.draw(sbd_options([x, y]))
    assert_close(sc.sbd(x, y, **options), reference.sbd(x, y, **options))
    options = {"normalization": normalization, "shared_scale": options["shared_scale"]}
    assert_close(sc.ncc(x, y, **options), reference.ncc(x, y, **options))


@seeded
@given(collections(min_size=2), st.data())
def test_sbd_matrices_and_neighbours(X, data):
    options, container = data.draw(sbd_options(X)), data.draw(given_as(X))
    n_neighbors = data.draw(st.integers(1, len(X) - 1))
    matrix, rest = reference.sbd_matrix(X, **options), confirmed(X[1:])
    assert_close(sc.sbd_distance_matrix(container, **options), matrix)
    assert_close(sc.sbd_distance_matrix(rest, container, **options), matrix[1:])
    for queries, rows in [(None, matrix), (rest, matrix[1:])]:
        found = sc.sbd_neighbors(container, n_neighbors, queries=queries, **options)
        distances, indices = reference.nearest(rows, n_neighbors, skip_diagonal=queries is None)
        assert_close(found.distances, distances)
        assert_array_equal(found.indices, indices)


@seeded
@given(collections(), st.booleans(), st.data())
def test_shape_extraction(X, aligned, data):
    options, weights = data.draw(sbd_options(X)), data.draw(weights_for(X))
    target = X[0] if aligned else None
    centroid = sc.shape_extraction(X, target, sample_weight=weights, **options)
    assert centroid.shape == X[0].shape
    members = varying_and_weighted(X, weights)
    if not len(members):
        # With nothing to refine it, the reference stands.
        unrefined = reference.z_normalize(X[0], options["shared_scale"]) * aligned
        assert_close(reference.columns(centroid), unrefined)
        return
    assert_close(
        reference.columns(centroid), reference.as_centroid(centroid, options["shared_scale"])
    )

    shifts = reference.sbd_table([X[0]], X, **options)[1][0] * aligned
    placement = len(X[0]), options["circular"], options["shared_scale"]
    rows = np.array([reference.aligned_row(X[i], shifts[i], *placement) for i in members])
    scatter = reference.scatter_matrix(rows, reference.weights_of(X, weights)[members])
    second, first = np.linalg.eigvalsh(scatter)[-2:]
    # Where the largest eigenvalue is repeated, the centroid is not unique.
    if second < 0.99 * first:
        expected = reference.shape_extraction(X, target, weights, **options)
        assert_close(reference.columns(centroid), expected, atol=1e-4)


def assert_fills_every_cluster_it_can(result, X, weights):
    members = varying_and_weighted(X, weights)
    filled = len(set(result.labels[members]))
    assert filled == len(centres_of(result)) or not result.distances[members].any()


@seeded
@given(
    collections(),
    st.sampled_from(["random", "k-means++"]),
    st.sampled_from([0, 0.25, 0.875]),
    st.data(),
)
def test_kshape(X, init, trim, data):
    weights = data.draw(weights_for(X))
    assume(len(varying_and_weighted(X, weights)))
    options = data.draw(sbd_options(X)) | {"trim": trim, "sample_weight": weights}
    result = sc.kshape_fd(data.draw(given_as(X)), init=init, **data.draw(fit_options(X)), **options)
    assert np.isfinite(result.centroids).all()
    assert_belongs_to_its_centres(result, X, **options)
    assert_fills_every_cluster_it_can(result, X, weights)


@seeded
@given(collections(), st.none() | st.integers(1, 12), st.data())
def test_kmedoids(X, sample_size, data):
    weights, options = data.draw(weights_for(X)), data.draw(sbd_options(X))
    members = varying_and_weighted(X, weights)
    assume(len(members))
    fit = data.draw(fit_options(X))
    assume(sample_size is None or sample_size >= fit["n_clusters"])
    result = sc.sbd_kmedoids(X, sample_size=sample_size, sample_weight=weights, **fit, **options)
    assert_belongs_to_its_centres(result, X, sample_weight=weights, **options)
    assert_fills_every_cluster_it_can(result, X, weights)
    if result.converged and sample_size is None:
        counted = reference.counted_weights(result, reference.weights_of(X, weights))
        matrix = reference.sbd_matrix(X, **options)
        assert reference.best_swap_inertia(matrix, result.medoid_indices, counted) > (
            result.inertia - 1e-7
        )


@settings(seeded, max_examples=80)
@given(collections(shortest=1), st.sampled_from([1, 1e-3, 0.03, 0.2, 1e3]), st.data())
def test_gak(X, factor, data):
    X = X[:4]
    container = data.draw(given_as(X))
    sigma = factor * sc.sigma_gak(container)
    assert 0 < sigma < np.inf
    expected = reference.gak_gram(X, X, sigma)
    assert_close(sc.gak_gram_matrix(container, sigma=sigma), expected)
    assert_close(sc.gak_gram_matrix(confirmed(X[-1:]), container, sigma=sigma), expected[-1:])
    assert_close(sc.gak(X[0], X[0][::-1], sigma), reference.gak(X[0], X[0][::-1], sigma))


@seeded
@given(collections(shortest=1), st.none() | st.integers(1, 12), st.data())
def test_kernel_kmeans(X, n_landmarks, data):
    weights, fit = data.draw(weights_for(X)), data.draw(fit_options(X))
    assume(n_landmarks is None or n_landmarks >= fit["n_clusters"])
    result = sc.kernel_kmeans_fd(X, n_landmarks=n_landmarks, sample_weight=weights, **fit)
    weights = reference.weights_of(X, weights)
    assert_array_equal(result.predict(X), result.labels)
    assert_close(result.transform(X).min(axis=1), result.distances, atol=1e-8)
    assert_close(result.inertia, weights @ result.distances, atol=1e-7)
    assert 0 <= result.distances.min() <= result.distances.max() <= 2 + 1e-9
    if n_landmarks is None:
        assert result.sizes.all() or result.inertia < 1e-7
        # The means of the final clusters can only be nearer than those they were measured against.
        _, labels = np.unique(result.labels[weights > 0], return_inverse=True)
        counted = reference.stretched([X[i] for i in np.flatnonzero(weights)])
        gram = sc.gak_gram_matrix(sc.as_series(counted, time_axis=1), sigma=result.sigma)
        shares = reference.memberships(labels, weights[weights > 0], labels.max() + 1)
        own = reference.feature_distances(gram, shares)[np.arange(len(gram)), labels]
        assert weights[weights > 0] @ own <= result.inertia + 1e-7


ANY_CALL = {
    "z_normalize": lambda X: sc.z_normalize(X),
    "sbd_distance_matrix": lambda X: sc.sbd_distance_matrix(X),
    "sbd_neighbors": lambda X: sc.sbd_neighbors(X, 1).distances,
    "shape_extraction": lambda X: sc.shape_extraction(X),
    "kshape_fd": lambda X: sc.kshape_fd(X, 2, shared_scale=True).transform(X),
    "sbd_kmedoids": lambda X: sc.sbd_kmedoids(X, 2).transform(X),
    "sigma_gak": lambda X: sc.sigma_gak(X),
    "gak_gram_matrix": lambda X: sc.gak_gram_matrix(X),
    "kernel_kmeans_fd": lambda X: sc.kernel_kmeans_fd(X, 2).transform(X),
}
EXTREMES = [0, 1, -1, 5e-324, -2e-308, 1e-160, 1e160, 1.7e308, -1.7e308]


@pytest.mark.parametrize("name", ANY_CALL)
@settings(seeded, max_examples=60)
@given(st.integers(2, 4), st.integers(2, 5), st.integers(1, 2), st.booleans(), st.data())
def test_extreme_values_give_numbers_and_infinity_an_error(name, n, length, channels, spoil, data):
    size = n * length * channels
    values = data.draw(st.lists(st.sampled_from(EXTREMES), min_size=size, max_size=size))
    if spoil:
        values[data.draw(st.integers(0, size - 1))] = np.inf
    with pytest.raises(ValueError, match=r"(?i)infinit") if spoil else nullcontext():
        assert np.isfinite(ANY_CALL[name](np.reshape(values, (n, length, channels)))).all()
