"""The screen: rows in cells, as byte codes that rule most of them out. For all but the narrowest data."""

from typing import Self

import numpy as np

from nearkin.arrays import Array, Floats, aligned
from nearkin.kernels import screen_build, screen_search
from nearkin.kernels.cells import Cells, Places
from nearkin.kernels.folds import Fold
from nearkin.kernels.instructions import IN_USE
from nearkin.kernels.points import Points, padded
from nearkin.kernels.screen_build import BLOCK, STRIP, Screen
from nearkin.kernels.screen_search import Workspace
from nearkin.kernels.tile import GROUP
from nearkin.search import threads
from nearkin.search.derived import Derived
from nearkin.search.engines import centres
from nearkin.search.engines.base import frozen, grouped, new_job, with_space
from nearkin.search.neighbours import Neighbours
from nearkin.search.plan import Plan

_SAVED_AS = f"screen-{IN_USE.name}"
"""Each instruction set lays the codes out in its own way."""
_BLOCK_BYTES = 2**19
_PACKED_VALUES = 2**18
_BATCH_BYTES = 2**23
_LARGEST_BATCH = 1024
_TASK_VALUES = 2**33
"""The most codes that a batch of queries could read, were nothing pruned."""


class ScreenEngine:
    def __init__(self, cells: Cells, screen: Screen, points: Points, fold: Fold, plan: Plan) -> None:
        self._cells, self._screen = frozen(cells), frozen(screen)
        self._points = points
        self._fold = fold
        self._plan = plan

    @classmethod
    def build(cls, points: Points, fold: Fold, plan: Plan, cell_count: int) -> Self:
        cells, places = centres.divide(fold, points, cell_count, plan.n_jobs)
        return cls(cells, _packed(fold, cells, points, places, plan.n_jobs), points, fold, plan)

    @classmethod
    def find(cls, derived: Derived, points: Points, fold: Fold, plan: Plan) -> Self | None:
        cells, screen = derived.find(_SAVED_AS, Cells), derived.find(_SAVED_AS, Screen)
        return cls(cells, screen, points, fold, plan) if cells and screen else None

    def keep_in(self, derived: Derived) -> None:
        derived.keep(_SAVED_AS, self._cells)
        derived.keep(_SAVED_AS, self._screen)

    def nearest(self, queries: Array, k: int, ceilings: Floats) -> Neighbours:
        job, points = new_job(k, ceilings), Points.of(queries)

        arguments, shape = (
            (self._fold, self._cells, self._screen, self._points, points),
            self._cells.centres.shape,
        )
        if len(queries) <= GROUP:
            order = np.arange(len(queries), dtype=np.int32)
            with_space(
                screen_search.search, (*arguments, order, job), Workspace.allocate, len(order), k, *shape
            )
        else:
            batches = self._batches(points, k)
            # Fresh pages for every batch can cost as much as the search, as they do on Dask's workers.
            spaces = threads.PerThread(lambda: Workspace.allocate(max(map(len, batches)), k, *shape))

            def search(order: Array) -> None:
                screen_search.search(*arguments, order, job, spaces.get())

            threads.run(search, batches, self._plan.n_jobs, "Searching")
        return Neighbours(job.distances, job.rows)

    def _batches(self, queries: Points, k: int) -> list[Array]:
        """Queries from one cell visit much the same cells, and so fill their groups."""
        per_query = 8 * queries.width + 20 * (len(self._cells.centres) + 2 * k + 160)
        most = min(
            _LARGEST_BATCH, _BATCH_BYTES // per_query, max(_TASK_VALUES // self._screen.codes.nbytes, GROUP)
        )
        count, n_jobs = len(queries.raw), self._plan.n_jobs
        if len(spans := threads.shares(count, min(8 * GROUP, most), most, n_jobs)) == 1:
            return [np.arange(count, dtype=np.int32)]
        order = grouped(centres.place(self._fold, self._cells, queries, n_jobs)[0].homes)
        return [order[span] for span in spans]


def _packed(fold: Fold, cells: Cells, points: Points, places: Places, n_jobs: int | None) -> Screen:
    count, words = len(points.raw), -(-points.width // 4)
    rows = grouped(places.homes.astype(np.int64) << 22 | places.radii.view(np.int64) >> 41)
    blocks = np.empty(count // STRIP + len(cells.centres), BLOCK)
    most = min(max(_BLOCK_BYTES // (4 * words), 256), 4096) // STRIP * STRIP
    blocks = blocks[: screen_build.cut_blocks(rows, places.homes, places.radii, most, blocks)].copy()
    strips = int(blocks["strip"][-1] + -(-blocks["size"][-1] // STRIP))
    first_blocks = np.searchsorted(blocks["cell"], np.arange(len(cells.centres) + 1))
    codes, norms = aligned((strips, words, STRIP), np.int32), aligned((strips, STRIP), np.float32)
    screen = Screen(blocks, first_blocks, rows, codes, norms)

    def pack(span: slice) -> None:
        buffer, spare = np.empty(padded(points.width)), np.empty(padded(points.width) // 2, np.int32)
        screen_build.pack(fold, cells, points, places, screen._replace(blocks=blocks[span]), buffer, spare)

    per_task = _PACKED_VALUES * len(blocks) // (count * (points.width + 16))
    threads.run(pack, threads.shares(len(blocks), per_task, 64 * per_task, n_jobs), n_jobs)
    return screen
