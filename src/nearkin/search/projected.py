"""Search a metric through its projection, and measure the candidates by the metric's own formula."""

import numpy as np

from nearkin.arrays import Array, Flags, Floats, Integers
from nearkin.search import threads
from nearkin.search.checks import LARGEST
from nearkin.search.derived import Derived
from nearkin.search.formulas import Formula
from nearkin.search.merge import merge_nearest
from nearkin.search.neighbours import NOBODY, Neighbours, Searcher, widening
from nearkin.search.normed import NormedSearch
from nearkin.search.pairwise import under
from nearkin.search.plan import Plan
from nearkin.search.projections import Projection

_PAIRS = 2**15


class ProjectedSearch(Searcher):
    def __init__(
        self, rows: Array, formula: Formula, projection: Projection, plan: Plan, derived: Derived
    ) -> None:
        self._rows = rows
        self._formula = formula
        self._projection = projection
        self._plan = plan
        projected = derived.array("projected", lambda: self._project(rows))
        self._inner = NormedSearch(projected, projection.norm, plan, derived)

    def prepare(self) -> None:
        self._inner.prepare()

    def nearest(self, queries: Array, k: int, ceilings: Floats) -> Neighbours:
        found = Neighbours.allocate(len(queries), k)
        projected = self._project(queries)
        reaches = self._projection.reach(ceilings, queries)

        def attempt(waiting: Integers, fetch: int) -> Flags:
            candidates = self._inner.nearest(projected[waiting], fetch, reaches[waiting])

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
        def project(part: Array) -> Floats:
            projected = self._projection.apply(part)
            if not np.abs(projected).max() <= 4 * LARGEST:
                raise ValueError(
                    "With the metric's parameters, these values are so large that they overflow."
                )
            return projected

        results = np.empty((len(points), self._projection.width))
        return threads.map_rows(project, points, results, self._plan.n_jobs)

    def _measured(self, queries: Array, candidates: Integers, k: int) -> Neighbours:
        lines, places = np.nonzero(candidates != NOBODY)
        distances = np.full(candidates.shape, np.inf)
        pairs = queries.take(lines, axis=0), self._rows.take(candidates[lines, places], axis=0)
        distances[lines, places] = self._formula(*pairs)
        return merge_nearest([(distances, candidates)], k)
