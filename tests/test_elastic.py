"""DTW, MSM and soft-DTW: their values, searches and paths."""

import elastic_reference as reference
import numpy as np
import pytest
import shapeclust as sc
from numpy.testing import assert_allclose, assert_array_equal


def walks(lengths, channels=1, seed=0):
    rng = np.random.default_rng(seed)
    series = [rng.normal(size=(length, channels)).cumsum(axis=0) for length in lengths]
    return [x[:, 0] for x in series] if channels == 1 else series


def raw(metric, **options):
    return metric(normalize=None, **options)


DEFINITIONS = [
    *((sc.DTW, reference.dtw, {"radius": radius}) for radius in (None, 0, 3)),
    (sc.MSM, reference.msm, {}),
    (sc.MSM, reference.msm, {"cost": 0.1, "radius": 2}),
    (sc.SoftDTW, reference.soft_divergence, {"gamma": 1.0}),
]
METRICS = [raw(metric, **options) for metric, _, options in DEFINITIONS]
WITH_PATHS = METRICS[:-1]


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(("metric", "definition", "options"), DEFINITIONS)
def test_values_are_those_of_the_definitions(metric, definition, options, channels):
    X = walks([1, 2, 8, 17, 70], channels)
    Y = walks([1, 3, 15, 16, 16, 17, 19, 22, 24, 25, 29, 66], channels, seed=1)
    expected = [[definition(x, y, **options) for y in Y] for x in X]
    assert_allclose(sc.distance_matrix(X, Y, metric=raw(metric, **options)), expected, rtol=1e-11)


@pytest.mark.parametrize("gamma", [0.01, 1, 50])
@pytest.mark.parametrize("scale", [0.05, 30, 1e9])
def test_soft_dtw_is_right_for_any_gamma_on_raw_series(gamma, scale):
    x, y = (scale * (100 + walk) for walk in walks([150, 200]))
    found = sc.distance(x, y, metric=raw(sc.SoftDTW, gamma=gamma))
    assert found == pytest.approx(reference.soft_divergence(x, y, gamma), rel=1e-12, abs=1e-9)


@pytest.mark.parametrize("channels", [1, 2])
@pytest.mark.parametrize("metric", METRICS, ids=repr)
def test_a_pair_has_the_same_bits_alone_in_any_company_and_either_way_round(metric, channels):
    X = walks(np.random.default_rng(0).integers(60, 140, 30), channels)
    X[7] = X[3]
    D = sc.distance_matrix(X, metric=metric)
    assert D[3, 7] == 0
    assert_array_equal(sc.distance_matrix(X, X[::-1], metric=metric), D[:, ::-1])
    assert_array_equal(sc.distance_matrix(X, X[:1], metric=metric), D[:, :1])
    assert_array_equal([sc.distance(x, X[5], metric=metric) for x in X], D[5])


@pytest.mark.parametrize(
    ("name", "definition"),
    [("dtw", reference.dtw), ("msm", reference.msm), ("soft_dtw", reference.soft_divergence)],
)
def test_by_default_each_channel_is_z_normalised(name, definition):
    x, y = walks([20, 26], channels=2)
    expected = definition(*((each - each.mean(axis=0)) / each.std(axis=0) for each in (x, y)))
    assert sc.distance(1e200 * x, 3 * y + 7, metric=name) == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("metric", [sc.DTW, sc.MSM, sc.SoftDTW])
def test_a_channel_of_weight_zero_is_left_out(metric):
    x, y = walks([20, 31], channels=3)
    found = sc.distance(x, y, metric=raw(metric, channel_weights=[2, 0, 1]))
    kept = [each[:, [0, 2]] * [2, 1] for each in (x, y)]
    assert found == pytest.approx(sc.distance(*kept, metric=raw(metric)), rel=1e-12)


@pytest.mark.parametrize(("radius", "expected"), [(0, 50**0.5), (1, 0), (10**30, 0)])
def test_the_band_reaches_further_by_the_difference_in_length(radius, expected):
    short, long, metric = [0, 5, 0, 0], [0, 0, 0, 0, 0, 0, 5, 0], raw(sc.DTW, radius=radius)
    assert sc.distance(short, long[1:], metric=metric) == pytest.approx(expected)
    assert sc.distance(long, short, metric=metric) == pytest.approx(expected)
    assert sc.distance(short, [*long[1:], 0], metric=metric) == 0


def test_the_soft_divergence_of_rescaled_copies_is_not_negative():
    X = walks([90])[0] * np.geomspace(0.01, 100, 12)[:, None] + 3
    D = sc.distance_matrix(X, metric="soft_dtw")
    assert 0 <= D.min() <= D.max() < 1e-10


@pytest.mark.parametrize("lengths", [(48, 48), (30, 75), (1, 9)])
@pytest.mark.parametrize("channels", [1, 2])
@pytest.mark.parametrize("metric", METRICS, ids=repr)
def test_pruned_neighbours_are_those_of_the_matrix(metric, channels, lengths):
    drawn = np.random.default_rng(1).integers(*lengths, 300, endpoint=True)
    # Whole numbers give exact ties, and copies give limits of 0.
    X = [np.round(x) for x in walks(drawn, channels)]
    X[10:15] = [X[200]] * 5
    D = sc.distance_matrix(X, metric=metric)
    for queries, among in [(None, D + np.diag([np.inf] * len(X))), (X[:40], D[:40])]:
        found = sc.neighbors(X, 3, queries=queries, metric=metric)
        assert_array_equal(found.distances, np.take_along_axis(among, found.indices, axis=1))
        assert_allclose(found.distances, np.sort(among)[:, :3], rtol=1e-10)


@pytest.mark.parametrize("metric", WITH_PATHS, ids=repr)
def test_pruning_a_long_lone_pair_only_discards(metric):
    X = walks([400, 420, 380, 500, 410]) * 2
    X = [x + noise / 50 for x, noise in zip(X, walks(map(len, X), seed=1), strict=True)]
    D = sc.distance_matrix(X[5:], X[:5], metric=metric)
    for query, row in zip(X[5:], D, strict=True):
        assert sc.neighbors(X[:5], 1, queries=[query], metric=metric).distances[0, 0] == row.min()


@pytest.mark.parametrize("lengths", [(1, 1), (1, 9), (9, 1), (64, 64), (131, 70), (65, 200)])
@pytest.mark.parametrize("metric", WITH_PATHS, ids=repr)
def test_a_path_joins_the_corners_within_the_band_and_costs_the_distance(metric, lengths):
    x, y = (np.round(walk) for walk in walks(lengths))
    path = sc.dtw_path(x, y, metric=metric)
    assert path[[0, -1]].tolist() == [[0, 0], [len(x) - 1, len(y) - 1]]
    assert set(map(tuple, np.diff(path, axis=0))) <= {(0, 1), (1, 0), (1, 1)}
    assert set(map(tuple, path)) <= set(reference.cells_in_band(*lengths, metric.radius))
    if isinstance(metric, sc.MSM):
        cost = reference.msm_along(path, x, y, metric.cost)
    else:
        cost = reference.dtw_along(path, x, y)
    assert cost == pytest.approx(sc.distance(x, y, metric=metric), rel=1e-12)


def test_channels_share_a_dtw_path_but_not_an_msm_path():
    x, y = walks([30, 40], channels=2)
    path = sc.dtw_path(x, y, metric=raw(sc.DTW))
    assert reference.dtw_along(path, x, y) == pytest.approx(reference.dtw(x, y))
    with pytest.raises(ValueError, match="one channel at a time"):
        sc.dtw_path(x, y, metric="msm")


def test_the_path_of_equal_series_is_the_diagonal():
    flat = np.zeros(20)
    assert_array_equal(sc.dtw_path(flat, flat), np.c_[0:20, 0:20])


@pytest.mark.parametrize("metric", ["sbd", "euclidean", "soft_dtw"])
def test_a_metric_without_a_path_is_refused(metric):
    with pytest.raises(ValueError, match="DTW or MSM"):
        sc.dtw_path([0, 1, 0], [1, 0, 0], metric=metric)


def test_a_path_that_cannot_fit_is_refused_but_fits_in_a_band():
    (x,) = walks([4_000_000])
    with pytest.raises(MemoryError, match="radius"):
        sc.dtw_path(x, x)
    assert len(sc.dtw_path(x[:200_000], x[:200_000], metric=sc.DTW(radius=5))) == 200_000


@pytest.mark.parametrize(
    ("metric", "option", "values"),
    [
        (sc.DTW, "radius", [0.1, -1, True, "3"]),
        (sc.MSM, "radius", [2.5, -1]),
        (sc.MSM, "cost", [-1, np.nan, np.inf, "1"]),
        (sc.SoftDTW, "gamma", [0, -1, np.nan, np.inf, None]),
    ],
)
def test_bad_options_are_named(metric, option, values):
    for value in values:
        with pytest.raises((TypeError, ValueError), match=option):
            metric(**{option: value})


@pytest.mark.parametrize("metric", [sc.DTW, sc.MSM, sc.SoftDTW])
def test_raw_values_whose_squares_leave_the_floats_are_refused(metric):
    x, y = walks([10, 12])
    with pytest.raises(ValueError, match="Divide"):
        sc.distance(x, y * 1e200, metric=raw(metric))
    with pytest.raises(ValueError, match="Multiply"):
        sc.distance(x * 1e-200, y * 1e-200, metric=raw(metric))
    assert np.isfinite(sc.distance_matrix([x * 1e-200, y * 1e98], metric=raw(metric))).all()


@pytest.mark.parametrize("metric", ["dtw", raw(sc.MSM), sc.SoftDTW(normalize="center")], ids=str)
def test_a_pair_of_arrays_is_read_as_a_pair_of_lists_is(metric):
    x, y = (np.ascontiguousarray(walk) for walk in walks([20, 25]))
    expected = sc.distance(x.tolist(), y.tolist(), metric)
    padded = np.append(x, np.nan)
    masked = np.ma.masked_greater(np.append(x, 99), 98)
    for form in (x, padded, masked, np.repeat(x, 2)[::2], x.astype(">f8"), x[:, None]):
        assert sc.distance(form, y, metric) == expected
    for bad in (x[:0], np.append(x, np.inf)):
        with pytest.raises(ValueError, match="x"):
            sc.distance(bad, y, metric)
