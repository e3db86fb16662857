"""The Global Alignment Kernel against the full recursion in log space, and its bandwidth."""

import numpy as np
import pytest
import reference
import shapeclust as sc
from conftest import assert_close, noise, ragged, ucr, walks
from numpy.testing import assert_array_equal

# These tests ask for extreme bandwidths on purpose.
extreme_sigma = pytest.mark.filterwarnings("ignore:.*sigma:UserWarning")

FACTORS = [1e-3, 1e-2, 0.1, 1, 10, 1e3]


def counts(n, length, share=0.05):
    rng = np.random.default_rng(0)
    return rng.poisson(4, (n, length)) * (rng.random((n, length)) < share)


DATA = {
    "length 1": lambda: noise(4, 1),
    "length 2": lambda: noise(4, 2),
    "walks": lambda: walks(4, 46),
    "white noise": lambda: noise(3, 128),
    "heartbeats": lambda: ucr("ECG200")[0][:3],
    "spiky": lambda: noise(4, 60) ** 7,
    "raw thousands": lambda: 5000 + 800 * walks(4, 50),
    "sparse counts": lambda: counts(4, 70),
    "near duplicates and an outlier": lambda: (
        walks(1, 50) + noise(4, 50) * [[0], [1e-3], [1], [99]]
    ),
    "channels": lambda: walks(4, 40, 6),
    "ragged": lambda: [walks(1, length)[0] for length in (1, 7, 60, 64)],
    "ragged channels": lambda: ragged(walks(4, 40, 2), shortest=0.8),
}


def plain_recursion(x, y, sigma):
    table = np.zeros((len(x) + 1, len(y) + 1))
    table[0, 0] = 1
    for i, j in np.ndindex(len(x), len(y)):
        h = np.exp(-((x[i] - y[j]) ** 2) / (2 * sigma**2))
        table[i + 1, j + 1] = h / (2 - h) * (table[i, j + 1] + table[i + 1, j] + table[i, j])
    return table[-1, -1]


def test_the_oracle_and_the_kernel_match_the_plain_recursion():
    x, y = noise(9), noise(6, seed=1)
    own = plain_recursion(x, x, 2) * plain_recursion(y, y, 2)
    expected = plain_recursion(x, y, 2) / np.sqrt(own)
    assert_close(reference.gak(x, y, 2), expected, atol=1e-14)
    assert_close(sc.gak(x, y, 2), expected)


@extreme_sigma
@pytest.mark.parametrize("factor", FACTORS)
@pytest.mark.parametrize("name", DATA)
def test_every_call_matches_the_recursion(name, factor):
    X = DATA[name]()
    sigma = factor * sc.sigma_gak(X)
    expected = reference.gak_gram(X, X, sigma)
    assert_close(sc.gak_gram_matrix(X, sigma=sigma), expected)
    assert_close(sc.gak_gram_matrix(X[:1], X[1:], sigma=sigma), expected[:1, 1:])
    assert_close([sc.gak(X[-1], y, sigma) for y in X], expected[-1])


def step(length, at):
    return (np.arange(length) >= at).astype(float)


def bump(length, at, width):
    return np.exp(-(((np.arange(length) - at) / width) ** 2))


def staircase(*durations):
    return np.repeat(np.arange(len(durations), dtype=float), durations)


FAR_FROM_THE_DIAGONAL = {
    "early and late step": (step(300, 20), step(300, 280)),
    "steps a band apart": (step(400, 150), step(400, 250)),
    "early and late spike": (100 * bump(300, 30, 0.5), 100 * bump(300, 270, 0.5)),
    "moved bump": (bump(500, 180, 15), bump(500, 300, 15)),
    "moved spikes on a ramp": tuple(
        np.arange(400) / 400 + 50 * bump(400, at, 0.5) for at in (150, 260)
    ),
    "opposite staircases": (staircase(200, 1, 1, 1, 50), staircase(50, 1, 1, 1, 200)),
    "a wave that starts late": tuple(
        np.pad(np.sin(np.arange(300) / 3), pad) for pad in ((110, 0), (0, 110))
    ),
    "noise that starts late": tuple(np.pad(noise(200), pad) for pad in ((100, 1), (1, 100))),
    "another speed": (bump(200, 100, 20), bump(290, 145, 29)),
}


@extreme_sigma
@pytest.mark.parametrize("name", FAR_FROM_THE_DIAGONAL)
def test_alignments_far_from_the_diagonal_are_counted(name):
    x, y = FAR_FROM_THE_DIAGONAL[name]
    for sigma in sc.sigma_gak([x, y]) * np.array([1e-3, 0.03, 0.3, 1]):
        expected = reference.gak(x, y, sigma)
        assert_close(sc.gak(x, y, sigma), expected)
        assert_close(sc.gak_gram_matrix([y, x, y], sigma=sigma)[1], [expected, 1, expected])


@extreme_sigma
@pytest.mark.parametrize(("length", "sigma"), [(406, 0.01), (406, 1), (406, 300), (2000, 0.05)])
def test_a_small_sigma_neither_underflows_nor_loses_a_close_pair(length, sigma):
    x = 10 * noise(length)
    y = x + sigma / np.sqrt(length) * noise(length, seed=1)
    expected = reference.gak(x, y, sigma)
    assert expected > 0.1
    assert_close(sc.gak(x, y, sigma), expected)
    assert_close(sc.gak_gram_matrix([x, y], sigma=sigma)[0, 1], expected)


@pytest.mark.parametrize("length", [405, 406, 2000, 10_000])
def test_long_raw_series_do_not_overflow(length):
    # A series and its reversal have the same normalising term, which saves the oracle a table.
    x = 3000 + 50 * walks(1, length)[0]
    y = x[::-1]
    sigma = np.linalg.norm(x - y)
    expected = np.exp(
        reference.log_alignment_sum(x, y, sigma) - reference.log_alignment_sum(x, x, sigma)
    )
    assert 0.01 < expected < 0.99
    assert_close(sc.gak(x, y, sigma), expected)
    assert_close(sc.gak_gram_matrix([x, y])[0, 1], expected)


@extreme_sigma
@pytest.mark.parametrize("factor", FACTORS)
@pytest.mark.parametrize(
    "X", [walks(75, 90), ragged(walks(75, 40, 2), 0.8)], ids=["even", "ragged"]
)
def test_a_gram_matrix_is_symmetric_and_positive_semi_definite(X, factor):
    sigma = factor * sc.sigma_gak(X)
    gram = sc.gak_gram_matrix(X, sigma=sigma)
    assert_array_equal(gram, gram.T)
    assert_array_equal(gram.diagonal(), 1)
    assert 0 <= gram.min() <= gram.max() <= 1
    assert np.linalg.eigvalsh(gram).min() > -1e-9 * len(X)
    assert_close(gram[37], [sc.gak(X[37], y, sigma) for y in X], atol=2e-9)


def test_a_large_gram_matrix_is_right_in_every_part():
    X = ragged(walks(333, 8), shortest=0.8)
    gram = sc.gak_gram_matrix(X, sigma=4)
    assert_close(gram[::166], reference.gak_gram(X[::166], X, 4))
    assert_close(gram, sc.gak_gram_matrix(X, list(X), sigma=4), atol=2e-9)


def test_series_are_not_z_normalised():
    x = noise(20)
    assert sc.gak(x, x, 1) == pytest.approx(1, abs=1e-9)
    assert sc.gak(x, x + 3, 1) < 0.01


def test_sigma_has_a_default_for_one_set_and_none_for_two():
    X, Y = walks(9, 20), 2 * walks(5, 20, seed=1)
    sigma = sc.sigma_gak(X)
    assert_array_equal(sc.gak_gram_matrix(X), sc.gak_gram_matrix(X, sigma=sigma))
    with pytest.raises(ValueError, match=r"sigma.*sigma_gak"):
        sc.gak_gram_matrix(X, Y)


@pytest.mark.parametrize(
    "X",
    [walks(12, 30), walks(300, 30), walks(40, 30, 3), ragged(walks(41, 30)), counts(200, 30, 0.01)],
    ids=["few", "many", "channels", "ragged", "mostly zero"],
)
def test_the_default_sigma_is_the_median_distance_between_series(X):
    low, high = np.quantile(reference.whole_series_distances(X), [0.4, 0.6])
    assert low * (1 - 1e-9) <= sc.sigma_gak(X) <= high * (1 + 1e-9)
    assert sc.sigma_gak(X) == sc.sigma_gak(X)


def test_the_default_sigma_skips_identical_pairs():
    assert sc.sigma_gak([[0, 0]] * 6 + [[3, 4]]) == pytest.approx(5)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_default_sigma_finds_the_one_series_that_differs(scale):
    X = np.zeros((5000, 2))
    X[1234] = [3 * scale, 4 * scale]
    assert sc.sigma_gak(X) / scale == pytest.approx(5)


@pytest.mark.parametrize("X", [walks(1, 9), np.zeros((4, 9)), np.tile(noise(9), (4, 1))])
def test_the_default_sigma_is_one_where_no_two_series_differ(X):
    assert sc.sigma_gak(X) == 1


@pytest.mark.parametrize("level", [0, 1e-3])
def test_mostly_zero_series_get_a_usable_kernel(level):
    X = counts(60, 100) + level * noise(60, 100)
    assert 0.05 < np.median(sc.gak_gram_matrix(X)) < 0.95
