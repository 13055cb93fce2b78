import numpy as np
import pytest

from nearkin.learn import voter, votes
from nearkin.learn.features import Features
from nearkin.learn.learner import Learner
from nearkin.learn.settings import Settings, parse_ks
from nearkin.learn.trials import Trial, curve

KS = [1, 2, 3, 6, 11]


def tied_rows(rows, seed):
    random = np.random.default_rng(seed)
    X = random.integers(5, size=(rows, 3)).astype(float)
    return Features(X, np.empty((rows, 0), np.int32), ("a", "b", "c")), random.integers(3, size=rows)


@pytest.mark.parametrize("weights", votes.WEIGHTINGS)
@pytest.mark.parametrize(
    "options",
    [{"ties": "first"}, {"ties": "nearest", "score": "f1"}, {"task": "regression"}],
    ids=["first", "nearest", "numbers"],
)
def test_one_search_scores_every_k_as_refitting_does(weights, options, monkeypatch):
    monkeypatch.setattr(voter, "_BLOCK_CELLS", 200)
    (features, target), (new, actual) = tied_rows(80, 0), tied_rows(50, 1)
    options |= {"weights": weights, "column_weights": "equal"}
    settings = Settings(**options)
    swept = curve([Trial.on_new_rows(voter.Voter.textbook(features, target, settings), new, actual)], KS)
    refitted = [Learner.fit(features, target, Settings(k=k, **options)).predict(new).values for k in KS]
    assert swept == pytest.approx([settings.scorer(actual, predicted) for predicted in refitted])


def test_leaving_out_a_group_bars_every_row_of_it():
    (features, target), groups = tied_rows(40, 0), np.arange(40) % 7
    found = voter.Voter.textbook(features, target, Settings(scale="none")).search_others(
        np.arange(40), 5, groups
    )
    distances = np.linalg.norm(features.numbers[:, None] - features.numbers, axis=2)
    distances[groups[:, None] == groups] = np.inf
    assert found.rows.tolist() == np.argsort(distances, axis=1, kind="stable")[:, :5].tolist()


@pytest.mark.parametrize(
    ("k", "ks"),
    [(5, (5,)), ("1:3", (1, 2, 3)), ("3, 1,5:15:5", (1, 3, 5, 10, 15)), (np.array([2, 2, 1]), (1, 2))],
)
def test_ways_to_name_k(k, ks):
    assert parse_ks(k) == ks


@pytest.mark.parametrize("k", [0, 2.5, True, "", "5:1", "1:9:0", "five", "1:999999999999", []])
def test_a_bad_k_is_refused(k):
    with pytest.raises(ValueError, match=r"\bk\b"):
        parse_ks(k)
