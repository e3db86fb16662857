"""Choosing the number of clusters."""

from functools import partial

import numpy as np
import polars as pl
import pytest
import shapeclust as sc
from conftest import assert_close, noise, planted, ragged, uneven_weights, walks
from numpy.testing import assert_array_equal
from shapeclust import _core
from shapeclust.methods.table import METHODS
from sklearn.metrics import silhouette_score

X, KINDS = planted(48, 4, 40)
WALKS = walks(40, 24)


@pytest.fixture(
    params=["kshape_fd", "sbd_kmedoids", "kernel_kmeans_fd", "sbd_spectral", "consensus"]
)
def any_method(request):
    return getattr(sc, request.param)


def spy_on(monkeypatch, module, name):
    calls, original = [], getattr(module, name)

    def spy(*args, **options):
        calls.append(args)
        return original(*args, **options)

    monkeypatch.setattr(module, name, spy)
    return calls


def shifted_shapes(k, seed):
    """Twelve noisy copies of each of k smooth random curves, at various places in a quiet frame."""
    rng = np.random.default_rng(seed)
    curves = [np.convolve(rng.standard_normal(42), np.hanning(7)) for _ in range(k)]
    copies = [np.pad(curve, (at, 16 - at)) for curve in curves for at in rng.integers(0, 17, 12)]
    return sc.z_normalize(copies) + 0.3 * rng.standard_normal((12 * k, 64))


def test_the_planted_k_is_found_in_nine_sets_of_ten(sbd_method):
    ks = [2, 3, 4, 5, 6, 7, 8, 4, 6, 8]
    sets = [shifted_shapes(k, seed) for seed, k in enumerate(ks)]
    found = [sc.choose_k(data, method=sbd_method, n_fits=1).best_k for data in sets]
    assert np.equal(found, ks).sum() >= 9


def test_scores_are_scikit_learns_on_the_methods_own_fits(any_method):
    kernel = any_method is sc.kernel_kmeans_fd
    options = {"sigma": 9.0} if kernel else {} if any_method is sc.consensus else {"max_shift": 3}
    distances = (
        np.sqrt(2 - 2 * sc.gak_gram_matrix(WALKS, **options))
        if kernel
        else sc.sbd_distance_matrix(WALKS, **options)
    )
    choice = sc.choose_k(WALKS, [6, 3], any_method, seed=5, **options)
    assert list(choice.results) == list(choice.candidates) == [3, 6]
    for i, k in enumerate([3, 6]):
        fit = any_method(WALKS, k, seed=5, **options)
        assert_array_equal(choice.results[k].labels, fit.labels)
        assert_array_equal(choice.inertia[i], getattr(fit, "inertia", np.nan))
        expected = silhouette_score(distances, fit.labels, metric="precomputed")
        assert_close(choice.silhouette[i], expected)


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.__name__)
def test_plain_groups_are_stable_and_noise_is_not(method):
    waves = np.sin(np.outer(1 + np.arange(90) % 3, np.linspace(0, 7, 32))) + noise(90, 32) / 10
    choice = sc.choose_k(waves, range(2, 6), method)
    assert (choice.best_k, choice.stability[1]) == (3, 1)
    assert sc.choose_k(noise(200, 32), [2, 4], method).stability.max() < 0.5


def test_a_matrix_is_scored_as_its_series_are():
    expected = sc.choose_k(WALKS, [2, 5], sc.kmedoids).to_frame()
    found = sc.choose_k(sc.distance_matrix(WALKS), [2, 5], sc.kmedoids, metric="precomputed")
    assert_close(found.to_frame().to_numpy(), expected.to_numpy())


@pytest.mark.filterwarnings("ignore:best_k is")
@pytest.mark.parametrize(
    "method", [sc.kshape_fd, lambda X, k, **options: sc.kshape_fd(X, k, **options)]
)
def test_the_seed_changes_the_fits_and_not_best_k(method):
    data = noise(40, 12)
    choices = [sc.choose_k(data, range(2, 8), method, n_init=1, n_fits=1, seed=s) for s in range(8)]
    assert len({choice.silhouette.argmax() for choice in choices}) > 1
    assert {choice.best_k for choice in choices} == {2 + choices[0].silhouette.argmax()}


def test_best_k_says_when_it_is_the_last_candidate():
    choice = sc.choose_k(X, [2, 3, 4])
    assert "last candidate" in repr(choice)
    with pytest.warns(UserWarning, match="last of the candidates"):
        assert choice.best_k == 4


def test_trimmed_series_count_in_no_score():
    choice = sc.choose_k([*X, *noise(7, 40)], range(2, 8), trim=7 / 55)
    assert choice.best_k == 4
    assert_close(choice.silhouette[2], sc.silhouette(X, KINDS).mean())


def test_the_sample_of_the_silhouette_is_drawn_by_weight():
    series, kinds = planted(1200, 3, 40)
    kept = (kinds < 2) | (np.arange(1200) < 9)
    weights = np.where(kinds[kept] == 2, 150, 1)
    assert (
        sc.choose_k(series[kept], range(2, 5), sample_weight=weights, silhouette_size=40).best_k
        == 3
    )


def test_a_method_of_ones_own_is_scored_on_what_it_clustered():
    counters = X.cumsum(axis=1) + 9 * np.arange(40)
    expected = sc.choose_k(np.diff(counters)[1:], [3, 4]).to_frame()
    found = sc.choose_k(counters, [3, 4], lambda X, k: sc.kshape_fd(np.diff(X)[1:], k))
    assert found.to_frame().equals(expected)


def test_a_fit_of_unseen_series_is_refused():
    fit = sc.kshape_fd(walks(48, 40), 3)
    with pytest.raises(ValueError, match="other series than X"):
        sc.choose_k(X, [3], lambda X, k: fit)


@pytest.mark.parametrize(
    ("method", "core_call"),
    [
        (sc.kshape_fd, "kshape"),
        (partial(sc.sbd_kmedoids, max_shift=4), "kmedoids"),
        (sc.kernel_kmeans_fd, "kernel_kmeans"),
    ],
)
def test_all_fits_share_what_is_prepared(method, core_call, monkeypatch):
    calls = spy_on(monkeypatch, _core, core_call)
    sc.choose_k(X, range(2, 6), method, n_fits=1)
    assert len({id(args[1]) for args in calls}) == 1 < len(calls)


def test_silhouettes_share_one_matrix_of_a_sample(monkeypatch):
    calls = spy_on(monkeypatch, _core, "silhouettes")
    assert sc.choose_k(X, range(2, 7), silhouette_size=30).best_k == 4
    assert [len(args[2]) for args in calls] == [30]


def test_other_callables_give_the_same_scores():
    expected = sc.choose_k(WALKS, [2, 5], max_shift=2, n_init=1).to_frame()
    for method in (
        partial(sc.kshape_fd, max_shift=2, n_init=7),
        lambda X, k, **options: sc.kshape_fd(X, k, max_shift=2, **options),
    ):
        assert sc.choose_k(WALKS, [2, 5], method, n_init=1).to_frame().equals(expected)
    seedless = sc.choose_k(WALKS, [2, 5], lambda X, k: sc.kshape_fd(X, k, max_shift=2, n_init=1))
    assert seedless.to_frame().equals(expected)


def test_constant_and_weightless_series_count_in_no_score(sbd_method):
    expected = sc.choose_k(X, [4], sbd_method).silhouette
    assert_close(sc.choose_k([*X, *np.ones((9, 40))], [4], sbd_method).silhouette, expected)
    weights = [3] * 48 + [0] * 9
    weighted = sc.choose_k([*X, *walks(9, 40)], [4], sbd_method, sample_weight=weights)
    assert_close(weighted.silhouette, expected)


def test_every_mean_of_the_silhouette_is_weighted():
    weights, distances = uneven_weights(40) + 0.1, sc.sbd_distance_matrix(WALKS)
    choice = sc.choose_k(WALKS, [3], sample_weight=weights)
    labels, each = choice.results[3].labels, []
    for i, row in enumerate(distances):
        others = weights * (np.arange(40) != i)
        means = [np.average(row, weights=others * (labels == j)) for j in range(3)]
        near = means.pop(labels[i])
        each.append((min(means) - near) / max(min(means), near))
    assert_close(choice.silhouette[0], np.average(each, weights=weights))


def test_one_cluster_and_singletons_have_no_silhouette(any_method):
    choice = sc.choose_k(WALKS[:5], range(1, 11), any_method)
    assert list(choice.candidates) == [1, 2, 3, 4, 5]
    assert list(np.isnan(choice.silhouette)) == [True, False, False, False, True]
    choice = sc.choose_k(WALKS[:5], [1, 5], any_method)
    assert "no silhouettes" in repr(choice)
    with pytest.raises(ValueError, match="has a silhouette"):
        _ = choice.best_k


def test_series_without_shape_have_no_silhouette():
    with pytest.warns(UserWarning, match="Found 0"):
        assert np.isnan(sc.choose_k(np.ones((6, 9)), [2]).silhouette).all()


def test_ragged_channels_and_tables_are_read_as_everywhere():
    assert sc.choose_k(ragged(planted(30, 3, 40, 2)[0], 0.9), range(2, 6)).best_k == 3
    frame = sc.choose_k(pl.DataFrame(X), [3, 4]).to_frame()
    assert frame.columns == ["k", "inertia", "silhouette", "stability"]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"candidates": 5}, TypeError, "candidates"),
        ({"candidates": [2.5]}, TypeError, "candidates"),
        ({"candidates": [0, 2]}, ValueError, "candidates"),
        ({"candidates": [49]}, ValueError, "candidates"),
        ({"method": "kshape"}, TypeError, "method"),
        ({"method": lambda X, k: KINDS}, TypeError, "method"),
        ({"n_clusters": 3}, TypeError, "candidates"),
        ({"n_fits": 0}, ValueError, "n_fits"),
        ({"silhouette_size": 2}, ValueError, "silhouette_size"),
        ({"sigma": 1.0}, TypeError, "sigma"),
    ],
)
def test_bad_arguments_are_named(options, error, message):
    with pytest.raises(error, match=message):
        sc.choose_k(X, **options)


def test_an_unknown_option_is_refused_with_the_name_of_the_method():
    with pytest.raises(TypeError, match=r"n_init: .* sbd_spectral"):
        sc.choose_k(np.eye(6), [2], sc.sbd_spectral, n_init=2)


def test_an_estimator_class_is_not_a_method():
    with pytest.raises(TypeError, match="method: must be a function"):
        sc.choose_k(np.eye(6), [2], sc.estimators.KShape)


def own_kmedoids(X, k, **options):
    return sc.kmedoids(X, k, **options)


@pytest.mark.parametrize("method", [sc.kshape_fd, own_kmedoids])
def test_one_bar_covers_all_the_fits(method, capfd):
    sc.choose_k(WALKS, [2, 3], method, seed=1, progress=True)
    printed = capfd.readouterr().err
    assert "fits: 100%" in printed
    assert printed.count("\n") == 1
    sc.kshape_fd(WALKS, 2, progress=True)
    assert "100%" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("delay", "options", "shows"),
    [(0, {}, True), (0, {"progress": False}, False), (1e6, {}, False)],
)
def test_the_bar_appears_on_a_terminal_once_the_fits_together_are_slow(
    delay, options, shows, monkeypatch, capsys
):
    monkeypatch.setattr("shapeclust.progress._DELAY", delay)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    sc.choose_k(WALKS, [2, 3], **options)
    assert ("fits:" in capsys.readouterr().err) == shows
