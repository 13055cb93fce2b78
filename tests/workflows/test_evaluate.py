import json
import logging
import re

import numpy as np
import pytest
from sklearn import metrics
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler

import nearkin
from nearkin.learn import validation

TEXTBOOK = {"weights": "uniform", "ties": "first", "column_weights": "equal"}
QUICK = {"k": 3, **TEXTBOOK}


def table(X, y, **more):
    return {f"x{place}": column for place, column in enumerate(X.T)} | more | {"y": y}


def classes(rows=90, seed=0):
    random = np.random.default_rng(seed)
    y = random.choice(3, rows, p=[0.5, 0.3, 0.2])
    return (random.normal(size=(rows, 3)) + y[:, None]) * [1, 10, 100], y


def numbers(rows=90, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 3))
    return X * [1, 10, 100], X[:, 0] + X[:, 1] ** 2 + random.normal(size=rows) / 3


def scored_folds(result):
    """The rows of each fold, which lie ascending one fold after another."""
    rows = result.held_out.rows
    return np.split(rows, np.flatnonzero(np.diff(rows) < 0) + 1)


@pytest.fixture
def designs(monkeypatch):
    """The splits that each run of evaluate used."""
    seen = []

    def spy(features, target, settings, design):
        seen.append(design)
        return validation.validate(features, target, settings, design)

    monkeypatch.setattr("nearkin.workflows.evaluate.validate", spy)
    return seen


@pytest.mark.parametrize(
    ("scale", "scaler"),
    [("standard", StandardScaler()), ("minmax", MinMaxScaler()), ("robust", RobustScaler()), ("none", None)],
)
@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize(("make", "peer"), [(classes, KNeighborsClassifier), (numbers, KNeighborsRegressor)])
def test_the_curve_equals_refitting_scikit_learn_for_each_k(scale, scaler, weights, make, peer):
    (X, y), fold = make(), np.arange(90) % 3
    options = TEXTBOOK | {"scale": scale, "weights": weights}
    result = nearkin.evaluate(table(X, y, fold=fold), fold_column="fold", k="1,2,7", **options)
    for k in (1, 2, 7):
        model = make_pipeline(scaler, peer(k, weights=weights))
        expected = [model.fit(X[fold != f], y[fold != f]).score(X[fold == f], y[fold == f]) for f in range(3)]
        assert result.by_k[k] == pytest.approx(np.mean(expected))
        assert result.spread_by_k[k] == pytest.approx(np.std(expected))


@pytest.mark.parametrize(("make", "peer"), [(classes, KNeighborsClassifier), (numbers, KNeighborsRegressor)])
def test_leave_one_out_equals_refitting_without_each_row(make, peer):
    X, y = make(40)
    result = nearkin.evaluate(table(X, y), folds="loo", scale="none", **QUICK)
    expected = cross_val_predict(peer(3), X, y, cv=LeaveOneOut())
    assert result.held_out.predicted == pytest.approx(expected[result.held_out.rows])
    assert len(result.held_out.rows) == 40
    assert result.fold_scores == [result.score] == [pytest.approx(result.by_k[3])]


def test_every_figure_for_classes_matches_scikit_learn():
    (X, y), (new_X, new_y) = classes(), classes(60, seed=1)
    result = nearkin.evaluate(table(X, y), test=table(new_X, new_y), **QUICK)
    predicted = make_pipeline(StandardScaler(), KNeighborsClassifier(3)).fit(X, y).predict(new_X)
    assert result.scores == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(new_y, predicted),
            "balanced_accuracy": metrics.balanced_accuracy_score(new_y, predicted),
            "f1": metrics.f1_score(new_y, predicted, average="macro"),
        }
    )
    assert result.confusion.tolist() == metrics.confusion_matrix(new_y, predicted).tolist()
    precision, recall, _, rows = metrics.precision_recall_fscore_support(new_y, predicted)
    assert result.per_class[2] == pytest.approx(
        {"rows": rows[2], "precision": precision[2], "recall": recall[2]}
    )
    assert result.baseline == np.mean(new_y == 0)
    assert result.spread == pytest.approx(np.sqrt(result.score * (1 - result.score) / 60), rel=0.4)
    assert (result.rows, len(result.scored), result.held_out.rows.tolist()) == (90, 60, list(range(60)))


def test_every_figure_for_numbers_matches_scikit_learn():
    (X, y), (new_X, new_y) = numbers(), numbers(60, seed=1)
    result = nearkin.evaluate(table(X, y), test=table(new_X, new_y), score="mae", **QUICK)
    predicted = make_pipeline(StandardScaler(), KNeighborsRegressor(3)).fit(X, y).predict(new_X)
    assert result.scores == pytest.approx(
        {
            "r2": metrics.r2_score(new_y, predicted),
            "mae": metrics.mean_absolute_error(new_y, predicted),
            "rmse": metrics.root_mean_squared_error(new_y, predicted),
        }
    )
    assert result.score == result.scores["mae"]
    assert result.baseline == pytest.approx(np.abs(new_y - np.median(y)).mean())


@pytest.mark.parametrize(("score", "best"), [("r2", max), ("rmse", min)])
def test_the_best_k_is_best_by_the_named_score(score, best):
    result = nearkin.evaluate(table(*numbers()), score=score, k="1:30", **TEXTBOOK)
    assert result.best_k == best(result.by_k, key=result.by_k.get)
    assert max(result.fold_ks) < 20


def test_a_free_choice_of_k_widens_past_its_first_range():
    random = np.random.default_rng(0)
    X = random.normal(size=(1000, 1))
    result = nearkin.evaluate(table(X, X[:, 0] / 10 + random.normal(size=1000)), test_size=0.3, **TEXTBOOK)
    assert 50 < result.fold_ks[0] <= max(result.by_k)


def test_a_large_table_has_a_sampled_curve_but_a_full_score(monkeypatch):
    rows = table(*numbers(200))
    whole = nearkin.evaluate(rows, **TEXTBOOK)
    monkeypatch.setattr(validation, "MOST_CURVE_ROWS", 100)
    sampled, named = nearkin.evaluate(rows, **TEXTBOOK), nearkin.evaluate(rows, k="1:5", **TEXTBOOK)
    assert sampled.fold_scores == whole.fold_scores
    assert sampled.by_k[5] != whole.by_k[5] == pytest.approx(sampled.by_k[5], abs=0.2)
    assert "on a sample of 100 rows" in str(sampled)
    assert (named.by_k_rows, named.by_k[5]) == (200, whole.by_k[5])


def test_haversine_takes_places_in_degrees():
    random = np.random.default_rng(0)
    places, y = random.uniform([-80, -180], [80, 180], (80, 2)), random.normal(size=80)
    result = nearkin.evaluate(table(places, y), folds="loo", metric="haversine", k=3, weights="uniform")
    peer = KNeighborsRegressor(3, metric="haversine")
    expected = cross_val_predict(peer, np.radians(places), y, cv=LeaveOneOut())
    assert result.held_out.predicted == pytest.approx(expected[result.held_out.rows])
    for swapped in (table(places[:, ::-1], y), {"Lon": places[:, 0], "Lat": places[:, 0] / 2, "y": y}):
        with pytest.raises(ValueError, match="is no latitude"):
            nearkin.evaluate(swapped, metric="haversine")


def test_folds_are_seeded_stratified_and_leave_no_row_out():
    X, y = classes(93)
    first, again, other = (nearkin.evaluate(table(X, y), seed=seed, **QUICK) for seed in (0, 0, 1))
    assert first.held_out.rows.tolist() == again.held_out.rows.tolist() != other.held_out.rows.tolist()
    assert sorted(first.held_out.rows) == list(range(93))
    assert np.ptp([np.bincount(y[rows]) for rows in scored_folds(first)], axis=0).max() <= 1


def test_repeats_draw_new_folds():
    result = nearkin.evaluate(table(*classes()), folds=3, repeats=2, **QUICK)
    assert len(result.fold_scores) == len({tuple(rows) for rows in scored_folds(result)}) == 6
    assert set(np.bincount(result.held_out.rows)) == {2}


def test_a_test_size_holds_back_that_share_of_each_class():
    X, y = classes(200)
    result = nearkin.evaluate(table(X, y), test_size=0.4, **QUICK)
    assert len(result.held_out.rows) == 80
    assert np.bincount(result.held_out.actual) == pytest.approx(0.4 * np.bincount(y), abs=1)


@pytest.mark.parametrize("split", [{}, {"folds": "loo"}, {"test_size": 0.5}])
def test_rows_of_one_group_never_vouch_for_each_other(split):
    random, patient = np.random.default_rng(0), np.arange(240) // 4
    X = random.normal(size=(60, 3))[patient] + random.normal(size=(240, 3)) / 100
    visits = table(X, patient % 2, patient=patient)
    assert nearkin.evaluate(visits, ignore="patient", **split, **QUICK).score > 0.8
    result = nearkin.evaluate(visits, group="patient", **split)
    assert result.score < 0.7
    assert "patient" not in result.dataset.features.names


@pytest.mark.parametrize(("split", "count"), [({"folds": 4}, 4), ({"test_size": 0.2}, 1)])
def test_a_time_column_trains_only_on_the_past(designs, split, count):
    days = np.random.default_rng(0).permutation(90) // 2
    nearkin.evaluate(
        table(*numbers(), day=np.datetime64("2024-01-01") + days), time="day", **split, **TEXTBOOK
    )
    assert len(designs[0].splits) == count
    for train, test in designs[0].splits:
        assert train.tolist() == np.flatnonzero(days < days[test].min()).tolist()
    assert days[designs[0].splits[-1].test].max() == days.max()


def test_a_ready_split_is_used_unless_another_is_named(tmp_path):
    (X, y), (new_X, new_y) = classes(), classes(60, seed=1)
    np.savez(path := tmp_path / "split.npz", X_train=X, y_train=y, X_test=new_X, y_test=new_y)
    expected = KNeighborsClassifier(5, weights="distance").fit(X, y).score(new_X, new_y)
    assert nearkin.evaluate(path, k=5).fold_scores == [pytest.approx(expected)]
    assert len(nearkin.evaluate(path, k=5, folds=3).held_out.rows) == 90


def test_folds_too_small_for_a_score_are_scored_as_one():
    result = nearkin.evaluate(table(*numbers(12)), folds=12, **QUICK)
    assert result.fold_scores == [pytest.approx(metrics.r2_score(*result.held_out[1:3]))]


@pytest.mark.parametrize("split", [{}, {"folds": "loo"}])
def test_shuffled_labels_stay_at_chance_among_many_noise_columns(split):
    """Weights learned with the scored rows would reach 68% here."""
    random = np.random.default_rng(0)
    y = random.permutation(np.arange(100) % 2)
    result = nearkin.evaluate(table(random.normal(size=(100, 300)), y), k=7, column_weights="learn", **split)
    assert result.score < 0.6
    assert "does not beat the baseline" in result.warnings[0]


@pytest.mark.parametrize("split", [{"fold_column": "part"}, {"folds": "loo", "group": "part"}])
@pytest.mark.parametrize("make", [classes, numbers])
def test_a_folds_own_targets_have_no_part_in_its_predictions(split, make):
    (X, y), part = make(), np.arange(90) % 3
    shuffled = y.copy()
    shuffled[part == 0] = np.random.default_rng(0).permutation(y[part == 0])
    first, second = (nearkin.evaluate(table(X, each, part=part), **split).held_out for each in (y, shuffled))
    own = part[first.rows] == 0
    assert first.predicted[own].tolist() == second.predicted[own].tolist()
    assert first.predicted[~own].tolist() != second.predicted[~own].tolist()


@pytest.mark.parametrize("make", [classes, numbers])
def test_nothing_about_the_test_rows_changes_the_model(make):
    (X, y), (new_X, new_y) = make(), make(40, seed=1)
    model = nearkin.fit(table(X, y))
    wild = np.vstack([new_X, 1e6 * new_X]), np.r_[new_y[::-1], new_y]
    for test in (table(new_X, new_y), table(*wild)):
        result = nearkin.evaluate(table(X, y), test=test)
        assert result.fold_ks == [model.k]
        assert result.held_out.predicted[:40] == pytest.approx(model.predict(table(new_X, new_y)))


def test_a_sound_score_has_no_warning():
    assert nearkin.evaluate(table(*classes(150)), **TEXTBOOK).warnings == []


def test_a_rare_class_that_is_never_found_is_called_out(caplog):
    X = np.random.default_rng(0).normal(size=(300, 3))
    with caplog.at_level(logging.WARNING, "nearkin"):
        result = nearkin.evaluate(table(X, np.arange(300) % 15 == 0), **TEXTBOOK)
    assert result.score > 0.9
    assert re.search("does not beat the baseline.*balanced_accuracy", caplog.text)


@pytest.mark.parametrize("make", [classes, numbers])
def test_a_column_that_gives_the_target_away_is_named(make):
    X, y = make(300)
    leak = np.exp(y + np.random.default_rng(0).uniform(0, 0.01, 300))
    [warning] = nearkin.evaluate(table(X, y, later=leak), **QUICK).warnings
    assert "The column 'later' gives the target away" in warning


@pytest.mark.parametrize("split", [{}, {"folds": "loo"}, {"test_size": 0.4}])
def test_copies_in_training_are_counted_and_can_be_dropped(split):
    random = np.random.default_rng(0)
    rows = np.r_[np.arange(200), np.arange(100)]
    repeated = table(random.normal(size=(200, 3))[rows], random.integers(4, size=200)[rows])
    result = nearkin.evaluate(repeated, k=1, **split, **TEXTBOOK)
    assert result.copies > len(result.held_out.rows) / 3
    assert result.score_without_copies < 0.4 < result.score
    assert "--drop-copies" in result.warnings[-1]
    dropped = nearkin.evaluate(repeated, k=1, drop_copies=True, **split, **TEXTBOOK)
    assert (dropped.copies, dropped.score_without_copies) == (0, None)
    assert dropped.score < 0.4


def test_a_copy_has_the_same_target_and_the_same_gaps():
    known = {"a": [0.0, 1.0, None, 3.0], "b": list("ppqq"), "y": list("uvuv")}
    new = {"a": [-0.0, 1.0, None, 3.0], "b": list("ppqp"), "y": list("uuuv")}
    assert nearkin.evaluate(known, test=new, k=1).copies == 2


def test_learned_weights_find_the_column_that_matters():
    X = np.random.default_rng(0).normal(size=(300, 8))
    noisy = table(X, np.sin(3 * X[:, 5]) > 0)
    result = nearkin.evaluate(noisy, test_size=0.3)
    assert next(iter(result.importance)) == "x5"
    assert sum(result.importance.values()) == pytest.approx(1)
    assert result.score > 0.9 > 0.75 > nearkin.evaluate(noisy, test_size=0.3, **TEXTBOOK).score
    assert re.search(r"column +importance\nx5 ", str(result))


def test_many_classes_print_only_the_weakest():
    y = np.arange(400) % 40
    result = nearkin.evaluate(table(y[:, None] + np.random.default_rng(0).normal(size=(400, 2)), y), **QUICK)
    assert "The 30 of 40 classes with the lowest recall" in str(result)
    assert len(json.loads(json.dumps(result.to_json()))["per_class"]) == 40


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 1}, "from 2 up, or loo, not 1"),
        ({"folds": 2.5}, "from 2 up, or loo, not 2.5"),
        ({"folds": 91}, "Too few rows to cut into 91 parts: only 90"),
        ({"folds": 10**9}, "the most is 1,000"),
        ({"repeats": 0}, "from 1 up, not 0"),
        ({"test_size": 40}, "fraction between 0 and 1"),
        ({"test_size": 0.001}, "none of the 90 rows"),
        ({"test_size": 0.3, "folds": 3}, "--test-size cannot be combined with --folds"),
        ({"folds": "loo", "time": "x0"}, "--folds loo cannot be combined with --time"),
        ({"fold_column": "same"}, "'same' has only one value"),
        ({"group": "same"}, "Too few groups"),
        ({"group": "sane"}, "Did you mean 'same'"),
        ({"group": "y", "target": "y"}, "'y' is the target"),
        ({"k": 73}, "k is 73, but a split leaves only 72"),
        ({"k": 90, "folds": "loo"}, "k is 90, but a split leaves only 89"),
        ({"metric": "haversine"}, "just two columns of degrees"),
        ({"metric": "mahalanobis"}, "for Index and the estimators"),
        ({"score": "r2"}, "Choose from accuracy"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        nearkin.evaluate(table(*classes(), same=np.ones(90)), **options)
