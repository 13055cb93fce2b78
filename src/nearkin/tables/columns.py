"""How one column is used, and its cells as numbers or codes."""

from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from nearkin.arrays import Array, Flags
from nearkin.tables.categories import label_key, parse_categories
from nearkin.tables.cells import MISSING_MEASUREMENT, distinct
from nearkin.tables.dates import check_dates, parse_dates
from nearkin.tables.numbers import check_numbers, parse_numbers
from nearkin.tables.table import Table

TRUTHS = dict.fromkeys(("true", "t", "yes", "y", "1"), 1.0) | dict.fromkeys(
    ("false", "f", "no", "n", "0"), 0.0
)


class Kind(StrEnum):
    NUMBER = "number"
    BOOLEAN = "boolean"
    DATE = "date"
    CATEGORY = "category"
    IDENTIFIER = "identifier"
    TEXT = "free text"
    NESTED = "lists"
    EMPTY = "empty"
    IGNORED = "ignored"


MEASURED = (Kind.NUMBER, Kind.BOOLEAN, Kind.DATE)
USED = (*MEASURED, Kind.CATEGORY)


@dataclass(frozen=True)
class Column:
    """All that is needed to read the same column of another table in the same way."""

    name: str
    kind: Kind
    levels: tuple[str, ...] = ()
    """A category's labels, in the order of their codes."""
    notation: str | None = None
    """The decimal mark or the order of dates in training, for later tables that do not show their own."""
    stand_ins: tuple[float, ...] = ()
    unit: str = ""
    """What followed the numbers in training, as in 12 kg."""


@dataclass(frozen=True)
class Parsed:
    """A column's cells: floats with NaN, or codes with -1, where there is no usable value."""

    column: Column
    values: Array = field(default_factory=lambda: np.empty(0))
    unread: Flags = field(default_factory=lambda: np.empty(0, bool))
    """The cells that were not missing, but made no sense for the column."""

    @property
    def absent(self) -> Flags:
        return self.values < 0 if self.column.kind == Kind.CATEGORY else np.isnan(self.values)


def parse_column(table: Table, column: Column) -> Parsed:
    """Read a column whose kind is settled. Its stand-ins are still in the values."""
    cells, origin = table.column(column.name), table.origin
    if column.kind == Kind.CATEGORY:
        return Parsed(column, *parse_categories(cells, column.levels, origin.markers))
    if column.kind == Kind.BOOLEAN:
        spellings, which = distinct(cells)
        words, missing = spellings.to_pylist(), MISSING_MEASUREMENT.union(origin.markers)
        truths = np.array(
            [np.nan if word in missing else TRUTHS.get(label_key(word), np.nan) for word in words]
        )
        filled = np.array([word not in missing for word in words], bool)
        return Parsed(column, truths[which], (np.isnan(truths) & filled)[which])
    if column.kind == Kind.DATE:
        measured = parse_dates(cells, origin.markers, origin.dates or column.notation)
        check_dates(table, column.name, measured)
    else:
        measured = parse_numbers(cells, origin.markers, origin.decimal or column.notation, column.unit)
        check_numbers(table, column.name, measured)
    return Parsed(column, measured.values, measured.unread)
