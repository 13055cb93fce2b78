"""What classifiers and regressors share: learning rows with targets, and weighing each query's voters."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import MultiOutputMixin
from sklearn.utils import check_array, check_consistent_length

from nearkin.arrays import Array, Flags, Floats, Integers
from nearkin.estimators.base import Data, IndexedEstimator
from nearkin.estimators.neighbors import KNearest, WithinRadius
from nearkin.estimators.targets import Targets
from nearkin.learn import votes
from nearkin.search.checks import as_table, check_k
from nearkin.search.neighbours import Neighbours, widening
from nearkin.search.ragged import Ragged
from nearkin.search.threads import spans

_BLOCK_CELLS = 1 << 16
_EVERY_QUERY = slice(None)
_NO_QUERIES = np.empty(0, np.int64)


class Ballot(NamedTuple):
    """Some queries with the same number of voters, and a row of those voters and their weights for each."""

    queries: slice | Integers
    rows: Integers
    weights: Floats


class Poll(NamedTuple):
    """The voters of all the queries."""

    size: int
    ballots: Iterable[Ballot]
    outliers: Integers
    """The queries that have no voter."""


@dataclass(eq=False, repr=False, kw_only=True)
class Voting(MultiOutputMixin, IndexedEstimator):
    """An estimator whose neighbours vote. One subclass says who they are, another what they vote on."""

    weights: votes.Weighting | None = "uniform"
    temperature: float = votes.TEMPERATURE

    def fit(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:  # type: ignore[override]
        """Index a copy of the rows of X. `y` has a target for each row, or a column for each output.

        `sample_weight` multiplies each row's vote. A row with weight zero gives up its place in a vote.
        """
        rows, y = self._validate_training(X, y, multi_output=True)
        weights = checked_weights(sample_weight, y)
        if not weights.any():
            raise ValueError("Every sample weight is zero, so there is nothing to learn from.")
        targets = self._first_targets(_dense(y), weights)
        self._build_index(rows)
        self._adopt(targets)
        return self

    def partial_fit(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Add rows, without rebuilding the index. The result is that of one `fit` on all the rows so far."""
        if not self.__sklearn_is_fitted__():
            return self.fit(X, y, sample_weight)
        return self._add(X, y, sample_weight, self._targets)

    def _add(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None, targets: Targets[Any]) -> Self:
        """Add the rows to the index and y to `targets`, or change nothing."""
        rows, y = self._queries(X), np.asarray(_dense(y))
        if rows is None or y.shape[:1] != rows.shape[:1]:
            raise ValueError("partial_fit needs one target in y for each row of X.")
        weights, before = checked_weights(sample_weight, y), self._targets
        # Targets go first, so that a prediction on another thread never finds a row that has none.
        self._adopt(targets.extended(y, weights))
        try:
            added = self._index.add(rows)
        except BaseException:
            self._adopt(before)
            raise
        self.n_samples_fit_ += len(added)
        return self

    def _first_targets(self, y: Array, sample_weights: Floats) -> Targets[Any]:
        raise NotImplementedError

    def _poll(self, X: Data | None) -> Poll:
        raise NotImplementedError

    def _adopt(self, targets: Targets[Any]) -> None:
        self._targets = targets

    @property
    def _weighting(self) -> votes.Weighting:
        return "uniform" if self.weights is None else self.weights

    def _ballot(self, queries: slice | Integers, distances: Floats, rows: Integers) -> Ballot:
        weights = votes.weigh(distances, rows.shape[1], self._weighting, self.temperature)
        if self._targets.weighted:
            weights = weights * self._targets.sample_weights.at(rows)
        return Ballot(queries, rows, weights)

    def _blocks(self, size: int, voters: int) -> list[slice]:
        """Runs of queries whose weights and tallies stay in the cache."""
        return spans(size, _BLOCK_CELLS // max(voters, self._targets.tally_width))


@dataclass(eq=False, repr=False)
class KNearestVoting(Voting, KNearest):
    """The k nearest rows vote."""

    def _poll(self, X: Data | None) -> Poll:
        queries = self._queries(X)
        room = self._room(queries)
        if self._targets.weightless and self._k > room:
            raise ValueError(f"k={self._k} is too large: only {room} rows have any sample weight.")
        k = check_k(self._k, room, excluding_self=X is None)
        distances, rows = self._voters(queries, votes.neighbours_needed(self._weighting, k, room))
        # A function may look across all the queries, and for one query blocks cost as much as the vote.
        if callable(self._weighting) or len(rows) == 1:
            return Poll(len(rows), [self._ballot(_EVERY_QUERY, distances, rows[:, :k])], _NO_QUERIES)
        blocks = self._blocks(len(rows), k)
        return Poll(len(rows), (self._ballot(at, distances[at], rows[at, :k]) for at in blocks), _NO_QUERIES)

    def _room(self, queries: Data | None) -> int:
        """The most voters that a query can have."""
        return len(self._index) - self._targets.weightless - (queries is None)

    def _voters(self, queries: Data | None, k: int) -> Neighbours:
        """The k nearest of the rows that have any weight."""
        if not self._targets.weightless:
            return self._index.query(queries, k)
        table = None if queries is None else as_table(queries, "X")
        found = Neighbours.allocate(len(self._index) if table is None else table.shape[0], k)

        def attempt(lines: Integers, fetch: int) -> Flags:
            near = (
                self._index.query_rows(lines, fetch)
                if table is None
                else self._index.query(table[lines], fetch)
            )
            weightless = self._targets.sample_weights.at(near.rows) == 0
            voters = np.arange(len(lines))[:, None], weightless.argsort(axis=1, kind="stable")[:, :k]
            found.put(lines, near.take(voters))
            return ~weightless[voters][:, -1]

        widening(attempt, len(found.rows), k, len(self._index) - (table is None))
        return found


@dataclass(eq=False, repr=False)
class RadiusVoting(Voting, WithinRadius):
    """The rows within the radius vote, and the radius is a kernel's bandwidth."""

    def _poll(self, X: Data | None) -> Poll:
        distances, rows = self._voters(X)

        def ballots() -> Iterator[Ballot]:
            for queries, places in votes.by_size(rows.offsets):
                for at in self._blocks(*places.shape):
                    bandwidths = np.full(len(queries[at]), self.radius)
                    reaches = np.column_stack([distances.values[places[at]], bandwidths])
                    yield self._ballot(queries[at], reaches, rows.values[places[at]])

        return Poll(len(rows), ballots(), np.flatnonzero(rows.lengths == 0))

    def _voters(self, X: Data | None) -> tuple[Ragged, Ragged]:
        """The rows within the radius that have any weight."""
        distances, rows = self._within(X, self.radius)
        if not self._targets.weightless:
            return distances, rows
        kept = np.flatnonzero(self._targets.sample_weights.at(rows.values))
        offsets = np.searchsorted(kept, rows.offsets)
        return Ragged(distances.values[kept], offsets), Ragged(rows.values[kept], offsets)


def checked_weights(sample_weight: ArrayLike | None, y: Array) -> Floats:
    """One finite weight from zero up for each row of y."""
    if sample_weight is None:
        return np.ones(y.shape[0])
    if isinstance(sample_weight, Real):
        sample_weight = np.full(y.shape[0], sample_weight)
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, ensure_non_negative=True, input_name="sample_weight"
    )
    if weights.ndim != 1:
        raise ValueError(f"sample_weight must have one number for each row, not shape {weights.shape}.")
    check_consistent_length(weights, y)
    return votes.checked_numbers(weights, "sample_weight")


def _dense(y: Any) -> Any:
    return y.toarray() if issparse(y) else y
