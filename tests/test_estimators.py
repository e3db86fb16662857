"""The scikit-learn estimators."""

import inspect

import numpy as np
import pandas as pd
import pytest
import shapeclust as sc
from conftest import assert_close, noise, planted, ragged, uneven_weights
from numpy.testing import assert_array_equal
from shapeclust.estimators import (
    Consensus,
    Hierarchical,
    KernelKMeans,
    KMedoids,
    KShape,
    SpectralClustering,
)
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks

FUNCTIONS = {
    KShape: sc.kshape_fd,
    KMedoids: sc.sbd_kmedoids,
    KernelKMeans: sc.kernel_kmeans_fd,
    SpectralClustering: sc.sbd_spectral,
    Consensus: sc.consensus,
    Hierarchical: sc.hierarchical,
}
PARTITIONERS = [KShape, KMedoids, KernelKMeans]
X, KINDS = planted(45, 3, 32)


@pytest.fixture(params=FUNCTIONS)
def model(request):
    return request.param(3, random_state=0)


def expected_failures(estimator):
    failures = {}
    if not isinstance(estimator, KernelKMeans):
        failures["check_clustering"] = "Its blobs are two-point series, which only rise or fall."
    if isinstance(estimator, KShape | KernelKMeans):
        failures["check_sample_weight_equivalence_on_dense_data"] = (
            "KMeans fails it too: repeated rows change the random starts (and the default sigma)."
        )
    return failures


# The checks' data are points, not series, and often have too few shapes to fill the clusters.
@pytest.mark.filterwarnings("ignore:Found . of the . clusters", "ignore:At sigma=")
@estimator_checks.parametrize_with_checks(
    [kind(2) for kind in FUNCTIONS], expected_failed_checks=expected_failures
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_global_output_transform_pandas,
        estimator_checks.check_set_output_transform_polars,
    ],
)
def test_scikit_learns_checks_of_tables(model, check):
    check(type(model).__name__, model.set_params(n_clusters=2))


@pytest.mark.parametrize(("kind", "function"), FUNCTIONS.items())
def test_options_and_defaults_are_those_of_the_function(kind, function):
    parameters = inspect.signature(function).parameters
    expected = {name: each.default for name, each in parameters.items()}
    for name in ("X", "seed", "sample_weight"):
        expected.pop(name, None)
    expected |= {"metric": "sbd"} if kind is KMedoids else {}
    assert kind().get_params() == expected | {"n_clusters": 8, "random_state": None}


@pytest.mark.parametrize(
    "data",
    [X, planted(45, 3, 32, 2)[0], ragged(X, 0.9), dict(enumerate(X)), sc.as_series(X, resample=20)],
    ids=["2-D", "3-D", "ragged", "dict", "resampled"],
)
def test_a_fit_is_the_functions_fit(model, data):
    labels = model.fit_predict(data)
    expected = FUNCTIONS[type(model)](data, **model.result_.params)
    assert_array_equal(labels, expected.labels)
    assert_array_equal(model.predict(data), labels)
    assert_array_equal(model.transform(data).argmin(axis=1), labels)
    assert hasattr(model, "n_features_in_") == (data is X)


def test_attributes_exist_where_the_method_has_them(model):
    model.fit(X)
    assert hasattr(model, "cluster_centers_") == isinstance(model, KShape | KMedoids)
    assert hasattr(model, "inertia_") != isinstance(
        model, SpectralClustering | Hierarchical | Consensus
    )
    if isinstance(model, KMedoids):
        assert_array_equal(model.cluster_centers_, X[model.medoid_indices_])


def test_neighbouring_random_states_share_no_restart():
    seeds = [KShape(2, random_state=state).fit(X).result_.params["seed"] for state in (0, 1, 0)]
    assert seeds[0] == seeds[2]
    assert abs(seeds[0] - seeds[1]) > 10**6


def test_only_2d_input_must_keep_its_width(model):
    model.fit(X)
    with pytest.raises(ValueError, match="expecting 32 features"):
        model.predict(X[:, :30])
    assert len(model.predict(list(X[:, :30]))) == len(X)
    assert len(model.fit(list(X)).predict(X[:, :30])) == len(X)


def test_tables_keep_their_names_and_ids(model):
    table = pd.DataFrame(X, index=[f"m{i}" for i in range(45)]).add_prefix("h")
    distances = model.set_output(transform="pandas").fit_transform(table)
    assert list(model.feature_names_in_) == list(table.columns)
    assert list(model.result_.ids) == list(distances.index) == list(table.index)
    assert list(distances.columns) == [f"{type(model).__name__.lower()}{j}" for j in range(3)]
    with pytest.raises(ValueError, match="same order"):
        model.predict(table.iloc[:, ::-1])


@pytest.mark.parametrize("kind", PARTITIONERS)
def test_the_score_is_minus_the_weighted_inertia(kind):
    data, weights = np.vstack([X[:-1], np.ones(32)]), uneven_weights(45)
    model = kind(3, random_state=0).fit(data, sample_weight=weights)
    assert_array_equal(model.result_.params["sample_weight"], weights)
    assert_close(model.score(data, sample_weight=weights), -model.inertia_, atol=1e-7)
    with pytest.raises(ValueError, match="sample_weight"):
        model.score(data, sample_weight=-weights)


def test_the_spectral_score_is_the_silhouette():
    model = SpectralClustering(3, max_shift=5, random_state=0).fit(X)
    distances = sc.sbd_distance_matrix(X, max_shift=5)
    assert_close(model.score(X), silhouette_score(distances, model.labels_, metric="precomputed"))


def test_a_clone_is_unfitted(model):
    copy = clone(model.fit(X))
    with pytest.raises(NotFittedError):
        copy.predict(X)
    assert_array_equal(copy.fit(X).labels_, model.labels_)


def test_distances_feed_a_classifier_in_a_pipeline(model):
    data = np.array([np.sin(np.arange(32) * (kind + 1) / 4) for kind in KINDS]) + noise(45, 32) / 9
    pipeline = make_pipeline(FunctionTransformer(sc.z_normalize), model, KNeighborsClassifier(1))
    assert pipeline.fit(data[:30], KINDS[:30]).score(data[30:], KINDS[30:]) == 1


@pytest.mark.parametrize("kind", [KShape, SpectralClustering])
def test_grid_search_in_two_processes_finds_that_shifts_help(kind):
    search = GridSearchCV(kind(3, random_state=0), {"max_shift": [0, None]}, cv=2, n_jobs=2)
    search.fit(ragged(X, 0.9))
    assert search.best_params_ == {"max_shift": None}
    assert adjusted_rand_score(KINDS, search.predict(X)) > 0.9


def test_a_gap_is_explained_in_the_packages_own_words(model):
    data = X.copy()
    data[4, 7] = np.nan
    with pytest.raises(ValueError, match=r"series 4 .* position 7"):
        model.fit(data)


@pytest.mark.parametrize("kind", PARTITIONERS)
def test_a_series_of_weights_goes_by_position_whatever_its_index(kind):
    weights = pd.Series(uneven_weights(45), index=np.arange(45)[::-1])
    model = kind(3, random_state=0).fit(dict(enumerate(X)), sample_weight=weights)
    assert_array_equal(model.result_.params["sample_weight"], weights.to_numpy())
    assert model.score(X, sample_weight=weights) == model.score(X, sample_weight=weights.to_numpy())


def test_a_subclass_may_fix_options_and_add_its_own():
    class Rigid(KShape):
        def __init__(self, n_clusters=3, note=""):
            super().__init__(n_clusters, max_shift=0, n_init=2)
            self.note = note

    params = clone(Rigid(note="daily")).fit(X).result_.params
    assert (params["max_shift"], params["n_init"]) == (0, 2)


def test_a_series_set_keeps_its_reading_under_cross_validation():
    series = sc.as_series(noise(20, 5, 9), time_axis=1)
    assert np.isfinite(
        cross_val_score(KShape(2, n_init=1), series, cv=2, error_score="raise")
    ).all()


@pytest.mark.filterwarnings("ignore:At sigma=")
def test_the_kernel_score_follows_the_clusters_and_not_sigma():
    data = np.repeat([0, 4, 8], 10)[:, None] + noise(30, 12)
    scores = [
        KernelKMeans(3, sigma=s, random_state=0).fit(data).score(data) for s in (0.1, 20, 2e3)
    ]
    assert scores[0] < scores[1] == pytest.approx(scores[2])


@pytest.mark.parametrize("kind", [KMedoids, Hierarchical])
def test_a_precomputed_matrix_is_split_along_both_axes(kind):
    distances = sc.distance_matrix(X)
    on_matrix = kind(3, metric="precomputed", random_state=0)
    assert_array_equal(on_matrix.fit(distances).labels_, kind(3, random_state=0).fit(X).labels_)
    search = GridSearchCV(on_matrix, {"n_clusters": [2, 3]}, cv=3, error_score="raise")
    assert search.fit(distances).best_params_ == {"n_clusters": 3}
    with pytest.raises(ValueError, match="precomputed"):
        kind(3).fit(distances)


def test_the_options_of_sbd_are_refused_beside_another_metric():
    assert KMedoids(3, metric=sc.Euclidean()).fit(X).result_.metric == sc.Euclidean()
    with pytest.raises(ValueError, match="max_shift"):
        KMedoids(3, metric="euclidean", max_shift=2).fit(X)


def test_a_tree_on_a_matrix_scores_its_training_series_by_their_silhouettes():
    matrix = sc.distance_matrix(X)
    model = sc.estimators.Hierarchical(3, metric="precomputed").fit(matrix)
    assert_close(model.score(matrix), silhouette_score(matrix, model.labels_, metric="precomputed"))
