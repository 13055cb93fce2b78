"""Queries that are indexed rows themselves: each is left out, or kept in, by its number."""

from collections.abc import Callable

import numpy as np

from nearkin.arrays import Floats, Integers
from nearkin.search.merge import merge_nearest
from nearkin.search.neighbours import Neighbours


def excluding(found: Neighbours, own: Integers) -> Neighbours:
    """Drop one place from each line: the query's own or, where copies crowded it out, the last."""
    k = found.rows.shape[1] - 1
    others = Neighbours(found.distances[:, 1:].copy(), found.rows[:, 1:].copy())
    if len(unusual := np.flatnonzero(found.rows[:, 0] != own)):
        lines = found.take(unusual)
        kept = lines.rows != own[unusual, None]
        kept[kept.all(axis=1), -1] = False
        others.put(unusual, Neighbours(lines.distances[kept].reshape(-1, k), lines.rows[kept].reshape(-1, k)))
    return others


def including(found: Neighbours, own: Integers, own_distances: Callable[[Integers], Floats]) -> Neighbours:
    """Give the last place to each query that is not among its own neighbours."""
    if len(missing := np.flatnonzero((found.rows != own[:, None]).all(axis=1))):
        selves = own_distances(missing)[:, None], own[missing, None]
        found.put(missing, merge_nearest([found.take(np.s_[missing, :-1]), selves], found.rows.shape[1]))
    return found
