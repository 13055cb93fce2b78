"""What the results of explain, similar, recommend and audit have in common."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import pyarrow as pa

from nearkin.tables.cells import trimmed
from nearkin.tables.display import shortened
from nearkin.tables.schema import Schema
from nearkin.tables.table import Table, distinct_names
from nearkin.tables.text import quote

LONGEST_CELL = 40
GIVEN_ROW = "the given row"

_LONG_FRACTION = re.compile(r"-?\d+\.\d{8,}(e[-+]?\d+)?")


class Result(ABC):
    """An answer as text for a person, as a table, and as plain values."""

    @abstractmethod
    def __str__(self) -> str:
        """What the command prints."""

    @abstractmethod
    def to_table(self) -> pa.Table:
        """What `--output` writes. It has `to_pandas`, and `polars.DataFrame` takes it."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""

    def __repr__(self) -> str:
        return str(self)


def beside(answers: Mapping[str, Any], rows: Table) -> pa.Table:
    """Each row's place, the answers and then its own cells. A column named like an answer gets a suffix."""
    columns = {rows.origin.unit: rows.lines, **answers}
    return pa.table([*columns.values(), *rows.to_arrow().columns], distinct_names([*columns, *rows.names]))


def written(rows: Table, names: Sequence[str] | None = None) -> list[dict[str, str]]:
    """Each row's cells as text."""
    names = rows.names if names is None else names
    return pa.table([trimmed(rows.column(name)) for name in names], names).to_pylist()


def printed(rows: Table, names: Sequence[str]) -> list[list[str]]:
    """Each row's cells as text that fits in a column. One that the table lacks is blank."""
    records = written(rows, [name for name in names if name in rows.positions])
    return [[_fitted(record.get(name, "")) for name in names] for record in records]


def _fitted(cell: str) -> str:
    return f"{float(cell):.7g}" if _LONG_FRACTION.fullmatch(cell) else shortened(cell, LONGEST_CELL)


def row_name(row: Table, schema: Schema) -> str:
    """The id of a table's only row, if it has one, and its place."""
    named = schema.identifier is not None and written(row)[0].get(schema.identifier)
    return f"{quote(named)} ({row.place(0)})" if named else row.place(0)


def check_count(name: str, count: object) -> None:
    if isinstance(count, bool) or not isinstance(count, Integral) or int(count) < 1:
        raise ValueError(f"{name} must be a whole number from 1 up, not {count!r}.")
