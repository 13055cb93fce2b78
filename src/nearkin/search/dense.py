"""Search dense rows under a norm: with NumPy at first, and with the kernels once they pay."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from nearkin.arrays import Array, Floats
from nearkin.search import formulas, threads
from nearkin.search.metrics import every_pair
from nearkin.search.neighbours import Neighbours, Searcher
from nearkin.search.norms import Norm
from nearkin.search.pairwise import PairwiseSearch
from nearkin.search.plan import Plan
from nearkin.search.warmup import kernels_pay, numpy_seconds

if TYPE_CHECKING:
    from nearkin.search.engines.choice import Engines

_TASK_VALUES = 2**19


def row_lengths(rows: Array, plan: Plan) -> Floats:
    lengths = np.empty(len(rows))
    compiled = plan.engine != "numpy" and kernels_pay("squares", numpy_seconds(4, *rows.shape))

    def measure(span: slice) -> None:
        if compiled:
            from nearkin.kernels.points import Points, measure_lengths, padded

            measure_lengths(Points.of(rows[span]), np.zeros(padded(rows.shape[1])), lengths[span])
        else:
            lengths[span] = formulas.lengths(rows[span])

    threads.run(measure, threads.spans(len(rows), _TASK_VALUES // rows.shape[1]), plan.n_jobs)
    return lengths


class DenseSearch:
    """Rows are divided by `divisors`, if given, as they are read."""

    def __init__(self, rows: Array, norm: Norm, plan: Plan, divisors: Floats | None = None) -> None:
        self._rows = rows
        self._norm = norm
        self._plan = plan
        self._divisors = divisors
        self._engines: Engines | None = None

    def nearest(self, queries: Array, k: int, ceilings: Floats) -> Neighbours:
        if self._engines is None and self._stays_with_numpy(len(queries)):
            return self._by_numpy.nearest(queries, k, ceilings)
        return self._compiled().choose(len(queries), k).nearest(queries, k, ceilings)

    def _stays_with_numpy(self, queries: int) -> bool:
        if self._plan.engine != "auto":
            return self._plan.engine == "numpy"
        return not kernels_pay(self._norm.fold, numpy_seconds(queries, *self._rows.shape))

    @cached_property
    def _by_numpy(self) -> Searcher:
        points = self._rows if self._divisors is None else self._rows / self._divisors[:, None]
        return PairwiseSearch(points, every_pair(self._norm.formula), self._plan)

    def _compiled(self) -> "Engines":
        if self._engines is None:
            from nearkin.search.engines.choice import Engines

            self._engines = Engines(self._rows, self._divisors, self._norm, self._plan)
        return self._engines
