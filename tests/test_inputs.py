"""Every kind of array that users bring, through every call that takes one."""

import re

import numpy as np
import pytest
import reference
import shapeclust as sc
from conftest import assert_close, centres_of, noise, padded, ragged, walks
from numpy.testing import assert_allclose, assert_array_equal

BASE = walks(12, 16)


def through_model(method, member):
    def call(X, base):
        output = getattr(getattr(sc, method)(base, 3, n_init=1), member)(X)
        return (output.labels, output.distances, output.shifts) if member == "assign" else output

    return call


def through_fit(method, **options):
    def call(X, base):
        result = getattr(sc, method)(X, 3, n_init=2, **options)
        return result.labels, result.distances

    return call


# Each call takes the series under test, and sound ones for its other argument or its fit.
# A name in brackets is the argument that the series go to, where that is not X.
ALONE = {
    "z_normalize": lambda X, base: sc.z_normalize(X),
    "sbd_distance_matrix": lambda X, base: sc.sbd_distance_matrix(X),
    "sbd_neighbors": lambda X, base: sc.sbd_neighbors(X, 2),
    "shape_extraction": lambda X, base: sc.shape_extraction(X),
    "kshape_fd": through_fit("kshape_fd"),
    "sbd_kmedoids": through_fit("sbd_kmedoids"),
    "sbd_kmedoids sampled": through_fit("sbd_kmedoids", sample_size=8),
    "sigma_gak": lambda X, base: sc.sigma_gak(X),
    "gak_gram_matrix": lambda X, base: sc.gak_gram_matrix(X),
    "kernel_kmeans_fd": through_fit("kernel_kmeans_fd"),
    "kernel_kmeans_fd landmarks": through_fit("kernel_kmeans_fd", n_landmarks=6),
}
AGAINST_OTHERS = {
    "sbd_distance_matrix[Y]": lambda X, base: sc.sbd_distance_matrix(base, X),
    "sbd_neighbors[queries]": lambda X, base: sc.sbd_neighbors(base, 2, queries=X),
    "gak_gram_matrix[Y]": lambda X, base: sc.gak_gram_matrix(base, X, sc.sigma_gak(base)),
    **{
        f"{method}.{member}": through_model(method, member)
        for method, members in {
            "kshape_fd": ["predict", "transform", "assign", "align"],
            "sbd_kmedoids": ["predict", "transform", "assign", "align"],
            "kernel_kmeans_fd": ["predict", "transform"],
        }.items()
        for member in members
    },
}
CALLS = ALONE | AGAINST_OTHERS
BY_KERNEL = [name for name in CALLS if "gak" in name or "kernel" in name]
BY_SBD = [name for name in CALLS if name not in BY_KERNEL and name != "z_normalize"]
IN_USERS_UNITS = ["sigma_gak", "kshape_fd.align", "sbd_kmedoids.align"]

SINGLE = {
    "sbd[x]": lambda x, other: sc.sbd(x, other),
    "sbd[y]": lambda x, other: sc.sbd(other, x),
    "ncc[x]": lambda x, other: sc.ncc(x, other),
    "ncc[y]": lambda x, other: sc.ncc(other, x),
    "gak[x]": lambda x, other: sc.gak(x, other, 9.0),
    "gak[y]": lambda x, other: sc.gak(other, x, 9.0),
    "shape_extraction[reference]": lambda x, other: sc.shape_extraction([other], x),
}

every_call = pytest.mark.parametrize("name", CALLS)
every_single_series_call = pytest.mark.parametrize("name", SINGLE)


def run(name, X, base=BASE):
    """Everything that the call returns, as one vector."""
    output = (CALLS | SINGLE)[name](X, base)
    if isinstance(output, sc.SeriesSet):
        output = output.to_numpy()
    parts = output if isinstance(output, tuple) else [output]
    return np.concatenate([np.ravel(part) for part in parts])


def refusal(name, X, base=BASE, error=ValueError):
    """The message of the error, which must name the argument."""
    argument = re.search(r"\[(\w+)\]", name)
    with pytest.raises(error, match=rf"\b{argument[1] if argument else 'X'}\b") as raised:
        run(name, X, base)
    return str(raised.value)


def changed(X, index, value):
    X = X.copy()
    X[index] = value
    return X


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


def unaligned(X):
    return np.frombuffer(b"\0" + X.tobytes(), dtype=X.dtype, offset=1).reshape(X.shape)


LAYOUTS = {
    "int64": lambda X: (10 * X).astype(np.int64),
    "uint8": lambda X: (128 + 10 * X).astype(np.uint8),
    "bool": lambda X: X % 1 > 0.5,
    "float16": lambda X: X.astype(np.float16),
    "float32": lambda X: X.astype(np.float32),
    "big-endian": lambda X: X.astype(">f8"),
    "big-endian float32": lambda X: X.astype(">f4"),
    "Fortran order": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=-1)[..., ::2],
    "reversed": lambda X: X[::-1],
    "read-only": read_only,
    "unaligned": unaligned,
    "masked with no mask": np.ma.array,
}

# The variants are clustered as they come, whatever that does to the kernel.
pytestmark = pytest.mark.filterwarnings("ignore:.*sigma:UserWarning")


@every_call
@pytest.mark.parametrize("base", [BASE, walks(12, 16, 2)], ids=["2-D", "3-D"])
def test_types_and_layouts_give_the_result_of_their_values(name, base):
    for layout, convert in LAYOUTS.items():
        X = convert(base)
        plain = np.array(X, dtype=np.float64, order="C")
        assert_array_equal(run(name, X, X), run(name, plain.copy(), plain.copy()), layout)
        assert_array_equal(X, plain, f"{layout} was changed")


@every_single_series_call
def test_types_and_layouts_of_one_series_give_the_result_of_its_values(name):
    for layout, convert in (LAYOUTS | {"list": list, "column": lambda x: x[:, None]}).items():
        x = convert(BASE[0])
        plain = np.array(x, dtype=np.float64).ravel()
        assert_array_equal(run(name, x, BASE[1]), run(name, plain, BASE[1]), layout)


@every_call
def test_the_callers_array_is_never_changed(name):
    X = BASE.copy()
    run(name, X, X)
    assert_array_equal(X, BASE)
    assert X.flags.writeable


@every_call
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_memory_mapped_file_gives_the_result_of_its_values(name, dtype, tmp_path):
    np.save(tmp_path / "X.npy", BASE.astype(dtype))
    X = np.load(tmp_path / "X.npy", mmap_mode="r")
    assert_array_equal(run(name, X), run(name, np.array(X, dtype=np.float64)))


@every_call
def test_every_container_gives_the_result_of_the_array(name):
    expected = run(name, BASE)
    by_id = {f"s{i}": x for i, x in enumerate(BASE)}
    for X in (list(BASE), tuple(BASE), BASE.tolist(), by_id, BASE[..., None], sc.as_series(BASE)):
        assert_array_equal(run(name, X), expected)


@every_call
@pytest.mark.parametrize("base", [BASE, walks(12, 16, 2)], ids=["2-D", "3-D"])
def test_trailing_nan_or_masked_values_end_a_series(name, base):
    series = ragged(base, shortest=0.7)
    X = padded(series)
    masked = np.ma.array(np.nan_to_num(X, nan=1e6), mask=np.isnan(X))
    expected = run(name, series, base)
    for variant in (X, list(X), masked, list(masked)):
        assert_array_equal(run(name, variant, base), expected)


@every_single_series_call
def test_trailing_nan_ends_a_single_series(name):
    x = changed(BASE[0], slice(11, None), np.nan)
    assert_array_equal(run(name, x, BASE[1]), run(name, x[:11], BASE[1]))


@every_call
@pytest.mark.parametrize("position", [0, 9])
def test_a_gap_is_refused_with_its_series_its_position_and_the_fix(name, position):
    X = changed(BASE, (7, position), np.nan)
    by_id = {f"meter-{i}": x for i, x in enumerate(X)}
    masked = np.ma.array(BASE, mask=np.isnan(X))
    for variant, series in [(X, "7"), (list(X), "7"), (masked, "7"), (by_id, "'meter-7'")]:
        message = refusal(name, variant)
        assert f"series {series}" in message
        assert f"position {position}" in message
        assert re.search(r"as_series\(.*gaps=", message)


@every_call
def test_a_channel_that_ends_early_is_a_gap(name):
    base = walks(12, 16, 2)
    assert "gaps=" in refusal(name, changed(base, (7, -1, 0), np.nan), base)


@every_call
@pytest.mark.parametrize(
    ("gaps", "filling"), [("interpolate", BASE[7, 8:11:2].mean()), ("zero", 0)]
)
def test_filled_gaps_give_the_result_of_the_filled_values(name, gaps, filling):
    X = sc.as_series(changed(BASE, (7, 9), np.nan), gaps=gaps)
    assert_allclose(run(name, X), run(name, changed(BASE, (7, 9), filling)), atol=1e-6)


def test_a_dropped_series_leaves_row_numbers_as_ids(method):
    with pytest.warns(UserWarning, match="(?i)drop"):
        X = sc.as_series(changed(BASE, (7, slice(3, 12)), np.nan), gaps="interpolate")
    result = method(X, 3)
    assert list(result.ids) == [*range(7), *range(8, 12)]
    assert_array_equal(result.labels, method(np.delete(BASE, 7, axis=0), 3).labels)


@every_call
def test_resampled_series_give_the_result_of_the_stretched_values(name):
    series = ragged(BASE)
    stretched = [np.interp(np.linspace(0, len(x) - 1, 16), np.arange(len(x)), x) for x in series]
    assert_allclose(run(name, sc.as_series(series, resample=16)), run(name, stretched), atol=1e-6)


BAD_SERIES = {
    "infinity": changed(BASE[7], 3, np.inf),
    "trailing -infinity": changed(BASE[7], -1, -np.inf),
    "all NaN": np.full(16, np.nan),
    "no values": np.empty(0),
}
NOT_SERIES = {
    "complex": BASE + 1j,
    "text": BASE.astype(str),
    "lists of text": BASE.astype(str).tolist(),
    "dates": (10 * BASE).astype(np.int64).astype("datetime64[D]"),
    "no series": np.empty((0, 16)),
    "empty list": [],
    "empty dict": {},
    "no steps": np.empty((12, 0)),
    "no channels": np.empty((12, 16, 0)),
    "1-D array": BASE[0],
    "list of numbers": BASE[0].tolist(),
    "4-D array": walks(12, 16, 2, 2),
    "mixed channel counts": [*walks(6, 16, 2), *walks(6, 16, 3)],
    "number": 3.0,
    "None among series": [*BASE, None],
    "file name": "data.csv",
}


@every_call
@pytest.mark.parametrize("bad", BAD_SERIES)
def test_a_series_without_finite_values_is_refused_by_its_id(name, bad):
    X = {f"meter-{i}": x for i, x in enumerate(BASE)} | {"meter-7": BAD_SERIES[bad]}
    assert "meter-7" in refusal(name, X)
    assert "series 7" in refusal(name, padded(list(X.values())))


@every_call
def test_what_is_not_a_set_of_real_series_is_refused(name):
    for X in NOT_SERIES.values():
        refusal(name, X, error=(ValueError, TypeError))


@every_single_series_call
def test_what_is_not_one_real_series_is_refused(name):
    x = BASE[0]
    others = [changed(x, 4, np.nan), x + 1j, x.astype(str), 3.0, walks(3, 16, 2), walks(16, 2)]
    for bad in [*BAD_SERIES.values(), *others[:-1]]:
        refusal(name, bad, BASE[1], error=(ValueError, TypeError))
    with pytest.raises(ValueError, match="channel"):
        run(name, others[-1], BASE[1])


@pytest.mark.parametrize("name", ALONE)
@pytest.mark.parametrize("channels", [1, 6])
def test_channels_before_time_are_refused_until_the_axis_is_named(name, channels):
    X = walks(12, 20, channels)
    swapped = X.transpose(0, 2, 1)
    assert "time_axis=2" in refusal(name, swapped)
    assert_array_equal(run(name, sc.as_series(swapped, time_axis=2)), run(name, X))


def test_a_fitted_models_channel_count_confirms_the_axis_order(method):
    X = walks(12, 5, 8)
    result = method(sc.as_series(X, time_axis=1), 3)
    assert_array_equal(result.predict(X), result.labels)


@pytest.mark.parametrize("name", AGAINST_OTHERS)
@pytest.mark.parametrize(("base", "X"), [(BASE, walks(4, 16, 2)), (walks(12, 16, 2), BASE)])
def test_another_channel_count_is_refused(name, base, X):
    assert "channel" in refusal(name, X, base)


@pytest.mark.parametrize("member", ["predict", "transform", "assign", "align"])
@pytest.mark.parametrize("length", [15, 17])
def test_a_circular_model_refuses_another_length(sbd_method, member, length):
    with pytest.raises(ValueError, match="circular"):
        getattr(sbd_method(BASE, 2, circular=True), member)(walks(3, length))


@pytest.mark.parametrize("name", [name for name in CALLS if name not in IN_USERS_UNITS])
@pytest.mark.parametrize("scale", [1e200, 1e-200, 1e-10, 1e306, 1e-306])
def test_the_scale_of_the_values_changes_nothing(name, scale):
    assert_close(run(name, BASE * scale, BASE * scale), run(name, BASE), atol=1e-7)


@pytest.mark.parametrize("name", [name for name in CALLS if "align" not in name])
@pytest.mark.parametrize("dtype", [np.float64, np.int64])
def test_a_large_offset_changes_nothing(name, dtype):
    X = np.round(100 * BASE)
    moved = (X + 1e9).astype(dtype)
    assert_close(run(name, moved, moved), run(name, X, X), atol=1e-7)


@pytest.mark.parametrize("scale", [1e200, 1e-200, 1e-10])
def test_pairs_and_the_default_sigma_follow_the_scale(scale):
    x, y = BASE[:2]
    assert_close(sc.sbd(x * scale, y / scale), sc.sbd(x, y))
    assert_close(sc.ncc(x * scale, y / scale), sc.ncc(x, y))
    assert_close(sc.gak(x * scale, y * scale, 9 * scale), sc.gak(x, y, 9))
    assert sc.sigma_gak(BASE * scale) / scale == pytest.approx(sc.sigma_gak(BASE))


CONSTANTS = np.array(
    [
        np.full(16, 0.1),
        np.zeros(16),
        np.full(16, -1e200),
        np.full(16, 3e-200),
        1e9 + np.spacing(1e9) * (np.arange(16) % 3),
    ]
)


def test_a_constant_series_normalises_to_zeros_and_has_no_shape():
    assert not sc.z_normalize(CONSTANTS).any()
    for constant in CONSTANTS:
        assert sc.sbd(constant, BASE[0]) == sc.sbd(BASE[0], constant) == (1, 0)
        assert sc.sbd(constant, CONSTANTS[0]) == (0, 0)
        assert not sc.ncc(constant, BASE[0]).any()
    X = np.vstack([BASE, CONSTANTS])
    assert_close(sc.sbd_distance_matrix(X), reference.sbd_matrix(X))


def test_a_small_variation_on_a_large_level_is_still_a_shape():
    x = np.round(20 * noise(16))
    assert sc.sbd(2.0**50 + x, x) == (0, 0)


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("kshape_fd", {}),
        ("kshape_fd", {"trim": 0.15}),
        ("kshape_fd", {"init": "k-means++"}),
        ("sbd_kmedoids", {}),
        ("sbd_kmedoids", {"sample_size": 15}),
    ],
)
def test_constant_series_take_no_part_in_a_fit(method, options):
    live, longer = walks(40, 16), np.ones(30)
    X = [*CONSTANTS, *live[:20], longer, *live[20:], *CONSTANTS]
    dead = np.array([reference.is_constant(x) for x in X])
    result, expected = (getattr(sc, method)(data, 4, **options) for data in (X, live))
    assert_array_equal(result.labels[~dead], expected.labels)
    assert_array_equal(result.sizes, expected.sizes)
    assert_close(centres_of(result), centres_of(expected), atol=1e-6)
    assert result.inertia == pytest.approx(expected.inertia)
    assert_array_equal(result.predict(X), result.labels)
    assert_array_equal(result.transform(X)[dead], 1)
    for outcome in (result, result.assign(X)):
        assert_array_equal(outcome.labels[dead], -1)
        assert_array_equal(outcome.distances[dead], 1)
        assert_array_equal(outcome.shifts[dead], 0)


@pytest.mark.parametrize("name", BY_SBD)
def test_a_series_of_one_point_is_refused_by_sbd(name):
    assert "'short'" in refusal(name, {str(i): x for i, x in enumerate(BASE)} | {"short": [1.0]})
    refusal(name, BASE[:, :1])


@pytest.mark.parametrize("name", [name for name in SINGLE if "gak" not in name])
def test_a_single_series_of_one_point_is_refused_by_sbd(name):
    refusal(name, [1.0], BASE[1])


@pytest.mark.parametrize("name", BY_KERNEL)
def test_a_series_of_one_point_is_valid_for_the_kernel(name):
    assert np.isfinite(run(name, BASE[:, :1], BASE[:, :1])).all()
    assert np.isfinite(run(name, [*BASE, [1.0]])).all()
