"""The rows under a header: leaving out blank rows and footers, and refusing rows of the wrong length."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearkin.arrays import Integers
from nearkin.tables.cells import MISSING_MEASUREMENT, among, flags, trimmed
from nearkin.tables.layout import SAMPLE_ROWS, Layout, Row, is_caption, is_note
from nearkin.tables.numbers import is_number
from nearkin.tables.table import Origin, Table, concatenate
from nearkin.tables.text import counted, quote

NumberedRow = tuple[int, Row]

_LONGEST_FOOTER = 50
_TOTAL = re.compile(r"(?i)(grand |sub)?totals?:?|sum:?")

logger = logging.getLogger("nearkin")


def block_of_rows(rows: Sequence[NumberedRow], layout: Layout, origin: Origin) -> Table:
    """Rows of text as a table. A short row ends in nulls, since only the end shows if it is a footer."""
    width, margin = layout.kept[-1] + 1, sorted(set(range(layout.kept[-1])) - set(layout.kept))
    padded: list[Sequence[str | None]] = []
    for line, row in rows:
        if len(row) != width or margin:
            outside = [*row[width:], *(row[position] for position in margin if position < len(row))]
            if stray := "".join(outside).strip():
                raise ValueError(
                    f"{origin.source}, {origin.unit} {line} has {len(row)} cells where the table has "
                    f"{counted(len(layout.kept), 'column')}; {quote(stray)} is outside them."
                )
        padded.append(row if len(row) == width else [*row[:width], *[None] * (width - len(row))])
    cells = list(zip(*padded, strict=True)) or [()] * width
    columns = tuple(pa.chunked_array([cells[position]], pa.string()) for position in layout.kept)
    return Table(layout.names, columns, np.array([line for line, _ in rows], np.int64), origin)


def tidy(blocks: Iterable[Table], layout: Layout) -> Iterator[Table]:
    """The data rows of one or more blocks. What was left out is reported at the end."""
    skipped: Counter[str] = Counter()
    held = None
    for block in blocks:
        block = _without(block, _blank_rows(block, layout), "blank row", skipped)
        if layout.header and not all(is_number(name) or not name for name in layout.header):
            block = _without(block, _repeated_headers(block, layout.header), "repeated header", skipped)
        if held is not None:
            # The last rows wait for the next block, in case they are the start of a footer.
            if len(held) > _LONGEST_FOOTER:
                yield _checked(held.take(slice(-_LONGEST_FOOTER)))
                held = held.take(slice(-_LONGEST_FOOTER, None))
            block = concatenate([held, block])
        held = block
    assert held is not None
    yield _checked(_without_footer(held, layout))
    for what, count in skipped.items():
        logger.warning(f"{held.origin.source}: skipped {counted(count, what)}.")


def _blank_rows(block: Table, layout: Layout) -> Integers:
    if layout.keeps_bare_rows and layout.width == 1:
        # Here a gap is the whole row. It is written as "", while a blank line has no cell at all.
        return np.flatnonzero(flags(block.columns[0].is_null()))
    return _rows_of(block, [""])


def _rows_of(block: Table, words: Row) -> Integers:
    """The rows that have nothing but these words. The first column rules out nearly all the others."""
    rows = np.flatnonzero(flags(among(trimmed(block.columns[0]), words)))
    for column in block.columns[1:]:
        if len(rows):
            rows = rows[flags(among(trimmed(column.take(rows)), words))]
    return rows


def _repeated_headers(block: Table, header: Row) -> Integers:
    """Where files were joined end to end. Their columns must be in one order."""
    candidates, repeats = _rows_of(block, header), []
    columns = (trimmed(column.take(candidates)).to_pylist() for column in block.columns if len(candidates))
    for row, cells in zip(candidates, zip(*columns, strict=True), strict=True):
        if cells == tuple(header):
            repeats.append(row)
        elif len(header) > 2 and sorted(cells) == sorted(header):
            raise ValueError(
                f"{block.origin.source}, {block.place(row)} repeats the header in another order."
            )
    return np.array(repeats, np.int64)


def _without(block: Table, rows: Integers, what: str, skipped: Counter[str]) -> Table:
    if not len(rows):
        return block
    skipped[what] += len(rows)
    return block.take(np.delete(np.arange(len(block)), rows))


def _without_footer(block: Table, layout: Layout) -> Table:
    end = len(block)
    while end > max(1, len(block) - _LONGEST_FOOTER) and _is_footer(block, end - 1):
        end -= 1
    while layout.keeps_bare_rows and end < len(block) and not _starts_footer(block, end):
        end += 1
    if end == len(block):
        return block
    logger.warning(
        f"{block.origin.source}: skipped a footer of {counted(len(block) - end, 'line')} from "
        f"{block.place(end)}: {quote(block.cell(end, block.names[0]))}."
    )
    return block.take(slice(end))


def _is_footer(block: Table, row: int) -> bool:
    cells = [column[row].as_py() for column in block.columns]
    first = cells[0].strip()
    if len(cells) == 1 or not first:
        return False
    if _TOTAL.fullmatch(first) and all(map(_may_be_total, cells[1:])):
        return pc.sum(pc.equal(block.columns[0], cells[0])).as_py() == 1
    if not is_caption([cell or "" for cell in cells]):
        return False
    # A row of full length is data if it is like the rows above, or is one word beside one empty cell.
    is_word = len(cells) == 2 and " " not in first
    return cells[-1] is None or not (is_word or _is_like_data(block, row))


def _starts_footer(block: Table, row: int) -> bool:
    """Whether a row that could be a footer cannot be data: it is short, a total or plainly a note."""
    *above, first = trimmed(block.columns[0][max(0, row - SAMPLE_ROWS) : row + 1]).to_pylist()
    return not block.columns[-1][row].is_valid or bool(_TOTAL.fullmatch(first)) or is_note(first, above)


def _may_be_total(cell: str | None) -> bool:
    return cell is None or cell.strip() in MISSING_MEASUREMENT or is_number(cell.strip())


def _is_like_data(block: Table, row: int) -> bool:
    """Whether recent data has rows as bare as this, or a fuller one that starts alike but for digits."""
    recent = block.take(slice(max(0, row - SAMPLE_ROWS), row + 1))
    fuller = np.any([flags(pc.not_equal(trimmed(column), "")) for column in recent.columns[1:]], axis=0)
    shapes = pc.replace_substring_regex(trimmed(recent.columns[0]), r"\d+", "0")
    return bool(np.any(fuller[1:] & ~fuller[:-1]) or np.any(fuller & flags(pc.equal(shapes, shapes[-1]))))


def _checked(block: Table) -> Table:
    if block.columns[-1].null_count:
        row = pc.index(block.columns[-1].is_null(), True).as_py()
        cells = sum(column[row].is_valid for column in block.columns)
        raise ValueError(
            f"{block.origin.source}, {block.place(row)} has {counted(cells, 'cell')} where the table has "
            f"{len(block.names)} columns. It starts with {quote(block.cell(row, block.names[0]))}."
        )
    return block
