from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from threadpoolctl import threadpool_limits

from nearkin.learn import column_weights, descent
from nearkin.learn.embedding import Embedding
from nearkin.learn.features import Features
from nearkin.learn.learner import Learner
from nearkin.learn.local_fit import LocalFit, term_table
from nearkin.learn.settings import Settings
from nearkin.learn.sweep import Sweep


def as_features(numbers, categories=None):
    categories = np.empty((len(numbers), 0)) if categories is None else categories
    names = tuple(f"c{place}" for place in range(numbers.shape[1] + categories.shape[1]))
    return Features(numbers, categories.astype(np.int32), names)


def mixed(rows, seed):
    """Only the long-tailed c0 and the category c5 matter. The noise is wider where c0 is above 1."""
    random = np.random.default_rng(seed)
    numbers, levels = np.exp(2 * random.normal(size=(rows, 5))), random.integers(6, size=(rows, 2))
    noise = random.normal(size=rows) * np.where(numbers[:, 0] > 1, 1, 0.1)
    target = np.log(numbers[:, 0]) + 3 * (levels[:, 0] % 2) + noise
    numbers[random.random(rows) < 0.1, 1] = np.nan
    return as_features(numbers, levels), target


@pytest.fixture(scope="module")
def regressor():
    return Learner.fit(*mixed(1000, 0), Settings(task="regression"))


@pytest.fixture(scope="module")
def classifier():
    features, target = mixed(1000, 0)
    return Learner.fit(features, np.digitize(target, [0, 2, 4]), Settings())


@pytest.fixture(params=["regressor", "classifier"])
def learner(request):
    return request.getfixturevalue(request.param)


def test_the_columns_that_matter_get_the_weight(learner):
    assert set(list(learner.importance)[:2]) == {"c0", "c5"}
    assert learner.importance["c0"] + learner.importance["c5"] > 0.8


def test_learned_weights_come_close_to_the_best_possible_score(regressor):
    features, target = mixed(1000, 1)
    best_possible = 1 - 0.505 / target.var()
    assert regressor.settings.scorer(target, regressor.predict(features).values) > best_possible - 0.03


def test_equal_weights_stay_where_learning_brings_no_gain():
    copies = as_features(np.repeat([[0.0, 0], [0, 1], [1, 0], [1, 1]], 20, axis=0))
    assert Learner.fit(copies, np.arange(80) // 20, Settings()).importance is None


def test_a_number_is_its_neighbours_targets_times_their_shares(regressor):
    found = regressor.predict(mixed(50, 1)[0])
    assert found.shares.sum(axis=1) == pytest.approx(1)
    assert found.values == pytest.approx((found.shares * regressor.target[found.rows]).sum(axis=1))


@pytest.mark.parametrize("weighting", ["distance", "triangular"])
def test_a_local_fit_is_a_ridge_regression_kept_within_its_neighbours_targets(weighting):
    random = np.random.default_rng(0)
    points, queries = random.normal(size=(200, 3)), 2 * random.normal(size=(15, 3))
    target = 1e6 + points @ [1, 2, 3] + random.normal(size=200) / 10
    distances = np.linalg.norm(queries[:, None] - points, axis=2)
    rows, ks = distances.argsort(axis=1)[:, :60], [1, 4, 50]
    sweep = Sweep(np.sort(distances, axis=1)[:, :60], target[rows], weighting)
    fit = LocalFit.around(queries, rows, term_table(points, target), sweep)
    for k, readings in zip(ks, fit.readings(ks), strict=True):
        for query, near, weights, reading in zip(
            queries, rows[:, :k], sweep.weights(k), readings, strict=True
        ):
            shares, offsets = weights / weights.sum(), points[near] - query
            penalty = shares @ np.square(offsets).sum(axis=1) * (shares @ shares)
            plane = Ridge(penalty).fit(offsets, target[near], shares)
            expected = np.clip(plane.intercept_, target[near].min(), target[near].max())
            assert reading == pytest.approx(expected, abs=1e-6)
        assert (fit.poll(k)[1] * target[rows[:, :k]]).sum(axis=1) == pytest.approx(readings, abs=1e-6)


def test_learning_does_not_depend_on_the_number_of_threads(monkeypatch):
    numbers = np.random.default_rng(0).normal(size=(200, 40))
    arguments = as_features(numbers), numbers[:, :3].argmax(axis=1), Settings(column_weights="learn")
    usual = Learner.fit(*arguments)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    with threadpool_limits(1):
        assert Learner.fit(*arguments).importance == usual.importance


def test_a_probability_is_the_share_of_the_neighbours_in_that_class(classifier):
    found = classifier.predict(mixed(50, 1)[0])
    for code in range(4):
        shares = np.sum(found.shares, axis=1, where=classifier.target[found.rows] == code)
        assert found.probabilities[:, code] == pytest.approx(shares)


def test_a_prediction_does_not_depend_on_the_rows_that_come_with_it(learner):
    features = mixed(20, 1)[0]
    alone = [learner.predict(features.take([row])) for row in range(20)]
    together = learner.predict(features)
    assert [each.values[0] for each in alone] == together.values.tolist()
    assert [each.distances[0].tolist() for each in alone] == together.distances.tolist()


def test_a_rebuilt_learner_predicts_the_same(learner):
    features = mixed(50, 1)[0]
    first, second = learner.predict(features), Learner.from_state(*learner.state()).predict(features)
    for name in ("values", "rows", "shares", "far"):
        assert np.array_equal(getattr(first, name), getattr(second, name))


@pytest.mark.parametrize("confidence", [0.5, 0.9])
def test_ranges_cover_as_promised_and_widen_with_the_noise(regressor, confidence):
    features, target = mixed(1500, 1)
    lower, upper = regressor.ranges(regressor.predict(features), confidence)
    assert np.mean((lower <= target) & (target <= upper)) == pytest.approx(confidence, abs=0.04)
    noisy = features.numbers[:, 0] > 1
    assert np.median((upper - lower)[noisy]) > 1.5 * np.median((upper - lower)[~noisy])


def test_sets_cover_as_promised_and_stay_small(classifier):
    features, target = mixed(1500, 1)
    sets = classifier.sets(classifier.predict(features), 0.95)
    assert sets[np.arange(1500), np.digitize(target, [0, 2, 4])].mean() == pytest.approx(0.95, abs=0.025)
    assert sets.any(axis=1).all()
    assert sets.sum(axis=1).mean() < 2


def test_a_confidence_that_the_rows_cannot_support_is_refused():
    learner = Learner.fit(*mixed(9, 0), Settings(task="regression", k=2))
    with pytest.raises(ValueError, match=r"checked on 9 rows.*The most that they support is 0\.9\."):
        learner.ranges(learner.predict(mixed(1, 1)[0]), 0.95)


@pytest.mark.parametrize("weights", ["learn", "equal"])
def test_a_change_of_units_is_far_even_in_a_column_that_hardly_counts(weights):
    numbers = np.random.default_rng(0).normal(40, 4, size=(600, 3))
    known, new = numbers[:300], numbers[300:]
    learner = Learner.fit(as_features(known), (known[:, 0] > 40) + 0, Settings(column_weights=weights))
    assert learner.predict(as_features(new)).far.mean() < 0.01
    assert learner.predict(as_features(new * [1, 1, 0.1])).far.all()


def test_a_row_between_the_clusters_is_far():
    sides = np.arange(200) % 2
    numbers = np.random.default_rng(0).normal(size=(200, 2)) + 30 * sides[:, None]
    learner = Learner.fit(as_features(numbers), sides, Settings(column_weights="equal"))
    assert learner.predict(as_features(np.array([[0.0, 30], [30, 30]]))).far.tolist() == [True, False]


def test_weights_are_learned_from_a_bounded_number_of_rows(monkeypatch):
    sizes, cut = [], column_weights.cut
    monkeypatch.setattr(column_weights, "LEARNING_ROWS", 100)
    monkeypatch.setattr(column_weights, "cut", lambda features: sizes.append(len(features)) or cut(features))
    Learner.fit(*mixed(400, 0), Settings(task="regression", column_weights="learn"))
    assert set(sizes) == {100}


@pytest.mark.parametrize("weights", ["learn", "equal"])
@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_units_constant_columns_and_empty_ones_change_nothing(weights, unit):
    numbers = np.random.default_rng(0).normal(size=(60, 2))
    target, settings = numbers[:, 0] * 3, Settings(task="regression", k=3, column_weights=weights)
    padded = np.c_[numbers * unit, np.full(60, 7), np.full(60, np.nan)]
    plain, odd = (
        Learner.fit(as_features(table[:50]), target[:50], settings).predict(as_features(table[50:])).values
        for table in (numbers, padded)
    )
    assert odd == pytest.approx(plain, abs=0.01)


def test_a_target_too_small_to_square_is_refused():
    features, target = mixed(20, 0)
    with pytest.raises(ValueError, match="squares vanish"):
        Learner.fit(features, target * 1e-170, Settings(task="regression"))


def test_lengths_descend_the_true_gradient_of_the_error():
    random = np.random.default_rng(0)
    climbed, target = (
        random.normal(size=(30, 80)).astype(np.float32),
        random.normal(size=30).astype(np.float32),
    )
    lengths, coordinates = random.uniform(0.1, 0.5, 80).astype(np.float32), np.arange(80) // 2

    def log_error(lengths):
        points = (climbed * lengths).reshape(30, 40, 2).sum(axis=2)
        weights = np.exp(-np.linalg.norm(points[:, None] - points, axis=2)) * (1 - np.eye(30))
        return np.log(np.sum(1e-3 + (weights @ target / weights.sum(axis=1) - target) ** 2))

    course = descent.Course(climbed, coordinates, coordinates)
    pulls = descent._error_gradient(
        course.points(lengths, climbed), descent.Goal(target, False, None), np.arange(30)
    )
    expected = [(log_error(lengths + step) - log_error(lengths - step)) / 2e-6 for step in 1e-6 * np.eye(80)]
    assert course.slopes(climbed, pulls) == pytest.approx(expected, abs=1e-5)


def test_a_category_with_thousands_of_levels_takes_few_coordinates():
    features = as_features(np.empty((3000, 0)), np.arange(3000)[:, None])
    embedding = Embedding.fit(features, "standard")
    points = embedding.apply(features)
    assert points.shape == (3000, 64)
    assert len(np.unique(points, axis=0)) == 3000
    assert not embedding.apply(replace(features, categories=features.categories + 3000)).any()


@pytest.mark.parametrize(
    ("metric", "parts"), [("euclidean", [0.36, 0.64]), ("manhattan", [3 / 7, 4 / 7]), ("cosine", [0, 0])]
)
def test_parts_of_a_distance_follow_the_metric(metric, parts):
    rows = as_features(np.array([[3.0, 4], [6, 8]]))
    assert Embedding.fit(rows, "none").parts(rows.take([0]), rows.take([1]), metric)[0] == pytest.approx(
        parts
    )
