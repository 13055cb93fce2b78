"""Pick the searcher for a metric."""

import numpy as np

from nearkin.arrays import Floats
from nearkin.search.angles import AngleSearch
from nearkin.search.checks import is_sparse
from nearkin.search.dense import DenseSearch
from nearkin.search.metrics import Angle, Metric, Pairwise, Precomputed, Projected, every_pair
from nearkin.search.neighbours import Rows, Searcher
from nearkin.search.norms import Norm
from nearkin.search.pairwise import PairwiseSearch, PrecomputedSearch
from nearkin.search.plan import Plan
from nearkin.search.projected import ProjectedSearch
from nearkin.search.sparse import SparseSearch


def make_searcher(rows: Rows, metric: Metric, plan: Plan) -> Searcher:
    match metric:
        case Norm():
            return SparseSearch(rows, metric, plan) if is_sparse(rows) else DenseSearch(rows, metric, plan)
        case Angle():
            return AngleSearch(rows, metric.centre, plan)
        case Projected():
            if projection := metric.project(rows):
                return ProjectedSearch(rows, metric.formula, projection, plan)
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
            alone = make_searcher(row, metric, plan)
            distances[number] = alone.nearest(row, 1, np.array([np.inf])).distances[0, 0]
    return distances
