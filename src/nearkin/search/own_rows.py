"""Queries that are indexed rows themselves: each is left out, or kept in, by its number."""

from collections.abc import Callable

import numpy as np

from nearkin.arrays import Flags, Floats, Integers
from nearkin.search.merge import merge_nearest
from nearkin.search.neighbours import Neighbours
from nearkin.search.threads import spans


def excluding(found: Neighbours, own: Integers) -> Neighbours:
    """Drop one place from each line: the query's own or, where copies crowded it out, the last."""
    k, others = found.rows.shape[1] - 1, found.take(np.s_[:, 1:])
    for unusual in _in_parts(found.rows[:, 0] != own, k):
        lines = found.take(unusual)
        kept = lines.rows != own[unusual, None]
        kept[kept.all(axis=1), -1] = False
        others.put(unusual, Neighbours(lines.distances[kept].reshape(-1, k), lines.rows[kept].reshape(-1, k)))
    return others


def including(found: Neighbours, own: Integers, own_distances: Callable[[Integers], Floats]) -> Neighbours:
    """Give the last place to each query that is not among its own neighbours."""
    k = found.rows.shape[1]
    for unusual in _in_parts(found.rows[:, 0] != own, k):
        missing = unusual[(found.rows[unusual] != own[unusual, None]).all(axis=1)]
        selves = own_distances(missing)[:, None], own[missing, None]
        found.put(missing, merge_nearest([found.take(np.s_[missing, :-1]), selves], k))
    return found


def _in_parts(chosen: Flags, k: int) -> list[Integers]:
    lines = np.flatnonzero(chosen)
    return [lines[span] for span in spans(len(lines), 2**18 // k)]
