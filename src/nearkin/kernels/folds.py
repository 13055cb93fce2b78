"""The norms, as kernels see them: a term for each column's gap, folded into a key.

Each fold is a type of its own, so a kernel is compiled for the one in use. There are three scales:
the key, the distance that is returned, and the length, which obeys the triangle inequality.
"""

from typing import Any, NamedTuple

from nearkin.kernels.compiler import inline
from nearkin.kernels.vectors import absolute, is_a, largest, maximum, multiply_add, square_root, total, where

SLACK = 1 + 2.0**-30
"""Covers the relative difference between any two ways of rounding a sum of a million terms."""


class Squares(NamedTuple):
    root: bool
    divisor: float


class Absolutes(NamedTuple):
    root: bool
    divisor: float


class Largest(NamedTuple):
    root: bool
    divisor: float


class Mismatches(NamedTuple):
    root: bool
    divisor: float


Fold = Squares | Absolutes | Largest | Mismatches
FOLDS: dict[str, type[Fold]] = {
    "squares": Squares,
    "absolutes": Absolutes,
    "largest": Largest,
    "mismatches": Mismatches,
}


@inline
def term(fold: Fold, gap: Any) -> Any:
    if is_a(fold, Squares):
        return gap * gap
    return where(gap != 0.0, 1.0, 0.0) if is_a(fold, Mismatches) else absolute(gap)


@inline
def fold_in(fold: Fold, key: Any, gap: Any) -> Any:
    """The formula's own step, rounded as it rounds."""
    return maximum(key, term(fold, gap)) if is_a(fold, Largest) else key + term(fold, gap)


@inline
def fold_in_roughly(fold: Fold, key: Any, gap: Any) -> Any:
    return multiply_add(gap, gap, key) if is_a(fold, Squares) else fold_in(fold, key, gap)


@inline
def fold_lanes(fold: Fold, keys: Any) -> float:
    return largest(keys) if is_a(fold, Largest) else total(keys)


@inline
def distance_of(fold: Fold, key: Any) -> Any:
    return square_root(key) if fold.root else key / fold.divisor


@inline
def key_of(fold: Fold, distance: Any) -> Any:
    """For a distance that came from a key, this gives that distance back: no key is nearer to it."""
    return distance * distance if fold.root else distance * fold.divisor


@inline
def loosened(key: float) -> float:
    """At least every key that gives the same distance as this one, however it was rounded."""
    return key * SLACK + 1e-320


@inline
def length_of(fold: Fold, key: Any) -> Any:
    return square_root(key) if is_a(fold, Squares) else key


@inline
def key_of_length(fold: Fold, length: Any) -> Any:
    return length * length if is_a(fold, Squares) else length
