"""One centroid, against the dense eigenvector."""

import numpy as np
import pytest
import reference
import shapeclust as sc
from conftest import assert_close, noise, planted, ragged, uneven_weights, walks


def assert_matches_the_definition(X, *args, atol=1e-6, **options):
    expected = reference.shape_extraction(X, *args, **options)
    found = sc.shape_extraction(X, *args, **options)
    assert_close(found, expected if np.ndim(X[0]) == 2 else expected[:, 0], atol=atol)


def waves(length, *cycles):
    """Sines that are orthogonal to one another."""
    return np.sin(2 * np.pi * np.outer(cycles, np.arange(length)) / length + 0.3)


def test_unaligned_members_give_the_defined_centroid(sbd_case):
    X, options = sbd_case
    assert_matches_the_definition(X, **options)


def test_members_are_first_aligned_to_the_reference(sbd_case):
    X, options = sbd_case
    assert_matches_the_definition(X, X[0], **options)


def test_weights_give_the_defined_centroid(sbd_case):
    X, options = sbd_case
    assert_matches_the_definition(X, X[0], sample_weight=uneven_weights(len(X)), **options)


@pytest.mark.parametrize("length", [17, 70])
def test_the_centroid_is_as_long_as_the_reference(length):
    assert_matches_the_definition(ragged(walks(12, 40)), walks(1, length, seed=1)[0])


@pytest.mark.parametrize("shape", [(3, 600), (700, 12), (200, 200), (5, 3), (8, 25, 20)])
def test_tall_and_wide_clusters_give_the_defined_centroid(shape):
    assert_matches_the_definition(noise(*shape))


def test_an_integer_weight_counts_as_that_many_copies():
    X, weights = walks(6, 30), [1, 4, 0, 2, 1, 3]
    assert_close(
        sc.shape_extraction(X, sample_weight=weights),
        sc.shape_extraction(np.repeat(X, weights, axis=0)),
        atol=1e-6,
    )


@pytest.mark.parametrize("sign", [1, -1])
def test_one_member_is_its_own_centroid(sign):
    X = sign * walks(1, 30)
    assert_close(sc.shape_extraction(X), sc.z_normalize(X)[0], atol=1e-6)


def test_a_tie_of_signs_makes_the_first_large_entry_positive():
    x = np.array([0.1, -0.5, -2.0, 0.2, 2.5, -0.3])
    for X in ([x, -x], [-x, x]):
        assert_close(sc.shape_extraction(X), -x / x.std(), atol=1e-6)


@pytest.mark.parametrize("gap", [1e-2, 1e-4])
def test_close_eigenvalues_are_told_apart(gap):
    weights = [1, 1 + gap, *np.linspace(0.1, 0.9, 18)]
    X = waves(64, *range(1, 21))
    found = sc.shape_extraction(X, sample_weight=weights, max_shift=0)
    assert_close(found, X[1] / X[1].std(), atol=1e-7 / gap)


@pytest.mark.parametrize("length", [16, 400])
def test_a_reference_orthogonal_to_the_answer_does_not_hide_it(length):
    minor, major = waves(length, 1, 3)
    found = sc.shape_extraction([minor, minor, major, major, major], minor, max_shift=0)
    assert_close(found, major / major.std(), atol=1e-6)


def test_members_that_cancel_in_the_mean_still_give_their_shape():
    minor, major = waves(200, 1, 3)
    found = sc.shape_extraction([minor, major, -major, major, -major], max_shift=0)
    assert_close(abs(found @ major) / 200, major.std(), atol=1e-6)


def test_a_channel_of_rounding_noise_becomes_zeros():
    major, minor = waves(32, 1, 2)
    flat = np.zeros(32)
    X = np.array([np.column_stack(pair) for pair in [(major, flat)] * 3 + [(flat, minor)]])
    found = sc.shape_extraction(X)
    assert_close(found[:, 0], major / major.std(), atol=1e-6)
    assert not found[:, 1].any()


def test_constant_members_are_left_out():
    X, _ = planted(9, 1, 30)
    assert_close(
        sc.shape_extraction([np.full(30, 0.1), *X], X[0]), sc.shape_extraction(X, X[0]), atol=1e-6
    )


def test_the_centroid_is_as_long_as_the_longest_series_even_a_constant_one():
    assert_matches_the_definition([np.ones(40), *walks(5, 30)])
