"""Pick the searcher for a metric."""

import numpy as np

from nearkin.arrays import Floats
from nearkin.search.angles import AngleSearch
from nearkin.search.derived import Derived
from nearkin.search.metrics import Angle, Metric, Pairwise, Precomputed, Projected, every_pair
from nearkin.search.neighbours import Rows, Searcher
from nearkin.search.normed import NormedSearch
from nearkin.search.norms import Norm
from nearkin.search.pairwise import PairwiseSearch, PrecomputedSearch
from nearkin.search.plan import Plan
from nearkin.search.projected import ProjectedSearch


def make_searcher(rows: Rows, metric: Metric, plan: Plan, derived: Derived) -> Searcher:
    match metric:
        case Norm():
            return NormedSearch(rows, metric, plan, derived)
        case Angle():
            return AngleSearch(rows, metric.centre, plan, derived)
        case Projected():
            if projection := metric.project(rows, derived):
                return ProjectedSearch(rows, metric.formula, projection, plan, derived)
            return PairwiseSearch(rows, every_pair(metric.formula), plan)
        case Pairwise():
            return PairwiseSearch(rows, metric.table, plan)
        case Precomputed():
            return PrecomputedSearch()


def distances_to_themselves(rows: Rows, metric: Metric, plan: Plan) -> Floats:
    """Zero, except that a zero vector has no angle and that not every function is a true metric."""
    distances = np.zeros(rows.shape[0])
    if isinstance(metric, Angle | Pairwise):
        for number in range(len(distances)):
            row = rows[number : number + 1]
            alone = make_searcher(row, metric, plan, Derived())
            distances[number] = alone.nearest(row, 1, np.array([np.inf])).distances[0, 0]
    return distances
