"""z-normalisation, cross-correlation, the shape-based distance and its matrix."""

import numpy as np
import pytest
import reference
import shapeclust as sc
from conftest import assert_close, noise, padded, ragged, walks
from numpy.testing import assert_array_equal


def spikes(length, *positions):
    return np.isin(np.arange(length), positions).astype(float)


@pytest.mark.parametrize("shape", [(5, 2), (5, 31), (5, 31, 1), (5, 31, 3)])
def test_z_normalize_gives_each_channel_mean_zero_and_deviation_one(shape):
    X = 7 + 3 * walks(*shape)
    expected = (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)
    assert_close(sc.z_normalize(X), expected)


def test_z_normalize_pads_unequal_lengths_with_nan():
    X = ragged(walks(6, 20))
    expected = padded([(x - x.mean()) / x.std() for x in X])
    np.testing.assert_allclose(sc.z_normalize(X), expected, atol=1e-9)


def test_z_normalize_keeps_a_series_set_and_its_ids():
    X = walks(2, 12)
    normalized = sc.z_normalize(sc.as_series({"a": X[0], "b": X[1]}))
    assert isinstance(normalized, sc.SeriesSet)
    assert list(normalized.ids) == ["a", "b"]
    assert_close(normalized.to_numpy(), sc.z_normalize(X))


@pytest.mark.parametrize("normalization", ["coefficient", "biased", "unbiased"])
@pytest.mark.parametrize("lengths", [(2, 2), (24, 24), (31, 9), (9, 31), (300, 257)])
@pytest.mark.parametrize(("channels", "shared_scale"), [(1, False), (2, False), (2, True)])
def test_ncc_matches_the_definition(normalization, lengths, channels, shared_scale):
    x, y = (noise(length, channels, seed=i) * [1, 9][:channels] for i, length in enumerate(lengths))
    options = {"normalization": normalization, "shared_scale": shared_scale}
    assert_close(sc.ncc(x, y, **options), reference.ncc(x, y, **options))


def test_ncc_of_a_pair_worked_by_hand():
    x, y = [1, -1, -1, 1], [1, -1]
    correlation = np.array([-1, 2, 0, -2, 1])
    assert_close(sc.ncc(x, y), correlation / np.sqrt(8))
    assert_close(sc.ncc(x, y, normalization="biased"), correlation / 4)
    assert_close(sc.ncc(x, y, normalization="unbiased"), correlation / [1, 2, 2, 2, 1])
    assert sc.sbd(x, y) == (pytest.approx(1 - 2 / np.sqrt(8)), 0)


def test_sbd_matches_the_definition(sbd_case):
    X, options = sbd_case
    distances, shifts = reference.sbd_table(X[:8], X[:8], **options)
    found = np.array([[sc.sbd(x, y, **options) for y in X[:8]] for x in X[:8]])
    assert_close(found[..., 0], distances)
    assert_array_equal(found[..., 1], shifts)


@pytest.mark.parametrize("options", [{}, {"circular": True}, {"max_shift": 1}, {"max_shift": 6}])
def test_sbd_matches_the_definition_at_every_small_length(options):
    for length in range(2, 70):
        x, y = noise(2, length, seed=length)
        distance, shift = reference.sbd(x, y, **options)
        assert sc.sbd(x, y, **options) == (pytest.approx(distance, abs=1e-9), shift)


def test_sbd_matches_the_definition_on_long_series():
    X = walks(3, 5003)
    assert_close(sc.sbd_distance_matrix(X), reference.sbd_matrix(X))
    assert sc.sbd(X[0], X[1]).shift == reference.sbd(X[0], X[1])[1]


def test_delaying_y_by_the_shift_lines_it_up_with_x():
    found = sc.sbd(spikes(30, 20), spikes(30, 5))
    assert found.shift == 15
    assert found._fields == ("distance", "shift")
    assert (type(found.distance), type(found.shift)) == (float, int)


@pytest.mark.parametrize(("max_shift", "matches"), [(14, False), (15, True)])
@pytest.mark.parametrize("order", [1, -1])
def test_max_shift_is_the_largest_shift_tried(max_shift, matches, order):
    pair = [spikes(30, 20), spikes(30, 5)][::order]
    assert (sc.sbd(*pair, max_shift=max_shift).distance < 0.1) == matches


@pytest.mark.parametrize("max_shift", [0, 1, 9, 40, 700])
def test_max_shift_between_a_short_series_and_a_long_one(max_shift):
    long = walks(1, 500, seed=1)[0]
    for short in (walks(1, length)[0] for length in range(2, 70)):
        for pair in ((short, long), (long, short)):
            distance, shift = reference.sbd(*pair, max_shift=max_shift)
            assert sc.sbd(*pair, max_shift=max_shift) == (pytest.approx(distance, abs=1e-9), shift)


def test_max_shift_of_zero_is_plain_correlation():
    x, y = walks(2, 40)
    assert_close(sc.sbd(x, y, max_shift=0).distance, 1 - np.corrcoef(x, y)[0, 1])
    assert 2 - 1e-9 < sc.sbd(x, -x, max_shift=0).distance <= 2


def test_tied_shifts_go_to_the_smallest_then_to_the_negative_one():
    assert sc.sbd(spikes(21, 7, 13), spikes(21, 10)).shift == -3
    assert sc.sbd(spikes(20, 3, 12), spikes(20, 10), circular=True).shift == 2
    assert sc.sbd(spikes(20, 15), spikes(20, 5), circular=True).shift == -10


@pytest.mark.parametrize("length", [16, 17])
def test_circular_sbd_is_exactly_invariant_to_rotation(length):
    x = noise(length)
    for shift in range(-(length // 2), (length + 1) // 2):
        assert sc.sbd(np.roll(x, shift), x, circular=True) == (0, shift)


def test_sbd_ignores_offset_and_positive_scale():
    x = noise(50)
    assert sc.sbd(x, 3.7 * x - 11) == (0, 0)


def test_channels_share_one_shift():
    x = np.column_stack([spikes(30, 10), spikes(30, 20)])
    assert sc.sbd(x, x[:, ::-1]).distance > 0.45


def test_shared_scale_keeps_an_idle_channel_small():
    x, y = (np.column_stack([noise(60), 1e-3 * noise(60, seed=seed)]) for seed in (1, 2))
    assert sc.sbd(x, y, shared_scale=True).distance < 1e-5
    assert sc.sbd(x, y).distance > 0.3


def test_matrix_matches_the_definition_and_is_exactly_symmetric(sbd_case):
    X, options = sbd_case
    matrix = sc.sbd_distance_matrix(X, **options)
    assert_close(matrix, reference.sbd_matrix(X, **options))
    assert_array_equal(matrix, matrix.T)
    assert not matrix.diagonal().any()
    assert matrix.dtype == np.float64


def test_cross_matrix_matches_the_definition(sbd_case):
    X, options = sbd_case
    for rows, others in [(X[:7], X[7:]), (X[1:], X[:1])]:
        assert_close(
            sc.sbd_distance_matrix(rows, others, **options),
            reference.sbd_matrix(rows, others, **options),
        )


def test_a_large_matrix_is_right_in_every_part():
    X = walks(611, 24)
    matrix, rows = sc.sbd_distance_matrix(X), np.arange(0, 611, 61)
    assert_close(matrix[rows], reference.sbd_matrix(X[rows], X))
    assert_close(matrix, sc.sbd_distance_matrix(X, X.copy()))


@pytest.mark.parametrize("size", [1e-3, 1e-6, 1e-8])
def test_shifts_closer_than_single_precision_are_told_apart(size):
    # Every whole period fits as well as any other, but for the perturbation.
    X = np.tile(noise(8), 16) + np.sqrt(size) * noise(12, 128, seed=1)
    distances, shifts = reference.sbd_table(X, X, circular=True)
    assert_close(sc.sbd_distance_matrix(X, circular=True), distances)
    assert_array_equal([sc.sbd(X[0], y, circular=True).shift for y in X], shifts[0])


def test_matrix_of_one_series():
    assert_array_equal(sc.sbd_distance_matrix(walks(1, 9)), [[0]])
