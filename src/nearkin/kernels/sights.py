"""What a score proves about a row's key.

Let q̂ and x̂ be a query and a row as rounded. Their key is `base + unit · score`, give or take `fuzz` for
float32 arithmetic. By the triangle inequality, the true length is within `slack` of theirs: the two
lengths by which rounding moved them.
"""

from typing import Any

import numpy as np

from nearkin.arrays import Floats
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
from nearkin.kernels.vectors import is_a, maximum, square_root, where


@inline
def aim(fold: Fold, sight: Any, query: Floats, centre: Floats, radius: float, block: Any, words: int) -> None:
    """Round a query, which lies `radius` from the centre, for one block."""
    step, zero = block.step, ZERO
    if is_a(fold, Squares):
        step, zero = maximum(step_for(fold, query, centre, QUERY_TOP), step), 0
    norm, error, excess = encode(fold, query, centre, step, zero, sight.words[:], sight.openings[:])
    base, unit, fuzz, slack, weight = 0.0, 1.0, 0.0, error + block.error, 1.0
    if is_a(fold, Squares):  # |q̂ − x̂|² = |q̂|² + |x̂|² − 2 q̂·x̂
        base, unit, weight = (
            norm * step * step,
            2 * step * block.step,
            maximum(block.step / (2 * step), 1e-30),
        )
        outer = block.outer + block.error
        roundings = len(query) // chunk_columns(fold) + 5
        fuzz = roundings * 2.0**-23 * outer * (outer + 2 * (radius + error))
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
