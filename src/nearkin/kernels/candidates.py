"""A pool whose keys are lower bounds, each with an upper bound. Rows are measured as late as possible."""

from nearkin.arrays import Floats
from nearkin.kernels.compiler import routine
from nearkin.kernels.folds import Fold
from nearkin.kernels.memory import append, load
from nearkin.kernels.points import Points, checked_key, prefetch_row
from nearkin.kernels.pool import Pool, keep, kth_bound, lowest, tighten
from nearkin.kernels.vectors import bits, minimum

_AHEAD_BYTES = 2048


@routine
def narrow(pool: Pool, highs: Floats, count: int, k: int, limit: float) -> tuple[int, float]:
    """k rows lie within the k-th upper bound, so drop those whose lower bound is beyond it."""
    limit, kept = minimum(limit, kth_bound(highs, count, k)), 0
    for start in range(0, count, 8):
        wanted = bits(load(pool.keys, start, 8) <= limit) & lowest(count - start)
        kept = append(highs, kept, load(highs, start, 8), wanted)
    return keep(pool, count, limit), limit


@routine
def settle(
    fold: Fold,
    points: Points,
    query: Floats,
    pool: Pool,
    highs: Floats,
    spare: Pool,
    count: int,
    k: int,
    limit: float,
) -> tuple[int, float]:
    """Make every key exact. The likeliest rows go first, since their keys rule most of the others out."""
    if count > k + 4:
        _measure(fold, points, query, pool, highs, count, kth_bound(pool.keys, count, k), limit)
        count, limit = narrow(pool, highs, count, k, limit)
    _measure(fold, points, query, pool, highs, count, limit, limit)
    count, limit = tighten(fold, pool, spare, count, k, limit)
    for place in range(count):
        highs[place] = pool.keys[place]
    return count, limit


@routine
def _measure(
    fold: Fold,
    points: Points,
    query: Floats,
    pool: Pool,
    highs: Floats,
    count: int,
    cutoff: float,
    limit: float,
) -> None:
    """Measure the rows whose lower bounds are within the cutoff, unless their two bounds already meet."""
    ahead = min(_AHEAD_BYTES // points.raw.shape[1] + 1, count)
    for place in range(-ahead, count):
        if place + ahead < count and pool.keys[place + ahead] <= cutoff:
            prefetch_row(points, pool.rows[place + ahead])
        if place >= 0 and pool.keys[place] <= cutoff and pool.keys[place] < highs[place]:
            pool.keys[place] = highs[place] = checked_key(fold, points, pool.rows[place], query, limit)
