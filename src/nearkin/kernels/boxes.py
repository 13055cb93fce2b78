"""Gather a KD-tree's leaves into nested boxes, so that one vector operation bounds all the parts of a box.

A part is a leaf or a smaller box. Part `slot` of box `box` is at the place box · FAN + slot.
"""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import Array, Floats, Integers, aligned
from nearkin.kernels.compiler import kernel
from nearkin.kernels.memory import load
from nearkin.kernels.tree_build import COPIES, Tree
from nearkin.kernels.vectors import filled, first, largest, maximum, minimum, smallest, where

FAN = 16
ALL_ALIKE = 1 << 31
"""Marks a leaf whose rows are copies of each other."""


class Boxes(NamedTuple):
    lows: Floats
    highs: Floats
    """Both as [box, column, slot]."""
    parts: Integers
    """For each place: ~box, or a leaf as start · 2³² + size. An unused place is a leaf with no rows."""
    places: Array
    """Where each box is in its parent. Box 0 holds everything."""

    @classmethod
    def allocate(cls, count: int, width: int) -> "Boxes":
        lows, highs = aligned((2, count, width, FAN), np.float64)
        lows[:], highs[:] = np.inf, -np.inf
        return cls(lows, highs, np.zeros(count * FAN, np.int64), np.zeros(count, np.int32))


@kernel
def count_boxes(nodes: Array, slots: Array) -> int:
    """Work out the slots that each node fills. One whose parts would overfill its parent becomes a box."""
    count = 1
    for number in range(len(nodes) - 1, -1, -1):  # Children come after their parents.
        left, slots[number] = nodes[number].left, 1
        if left:
            while slots[left] + slots[left + 1] > FAN:
                slots[left + (slots[left] < slots[left + 1])] = 1
                count += 1
            slots[number] = slots[left] + slots[left + 1]
    return count


@kernel
def link_boxes(nodes: Array, slots: Array, boxes: Boxes) -> None:
    free = 1
    for number in range(len(nodes)):
        left, place = nodes[number].left, nodes[number].place
        if left:
            if slots[number] == 1:
                boxes.parts[place], boxes.places[free] = ~free, place
                place, free = free * FAN, free + 1
            nodes[left].place, nodes[left + 1].place = place, place + slots[left]


@kernel
def bound_leaves(tree: Tree, boxes: Boxes) -> None:
    for node in tree.nodes:
        if node.left or node.start == node.stop:
            continue
        box, slot, size = node.place // FAN, node.place % FAN, node.stop - node.start
        boxes.parts[node.place] = node.start << 32 | size | (ALL_ALIKE if node.axis == COPIES else 0)
        for column in range(len(tree.columns)):
            lows = highs = filled(tree.columns[column, node.start], 32)
            for start in range(node.start, node.stop, 32):
                values, present = load(tree.columns, (column, start), 32), first(node.stop - start, 32)
                lows = minimum(where(present, values, lows), lows)
                highs = maximum(where(present, values, highs), highs)
            boxes.lows[box, column, slot], boxes.highs[box, column, slot] = smallest(lows), largest(highs)


@kernel
def bound_boxes(boxes: Boxes) -> None:
    for box in range(len(boxes.places) - 1, 0, -1):
        parent, slot = boxes.places[box] // FAN, boxes.places[box] % FAN
        for column in range(boxes.lows.shape[1]):
            boxes.lows[parent, column, slot] = smallest(load(boxes.lows, (box, column, 0), FAN))
            boxes.highs[parent, column, slot] = largest(load(boxes.highs, (box, column, 0), FAN))
