"""`Index`: exact neighbours among a set of rows."""

import os
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from nearkin.arrays import Floats, Integers
from nearkin.columns import check_column_order, column_labels
from nearkin.search import checks, metrics, own_rows, saving
from nearkin.search.derived import Derived
from nearkin.search.disk import SMALLEST_BUDGET, DiskRows, DiskSearch, NpyRows, RowSource
from nearkin.search.neighbours import BLOCK_BYTES, NOBODY, Neighbours, Rows, Searcher, in_blocks
from nearkin.search.normed import LONG_RUN
from nearkin.search.norms import Norm
from nearkin.search.plan import Plan
from nearkin.search.radius import within
from nearkin.search.ragged import Ragged
from nearkin.search.searchers import distances_to_themselves, make_searcher
from nearkin.search.segments import Segment, Segments, as_array, stacked
from nearkin.search.threads import ForkSafeLock

if TYPE_CHECKING:
    from nearkin.store import Archive

MetricName = str | Callable[..., float]


class Index:
    """Exact nearest neighbours, ordered by (distance, row number).

    Results are the same, bit for bit, whatever the engine, the threads or the CPU. Any number of
    threads may query and update one index at once.

    Parameters
    ----------
    X : array or SciPy sparse matrix of shape (rows, columns)
        Real numbers of any type. They are copied, so later edits to X change nothing.
    metric : str or callable
        Any metric that scikit-learn's neighbours accept, a function of two rows, or "precomputed".
    engine : {"auto", "numpy", "scan", "tree", "screen"}
        Forces an engine, for testing and timing. Each is built when it is first needed.
    n_jobs : int, optional
        The most threads to use. By default, one for each core that the process may use, or OMP_NUM_THREADS.
    **metric_params
        `p` and `w` for Minkowski, `V` for seuclidean, `V` or `VI` for Mahalanobis, or a function's keywords.

    Examples
    --------
    >>> index = Index([[0, 0], [3, 4], [6, 8]])
    >>> distances, rows = index.query([[3, 3]], k=2)
    >>> rows.tolist()
    [[1, 0]]
    """

    def __init__(
        self,
        X: Any,
        metric: MetricName = "euclidean",
        *,
        engine: str = "auto",
        n_jobs: int | None = None,
        **metric_params: Any,
    ) -> None:
        table = checks.as_table(X, "X", is_graph=metric == "precomputed")
        recipe = saving.Recipe(
            metric, deepcopy(metric_params), table.shape[1], checks.is_sparse(table), _names(X)
        )
        self._configure(recipe, Plan.checked(engine, n_jobs))
        if self._precomputed and table.shape[0] != table.shape[1]:
            raise ValueError(f"Precomputed distances must be a square matrix, not of shape {table.shape}.")
        self._append(table)

    @classmethod
    def on_disk(
        cls,
        source: str | os.PathLike[str] | RowSource,
        metric: MetricName = "euclidean",
        *,
        memory: int = 256 * 2**20,
        engine: str = "auto",
        n_jobs: int | None = None,
        **metric_params: Any,
    ) -> Self:
        """An index that leaves its rows where they are, and reads through them for each batch of queries.

        `source` is the path of a .npy file, a memory map, a `ParquetRows`, or anything else with a `shape`
        that gives rows for a slice. A search holds at most `memory` bytes beyond its result.
        """
        rows = NpyRows(source) if isinstance(source, str | os.PathLike) else source
        if len(rows.shape) != 2 or 0 in rows.shape:
            raise ValueError(f"X must be a table with rows and columns, but its shape is {rows.shape}.")
        if memory < SMALLEST_BUDGET:
            raise ValueError(f"memory is in bytes and must be at least {SMALLEST_BUDGET}, not {memory}.")
        index = cls.__new__(cls)
        index._configure(
            saving.Recipe(metric, deepcopy(metric_params), rows.shape[1]), Plan.checked(engine, n_jobs)
        )
        index._require_points("stay on disk")
        index._batch_bytes = min(index._batch_bytes, int(memory) // 16)
        disk = DiskRows(rows, int(memory), lambda block, first: index._checked(block, "X", first))
        segment = Segment.of(disk, range(rows.shape[0]), lambda *_: DiskSearch(disk, index._searcher))
        index._segments = Segments((segment,), rows.shape[0])
        return index

    def _configure(self, recipe: saving.Recipe, plan: Plan) -> None:
        self._recipe = recipe
        self._plan = plan
        self._metric = metrics.resolve(recipe.metric, recipe.width, recipe.parameters)
        if recipe.sparse and not metrics.takes_sparse(self._metric):
            raise ValueError(f"Metric {recipe.metric!r} not valid for sparse input. Pass X.toarray().")
        self._precomputed = isinstance(self._metric, metrics.Precomputed)
        self._allowed = metrics.allowed_values(self._metric)
        self._batch_bytes = 2 * BLOCK_BYTES
        self._segments = Segments((), 0)
        self._updating = ForkSafeLock()

    def __len__(self) -> int:
        return len(self._segments)

    def __repr__(self) -> str:
        return f"<Index of {len(self):,} rows × {self.width:,} columns, metric={self._recipe.metric!r}>"

    @property
    def width(self) -> int:
        """The number of columns."""
        return self._recipe.width

    @property
    def row_numbers(self) -> Integers:
        """The numbers of the rows now in the index, ascending."""
        return as_array(self._segments.numbers())

    @property
    def data(self) -> Rows:
        """The rows now in the index, in the order of `row_numbers`. Do not edit them."""
        parts = self._in_memory().parts
        return stacked([part.live_rows() for part in parts]) if parts else np.empty((0, self.width))

    @property
    def n_jobs(self) -> int | None:
        """The most threads that a search uses. It can be set."""
        return self._plan.n_jobs

    @n_jobs.setter
    def n_jobs(self, n_jobs: int | None) -> None:
        self._plan.n_jobs = Plan.checked(self._plan.engine, n_jobs).n_jobs

    def query(self, Q: Any = None, k: int = 1, *, include_self: bool = False) -> Neighbours:
        """The k nearest rows to each row of Q, as (distances, rows), both of shape (queries, k).

        With no Q, the queries are the indexed rows. Each is then left out of its own neighbours or, with
        `include_self`, always among them, even if it has more than k copies.
        """
        segments = self._segments
        if Q is None:
            return self._query_own(segments, segments.numbers(), k, include_self)
        table, k = self._table(Q, "Q"), checks.check_k(k, len(segments))

        def search(span: slice) -> Neighbours:
            queries, ceilings = (
                self._checked(table[span], "Q", span.start),
                np.full(span.stop - span.start, np.inf),
            )
            return self._complete(segments.nearest(queries, k, ceilings))

        count = table.shape[0]
        return in_blocks(search, count, k, self._block_size(segments, count, k, table), self._plan.n_jobs)

    def query_rows(self, rows: Any, k: int = 1, *, include_self: bool = False) -> Neighbours:
        """Like `query` with no Q, for only the indexed rows with these numbers."""
        return self._query_own(self._segments, checks.as_row_numbers(rows), k, include_self)

    def query_radius(
        self, Q: Any = None, radius: Any = 1.0, *, include_self: bool = False
    ) -> tuple[Ragged, Ragged]:
        """The rows no farther than `radius` (one number, or one for each query), as (distances, rows).

        Each is a sequence with one array for each query. With no Q, the queries are the indexed rows.
        """
        segments, excluded = self._segments, Q is None and not include_self
        table = None if Q is None else self._table(Q, "Q")
        numbers = segments.numbers() if table is None else range(table.shape[0])

        def queries(span: slice) -> tuple[Rows, Integers | None]:
            if table is not None:
                return self._checked(table[span], "Q", span.start), None
            own = as_array(numbers[span])
            return segments.rows(own), own

        search = partial(self._nearest, segments, include_self=include_self)
        radii = checks.as_radii(radius, len(numbers))
        if not len(segments):
            raise ValueError("The index has no rows left to search.")
        if len(radii) >= LONG_RUN:  # It starts with a few queries, which would get an engine built for few.
            segments.prepare()
        size = self._block_size(segments, checks.MOST_ROWS, 1, table)
        return within(search, queries, radii, len(segments) - excluded, size)

    def add(self, X: Any) -> Integers:
        """Add rows, and return their numbers. A number is never used twice."""
        self._require_points("change")
        return as_array(self._append(self._table(X, "X")))

    def remove(self, rows: Any) -> None:
        """Remove the rows with these numbers. The others keep theirs."""
        self._require_points("change")
        with self._updating():
            self._segments = self._segments.without(checks.as_row_numbers(rows), self._searcher)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the index, with its engine built, to one file that `nearkin.load` maps into memory."""
        saving.save(path, self._recipe, self._in_memory())

    @classmethod
    def from_archive(cls, archive: "Archive") -> Self:
        index = cls.__new__(cls)
        index._configure(saving.read_recipe(archive), Plan.checked("auto", None))
        index._segments = saving.read_segments(archive, index._searcher)
        return index

    def __getstate__(self) -> dict[str, Any]:
        """Engines are left out: they suit one CPU, and are quicker to rebuild than to send."""
        segments = self._in_memory()
        parts = [(part.live_rows(), part.live_numbers()) for part in segments.parts]
        return {"recipe": self._recipe, "plan": self._plan, "parts": parts, "next": segments.next_number}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._configure(state["recipe"], deepcopy(state["plan"]))
        parts = tuple(Segment.of(rows, numbers, self._searcher) for rows, numbers in state["parts"])
        self._segments = Segments(parts, state["next"])

    def _append(self, table: Rows) -> range:
        count = table.shape[0]
        if count + len(self) > checks.MOST_ROWS:
            raise ValueError(f"An index holds at most {checks.MOST_ROWS:,} rows in memory.")
        rows = self._checked(table, "X")
        with self._updating():
            first = self._segments.next_number
            if count:
                self._segments = self._segments.added(rows, self._searcher)
        return range(first, first + count)

    def _query_own(
        self, segments: Segments, numbers: range | Integers, k: int, include_self: bool
    ) -> Neighbours:
        k = checks.check_k(k, len(segments) - (not include_self), excluding_self=not include_self)

        def search(span: slice) -> Neighbours:
            own = as_array(numbers[span])
            ceilings = np.full(len(own), np.inf)
            return self._complete(self._nearest(segments, segments.rows(own), k, ceilings, own, include_self))

        size = self._block_size(segments, len(numbers), k, None)
        return in_blocks(search, len(numbers), k, size, self._plan.n_jobs)

    def _nearest(
        self,
        segments: Segments,
        queries: Rows,
        k: int,
        ceilings: Floats,
        own: Integers | None,
        include_self: bool,
    ) -> Neighbours:
        if own is None:
            return segments.nearest(queries, k, ceilings)
        if not include_self:
            return own_rows.excluding(segments.nearest(queries, k + 1, ceilings), own)
        found = segments.nearest(queries, k, ceilings)
        return own_rows.including(
            found, own, lambda lines: distances_to_themselves(queries[lines], self._metric, self._plan)
        )

    def _complete(self, found: Neighbours) -> Neighbours:
        if self._precomputed and (short := found.rows[:, -1] == NOBODY).any():
            stored = np.count_nonzero(found.rows[short][0] != NOBODY)
            needed = found.rows.shape[1]
            raise ValueError(
                f"{needed} neighbours are needed, but a row of the sparse graph has only {stored}."
            )
        return found

    def _block_size(self, segments: Segments, queries: int, k: int, table: Rows | None) -> int:
        """How many queries to take at a time, so that working memory stays bounded."""
        width = self._recipe.width
        if self._recipe.sparse and not isinstance(table, np.ndarray):
            table = segments.parts[0].rows if table is None else table
            width = 2 * table.nnz // max(table.shape[0], 1)
        # Where an engine's one answer is the result itself, only the queries take working memory.
        if (
            queries * (k + 8 * width + 64) <= 4 * self._batch_bytes
            and isinstance(self._metric, Norm)
            and segments.are_plain
        ):
            return max(queries, 1)
        return max(self._batch_bytes // (16 * k + 8 * width + 32), 1)

    def _table(self, data: Any, name: str) -> Rows:
        if self._recipe.labels and not self._precomputed:
            check_column_order(_names(data), list(self._recipe.labels))
        return checks.as_table(data, name, self._recipe.width, self._precomputed)

    def _checked(self, table: Rows, name: str, first_row: int = 0) -> Rows:
        """A checked copy, as sparse or as dense as the indexed rows."""
        if checks.is_sparse(table) != self._recipe.sparse and not self._precomputed:
            table = checks.to_sparse(table) if self._recipe.sparse else table.toarray()
        return checks.checked_copy(table, name, self._allowed, self._plan.n_jobs, first_row)

    def _searcher(self, rows: Rows, derived: Derived) -> Searcher:
        if isinstance(rows, np.ndarray):
            rows.flags.writeable = False
        return make_searcher(rows, self._metric, self._plan, derived)

    def _require_points(self, action: str) -> None:
        if self._precomputed:
            raise ValueError(f"An index of precomputed distances cannot {action}.")

    def _in_memory(self) -> Segments:
        segments = self._segments
        if not all(part.in_memory for part in segments.parts):
            raise ValueError("This index leaves its rows on disk: open its source again with Index.on_disk.")
        return segments


def _names(data: Any) -> list[str]:
    return [str(label) for label in column_labels(data)]
