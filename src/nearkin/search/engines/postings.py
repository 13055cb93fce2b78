"""The engine for sparse rows."""

import numpy as np

from nearkin.arrays import Floats
from nearkin.kernels import postings
from nearkin.kernels.pool import Job, Pool
from nearkin.kernels.postings import SWEEP, Entries, Postings
from nearkin.search import threads
from nearkin.search.derived import Derived
from nearkin.search.engines.base import fold_for, frozen, grouped, new_job
from nearkin.search.neighbours import Neighbours, Rows
from nearkin.search.norms import Norm
from nearkin.search.plan import Plan

_SMALLEST_TASK = 2**19
_LARGEST_TASK = 2**28
"""The most entries that a task of queries could read."""


class PostingsEngine:
    def __init__(self, rows: Rows, norm: Norm, plan: Plan, derived: Derived) -> None:
        self._rows, self._fold, self._plan = _entries(rows), fold_for(norm), plan
        self._postings = derived.find("postings", Postings) or frozen(_by_column(rows, norm))
        self._derived = derived

    def prepare(self) -> None:
        self._derived.keep("postings", self._postings)

    def nearest(self, queries: Rows, k: int, ceilings: Floats) -> Neighbours:
        job, entries, rows = new_job(k, ceilings), _entries(queries), len(self._postings.weights)
        spaces = threads.PerThread(lambda: (Pool.allocate(k, 2), np.zeros(rows)))

        def search(span: slice) -> None:
            part, answers = (
                entries._replace(starts=entries.starts[span.start :]),
                Job._make(array[span] for array in job),
            )
            postings.search(self._postings, self._fold, self._rows, part, answers, *spaces.get())

        cost = rows + len(self._rows.values)
        spans = threads.shares(
            len(ceilings), _SMALLEST_TASK // cost, _LARGEST_TASK // cost, self._plan.n_jobs
        )
        threads.run(search, spans, self._plan.n_jobs, "Searching")
        return Neighbours(job.distances, job.rows)


def _entries(rows: Rows) -> Entries:
    columns = rows.indices.astype(np.int32, copy=False)
    return frozen(Entries(rows.indptr.astype(np.int64), columns.view(), rows.data.view()))


def _by_column(rows: Rows, norm: Norm) -> Postings:
    count, order = rows.shape[0], grouped(rows.indices)
    owners = np.repeat(np.arange(count, dtype=np.int32), np.diff(rows.indptr))
    weights = np.full(count + -count % SWEEP, np.nan)
    weights[:count] = np.bincount(
        owners, np.square(rows.data) if norm.fold == "squares" else abs(rows.data), count
    )
    return Postings(
        rows.indices[order].astype(np.int32, copy=False), owners[order], rows.data[order], weights
    )
