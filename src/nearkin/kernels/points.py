"""Rows of any storage type, read as float64, and the keys between two of them."""

from typing import Any, NamedTuple

import numpy as np

from nearkin.arrays import Array, Floats
from nearkin.kernels.compiler import inline, kernel
from nearkin.kernels.folds import Fold, Largest, Squares, fold_in_roughly, fold_lanes, term
from nearkin.kernels.memory import load, load_masked, prefetch, store
from nearkin.kernels.vectors import add_in_order, convert, filled, first, is_a, largest, maximum

LANES = 8
"""Columns read at a time."""
_NO_DIVISORS = np.empty(0)


class Points(NamedTuple):
    """Raw bytes and an item size, so that one compiled kernel serves uint8, float32 and float64."""

    raw: Array
    item_size: int
    width: int
    divisors: Floats
    """Empty, or what to divide each row by: cosine's unit vectors are never stored."""

    @classmethod
    def of(cls, rows: Array, divisors: Floats | None = None) -> "Points":
        raw = np.ascontiguousarray(rows).view(np.uint8)
        raw.setflags(write=False)  # Numba would compile again for an array that is writable.
        return cls(raw, rows.itemsize, rows.shape[1], _NO_DIVISORS if divisors is None else divisors)

    def part(self, rows: slice | Array) -> "Points":
        raw = self.raw[rows]
        raw.flags.writeable = False
        return self._replace(raw=raw, divisors=self.divisors[rows] if self.divisors.size else self.divisors)

    def values(self) -> Floats:
        stored = self.raw.view({1: np.uint8, 4: np.float32, 8: np.float64}[self.item_size])
        return stored / self.divisors[:, None] if self.divisors.size else stored.astype(np.float64)


def padded(width: int) -> int:
    """The length of a buffer for one row."""
    return -(-width // LANES) * LANES


@inline
def read(points: Points, row: int, column: int) -> Any:
    """LANES values of a row from this column on, with zeros past its end."""
    present, place = first(points.width - column, LANES), (row, column * points.item_size)
    if points.item_size == 4:
        values = convert(load_masked(points.raw, place, present, np.float32), np.float64)
    elif points.item_size == 8:
        values = load_masked(points.raw, place, present, np.float64)
    elif column + LANES <= points.width:  # Only AVX-512 can mask bytes quickly.
        values = convert(load(points.raw, place, LANES), np.float64)
    else:
        values = convert(load_masked(points.raw, place, present, np.uint8), np.float64)
    return values / points.divisors[row] if points.divisors.size else values


@inline
def read_row(points: Points, row: int, buffer: Floats) -> None:
    for column in range(0, points.width, LANES):
        store(buffer, column, read(points, row, column))


@inline
def prefetch_row(points: Points, row: int) -> None:
    for offset in range(0, points.raw.shape[1] + 63, 64):
        prefetch(points.raw, (row, offset))


@inline
def exact_key(fold: Fold, points: Points, row: int, query: Floats) -> float:
    """The formula's key, to the last bit. The query is a buffer from `read_row`."""
    key = 0.0
    for column in range(0, points.width, LANES):
        terms = term(fold, read(points, row, column) - load(query, column, LANES))
        key = maximum(key, largest(terms)) if is_a(fold, Largest) else add_in_order(key, terms)
    return key


@inline
def checked_key(fold: Fold, points: Points, row: int, query: Floats, limit: float) -> float:
    """The exact key, or any value beyond the limit if the row is. Adding in any order is much quicker."""
    if points.width > LANES:
        keys = others = filled(0.0, LANES)
        for column in range(0, points.width, LANES):
            gaps = read(points, row, column) - load(query, column, LANES)
            keys, others = others, fold_in_roughly(fold, keys, gaps)  # Two chains, so neither waits.
        rough = fold_lanes(fold, maximum(keys, others) if is_a(fold, Largest) else keys + others)
        if rough > limit:
            return rough
    return exact_key(fold, points, row, query)


def lengths(rows: Array) -> Floats:
    found = np.empty(len(rows))
    _measure_lengths(Points.of(rows), np.zeros(padded(rows.shape[1])), found)
    return found


@kernel
def _measure_lengths(points: Points, origin: Floats, found: Floats) -> None:
    for row in range(len(found)):
        found[row] = np.sqrt(exact_key(Squares(True, 1.0), points, row, origin))
