"""Candidates among sparse rows, for several queries at once. Each is measured as late as possible."""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import Array, Floats, Integers
from nearkin.kernels.candidates import narrow
from nearkin.kernels.compiler import inline, routine
from nearkin.kernels.folds import Fold, term
from nearkin.kernels.pool import Job, Pool, deliver, first_limit, is_stuck, next_look, tighten

_PAST_THE_END = 2**31 - 1


class Entries(NamedTuple):
    """Rows in CSR form."""

    starts: Integers
    columns: Array
    values: Floats


class SparseTask(NamedTuple):
    rows: Entries
    queries: Entries
    job: Job


class Pools(NamedTuple):
    """All but `spare` have a line for each query in hand: its lane."""

    lows: Pool
    highs: Floats
    counts: Integers
    looks: Integers
    limits: Floats
    spare: Pool

    @classmethod
    def allocate(cls, k: int, size: int) -> "Pools":
        lows, (counts, looks) = Pool.allocate(k, size), np.empty((2, size), np.int64)
        return cls(lows, np.empty_like(lows.keys), counts, looks, np.zeros(size), Pool.allocate(k))


@inline
def begin(fold: Fold, task: SparseTask, query: int, pools: Pools, lane: int) -> float:
    """Empty the lane's pool, and return the query's weight."""
    pools.counts[lane], pools.looks[lane], weight = 0, task.job.rows.shape[1], 0.0
    pools.limits[lane] = first_limit(fold, task.job, query)
    for value in task.queries.values[task.queries.starts[query] : task.queries.starts[query + 1]]:
        weight += term(fold, value)
    return weight


@routine
def offer(
    fold: Fold, task: SparseTask, query: int, pools: Pools, lane: int, row: int, key: float, doubt: float
) -> None:
    pool, highs = Pool(pools.lows.keys[lane], pools.lows.rows[lane]), pools.highs[lane]
    k, count, limit = task.job.rows.shape[1], pools.counts[lane], pools.limits[lane]
    pool.keys[count], highs[count], pool.rows[count], count = key - doubt, key + doubt, row, count + 1
    if count >= pools.looks[lane]:
        count, limit = narrow(pool, highs, count, k, limit)
        if is_stuck(count, k):
            _measure(fold, task, query, pool, highs, count)
            count, limit = tighten(fold, pool, pools.spare, count, k, limit)
            for place in range(count):
                highs[place] = pool.keys[place]
        pools.looks[lane] = next_look(count, k)
    pools.counts[lane], pools.limits[lane] = count, limit


@inline
def finish(fold: Fold, task: SparseTask, query: int, pools: Pools, lane: int) -> None:
    pool, highs = Pool(pools.lows.keys[lane], pools.lows.rows[lane]), pools.highs[lane]
    count, _ = narrow(pool, highs, pools.counts[lane], task.job.rows.shape[1], pools.limits[lane])
    _measure(fold, task, query, pool, highs, count)
    deliver(fold, pool, pools.spare, count, task.job, query)


@routine
def _measure(fold: Fold, task: SparseTask, query: int, pool: Pool, highs: Floats, count: int) -> None:
    for place in range(count):
        if pool.keys[place] < highs[place]:
            pool.keys[place] = _exact_key(fold, task.rows, pool.rows[place], task.queries, query)


@inline
def _exact_key(fold: Fold, rows: Entries, row: int, queries: Entries, query: int) -> float:
    """The formula over the columns that either side uses; the others add exactly nothing."""
    a, a_stop = rows.starts[row], rows.starts[row + 1]
    b, b_stop = queries.starts[query], queries.starts[query + 1]
    key = 0.0
    while (a < a_stop) | (b < b_stop):
        a_column = rows.columns[a] if a < a_stop else _PAST_THE_END
        b_column = queries.columns[b] if b < b_stop else _PAST_THE_END
        in_a, in_b = a_column <= b_column, b_column <= a_column
        key += term(fold, (rows.values[a] if in_a else 0.0) - (queries.values[b] if in_b else 0.0))
        a, b = a + in_a, b + in_b
    return key
