"""Each metric's formula: float64, from direct differences, one column after another.

Arguments are arrays whose last axis is the columns and whose other axes broadcast. These functions
define the answers; the kernels must match them bit for bit.
"""

import math
from collections.abc import Callable, Iterator
from functools import reduce
from operator import iadd

import numpy as np

from nearkin.arrays import Array, Floats

Formula = Callable[[Array, Array], Floats]


def _columns(points: Array) -> Iterator[Floats]:
    return (points[..., column].astype(np.float64) for column in range(points.shape[-1]))


def _gaps(a: Array, b: Array) -> Iterator[Floats]:
    return map(np.subtract, _columns(a), _columns(b))


def _total(terms: Iterator[Floats]) -> Floats:
    """Adds in order; np.sum adds in pairs, which rounds differently."""
    return reduce(iadd, terms)


def squared_euclidean(a: Array, b: Array) -> Floats:
    return _total(np.square(gap, out=gap) for gap in _gaps(a, b))


def euclidean(a: Array, b: Array) -> Floats:
    return np.sqrt(squared_euclidean(a, b))


def half_squared_euclidean(a: Array, b: Array) -> Floats:
    return squared_euclidean(a, b) / 2


def manhattan(a: Array, b: Array) -> Floats:
    return _total(np.abs(gap, out=gap) for gap in _gaps(a, b))


def chebyshev(a: Array, b: Array) -> Floats:
    return reduce(np.maximum, map(np.abs, _gaps(a, b)))


def hamming(a: Array, b: Array) -> Floats:
    return _total((gap != 0).astype(np.float64) for gap in _gaps(a, b)) / a.shape[-1]


def minkowski(a: Array, b: Array, p: float, weights: Floats) -> Floats:
    """(Σ w·|gap|^p)^(1/p) over the columns with a positive weight."""
    if not weights.all():
        return minkowski(a[..., weights > 0], b[..., weights > 0], p, weights[weights > 0])
    if p == np.inf:
        return chebyshev(a, b)
    with np.errstate(over="ignore"):
        total = _sum_of_powers(_gaps(a, b), p, weights)
    distances = _root(total, p)
    unsafe = (total < 1e-250) | (total > 1e250)
    if unsafe.any():  # Taking the largest gap out first keeps every power within [0, 1].
        a, b = (points[unsafe] for points in np.broadcast_arrays(a, b))
        largest = chebyshev(a, b)
        shares = (gap / np.where(largest > 0, largest, 1) for gap in _gaps(a, b))
        distances[unsafe] = largest * _root(_sum_of_powers(shares, p, weights), p)
    return distances


def _sum_of_powers(gaps: Iterator[Floats], p: float, weights: Floats) -> Floats:
    return _total(weight * _power(np.abs(gap), p) for gap, weight in zip(gaps, weights, strict=True))


def _power(values: Floats, p: float) -> Floats:
    # np.power has CPU-specific versions that differ in the last bit; np.float_power has not.
    return reduce(np.multiply, [values] * int(p)) if p in range(1, 9) else np.float_power(values, p)


def _root(values: Floats, p: float) -> Floats:
    return np.sqrt(values) if p == 2 else _power(values, 1 / p)


def standardised_euclidean(a: Array, b: Array, variances: Floats) -> Floats:
    terms = (gap * gap / variance for gap, variance in zip(_gaps(a, b), variances, strict=True))
    return np.sqrt(_total(terms))


def mahalanobis(a: Array, b: Array, precision: Floats) -> Floats:
    """√(Σᵢ gapᵢ · Σⱼ precisionᵢⱼ · gapⱼ), with a negative sum taken as zero."""
    gaps = list(_gaps(a, b))
    mixed = (_total(map(np.multiply, line, gaps)) for line in precision)
    return np.sqrt(np.maximum(_total(map(np.multiply, gaps, mixed)), 0))


def haversine(a: Array, b: Array) -> Floats:
    """The angle between (latitude, longitude) pairs, all in radians."""
    north, east = (np.sin(gap / 2) for gap in _gaps(a, b))
    narrowing = np.cos(next(_columns(a))) * np.cos(next(_columns(b)))
    half_chords = np.sqrt(np.clip(north * north + narrowing * (east * east), 0, 1))
    # np.arcsin has CPU-specific versions that differ in the last bit.
    angles = np.fromiter(map(math.asin, half_chords.ravel().data), np.float64, half_chords.size)
    return 2 * angles.reshape(half_chords.shape)


def nan_euclidean(a: Array, b: Array) -> Floats:
    """Euclidean over the columns present in both, scaled up to all columns; infinite if there are none."""
    total = _total(np.fmax(gap * gap, 0) for gap in _gaps(a, b))
    present = _total((gap == gap).astype(np.float64) for gap in _gaps(a, b))
    return np.where(present > 0, np.sqrt(total * (a.shape[-1] / np.maximum(present, 1))), np.inf)


def row_sums(rows: Floats) -> Floats:
    """Each row's sum, in column order."""
    return np.cumsum(rows, axis=1)[:, -1]


def sparse_sums(values: Floats, starts: Array) -> Floats:
    """The same for rows stored end to end."""
    owners = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    return np.bincount(owners, values, len(starts) - 1).astype(np.float64, copy=False)


def lengths(rows: Array) -> Floats:
    return np.sqrt(row_sums(np.square(rows, dtype=np.float64)))


def centred(rows: Array) -> Floats:
    """Each row less its mean. Taking the first value off beforehand makes a constant row exactly zero."""
    shifted = np.subtract(rows, rows[:, :1], dtype=np.float64)
    return shifted - (row_sums(shifted) / rows.shape[1])[:, None]
