"""Search dense rows under a norm, with the engine that suits the data and the job."""

import numpy as np

from nearkin.arrays import Array, Floats
from nearkin.search import formulas
from nearkin.search.metrics import every_pair
from nearkin.search.neighbours import Neighbours
from nearkin.search.norms import Norm
from nearkin.search.pairwise import PairwiseSearch
from nearkin.search.plan import Plan


def row_lengths(rows: Array, plan: Plan) -> Floats:
    return formulas.lengths(rows)


class DenseSearch:
    def __init__(self, rows: Array, norm: Norm, plan: Plan, divisors: Floats | None = None) -> None:
        points = rows if divisors is None else rows / divisors[:, None]
        self._engine = PairwiseSearch(np.asfortranarray(points), every_pair(norm.formula), plan)

    def nearest(self, queries: Array, k: int, ceilings: Floats) -> Neighbours:
        return self._engine.nearest(queries, k, ceilings)
