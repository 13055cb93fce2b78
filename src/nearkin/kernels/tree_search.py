"""Search a KD-tree: the nearer child first, and the farther only if its bound is within the limit."""

from typing import Any, NamedTuple

import numpy as np

from nearkin.arrays import Array, Floats
from nearkin.kernels.compiler import inline, kernel, search_kernel
from nearkin.kernels.folds import Fold, Largest, fold_in, term
from nearkin.kernels.memory import append, load
from nearkin.kernels.points import Points, padded, read_row
from nearkin.kernels.pool import Job, Pool, deliver, first_limit, lowest, next_look, tighten
from nearkin.kernels.tree_build import COPIES, DEEPEST, LEAF, Tree
from nearkin.kernels.vectors import bits, filled, is_a, maximum, where

TOGETHER = 8
"""Queries that descend side by side, so that their waits for memory overlap."""


class Workspace(NamedTuple):
    pool: Pool
    spare: Pool
    query: Floats
    waiting: Array
    """The nodes still to visit."""
    bounds: Floats

    @classmethod
    def allocate(cls, k: int, width: int) -> "Workspace":
        stack = np.empty(DEEPEST + 2, np.int64), np.empty(DEEPEST + 2)
        return cls(Pool.allocate(k), Pool.allocate(k), np.empty(padded(width)), *stack)


@kernel
def find_homes(tree: Tree, queries: Points, homes: Array, buffers: Floats, nodes: Array) -> None:
    """For each query, the first position of the leaf that it falls in."""
    for start in range(0, len(homes), TOGETHER):
        size = min(TOGETHER, len(homes) - start)
        for member in range(size):
            read_row(queries, start + member, buffers[member])
            nodes[member] = 0
        descending = 1
        while descending:
            descending = 0
            for member in range(size):
                node = tree.nodes[nodes[member]]
                child = node.left + (buffers[member, maximum(node.axis, 0)] > node.left_high)
                nodes[member] = where(node.left != 0, child, nodes[member])
                descending |= node.left
        for member in range(size):
            homes[start + member] = tree.nodes[nodes[member]].start


@search_kernel
def search(
    fold: Fold, tree: Tree, queries: Points, order: Array, job: Job, budget: int, space: Workspace
) -> int:
    """Answer the queries listed in `order` until `budget` leaves are read, and return how many that was."""
    k = job.rows.shape[1]
    for answered in range(len(order)):
        if budget < 0:
            return answered
        query = order[answered]
        read_row(queries, query, space.query)
        count, look, limit = 0, k, first_limit(fold, job, query)
        space.waiting[0], space.bounds[0], height = 0, 0.0, 1
        while height:
            height -= 1
            if space.bounds[height] > limit:
                continue
            number, height = _descend(fold, tree.nodes, space, height, limit)
            leaf = tree.nodes[number]
            stop = min(leaf.stop, leaf.start + k) if leaf.axis == COPIES else leaf.stop
            for start in range(leaf.start, stop, LEAF):
                budget -= 1
                count = _offer_leaf(fold, tree, start, stop - start, space, count, limit)
                if count >= look:
                    count, limit = tighten(fold, space.pool, space.spare, count, k, limit)
                    look = next_look(count, k)
        deliver(fold, space.pool, space.spare, count, job, query)
    return len(order)


@inline
def _descend(fold: Fold, nodes: Array, space: Workspace, height: int, limit: float) -> tuple[Any, int]:
    """From the node on top of the stack down to a leaf, stacking the farther children.

    A node's bound folds, for each column, the gap from the query to the node's interval. No row in it
    has a smaller gap in any column, so none has a smaller key. A child changes one interval.
    """
    number, bound = np.uint64(space.waiting[height]), space.bounds[height]
    while nodes[number].left:
        node = nodes[number]
        value = space.query[np.uint32(node.axis)]
        gap = maximum(maximum(node.low - value, value - node.high), 0.0)
        others = bound if is_a(fold, Largest) else bound - term(fold, gap)
        past_left, short_of_right = value - node.left_high, node.right_low - value
        if past_left < short_of_right:
            near, far, near_gap, far_gap = node.left, node.left + 1, past_left, short_of_right
        else:
            near, far, near_gap, far_gap = node.left + 1, node.left, short_of_right, past_left
        far_bound = fold_in(fold, others, far_gap)
        space.waiting[np.uint64(height)], space.bounds[np.uint64(height)] = far, far_bound
        height += far_bound <= limit
        number, bound = np.uint64(near), fold_in(fold, others, maximum(near_gap, gap))
    return number, height


@inline
def _offer_leaf(
    fold: Fold, tree: Tree, start: int, size: int, space: Workspace, count: int, limit: float
) -> int:
    """Each lane follows the formula for one row, so the keys are exact."""
    keys = filled(0.0, LEAF)
    for column in range(len(tree.columns)):
        keys = fold_in(fold, keys, load(tree.columns, (column, start), LEAF) - space.query[column])
    wanted = bits(keys <= limit) & lowest(size)
    if wanted:
        append(space.pool.rows, count, load(tree.rows, start, LEAF), wanted)
        count = append(space.pool.keys, count, keys, wanted)
    return count
