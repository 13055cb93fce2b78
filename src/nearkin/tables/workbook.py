"""One sheet of a workbook, as rows of text, so that it is then treated just as a CSV file is."""

import datetime
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice, pairwise
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from nearkin.tables.body import block_of_rows, tidy
from nearkin.tables.layout import SAMPLE_ROWS, Expected, find_layout
from nearkin.tables.numbers import decimal_mark
from nearkin.tables.options import Reading
from nearkin.tables.table import Origin, Table
from nearkin.tables.text import fold, listing, quote

_BLOCK_ROWS = 20_000

logger = logging.getLogger("nearkin")


def read_workbook(path: Path, reading: Reading, origin: Origin, expected: Expected) -> Iterator[Table]:
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            sheet = _choose_sheet(workbook, reading.sheet, origin.source)
    except CalamineError as error:
        raise ValueError(
            f"{origin.source} cannot be read as an Excel workbook ({error}). If it is a ZIP of other "
            "files, unpack it first."
        ) from None
    cells = _cells(sheet)
    decimal = origin.decimal or _decimal_mark(cells[:SAMPLE_ROWS])
    spelled = ([_spell(cell, decimal) for cell in row] for row in cells)
    rows = enumerate(spelled, sheet.start[0] + 1 if sheet.start else 1)
    sample = list(islice(rows, SAMPLE_ROWS))
    layout = find_layout([row for _, row in sample], reading.header, expected, origin.source)
    origin = replace(origin, has_header=layout.header is not None, decimal=decimal)
    batches = chain([sample[layout.start :]], iter(lambda: list(islice(rows, _BLOCK_ROWS)), []))
    return tidy((block_of_rows(batch, layout, origin) for batch in batches), layout)


def _choose_sheet(workbook: CalamineWorkbook, wanted: str | None, source: str) -> CalamineSheet:
    load = partial(workbook.get_sheet_by_name, load_merged_cells=True)
    if wanted is not None:
        for name in workbook.sheet_names:
            if fold(name) == fold(str(wanted)):
                return load(name)
        raise ValueError(f"{source} has no sheet {quote(wanted)}. It has {listing(workbook.sheet_names)}.")
    visible = [each.name for each in workbook.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
    first = next((sheet for sheet in map(load, visible) if sheet.width > 1 and sheet.height > 1), None)
    sheet = first or load(workbook.sheet_names[0])
    if len(visible) > 1:
        logger.info(
            f"{source}: read the sheet {quote(sheet.name)} of {listing(visible)}; --sheet picks another."
        )
    return sheet


def _cells(sheet: CalamineSheet) -> Sequence[Sequence[object]]:
    """A cell that is merged down one column belongs to each of its rows. Wider ones are titles."""
    rows, (first_row, first_column) = sheet.to_python(skip_empty_area=True), sheet.start or (0, 0)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        position = left - first_column
        if left == right and top >= first_row and 0 <= position < sheet.width:
            for above, row in pairwise(rows[top - first_row : bottom - first_row + 1]):
                row[position] = above[position]
    return rows


def _decimal_mark(rows: Sequence[Sequence[object]]) -> str:
    """A point, unless the fractions were typed as text with commas, so that the text 1.234 is a thousand."""
    return decimal_mark(_spell(cell, ".").strip() for row in rows for cell in row[:100]) or "."


def _spell(cell: object, decimal: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, datetime.timedelta):
        return _spell(cell / datetime.timedelta(days=1), decimal)
    return str(cell)
