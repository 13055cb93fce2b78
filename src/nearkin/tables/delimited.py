"""CSV, TSV and their like. Arrow parses stretches of regular lines, and the csv module the others."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from nearkin.search.progress import report
from nearkin.tables import limits
from nearkin.tables.body import NumberedRow, block_of_rows, tidy
from nearkin.tables.dialect import IN_PLACE_OF_COLONS, find_encoding, find_separator, row_reader
from nearkin.tables.layout import SAMPLE_ROWS, Expected, Layout, find_layout
from nearkin.tables.numbers import decimal_mark
from nearkin.tables.options import Reading
from nearkin.tables.regular import is_padded, parse_regular
from nearkin.tables.table import Origin, Table

BLOCK_CHARACTERS = 8_000_000

_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_JSON = re.compile(r'[\s\[]*{\s*"')
_BOM = "\ufeff"  # files that were joined end to end have more than one
_SAMPLE_CHARACTERS = 2_000_000
_LONGEST_TAIL = 2_000


def read_delimited(path: Path, reading: Reading, origin: Origin, expected: Expected) -> Iterator[Table]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.LONGEST_CELL))
    encoding = reading.encoding or find_encoding(path, origin.source)
    try:
        with path.open(encoding=encoding) as file:
            text = _Text(file, origin.source)
            sample = text.sample(reading.separator)
            rows = [row for _, row in sample]
            layout = find_layout(rows, reading.header, expected, origin.source)
            shown = decimal_mark(cell.strip() for row in rows[layout.start :] for cell in row[:100])
            decimal = origin.decimal or shown or ("." if text.separator == "," else None)
            origin = replace(origin, unit="line", has_header=layout.header is not None, decimal=decimal)
            first = block_of_rows(sample[layout.start :], layout, origin)
            yield from tidy(chain([first], text.blocks(layout, origin, path.stat().st_size)), layout)
    except UnicodeError:
        with path.open(encoding=encoding, errors="replace") as file:
            line = next((number for number, text in enumerate(file, 1) if "\ufffd" in text), 1)
        raise ValueError(
            f"{origin.source}, line {line} is not {encoding} text. Name the --encoding."
        ) from None


class _Text:
    """An open file, read forwards in whole rows."""

    def __init__(self, file: TextIO, source: str) -> None:
        self._file, self._source = file, source
        self._lines_read = 0
        self.separator = ","

    def sample(self, separator: str | None) -> list[NumberedRow]:
        """The first rows, having settled the separator."""
        lines = [self._next_line()]
        if declared := _DECLARATION.fullmatch(lines[0]):
            separator, lines, self._lines_read = separator or declared[1], [], 1
        size = 0
        for line in islice(iter(self._next_line, ""), SAMPLE_ROWS):
            lines.append(line)
            size += len(line)
            if size > _SAMPLE_CHARACTERS:
                break
        for number, line in enumerate(lines, self._lines_read + 1):
            if "\0" in line:
                raise ValueError(
                    f"{self._source}, line {number} has a NUL character. Either the file is damaged, "
                    "or it is not text, Parquet, xlsx, .npz or .npy."
                )
        if _JSON.match("".join(lines[:2])):
            raise ValueError(f"{self._source} is JSON. Save it as CSV or Parquet.")
        self.separator = separator or find_separator(lines)
        return self._rows(list(map(self._simplified, lines)))

    def blocks(self, layout: Layout, origin: Origin, size: int) -> Iterator[Table]:
        # Narrow rows are short, so they get a shorter stretch, and wide ones a longer.
        length = max(BLOCK_CHARACTERS * min(layout.width, 10) // 10, 1000 * layout.width)
        while text := self._simplified(self._file.read(length) + self._read_line()):
            for end in _likely_ends(text):
                if regular := parse_regular(text[:end], self.separator, layout):
                    columns, heights = regular
                    yield Table(
                        layout.names, columns, self._lines_read + 1 + heights.cumsum() - heights, origin
                    )
                    self._lines_read += int(heights.sum())
                    text = text[end:]
                    break
            if text:
                rows = self._rows([f"{line}\n" for line in text.removesuffix("\n").split("\n")])
                yield block_of_rows(rows, layout, origin)
            report("Reading", self._file.buffer.tell(), size)

    def _next_line(self) -> str:
        return self._simplified(self._read_line())

    def _read_line(self) -> str:
        line = self._file.readline(limits.LONGEST_LINE + 1)
        if len(line) > limits.LONGEST_LINE:
            raise ValueError(
                f"{self._source} has a line past the limit of {limits.LONGEST_LINE:,} characters."
            )
        return line

    def _simplified(self, text: str) -> str:
        """The text without BOMs, and with a separator of one character, as the parsers need."""
        text = text.replace(_BOM, "")
        return text.replace("::", self.separator) if self.separator == IN_PLACE_OF_COLONS else text

    def _rows(self, lines: list[str]) -> list[NumberedRow]:
        """Parse these lines, and as many more as it takes to close a quoted cell."""

        def more() -> Iterator[str]:
            for line in iter(self._next_line, ""):
                lines.append(line)
                yield line

        count, done = len(lines), 0
        rows: list[NumberedRow] = []
        parse = partial(
            row_reader, separator=self.separator, padded=is_padded("".join(lines), self.separator)
        )
        reader = parse(chain(lines[:count], more()))
        try:
            while done < count:
                row = next(reader)
                if reader.line_num > done + 1 or (row and row[-1].endswith("\n")):
                    # Lenient parsing would let a quote that is never closed swallow the rows after it.
                    next(parse(iter(lines[done : reader.line_num]), strict=True))
                rows.append((self._lines_read + done + 1, row))
                done = reader.line_num
        except csv.Error as error:
            where = f"{self._source}, line {self._lines_read + done + 1}"
            if "field limit" in str(error) and reader.line_num == done + 1:
                raise limits.cell_too_long(where) from None
            raise ValueError(f"{where}: a cell opens with a quotation mark that is not closed.") from None
        self._lines_read += done
        return rows


def _likely_ends(text: str) -> Iterator[int]:
    """Where regular rows may end: with the stretch, or else before a footer or a cell that it cuts in two."""
    yield len(text)
    end = text.rfind("\n", 0, -_LONGEST_TAIL) + 1
    quotes = text.count('"', 0, end)
    while quotes % 2:
        start = text.rfind("\n", 0, end - 1) + 1
        end, quotes = start, quotes - text.count('"', start, end)
    if end:
        yield end
