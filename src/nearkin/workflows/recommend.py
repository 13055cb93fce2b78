"""Items like an item, and unseen items for a user, each with its reason."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearkin.learn import collaborative
from nearkin.learn.collaborative import ItemNeighbours, Pick
from nearkin.learn.contrast import sample_rows
from nearkin.learn.settings import check_choice
from nearkin.tables.display import aligned, number, shortened
from nearkin.tables.options import Name, Reading
from nearkin.tables.read import Source, read_table
from nearkin.tables.text import counted, quote
from nearkin.workflows.naming import as_spoken, not_found, places_of
from nearkin.workflows.ratings import read_ledger, read_titles
from nearkin.workflows.result import Result, check_count

SPLITS = ("random", "latest")

_SCORED_USERS = 2000
_LONGEST_TITLE = 60
_CHOICES = 8


@dataclass(frozen=True, repr=False)
class Recommendations(Result):
    """Items, the best first."""

    heading: str
    items: list[str]
    titles: list[str] | None
    scores: list[float]
    reasons: list[str]

    def __str__(self) -> str:
        if not self.items:
            return f"{self.heading}: none."
        titles = [shortened(title, _LONGEST_TITLE) for title in self.titles or ()]
        columns = (
            self._columns() | {"score": map(number, self.scores)} | ({"title": titles} if titles else {})
        )
        return f"{self.heading}:\n\n{aligned(list(columns), zip(*columns.values(), strict=True))}"

    def to_table(self) -> pa.Table:
        return pa.table(self._columns())

    def to_json(self) -> dict[str, Any]:
        return {"recommendations": self.to_table().to_pylist()}

    def _columns(self) -> dict[str, Any]:
        titles = {} if self.titles is None else {"title": self.titles}
        return {"item": self.items, **titles, "score": self.scores, "reason": self.reasons}


@dataclass(frozen=True, repr=False)
class Recall(Result):
    """The share of a user's held-out ratings that k recommendations find, as a mean over users."""

    recall: float
    popular_recall: float
    """The same for the k most often rated items that the user has not rated."""
    k: int
    users: int
    split: str

    def __str__(self) -> str:
        gain = f"\nRatio: {self.recall / self.popular_recall:.2f}" if self.popular_recall else ""
        which = "the latest" if self.split == "latest" else "a random"
        return (
            f"Recall@{self.k}: {self.recall:.2%}\nMost popular: {self.popular_recall:.2%}{gain}\n"
            f"Held out: {which} fifth of the ratings of {counted(self.users, 'user')}"
        )

    def to_table(self) -> pa.Table:
        return pa.Table.from_pylist([self.to_json()])

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


class Recommender:
    """A table of ratings, read once to answer any number of questions.

    `user`, `item`, `rating` and `time` name its columns. With no `rating`, every row counts as a like.
    `items` is a table of ids and titles, and `title` its column of titles. Other options say how to read
    the ratings, such as `separator`.
    """

    def __init__(
        self,
        ratings: Source,
        *,
        user: Name,
        item: Name,
        rating: Name | None = None,
        time: Name | None = None,
        items: Source = None,
        title: Name | None = None,
        **reading: Any,
    ) -> None:
        if items is None and title is not None:
            raise ValueError("--title names a column of the --items file, but there is none.")
        table = read_table(ratings, Reading.of(reading))
        self._source, self._graded = table.origin.source, rating is not None
        self._ledger = read_ledger(table, user, item, rating, time)
        self._titled, ids = items is not None, self._ledger.items
        self._titles, self._unrated = ids, ids[:0]
        if items is not None:
            listed = read_table(items, Reading(encoding=reading.get("encoding")))
            titles, self._unrated = read_titles(listed, table.find(item), title, ids)
            self._titles = pc.coalesce(titles, ids)

    def for_user(self, user: object, k: int = 10) -> Recommendations:
        """The k best items that this user has not rated."""
        check_count("k", k)
        users = self._ledger.users
        if len(codes := places_of(user, users)) != 1:
            raise not_found(self._source, "user", user, users)
        [picks] = self._model.for_users(codes, k)
        return self._listed(
            f"New items for user {quote(users[codes[0]])}",
            [pick.item for pick in picks],
            [float(pick.score) for pick in picks],
            [self._reason(codes[0], pick) for pick in picks],
        )

    def like(self, item: object, k: int = 10) -> Recommendations:
        """The k items most like this one, which is named by its id or its title."""
        check_count("k", k)
        code = self._find(item)
        items, similarities = self._model.like(code, k)
        both = "rated both" if self._graded else "chose both"
        reasons = [f"{counted(count, 'user')} {both}" for count in self._model.shared_raters(code, items)]
        return self._listed(f"Items like {self._titles[code]}", items, similarities.tolist(), reasons)

    def score(self, split: str = "random", k: int = 10, seed: int = 0) -> Recall:
        """Hold out a fifth of each user's ratings, at `"random"` or the `"latest"`, and try to find them."""
        check_choice("split", split, SPLITS)
        check_count("k", k)
        ratings, times = self._ledger.ratings, self._ledger.times
        keys = [np.random.default_rng(seed).random(len(ratings.values))]
        if split == "latest":
            if times is None:
                raise ValueError("To hold out the latest ratings, name their column of times with --time.")
            keys.append(times)
        held = collaborative.hold_out(ratings, keys)
        if not len(users := np.unique(ratings.users[held])):
            raise ValueError(f"No user in {self._source} has the 5 ratings that holding out a fifth needs.")
        users = users[sample_rows(len(users), _SCORED_USERS)]
        return Recall(*collaborative.recalls(ratings, held, users, k), k, len(users), split)

    @cached_property
    def _model(self) -> ItemNeighbours:
        return ItemNeighbours(self._ledger.ratings)

    def _find(self, item: object) -> int:
        ids = self._ledger.items
        codes = places_of(item, ids)
        if not len(codes):
            codes = places_of(item, self._titles)
        if not len(codes) and len(places_of(item, self._unrated)):
            raise ValueError(
                f"Nobody in {self._source} has rated {quote(item)}, so nothing is known to be like it."
            )
        if not len(codes):
            codes = places_of(item, as_spoken(self._titles))
        if len(codes) > 1:
            named = (f"{quote(ids[code])} for {quote(self._titles[code])}" for code in codes[:_CHOICES])
            raise ValueError(
                f"{len(codes):,} items are called {quote(item)}. Name one by its id: {', '.join(named)}."
            )
        if len(codes):
            return int(codes[0])
        raise not_found(self._source, "item", item, self._titles)

    def _reason(self, user: int, pick: Pick) -> str:
        if not len(pick.reasons):
            return f"popular, with {counted(self._model.popularity[pick.item], 'user')}"
        titles = [shortened(title, _LONGEST_TITLE) for title in self._titles.take(pick.reasons)]
        if not self._graded:
            return f"because you chose {' and '.join(titles)}"
        ratings = self._ledger.ratings
        own = ratings.take(slice(*np.searchsorted(ratings.users, [user, user + 1])))
        values = own.values[np.searchsorted(own.items, pick.reasons)]
        rated = (f"{title} at {value:g}" for title, value in zip(titles, values, strict=True))
        return f"because you rated {' and '.join(rated)}"

    def _listed(self, heading: str, items: Any, scores: list[float], reasons: list[str]) -> Recommendations:
        codes = np.array(items, np.int64)
        titles = self._titles.take(codes).to_pylist() if self._titled else None
        return Recommendations(heading, self._ledger.items.take(codes).to_pylist(), titles, scores, reasons)


def recommend(
    ratings: Source,
    *,
    for_user: object = None,
    like: object = None,
    score: str | None = None,
    k: int = 10,
    seed: int = 0,
    **options: Any,
) -> Recommendations | Recall:
    """Ask a `Recommender` one question: items `for_user`, items `like` another, or its own `score`."""
    if sum(question is not None for question in (for_user, like, score)) != 1:
        raise ValueError("Give one of --for USER, --like ITEM and --score random|latest.")
    recommender = Recommender(ratings, **options)
    if score is not None:
        return recommender.score(score, k, seed)
    return recommender.like(like, k) if for_user is None else recommender.for_user(for_user, k)
