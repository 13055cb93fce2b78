"""Classification and regression over a sharded index. Targets stay on the workers beside their rows."""

from collections.abc import Callable
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from distributed import Client

from nearkin.arrays import Array, Floats
from nearkin.cluster.blocks import as_blocks, computed, current_client, delivered
from nearkin.cluster.index import ShardedIndex
from nearkin.learn import votes
from nearkin.search.checks import check_k

Decision = Callable[[Array, Floats], Array]
"""From the neighbours' targets and weights to a result for each query."""


class _ShardedVote:
    def __init__(
        self,
        X: Any,
        targets: da.Array,
        k: int,
        weights: votes.Weighting = "uniform",
        temperature: float = votes.TEMPERATURE,
        **options: Any,
    ) -> None:
        self.index = ShardedIndex(X, targets=targets, **options)
        self.k = check_k(k, len(self.index))
        self.weights = weights
        self.temperature = temperature

    def _vote(self, Q: Any, decide: Decision, dtype: Any, columns: int | None = None) -> Any:
        needed = votes.neighbours_needed(self.weights, self.k, len(self.index) - (Q is None))
        found = self.index._neighbours(Q, needed)
        weigh = partial(votes.weigh, k=self.k, weighting=self.weights, temperature=self.temperature)
        shape = {"drop_axis": 1} if columns is None else {"chunks": (found.chunks[0], (columns,))}
        meta = np.empty((0,) if columns is None else (0, 0), dtype)
        return delivered(found.map_blocks(_decided, weigh, decide, meta=meta, **shape), Q, self.index.client)


class ShardedClassifier(_ShardedVote):
    """Classify by the vote of the k nearest rows of a `ShardedIndex`, as `KNeighborsClassifier` would.

    Local queries give NumPy arrays. Dask collections give Dask arrays, and so does Q=None, which
    predicts each training row from the others.

    Parameters
    ----------
    X, y : Dask collections
        The training rows and their labels.
    k, ties, weights, temperature
        The vote, as for `KNeighborsClassifier`. Other keywords go to `ShardedIndex`.

    Attributes
    ----------
    classes : array
        The labels, in ascending order.
    """

    def __init__(
        self, X: Any, y: Any, k: int = 5, *, ties: str = "first", client: Client | None = None, **options: Any
    ) -> None:
        client = client or current_client()
        labels = as_blocks(y, client)
        distinct = client.gather([client.submit(_classes, block) for block in computed(labels, client)])
        self.classes = votes.distinct(np.concatenate(distinct))
        self.ties = ties
        codes = labels.map_blocks(partial(np.searchsorted, self.classes), meta=np.empty(0, np.int64))
        super().__init__(X, codes, k, client=client, **options)

    def predict(self, Q: Any) -> Any:
        """The winning class for each query."""
        return self._vote(Q, partial(_winners, self.classes, self.ties), self.classes.dtype)

    def predict_proba(self, Q: Any) -> Any:
        """Each class's share of the vote, in the order of `classes`."""
        return self._vote(Q, partial(_shares, len(self.classes)), np.float64, len(self.classes))


class ShardedRegressor(_ShardedVote):
    """Predict numbers, with the `statistic` of `KNeighborsRegressor`. It is used like `ShardedClassifier`."""

    def __init__(
        self,
        X: Any,
        y: Any,
        k: int = 5,
        *,
        statistic: str | float = "mean",
        client: Client | None = None,
        **options: Any,
    ) -> None:
        client = client or current_client()
        self.statistic = statistic
        numbers = as_blocks(y, client).map_blocks(votes.checked_numbers, "y", meta=np.empty(0))
        super().__init__(X, numbers, k, client=client, **options)

    def predict(self, Q: Any) -> Any:
        """The statistic of each query's neighbours."""
        return self._vote(Q, partial(votes.summarise, statistic=self.statistic), np.float64)


def _classes(labels: Array) -> Array:
    if labels.dtype.kind == "f" and (labels % 1 > 0).any():
        raise ValueError("y is continuous. A classifier needs classes; try ShardedRegressor.")
    return votes.distinct(labels)


def _decided(found: Array, weigh: Callable[[Floats], Floats], decide: Decision) -> Array:
    weights = weigh(found["distance"])
    return decide(found["target"][:, : weights.shape[1]], weights)


def _winners(classes: Array, ties: str, codes: Array, weights: Floats) -> Array:
    return classes[votes.winners(votes.tally(codes, weights, len(classes)), codes, ties)]


def _shares(n_classes: int, codes: Array, weights: Floats) -> Floats:
    return votes.shares(votes.tally(codes, weights, n_classes))
