"""An index whose rows are spread over the workers of a Dask cluster."""

from itertools import accumulate, cycle
from math import ceil
from typing import Any

import dask
import dask.array as da
import numpy as np
from distributed import Client, Future, wait

from nearkin.cluster import shard
from nearkin.cluster.blocks import (
    as_blocks,
    as_row_blocks,
    computed,
    current_client,
    delivered,
    divided,
    measured,
)
from nearkin.columns import check_column_order, column_labels
from nearkin.search.checks import check_k

Shards = dict[Future, int]
"""One copy of the index: its shards in row order, each with its number of rows."""

_SMALL_SHARD_BYTES = 2**26
_LARGEST_SHARD_BYTES = 2**29
_ANSWER_CELLS = 2**20
_MERGED_AT_ONCE = 8


class ShardedIndex:
    """Exact search over rows that are spread across a Dask cluster, with the same answers as `Index`.

    Each shard is indexed once and stays on its worker. Dask rebuilds the shards of a worker that dies.
    Where there are fewer shards than workers, the others hold copies and take a share of the queries.

    Parameters
    ----------
    X : Dask array or data frame
        The rows. A NumPy array is sent to the cluster.
    metric : str or callable
        As for `Index`, with the metric's own parameters as further keywords. Not "precomputed".
    targets : Dask array or series
        A value for each row, which stays beside it. The classifier and regressor vote with these.
    shard_rows : int or tuple of int
        The rows in each shard. By default shards are equal, and hold up to 512 MB.
    client : distributed.Client
        The current client by default.
    """

    def __init__(
        self,
        X: Any,
        metric: Any = "euclidean",
        *,
        targets: Any = None,
        shard_rows: int | tuple[int, ...] | None = None,
        client: Client | None = None,
        **metric_params: Any,
    ) -> None:
        if metric == "precomputed":
            raise ValueError("A sharded index needs the rows themselves, not precomputed distances.")
        if shard_rows is not None and not isinstance(shard_rows, tuple) and shard_rows < 1:
            raise ValueError(f"shard_rows must be at least 1, not {shard_rows}.")
        self.client = client or current_client()
        self._columns = column_labels(X)
        self._rows = measured(as_row_blocks(X, "X", self.client))
        if 0 in self._rows.shape:
            raise ValueError(f"X is empty: its shape is {self._rows.shape}.")
        targets = None if targets is None else measured(as_blocks(targets, self.client))
        if targets is not None and targets.shape != (len(self),):
            raise ValueError(f"y must have one target for each of the {len(self)} rows, not {targets.shape}.")
        self._dtype = shard.answer_dtype(targets)
        self._copies = self._build(shard_rows, targets, {"metric": metric, **metric_params})

    def __len__(self) -> int:
        return self._rows.shape[0]

    @property
    def width(self) -> int:
        """The number of columns."""
        return self._rows.shape[1]

    def query(self, Q: Any = None, k: int = 1) -> tuple[Any, Any]:
        """The distances and row numbers of each query's k nearest rows, ordered by distance and then row.

        Local queries give NumPy arrays. A Dask collection gives Dask arrays, which the cluster fills in the
        background. So does Q=None, which queries the indexed rows and leaves each out of its own neighbours.
        """
        found = delivered(self._neighbours(Q, k), Q, self.client)
        return found["distance"].copy(), found["row"].copy()

    def _neighbours(self, Q: Any, k: int) -> da.Array:
        """The result of `query` as one lazy array of records: "distance", "row" and any "target"."""
        if Q is None:
            k = check_k(k, len(self) - 1, excluding_self=True)
            found = self._search(self._rows, k + 1)
            numbers = da.arange(len(self), chunks=found.chunks[:1])[:, None]
            return self._mapped(shard.without_own_rows, found, numbers, k=k)
        k = check_k(k, len(self))
        check_column_order(column_labels(Q), self._columns)
        return self._search(as_row_blocks(Q, "Q", self.client, self.width), k)

    def _build(self, shard_rows: Any, targets: da.Array | None, options: dict[str, Any]) -> list[Shards]:
        """Index the shards, dealt out to the workers in turn, as many times over as there are workers for."""
        threads = self.client.nthreads()
        count = _shard_count(self._rows.nbytes, max(len(threads), 1))
        rows = self._rows.rechunk({0: shard_rows or ceil(len(self) / count)})
        sizes = rows.chunks[0]
        blocks = computed(rows, self.client)
        columns = [None] * len(sizes) if targets is None else computed(targets.rechunk((sizes,)), self.client)
        starts = list(accumulate(sizes, initial=0))
        homes = cycle(threads.items() or [(None, None)])

        def build(number: int) -> Future:
            home, n_jobs = next(homes)
            arguments = blocks[number], columns[number], starts[number], {"n_jobs": n_jobs, **options}
            placed = {"workers": home, "allow_other_workers": home is not None}
            return self.client.submit(shard.Shard, *arguments, pure=False, **placed)

        filled = [number for number, size in enumerate(sizes) if size]
        copies = [{build(at): sizes[at] for at in filled} for _ in range(max(len(threads) // len(filled), 1))]
        for future in wait([future for shards in copies for future in shards]).done:
            if future.status == "error":
                raise future.exception()
        return copies

    def _search(self, queries: da.Array, k: int) -> da.Array:
        """Share the queries out among the copies."""
        if max(queries.chunks[0]) * k > _ANSWER_CELLS:
            queries = queries.rechunk({0: max(_ANSWER_CELLS // k, 1)})
        homes = self.client.who_has([future for shards in self._copies for future in shards])
        shares = zip(divided(queries, len(self._copies)), self._copies, strict=False)
        return da.concatenate([self._search_shards(share, shards, homes, k) for share, shards in shares])

    def _search_shards(self, queries: da.Array, shards: Shards, homes: dict[str, Any], k: int) -> da.Array:
        """Send every block of queries to every shard, and merge the answers a few at a time."""
        answers = []
        for future, size in shards.items():
            # Dask fuses tasks unless an annotation of our own differs, and a fused task needs every shard.
            with dask.annotate(shard=future.key, workers=homes.get(future.key), allow_other_workers=True):
                answers.append(self._mapped(shard.search, queries, future, k=min(k, size)))
        while len(answers) > 1:
            groups = [answers[at : at + _MERGED_AT_ONCE] for at in range(0, len(answers), _MERGED_AT_ONCE)]
            widths = [min(k, sum(each.shape[1] for each in group)) for group in groups]
            answers = [
                self._mapped(shard.merge, *g, k=width) for g, width in zip(groups, widths, strict=True)
            ]
        return answers[0]

    def _mapped(self, function: Any, first: da.Array, *others: Any, k: int) -> da.Array:
        chunks = first.chunks[0], (k,)
        return da.map_blocks(function, first, *others, k=k, chunks=chunks, meta=np.empty((0, 0), self._dtype))


def _shard_count(size: int, workers: int) -> int:
    """A number of shards that keeps every worker equally busy.

    Halving a shard may not halve the time to search it, so small ones are copied, not cut further.
    """
    enough = ceil(size / _SMALL_SHARD_BYTES)
    if enough <= workers:
        return next(count for count in range(enough, workers + 1) if workers % count == 0)
    return workers * ceil(size / (workers * _LARGEST_SHARD_BYTES))
