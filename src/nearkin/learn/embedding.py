"""Rows as points, the textbook way: gaps filled, numbers scaled, categories one-hot. No label is used."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from nearkin.arrays import Array, Floats, Integers
from nearkin.learn.features import Features

ONE_HOT_LEVELS = 64
"""The most coordinates that one category takes."""

MANHATTAN = ("manhattan", "cityblock", "l1")

DEGREES = "degrees"
"""The scale that turns latitude and longitude into radians."""

_MEDIAN_ROWS = 20_000


@dataclass(frozen=True)
class Embedding:
    """Where rows lie in the space that is searched."""

    fills: Floats
    centres: Floats
    spreads: Floats
    levels: Integers
    """The codes seen in training, ascending, for one category after another."""
    level_counts: Integers

    @classmethod
    def fit(cls, features: Features, scale: str) -> Self:
        """Learn the fill values, the scaling and the levels from these rows."""
        if not len(features):
            raise ValueError("There are no rows to learn from.")
        if not features.names:
            raise ValueError("There are no columns to measure distances with.")
        if scale == DEGREES:
            _check_places(features)
        summaries = [_summarise(column, scale) for column in features.numbers.T]
        fills, centres, spreads = np.reshape(summaries, (-1, 3)).T
        levels = [np.flatnonzero(np.bincount(codes + 1)[1:]) for codes in features.categories.T]
        counts = np.array([len(seen) for seen in levels], np.int64)
        return cls(fills, centres, spreads, np.concatenate([counts[:0], *levels]), counts)

    def apply(self, features: Features) -> Array:
        """A point for each row. Complete numbers that need no scaling keep their dtype and are not copied."""
        numbers = features.numbers
        if numbers.dtype.kind == "f" and (missing := np.isnan(numbers)).any():
            numbers = np.where(missing, self.fills, numbers)
        if self.centres.any() or (self.spreads != 1).any():
            numbers = numbers - self.centres
            numbers /= self.spreads
        if not len(self.levels):
            return numbers
        columns = zip(self._corners, self._seen, features.categories.T, strict=True)
        return np.hstack([numbers, *(corners[places_among(seen, codes)] for corners, seen, codes in columns)])

    def parts(self, queries: Features, neighbours: Features, metric: str = "euclidean") -> Floats:
        """Each column's share of the distance from each query, or from a single one, to its neighbour."""
        gaps = gap_sizes(self.apply(queries), self.apply(neighbours), metric)
        widths = [1] * len(self.fills) + [corners.shape[1] for corners in self._corners]
        parts = np.zeros((len(gaps), len(widths)))
        np.add.at(parts.T, np.repeat(np.arange(len(widths)), widths), gaps.T)
        return fractions(parts)

    @cached_property
    def _seen(self) -> list[Integers]:
        return np.split(self.levels, np.cumsum(self.level_counts))[:-1]

    @cached_property
    def _corners(self) -> list[Floats]:
        return [corners(count) for count in self.level_counts]


def _check_places(features: Features) -> None:
    needed = "The haversine metric needs just two columns of degrees, latitude and then longitude"
    if features.numbers.shape[1] != 2 or len(features.names) != 2:
        raise ValueError(f"{needed}. Leave the others out with --ignore.")
    first = features.names[0]
    if first.lower().startswith(("lon", "lng")) or (np.abs(features.numbers[:, 0]) > 90).any():
        raise ValueError(f"{needed}, but {first!r} is no latitude.")


def _summarise(column: Array, scale: str) -> tuple[float, float, float]:
    """A column's fill value, centre and spread."""
    column = column.astype(np.float64)
    missing = np.isnan(column)
    present = column[~missing]
    if not len(present):
        return 0, 0, np.inf
    fill = float(np.median(present[:: len(present) // _MEDIAN_ROWS + 1]))
    if scale in ("none", DEGREES):
        return fill, 0, np.degrees(1) if scale == DEGREES else 1
    low, span = present.min(), np.ptp(present)
    if scale == "minmax" or span == 0:
        return fill, low, span or 1
    column[missing] = fill
    if scale == "robust":
        lower, middle, upper = np.quantile(column, [0.25, 0.5, 0.75])
        return fill, middle, upper - lower or span
    # A power of two changes no digit, and keeps the squares of huge or tiny numbers in range.
    unit = 2.0 ** (np.frexp(span)[1] - 1)
    column /= unit
    return fill, column.mean() * unit, column.std() * unit


def corners(count: int) -> Floats:
    """A unit vector for each of `count` levels, then the origin, where a missing or unseen level lies.

    Past `ONE_HOT_LEVELS`, levels point in scattered directions, which leaves them about as far apart.
    """
    if count <= ONE_HOT_LEVELS:
        return np.eye(count + 1, count)
    # A bit generator's raw stream is the same in every NumPy version, so saved models need not hold it.
    words = np.random.PCG64(0).random_raw((count, 1))
    signs = 2.0 * (words >> np.arange(ONE_HOT_LEVELS, dtype=np.uint64) & 1) - 1
    return np.pad(signs / np.sqrt(ONE_HOT_LEVELS), ((0, 1), (0, 0)))


def places_among(seen: Integers, codes: Array) -> Integers:
    """Each code's place in the ascending `seen`, or the place after the last if it is not there."""
    places = np.searchsorted(seen, codes)
    return np.where(np.append(seen, -1)[places] == codes, places, len(seen))


def gap_sizes(queries: Array, neighbours: Array, metric: str) -> Floats:
    """What each coordinate adds to the distance: its gap under Manhattan, and otherwise the gap's square."""
    if metric in ("cosine", "correlation"):
        queries, neighbours = (_directions(points, metric) for points in (queries, neighbours))
    gaps = np.abs(np.subtract(queries, neighbours, dtype=np.float64))
    return gaps if metric in MANHATTAN else gaps**2


def _directions(points: Array, metric: str) -> Floats:
    points = points - (points.mean(axis=1, keepdims=True) if metric == "correlation" else 0.0)
    lengths = np.linalg.norm(points, axis=1, keepdims=True)
    return points / np.where(lengths > 0, lengths, 1)


def fractions(parts: Floats) -> Floats:
    """Parts scaled to add up to one along the last axis, or left at zero."""
    totals = parts.sum(axis=-1, keepdims=True)
    return np.divide(parts, totals, out=np.zeros(parts.shape), where=totals > 0)
