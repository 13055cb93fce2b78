"""Which columns bring each neighbour near to a row, and which keep it away."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from nearkin.arrays import Floats, Integers
from nearkin.learn.embedding import Embedding, fractions, gap_sizes
from nearkin.learn.features import Features
from nearkin.learn.learned import LearnedEmbedding
from nearkin.search.index import Index
from nearkin.search.neighbours import Neighbours

_USUAL_ROWS = 500


@dataclass(frozen=True)
class Space:
    """Rows, and how the distance to them is measured."""

    features: Features
    embedding: Embedding | LearnedEmbedding
    metric: str

    @cached_property
    def index(self) -> Index:
        """For a query or two, which would never repay building a tree or loading compiled code."""
        return Index(self.embedding.apply(self.features), self.metric, engine="numpy")

    def nearest(self, query: Features, k: int) -> Neighbours:
        return self.index.query(self.embedding.apply(query), k)

    def amounts(self, query: Features, rows: Integers) -> Floats:
        """What each column adds to the distance from one query to each of these rows."""
        others = self.features.take(rows)
        sizes = gap_sizes(self.embedding.apply(query), self.embedding.apply(others), self.metric)
        return self.embedding.parts(query, others, self.metric) * sizes.sum(axis=1, keepdims=True)


class Contrast(NamedTuple):
    """A row of shares for each neighbour, with one for each column. Each row adds up to one, or to zero."""

    near: Floats
    """Shares of what the neighbour gains on a usual row. Agreeing where all rows agree gains nothing."""
    far: Floats
    """Shares of the distance that is left."""

    @classmethod
    def measure(cls, space: Space, query: Features, neighbours: Integers) -> Self:
        usual = space.amounts(query, sample_rows(len(space.features), _USUAL_ROWS)).mean(axis=0)
        amounts = space.amounts(query, neighbours)
        return cls(fractions(np.maximum(usual - amounts, 0)), fractions(amounts))


def sample_rows(count: int, most: int) -> Integers:
    """All the row numbers, or the same random `most` of them every time."""
    return np.sort(np.random.default_rng(0).choice(count, min(count, most), replace=False))
