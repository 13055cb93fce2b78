"""Grow a KD-tree. Rows are stored column by column and move as nodes split, so every node is one run."""

from typing import Any, NamedTuple

import numpy as np

from nearkin.arrays import Array, Floats, aligned, empty
from nearkin.kernels.compiler import inline, kernel
from nearkin.kernels.memory import append, load, load_spaced, store, store_bits, store_masked
from nearkin.kernels.points import LANES, Points, read
from nearkin.kernels.vectors import first, largest, minimum, smallest, total, where

LEAF = 32
DEEPEST = 96
COPIES = -1
"""The axis of a leaf whose rows are all the same."""

NODE = np.dtype(
    [
        # Rows above the cut along the axis go to child `left + 1`, the rest to `left`. A leaf has left = 0.
        ("cut", np.float64),
        # Its rows are at the positions from `start` up to `stop`. `place` is where it stands among the boxes.
        *[(name, np.int32) for name in ("axis", "left", "start", "stop", "depth", "place")],
    ]
)


class Tree(NamedTuple):
    columns: Floats
    """A line for each column, with LEAF spare places at the end."""
    rows: Array
    """The row at each position. Splits keep the order, so rows ascend within a leaf."""
    nodes: Array

    @classmethod
    def allocate(cls, count: int, width: int, nodes: int) -> "Tree":
        """With the root holding every row."""
        lines = (count + LEAF) // 8 + 1 | 1  # Odd, so that columns do not compete for one cache set.
        tree = cls(
            aligned((width, 8 * lines), np.float64),
            aligned((count + LEAF,), np.int32),
            aligned((nodes,), NODE),
        )
        tree.nodes.view(np.uint8)[:] = 0
        tree.columns[:, count:], tree.rows[count:], tree.nodes["stop"][0] = 0, 0, count
        return tree


class Spare(NamedTuple):
    sides: Array
    """A bit for each row of the node being split, set if it goes left."""
    values: Floats
    rows: Array
    stack: Array

    @classmethod
    def allocate(cls, size: int) -> "Spare":
        sides, stack = np.empty(size // 8 + 4, np.uint8), np.empty(DEEPEST + 2, np.int64)
        return cls(sides, empty((size + 16,), np.float64), np.empty(size + 16, np.int32), stack)


@kernel
def copy_columns(points: Points, tree: Tree, start: int, stop: int, buffer: Floats) -> None:
    """A few columns of a few rows at a time, since the cache follows only so many streams of writes."""
    for first_row in range(start, stop, 256):
        for column in range(0, points.width, LANES):
            for row in range(first_row, min(first_row + 256, stop)):
                store(buffer, 0, read(points, row, column))
                for lane in range(LANES):
                    if column + lane == points.width:
                        break
                    tree.columns[column + lane, row] = buffer[lane]
                tree.rows[row] = row


@kernel
def grow(tree: Tree, root: int, free: int, end: int, spare: Spare) -> None:
    """Split a node, and its children in turn, while the nodes from `free` up to `end` last."""
    stack = spare.stack
    stack[0], height = root, 1
    while height and free + 2 <= end:
        height -= 1
        node = tree.nodes[stack[height]]
        if node.stop - node.start <= LEAF or node.depth >= DEEPEST:
            continue
        node.axis, node.cut = _choose_cut(tree.columns, node.start, node.stop - node.start)
        if node.axis == COPIES:
            continue
        middle = _split(tree, node, spare)
        node.left = free
        left, right = tree.nodes[free], tree.nodes[free + 1]
        left.start, left.stop, right.start, right.stop = node.start, middle, middle, node.stop
        left.depth = right.depth = node.depth + 1
        stack[height], stack[height + 1] = free + 1, free
        height, free = height + 2, free + 2


@inline
def _choose_cut(columns: Floats, start: int, size: int) -> tuple[int, float]:
    """The column that a sample finds widest, and its mean there. Some values are above it, but not all."""
    axis, widest, cut = COPIES, 0.0, 0.0
    for column in range(len(columns)):
        sample = load_spaced(columns, (column, start), size, 16)
        low, high, mean = smallest(sample), largest(sample), total(sample) / 16
        if high - low > widest:
            axis, widest, cut = column, high - low, where((low <= mean) & (mean < high), mean, low)
    if axis == COPIES:
        for column in range(len(columns)):
            for position in range(start + 1, start + size):
                if columns[column, position] != columns[column, start]:
                    return column, minimum(columns[column, position], columns[column, start])
    return axis, cut


@inline
def _split(tree: Tree, node: Any, spare: Spare) -> int:
    start, size, axis, cut = int(node.start), int(node.stop - node.start), node.axis, node.cut
    for group in range((size + 31) >> 5):
        store_bits(spare.sides, 4 * group, load(tree.columns, (axis, start + 32 * group), 32) <= cut)
    for column in range(len(tree.columns)):
        _partition(tree.columns[column], start, size, spare.sides, spare.values)
    return _partition(tree.rows, start, size, spare.sides, spare.rows)


@inline
def _partition(values: Array, start: int, size: int, sides: Array, spare: Array) -> int:
    """Pack the left rows where they are and the right ones aside, then bring those back. No branch on data.

    Nothing is written past the node's end, where another thread may be at work.
    """
    middle, aside, whole = start, 0, size >> 3
    for group in range(whole):
        vector, left = load(values, start + 8 * group, 8), sides[group]
        middle, aside = append(values, middle, vector, left), append(spare, aside, vector, left ^ 255)
    vector, left, present = load(values, start + 8 * whole, 8), sides[whole], (1 << (size & 7)) - 1
    aside = append(spare, aside, vector, ~left & present)
    append(spare, aside, vector, left)
    store_masked(values, middle, load(spare, aside, 8), first(size & 7, 8))
    middle = start + size - aside
    for place in range(0, aside - 7, 8):
        store(values, middle + place, load(spare, place, 8))
    store_masked(values, middle + (aside & -8), load(spare, aside & -8, 8), first(aside & 7, 8))
    return middle
