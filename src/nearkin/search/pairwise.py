"""Search by measuring every pair, a block at a time. This needs no compiled code."""

from collections.abc import Callable

import numpy as np

from nearkin.arrays import Array, Floats
from nearkin.search import threads
from nearkin.search.merge import merge_nearest
from nearkin.search.neighbours import NOBODY, Neighbours, Rows, Searcher
from nearkin.search.plan import Plan

_PAIRS = 2**16
"""Pairs measured at once: few enough to stay in the cache while a formula passes over its columns."""


def least(distances: Floats, k: int) -> Neighbours:
    """The k least entries of each line, with their column numbers; ties go to the lower column."""
    if distances.shape[1] <= 4 * k:
        columns = distances.argsort(axis=1, kind="stable")[:, :k]
        return Neighbours(np.take_along_axis(distances, columns, 1), columns)
    bound = np.partition(distances, k - 1, axis=1)[:, k - 1, None]
    chosen = distances <= bound
    if np.count_nonzero(chosen) > len(chosen) * k:  # Of those tied at the bound, only the first few count.
        tied = distances == bound
        room = k - np.count_nonzero(chosen & ~tied, axis=1)
        chosen &= ~tied | (tied.cumsum(axis=1, dtype=np.int32) <= room[:, None])
    places = np.flatnonzero(chosen).reshape(-1, k)
    places = np.take_along_axis(places, distances.take(places).argsort(axis=1, kind="stable"), 1)
    return Neighbours(distances.take(places), places % distances.shape[1])


def under(found: Neighbours, ceilings: Floats) -> Neighbours:
    beyond = found.distances > ceilings[:, None]
    return found.without(beyond) if beyond.any() else found


class PairwiseSearch(Searcher):
    def __init__(self, rows: Rows, table: Callable[[Rows, Rows], Floats], plan: Plan) -> None:
        self._rows = rows
        self._table = table
        self._plan = plan

    def nearest(self, queries: Rows, k: int, ceilings: Floats) -> Neighbours:
        count, width = self._rows.shape
        found = Neighbours.allocate(queries.shape[0], k)
        # Some formulas hold a block of gaps for every column at once.
        pairs = min(_PAIRS, 64 * _PAIRS // width)
        row_spans = threads.spans(count, max(pairs // min(queries.shape[0], 16), 4 * k))

        def search(span: slice) -> None:
            best = self._nearest_among(queries[span], row_spans[0], k)
            for row_span in row_spans[1:]:
                best = merge_nearest([best, self._nearest_among(queries[span], row_span, k)], k)
            found.put(span, best)

        blocks = threads.spans(queries.shape[0], pairs // row_spans[0].stop)
        threads.run(search, blocks, self._plan.n_jobs, "Searching")
        return under(found, ceilings)

    def _nearest_among(self, queries: Rows, span: slice, k: int) -> Neighbours:
        distances = np.asarray(self._table(queries, self._rows[span]), np.float64)
        if np.isnan(distances).any():
            raise ValueError("The metric gave NaN for a pair of rows.")
        distances, columns = least(distances.reshape(queries.shape[0], span.stop - span.start), k)
        return Neighbours(distances, columns + span.start)


class PrecomputedSearch(Searcher):
    """Each query holds its distance to every row or, if it is sparse, to the rows that count."""

    def nearest(self, queries: Rows, k: int, ceilings: Floats) -> Neighbours:
        found = Neighbours.allocate(queries.shape[0], k)
        if isinstance(queries, np.ndarray):
            for span in threads.spans(len(queries), _PAIRS // queries.shape[1]):
                found.put(span, least(queries[span].astype(np.float64), k))
        else:
            _fill_from_graph(found, queries)
        return under(found, ceilings)


def _fill_from_graph(found: Neighbours, graph: Rows) -> None:
    lines: Array = np.repeat(np.arange(graph.shape[0]), np.diff(graph.indptr))
    order = np.lexsort((graph.data, lines))
    ranks = np.arange(graph.nnz) - graph.indptr[lines]
    kept = ranks < found.rows.shape[1]
    found.distances[:], found.rows[:] = np.inf, NOBODY
    found.put((lines[kept], ranks[kept]), Neighbours(graph.data[order[kept]], graph.indices[order[kept]]))
