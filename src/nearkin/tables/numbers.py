"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5, 1 234,5, $1,234, (12), 45%, 12 kg."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearkin.arrays import Flags, Floats
from nearkin.tables.cells import (
    MISSING_MEASUREMENT,
    among,
    as_text,
    distinct,
    first_true,
    flags,
    matches,
    trimmed,
)
from nearkin.tables.table import Table
from nearkin.tables.text import quote

_GAPS = " \u00a0\u2009\u202f'’"
_CURRENCY = f"[{_GAPS}]*(?:(?:US|R|A|C)?\\$|[€£¥₹₩₽₺]|\\b(?:USD|EUR|GBP|CHF)\\b)[{_GAPS}]*"
_LARGEST = 1e150  # beyond this, squares overflow
_TO_FLOATS = pc.CastOptions(pa.float64())
_TRIAL_CELLS = 64
_LONGEST_NUMBER = 400
_WIDE_DIGIT = "[\uff10-\uff19]"
_TIDYING = (
    (_CURRENCY, ""),
    (r"^\((.*)\)$|^([\d.,]+)-$", r"-\1\2"),
    ("^[−–]", "-"),
    (f"^'|[{_GAPS}]*%$", ""),
)


def _pattern(decimal: str, thousands: str) -> str:
    grouped = (
        rf"[1-9]\d{{0,2}}(?:[{thousands}{_GAPS}]\d{{3}})+|[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}"
    )
    return rf"^[+-]?(?:(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?$"


_WITH_POINT, _WITH_COMMA = _pattern(".", ","), _pattern(",", ".")
_point_number, _comma_number = re.compile(_WITH_POINT).match, re.compile(_WITH_COMMA).match
_with_unit = re.compile(rf"[+-]?[\d.,]*\d[{_GAPS}]*((?:°|[^\W\d_])[\w/]{{0,7}})").fullmatch
_TIDYING_STEPS = [(re.compile(pattern), replacement) for pattern, replacement in _TIDYING]


@dataclass(frozen=True)
class Measurements:
    """A column as numbers, with NaN where a cell is missing or could not be read."""

    values: Floats
    unread: Flags
    doubt: int | None = None
    """The first row that can be read in two ways, if nothing says which is meant."""
    notation: str | None = None
    """What the column shows of how it was written: its decimal mark, or the order of its dates."""


def is_number(cell: str) -> bool:
    if _point_number(cell):
        return True
    if len(cell) > _LONGEST_NUMBER:  # tidying takes time that grows with the square of a run of spaces
        return False
    for pattern, replacement in _TIDYING_STEPS:
        cell = pattern.sub(replacement, cell)
    return bool(_point_number(cell) or _comma_number(cell))


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark used by the numbers that can be read in only one way, if nearly all of them agree."""
    votes = [(bool(_point_number(cell)), bool(_comma_number(cell))) for cell in cells]
    points, commas = votes.count((True, False)), votes.count((False, True))
    return "." if points > 10 * commas else "," if commas > 10 * points else None


def shared_unit(cells: Sequence[str]) -> str:
    """What follows the number in most cells, if nothing else follows any: the kg of 12 kg, but not of 1st."""
    units = [match[1] for match in map(_with_unit, cells) if match]
    return units[0] if 2 * len(units) > len(cells) and len(set(units)) == 1 else ""


def parse_numbers(
    cells: pa.ChunkedArray, markers: tuple[str, ...], decimal: str | None, unit: str = ""
) -> Measurements:
    """Read a column. `decimal` decides 1,234 only if the column's other cells do not."""
    is_native = is_numeric(cells.type)
    if unit and not is_native:
        cells = pc.replace_substring_regex(trimmed(cells), rf"(\d)[{_GAPS}]*\Q{unit}\E$", r"\1")
    if is_native:
        parsed = _plain(cells.cast(pa.float64(), safe=False))
    elif not markers and (clean := _parse_plain(as_text(cells), decimal)):
        return clean
    else:
        text = trimmed(cells)
        text = pc.if_else(among(text, MISSING_MEASUREMENT.union(markers)), None, text)
        parsed = _parse_plain(text, decimal) or _parse_formatted(text, decimal)
    for marker in filter(_point_number, markers):
        parsed.values[parsed.values == float(re.sub(f"[,{_GAPS}]", "", marker))] = np.nan
    return parsed


def check_numbers(table: Table, name: str, parsed: Measurements) -> None:
    """Refuse what would otherwise be a guess, or would make every distance infinite."""
    if (row := parsed.doubt) is not None:
        raise ValueError(
            f"{table.locate(row, name)}: the comma in {quote(table.cell(row, name))} may mark decimals or "
            "thousands. Say which with --decimal comma or --decimal point."
        )
    if (row := first_true(np.abs(parsed.values) > _LARGEST)) is not None:
        cell = str(table.cell(row, name)).strip()
        raise ValueError(
            f"{table.locate(row, name)}: {quote(cell)} is too large to have a distance to anything. "
            f"Correct it, or pass --missing={cell}."
        )


def is_numeric(kind: pa.DataType) -> bool:
    types = pa.types
    return (
        types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind) or types.is_boolean(kind)
    )


def cast_to_floats(text: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """The cells as floats, if each is written as a program writes one."""
    try:
        if len(text) > 10 * _TRIAL_CELLS:  # a cast that fails on every cell is slow, so try a few first
            pc.call_function("cast", [text[:_TRIAL_CELLS]], _TO_FLOATS)
        return pc.call_function("cast", [text], _TO_FLOATS)
    except pa.ArrowInvalid:
        return None


def _plain(numbers: pa.ChunkedArray, notation: str | None = None) -> Measurements:
    values = numbers.to_numpy()
    values = values if values.flags.writeable else values.copy()
    return Measurements(values, np.zeros(len(values), bool), notation=notation)


def _parse_plain(text: pa.ChunkedArray, decimal: str | None) -> Measurements | None:
    """The usual case, in one cast: digits and a decimal mark."""
    if decimal == ",":
        if pc.any(pc.match_substring(text, ".")).as_py():
            return None
        text = pc.replace_substring(text, ",", ".")
    return None if (numbers := cast_to_floats(text)) is None else _plain(numbers, decimal)


def _parse_formatted(text: pa.ChunkedArray, decimal: str | None) -> Measurements:
    spellings, which = distinct(text)
    spellings = pc.if_else(matches(spellings, _WIDE_DIGIT), pc.utf8_normalize(spellings, "NFKC"), spellings)
    percent = flags(pc.ends_with(spellings, "%"))
    filled = flags(pc.not_equal(spellings, ""))
    for pattern, replacement in _TIDYING:
        spellings = pc.replace_substring_regex(spellings, pattern, replacement)
    point = matches(spellings, _WITH_POINT) | matches(spellings, "^[+-]?(?i:inf|infinity)$")
    comma = matches(spellings, _WITH_COMMA)
    lead = np.count_nonzero(comma & ~point) - np.count_nonzero(point & ~comma)
    decimal = "," if lead > 0 else "." if lead < 0 else decimal
    by_comma = comma if decimal == "," else comma & ~point
    plain = pc.if_else(
        by_comma,
        pc.replace_substring(pc.replace_substring_regex(spellings, f"[.{_GAPS}]", ""), ",", "."),
        pc.replace_substring_regex(spellings, f"[,{_GAPS}]", ""),
    )
    values = pc.if_else(point | comma, plain, None).cast(pa.float64()).to_numpy(zero_copy_only=False)
    doubtful = point & comma & matches(spellings, ",")
    return Measurements(
        np.where(percent, values / 100, values)[which],
        (filled & ~point & ~comma)[which],
        None if decimal else first_true(doubtful[which]),
        decimal,
    )
