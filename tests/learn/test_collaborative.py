import tracemalloc

import numpy as np
import pytest

from nearkin.learn import collaborative
from nearkin.learn.collaborative import ItemNeighbours, Ratings, hold_out, recalls


def tastes(n_users=120, n_items=90, each=15, seed=0):
    """Three groups of users, each of which mostly rates its own third of the items, and rates it higher."""
    rng = np.random.default_rng(seed)
    users = np.repeat(np.arange(n_users), each)
    chances = [np.where(np.arange(n_items) % 3 == group, 20.0, 1.0) for group in range(3)]
    items = np.concatenate(
        [
            rng.choice(n_items, each, replace=False, p=chances[u % 3] / chances[u % 3].sum())
            for u in range(n_users)
        ]
    )
    values = np.where(users % 3 == items % 3, 4.0, 1.5) + rng.uniform(-1, 1, len(users))
    return Ratings(users, items, values, (n_users, n_items))


def dense_answer(ratings, k):
    """The documented formulas, on full matrices."""
    table = np.full(ratings.shape, np.nan)
    table[ratings.users, ratings.items] = ratings.values
    counts = np.isfinite(table).sum(axis=1, keepdims=True)
    centred = table - (np.nansum(table, axis=1, keepdims=True) + 5 * np.nanmean(table)) / (counts + 5)
    liking = np.nan_to_num(1 + np.clip(centred / np.nanstd(centred), -3, 3))
    voice = counts**-0.25
    columns = liking * voice / np.average(voice, weights=counts)
    lengths = np.sqrt((columns**2).sum(axis=0) + collaborative.SHRINKAGE)
    similarity = np.maximum(columns.T @ columns / np.outer(lengths, lengths), 0)
    np.fill_diagonal(similarity, 0)
    similarity[similarity < np.sort(similarity)[:, [-k]]] = 0
    return liking, similarity


@pytest.mark.parametrize("block_entries", [200, 10**6])
def test_neighbours_match_the_dense_formula(monkeypatch, block_entries):
    monkeypatch.setattr(collaborative, "_BLOCK_ENTRIES", block_entries)
    ratings = tastes().take(np.random.default_rng(1).random(1800) < 0.8)
    found = ItemNeighbours(ratings).neighbours(np.arange(90), 7)
    np.testing.assert_allclose(found.toarray(), dense_answer(ratings, 7)[1], atol=1e-12)


def test_a_user_gets_the_best_unseen_items_and_the_largest_reasons():
    ratings = tastes()
    liking, similarity = dense_answer(ratings, collaborative.NEIGHBOURS)
    expected = liking[4] @ similarity
    expected[ratings.items[ratings.users == 4]] = 0
    [picks] = ItemNeighbours(ratings).for_users(np.array([4]), 5)
    assert [pick.item for pick in picks] == np.argsort(-expected)[:5].tolist()
    for item, score, reasons in picks:
        assert score == pytest.approx(expected[item])
        assert reasons.tolist() == np.argsort(-liking[4] * similarity[:, item])[:2].tolist()


def test_items_with_one_rating_do_not_come_first():
    # Item 1 shares all four of item 0's raters but has thirty more, so its plain cosine is below item 2's.
    users = np.array([0, 1, 2, 3, *range(34), 0])
    items = np.array([0] * 4 + [1] * 34 + [2])
    model = ItemNeighbours(Ratings(users, items, np.ones(len(users)), (34, 3)))
    assert model.like(0, 5)[0].tolist() == [1, 2]
    assert model.shared_raters(0, np.array([1, 2])).tolist() == [4, 1]


def test_the_last_fifth_of_each_user_is_held_out():
    users = np.array([1] * 10 + [0] * 4 + [2] * 5)
    order = np.array([*range(10, 0, -1), *range(4), 0, 1, 9, 2, 3], dtype=float)
    held = hold_out(Ratings(users, np.arange(19), np.ones(19), (3, 19)), [order])
    assert np.flatnonzero(held).tolist() == [0, 1, 16]


def test_recall_beats_popularity_only_where_there_are_tastes():
    ratings = tastes()
    rng = np.random.default_rng(0)
    held = hold_out(ratings, [rng.random(1800)])
    ours, popular = recalls(ratings, held, np.arange(120), 10)
    assert ours > 2.5 * popular > 0
    anything = np.concatenate([rng.permutation(90)[:15] for _ in range(120)])
    ours, _ = recalls(
        Ratings(ratings.users, anything, ratings.values, ratings.shape), held, np.arange(120), 10
    )
    assert ours == pytest.approx(10 / 78, abs=0.05)


def test_memory_follows_the_ratings_and_not_the_square_of_the_items():
    size = 100_000
    users = np.repeat(np.arange(size), 2)
    ratings = Ratings(users, (users + np.tile([0, 1], size)) % size, np.ones(2 * size), (size, size))
    tracemalloc.start()
    [picks] = ItemNeighbours(ratings).for_users(np.array([50]), 10)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sorted(pick.item for pick in picks if len(pick.reasons)) == [49, 52]
    assert peak < 40e6
