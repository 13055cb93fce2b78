"""Search under a norm: with NumPy at first, and with the kernels once they pay."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from nearkin.arrays import Floats
from nearkin.search.checks import is_sparse
from nearkin.search.derived import Derived
from nearkin.search.metrics import every_pair
from nearkin.search.neighbours import Neighbours, Rows, Searcher
from nearkin.search.norms import Norm
from nearkin.search.pairwise import PairwiseSearch
from nearkin.search.plan import Plan
from nearkin.search.warmup import kernels_pay, numpy_seconds

if TYPE_CHECKING:
    from nearkin.search.engines.choice import Engines
    from nearkin.search.engines.sparse import SparseEngine

LONG_RUN = 1000
"""Queries that a prepared index expects."""
_CALLS_TO_COME = 5
"""Rows that are searched a second time are likely to be searched again, so such a job counts this often."""


class NormedSearch(Searcher):
    """Dense rows are divided by `divisors`, if given, as they are read."""

    def __init__(
        self, rows: Rows, norm: Norm, plan: Plan, derived: Derived, divisors: Floats | None = None
    ) -> None:
        self._rows = rows
        self._norm = norm
        self._plan = plan
        self._derived = derived
        self._divisors = divisors
        self._expected_calls = 1
        self._compiled: Engines | SparseEngine | None = None

    def nearest(self, queries: Rows, k: int, ceilings: Floats) -> Neighbours:
        return (self._compiled_for(len(ceilings)) or self._by_numpy).nearest(queries, k, ceilings)

    def prepare(self) -> None:
        if compiled := self._compiled_for(LONG_RUN):
            compiled.prepare()

    def _compiled_for(self, queries: int) -> "Engines | SparseEngine | None":
        if self._compiled is None and self._kernels_pay(queries):
            if is_sparse(self._rows):
                from nearkin.search.engines.sparse import SparseEngine

                self._compiled = SparseEngine(self._rows, self._norm, self._plan, self._derived)
            else:
                from nearkin.search.engines.choice import Engines

                self._compiled = Engines(self._rows, self._divisors, self._norm, self._plan, self._derived)
        return self._compiled

    def _kernels_pay(self, queries: int) -> bool:
        family = "sparsetask" if is_sparse(self._rows) else self._norm.fold
        seconds = self._expected_calls * numpy_seconds(queries, *self._rows.shape)
        self._expected_calls = _CALLS_TO_COME
        return kernels_pay(self._plan.engine, family, seconds)

    @cached_property
    def _by_numpy(self) -> PairwiseSearch:
        points = self._rows if self._divisors is None else self._rows / self._divisors[:, None]
        table = self._sparse_table if is_sparse(points) else every_pair(self._norm.formula)
        return PairwiseSearch(points, table, self._plan)

    def _sparse_table(self, queries: Rows, rows: Rows) -> Floats:
        """Columns that are empty on both sides add exactly nothing, so the formula can skip them."""
        used = np.union1d(queries.indices, np.append(rows.indices, 0))
        return every_pair(self._norm.formula)(queries[:, used].toarray(), rows[:, used].toarray(order="F"))
