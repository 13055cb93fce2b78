"""Search sparse rows through the list, for each column, of the rows that use it.

A key is weight(query) + weight(row), less an overlap from each column that they share, where a weight is
the key to the origin. That sum cancels, so it only rules rows out; the rest are measured by the formula.
"""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import Array, Floats, Integers
from nearkin.kernels.compiler import inline, kernel, routine
from nearkin.kernels.folds import SLACK, Fold, Squares, term
from nearkin.kernels.memory import load, store
from nearkin.kernels.pool import Job, Pool, deliver, first_limit, next_look, tighten
from nearkin.kernels.vectors import bits, filled, is_a, lowest_bit

SWEEP = 32
"""Rows whose bounds are checked at once."""
_SURE_SHARE = 1 - 8 * (SLACK - 1)
"""No overlap exceeds the two weights, so taking this share of them covers all the rounding."""
_PAST_THE_END = 2**31 - 1


class Entries(NamedTuple):
    """Rows in CSR form."""

    starts: Integers
    columns: Array
    values: Floats


class Postings(NamedTuple):
    """The same entries, ordered by column."""

    columns: Array
    rows: Array
    values: Floats
    weights: Floats
    """For each row; then NaN, which passes no limit, up to a multiple of SWEEP."""


@kernel
def search(
    postings: Postings, fold: Fold, rows: Entries, queries: Entries, job: Job, pools: Pool, overlaps: Floats
) -> None:
    """`overlaps` has a zero for each weight, and is left so. `pools` has two lines."""
    k, pool, spare = job.rows.shape[1], Pool(pools.keys[0], pools.rows[0]), Pool(pools.keys[1], pools.rows[1])
    for query in range(len(job.rows)):
        weight = _add_overlaps(fold, postings, queries, query, overlaps)
        count, look, limit = 0, k, first_limit(fold, job, query)
        for start in range(0, len(overlaps), SWEEP):
            weights = (load(postings.weights, start, SWEEP) + weight) * _SURE_SHARE - 1e-300
            hopeful = bits(weights - load(overlaps, start, SWEEP) <= limit)
            store(overlaps, start, filled(0.0, SWEEP))
            while hopeful:
                row, hopeful = start + lowest_bit(hopeful), hopeful & (hopeful - 1)
                pool.keys[count], pool.rows[count] = _exact_key(fold, rows, row, queries, query), row
                count += pool.keys[count] <= limit
                if count >= look:
                    count, limit = tighten(fold, pool, spare, count, k, limit)
                    look = next_look(count, k)
        deliver(fold, pool, spare, count, job, query)


@routine
def _add_overlaps(fold: Fold, postings: Postings, queries: Entries, query: int, overlaps: Floats) -> float:
    """Returns the query's weight."""
    weight = 0.0
    for entry in range(queries.starts[query], queries.starts[query + 1]):
        column, own = queries.columns[entry], queries.values[entry]
        weight += term(fold, own)
        start, stop = _first_from(postings.columns, column), _first_from(postings.columns, column + 1)
        for place in range(np.uint64(start), np.uint64(stop)):
            value = postings.values[place]
            overlap = 2 * own * value if is_a(fold, Squares) else abs(own) + abs(value) - abs(own - value)
            overlaps[np.uint32(postings.rows[place])] += overlap
    return weight


@inline
def _first_from(columns: Array, column: int) -> int:
    low, high = 0, len(columns)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if columns[middle] < column else (low, middle)
    return low


@routine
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
