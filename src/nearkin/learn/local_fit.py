"""A straight-line fit over each query's neighbours, written as a change to their shares of the vote.

A mean is pulled towards the side where more of the neighbours lie. Fitting a plane through them and reading
it off at the query removes that pull, and the reading is still a weighted sum of the neighbours' targets.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from nearkin.arrays import Floats, Integers
from nearkin.learn import votes
from nearkin.learn.sweep import Sweep


def term_table(points: Floats, target: Floats) -> Floats:
    """All that a fit needs of each training row, side by side so that one look-up fetches it."""
    return np.ascontiguousarray(np.column_stack([points, target, np.ones(len(target))]))


class _Plane(NamedTuple):
    """A neighbour's share is multiplied by 1 - (offset - centre) · tilt."""

    centres: Floats
    tilts: Floats
    readings: Floats


@dataclass(frozen=True)
class LocalFit:
    """One search's neighbours, ready to fit a plane through any number of them."""

    sweep: Sweep
    terms: Floats
    """For each query and neighbour: its offsets from the query, its target less the nearest's, and a one."""

    @classmethod
    def around(cls, queries: Floats, rows: Integers, table: Floats, sweep: Sweep) -> Self:
        """`rows` are the queries' neighbours, as places in a table that `term_table` made."""
        terms = table.take(rows, axis=0)
        terms -= np.column_stack([queries, sweep.targets[:, 0], np.zeros(len(queries))])[:, None]
        return cls(sweep, terms)

    def readings(self, ks: Sequence[int]) -> Iterator[Floats]:
        """The predicted numbers for each of the ascending ks."""
        return (plane.readings for plane in self._planes(ks))

    def poll(self, k: int) -> tuple[Floats, Floats]:
        """The readings at k, and the shares that give them. Those add up to one, but some may be negative."""
        [plane] = self._planes([k])
        moves = (self.terms[:, :k, :-2] - plane.centres[:, None]) @ plane.tilts[:, :, None]
        return plane.readings, votes.shares(self.sweep.weights(k)) * (1 - moves[:, :, 0])

    def _planes(self, ks: Sequence[int]) -> Iterator[_Plane]:
        targets = self.sweep.targets
        lows, highs = np.minimum.accumulate(targets, axis=1), np.maximum.accumulate(targets, axis=1)
        for k, (products, squares) in zip(ks, self._sums(ks), strict=True):
            yield _plane(products, squares, targets[:, 0], lows[:, k - 1], highs[:, k - 1])

    def _sums(self, ks: Sequence[int]) -> Iterator[tuple[Floats, Floats]]:
        """The weighted sums of the products of each two terms, and the sums of the squared weights."""

        def over(weights: Floats, part: slice) -> tuple[Floats, Floats]:
            terms, weights = self.terms[:, part], weights[:, part]
            return (terms * weights[:, :, None]).mT @ terms, np.vecdot(weights, weights)

        if self.sweep.weighting not in votes.CUMULATIVE:
            yield from (over(self.sweep.weights(k), slice(k)) for k in ks)
            return
        weights, products, squares = self.sweep.weights(ks[-1]), np.zeros(1), np.zeros(1)
        for counted, k in zip([0, *ks], ks, strict=False):
            more = over(weights, slice(counted, k))
            products, squares = products + more[0], squares + more[1]
            yield products, squares


def _plane(products: Floats, squares: Floats, nearest: Floats, lows: Floats, highs: Floats) -> _Plane:
    totals, width = products[:, -1, -1], products.shape[1] - 2
    moments = products[:, :width, :-1] / totals[:, None, None]
    averages = products[:, -1, :-1] / totals[:, None]
    centres, means = averages[:, :-1], nearest + averages[:, -1]
    # The ridge grows with the neighbours' distance and shrinks with their number, so that a plane through
    # a few close rows is never carried far.
    ridge = np.trace(moments, axis1=1, axis2=2) * squares / totals**2 + 1e-12
    moments -= centres[:, :, None] * averages[:, None]
    np.einsum("qcc->qc", moments[:, :, :-1])[:] += ridge[:, None]
    tilts = np.linalg.solve(moments[:, :, :-1], centres[:, :, None])[:, :, 0]
    # The plane is followed only as far as the neighbours' own targets go, so a price never turns negative.
    shifts = -np.vecdot(moments[:, :, -1], tilts)
    readings = np.clip(means + shifts, lows, highs)
    room = np.abs(readings - means)
    followed = np.divide(room, np.abs(shifts), out=np.ones(len(room)), where=np.abs(shifts) > room)
    return _Plane(centres, tilts * followed[:, None], readings)
