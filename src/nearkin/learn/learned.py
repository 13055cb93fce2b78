"""Rows as points in a space that was learned from their targets.

Every column has a small table. A number is looked up between the two nearest of a few marks, and a category
by its level. The table gives the column's own coordinates, and its effects on the target. All columns'
effects add up to the trend, which makes the last coordinates of a point.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Array, Floats, Integers
from nearkin.learn.embedding import fractions, gap_sizes, places_among
from nearkin.learn.features import Features


def look_up(column: Array, marks: Array, table: Floats) -> Floats:
    """A row of the table for each value. It has a row for each mark, then one for a missing or other value.

    Whole-number marks are levels. Between other marks the table is interpolated, and beyond them it is flat.
    """
    if marks.dtype.kind == "i":
        return table[places_among(marks, column)]
    places = np.interp(column, marks, np.arange(len(marks)))
    places[np.isnan(column)] = len(marks)
    below = places.astype(np.int64)
    lower, upper = table.take(below, axis=0), table.take(below + 1, axis=0, mode="clip")
    return lower + (places - below)[:, None] * (upper - lower)


def ranked(names: Sequence[str], importance: Floats) -> dict[str, float]:
    return {names[place]: float(importance[place]) for place in np.argsort(-importance, kind="stable")}


@dataclass(frozen=True)
class LearnedEmbedding:
    """Where rows lie once each column has been stretched by how much it says about the target."""

    marks: list[Array]
    tables: list[Floats]
    """For each column, its own coordinates followed by its `trend_width` effects."""
    trend_width: Integers
    importance: Floats
    """Each column's share of the squared distance between training rows."""
    leading: Integers
    """The few coordinates along which training rows differ most."""

    def apply(self, features: Features) -> Floats:
        # No matrix product: a row must get the same point, bit for bit, whatever rows come with it.
        width = sum(table.shape[1] - self.trend_width for table in self.tables)
        points, start = np.zeros((len(features), width + self.trend_width)), 0
        for own, effects in self._readings(features):
            points[:, start : start + own.shape[1]] = own
            points[:, width:] += effects
            start += own.shape[1]
        return points

    def parts(self, queries: Features, neighbours: Features, metric: str = "euclidean") -> Floats:
        """Each column's share of the distance. The trend's is split by how far each column moves it."""
        own, moves = [], []
        for first, second in zip(self._readings(queries), self._readings(neighbours), strict=True):
            own.append(gap_sizes(first[0], second[0], metric).sum(axis=1))
            moves.append(first[1] - second[1])
        trend = gap_sizes(np.sum(moves, axis=0), np.zeros(1), metric).sum(axis=1, keepdims=True)
        return fractions(np.transpose(own) + trend * fractions(np.abs(moves).sum(axis=2).T))

    def _readings(self, features: Features) -> Iterator[tuple[Floats, Floats]]:
        for column, marks, table in zip(features.columns, self.marks, self.tables, strict=True):
            reading = look_up(column, marks, table)
            yield reading[:, : -self.trend_width], reading[:, -self.trend_width :]
