"""What every search returns, and the one thing that every searcher does."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from nearkin.arrays import NOBODY as NOBODY
from nearkin.arrays import Flags, Floats, Integers, empty
from nearkin.search import threads

Rows = Any
"""A two-dimensional NumPy array, or a SciPy CSR array."""

BLOCK_BYTES = 16 * 2**20
"""The size of a temporary array. A search holds a handful of them at a time."""


class Neighbours(NamedTuple):
    """One line for each query, ordered by (distance, row)."""

    distances: Floats
    rows: Integers

    @classmethod
    def allocate(cls, queries: int, k: int) -> "Neighbours":
        return cls(empty((queries, k), np.float64), empty((queries, k), np.int64))

    def take(self, places: Any) -> "Neighbours":
        return Neighbours(self.distances[places], self.rows[places])

    def put(self, places: Any, found: "Neighbours") -> None:
        self.distances[places] = found.distances
        self.rows[places] = found.rows

    def fill(self, found: "Neighbours", n_jobs: int | None) -> None:
        """Copy on every thread: the first touch of new memory can cost a third as much as the search."""
        lines = threads.spans(len(self.rows), 2**18 // self.rows.shape[1])
        threads.run(lambda span: self.put(span, found.take(span)), lines, n_jobs)

    def without(self, unwanted: Flags) -> "Neighbours":
        """Empty some places, leaving the others where they are."""
        return Neighbours(np.where(unwanted, np.inf, self.distances), np.where(unwanted, NOBODY, self.rows))

    def shifted(self, first: int) -> "Neighbours":
        """Add `first` to every row number, in place."""
        if first:
            np.add(self.rows, first, out=self.rows, where=self.rows != NOBODY)
        return self

    def renumbered(self, numbers: Integers) -> "Neighbours":
        """Turn row i into `numbers[i]`. The order holds if the numbers ascend."""
        rows = np.where(self.rows == NOBODY, NOBODY, numbers.take(self.rows, mode="clip"))
        return Neighbours(self.distances, rows)


class Searcher(ABC):
    @abstractmethod
    def nearest(self, queries: Rows, k: int, ceilings: Floats) -> Neighbours:
        """The k nearest rows no farther than each query's ceiling. Places left over hold NOBODY."""

    def prepare(self) -> None:  # noqa: B027 (most searchers have nothing to build)
        """Build whatever a long run of queries would, and put it among the derived arrays."""


def in_blocks(
    search: Callable[[slice], Neighbours], queries: int, k: int, size: int, n_jobs: int | None
) -> Neighbours:
    """Gather the answers to `size` queries at a time."""
    if 0 < queries <= size:
        return search(slice(0, queries))
    found = Neighbours.allocate(queries, k)
    for span in threads.spans(queries, size):
        found.take(span).fill(search(span), n_jobs)
    return found


def widening(attempt: Callable[[Integers, int], Flags], queries: int, fetch: int, most: int) -> None:
    """Repeat `attempt(queries, fetch)`, fetching more rows each time, until it has settled every query.

    `attempt` keeps its own answers and says which are final. Fetching `most` rows settles anything.
    """
    waiting = np.arange(queries)
    while len(waiting):
        fetch = min(fetch, most)
        blocks = threads.spans(len(waiting), BLOCK_BYTES // (16 * fetch))
        settled = np.concatenate([attempt(waiting[span], fetch) for span in blocks])
        waiting = waiting[~settled & (fetch < most)]
        fetch *= 4
