"""Search sparse rows: one query at a time through the rows that share its columns, or many in one pass.

A key is weight(query) + weight(row), less an overlap from each column that they share, where a weight is
the key to the origin. That sum cancels, so it only rules rows out; the rest are measured by the formula.
"""

from typing import Any, NamedTuple

import numpy as np

from nearkin.arrays import Array, Floats, aligned
from nearkin.kernels.compiler import inline, kernel
from nearkin.kernels.folds import SLACK, Fold, Squares, term
from nearkin.kernels.instructions import IN_USE
from nearkin.kernels.memory import load, store
from nearkin.kernels.sparse_pools import Pools, SparseTask, begin, finish, offer
from nearkin.kernels.vectors import absolute, bits, filled, is_a, lowest_bit, multiply_add

SWEEP = IN_USE.register_bytes
"""Pairs whose bounds are checked at once: eight registers of them."""


class Postings(NamedTuple):
    """The rows' entries, ordered by column."""

    columns: Array
    rows: Array
    values: Floats
    weights: Floats
    """For each row; then NaN, which passes no limit, up to a whole SWEEP on any CPU."""


class Spread(NamedTuple):
    """SWEEP queries side by side. `lines` and `values` are zero between uses, and line 0 always is."""

    lines: Array
    """For each column, its line of `values`."""
    values: Floats
    weights: Floats
    overlaps: Floats

    @classmethod
    def allocate(cls, width: int, used: int) -> "Spread":
        values = aligned((used + 1, SWEEP), np.float64)
        values[:] = 0
        return cls(np.zeros(width, np.int32), values, np.empty(SWEEP), np.empty(SWEEP))


@kernel
def search_by_column(
    task: SparseTask, fold: Fold, postings: Postings, pools: Pools, overlaps: Floats
) -> None:
    """`overlaps` has a zero for each weight, and is left so."""
    queries = task.queries
    for query in range(len(task.job.rows)):
        weight = begin(fold, task, query, pools, 0)
        for entry in range(queries.starts[query], queries.starts[query + 1]):
            column, own = queries.columns[entry], queries.values[entry]
            start, stop = _first_from(postings.columns, column), _first_from(postings.columns, column + 1)
            for place in range(np.uint64(start), np.uint64(stop)):
                user = np.uint32(postings.rows[place])
                overlaps[user] = _with_overlap(fold, overlaps[user], own, postings.values[place])
        for start in range(0, len(overlaps), SWEEP):
            weights = load(postings.weights, start, SWEEP) + weight
            hopeful = bits(weights - load(overlaps, start, SWEEP) - _doubt(weights) <= pools.limits[0])
            while hopeful:
                row, hopeful = start + lowest_bit(hopeful), hopeful & (hopeful - 1)
                both = postings.weights[row] + weight
                offer(fold, task, query, pools, 0, row, both - overlaps[row], _doubt(both))
            store(overlaps, start, filled(0.0, SWEEP))
        finish(fold, task, query, pools, 0)


@kernel
def search_by_row(task: SparseTask, fold: Fold, pools: Pools, spread: Spread) -> None:
    queries = task.queries
    for first in range(0, len(task.job.rows), SWEEP):
        size, used = min(SWEEP, len(task.job.rows) - first), 0
        spread.weights[:] = np.nan
        for lane in range(size):
            spread.weights[lane] = begin(fold, task, first + lane, pools, lane)
            for entry in range(queries.starts[first + lane], queries.starts[first + lane + 1]):
                if not spread.lines[queries.columns[entry]]:
                    spread.lines[queries.columns[entry]] = used = used + 1
                spread.values[spread.lines[queries.columns[entry]], lane] = queries.values[entry]
        _pass_over_rows(fold, task, first, pools, spread)
        for lane in range(size):
            finish(fold, task, first + lane, pools, lane)
        for column in queries.columns[queries.starts[first] : queries.starts[first + size]]:
            store(spread.values, (spread.lines[column], 0), filled(0.0, SWEEP))
            spread.lines[column] = 0


@inline
def _pass_over_rows(fold: Fold, task: SparseTask, first: int, pools: Pools, spread: Spread) -> None:
    rows = task.rows
    for row in range(len(rows.starts) - 1):
        weight, overlaps = 0.0, filled(0.0, SWEEP)
        for entry in range(np.uint64(rows.starts[row]), np.uint64(rows.starts[row + 1])):
            own = load(spread.values, (spread.lines[np.uint32(rows.columns[entry])], 0), SWEEP)
            overlaps = _with_overlap(fold, overlaps, own, rows.values[entry])
            weight += term(fold, rows.values[entry])
        weights = load(spread.weights, 0, SWEEP) + weight
        hopeful = bits(weights - overlaps - _doubt(weights) <= load(pools.limits, 0, SWEEP))
        store(spread.overlaps, 0, overlaps)
        while hopeful:
            lane, hopeful = lowest_bit(hopeful), hopeful & (hopeful - 1)
            both = spread.weights[lane] + weight
            offer(fold, task, first + lane, pools, lane, row, both - spread.overlaps[lane], _doubt(both))


@inline
def _with_overlap(fold: Fold, overlaps: Any, own: Any, value: float) -> Any:
    if is_a(fold, Squares):
        return multiply_add(own, 2 * value, overlaps)
    return overlaps + (absolute(own) + abs(value) - absolute(own - value))


@inline
def _doubt(weights: Any) -> Any:
    """No overlap exceeds the two weights together, so this share of them covers all the rounding."""
    return weights * (8 * (SLACK - 1)) + 1e-300


@inline
def _first_from(columns: Array, column: int) -> int:
    low, high = 0, len(columns)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if columns[middle] < column else (low, middle)
    return low
