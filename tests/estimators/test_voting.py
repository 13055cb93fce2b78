"""What the estimators add to scikit-learn's: weights, kernels, ties, quantiles and partial_fit."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, special
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.utils.class_weight import compute_sample_weight

from nearkin import (
    KNeighborsClassifier,
    KNeighborsRegressor,
    RadiusNeighborsClassifier,
    RadiusNeighborsRegressor,
)

rng = np.random.default_rng(0)
X, Q = rng.normal(size=(90, 3)), rng.normal(size=(20, 3))
LABELS = rng.choice(3, 90, p=[0.6, 0.3, 0.1])
NUMBERS = rng.normal(size=90)
WEIGHTS = rng.random(90)
ORDER = cdist(Q, X).argsort(axis=1)


def class_shares(rows, weights):
    totals = np.stack([(weights * (LABELS[rows] == label)).sum(axis=1) for label in range(3)], axis=1)
    return totals / totals.sum(axis=1, keepdims=True)


def test_sample_weights_multiply_votes():
    rows = ORDER[:, :5]
    assert_allclose(
        KNeighborsClassifier().fit(X, LABELS, WEIGHTS).predict_proba(Q), class_shares(rows, WEIGHTS[rows])
    )
    expected = np.average(NUMBERS[rows], axis=1, weights=WEIGHTS[rows])
    assert_allclose(KNeighborsRegressor().fit(X, NUMBERS, WEIGHTS).predict(Q), expected)


@pytest.mark.parametrize("weights", ["uniform", "distance", "triangular"])
def test_a_row_with_no_weight_is_as_good_as_absent(weights):
    kept, model = WEIGHTS > 0.7, KNeighborsRegressor(3, weights=weights)
    absent = clone(model).fit(X[kept], NUMBERS[kept])
    model.fit(X, NUMBERS, kept)
    assert_array_equal(model.predict(X), absent.predict(X))
    assert_array_equal(model.predict(None)[kept], absent.predict(None))
    assert_array_equal(model.predict(None)[~kept], absent.predict(X[~kept]))


@pytest.mark.parametrize("class_weight", ["balanced", {0: 0.5, 2: 4}])
def test_class_weights_multiply_votes(class_weight):
    rows = ORDER[:, :7]
    expected = class_shares(rows, compute_sample_weight(class_weight, LABELS)[rows])
    model = KNeighborsClassifier(7, class_weight=class_weight).fit(X, LABELS)
    assert_allclose(model.predict_proba(Q), expected)
    assert_array_equal(model.predict(Q), expected.argmax(axis=1))


def test_a_left_out_row_has_no_part_in_balancing_the_classes():
    model = KNeighborsClassifier(class_weight="balanced")
    refitted = cross_val_predict(model, X[:40], LABELS[:40], cv=LeaveOneOut(), method="predict_proba")
    assert_allclose(model.fit(X[:40], LABELS[:40]).predict_proba(None), refitted)


def test_each_output_has_its_own_class_weights():
    given = [{0: 9}, {2: 9}]
    shares = KNeighborsClassifier(class_weight=given).fit(X, np.c_[LABELS, LABELS]).predict_proba(Q)
    assert_array_equal(
        shares, [KNeighborsClassifier(class_weight=w).fit(X, LABELS).predict_proba(Q) for w in given]
    )


def test_softmax_of_cosine_similarity():
    similarity = 1 - cdist(Q, X, "cosine")
    rows = np.argsort(-similarity, axis=1)[:, :20]
    expected = class_shares(rows, special.softmax(np.take_along_axis(similarity, rows, 1) / 0.1, axis=1))
    model = KNeighborsClassifier(20, metric="cosine", weights="softmax", temperature=0.1)
    assert_allclose(model.fit(X, LABELS).predict_proba(Q), expected)


@pytest.mark.parametrize("model", [KNeighborsRegressor(2), RadiusNeighborsRegressor(4)])
def test_a_kernel_fades_out_at_the_next_neighbour_or_the_radius(model):
    model.set_params(weights="triangular").fit([[1], [3], [4 + 1e-9]], [0, 8, 100])
    assert_allclose(model.predict([[0]]), [(0.75 * 0 + 0.25 * 8) / (0.75 + 0.25)])


@pytest.mark.parametrize("model", [KNeighborsClassifier(4), RadiusNeighborsClassifier(9)])
def test_a_tie_can_go_to_the_nearest_voter(model):
    model.set_params(ties="nearest").fit([[0], [1], [2], [3]], ["b", "a", "b", "a"])
    assert model.predict([[-1], [4]]).tolist() == ["b", "a"]


def test_median_and_quantile_regression():
    targets = NUMBERS[ORDER[:, :6]]
    assert_allclose(
        KNeighborsRegressor(6, statistic="median").fit(X, NUMBERS).predict(Q), np.median(targets, axis=1)
    )
    assert_allclose(KNeighborsRegressor(6, statistic=0.75).fit(X, NUMBERS).predict(Q), np.sort(targets)[:, 4])


def test_many_queries_are_voted_on_in_blocks():
    many = np.tile(Q, (400, 1))
    for model in (KNeighborsClassifier(30), RadiusNeighborsClassifier(99, weights="distance")):
        assert_array_equal(model.fit(X, LABELS).predict(many), np.tile(model.predict(Q), 400))


@pytest.mark.usefixtures("engine")
@pytest.mark.parametrize(
    ("model", "y"),
    [
        (
            KNeighborsClassifier(class_weight="balanced"),
            np.array(["pear", "fig", "pomegranate"])[np.sort(LABELS)],
        ),
        (KNeighborsRegressor(weights="distance"), np.c_[NUMBERS, LABELS]),
        (RadiusNeighborsClassifier(1, outlier_label="most_frequent"), -np.sort(LABELS)),
    ],
    ids=["labels", "numbers", "radius"],
)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_partial_fit_equals_one_fit(model, y, form):
    grown, weights = clone(model), np.where(WEIGHTS < 0.1, 0, WEIGHTS)
    for start, end in [(0, 10), (10, 11), (11, 60), (60, 89), (89, 90)]:
        grown.partial_fit(form(X[start:end]), y[start:end].tolist(), sample_weight=weights[start:end])
        whole = clone(model).fit(form(X[:end]), y[:end], weights[:end])
        assert_array_equal(grown.predict(Q), whole.predict(Q))
        assert grown.n_samples_fit_ == end
        grown = pickle.loads(pickle.dumps(grown))


def test_classes_can_be_named_in_advance():
    model = KNeighborsClassifier(1).partial_fit([[0]], ["b"], classes=["c", "a", "b"])
    assert model.predict_proba([[0]]).tolist() == [[0, 1, 0]]


@pytest.mark.parametrize(
    ("rows", "y", "cause"),
    [
        ([[np.nan]], [7], "NaN"),
        ([[5, 5]], [7], "features"),
        ([[5]], [7, 7], "one target"),
        ([[5]], ["seven"], "mix"),
        ([[5]], [0.5], "continuous"),
        ([[5]], [np.nan], "NaN"),
        ([[5]], [[7, 7]], "outputs"),
    ],
)
def test_a_refused_batch_changes_nothing(rows, y, cause):
    model = KNeighborsClassifier(1).fit([[0], [1]], [0, 1])
    with pytest.raises(ValueError, match=cause):
        model.partial_fit(rows, y)
    with pytest.raises(ValueError, match=cause):
        model.partial_fit(rows, y, classes=[0, 1, 2])
    with pytest.raises(ValueError, match="mix"):
        model.partial_fit([[5]], [0], classes=["none"])
    model.partial_fit([[9]], [0])
    assert (model.classes_.tolist(), model.predict([[1], [4], [9]]).tolist()) == ([0, 1], [1, 1, 0])
