"""What runs on the workers: searching one shard, and merging the shards' answers.

An answer is a record array with a line for each query, so that Dask can move it as one block.
"""

from typing import Any

import numpy as np

from nearkin.arrays import Array
from nearkin.search.index import Index
from nearkin.search.merge import merge_nearest
from nearkin.search.neighbours import Neighbours
from nearkin.search.own_rows import excluding


def answer_dtype(targets: Array | None) -> np.dtype[Any]:
    carried = [] if targets is None else [("target", targets.dtype)]
    return np.dtype([("distance", np.float64), ("row", np.int64), *carried])


class Shard:
    """An index of consecutive rows, with their targets if they are to vote."""

    def __init__(self, rows: Array, targets: Array | None, first_row: int, options: dict[str, Any]) -> None:
        try:
            self.index = Index(rows, **options)
        except ValueError as error:
            if first_row == 0:
                raise
            raise ValueError(
                f"{error} Rows are counted from row {first_row}, where a shard starts."
            ) from None
        self.targets = targets
        self.first_row = first_row

    def __sizeof__(self) -> int:
        """The rows and an engine, so that the scheduler sees that queries are cheaper to move."""
        return 2 * self.index.data.nbytes


def search(queries: Array, shard: Shard, k: int) -> Array:
    distances, rows = shard.index.query(queries, k)
    answer = np.empty(rows.shape, answer_dtype(shard.targets))
    answer["distance"], answer["row"] = distances, rows + shard.first_row
    if shard.targets is not None:
        answer["target"] = shard.targets[rows]
    return answer


def merge(*answers: Array, k: int) -> Array:
    """The k nearest from the answers of consecutive shards."""
    joined = np.concatenate(answers, axis=1)
    # Among equal distances the columns are in row order, so they can stand in for the row numbers.
    return np.take_along_axis(joined, merge_nearest([(joined["distance"], _columns(joined))], k)[1], axis=1)


def without_own_rows(answer: Array, own_rows: Array, k: int) -> Array:
    """Each query's k nearest other rows, from its k + 1 nearest."""
    # `excluding` works in place, and Dask may still need its inputs.
    kept = excluding(Neighbours(_columns(answer).copy(), answer["row"].copy()), own_rows.ravel())[0]
    return np.take_along_axis(answer, kept.astype(np.intp), axis=1)


def _columns(answer: Array) -> Array:
    return np.broadcast_to(np.arange(answer.shape[1]), answer.shape)
