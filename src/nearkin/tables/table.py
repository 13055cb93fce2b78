"""Rows as the user wrote them, each with the place it came from."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa

from nearkin.arrays import Array, Integers
from nearkin.tables.options import Name, Names
from nearkin.tables.text import closest, fold, listing, quote


@dataclass(frozen=True)
class Origin:
    """Where a table came from, and what is known about how its cells were written."""

    source: str
    unit: str = "row"
    """What its places are called: a text file has lines."""
    has_header: bool = True
    markers: tuple[str, ...] = ()
    """Further spellings of a missing value."""
    decimal: str | None = None
    dates: str | None = None


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns. A text file's are all text; a frame's keep their types."""

    names: tuple[str, ...]
    columns: tuple[pa.ChunkedArray, ...]
    lines: Integers
    """For each row, its line in a text file or its row elsewhere, counting from 1."""
    origin: Origin
    matrix: Array | None = None
    """The leading columns of a table that came as an array. They stay whole, and `columns` has the rest."""

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def matrix_width(self) -> int:
        return 0 if self.matrix is None else self.matrix.shape[1]

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    def column(self, name: str) -> pa.ChunkedArray:
        position = self.positions[name]
        if self.matrix is not None and position < self.matrix_width:
            return pa.chunked_array([self.matrix[:, position]])
        return self.columns[position - self.matrix_width]

    def lookup(self, name: str) -> str | None:
        """The column of that name; failing that, the only one that differs just in case or punctuation."""
        if name in self.positions:
            return name
        alike = self._by_letters.get(_letters(name), [])
        alike = [other for other in alike if fold(other) == fold(name)] or alike
        return alike[0] if len(alike) == 1 else None

    def find(self, name: Name) -> str:
        """The column that a user means by a name, or by a number counting from 1."""
        if np.ndim(name):
            raise ValueError("Name one column of the table here. Its values belong in the table itself.")
        text = str(name).strip()
        if found := self.lookup(text):
            return found
        if text.isdecimal() and 1 <= int(text) <= len(self.names):
            return self.names[int(text) - 1]
        similar = closest(text, self.names)
        hint = f"Did you mean {listing(similar)}?" if similar else f"It has {listing(self.names, 20)}."
        raise ValueError(f"{self.origin.source} has no column {quote(text)}. {hint}")

    def find_all(self, names: Names) -> list[str]:
        if isinstance(names, str) and not self.lookup(names):
            names = [part for part in names.split(",") if part.strip()]
        return [self.find(name) for name in ([names] if isinstance(names, Name) else names)]

    def place(self, row: int) -> str:
        return f"{self.origin.unit} {self.lines[row]}"

    def locate(self, row: int, name: str) -> str:
        """The start of a message about one cell."""
        return f"{self.origin.source}, {self.place(row)}, column {quote(name)}"

    def cell(self, row: int, name: str) -> Any:
        return self.column(name)[int(row)].as_py()

    def take(self, rows: Array | Sequence[int] | slice) -> Self:
        """Some rows, chosen by number or by a slice."""
        chosen = rows if isinstance(rows, slice) else np.asarray(rows, dtype=np.int64)
        if isinstance(chosen, slice):
            columns = tuple(column[chosen] for column in self.columns)
        else:
            columns = tuple(column.take(chosen) for column in self.columns)
        matrix = None if self.matrix is None else self.matrix[chosen]
        return replace(self, columns=columns, lines=self.lines[chosen], matrix=matrix)

    def copy(self) -> Self:
        """The table with cells of its own, since a frame's may still be its owner's to change."""
        return replace(self, columns=tuple(column.take(np.arange(len(self))) for column in self.columns))

    def select(self, names: Iterable[str]) -> Self:
        """Some columns, in the table's own order."""
        positions = sorted({self.positions[name] for name in names})
        rest = [self.names[position] for position in positions if position >= self.matrix_width]
        kept = tuple(self.names[position] for position in positions)
        matrix = None if self.matrix is None else self.matrix_columns(kept[: len(kept) - len(rest)])
        return replace(self, names=kept, columns=tuple(map(self.column, rest)), matrix=matrix)

    def matrix_columns(self, names: Sequence[str]) -> Array | None:
        """These columns as one array, if the matrix has them all. Adjacent ones are not copied."""
        positions = [self.positions[name] for name in names]
        if self.matrix is None or not positions or max(positions) >= self.matrix_width:
            return None
        adjacent = positions == list(range(positions[0], positions[-1] + 1))
        return self.matrix[:, positions[0] : positions[-1] + 1] if adjacent else self.matrix[:, positions]

    def records(self, rows: Array | Sequence[int]) -> list[dict[str, Any]]:
        return self.take(rows).to_arrow().to_pylist()

    def to_arrow(self) -> pa.Table:
        return pa.table([self.column(name) for name in self.names], names=self.names)

    @cached_property
    def _by_letters(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for name in self.names:
            groups.setdefault(_letters(name), []).append(name)
        return groups


def concatenate(blocks: Sequence[Table]) -> Table:
    """Blocks of one source as one table, without copying their cells."""
    if len(blocks) == 1:
        return blocks[0]
    columns = pa.concat_tables([block.to_arrow() for block in blocks]).columns
    lines = np.concatenate([block.lines for block in blocks])
    return replace(blocks[0], columns=tuple(columns), lines=lines, matrix=None)


def numbered_name(position: int) -> str:
    return f"column{position + 1}"


def distinct_names(header: Iterable[object]) -> tuple[str, ...]:
    """A usable name for each column: numbered where it has none, and with a suffix where it repeats."""
    repeats: dict[str, int] = {}
    for position, cell in enumerate(header):
        name = stem = " ".join(str(cell).split()) or numbered_name(position)
        while name in repeats:
            repeats[stem] += 1
            name = f"{stem}_{repeats[stem]}"
        repeats[name] = 1
    return tuple(repeats)


def _letters(name: str) -> str:
    return re.sub(r"(?<!\d)[\s_.-]+(?!\d)|[\s_]+", "", fold(name).removeprefix("# "))
