"""Item-to-item collaborative filtering: two items are alike when the same people like both."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from nearkin.arrays import Flags, Floats, Integers
from nearkin.search import threads

NEIGHBOURS = 50
"""How many of its most similar items each rated item speaks for."""
SHRINKAGE = 15.0
"""Every item is treated as having this many further ratings, from people who rated nothing else."""
_PRIOR_RATINGS = 5
_REASONS = 2
_BLOCK_ENTRIES = 2_000_000


@dataclass(frozen=True)
class Ratings:
    """At most one value for each pair of a user and an item. Both are codes that count from 0."""

    users: Integers
    items: Integers
    values: Floats
    shape: tuple[int, int]
    """How many users and how many items there are."""

    def take(self, rows: Flags | slice) -> Self:
        return replace(self, users=self.users[rows], items=self.items[rows], values=self.values[rows])

    def matrix(self, values: Floats) -> sparse.csr_array:
        """Lay out one value for each rating, with a row for each user and a column for each item."""
        return sparse.csr_array((values, (self.users, self.items)), shape=self.shape)


class Pick(NamedTuple):
    """An item for a user. With no reasons, it is merely popular."""

    item: int
    score: float
    reasons: Integers
    """The user's own items that added most to the score."""


class ItemNeighbours:
    """Finds similar items, and unseen items for a user, comparing only items that share a rater."""

    def __init__(self, ratings: Ratings) -> None:
        liking = _liking(ratings)
        self._liking = ratings.matrix(liking)
        self.popularity = np.bincount(ratings.items, minlength=ratings.shape[1])
        self._by_popularity = np.argsort(-self.popularity, kind="stable")
        # Two items say less about each other when they meet in the list of someone who rates everything.
        voice = np.bincount(ratings.users)[ratings.users] ** -0.25
        entries = liking * voice / voice.mean()
        lengths = np.sqrt(np.bincount(ratings.items, entries**2) + SHRINKAGE)
        self._by_user = ratings.matrix(entries / lengths[ratings.items])
        self._by_item = self._by_user.T.tocsr()

    def neighbours(self, items: Integers, k: int = NEIGHBOURS) -> sparse.csr_array:
        """A row for each of `items`, holding the shrunk cosine of the k items most like it."""

        def compare(block: Integers) -> list[tuple[Integers, Floats]]:
            similarities = self._by_item[block] @ self._by_user
            rows = (_row(similarities, row) for row in range(len(block)))
            return [
                _best(others, np.where(others == item, 0, values), k)
                for item, (others, values) in zip(block, rows, strict=True)
            ]

        found = list(chain.from_iterable(threads.run(compare, self._blocks(items), None, "Comparing items")))
        columns, values = (np.concatenate(parts) for parts in zip(*found, strict=True))
        offsets = np.cumsum([0] + [len(others) for others, _ in found])
        return sparse.csr_array((values, columns, offsets), shape=(len(items), len(self.popularity)))

    def like(self, item: int, count: int) -> tuple[Integers, Floats]:
        """The items most like one item, best first, and their similarities."""
        return _row(self.neighbours(np.array([item]), count), 0)

    def shared_raters(self, item: int, others: Integers) -> Integers:
        """How many people rated both `item` and each of `others`."""
        raters = _row(self._by_item, item)[0]
        return np.bincount(self._liking[raters].indices, minlength=len(self.popularity))[others]

    def for_users(self, users: Integers, count: int) -> Iterator[list[Pick]]:
        """For each user, the best items that they have not rated. Popular items fill any places left."""
        all_rated = np.unique(self._liking[users].indices)
        similarities = self.neighbours(all_rated)
        for user in users:
            rated, liking = _row(self._liking, user)
            # A dislike adds a negative amount, so it counts against an item and is never a reason.
            added = similarities[np.searchsorted(all_rated, rated)].tocoo()
            amounts = added.data * liking[added.row]
            items, which = np.unique(added.col, return_inverse=True)
            items, scores = _best(
                items, np.where(np.isin(items, rated), 0, np.bincount(which, amounts)), count
            )
            picks = [
                Pick(item, score, _best(rated[added.row[its]], amounts[its], _REASONS)[0])
                for item, score, its in zip(items, scores, (added.col == item for item in items), strict=True)
            ]
            popular = self.most_popular(np.append(rated, items), count - len(items))
            yield picks + [Pick(item, 0.0, rated[:0]) for item in popular]

    def rated_by(self, user: int) -> Integers:
        return _row(self._liking, user)[0]

    def most_popular(self, besides: Integers, count: int) -> Integers:
        """The most often rated items, apart from some."""
        leading = self._by_popularity[: count + len(besides)]
        return leading[~np.isin(leading, besides)][:count]

    def _blocks(self, items: Integers) -> list[Integers]:
        """Split `items` so that each part's similarities take bounded memory."""
        raters = self._by_item[items]
        raters.data = np.ones_like(raters.data)
        entries = np.minimum(raters @ np.diff(self._by_user.indptr), len(self.popularity))
        return np.split(items, np.flatnonzero(np.diff(np.cumsum(entries) // _BLOCK_ENTRIES)) + 1)


def hold_out(ratings: Ratings, keys: Sequence[Floats]) -> Flags:
    """Mark the fifth of each user's ratings that come last when sorted by `keys`, the last key first."""
    by_user = np.lexsort((*keys, ratings.users))
    counts = np.bincount(ratings.users)
    users = ratings.users[by_user]
    from_end = np.cumsum(counts)[users] - np.arange(len(users))
    held = np.empty(len(users), dtype=bool)
    held[by_user] = from_end <= counts[users] // 5
    return held


def recalls(ratings: Ratings, held: Flags, users: Integers, count: int) -> tuple[float, float]:
    """The mean share of a user's held ratings found in `count` recommendations, and in the most popular."""
    model = ItemNeighbours(ratings.take(~held))
    wanted = ratings.take(held).matrix(np.ones(held.sum()))
    ours, popular = [], []
    for user, picks in zip(users, model.for_users(users, count), strict=True):
        truth = _row(wanted, user)[0]
        ours.append(np.isin(truth, [pick.item for pick in picks]).mean())
        popular.append(np.isin(truth, model.most_popular(model.rated_by(user), count)).mean())
    return float(np.mean(ours)), float(np.mean(popular))


def _liking(ratings: Ratings) -> Floats:
    """1 for a user's usual rating, and 1 more or less for each standard deviation above or below it.

    Choosing an item is itself a sign of taste, which centring alone would throw away.
    """
    values = ratings.values
    if np.ptp(values) == 0:
        return np.ones(len(values))
    totals = np.bincount(ratings.users, values) + _PRIOR_RATINGS * values.mean()
    usual = totals / (np.bincount(ratings.users) + _PRIOR_RATINGS)
    centred = values - usual[ratings.users]
    # Where every rating is a 4 or a 5, the spread is small, but a 4 is still no dislike.
    spread = max(centred.std(), abs(values.mean()) / 5)
    # The cap keeps one huge play count from outweighing everything else.
    return 1 + np.clip(centred / spread, -3, 3)


def _row(matrix: sparse.csr_array, row: int) -> tuple[Integers, Floats]:
    span = slice(matrix.indptr[row], matrix.indptr[row + 1])
    return matrix.indices[span], matrix.data[span]


def _best(items: Integers, values: Floats, count: int) -> tuple[Integers, Floats]:
    """The items with the highest positive values, best first. Ties go to the lower item."""
    floor = np.partition(values, -count)[-count] if len(values) > count else 0
    kept = np.flatnonzero(values >= floor if floor > 0 else values > 0)
    kept = kept[np.lexsort((items[kept], -values[kept]))[:count]]
    return items[kept], values[kept]
