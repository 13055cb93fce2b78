"""Choose an engine for dense rows from the data and the job, and build it when it is first needed."""

import math

from nearkin.arrays import Array, Floats
from nearkin.kernels.cells import MOST_CELLS
from nearkin.kernels.codes import MOST_COLUMNS
from nearkin.kernels.points import Points
from nearkin.search.derived import Derived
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


def cell_count(rows: int, width: int, queries: float) -> int:
    """How many cells a screen deserves for this many queries."""
    return int(max(min(rows**0.5 / 2, queries / 48, MOST_CELLS), 1))


def suits_tree(rows: int, width: int, queries: float) -> bool:
    return width <= 5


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
        engine, job = self._plan.engine, (len(self._points.raw), self._points.width, queries)
        with self._building():
            if self._review_at == math.inf or engine == "scan" or self._points.width > MOST_COLUMNS:
                self._review_at = math.inf
            elif engine == "tree" or (engine == "auto" and suits_tree(*job)):
                self._built = TreeEngine.build(self._points, self._fold, self._plan)
                self._review_at = math.inf
            else:
                cells = cell_count(*job)
                self._built = ScreenEngine.build(self._points, self._fold, self._plan, cells)
                is_enough = 2 * cells > cell_count(*job[:2], math.inf) and suits_tree(*job) == suits_tree(
                    *job[:2], math.inf
                )
                self._review_at = math.inf if is_enough else 8 * queries if queries >= _BATCH else queries
