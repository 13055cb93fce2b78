"""The KD-tree: for few columns, or rows that vary in few directions."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from nearkin.arrays import Array, Floats, Integers
from nearkin.kernels import tree_build, tree_search
from nearkin.kernels.boxes import Boxes, bound_boxes, bound_leaves, count_boxes, link_boxes
from nearkin.kernels.folds import Fold
from nearkin.kernels.points import LANES, Points
from nearkin.kernels.pool import Job
from nearkin.kernels.tree_build import LEAF, Spare, Tree
from nearkin.kernels.tree_search import Workspace
from nearkin.search import progress, threads
from nearkin.search.derived import Derived
from nearkin.search.engines.base import frozen, new_job, with_space
from nearkin.search.neighbours import Neighbours
from nearkin.search.plan import Plan

_ROWS_PER_NODE = 5
"""Twice the nodes that a usual tree needs. One that runs out of them keeps larger leaves."""
_SMALLEST_TASK = 2**15
_LARGEST_TASK = 2**22
"""In values of the table, for building."""
_TASK_VALUES = 2**28
"""How many values a task may read before it hands back the rest of its queries."""


class TreeEngine:
    def __init__(self, tree: Tree, boxes: Boxes, fold: Fold, plan: Plan) -> None:
        self._tree, self._boxes = frozen(tree), frozen(boxes)
        self._fold = fold
        self._plan = plan

    @classmethod
    def build(cls, points: Points, fold: Fold, plan: Plan) -> Self:
        tree = _Grower(points, plan.n_jobs).grown()
        return cls(tree, _boxed(tree, plan.n_jobs), fold, plan)

    @classmethod
    def find(cls, derived: Derived, points: Points, fold: Fold, plan: Plan) -> Self | None:
        tree, boxes = derived.find("tree", Tree), derived.find("tree", Boxes)
        return cls(tree, boxes, fold, plan) if tree and boxes else None

    def keep_in(self, derived: Derived) -> None:
        derived.keep("tree", self._tree)
        derived.keep("tree", self._boxes)

    def nearest(self, queries: Array, k: int, ceilings: Floats) -> Neighbours:
        job, points, n_jobs = new_job(k, ceilings), Points.of(queries), self._plan.n_jobs

        def search(requests: Integers) -> Integers:
            return requests[self._answer(points, requests, job)[0] :]

        count, smallest = len(queries), 4096 // (k + points.width)
        waiting = search(np.arange(count)) if count <= smallest else self._in_leaf_order(points)
        while len(waiting):
            spans = threads.shares(len(waiting), smallest, len(waiting), n_jobs)
            waiting = np.concatenate(threads.run(search, [waiting[span] for span in spans], n_jobs))
            progress.report("Searching", count - len(waiting), count)
        return Neighbours(job.distances, job.rows)

    def leaves_read(self, queries: Points, k: int) -> float:
        """How many leaves it takes to answer one of these queries, on average."""
        count = len(queries.raw)
        answered, leaves = self._answer(queries, np.arange(count), new_job(k, np.full(count, np.inf)))
        return leaves / answered

    def _answer(self, queries: Points, requests: Integers, job: Job) -> tuple[int, int]:
        budget = _TASK_VALUES // (LEAF * (queries.width + 8))
        arguments = self._fold, self._tree, self._boxes, queries, requests, job, budget
        return with_space(tree_search.search, arguments, Workspace.allocate, job.rows.shape[1], queries.width)

    def _in_leaf_order(self, queries: Points) -> Integers:
        """One query after another then finds its boxes and leaves in the cache."""
        requests, n_jobs = np.arange(len(queries.raw)), self._plan.n_jobs

        def descend(span: slice) -> None:
            with_space(
                tree_search.find_homes,
                (self._tree, queries, requests[span]),
                Workspace.allocate,
                1,
                queries.width,
            )

        threads.run(descend, threads.shares(len(requests), 8192, len(requests), n_jobs), n_jobs)
        requests.sort()
        return requests


def _boxed(tree: Tree, n_jobs: int | None) -> Boxes:
    slots = np.empty(len(tree.nodes), np.int8)
    boxes = Boxes.allocate(count_boxes(tree.nodes, slots), len(tree.columns))
    link_boxes(tree.nodes, slots, boxes)
    spans = threads.shares(len(slots), 2**15 // len(tree.columns), len(slots), n_jobs)
    threads.run(lambda span: bound_leaves(tree._replace(nodes=tree.nodes[span]), boxes), spans, n_jobs)
    bound_boxes(boxes)
    return boxes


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
        tree_build.copy_columns(self._points, self._tree, span.start, span.stop, np.empty(LANES))

    def _grow(self, task: Sequence[int]) -> None:
        node, free, end = task
        tree_build.grow(self._tree, node, free, end, Spare.allocate(self._size(node)))
