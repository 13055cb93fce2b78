"""What a score proves about a row's key.

Let q̂ and x̂ be a query and a row as rounded. Their key is `base + unit · score`, give or take `fuzz` for
float32 arithmetic. By the triangle inequality, the true length is within `slack` of theirs: the two
lengths by which rounding moved them.
"""

from typing import Any

import numpy as np

from nearkin.arrays import Array, Floats
from nearkin.kernels.codes import QUERY_TOP, ZERO, chunk_columns, encode, step_for
from nearkin.kernels.compiler import inline
from nearkin.kernels.folds import (
    SLACK,
    Absolutes,
    Fold,
    Largest,
    Mismatches,
    Squares,
    key_of_length,
    length_of,
)
from nearkin.kernels.memory import load, store
from nearkin.kernels.vectors import is_a, maximum, square_root, where

ROUNDING = [
    # The cell that a query was last rounded for, with what step, and what `encode` returned.
    ("cell", np.int64),
    *[(name, np.float64) for name in ("step", "norm", "error", "excess")],
]


@inline
def round_for(fold: Fold, block: Any, query: Floats, centre: Floats, rounding: Any, codes: Array) -> None:
    """Under squares a query has a step of its own, so one rounding serves every block of a cell.

    A step far below the block's would overflow the scores.
    """
    if not is_a(fold, Squares):
        rounding.step = block.step
    elif rounding.cell == block.cell and rounding.step >= block.step * 2.0**-20:
        return
    else:
        rounding.step = maximum(step_for(fold, query, centre, QUERY_TOP), block.step * 2.0**-10)
    zero, openings = 0 if is_a(fold, Squares) else ZERO, codes[len(query) // 4 :]
    rounding.norm, rounding.error, rounding.excess = encode(
        fold, query, centre, rounding.step, zero, codes, openings
    )
    rounding.cell = block.cell


@inline
def aim(fold: Fold, sight: Any, rounding: Any, codes: Array, radius: float, block: Any, words: int) -> None:
    """Set a sight on a block, for a rounded query that lies `radius` from the centre."""
    step, norm, error, excess = rounding.step, rounding.norm, rounding.error, rounding.excess
    chunks = (4 * words - 1) // chunk_columns(fold) + 1
    for word in range(0, words, 16):
        store(sight.words[:], word, load(codes, word, 16))
    for chunk in range(chunks):
        sight.openings[chunk] = codes[words + (words & 1) + chunk]
    base, unit, fuzz, slack, weight = 0.0, 1.0, 0.0, error + block.error, 1.0
    if is_a(fold, Squares):  # |q̂ − x̂|² = |q̂|² + |x̂|² − 2 q̂·x̂
        base, unit, weight = (
            norm * step * step,
            2 * step * block.step,
            maximum(block.step / (2 * step), 1e-30),
        )
        outer = block.outer + block.error
        fuzz = (chunks + 5) * 2.0**-23 * outer * (outer + 2 * (radius + error))
        if radius > 2 * outer:  # Far out, this is tighter: |q·x̂ − q̂·x̂| ≤ |q − q̂| · |x̂|.
            base, fuzz, slack = radius * radius, fuzz + 2 * error * outer, block.error
    elif is_a(fold, Absolutes):  # What lies outside the codes' range adds the same to every row.
        base, unit, weight = (norm + 2 * ZERO * 4 * words) * step + excess, 2 * step, 0.5
    elif is_a(fold, Largest):
        unit, slack, weight = step, slack + excess * SLACK, 0.0
    sight.base, sight.unit, sight.fuzz, sight.slack = base, unit, fuzz + base * (SLACK - 1), slack
    sight.weight = weight


@inline
def threshold(fold: Fold, sight: Any, limit: float) -> float:
    """No row whose key is within the limit scores more than this."""
    return (key_of_length(fold, length_of(fold, limit) + sight.slack) + sight.fuzz - sight.base) / sight.unit


@inline
def key_range(fold: Fold, sight: Any, score: Any) -> tuple[Any, Any]:
    key = sight.base + sight.unit * score
    # (√a ± s)² lies within a ± s·(2√a + s).
    stretch = where(is_a(fold, Squares), 2 * square_root(maximum(key + sight.fuzz, 0.0)) + sight.slack, 1.0)
    spread = sight.fuzz + sight.slack * stretch
    # Unequal values may share a hash, so a count of unequal codes has no upper bound.
    return maximum(key - spread, 0.0), where(is_a(fold, Mismatches), np.inf, key + spread)
