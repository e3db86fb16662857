"""What every fitted result offers, and what restarts and weights mean for every method."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
import reference
import shapeclust as sc
from conftest import (
    assert_close,
    assert_same_fit,
    assigned_by_definition,
    centres_of,
    padded,
    planted,
    ragged,
    shapes,
    uneven_weights,
    walks,
)
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score


def test_members_have_the_documented_types(method):
    result = method(walks(20, 16), 3)
    for name, dtype, shape in [
        ("labels", np.int64, (20,)),
        ("sizes", np.int64, (3,)),
        ("distances", np.float64, (20,)),
    ]:
        assert (getattr(result, name).dtype, getattr(result, name).shape) == (dtype, shape)
    scalars = result.inertia, result.n_iter, result.converged, result.best_restart
    assert [type(value) for value in scalars] == [float, int, bool, int]
    assert result.ids is None
    assert result.predict(walks(2, 16)).dtype == np.int64
    assert result.transform(walks(2, 16)).dtype == np.float64
    assert_array_equal(result.sizes, np.bincount(result.labels))


def test_params_hold_the_options_of_the_fit(method):
    params = method(walks(20, 16), 3, n_init=2, max_iter=17, seed=5).params
    assert [params[name] for name in ("n_init", "max_iter", "seed")] == [2, 17, 5]


def test_repr_is_one_short_line(method):
    result = method(walks(200, 16), 40, n_init=1)
    assert repr(result).startswith(type(result).__name__)
    assert "\n" not in repr(result)
    assert len(repr(result)) < 200


def test_results_are_frozen(method):
    result = method(walks(20, 16), 3)
    with pytest.raises(AttributeError):
        result.inertia = 0
    with pytest.raises(TypeError):
        result.params["seed"] = 1
    for name in {"labels", "distances", "shifts", "centroids", "medoids"} & set(dir(result)):
        with pytest.raises(ValueError, match="read-only"):
            getattr(result, name)[0] = 0


@pytest.mark.parametrize("channels", [None, 2])
def test_a_pickled_result_is_the_same_model(method, channels):
    X = ragged(shapes(channels=channels), shortest=0.9)
    result = method(dict(enumerate(X, start=100)), 3)
    unused = pickle.dumps(result)
    table = result.transform(X)
    assert len(pickle.dumps(result)) == len(unused)
    copy = pickle.loads(unused)
    assert_same_fit(copy, result)
    assert_array_equal(copy.transform(X), table)
    assert list(copy.ids) == list(result.ids)
    assert not copy.labels.flags.writeable


def test_later_changes_to_the_callers_arrays_do_not_reach_the_result(method):
    X, weights = walks(20, 16), uneven_weights(20)
    untouched = method(X.copy(), 3, sample_weight=weights.copy())
    result = method(X, 3, sample_weight=weights)
    X[:], weights[:] = walks(20, 16, seed=1), 1
    assert_same_fit(result, untouched)
    assert_array_equal(result.transform(X), untouched.transform(X))


def test_a_frame_has_a_row_for_each_series(method):
    result = method(dict(zip("abcdef", walks(6, 16), strict=True)), 2)
    frame = result.to_frame()
    assert list(frame.iloc[:, 0]) == list(result.ids) == list("abcdef")
    assert_array_equal(frame["label"], result.labels)
    assert_array_equal(frame["distance"], result.distances)
    assert ("shift" in frame) == (method is not sc.kernel_kmeans_fd)


def test_new_series_are_treated_with_the_options_of_the_fit(sbd_method, sbd_case):
    X, options = sbd_case
    result = sbd_method(X[:20], 3, n_init=1, **options)
    new = list(X[20:])
    if not options.get("circular"):
        new += [new[0][:7], np.concatenate(new[:4])]
    expected = assigned_by_definition(result, new, **options)
    assignment = result.assign(new)
    assert_array_equal(result.predict(new), expected.labels)
    assert_close(result.transform(new), expected.table)
    assert_array_equal(assignment.labels, expected.labels)
    assert_array_equal(assignment.shifts, expected.shifts)
    assert_close(assignment.distances, expected.distances)


@pytest.mark.parametrize("order", [1, -1])
def test_a_tie_between_medoids_of_very_unequal_length_goes_to_the_first(order):
    wave = np.array([0.0, 1.0, -1.0, 0.0])
    medoids = padded([wave, np.pad(wave, 20)][::order])
    result = replace(sc.sbd_kmedoids(walks(4, 44), 2), medoids=medoids)
    assert_array_equal(result.transform([np.pad(wave, 3)]), [[0, 0]])
    assert_array_equal(result.predict([np.pad(wave, 3)]), [0])


def test_assigning_the_training_series_repeats_the_fit(sbd_method):
    X = dict(enumerate(shapes(), start=100))
    result = sbd_method(X, 3)
    assignment = result.assign(X)
    assert list(assignment.ids) == list(X)
    assert_close(assignment.to_frame().to_numpy(float), result.to_frame().to_numpy(float))


def test_align_moves_the_series_as_given_onto_their_centres(sbd_method, sbd_case):
    X, options = sbd_case
    result = sbd_method(X, 3, n_init=1, **options)
    frame = max(len(reference.columns(centre)) for centre in centres_of(result))
    expected = [
        reference.place(reference.columns(x), shift, frame, options.get("circular"), np.nan)
        for x, shift in zip(X, result.shifts, strict=True)
    ]
    assert_array_equal(result.align(X), np.reshape(expected, (len(X), frame, *X[0].shape[1:])))


def test_a_result_resamples_new_series_as_it_did_the_old(method):
    X = ragged(shapes(), shortest=0.3)
    result = method(sc.as_series(X, resample=25), 3)
    assert_array_equal(result.predict(X), result.labels)
    assert_close(result.transform(X).min(axis=1), result.distances, atol=1e-8)


@pytest.mark.parametrize("seed", [0, 12345, 2**64 - 3])
def test_the_best_restart_wins_and_can_be_replayed(method, seed):
    X = walks(200, 20)
    singles = [method(X, 20, n_init=1, seed=seed + r) for r in range(6)]
    inertias = np.array([single.inertia for single in singles])
    assert len(set(inertias)) > 1
    result = method(X, 20, n_init=6, seed=seed)
    assert result.best_restart == np.flatnonzero(inertias <= inertias.min() * (1 + 1e-12))[0]
    assert_same_fit(result, singles[result.best_restart])
    assert result.n_iter == singles[result.best_restart].n_iter


def test_tied_restarts_go_to_the_first(method):
    assert method(shapes(), 1).best_restart == 0


def test_series_of_zero_weight_are_labelled_and_change_nothing(method):
    X, weights = walks(60, 20), uneven_weights(60)
    kept = weights > 0
    result = method(X, 4, sample_weight=weights)
    without = method(X[kept], 4, sample_weight=weights[kept])
    assert_array_equal(result.labels, without.predict(X))
    assert result.inertia == pytest.approx(without.inertia)


@pytest.mark.parametrize("scale", [1e-200, 1e-12, 3, 1e200])
def test_the_scale_of_the_weights_only_scales_the_inertia(method, scale):
    X = walks(60, 20)
    plain, scaled = method(X, 4), method(X, 4, sample_weight=np.full(60, scale))
    assert_array_equal(scaled.labels, plain.labels)
    assert scaled.inertia / scale == pytest.approx(plain.inertia)


def test_weights_in_a_mapping_are_matched_by_id(method):
    ids, weights = [f"meter-{i}" for i in range(30)], uneven_weights(30)
    X = dict(zip(ids, shapes(), strict=True))
    by_id = dict(zip(ids[::-1], weights[::-1], strict=True))
    assert_same_fit(method(X, 3, sample_weight=by_id), method(X, 3, sample_weight=weights))
    del by_id["meter-7"]
    with pytest.raises(ValueError, match=r"sample_weight.*meter-7"):
        method(X, 3, sample_weight=by_id)


def test_predict_recognises_new_series_of_the_planted_shapes(sbd_method):
    X, kinds = planted(120, 3, 64)
    assert adjusted_rand_score(kinds[60:], sbd_method(X[:60], 3).predict(X[60:])) == 1
