"""Search rows that stay on disk, one block at a time."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from nearkin.arrays import Array, Floats, Integers
from nearkin.search import checks, progress
from nearkin.search.derived import Derived
from nearkin.search.merge import merge_nearest
from nearkin.search.neighbours import Neighbours, Searcher
from nearkin.search.threads import spans

SMALLEST_BUDGET = 2**20

_COPIES = 8
"""The budget, in float64 copies of a block: as read, checked, projected and indexed, and the queries'."""


class RowSource(Protocol):
    """Anything that gives a run of rows for a slice: a memory map, an HDF5 data set, `ParquetRows`."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, span: slice, /) -> Any: ...


class NpyRows:
    """A .npy file, read without mapping it, so that it takes no address space."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = Path(path).resolve()
        npy = np.lib.format
        with self._path.open("rb") as file:
            try:
                read_header = (
                    npy.read_array_header_1_0 if npy.read_magic(file)[0] == 1 else npy.read_array_header_2_0
                )
                self.shape, self._by_column, self._dtype = read_header(file)
            except ValueError:
                raise ValueError(f"{path} is not a .npy file. For Parquet, pass ParquetRows(path).") from None
            self._start = file.tell()
        if self._path.stat().st_size < self._start + int(np.prod(self.shape)) * self._dtype.itemsize:
            raise ValueError(f"{path} is cut short: it is too small for its shape, {self.shape}.")

    def __getitem__(self, span: slice) -> Array:
        (rows, width), count = self.shape, span.stop - span.start
        if self._by_column:
            return np.column_stack([self._read(column * rows + span.start, count) for column in range(width)])
        return self._read(span.start * width, count * width).reshape(count, width)

    def _read(self, first: int, count: int) -> Array:
        return np.fromfile(self._path, self._dtype, count, offset=self._start + first * self._dtype.itemsize)


class DiskRows:
    """A source's rows, checked as they are read."""

    def __init__(self, source: RowSource, memory: int, check: Callable[[Array, int], Array]) -> None:
        self.shape = source.shape
        # Engines keep some tens of bytes for each row, however narrow it is.
        self._block_rows = max(memory // (_COPIES * 8 * (self.shape[1] + 4)), 1)
        self._source = source
        self._check = check

    def blocks(self) -> list[slice]:
        return spans(self.shape[0], self._block_rows)

    def read(self, span: slice) -> Array:
        return self._check(checks.as_table(self._source[span], "X", self.shape[1]), span.start)

    def __getitem__(self, positions: Integers) -> Floats:
        rows = np.empty((len(positions), self.shape[1]))
        blocks = positions // self._block_rows
        for block in np.unique(blocks):
            wanted = positions[blocks == block]
            rows[blocks == block] = self.read(slice(wanted.min(), wanted.max() + 1))[wanted - wanted.min()]
        return rows


class DiskSearch(Searcher):
    def __init__(self, rows: DiskRows, make_searcher: Callable[[Array, Derived], Searcher]) -> None:
        self._rows = rows
        self._make_searcher = make_searcher

    def nearest(self, queries: Array, k: int, ceilings: Floats) -> Neighbours:
        best = Neighbours.allocate(len(queries), 0)
        for span in progress.track(self._rows.blocks(), "Reading"):
            fetch = min(k, span.stop - span.start)
            found = self._make_searcher(self._rows.read(span), Derived()).nearest(queries, fetch, ceilings)
            best = merge_nearest([best, found.shifted(span.start)], k)
            if span.stop >= k:
                ceilings = np.minimum(ceilings, best.distances[:, -1])
        return best
