"""Writing an xlsx workbook, in which nothing that a user wrote becomes a formula or a link."""

import math
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter

from nearkin.tables.cells import as_text

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_CELL = 1_048_576, 16_384, 32_767
_EXACT_DIGITS = 15
_PLAIN_NUMBER = r"^(-?(0|[1-9]\d*)(\.\d+)?)?$"


def write_workbook(blocks: Iterator[pa.Table], file: BinaryIO) -> None:
    with tempfile.TemporaryDirectory(prefix="nearkin-") as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "remove_timezone": True, "use_zip64": True}
        with xlsxwriter.Workbook(file, options) as workbook:
            sheet = _Sheet(workbook)
            for block in blocks:
                sheet.append(block)


class _Sheet:
    def __init__(self, workbook: xlsxwriter.Workbook) -> None:
        self._sheet, self._row = workbook.add_worksheet(), 0
        self._format = cache(lambda pattern: workbook.add_format({"num_format": pattern}))

    def append(self, block: pa.Table) -> None:
        if max(self._row, 1) + len(block) > _MOST_ROWS or block.num_columns > _MOST_COLUMNS:
            raise ValueError(
                f"A sheet holds at most {_MOST_ROWS:,} rows and {_MOST_COLUMNS:,} columns. "
                "Write .csv or .parquet instead."
            )
        if self._row == 0:
            self._sheet.freeze_panes(1, 0)
            for position, name in enumerate(block.column_names):
                self._write_text(position, name)
            self._row = 1
        writers, columns = zip(*map(self._plan, block.columns), strict=True)
        for cells in zip(*(column.to_pylist() for column in columns), strict=True):
            for position, cell in enumerate(cells):
                if cell not in (None, ""):
                    writers[position](position, cell)
            self._row += 1

    def _plan(self, cells: pa.ChunkedArray) -> tuple[Callable[[int, Any], None], pa.ChunkedArray]:
        if pa.types.is_floating(cells.type) or pa.types.is_boolean(cells.type):
            return self._write_value, cells
        if pa.types.is_date(cells.type) or pa.types.is_timestamp(cells.type):
            pattern = self._format("yyyy-mm-dd" if pa.types.is_date(cells.type) else "yyyy-mm-dd hh:mm:ss")
            return lambda at, cell: self._sheet.write_datetime(self._row, at, cell, pattern), cells
        text = as_text(cells)
        plain = pc.all(pc.match_substring_regex(text, _PLAIN_NUMBER)).as_py()
        return (self._write_numeral if plain else self._write_text), text

    def _write_value(self, position: int, cell: float | bool) -> None:
        if math.isfinite(cell):
            self._sheet.write(self._row, position, cell)
        elif math.isinf(cell):
            self._write_text(position, str(cell))

    def _write_numeral(self, position: int, cell: str) -> None:
        """A number that shows as it was typed, trailing zeros and all. A long id would lose digits."""
        whole, _, fraction = cell.partition(".")
        if len(whole) > _EXACT_DIGITS:
            self._write_text(position, cell)
            return
        as_typed = fraction.endswith("0") or len(whole) > 11
        pattern = self._format(f"0.{'0' * len(fraction)}".rstrip(".")) if as_typed else None
        self._sheet.write_number(self._row, position, float(cell), pattern)

    def _write_text(self, position: int, cell: str) -> None:
        if len(cell) > _LONGEST_CELL:
            raise ValueError(
                f"Row {self._row:,} has a cell of over {_LONGEST_CELL:,} characters, too long for a sheet. "
                "Write .csv or .parquet instead."
            )
        if cell.startswith("<r>") and cell.endswith("</r>"):
            # XlsxWriter would take this for its own markup and put it into the file unescaped.
            self._sheet.write_rich_string(self._row, position, cell[:1], cell[1:2], cell[2:])
        else:
            self._sheet.write_string(self._row, position, cell)
