"""Choose an engine for dense rows from the data and the job, and build it when it is first needed."""

import math

import numpy as np

from nearkin.arrays import Array, Floats
from nearkin.kernels.codes import MOST_COLUMNS
from nearkin.kernels.folds import Fold
from nearkin.kernels.points import Points
from nearkin.search.derived import Derived
from nearkin.search.engines import centres
from nearkin.search.engines.base import fold_for
from nearkin.search.engines.scan import ScanEngine
from nearkin.search.engines.screen import ScreenEngine
from nearkin.search.engines.tree import TreeEngine
from nearkin.search.neighbours import Neighbours
from nearkin.search.norms import Norm
from nearkin.search.plan import Plan
from nearkin.search.threads import ForkSafeLock

_KINDS: dict[str, type[TreeEngine | ScreenEngine]] = {"tree": TreeEngine, "screen": ScreenEngine}
_FEW_QUERIES = 8
"""Building costs about as much as scanning for this many queries…"""
_FEW_VALUES = 2**20
"""…and never less than scanning this many values."""
_BATCH = 1000
"""A first call with this many queries is a job of known size; a smaller one may open a service."""
_QUERIES_PER_CELL = 48
"""It takes this many queries to repay measuring every row from one more centre."""
_NARROW = 5
_WIDE = 24
"""The tree always wins up to the first of these widths, and never beyond the second."""
_MOST_TREE_WORK = 2500
"""Leaves read for each query of a trial, times the width squared: where the two engines were timed level."""


def suits_tree(points: Points, fold: Fold, plan: Plan) -> bool:
    """It depends on how many directions the rows really vary in, so try a tree on a sample of them."""
    count, width = len(points.raw), points.width
    if not _NARROW < width <= _WIDE or count < 2048:
        return width <= _WIDE
    step = max(count >> 15, 8)
    trial = TreeEngine.build(points.part(np.arange(0, count, step)), fold, plan)
    leaves = trial.leaves_read(points.part(np.arange(32) * (count // step // 32) * step + 1), 10)
    return leaves * width**2 <= _MOST_TREE_WORK * max(count / 500_000, 1) ** 0.5


class Engines:
    def __init__(
        self, rows: Array, divisors: Floats | None, norm: Norm, plan: Plan, derived: Derived
    ) -> None:
        self._points, self._fold, self._plan = Points.of(rows, divisors), fold_for(norm), plan
        self._derived = derived
        self._scan = ScanEngine(self._points, self._fold, plan)
        self._asked = 0
        self._building = ForkSafeLock()
        self._built = self._saved() if derived else None
        self._review_at = math.inf if self._built else 0
        """How many queries it takes to think again about what is built."""

    def nearest(self, queries: Array, k: int, ceilings: Floats) -> Neighbours:
        first, self._asked = not self._asked, self._asked + len(queries)
        if self._asked > self._review_at and not self._scanning_pays(first):
            self._build_for(len(queries) if first else math.inf)
        return (self._built or self._scan).nearest(queries, k, ceilings)

    def prepare(self) -> None:
        self._build_for(math.inf)
        if self._built:
            self._built.keep_in(self._derived)

    def _saved(self) -> TreeEngine | ScreenEngine | None:
        for name, kind in _KINDS.items():
            if self._plan.engine in ("auto", name) and (
                found := kind.find(self._derived, self._points, self._fold, self._plan)
            ):
                return found
        return None

    def _scanning_pays(self, first: bool) -> bool:
        scanned = self._asked * len(self._points.raw) * (self._points.width + 16)
        return self._plan.engine == "auto" and (
            scanned <= _FEW_VALUES or (first and self._asked <= _FEW_QUERIES)
        )

    def _build_for(self, queries: float) -> None:
        """An engine is built at most twice: for the first call, and for good if the calls keep coming."""
        engine, basis = self._plan.engine, (self._points, self._fold, self._plan)
        with self._building():
            if self._review_at == math.inf or engine == "scan" or self._points.width > MOST_COLUMNS:
                self._review_at = math.inf
            elif engine == "tree" or (engine == "auto" and not self._built and suits_tree(*basis)):
                self._built, self._review_at = TreeEngine.build(*basis), math.inf
            else:
                deserved = centres.cell_count(self._fold, self._points)
                affordable = int(min(max(queries / _QUERIES_PER_CELL, 1), deserved))
                self._built = ScreenEngine.build(*basis, affordable)
                patience = 8 if queries >= _BATCH else 1
                self._review_at = math.inf if 2 * affordable > deserved else patience * queries
