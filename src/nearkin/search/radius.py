"""Radius queries, as nearest-neighbour queries with a ceiling and a k that grows until it is enough."""

from collections.abc import Callable

import numpy as np

from nearkin.arrays import Flags, Floats, Integers
from nearkin.search.neighbours import BLOCK_BYTES, NOBODY, Neighbours, Rows, widening
from nearkin.search.ragged import Ragged

Nearest = Callable[[Rows, int, Floats, Integers | None], Neighbours]
"""Takes queries, k, ceilings, and the queries' own row numbers if they are indexed rows."""
Queries = Callable[[slice], tuple[Rows, Integers | None]]

_FIRST_BLOCK = 64
_FIRST_FETCH = 64


def within(nearest: Nearest, queries: Queries, radii: Floats, most: int, size: int) -> tuple[Ragged, Ragged]:
    """Every row within each radius, out of `most` rows, taking at most `size` queries at a time."""
    distances, rows, lengths = np.empty(0), np.empty(0, np.int64), np.zeros(len(radii), np.int64)
    fetch, span = _FIRST_FETCH, slice(0, min(_FIRST_BLOCK, size, len(radii)))
    while most and span.start < len(radii):
        block, lengths[span] = _within_block(nearest, *queries(span), radii[span], fetch, most)
        for whole, part in zip((distances, rows), block, strict=True):
            whole.resize(len(whole) + len(part), refcheck=False)  # In place: no second copy of the result.
            whole[len(whole) - len(part) :] = part
        # A second search costs more than spare places do, so aim above nearly every count so far.
        fetch = int(1.25 * np.quantile(lengths[span], 0.98)) + 8
        count = max(min(2 * BLOCK_BYTES // (16 * fetch), size), 1)
        span = slice(span.stop, min(span.stop + count, len(radii)))
    return Ragged.from_lengths(distances, lengths), Ragged.from_lengths(rows, lengths)


def _within_block(
    nearest: Nearest, queries: Rows, own: Integers | None, radii: Floats, fetch: int, most: int
) -> tuple[Neighbours, Integers]:
    """The neighbours end to end, and how many each query has."""
    lengths = np.zeros(len(radii), np.int64)
    pieces: list[tuple[Integers, Neighbours]] = []

    def attempt(waiting: Integers, fetch: int) -> Flags:
        found = nearest(queries[waiting], fetch, radii[waiting], None if own is None else own[waiting])
        settled = (found.rows[:, -1] == NOBODY) | (fetch == most)
        kept = found.rows != NOBODY
        kept[~settled] = False
        lengths[waiting] = np.count_nonzero(kept, axis=1)
        pieces.append((waiting[settled], found.take(kept)))
        return settled

    widening(attempt, len(radii), fetch, most)
    starts = np.cumsum(lengths) - lengths
    block = Neighbours(np.empty(lengths.sum()), np.empty(lengths.sum(), np.int64))
    for owners, piece in pieces:
        counts = lengths[owners]
        moves = np.repeat(starts[owners] - (np.cumsum(counts) - counts), counts)
        block.put(moves + np.arange(len(moves)), piece)
    return block, lengths
