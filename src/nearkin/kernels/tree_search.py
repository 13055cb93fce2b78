"""Search a KD-tree outwards: from the box around the query's own leaf up to the box that holds everything.

A request is node · 2³² + query: a query, and a node on its way down the tree.
"""

from typing import Any, NamedTuple

import numpy as np

from nearkin.arrays import Array, Floats, Integers, aligned
from nearkin.kernels.boxes import ALL_ALIKE, FAN, Boxes
from nearkin.kernels.compiler import inline, kernel, routine, search_kernel
from nearkin.kernels.folds import Fold, fold_in, fold_in_roughly
from nearkin.kernels.memory import append, load, prefetch, store
from nearkin.kernels.points import Points, padded, prefetch_row, read_row
from nearkin.kernels.pool import (
    Job,
    Pool,
    deliver,
    first_limit,
    just_over,
    kth_bound,
    lowest,
    next_look,
    prefetch_answer,
    tighten,
    tops,
)
from nearkin.kernels.tree_build import DEEPEST, LEAF, Tree
from nearkin.kernels.vectors import (
    ascending,
    bits,
    count_bits,
    filled,
    lowest_bit,
    maximum,
    minimum,
    smallest,
)

TOGETHER = 16
"""Queries that take each step side by side, so that their waits overlap."""
_QUERY = 2**32 - 1


class Workspace(NamedTuple):
    queries: Floats
    homes: Integers
    limits: Floats
    counts: Integers
    pools: Pool
    """These have a line for each query of a group."""
    spare: Pool
    waiting: Integers
    bounds: Floats
    """The stack of parts still to visit, and a key that none of each one's rows is under."""

    @classmethod
    def allocate(cls, k: int, width: int) -> "Workspace":
        size, height = TOGETHER if k <= 64 else 1, FAN * (DEEPEST + 2)
        lines = (
            aligned((size, padded(width)), np.float64),
            np.empty(size, np.int64),
            np.empty(size),
            np.empty(size, np.int64),
        )
        return cls(
            *lines, Pool.allocate(k, size), Pool.allocate(k), np.empty(height, np.int64), np.empty(height)
        )


@kernel
def find_homes(tree: Tree, queries: Points, requests: Integers, space: Workspace) -> None:
    """Take each request down to its leaf."""
    for start in range(0, len(requests), len(space.homes)):
        group = requests[start : start + len(space.homes)]
        _descend(tree.nodes, queries, group, space)
        for member in range(len(group)):
            group[member] = space.homes[member] << 32 | group[member] & _QUERY


@inline
def _descend(nodes: Array, queries: Points, group: Integers, space: Workspace) -> None:
    descending = 0
    for member in range(len(group)):
        read_row(queries, group[member] & _QUERY, space.queries[member])
        space.homes[member] = group[member] >> 32
        descending |= nodes[group[member] >> 32].left
    while descending:
        descending = 0
        for member in range(len(group)):
            node = nodes[np.uint64(space.homes[member])]
            child = node.left + (space.queries[member, np.uint32(maximum(node.axis, 0))] > node.cut)
            space.homes[member] = maximum(space.homes[member], child * (node.left != 0))
            descending |= node.left


@search_kernel
def search(
    fold: Fold,
    tree: Tree,
    boxes: Boxes,
    queries: Points,
    requests: Integers,
    job: Job,
    budget: int,
    space: Workspace,
) -> tuple[int, int]:
    """Answer requests until `budget` leaves are read. Returns how many were answered, and the leaves read."""
    k, size, leaves = job.rows.shape[1], len(space.homes), 0
    for start in range(0, len(requests), size):
        group = requests[start : start + size]
        for request in requests[start + size : start + 2 * size]:
            prefetch_row(queries, request & _QUERY)
            prefetch(job.ceilings, request & _QUERY)
        _descend(tree.nodes, queries, group, space)
        for member in range(len(group)):
            nearby = _nearby_bound(
                fold, tree, tree.nodes[space.homes[member]], space.queries[member], k, space.spare
            )
            space.limits[member] = minimum(nearby, first_limit(fold, job, group[member] & _QUERY))
        for member in range(len(group)):
            prefetch_answer(job, group[member] & _QUERY)
            leaves += _gather(fold, tree, boxes, space, member, k)
        for member in range(len(group)):
            pool = Pool(space.pools.keys[member], space.pools.rows[member])
            deliver(fold, pool, space.spare, space.counts[member], job, group[member] & _QUERY)
        if leaves > budget:
            return start + len(group), leaves
    return len(requests), leaves


@inline
def _nearby_bound(fold: Fold, tree: Tree, home: Any, query: Floats, k: int, spare: Pool) -> float:
    """A first limit, from the rows stored around the query's leaf."""
    count, window = len(tree.rows) - LEAF, (2 * k + LEAF - 1) & -LEAF
    if window > count:
        return np.inf
    start = minimum(maximum((home.start + home.stop - window) >> 1, 0), count - window)
    if window == LEAF:
        store(spare.rows, 0, ascending(tops(_keys(fold, tree.columns, start, query))))
        return just_over(spare.rows[k - 1])
    for place in range(0, window, LEAF):
        store(spare.keys, place, _keys(fold, tree.columns, start + place, query))
    return kth_bound(spare.keys, window, k)


@inline
def _gather(fold: Fold, tree: Tree, boxes: Boxes, space: Workspace, member: int, k: int) -> int:
    """Fill a query's pool, and return how many leaves that took."""
    query, pool = space.queries[member], Pool(space.pools.keys[member], space.pools.rows[member])
    count, look, limit, leaves = 0, 2 * k + 13, space.limits[member], 0
    outer, height = tree.nodes[space.homes[member]].place // FAN, 0
    box, unseen = outer, -1
    while True:
        height = _push_parts(fold, boxes, box, unseen, query, limit, space, height)
        box, unseen = -1, -1
        while height:
            height -= 1
            part = space.waiting[np.uint64(height)]
            if space.bounds[np.uint64(height)] > limit:
                continue
            if part < 0:
                box = ~part
                break
            start, size = part >> 32, part & (ALL_ALIKE - 1)
            size = minimum(size, k) if part & ALL_ALIKE else size  # Rows ascend, and the first k win.
            while True:
                keys = _keys(fold, tree.columns, start, query)
                wanted = bits(keys <= limit) & lowest(size)
                append(pool.rows, count, load(tree.rows, start, LEAF), wanted)
                count, leaves = append(pool.keys, count, keys, wanted), leaves + 1
                if count >= look:
                    count, limit = _tighten(fold, pool, space.spare, count, k, limit)
                    look = next_look(count, k)
                if size <= LEAF:
                    break
                start, size = start + LEAF, size - LEAF
        if box < 0:
            if not outer:
                space.counts[member] = count
                return leaves
            place = boxes.places[np.uint64(outer)]
            box = outer = place // FAN
            unseen = ~(1 << place % FAN)


@routine
def _tighten(fold: Fold, pool: Pool, spare: Pool, count: int, k: int, limit: float) -> tuple[int, float]:
    return tighten(fold, pool, spare, count, k, limit)


@inline
def _push_parts(
    fold: Fold,
    boxes: Boxes,
    box: int,
    unseen: int,
    query: Floats,
    limit: float,
    space: Workspace,
    height: int,
) -> int:
    """Stack the parts that are within the limit and, if there are several, put the nearest on top.

    In no column is a row nearer to the query than its part's box is, so no row has a smaller key.
    """
    bounds = filled(0.0, FAN)
    for column in range(len(boxes.lows[0])):
        below = load(boxes.lows, (box, column, 0), FAN) - query[column]
        above = query[column] - load(boxes.highs, (box, column, 0), FAN)
        bounds = fold_in_roughly(fold, bounds, maximum(maximum(below, above), 0.0))
    wanted = bits(bounds <= limit) & unseen
    if not wanted:
        return height
    last = wanted & -wanted
    if count_bits(wanted) > 3:
        last = bits(bounds == smallest(bounds)) & wanted or last
    parts, slot = load(boxes.parts, box * FAN, FAN), lowest_bit(last)
    append(space.bounds, height, bounds, wanted ^ 1 << slot)
    height = append(space.waiting, height, parts, wanted ^ 1 << slot)
    space.waiting[np.uint64(height)], space.bounds[np.uint64(height)] = (
        boxes.parts[np.uint64(box * FAN + slot)],
        0.0,
    )
    return height + 1


@inline
def _keys(fold: Fold, columns: Floats, start: int, query: Floats) -> Any:
    """Each lane follows the formula for one row, so the keys are exact."""
    keys = filled(0.0, LEAF)
    for column in range(len(columns)):
        keys = fold_in(fold, keys, load(columns, (column, start), LEAF) - query[column])
    return keys
