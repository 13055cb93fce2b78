"""The KD-tree: for few columns, or rows that vary in few directions."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from nearkin.arrays import Array, Floats
from nearkin.kernels import tree_build, tree_search
from nearkin.kernels.folds import Fold
from nearkin.kernels.points import Points, padded
from nearkin.kernels.tree_build import LEAF, Spare, Tree
from nearkin.kernels.tree_search import TOGETHER, Workspace
from nearkin.search import progress, threads
from nearkin.search.derived import Derived
from nearkin.search.engines.base import frozen, grouped, new_job, with_space
from nearkin.search.neighbours import Neighbours
from nearkin.search.plan import Plan

_ROWS_PER_NODE = 5
"""Twice the nodes that a usual tree needs. One that runs out of them keeps larger leaves."""
_SMALLEST_TASK = 2**15
_LARGEST_TASK = 2**22
"""In values of the table, for building."""
_TASK_VALUES = 2**28
"""How many values a task may read before it hands back the rest of its queries."""
_SHARED_FROM = 32
"""Fewer queries than this are not worth ordering."""


class TreeEngine:
    def __init__(self, tree: Tree, fold: Fold, plan: Plan) -> None:
        self._tree = frozen(tree)
        self._fold = fold
        self._plan = plan

    @classmethod
    def build(cls, points: Points, fold: Fold, plan: Plan) -> Self:
        return cls(_Grower(points, plan.n_jobs).grown(), fold, plan)

    @classmethod
    def find(cls, derived: Derived, points: Points, fold: Fold, plan: Plan) -> Self | None:
        return cls(tree, fold, plan) if (tree := derived.find("tree", Tree)) else None

    def keep_in(self, derived: Derived) -> None:
        derived.keep("tree", self._tree)

    def nearest(self, queries: Array, k: int, ceilings: Floats) -> Neighbours:
        job, points = new_job(k, ceilings), Points.of(queries)
        budget = _TASK_VALUES // (LEAF * (points.width + 8))

        def search(order: Array) -> Array:
            arguments = self._fold, self._tree, points, order, job, budget
            return order[with_space(tree_search.search, arguments, Workspace.allocate, k, points.width) :]

        count, n_jobs = len(queries), self._plan.n_jobs
        waiting = (
            search(np.arange(count, dtype=np.int32)) if count < _SHARED_FROM else self._in_leaf_order(queries)
        )
        while len(waiting):
            spans = threads.shares(len(waiting), 1024 // (k + 8), len(waiting), n_jobs, each=8)
            waiting = np.concatenate(threads.run(search, [waiting[span] for span in spans], n_jobs))
            progress.report("Searching", count - len(waiting), count)
        return Neighbours(job.distances, job.rows)

    def _in_leaf_order(self, queries: Array) -> Array:
        """One query after another then finds its nodes in the cache and its branches predicted."""
        homes = np.empty(len(queries), np.int32)

        def descend(span: slice) -> None:
            buffers, nodes = np.empty((TOGETHER, padded(queries.shape[1]))), np.empty(TOGETHER, np.int64)
            tree_search.find_homes(self._tree, Points.of(queries[span]), homes[span], buffers, nodes)

        threads.run(descend, threads.spans(len(queries), 8192), self._plan.n_jobs)
        return grouped(homes)


class _Grower:
    """Splits the large nodes one level at a time; each of the rest is then one thread's task."""

    def __init__(self, points: Points, n_jobs: int | None) -> None:
        count, width = len(points.raw), points.width
        task_values = count * width // (2 * threads.thread_count(n_jobs))
        self._points, self._n_jobs = points, n_jobs
        self._task_rows = min(max(task_values, _SMALLEST_TASK), _LARGEST_TASK) // width + LEAF
        self._top_nodes = 16 * (count // self._task_rows) + 1
        self._tree = Tree.allocate(count, width, self._top_nodes + count // _ROWS_PER_NODE)

    def grown(self) -> Tree:
        threads.run(self._copy, threads.spans(len(self._points.raw), self._task_rows), self._n_jobs)
        nodes, level, subtrees, free = self._tree.nodes, [0], [], 1
        while level:
            large = [node for node in level if self._size(node) > self._task_rows]
            large = large[: (self._top_nodes - free) // 2]
            splits = [(node, free + 2 * n, free + 2 * n + 2) for n, node in enumerate(large)]
            threads.run(self._grow, splits, self._n_jobs)
            free += 2 * len(large)
            subtrees += [node for node in level if not nodes["left"][node]]
            level = [int(left) + side for left in nodes["left"][large] if left for side in (0, 1)]
        subtrees.sort(key=self._size, reverse=True)
        shares = [self._top_nodes + nodes[end][subtrees] // _ROWS_PER_NODE for end in ("start", "stop")]
        threads.run(self._grow, np.column_stack([subtrees, *shares]).tolist(), self._n_jobs)
        return self._tree

    def _size(self, node: int) -> int:
        return int(self._tree.nodes["stop"][node] - self._tree.nodes["start"][node])

    def _copy(self, span: slice) -> None:
        buffer = np.empty(padded(self._points.width))
        tree_build.copy_columns(self._points, self._tree, span.start, span.stop, buffer)

    def _grow(self, task: Sequence[int]) -> None:
        node, free, end = task
        tree_build.grow(self._tree, node, free, end, Spare.allocate(self._size(node)))
