"""Cosine and correlation: a Euclidean search among unit vectors, with the zero vectors kept apart."""

import numpy as np

from nearkin.arrays import Floats
from nearkin.search import formulas, threads
from nearkin.search.checks import is_sparse
from nearkin.search.dense import DenseSearch, row_lengths
from nearkin.search.merge import merge_nearest
from nearkin.search.neighbours import Neighbours, Rows
from nearkin.search.norms import HALF_SQUARED_EUCLIDEAN
from nearkin.search.pairwise import under
from nearkin.search.plan import Plan
from nearkin.search.sparse import SparseSearch


class AngleSearch:
    def __init__(self, rows: Rows, centre: bool, plan: Plan) -> None:
        self._centre = centre
        self._plan = plan
        rows, lengths = self._with_lengths(rows)
        self._zero_rows = np.flatnonzero(lengths == 0)
        self._other_rows = np.flatnonzero(lengths)
        if len(self._zero_rows):
            rows, lengths = rows[self._other_rows], lengths[self._other_rows]
        self.inner = (
            SparseSearch(_divided(rows, lengths), HALF_SQUARED_EUCLIDEAN, plan)
            if is_sparse(rows)
            else DenseSearch(rows, HALF_SQUARED_EUCLIDEAN, plan, divisors=lengths)
        )

    def nearest(self, queries: Rows, k: int, ceilings: Floats) -> Neighbours:
        queries, lengths = self._with_lengths(queries)
        if lengths.all():
            return self._nearest_to_units(_divided(queries, lengths), k, ceilings)
        found = under(_at_distance_one(np.arange(k), len(lengths)), ceilings)
        if len(others := np.flatnonzero(lengths)):
            units = _divided(queries[others], lengths[others])
            found.put(others, self._nearest_to_units(units, k, ceilings[others]))
        return found

    def _nearest_to_units(self, units: Rows, k: int, ceilings: Floats) -> Neighbours:
        if not len(self._zero_rows):
            return self.inner.nearest(units, k, ceilings)
        parts = [under(_at_distance_one(self._zero_rows[:k], len(ceilings)), ceilings)]
        if fetch := min(k, len(self._other_rows)):
            parts.append(self.inner.nearest(units, fetch, ceilings).renumbered(self._other_rows))
        return merge_nearest(parts, k)

    def _with_lengths(self, rows: Rows) -> tuple[Rows, Floats]:
        if is_sparse(rows):
            owners = np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))
            return rows, np.sqrt(np.bincount(owners, np.square(rows.data), rows.shape[0]))
        if self._centre:
            rows = self._centred(rows)
        return rows, row_lengths(rows, self._plan)

    def _centred(self, rows: Rows) -> Floats:
        centred = np.empty(rows.shape)

        def fill(span: slice) -> None:
            centred[span] = formulas.centred(rows[span])

        threads.run(fill, threads.spans(len(rows), 2**16 // rows.shape[1]), self._plan.n_jobs)
        return centred


def _divided(rows: Rows, lengths: Floats) -> Rows:
    if not is_sparse(rows):
        return rows / lengths[:, None]
    values = rows.data / np.repeat(lengths, np.diff(rows.indptr))
    return type(rows)((values, rows.indices, rows.indptr), shape=rows.shape)


def _at_distance_one(rows: Rows, queries: int) -> Neighbours:
    return Neighbours(np.ones((queries, len(rows))), np.tile(rows, (queries, 1)))
