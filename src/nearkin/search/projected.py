"""Search a metric through its projection, and measure the candidates by the metric's own formula."""

import numpy as np

from nearkin.arrays import Array, Flags, Floats, Integers
from nearkin.search import threads
from nearkin.search.checks import LARGEST
from nearkin.search.dense import DenseSearch
from nearkin.search.formulas import Formula
from nearkin.search.merge import merge_nearest
from nearkin.search.neighbours import NOBODY, Neighbours, widening
from nearkin.search.pairwise import under
from nearkin.search.plan import Plan
from nearkin.search.projections import Projection

_PAIRS = 2**15
_PROJECTED_VALUES = 2**16


class ProjectedSearch:
    def __init__(self, rows: Array, formula: Formula, projection: Projection, plan: Plan) -> None:
        self._rows = rows
        self._formula = formula
        self._projection = projection
        self._plan = plan
        self.inner = DenseSearch(self._project(rows), projection.norm, plan)

    def nearest(self, queries: Array, k: int, ceilings: Floats) -> Neighbours:
        found = Neighbours.allocate(len(queries), k)
        projected = self._project(queries)
        reaches = self._projection.reach(ceilings, queries)

        def attempt(waiting: Integers, fetch: int) -> Flags:
            candidates = self.inner.nearest(projected[waiting], fetch, reaches[waiting])

            def measure(span: slice) -> None:
                found.put(waiting[span], self._measured(queries[waiting[span]], candidates.rows[span], k))

            pairs = min(_PAIRS, 32 * _PAIRS // queries.shape[1])
            threads.run(measure, threads.spans(len(waiting), pairs // fetch), self._plan.n_jobs)
            needed = self._projection.reach(found.distances[waiting, -1], queries[waiting])
            reaches[waiting] = np.minimum(reaches[waiting], needed)
            # Every row not fetched lies at least as far as the last one that was.
            return (candidates.distances[:, -1] > reaches[waiting]) | (candidates.rows[:, -1] == NOBODY)

        widening(attempt, len(queries), k + 1, len(self._rows))
        return under(found, ceilings)

    def _project(self, points: Array) -> Floats:
        projected = np.empty((len(points), self._projection.apply(points[:1]).shape[1]))

        def fill(span: slice) -> None:
            projected[span] = self._projection.apply(points[span])
            if not np.abs(projected[span]).max() <= 4 * LARGEST:
                raise ValueError(
                    "With the metric's parameters, these values are so large that they overflow."
                )

        threads.run(fill, threads.spans(len(points), _PROJECTED_VALUES // points.shape[1]), self._plan.n_jobs)
        return projected

    def _measured(self, queries: Array, candidates: Integers, k: int) -> Neighbours:
        lines, places = np.nonzero(candidates != NOBODY)
        distances = np.full(candidates.shape, np.inf)
        pairs = queries.take(lines, axis=0), self._rows.take(candidates[lines, places], axis=0)
        distances[lines, places] = self._formula(*pairs)
        return merge_nearest([(distances, candidates)], k)
