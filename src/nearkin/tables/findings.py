"""Cells that could not be used as they were written, counted over all the blocks of a table."""

import logging
from collections import Counter
from dataclasses import replace

import numpy as np

from nearkin.tables.columns import Kind, Parsed
from nearkin.tables.table import Table
from nearkin.tables.text import counted, listing, quote

logger = logging.getLogger("nearkin")

_MOST_NOTICES = 10
_EXPECTED = {
    Kind.NUMBER: "a number",
    Kind.BOOLEAN: "yes or no",
    Kind.DATE: "a date",
    Kind.CATEGORY: "a label seen in training",
}


class Findings:
    def __init__(self) -> None:
        self._read: Counter[str] = Counter()
        self._unread: Counter[str] = Counter()
        self._examples: dict[str, str] = {}
        self._stand_ins: dict[float, Counter[str]] = {}

    def clean(self, table: Table, parsed: Parsed) -> Parsed:
        """Take note of a column's unread cells and stand-ins, and return it with the stand-ins missing."""
        name, values = parsed.column.name, parsed.values
        if count := int(np.count_nonzero(parsed.unread)):
            self._unread[name] += count
            self._examples.setdefault(name, _describe_unread(table, parsed))
        for value in parsed.column.stand_ins if parsed.column.kind == Kind.NUMBER else ():
            if count := int(np.count_nonzero(found := values == value)):
                self._stand_ins.setdefault(value, Counter())[name] += count
                values = np.where(found, np.nan, values)
        return parsed if values is parsed.values else replace(parsed, values=values)

    def check_mostly_read(self, table: Table, parsed: Parsed) -> None:
        """Refuse a column that has so far held more words than values, before it is cleaned."""
        name = parsed.column.name
        self._read[name] += int(np.count_nonzero(~parsed.absent))
        if parsed.unread.any() and self._unread[name] + parsed.unread.sum() > self._read[name]:
            raise ValueError(f"{_describe_unread(table, parsed)}, which the column held in training.")

    def report(self) -> None:
        for name, count in list(self._unread.items())[:_MOST_NOTICES]:
            others = f", along with {count - 1:,} more in that column" if count > 1 else ""
            logger.warning(f"{self._examples[name]}. It is treated as missing{others}.")
        if rest := list(self._unread)[_MOST_NOTICES:]:
            logger.warning(f"Unreadable cells are also treated as missing in {listing(rest)}.")
        for value, columns in self._stand_ins.items():
            logger.warning(
                f"{value:.15g} lies far outside the other values, so it is treated as missing: "
                f"{counted(columns.total(), 'cell')} in {listing(columns, 4)}. "
                "If it is a measurement, name its columns with --numeric when training."
            )


def _describe_unread(table: Table, parsed: Parsed) -> str:
    row, name = int(np.argmax(parsed.unread)), parsed.column.name
    cell = str(table.cell(row, name)).strip()
    return f"{table.locate(row, name)}: {quote(cell)} is not {_EXPECTED[parsed.column.kind]}"
