"""The collector, for any k: gather candidates in no order, tighten the limit now and then, sort once.

A pool's count and limit travel beside it as plain values, so that they stay in registers.
Invariant: every row seen so far that can be among the k nearest is in the pool.
"""

from typing import Any, NamedTuple

import numpy as np

from nearkin.arrays import NOBODY, Array, Floats, Integers
from nearkin.kernels.compiler import inline, routine
from nearkin.kernels.folds import Fold, distance_of, key_of, loosened
from nearkin.kernels.memory import append, load, load_spaced, prefetch, store
from nearkin.kernels.vectors import (
    ascending,
    bits,
    convert,
    count_bits,
    filled,
    first,
    lane_numbers,
    minimum,
    reinterpret,
    smallest,
    where,
)

ROOM = 96
"""Places past `crowded`: for what one step adds before the pool is looked at, and for whole vectors."""

FEW = 32
"""As many keys as can be sorted in registers."""

_PIVOTS = 16
_RUN = 16
_INFINITE = 0x7FF00000
"""The top 32 bits of infinity."""


class Pool(NamedTuple):
    keys: Floats
    rows: Array

    @classmethod
    def allocate(cls, k: int, *shape: int) -> "Pool":
        size = (*shape, crowded.py_func(k) + ROOM)  # type: ignore[attr-defined]
        return cls(np.empty(size), np.empty(size, np.int32))


class Job(NamedTuple):
    """What is asked of a search, and where the answers go: a line for each query."""

    ceilings: Floats
    distances: Floats
    rows: Integers


@inline
def crowded(k: int) -> int:
    """The count above which a pool must be cut back."""
    return 2 * k + 64


@inline
def is_stuck(count: int, k: int) -> bool:
    """Whether a pool that has just been cut back is still too near crowded."""
    return count > crowded(k) - (k >> 1) - 16


@inline
def next_look(count: int, k: int) -> int:
    """The count at which tightening again is worth its cost."""
    return minimum(count + 4 + (count >> 1), crowded(k))


@inline
def first_limit(fold: Fold, job: Job, query: int) -> float:
    return loosened(key_of(fold, job.ceilings[query]))


@inline
def prefetch_answer(job: Job, query: int) -> None:
    for place in range(0, minimum(job.rows.shape[1] + 7, 64), 8):
        prefetch(job.distances, (query, place))
        prefetch(job.rows, (query, place))


@inline
def tops(keys: Any) -> Any:
    """Floats that are not negative order as their top 32 bits do, and twice as many of those fit a vector."""
    return convert(reinterpret(keys, np.int64) >> 32, np.int32)


@inline
def just_over(top: int) -> float:
    """Above every float with these top bits, by more than any rounding."""
    return np.int64(minimum(top + 2, _INFINITE) << 32).view(np.float64)


@inline
def kth_bound(values: Floats, count: int, k: int) -> float:
    """A value above at least k of the values: just over the least such among a sample, or infinity."""
    if count <= 2 * _PIVOTS:
        sample = where(first(count, _PIVOTS), load(values, max(count - _PIVOTS, 0), _PIVOTS), np.inf)
    else:
        sample = load_spaced(values, 0, count, _PIVOTS)
    pivots = tops(sample)
    above = others = filled(np.int32(0), _PIVOTS)
    for place in range(count):
        is_above = pivots < np.float64(values[place]).view(np.int64) >> 32
        above, others = others, where(is_above, above + 1, above)  # Two chains, so neither waits.
    return just_over(smallest(where(above + others <= count - k, pivots, _INFINITE)))


@inline
def keep(pool: Pool, count: int, limit: float) -> int:
    kept = 0
    for start in range(0, count, 8):
        keys = load(pool.keys, start, 8)
        wanted = bits(keys <= limit) & lowest(count - start)
        append(pool.rows, kept, load(pool.rows, start, 8), wanted)
        kept = append(pool.keys, kept, keys, wanted)
    return kept


@inline
def lowest(count: int) -> int:
    """A word with its lowest `count` bits set, or 32 of them at most."""
    return (1 << minimum(count, 32)) - 1


@inline
def tighten(fold: Fold, pool: Pool, spare: Pool, count: int, k: int, limit: float) -> tuple[int, float]:
    """Lower the limit and drop what lies beyond it. The pool is then well short of crowded."""
    limit = minimum(limit, kth_bound(pool.keys, count, k))
    count = keep(pool, count, limit)
    if is_stuck(count, k):  # Ties, which only the row numbers can settle.
        ordered = _sorted(fold, pool, spare, count)
        for place in range(k):
            pool.keys[place], pool.rows[place] = key_of(fold, ordered.keys[place]), ordered.rows[place]
        count, limit = k, minimum(limit, loosened(pool.keys[k - 1]))
    return count, limit


@inline
def deliver(fold: Fold, pool: Pool, spare: Pool, count: int, job: Job, query: int) -> None:
    """Write a query's answer."""
    k = job.rows.shape[1]
    if k >= FEW or count > FEW or not _delivered_roughly(fold, pool, spare.rows, count, job, query):
        _deliver_exactly(fold, pool, spare, count, job, query)


@inline
def _delivered_roughly(fold: Fold, pool: Pool, order: Array, count: int, job: Job, query: int) -> bool:
    """Sort by the keys' top bits, with each one's place in the lowest five. Say if that left no near tie."""
    tagged = tops(load(pool.keys, 0, FEW)) & -FEW | lane_numbers(FEW)
    store(order, 0, ascending(where(first(count, FEW), tagged, _INFINITE)))
    k, ceiling, is_clear = job.rows.shape[1], job.ceilings[query], True
    for rank in range(minimum(k, count)):
        place = np.uint32(order[rank] & FEW - 1)
        distance = distance_of(fold, pool.keys[place])
        job.distances[query, rank], job.rows[query, rank] = distance, pool.rows[place]
        is_clear &= (order[rank + 1] - order[rank] >= 2 * FEW) & (distance <= ceiling)
    for rank in range(count, k):
        job.distances[query, rank], job.rows[query, rank] = np.inf, NOBODY
    return is_clear


@routine
def _deliver_exactly(fold: Fold, pool: Pool, spare: Pool, count: int, job: Job, query: int) -> None:
    k = job.rows.shape[1]
    if count > max(_RUN, k + (k >> 3)):
        count = keep(pool, count, kth_bound(pool.keys, count, k))
    ordered = _sorted(fold, pool, spare, count)
    for place in range(k):
        found = (place < count) & (ordered.keys[place] <= job.ceilings[query])
        job.distances[query, place] = where(found, ordered.keys[place], np.inf)
        job.rows[query, place] = where(found, np.int64(ordered.rows[place]), NOBODY)


@inline
def _sorted(fold: Fold, pool: Pool, spare: Pool, count: int) -> Pool:
    """Turn keys into distances, and return whichever pool then holds them by (distance, row)."""
    for start in range(0, count, _RUN):
        _sort_run(fold, pool, spare, start, min(count - start, _RUN))
    return spare if count <= _RUN else _merge_runs(spare, pool, count)


@inline
def _sort_run(fold: Fold, source: Pool, target: Pool, start: int, count: int) -> None:
    """Each entry goes to the place given by how many entries come before it."""
    keys = where(first(count, _RUN), load(source.keys, start, _RUN), 1.0)  # Leftovers may be slow subnormals.
    distances, rows = distance_of(fold, keys), load(source.rows, start, _RUN)
    store(source.keys, start, distances)
    for place in range(start, start + count):
        distance, row = source.keys[place], source.rows[place]
        before = (distances < distance) | ((distances == distance) & (rows < row))
        rank = start + count_bits(bits(before) & lowest(count))
        target.keys[rank], target.rows[rank] = distance, row


@routine
def _merge_runs(source: Pool, target: Pool, count: int) -> Pool:
    run = _RUN
    while run < count:
        for start in range(0, count, 2 * run):
            middle, stop = min(start + run, count), min(start + 2 * run, count)
            left, right, place = start, middle, start
            while (left < middle) & (right < stop):
                # As integers, distances keep their order, and a lower row can tip a tie with no branch.
                a, b = (
                    np.float64(source.keys[left]).view(np.int64),
                    np.float64(source.keys[right]).view(np.int64),
                )
                a_row, b_row = np.int64(source.rows[left]), np.int64(source.rows[right])
                from_left = int(a - b + ((a_row - b_row) >> 63)) >> 63
                target.keys[place] = minimum(source.keys[left], source.keys[right])
                target.rows[place] = b_row + ((a_row - b_row) & from_left)
                left, right, place = left - from_left, right + 1 + from_left, place + 1
            rest = left if left < middle else right
            for offset in range(stop - place):
                target.keys[place + offset] = source.keys[rest + offset]
                target.rows[place + offset] = source.rows[rest + offset]
        source, target, run = target, source, 2 * run
    return source
