"""Choose an engine from the data and the job, and build it when it is first needed."""

from nearkin.arrays import Array, Floats
from nearkin.kernels.points import Points
from nearkin.search.engines.base import fold_for
from nearkin.search.engines.scan import ScanEngine
from nearkin.search.engines.screen import ScreenEngine
from nearkin.search.engines.tree import TreeEngine
from nearkin.search.neighbours import Searcher
from nearkin.search.norms import Norm
from nearkin.search.plan import Plan
from nearkin.search.threads import ForkSafeLock


def cell_count(rows: int, queries: int) -> int:
    return int(max(min(rows**0.5 / 2, queries / 48, 512), 1))


class Engines:
    def __init__(self, rows: Array, divisors: Floats | None, norm: Norm, plan: Plan) -> None:
        self._points, self._fold, self._plan = Points.of(rows, divisors), fold_for(norm), plan
        self._scan = ScanEngine(self._points, self._fold, plan)
        self._built: TreeEngine | None = None
        self._asked = 0
        self._building = ForkSafeLock()

    def choose(self, queries: int, k: int) -> Searcher:
        first, self._asked = not self._asked, self._asked + queries
        if self._plan.engine == "scan" or (self._plan.engine == "auto" and first and queries <= 8):
            return self._scan
        if self._built is None:
            with self._building():
                if self._built is None:
                    n, d = len(self._points.raw), self._points.width
                    if self._plan.engine == "tree" or (self._plan.engine == "auto" and d <= 5):
                        self._built = TreeEngine.build(self._points, self._fold, self._plan)
                    else:
                        cells = cell_count(n, queries if first else n)
                        self._built = ScreenEngine.build(self._points, self._fold, self._plan, cells)
        return self._built
