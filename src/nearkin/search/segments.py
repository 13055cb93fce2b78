"""The rows of an index as a few immutable runs, so that adding and removing rebuild little.

An update makes a new `Segments`; a query that holds the old one goes on seeing it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from nearkin.arrays import Array, Flags, Floats, Integers
from nearkin.search.checks import is_sparse
from nearkin.search.derived import Derived
from nearkin.search.disk import DiskRows
from nearkin.search.merge import merge_nearest
from nearkin.search.neighbours import NOBODY, Neighbours, Rows, Searcher, widening

MakeSearcher = Callable[[Rows, Derived], Searcher]

_GROWTH = 8
"""Each segment is this many times the next, so a row is copied O(log n) times."""
_TINY_VALUES = 2**15
"""Copying a segment this small costs less than searching one more."""
_MOST_REMOVED = 0.25


@dataclass(frozen=True)
class Segment:
    rows: Rows
    numbers: range | Integers
    """The row number at each position, ascending."""
    searcher: Searcher
    derived: Derived
    stamps: Array
    """For a removed row, what `removed` became with it; else 0. Later versions share and stamp it."""
    removed: int = 0

    @classmethod
    def of(cls, rows: Rows, numbers: range | Integers, make_searcher: MakeSearcher) -> Self:
        derived = Derived()
        return cls(rows, numbers, make_searcher(rows, derived), derived, np.zeros(len(numbers), np.uint32))

    def __len__(self) -> int:
        return len(self.numbers) - self.removed

    @property
    def in_memory(self) -> bool:
        return not isinstance(self.rows, DiskRows)

    def is_removed(self, positions: Integers | slice = slice(None)) -> Flags:
        stamps = self.stamps[positions]
        return (stamps > 0) & (stamps <= self.removed)

    def live_rows(self) -> Rows:
        return self.rows[np.flatnonzero(~self.is_removed())] if self.removed else self.rows

    def live_numbers(self) -> range | Integers:
        return as_array(self.numbers)[~self.is_removed()] if self.removed else self.numbers

    def locate(self, numbers: Integers) -> tuple[Flags, Integers]:
        """Which of these rows are here, and the positions of those that are."""
        if isinstance(self.numbers, range):
            positions = (numbers - self.numbers.start).clip(0, len(self.numbers) - 1)
            here = positions + self.numbers.start == numbers
        else:
            positions = np.searchsorted(self.numbers[:-1], numbers)
            here = self.numbers[positions] == numbers
        if self.removed:
            here &= ~self.is_removed(positions)
        return here, positions[here]

    def nearest(self, queries: Rows, k: int, ceilings: Floats) -> Neighbours:
        search = self._nearest_live if self.removed else self.searcher.nearest
        found = search(queries, min(k, len(self)), ceilings)
        if isinstance(self.numbers, range):
            return found.shifted(self.numbers.start)
        return found.renumbered(self.numbers)

    def _nearest_live(self, queries: Rows, k: int, ceilings: Floats) -> Neighbours:
        found = Neighbours.allocate(len(ceilings), k)

        def attempt(waiting: Integers, fetch: int) -> Flags:
            fetched = self.searcher.nearest(queries[waiting], fetch, ceilings[waiting])
            removed = self.is_removed(np.minimum(fetched.rows, len(self.numbers) - 1))
            found.put(waiting, merge_nearest([fetched.without(removed)], k))
            return (found.rows[waiting, -1] != NOBODY) | (fetched.rows[:, -1] == NOBODY)

        expected = k * self.removed // len(self)
        widening(attempt, len(ceilings), k + 2 * expected + 4, k + self.removed)
        return found


@dataclass(frozen=True)
class Segments:
    parts: tuple[Segment, ...]
    next_number: int

    def __len__(self) -> int:
        return self._count

    @cached_property
    def _count(self) -> int:
        return sum(map(len, self.parts))

    @cached_property
    def are_plain(self) -> bool:
        """Whether one searcher's answers need no sifting, merging or renumbering."""
        first, *others = self.parts
        return not others and isinstance(first.numbers, range) and not first.removed and first.in_memory

    def prepare(self) -> None:
        for part in self.parts:
            part.searcher.prepare()

    def numbers(self) -> range | Integers:
        return _joined_numbers([part.live_numbers() for part in self.parts])

    def rows(self, numbers: Integers) -> Rows:
        located = self._locate(numbers)
        rows = stacked(
            [_taken(part.rows, positions) for part, (_, positions) in zip(self.parts, located, strict=True)]
        )
        if len(located) == 1:
            return rows
        return rows[np.argsort(np.concatenate([np.flatnonzero(here) for here, _ in located]))]

    def nearest(self, queries: Rows, k: int, ceilings: Floats) -> Neighbours:
        best = self.parts[0].nearest(queries, k, ceilings)
        for part in self.parts[1:]:
            is_full = best.rows.shape[1] == k
            found = part.nearest(
                queries, k, np.minimum(ceilings, best.distances[:, -1]) if is_full else ceilings
            )
            if not is_full or found.rows.item(found.rows.argmin()) != NOBODY:
                best = merge_nearest([best, found], k)
        return best

    def added(self, rows: Rows, make_searcher: MakeSearcher) -> "Segments":
        count, width = rows.shape
        kept, tables = list(self.parts), [rows]
        numbers: list[range | Integers] = [range(self.next_number, self.next_number + count)]
        while kept and kept[-1].in_memory and _worth_joining(len(kept[-1]), count, width):
            last = kept.pop()
            tables.insert(0, last.live_rows())
            numbers.insert(0, last.live_numbers())
            count += len(last)
        joined = Segment.of(stacked(tables), _joined_numbers(numbers), make_searcher)
        return Segments((*kept, joined), self.next_number + rows.shape[0])

    def without(self, numbers: Integers, make_searcher: MakeSearcher) -> "Segments":
        parts, stamping = [], []
        for part, (_, positions) in zip(self.parts, self._locate(np.unique(numbers)), strict=True):
            removed = part.removed + len(positions)
            if removed == len(part.numbers):
                continue
            if part.in_memory and removed > _MOST_REMOVED * len(part.numbers):
                live = np.setdiff1d(np.flatnonzero(~part.is_removed()), positions, assume_unique=True)
                parts.append(Segment.of(part.rows[live], as_array(part.numbers)[live], make_searcher))
            else:
                parts.append(replace(part, removed=removed))
                stamping.append((parts[-1], positions))
        for part, positions in stamping:  # Last, so that a failure above leaves no trace.
            part.stamps[positions] = part.removed
        return Segments(tuple(parts), self.next_number)

    def _locate(self, numbers: Integers) -> list[tuple[Flags, Integers]]:
        located = [part.locate(numbers) for part in self.parts]
        absent = np.ones(len(numbers), bool)
        for here, _ in located:
            absent &= ~here
        if absent.any():
            raise ValueError(f"Row {numbers[absent][0]} is not in the index.")
        return located


def _worth_joining(earlier: int, later: int, width: int) -> bool:
    return earlier < _GROWTH * later or earlier * min(width, 256) < _TINY_VALUES


def _taken(rows: Rows, positions: Integers) -> Rows:
    """For narrow rows, `take` is several times quicker than indexing."""
    return rows.take(positions, axis=0) if isinstance(rows, np.ndarray) else rows[positions]


def stacked(tables: Sequence[Rows]) -> Rows:
    if len(tables) == 1:
        return tables[0]
    if is_sparse(tables[0]):
        from scipy.sparse import vstack

        return vstack(tables, format="csr")
    return np.concatenate(tables)


def as_array(numbers: range | Integers) -> Integers:
    return np.arange(numbers.start, numbers.stop) if isinstance(numbers, range) else numbers


def _joined_numbers(runs: Sequence[range | Integers]) -> range | Integers:
    if not runs:
        return range(0)
    whole = range(runs[0][0], runs[-1][-1] + 1)
    return whole if len(whole) == sum(map(len, runs)) else np.concatenate([as_array(run) for run in runs])
