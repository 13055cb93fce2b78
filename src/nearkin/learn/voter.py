"""Labelled rows placed in a space, ready to vote on other rows at any k."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from nearkin.arrays import Array, Floats, Integers
from nearkin.learn import votes
from nearkin.learn.embedding import Embedding
from nearkin.learn.features import Features
from nearkin.learn.learned import LearnedEmbedding
from nearkin.learn.local_fit import LocalFit, term_table
from nearkin.learn.settings import Settings
from nearkin.learn.sweep import Sweep
from nearkin.search.index import Index

_BLOCK_CELLS = 2**22
"""How many neighbours, tallies or coordinates one block of queries may hold."""

_SOFTENING = 0.5
"""Added to a learned distance before it is inverted, so that one exact match cannot take the whole vote."""


class Neighbours(NamedTuple):
    """A search's result, with a row for each query."""

    points: Array
    """Where the queries lie."""
    distances: Floats
    rows: Integers

    def nearest(self, k: int) -> "Neighbours":
        """Just what a vote among k can use: a kernel takes its bandwidth from the one after."""
        return Neighbours(self.points, self.distances[:, : k + 1], self.rows[:, : k + 1])


@dataclass(frozen=True)
class Poll:
    """Predictions and the neighbours behind them, with a row for each query."""

    values: Array
    """The predicted class codes or numbers."""
    probabilities: Floats | None
    """Each class's share of the vote, or None for numbers."""
    distances: Floats
    rows: Integers
    shares: Floats
    """Each neighbour's share of the vote. A predicted number is the sum of share times target."""

    def support(self, classes: Array) -> Floats:
        """The share of the vote that went to one given class for each query."""
        assert self.probabilities is not None
        return np.sum(
            self.probabilities, axis=1, where=np.arange(self.probabilities.shape[1]) == classes[:, None]
        )


@dataclass(frozen=True)
class Voter:
    """Training rows, their targets and the space that they are searched in."""

    features: Features
    target: Array
    """Class codes from 0, or numbers."""
    embedding: Embedding | LearnedEmbedding
    settings: Settings

    @classmethod
    def textbook(cls, features: Features, target: Array, settings: Settings) -> Self:
        return cls(features, target, Embedding.fit(features, settings.scaling), settings)

    @cached_property
    def index(self) -> Index:
        return Index(self.embedding.apply(self.features), self.settings.metric)

    @cached_property
    def n_classes(self) -> int:
        return int(self.target.max()) + 1 if self.settings.classifies else 0

    def blocks(self, count: int, k: int) -> list[slice]:
        """Slices that cut `count` queries small enough to search and vote on at once."""
        cells = (
            40 * (k + 10) if self._fits_planes else k
        )  # Planes need ten terms of each, several times over.
        size = max(_BLOCK_CELLS // max(cells, self.n_classes, self.index.width), 1)
        return [slice(start, start + size) for start in range(0, count, size)]

    def search(self, features: Features, k: int) -> Neighbours:
        """The neighbours that a vote among k needs, for new rows."""
        points = self.embedding.apply(features)
        k = votes.neighbours_needed(self.settings.weights, k, len(self.target))
        return Neighbours(points, *self.index.query(points, k))

    def search_others(self, rows: Integers, k: int, groups: Integers | None = None) -> Neighbours:
        """The same for some training rows. A row is not its own neighbour, nor is any row of its group."""
        barred = 1 if groups is None else int(np.bincount(groups)[groups[rows]].max())
        k = votes.neighbours_needed(self.settings.weights, k, len(self.target) - barred)
        distances, others = self.index.query_rows(rows, k + barred - 1)
        if groups is not None:
            kept = np.argsort(groups[others] == groups[rows, None], axis=1, kind="stable")[:, :k]
            distances, others = np.take_along_axis(distances, kept, 1), np.take_along_axis(others, kept, 1)
        return Neighbours(self.index.data[rows], distances, others)

    def predictions(self, found: Neighbours, ks: Sequence[int]) -> Iterator[Array]:
        """The predicted classes or numbers for each of the ascending ks."""
        if self.settings.classifies:
            return self._sweep(found).winners(ks, self.n_classes, self.settings.ties)
        if self._fits_planes:
            return self._local_fit(found).readings(ks)
        return self._sweep(found).means(ks)

    def poll(self, found: Neighbours, k: int) -> Poll:
        """The vote among k, in full."""
        found = found.nearest(k)
        sweep, probabilities = self._sweep(found), None
        if self._fits_planes:
            values, shares = self._local_fit(found).poll(k)
        else:
            [values], shares = self.predictions(found, [k]), votes.shares(sweep.weights(k))
        if self.settings.classifies:
            probabilities = votes.shares(next(sweep.tallies([k], self.n_classes)))
        return Poll(values, probabilities, found.distances[:, :k], found.rows[:, :k], shares)

    @property
    def _fits_planes(self) -> bool:
        return isinstance(self.embedding, LearnedEmbedding) and not self.settings.classifies

    def _local_fit(self, found: Neighbours) -> LocalFit:
        assert isinstance(self.embedding, LearnedEmbedding)
        queries = found.points[:, self.embedding.leading]
        return LocalFit.around(queries, found.rows, self._terms, self._sweep(found))

    @cached_property
    def _terms(self) -> Floats:
        assert isinstance(self.embedding, LearnedEmbedding)
        return term_table(self.index.data[:, self.embedding.leading], self.target)

    def _sweep(self, found: Neighbours) -> Sweep:
        softens = isinstance(self.embedding, LearnedEmbedding) and self.settings.weights == "distance"
        distances = found.distances + _SOFTENING if softens else found.distances
        return Sweep(distances, self.target[found.rows], self.settings.weights)
