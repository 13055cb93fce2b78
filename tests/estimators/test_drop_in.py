"""Where scikit-learn is right, the estimators agree with it."""

import inspect
from copy import deepcopy

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn.neighbors as theirs
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.metrics import DistanceMetric, pairwise_distances
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import nearkin

PREDICTORS = [f"{kind}Neighbors{task}" for kind in ("K", "Radius") for task in ("Classifier", "Regressor")]
TRANSFORMERS = ["KNeighborsTransformer", "RadiusNeighborsTransformer"]
BOOLEAN = ["dice", "hamming", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule"]
WEIGHTS = ["uniform", "distance", lambda distances: 1 / (1 + distances)]

rng = np.random.default_rng(0)
X, Q = rng.random((120, 4)), rng.random((15, 4))
Y = rng.integers(0, 3, (120, 2))

METRICS = [
    *[
        {"metric": name}
        for name in sorted(
            set(theirs.VALID_METRICS["brute"])
            - {*BOOLEAN, "precomputed", "haversine", "seuclidean", "mahalanobis", "sokalmichener"}
        )
    ],
    {"p": 1},
    {"p": 3},
    {"p": np.inf},
    {"p": 0.5},
    {"p": 1.5, "metric_params": {"w": rng.random(4)}},
    {"metric": "seuclidean", "metric_params": {"V": rng.random(4)}},
    {"metric": "mahalanobis", "metric_params": {"VI": np.cov(X.T)}},
    {"metric": lambda a, b, power: np.abs(a**power - b**power).sum(), "metric_params": {"power": 2}},
]


def both(name, **params):
    return getattr(nearkin, name)(**params), getattr(theirs, name)(**deepcopy(params))


def assert_same_predictions(name, X, y, Q, **params):
    ours, reference = (model.fit(X, y) for model in both(name, **params))
    assert ours.effective_metric_ == reference.effective_metric_
    for method in ("predict", "predict_proba"):
        if hasattr(reference, method):
            expected = getattr(reference, method)(Q)
            assert np.shape(getattr(ours, method)(Q)) == np.shape(expected)
            assert_allclose(getattr(ours, method)(Q), expected, rtol=1e-7)


def weights_are_not_repeats(estimator):
    reason = "A weight multiplies a vote, whereas a repeated row would take up more of the k places."
    names = [f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse")]
    return dict.fromkeys(names, reason) if type(estimator).__name__ in PREDICTORS[:2] else {}


@parametrize_with_checks(
    [
        nearkin.NearestNeighbors(),
        nearkin.KNeighborsClassifier(),
        nearkin.KNeighborsRegressor(),
        nearkin.KNeighborsTransformer(),
        nearkin.RadiusNeighborsRegressor(),
        nearkin.RadiusNeighborsTransformer(),
        # The checks of weights query rows that have no neighbour within the default radius.
        nearkin.RadiusNeighborsClassifier(outlier_label="most_frequent"),
        nearkin.KNeighborsClassifierCV(),
        nearkin.KNeighborsRegressorCV(),
    ],
    expected_failed_checks=weights_are_not_repeats,
)
@pytest.mark.filterwarnings("ignore")
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "name", [*PREDICTORS, *TRANSFORMERS, "NearestNeighbors", "kneighbors_graph", "radius_neighbors_graph"]
)
def test_parameters_and_defaults_are_kept(name):
    ours, reference = (inspect.signature(getattr(module, name)).parameters for module in (nearkin, theirs))
    assert {key: ours[key].default for key in reference} == {key: p.default for key, p in reference.items()}


@pytest.mark.parametrize(
    "params", METRICS, ids=lambda params: str(params.get("p", params.get("metric")))[:12]
)
@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.filterwarnings("ignore:Mind that for 0 < p < 1")
@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")  # from scikit-learn's regressor
def test_every_metric_predicts_the_same(params, weights):
    # scikit-learn writes into metric_params, so each model gets its own.
    radius = 1.001 * theirs.NearestNeighbors(**deepcopy(params)).fit(X).kneighbors(Q)[0].max()
    for name in PREDICTORS:
        reach = {"radius": radius} if name.startswith("Radius") else {}
        assert_same_predictions(name, X, Y[:, 0], Q, weights=weights, **reach, **params)


def test_a_weights_function_sees_all_the_queries_at_once():
    many = np.random.default_rng(2).random((2000, 4))
    options = {"n_neighbors": 40, "weights": lambda distances: np.exp(-distances / distances.std())}
    assert_same_predictions("KNeighborsRegressor", X, Y[:, 0], many, **options)


def test_a_weights_function_may_give_one_row_for_all_the_queries():
    assert_same_predictions(
        "KNeighborsRegressor", X, Y[:, 0], Q, weights=lambda _: np.array([[9, 4, 3, 2, 1]])
    )


def test_similarity_serves_as_a_weight_for_perpendicular_rows():
    model = nearkin.KNeighborsRegressor(2, metric="cosine", weights=lambda distances: 1 - distances)
    for width in range(1, 9):
        rows = np.kron(np.eye(2), np.ones(width))
        assert_allclose(model.fit(rows, [1, 5]).predict(rows), [1, 5])


@pytest.mark.parametrize("dtype", [bool, "S", "U", "u1", "f4", "M8[D]"])
def test_labels_keep_their_type(dtype):
    ours, reference = (model.fit(X, Y[:, 0].astype(dtype)) for model in both("KNeighborsClassifier"))
    assert_array_equal(ours.predict(Q), reference.predict(Q), strict=True)


@pytest.mark.parametrize("labels", [[0, 5, 119], [-1, 0, 1], [3, 120, 2**40], np.uint64([1, 7, 9])], ids=str)
def test_whole_number_labels_may_have_gaps_and_any_size(labels):
    ours, reference = (model.fit(X, np.take(labels, Y[:, 0])) for model in both("KNeighborsClassifier"))
    assert_array_equal(ours.classes_, reference.classes_, strict=True)
    assert_array_equal(ours.predict(Q), reference.predict(Q), strict=True)


def test_n_jobs_can_be_set_after_fit():
    model = nearkin.NearestNeighbors().fit(X).set_params(n_jobs=1)
    model.kneighbors(Q)
    assert model._index.n_jobs == 1


@pytest.mark.parametrize("metric", BOOLEAN)
def test_boolean_metrics_give_the_same_distances(metric):
    flags = np.random.default_rng(1).random((60, 30)) < 0.5
    ours, reference = (model.fit(flags[10:]) for model in both("NearestNeighbors", metric=metric))
    assert_allclose(ours.kneighbors(flags[:10])[0], reference.kneighbors(flags[:10])[0])


@pytest.mark.parametrize("name", PREDICTORS)
@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize(
    ("X", "y", "Q", "metric"),
    [
        (X, Y, Q, "euclidean"),
        (X, Y[:, 0], None, "euclidean"),
        (X[:, :2], Y[:, 0], Q[:, :2], "haversine"),
        (sparse.csr_matrix(X), Y[:, 0], sparse.coo_array(Q), "cosine"),
        (pairwise_distances(X), Y[:, 0], pairwise_distances(Q, X), "precomputed"),
    ],
    ids=["outputs", "left out", "haversine", "sparse", "precomputed"],
)
def test_every_form_of_data_predicts_the_same(name, weights, X, y, Q, metric):
    assert_same_predictions(name, X, y, Q, weights=weights, metric=metric)


@pytest.mark.parametrize("name", TRANSFORMERS)
@pytest.mark.parametrize("mode", ["distance", "connectivity"])
def test_transformers_give_the_same_graph(name, mode):
    ours, reference = both(name, mode=mode)
    for graph, expected in [
        (ours.fit_transform(X), reference.fit_transform(X)),
        (ours.transform(Q), reference.transform(Q)),
    ]:
        assert (type(graph), graph.nnz) == (type(expected), expected.nnz)
        assert_allclose(graph.toarray(), expected.toarray())
    assert_array_equal(ours.get_feature_names_out(), reference.get_feature_names_out())


@pytest.mark.parametrize(("name", "size"), [("kneighbors_graph", 3), ("radius_neighbors_graph", 0.4)])
@pytest.mark.parametrize("mode", ["distance", "connectivity"])
@pytest.mark.parametrize("include_self", [False, True, "auto"])
def test_graph_functions_give_the_same_graph(name, size, mode, include_self):
    graph, expected = (
        getattr(m, name)(X, size, mode=mode, include_self=include_self) for m in (nearkin, theirs)
    )
    assert graph.nnz == expected.nnz
    assert_allclose(graph.toarray(), expected.toarray())


def test_graphs_follow_the_sparse_interface_setting():
    with config_context(sparse_interface="sparray"):
        assert isinstance(nearkin.kneighbors_graph(X, 2), sparse.csr_array)


@pytest.mark.parametrize("name", ["KDTree", "BallTree"])
def test_trees_return_the_same_shapes(name):
    ours, reference = (getattr(module, name)(X, metric="minkowski", p=3) for module in (nearkin, theirs))
    grid, radii = Q.reshape(3, 5, 4), np.linspace(0.2, 0.5, 15)
    assert_allclose(ours.query(Q, 3), reference.query(Q, 3))
    assert_array_equal(ours.query(grid, 3, False), reference.query(Q, 3, False).reshape(3, 5, 3))
    assert_array_equal(
        ours.query_radius(Q, radii, count_only=True), reference.query_radius(Q, radii, count_only=True)
    )
    found, expected = (tree.query_radius(Q, 0.4, True, sort_results=True) for tree in (ours, reference))
    for part, expected_part in zip(found, expected, strict=True):
        assert (part.shape, part.dtype) == (expected_part.shape, object)
        assert_allclose(np.concatenate(part), np.concatenate(expected_part))


def test_a_grid_search_over_a_pipeline_of_graphs_scores_the_same():
    def scores(module):
        graph, vote = (
            module.KNeighborsTransformer(n_neighbors=9),
            module.KNeighborsClassifier(metric="precomputed"),
        )
        grid = {"kneighborsclassifier__n_neighbors": [1, 4, 9]}
        search = GridSearchCV(make_pipeline(StandardScaler(), graph, vote), grid, cv=3, error_score="raise")
        return search.fit(X, Y[:, 0]).cv_results_["mean_test_score"]

    assert_allclose(scores(nearkin), scores(theirs))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frames_are_matched_by_column_name(frame):
    columns = dict(zip("abcd", X.T, strict=True))
    model = nearkin.KNeighborsRegressor(1).fit(frame(columns), Y)
    assert model.feature_names_in_.tolist() == list("abcd")
    assert_array_equal(model.predict(frame(columns)), Y)
    with pytest.raises(ValueError, match="order"):
        model.predict(frame(dict(reversed(columns.items()))))


def test_a_fitted_search_or_a_metric_object_stands_in_for_its_content():
    expected = theirs.NearestNeighbors(p=1).fit(X).kneighbors(Q)[1]
    model = nearkin.NearestNeighbors(metric=DistanceMetric.get_metric("manhattan"))
    for source in (nearkin.KDTree(X), nearkin.NearestNeighbors().fit(X)):
        assert_array_equal(clone(model).fit(source).kneighbors(Q)[1], expected)


@pytest.mark.parametrize(("name", "params"), [("minkowski", {"p": 3}), ("mahalanobis", {"V": np.cov(X.T)})])
def test_a_metric_object_keeps_its_parameters(name, params):
    metric = DistanceMetric.get_metric(name, **params)
    ours, reference = (module.BallTree(X[:20], metric=metric).query(Q[:3], 4) for module in (nearkin, theirs))
    assert_allclose(ours, reference)


@pytest.mark.parametrize(
    "params",
    [
        {"n_neighbors": 0},
        {"n_neighbors": 2.5},
        {"weights": "heavy"},
        {"ties": "last"},
        {"algorithm": "fast"},
        {"p": -1},
        {"temperature": 0},
        {"class_weight": "equal"},
        {"class_weight": {0: -1}},
        {"class_weight": {"0": 2}},
        {"metric": "crow"},
        {"n_jobs": 0},
    ],
    ids=str,
)
def test_a_bad_parameter_is_named_at_fit(params):
    with pytest.raises(ValueError, match=next(iter(params))):
        nearkin.KNeighborsClassifier(**params).fit(X, Y[:, 0])
