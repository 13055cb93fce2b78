"""One sheet of a workbook, as rows of text, so that it is then treated just as a CSV file is."""

import datetime
import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from nearkin.tables.body import NumberedRow, block_of_rows, tidy
from nearkin.tables.layout import SAMPLE_ROWS, Expected, find_layout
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
        raise ValueError(f"{origin.source} cannot be read as a workbook ({error}).") from None
    rows = _numbered_rows(sheet)
    sample = list(islice(rows, SAMPLE_ROWS))
    layout = find_layout([row for _, row in sample], reading.header, expected, origin.source)
    origin = replace(origin, has_header=layout.header is not None, decimal=origin.decimal or ".")
    batches = chain([sample[layout.start :]], iter(lambda: list(islice(rows, _BLOCK_ROWS)), []))
    return tidy((block_of_rows(batch, layout, origin) for batch in batches), layout)


def _choose_sheet(workbook: CalamineWorkbook, wanted: str | None, source: str) -> CalamineSheet:
    if wanted is not None:
        for name in workbook.sheet_names:
            if fold(name) == fold(str(wanted)):
                return workbook.get_sheet_by_name(name)
        raise ValueError(f"{source} has no sheet {quote(wanted)}. It has {listing(workbook.sheet_names)}.")
    visible = [each.name for each in workbook.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
    sheets = map(workbook.get_sheet_by_name, visible)
    first = next((sheet for sheet in sheets if sheet.width > 1 and sheet.height > 1), None)
    sheet = first or workbook.get_sheet_by_index(0)
    if len(visible) > 1:
        logger.info(
            f"{source}: read the sheet {quote(sheet.name)} of {listing(visible)}; --sheet picks another."
        )
    return sheet


def _numbered_rows(sheet: CalamineSheet) -> Iterator[NumberedRow]:
    if sheet.start is not None:
        for number, row in enumerate(sheet.to_python(skip_empty_area=True), sheet.start[0] + 1):
            yield number, list(map(_spell, row))


def _spell(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, datetime.timedelta):
        return repr(cell / datetime.timedelta(days=1))
    return str(cell)
