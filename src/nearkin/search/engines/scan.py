"""The scan: no index at all."""

from nearkin.arrays import Array, Floats
from nearkin.kernels.folds import Fold
from nearkin.kernels.points import Points, padded
from nearkin.kernels.scan import Workspace, scan
from nearkin.search import threads
from nearkin.search.engines.base import new_job, with_space
from nearkin.search.merge import merge_nearest
from nearkin.search.neighbours import Neighbours, in_blocks
from nearkin.search.plan import Plan

_TASK_VALUES = 2**20


class ScanEngine:
    def __init__(self, points: Points, fold: Fold, plan: Plan) -> None:
        self._points = points
        self._fold = fold
        self._plan = plan

    def nearest(self, queries: Array, k: int, ceilings: Floats) -> Neighbours:
        count, cost = len(self._points.raw), padded(self._points.width)
        if count * cost * len(queries) <= _TASK_VALUES:
            return self._scan(self._points, queries, k, ceilings)
        row_spans = threads.spans(count, max(_TASK_VALUES // cost, 64 * k))

        def search(span: slice) -> Neighbours:
            def among(rows: slice) -> Neighbours:
                return self._scan(self._points.part(rows), queries[span], k, ceilings[span]).shifted(
                    rows.start
                )

            return merge_nearest(threads.run(among, row_spans, self._plan.n_jobs), k)

        return in_blocks(search, len(queries), k, 16, self._plan.n_jobs)

    def _scan(self, points: Points, queries: Array, k: int, ceilings: Floats) -> Neighbours:
        job = new_job(k, ceilings)
        with_space(scan, (self._fold, points, Points.of(queries), job), Workspace.allocate, k, points.width)
        return Neighbours(job.distances, job.rows)
