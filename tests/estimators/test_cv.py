import numpy as np
import pandas as pd
import pytest
import sklearn.neighbors as theirs
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import pairwise_distances
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    LeaveOneOut,
    ShuffleSplit,
    TimeSeriesSplit,
)

from nearkin import KNeighborsClassifier, KNeighborsClassifierCV, KNeighborsRegressor, KNeighborsRegressorCV

rng = np.random.default_rng(0)
X = rng.normal(size=(90, 3))
NUMBERS = X[:, 0] + rng.normal(size=90)
LABELS = np.array(["low", "mid", "high"])[np.digitize(NUMBERS, [-0.5, 1])]
KS = [7, 1, 4]


def assert_as_grid_search(tuned, plain, X, y, **fit_params):
    grid = {"n_neighbors": KS} | ({"weights": tuned.weights} if isinstance(tuned.weights, list) else {})
    search = GridSearchCV(plain, grid, cv=tuned.cv, scoring=tuned.scoring, error_score="raise")
    search.fit(X, y, **fit_params)
    tuned.fit(X, y, **fit_params)
    assert list(tuned.cv_results_) == list(search.cv_results_)
    for name, expected in search.cv_results_.items():
        if name.endswith("test_score"):
            assert_allclose(tuned.cv_results_[name], expected, atol=1e-12)
        elif name.startswith("param"):
            assert list(tuned.cv_results_[name]) == list(expected)
    assert (tuned.best_params_, tuned.best_index_) == (search.best_params_, search.best_index_)
    assert tuned.n_neighbors_ == search.best_params_["n_neighbors"]
    assert tuned.predict(X).ravel().tolist() == pytest.approx(search.predict(X).ravel().tolist())


@pytest.mark.parametrize(
    "scoring",
    [None, "balanced_accuracy", "f1_macro", "neg_log_loss", lambda model, X, y: model.score(X[:9], y[:9])],
)
def test_classifier_scores_are_those_of_a_grid_search(scoring):
    tuned = KNeighborsClassifierCV(KS, cv=3, scoring=scoring)
    assert_as_grid_search(tuned, theirs.KNeighborsClassifier(), X, LABELS)


@pytest.mark.parametrize(
    "scoring",
    [
        None,
        "neg_mean_squared_error",
        "neg_root_mean_squared_error",
        "neg_mean_absolute_error",
        "neg_max_error",
    ],
)
def test_regressor_scores_are_those_of_a_grid_search(scoring):
    tuned = KNeighborsRegressorCV(KS, cv=3, scoring=scoring, weights="distance")
    assert_as_grid_search(tuned, theirs.KNeighborsRegressor(weights="distance"), X, NUMBERS)


@pytest.mark.filterwarnings("ignore:Scoring failed", "ignore:The groups parameter is ignored")
@pytest.mark.parametrize("cv", [GroupKFold(3), TimeSeriesSplit(3), ShuffleSplit(2, random_state=0), KFold(3)])
def test_any_splitter_and_folds_that_lack_a_class(cv):
    order, tuned = np.argsort(NUMBERS), KNeighborsClassifierCV(KS, cv=cv)
    assert_as_grid_search(
        tuned, theirs.KNeighborsClassifier(), X[order], LABELS[order], groups=np.arange(90) % 7
    )


@pytest.mark.parametrize(
    ("rows", "metric"),
    [
        (sparse.coo_matrix(X), "cosine"),
        (pairwise_distances(X), "precomputed"),
        (pd.DataFrame(X).add_prefix("c"), "l1"),
    ],
    ids=["sparse", "precomputed", "frame"],
)
def test_any_form_of_rows(rows, metric):
    tuned = KNeighborsClassifierCV(KS, cv=3, metric=metric)
    assert_as_grid_search(tuned, theirs.KNeighborsClassifier(metric=metric), rows, LABELS)


def test_weightings_ties_and_class_weights_on_tied_rows():
    options = {"ties": "nearest", "class_weight": "balanced"}
    tuned = KNeighborsClassifierCV(
        KS, cv=3, scoring="accuracy", weights=["uniform", "gaussian", "softmax"], **options
    )
    assert_as_grid_search(tuned, KNeighborsClassifier(**options), X.round(), LABELS)


def test_the_default_score_follows_the_class_weights():
    default, balanced = (
        KNeighborsClassifierCV(KS, class_weight="balanced", scoring=scoring).fit(X, LABELS).cv_results_
        for scoring in (None, "balanced_accuracy")
    )
    assert_allclose(default["mean_test_score"], balanced["mean_test_score"])


def test_several_outputs_medians_and_sample_weights():
    tuned, plain = (
        KNeighborsRegressorCV(KS, cv=3, statistic="median"),
        KNeighborsRegressor(statistic="median"),
    )
    assert_as_grid_search(tuned, plain, X, np.c_[NUMBERS, X[:, 1]], sample_weight=np.arange(90) % 4)


@pytest.mark.parametrize("cv", ["loo", LeaveOneOut()])
@pytest.mark.parametrize("scoring", ["accuracy", "f1_micro"])
def test_leave_one_out_is_that_of_refitting(cv, scoring):
    rows, y = X[:24].round(), LABELS[:24]
    refitted = [
        np.mean(
            [
                KNeighborsClassifier(k).fit(rows[rest], y[rest]).predict(rows[one]) == y[one]
                for rest, one in LeaveOneOut().split(rows)
            ]
        )
        for k in KS
    ]
    assert_allclose(
        KNeighborsClassifierCV(KS, cv=cv, scoring=scoring).fit(rows, y).cv_results_["mean_test_score"],
        refitted,
    )


def test_the_default_range_stops_at_the_smallest_fold():
    results = KNeighborsRegressorCV().fit(X[:10], NUMBERS[:10]).cv_results_
    assert_array_equal(results["param_n_neighbors"], range(1, 9))


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"n_neighbors": 5}, "such as range"),
        ({"n_neighbors": [0, 1]}, "above 0"),
        ({"n_neighbors": [73]}, "only 72 training rows"),
        ({"weights": ["uniform", "heavy"]}, "heavy"),
        ({"scoring": ["r2", "neg_max_error"]}, "one scorer"),
        ({"scoring": "closeness"}, "closeness"),
        ({"scoring": lambda model, X, y: np.nan}, "NaN"),
        ({"cv": []}, "no splits"),
    ],
)
def test_bad_parameters_are_refused(params, cause):
    with pytest.raises(ValueError, match=cause):
        KNeighborsRegressorCV(**params).fit(X, NUMBERS)
