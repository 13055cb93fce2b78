"""Cosine and correlation: a Euclidean search among unit vectors, with the zero vectors kept apart."""

import numpy as np

from nearkin.arrays import Array, Floats
from nearkin.search import formulas, threads
from nearkin.search.checks import is_sparse
from nearkin.search.derived import Derived
from nearkin.search.merge import merge_nearest
from nearkin.search.neighbours import Neighbours, Rows, Searcher
from nearkin.search.normed import NormedSearch
from nearkin.search.norms import HALF_SQUARED_EUCLIDEAN
from nearkin.search.pairwise import under
from nearkin.search.plan import Plan
from nearkin.search.warmup import kernels_pay, numpy_seconds

_FEW_VALUES = 2**14


class AngleSearch(Searcher):
    def __init__(self, rows: Rows, centre: bool, plan: Plan, derived: Derived) -> None:
        self._centre = centre
        self._plan = plan
        points = derived.array("centred", lambda: self._centred(rows)) if centre else rows
        lengths = derived.array("lengths", lambda: self._lengths(points))
        self._zero_rows, self._other_rows = np.flatnonzero(lengths == 0), np.flatnonzero(lengths)
        lengths = lengths[self._other_rows]
        if is_sparse(points):
            units = _divided(points[self._other_rows] if len(self._zero_rows) else points, lengths)
            self._inner = NormedSearch(units, HALF_SQUARED_EUCLIDEAN, plan, derived)
        else:
            kept = (
                derived.array("non-zero", lambda: points[self._other_rows])
                if len(self._zero_rows)
                else points
            )
            self._inner = NormedSearch(kept, HALF_SQUARED_EUCLIDEAN, plan, derived, divisors=lengths)

    def prepare(self) -> None:
        if len(self._other_rows):
            self._inner.prepare()

    def nearest(self, queries: Rows, k: int, ceilings: Floats) -> Neighbours:
        queries = self._centred(queries) if self._centre else queries
        lengths = self._lengths(queries)
        if lengths.all():
            return self._nearest_to_units(_divided(queries, lengths), k, ceilings)
        found = under(_at_distance_one(np.arange(k), len(lengths)), ceilings)
        if len(others := np.flatnonzero(lengths)):
            units = _divided(queries[others], lengths[others])
            found.put(others, self._nearest_to_units(units, k, ceilings[others]))
        return found

    def _nearest_to_units(self, units: Rows, k: int, ceilings: Floats) -> Neighbours:
        if not len(self._zero_rows):
            return self._inner.nearest(units, k, ceilings)
        parts = [under(_at_distance_one(self._zero_rows[:k], len(ceilings)), ceilings)]
        if fetch := min(k, len(self._other_rows)):
            parts.append(self._inner.nearest(units, fetch, ceilings).renumbered(self._other_rows))
        return merge_nearest(parts, k)

    def _lengths(self, rows: Rows) -> Floats:
        if is_sparse(rows):
            return np.sqrt(formulas.sparse_sums(np.square(rows.data), rows.indptr))
        measure = formulas.lengths
        if rows.size > _FEW_VALUES and kernels_pay(
            self._plan.engine, "squares", numpy_seconds(0, *rows.shape)
        ):
            from nearkin.kernels.points import lengths as measure
        return threads.map_rows(measure, rows, np.empty(len(rows)), self._plan.n_jobs)

    def _centred(self, rows: Array) -> Floats:
        return threads.map_rows(formulas.centred, rows, np.empty(rows.shape), self._plan.n_jobs)


def _divided(rows: Rows, lengths: Floats) -> Rows:
    if not is_sparse(rows):
        return rows / lengths[:, None]
    values = rows.data / np.repeat(lengths, np.diff(rows.indptr))
    return type(rows)((values, rows.indices, rows.indptr), shape=rows.shape)


def _at_distance_one(rows: Rows, queries: int) -> Neighbours:
    return Neighbours(np.ones((queries, len(rows))), np.tile(rows, (queries, 1)))
