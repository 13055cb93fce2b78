"""Search sparse rows under a norm, without making them dense."""

import numpy as np

from nearkin.arrays import Floats
from nearkin.search.metrics import every_pair
from nearkin.search.neighbours import Neighbours, Rows
from nearkin.search.norms import Norm
from nearkin.search.pairwise import PairwiseSearch
from nearkin.search.plan import Plan


class SparseSearch:
    def __init__(self, rows: Rows, norm: Norm, plan: Plan) -> None:
        self._norm = norm
        self._by_numpy = PairwiseSearch(rows, self._table, plan)

    def nearest(self, queries: Rows, k: int, ceilings: Floats) -> Neighbours:
        return self._by_numpy.nearest(queries, k, ceilings)

    def _table(self, queries: Rows, rows: Rows) -> Floats:
        """Columns that are empty on both sides add exactly nothing, so the formula can skip them."""
        used = np.union1d(queries.indices, np.append(rows.indices, 0))
        return every_pair(self._norm.formula)(queries[:, used].toarray(), rows[:, used].toarray(order="F"))
