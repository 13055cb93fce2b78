"""Pack rows into blocks of byte codes: runs of one cell's rows at similar lengths from its centre.

Each block has its own step and error, so outliers and long tails cost precision only among themselves.
"""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import Array, Floats
from nearkin.kernels.cells import Cells, Places
from nearkin.kernels.codes import ZERO, encode
from nearkin.kernels.compiler import kernel
from nearkin.kernels.folds import SLACK, Fold
from nearkin.kernels.instructions import IN_USE
from nearkin.kernels.memory import store
from nearkin.kernels.points import Points, prefetch_row, read_row
from nearkin.kernels.vectors import filled

STRIP = IN_USE.strip
BLOCK = np.dtype(
    [
        # Its rows lie between `inner` and `outer` from the centre; rounding moved none further than `error`.
        *[(name, np.float64) for name in ("inner", "outer", "step", "error")],
        # Its rows are `rows[start : start + size]`, and their codes begin at `codes[strip]`.
        *[(name, np.int64) for name in ("cell", "start", "size", "strip")],
    ]
)

_GROWTH = 2.5
"""A block ends at a row this many times as far out as its middle one."""
_AHEAD = 4


class Screen(NamedTuple):
    blocks: Array
    first_blocks: Array
    """Where each cell's blocks begin."""
    rows: Array
    codes: Array
    """As [strip, word, row of the strip]; a 32-bit word holds four columns."""
    norms: Array
    """As [strip, row of the strip]. NaN, which passes no threshold, pads a block's last strip."""


@kernel
def cut_blocks(rows: Array, homes: Array, radii: Floats, most: int, blocks: Array) -> int:
    """Cut rows, in order of cell and then radius, into blocks, and return how many there are."""
    count = start = strip = 0
    while start < len(rows):
        cell, size = homes[rows[start]], 0
        while size < most and start + size < len(rows) and homes[rows[start + size]] == cell:
            if size >= STRIP and radii[rows[start + size]] > _GROWTH * radii[rows[start + size // 2]]:
                break
            size += 1
        block = blocks[count]
        block.cell, block.start, block.size, block.strip = cell, start, size, strip
        count, start, strip = count + 1, start + size, strip + (size + STRIP - 1) // STRIP
    return count


@kernel
def pack(
    fold: Fold, cells: Cells, points: Points, places: Places, screen: Screen, buffer: Floats, words: Array
) -> None:
    """Fill in each of the screen's blocks. `words` has room for a row's codes and then for its openings."""
    openings = words[len(buffer) // 4 :]
    for block in screen.blocks:
        rows = screen.rows[block.start : block.start + block.size]
        inner, outer, step, error = np.inf, 0.0, 0.0, 0.0
        for row in rows:
            inner, outer = min(inner, places.radii[row]), max(outer, places.radii[row])
            step = max(step, places.steps[row])
        last = block.strip + (block.size - 1) // STRIP
        store(screen.norms, (last, 0), filled(np.float32(np.nan), STRIP))
        for word in range(screen.codes.shape[1]):  # Padding is saved too, so it must not hold stray memory.
            store(screen.codes, (last, word, 0), filled(np.int32(0), STRIP))
        for place in range(block.size):
            prefetch_row(points, rows[min(place + _AHEAD, block.size - 1)])
            read_row(points, rows[place], buffer)
            norm, moved, _ = encode(fold, buffer, cells.centres[block.cell], step, ZERO, words, openings)
            strip, lane = block.strip + place // STRIP, place % STRIP
            screen.norms[strip, lane], error = norm, max(error, moved)
            for word in range(screen.codes.shape[1]):
                screen.codes[strip, word, lane] = words[word]
        block.inner, block.outer, block.step, block.error = inner / SLACK, outer * SLACK, step, error
