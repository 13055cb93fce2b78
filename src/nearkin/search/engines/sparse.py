"""The engine for sparse rows."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from nearkin.arrays import Floats, Integers
from nearkin.kernels.folds import Squares
from nearkin.kernels.pool import Job
from nearkin.kernels.sparse import SWEEP, Postings, Spread, search_by_column, search_by_row
from nearkin.kernels.sparse_pools import Entries, Pools, SparseTask
from nearkin.search import threads
from nearkin.search.derived import Derived
from nearkin.search.engines.base import fold_for, frozen, grouped, new_job
from nearkin.search.formulas import sparse_sums
from nearkin.search.neighbours import Neighbours, Rows
from nearkin.search.norms import Norm
from nearkin.search.plan import Plan

_SMALLEST_TASK = 2**19
_LARGEST_TASK = 2**29
"""The most entries that a task of queries could read."""
_WIDEST_SPREAD = 2**22
_MOST_SPREAD_VALUES = 2**22
_INDEXING_COST = 20
"""Of one entry, in visits to an entry."""


class SparseEngine:
    def __init__(self, rows: Rows, norm: Norm, plan: Plan, derived: Derived) -> None:
        self._rows, self._width = _entries(rows), rows.shape[1]
        self._fold = fold_for(norm)
        self._plan = plan
        self._derived = derived
        self._postings = derived.find("postings", Postings)
        self._regret = 0.0
        """What the searches so far would have saved by going through postings."""

    def prepare(self) -> None:
        self._derived.keep("postings", self._by_column())

    def nearest(self, queries: Rows, k: int, ceilings: Floats) -> Neighbours:
        task, count = SparseTask(self._rows, _entries(queries), new_job(k, ceilings)), len(ceilings)
        used = min(int(np.diff(queries.indptr).max()) * min(count, SWEEP), self._width)
        fits = self._width <= _WIDEST_SPREAD and max(used, 4 * k) * SWEEP <= _MOST_SPREAD_VALUES
        if fits and self._one_pass_pays(task.queries):
            self._share(
                search_by_row,
                task,
                SWEEP,
                lambda: (Pools.allocate(k, SWEEP), Spread.allocate(self._width, used)),
            )
        else:
            postings = self._by_column()
            self._share(
                search_by_column,
                task,
                1,
                lambda: (postings, Pools.allocate(k, 1), np.zeros(len(postings.weights))),
            )
        return Neighbours(task.job.distances, task.job.rows)

    def _one_pass_pays(self, queries: Entries) -> bool:
        """A pass visits every entry for SWEEP queries; postings, once built, visit only shared ones."""
        stored, count, rows = len(self._rows.values), len(queries.starts) - 1, len(self._rows.starts)
        by_row = 3 * -(-count // SWEEP) * (stored + 8 * rows)
        saving = by_row - self._users[queries.columns].sum() - count * rows / 8
        self._regret += max(saving, 0)
        return saving < 0 or (self._postings is None and self._regret < _INDEXING_COST * stored)

    @cached_property
    def _users(self) -> Integers:
        """About how many rows use each column."""
        step = len(self._rows.columns) // 2**18 | 1
        return np.bincount(self._rows.columns[::step], minlength=self._width) * step

    def _share(
        self,
        kernel: Callable[..., None],
        task: SparseTask,
        together: int,
        allocate: Callable[[], tuple[Any, ...]],
    ) -> None:
        spaces, n_jobs = threads.PerThread(allocate), self._plan.n_jobs

        def search(groups: slice) -> None:
            span = slice(groups.start * together, groups.stop * together)
            queries = task.queries._replace(starts=task.queries.starts[span.start :])
            kernel(
                SparseTask(task.rows, queries, Job._make(array[span] for array in task.job)),
                self._fold,
                *spaces.get(),
            )

        cost, groups = len(task.rows.starts) + len(task.rows.values), -(-len(task.job.rows) // together)
        spans = threads.shares(groups, _SMALLEST_TASK // cost, _LARGEST_TASK // (cost * together), n_jobs)
        threads.run(search, spans, n_jobs, "Searching")

    def _by_column(self) -> Postings:
        if self._postings is None:
            starts, columns, values = self._rows
            count, order = len(starts) - 1, grouped(columns)
            owners = np.repeat(np.arange(count, dtype=np.int32), np.diff(starts))
            weights = np.full(count + -count % 64, np.nan)
            weights[:count] = sparse_sums(
                values**2 if isinstance(self._fold, Squares) else abs(values), starts
            )
            self._postings = frozen(Postings(columns[order], owners[order], values[order], weights))
        return self._postings


def _entries(rows: Rows) -> Entries:
    columns = rows.indices.astype(np.int32, copy=False)
    return frozen(Entries(rows.indptr.astype(np.int64), columns.view(), rows.data.view()))
