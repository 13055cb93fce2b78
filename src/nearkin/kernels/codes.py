"""Round a point to one byte for each column: its gap from a centre, in whole steps."""

from typing import Any

import numpy as np

from nearkin.arrays import Array, Floats
from nearkin.kernels.compiler import inline, routine
from nearkin.kernels.folds import Fold, Largest, Mismatches, Squares, fold_in_roughly, fold_lanes, length_of
from nearkin.kernels.instructions import IN_USE
from nearkin.kernels.memory import load, store
from nearkin.kernels.points import LANES
from nearkin.kernels.vectors import (
    absolute,
    convert,
    filled,
    is_a,
    lane_numbers,
    largest,
    maximum,
    minimum,
    multiply_add,
    reinterpret,
    rounded,
    total,
    where,
)

MOST_COLUMNS = 2**15
"""Up to here, a sum of bytes is exact in float32, and a sum of their products fits 32 bits."""
ZERO = 128
"""The unsigned code for no gap."""
ROW_TOP = 127.0
_HAS_DOT = IN_USE.has_dot
QUERY_TOP = 127.0 if _HAS_DOT else 63.0
"""The largest signed code. Two products must not saturate 16 bits: 2 · 255 · 63 < 2¹⁵."""

_LONGEST_CHUNK = 176.0
"""In steps, for the 64 columns of a chunk that share 16 bits. Rounding adds at most √64 / 2 to it, so by
Cauchy–Schwarz their dot product is at most 180² < 2¹⁵."""
_SMALLEST_STEP = 1e-150
"""So that the square of a step never vanishes."""
_SCATTER = 0x5851F42D4C957F2D


@inline
def chunk_columns(fold: Fold) -> int:
    """The columns whose sums fit the lanes of `add_products`."""
    if _HAS_DOT or is_a(fold, Largest):
        return MOST_COLUMNS
    return 128 if is_a(fold, Squares) else 256


@inline
def step_for(fold: Fold, point: Floats, centre: Floats, top: float) -> float:
    """The least step at which the point's codes stay within `top`, and their sums within their lanes."""
    gaps, longest = filled(0.0, LANES), 0.0
    for chunk in range(0, len(point), chunk_columns(fold)):
        squares = filled(0.0, LANES)
        for column in range(chunk, min(chunk + chunk_columns(fold), len(point)), LANES):
            gap = load(point, column, LANES) - load(centre, column, LANES)
            gaps, squares = maximum(absolute(gap), gaps), multiply_add(gap, gap, squares)
        if is_a(fold, Squares) and not _HAS_DOT:
            low, high = _by_half(squares)
            longest = maximum(maximum(low, high), longest)
    step = maximum(largest(gaps) * (1 / top), np.sqrt(longest) * (1 / _LONGEST_CHUNK))
    return maximum(step, _SMALLEST_STEP)


@routine
def encode(
    fold: Fold, point: Floats, centre: Floats, step: float, zero: int, words: Array, openings: Array
) -> tuple[float, float, float]:
    """Write the codes, plus `zero`, and for each chunk the sum that cancels ZERO in a row's codes.

    Returns the codes' norm (Σ code², or Σ code), and two lengths: how far rounding moved the point,
    with a margin for this arithmetic itself, and how far it lay outside the codes' range.
    """
    if is_a(fold, Mismatches):  # Equal values get equal hashes, so codes never overstate a distance.
        for column in range(0, len(point), LANES):
            value = reinterpret(load(point, column, LANES) + 0.0, np.int64)  # Adding 0 turns -0 into 0.
            store(words, column >> 2, convert(((value ^ (value >> 32)) * _SCATTER) >> 56, np.uint8))
        openings[: len(point) // chunk_columns(fold) + 1] = 0
        return 0.0, 0.0, 0.0
    norms = errors = excesses = filled(0.0, LANES)
    per_step, reach = 1 / step, ROW_TOP * step
    for chunk in range(0, len(point), chunk_columns(fold)):
        sums = filled(np.int32(0), LANES)
        for column in range(chunk, min(chunk + chunk_columns(fold), len(point)), LANES):
            gap = load(point, column, LANES) - load(centre, column, LANES)
            if not is_a(fold, Squares):  # There, a far query takes a longer step instead.
                inside = minimum(maximum(gap, -reach), reach)
                gap, excesses = inside, fold_in_roughly(fold, excesses, gap - inside)
            steps = gap * per_step
            code = rounded(steps)
            errors = fold_in_roughly(fold, errors, steps - code)
            norms = multiply_add(code, code, norms) if is_a(fold, Squares) else norms + code
            sums += convert(code, np.int32)
            store(words, column >> 2, convert(convert(code, np.int32) + zero, np.uint8))
        openings[chunk // chunk_columns(fold)] = _opening(sums) if is_a(fold, Squares) else 0
    error = (length_of(fold, fold_lanes(fold, errors)) + 1e-3) * step
    return total(norms), error, 0.0 if is_a(fold, Squares) else fold_lanes(fold, excesses)


@inline
def _opening(sums: Any) -> int:
    if _HAS_DOT:
        return -ZERO * total(sums)
    low, high = _by_half(sums)
    return (-ZERO * low) & 0xFFFF | (-ZERO * high) << 16


@inline
def _by_half(columns: Any) -> tuple[Any, Any]:
    """The totals over the columns that go to the low 16 bits of a lane, and over the rest."""
    is_low = (lane_numbers(LANES) & 2) == 0
    return total(where(is_low, columns, 0)), total(where(is_low, 0, columns))
