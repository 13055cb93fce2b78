"""Search the screen for a batch of queries: cell by cell, so that each block is read once for all of them."""

from typing import Any, NamedTuple

import numpy as np

from nearkin.arrays import Array, Floats, aligned
from nearkin.kernels.candidates import narrow, settle
from nearkin.kernels.cells import CELL_LANES, TOGETHER, Cells, measure_centres, nearest_centre, write_floors
from nearkin.kernels.compiler import inline, search_kernel
from nearkin.kernels.folds import SLACK, Fold, Mismatches, key_of_length, length_of
from nearkin.kernels.memory import load, store
from nearkin.kernels.points import Points, read_row
from nearkin.kernels.pool import Job, Pool, crowded, deliver, first_limit, is_stuck, kth_bound, next_look
from nearkin.kernels.screen_build import STRIP, Screen
from nearkin.kernels.sights import ROUNDING, aim, key_range, round_for, threshold
from nearkin.kernels.tile import GROUP, LEAST, PAGE, SIGHT, score_page
from nearkin.kernels.vectors import bits, convert, count_bits, filled, is_a, lowest_bit, maximum, minimum

_STATE = np.dtype(
    [
        # A round visits the cells whose centres' keys are above `visited` and within its own reach.
        *[(name, np.float64) for name in ("limit", "visited")],
        *[(name, np.int64) for name in ("count", "look")],
        *ROUNDING,
    ]
)
_PAGE_STRIPS = PAGE // STRIP


class Batch(NamedTuple):
    """A line for each query; its number in the batch is its slot."""

    queries: Floats
    codes: Array
    """Its words, and then its openings."""
    centre_keys: Floats
    floors: Floats
    states: Array
    pools: Pool
    highs: Floats


class Workspace(NamedTuple):
    batch: Batch
    visitors: Array
    """For each cell: how many slots will visit it this round, and then which."""
    sights: Array
    spare: Pool
    marks: Array
    """A bit for each score of a page that is within the threshold."""

    @classmethod
    def allocate(cls, size: int, k: int, count: int, columns: int) -> "Workspace":
        """For `size` queries and `count` cells."""
        lines, pools = size + TOGETHER, Pool.allocate(k, size)
        keys, floors, states = np.empty((lines, count)), np.empty((lines, count)), np.empty(size, _STATE)
        batch = Batch(
            np.zeros((lines, columns)),
            np.empty((size, columns // 2 + 16), np.int32),
            keys,
            floors,
            states,
            pools,
            np.empty_like(pools.keys),
        )
        visitors, marks = np.empty((count, size + 1), np.int32), np.empty(PAGE // 64, np.int64)
        return cls(batch, visitors, aligned((GROUP,), SIGHT), Pool.allocate(k), marks)


@search_kernel
def search(
    fold: Fold,
    cells: Cells,
    screen: Screen,
    points: Points,
    queries: Points,
    order: Array,
    job: Job,
    space: Workspace,
) -> None:
    """Answer the queries listed in `order`. Three rounds take the home cell, the near ones and the rest."""
    batch, k = space.batch, job.rows.shape[1]
    for slot in range(len(order)):
        read_row(queries, order[slot], batch.queries[slot])
        state = batch.states[slot]
        state.limit, state.visited, state.count, state.look = first_limit(fold, job, order[slot]), -1.0, 0, k
        state.cell = -1
    for slot in range(0, len(order), TOGETHER):
        measure_centres(fold, cells.columns, batch.queries[slot:], batch.centre_keys[slot:])
    for sight in space.sights:
        sight.weight = 0  # A group may leave some unused, and a leftover subnormal would be slow.
    near = 3 + 4 * k * len(cells.centres) // len(screen.rows)
    for round_number in range(3):
        space.visitors[:, 0] = 0
        for slot in range(len(order)):
            _plan_round(fold, cells, space, slot, round_number, near)
        for cell in range(len(cells.centres)):
            visitors = space.visitors[cell, 1 : 1 + space.visitors[cell, 0]]
            for block in screen.blocks[screen.first_blocks[cell] : screen.first_blocks[cell + 1]]:
                waiting = 0
                while waiting < len(visitors):
                    waiting, size = _gather_group(fold, cells, screen, block, space, visitors, waiting)
                    if size:
                        _visit(fold, screen, block, points, space, size, k)
    for slot in range(len(order)):
        state, pool = batch.states[slot], Pool(batch.pools.keys[slot], batch.pools.rows[slot])
        count, limit = narrow(pool, batch.highs[slot], state.count, k, state.limit)
        count, _ = settle(
            fold, points, batch.queries[slot], pool, batch.highs[slot], space.spare, count, k, limit
        )
        deliver(fold, pool, space.spare, count, job, order[slot])


@inline
def _plan_round(fold: Fold, cells: Cells, space: Workspace, slot: int, round_number: int, near: int) -> None:
    keys, floors, state = space.batch.centre_keys[slot], space.batch.floors[slot], space.batch.states[slot]
    reach = np.inf
    if round_number == 0:
        home = nearest_centre(keys)
        write_floors(fold, cells, keys, home, floors)
        reach = keys[home]
    elif round_number == 1:
        reach = kth_bound(keys, len(keys), near)
    for start in range(0, len(keys), CELL_LANES):
        part = load(keys, start, CELL_LANES)
        due = bits(
            (part > state.visited) & (part <= reach) & (load(floors, start, CELL_LANES) <= state.limit)
        )
        while due:
            cell, due = start + lowest_bit(due), due & (due - 1)
            space.visitors[cell, 0] += 1
            space.visitors[cell, space.visitors[cell, 0]] = slot
    state.visited = reach


@inline
def _gather_group(
    fold: Fold, cells: Cells, screen: Screen, block: Any, space: Workspace, visitors: Array, waiting: int
) -> tuple[int, int]:
    """Aim the next visitors that the block's bounds let in. Returns where to go on, and their count."""
    batch, size = space.batch, 0
    while size < GROUP and waiting < len(visitors):
        slot, waiting = visitors[waiting], waiting + 1
        radius = length_of(fold, batch.centre_keys[slot, block.cell])
        gap = maximum(maximum(radius * (1 / SLACK) - block.outer, block.inner - radius * SLACK), 0.0)
        if maximum(key_of_length(fold, gap), batch.floors[slot, block.cell]) <= batch.states[slot].limit:
            sight, state, codes = space.sights[size], batch.states[slot], batch.codes[slot]
            round_for(fold, block, batch.queries[slot], cells.centres[block.cell], state, codes)
            aim(fold, sight, state, codes, radius, block, screen.codes.shape[1])
            sight.slot, sight.threshold, size = slot, threshold(fold, sight, state.limit), size + 1
    return waiting, size


@inline
def _visit(
    fold: Fold, screen: Screen, block: Any, points: Points, space: Workspace, size: int, k: int
) -> None:
    for start in range(0, block.size, PAGE):
        rows = screen.rows[block.start + start : block.start + min(start + PAGE, block.size)]
        first = block.strip + start // STRIP
        stop = first + (len(rows) + STRIP - 1) // STRIP
        score_page(fold, screen.codes[first:stop], screen.norms[first:stop], space.sights)
        for sight in space.sights[:size]:
            if bits(load(sight.least, 0, LEAST) <= sight.threshold):
                if _mark(sight, len(rows), space.marks) > 2 * k + 8 and not is_a(fold, Mismatches):
                    _scout(fold, sight, space.batch.states[sight.slot], len(rows), k, space.spare.keys)
                    _mark(sight, len(rows), space.marks)
                _collect(fold, points, space, sight, rows, k)


@inline
def _mark(sight: Any, count: int, marks: Array) -> int:
    """Mark the scores that are within the threshold, and count them."""
    marked = 0
    for word in range((count + 63) >> 6):
        within = bits(load(sight.scores, 64 * word, 64) <= sight.threshold)
        marks[word] = within & ((1 << (count & 63)) - 1) if word == count >> 6 else within
        marked += count_bits(marks[word])
    return marked


@inline
def _scout(fold: Fold, sight: Any, state: Any, count: int, k: int, highs: Floats) -> None:
    """Tighten before collecting: the best scores of separate sets of rows bound the k-th key too."""
    sets = max((2 * k + 15) & -16, 32)
    for start in range(0, sets, 16):
        least = filled(np.float32(np.inf), 16)
        for place in range(start, count, sets):
            least = minimum(load(sight.scores, place, 16), least)
        store(highs, start, key_range(fold, sight, convert(least, np.float64))[1])
    state.limit = minimum(state.limit, kth_bound(highs, sets, k))
    sight.threshold = threshold(fold, sight, state.limit)


@inline
def _collect(fold: Fold, points: Points, space: Workspace, sight: Any, rows: Array, k: int) -> None:
    batch, slot, words = space.batch, sight.slot, (len(rows) + 63) >> 6
    pool, highs = Pool(batch.pools.keys[slot], batch.pools.rows[slot]), batch.highs[slot]
    state = batch.states[slot]
    count, limit = state.count, state.limit
    for word in range(words):
        marked = space.marks[word]
        while marked:
            place, marked = 64 * word + lowest_bit(marked), marked & (marked - 1)
            low, high = key_range(fold, sight, np.float64(sight.scores[place]))
            pool.keys[count], highs[count], pool.rows[count] = low, high, rows[place]
            count += low <= limit
        if count >= (state.look if word + 1 == words else crowded(k)):
            count, limit = narrow(pool, highs, count, k, limit)
            if is_a(fold, Mismatches) or is_stuck(count, k):
                count, limit = settle(
                    fold, points, batch.queries[slot], pool, highs, space.spare, count, k, limit
                )
            state.look, sight.threshold = next_look(count, k), threshold(fold, sight, limit)
    state.count, state.limit = count, limit
