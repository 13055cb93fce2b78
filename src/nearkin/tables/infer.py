"""Working out what a column holds from its cells and its name."""

import logging
import re
from math import isqrt

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearkin.arrays import Array, Floats
from nearkin.tables.categories import code_spellings, find_levels, label_key
from nearkin.tables.cells import MISSING, MISSING_MEASUREMENT, among, distinct, flags, trimmed
from nearkin.tables.columns import TRUTHS, Column, Kind, Parsed, parse_column
from nearkin.tables.dates import check_dates, is_temporal, looks_like_date, parse_dates
from nearkin.tables.numbers import (
    Measurements,
    check_numbers,
    is_number,
    is_numeric,
    parse_numbers,
    shared_unit,
)
from nearkin.tables.table import Table
from nearkin.tables.text import listing, quote

FEW_LEVELS = 20
"""Up to this many different words make a category, however seldom each is repeated."""

_SAMPLE = 200
_IDENTIFIER_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid)$|^(id[\W_]|unnamed: 0$))|[a-z](Id|ID)$")
_CODE_NAME = re.compile(
    r"(?i)(^|[\W_])(zip([\W_]?code)?|post(al)?[\W_]?code|ssn|isbn"
    r"|(account|customer|employee|invoice|member|patient|phone|policy|serial)[\W_]?(number|no\.?))$"
)
_DIGITS = re.compile(r"\d{5,}")
_COUNTER_NAME = re.compile(
    r"(?i)(^|[\W_])(no|nr|key)\.?$|^(index|idx|row([\W_]?(id|no|num|number|name)s?)?|#)$"
)
_SERIAL_NAME = re.compile(r"(?i)[\W_](no|nr|num|number)\.?$")
_VAGUE_NAME = re.compile(r"(?i)id$|^column1$")  # custid, but also paid
_TIME_NAME = re.compile(r"(?i)year|month|week|day|hour|time|age|^t$")
_REMARK_NAME = re.compile(r"(?i)comment|remark|note|description")

logger = logging.getLogger("nearkin")


def infer_input(table: Table, name: str) -> Parsed:
    """A column to measure distances by, unless it only names or describes its row."""
    if _holds_codes(name, table.column(name)):
        return _infer_words(table, name)
    parsed = infer_measurement(table, name)
    if parsed is None:
        return _infer_words(table, name)
    if parsed.column.kind == Kind.NUMBER and _counts_rows(name, parsed.values):
        return Parsed(Column(name, Kind.IDENTIFIER))
    return parsed


def infer_measurement(table: Table, name: str) -> Parsed | None:
    """The column as numbers or dates, if that is what it holds apart from a few stray words."""
    cells = table.column(name)
    if (
        pa.types.is_dictionary(cells.type)
        or pa.types.is_boolean(cells.type)
        or pa.types.is_nested(cells.type)
    ):
        return None
    if is_numeric(cells.type) or is_temporal(cells.type):
        return _measure(table, name, Kind.DATE if is_temporal(cells.type) else Kind.NUMBER)
    if is_number(str(cells[0].as_py())) and (parsed := _measure(table, name, Kind.NUMBER)):
        return parsed
    sample = trimmed(cells.take(np.arange(0, len(cells), max(1, len(cells) // _SAMPLE))))
    filled = sample.filter(pc.invert(among(sample, MISSING_MEASUREMENT.union(table.origin.markers))))
    is_sparse, words = 20 * len(filled) < len(sample), filled.unique().to_pylist()
    # The sample says little about a column that is mostly gaps.
    if (is_sparse or any(map(is_number, words))) and (parsed := _measure(table, name, Kind.NUMBER)):
        return parsed
    if (unit := shared_unit(words)) and (parsed := _measure(table, name, Kind.NUMBER, unit=unit)):
        logger.info(f"Column {quote(name)}: read as numbers of {quote(unit)}.")
        return parsed
    if is_sparse or any(map(looks_like_date, words)):
        return _measure(table, name, Kind.DATE)
    return None


def force_number(table: Table, name: str) -> Parsed:
    """The column as numbers or dates, however many of its cells are neither."""
    if parsed := infer_measurement(table, name) or _measure(table, name, Kind.NUMBER, lenient=True):
        return parsed
    raise ValueError(f"Column {quote(name)} has no numbers; it starts with {quote(table.cell(0, name))}.")


def force_category(table: Table, name: str) -> Parsed:
    return _categorise(table, name, *distinct(table.column(name)))


def _measure(table: Table, name: str, kind: Kind, lenient: bool = False, unit: str = "") -> Parsed | None:
    cells, origin = table.column(name), table.origin
    if kind == Kind.DATE:
        measured, check = parse_dates(cells, origin.markers, origin.dates), check_dates
    else:
        measured, check = parse_numbers(cells, origin.markers, origin.decimal, unit), check_numbers
    if np.isnan(measured.values).all() or not (lenient or _only_strays(cells, measured)):
        return None
    check(table, name, measured)
    return Parsed(Column(name, kind, notation=measured.notation, unit=unit), measured.values, measured.unread)


def _only_strays(cells: pa.ChunkedArray, measured: Measurements) -> bool:
    """Whether the cells that could not be read are slips, rather than labels like the 5+ in 2, 3, 4, 5+."""
    if not (strays := int(np.count_nonzero(measured.unread))):
        return True
    values = measured.values[~np.isnan(measured.values)]
    if strays < len(values) and strays <= max(2, len(values) / 100):
        return True
    few_words = len(cells.filter(measured.unread).unique()) <= 3
    return len(np.unique(values)) > FEW_LEVELS / 2 and (few_words or strays <= len(values) / 9)


def _holds_codes(name: str, cells: pa.ChunkedArray) -> bool:
    """Whether digits here would be no quantity, by the column's name or by zeros in front, as in 02139."""
    if _IDENTIFIER_NAME.search(name) or _CODE_NAME.search(name):
        return not np.any(parse_numbers(cells[:_SAMPLE], (), None).values % 1 > 0)
    if is_numeric(cells.type) or not _DIGITS.fullmatch(str(cells[0].as_py())):
        return False
    words = [word for word in trimmed(cells[:_SAMPLE]).to_pylist() if word not in MISSING]
    return all(map(_DIGITS.fullmatch, words)) and sum(word[0] == "0" for word in words) > 1


def _counts_rows(name: str, values: Floats) -> bool:
    """Whether whole numbers just number the rows: 1, 2, 3 in order, or all different under a name like No."""
    if len(values) < FEW_LEVELS or values[0] % 1 or np.any(values[:_SAMPLE] % 1 != 0):
        return False
    is_named = _COUNTER_NAME.search(name) or (_VAGUE_NAME.search(name) and np.ptp(values) < 2 * len(values))
    if is_named and len(np.unique(values)) == len(values):
        return True
    # A sample number starts afresh with each batch.
    least_share = 0.8 if _SERIAL_NAME.search(name) else 1
    return not _TIME_NAME.search(name) and bool(np.mean(np.diff(values) == 1) >= least_share)


def _infer_words(table: Table, name: str) -> Parsed:
    if pa.types.is_nested(table.column(name).type):
        return Parsed(Column(name, Kind.NESTED))
    spellings, which = _unrepeated_sample(table.column(name)) or distinct(table.column(name))
    filled = ~flags(among(spellings, MISSING.union(table.origin.markers)))
    different, cells = np.count_nonzero(filled), np.count_nonzero(filled[which])
    if not different:
        return Parsed(Column(name, Kind.EMPTY))
    words = np.mean([len(text.split()) for text in spellings.filter(filled)[:_SAMPLE].to_pylist()])
    unrepeated = 2 * different > cells and (different > FEW_LEVELS or different == cells > 4)
    if words >= 5 and (unrepeated or different > FEW_LEVELS or _REMARK_NAME.search(name)):
        return Parsed(Column(name, Kind.TEXT))
    if unrepeated or (different == cells and _IDENTIFIER_NAME.search(name)):
        return Parsed(Column(name, Kind.IDENTIFIER))
    parsed = _categorise(table, name, spellings, which)
    if _are_truths(parsed.column.levels):
        return parse_column(table, Column(name, Kind.BOOLEAN))
    return parsed


def _unrepeated_sample(cells: pa.ChunkedArray) -> tuple[pa.Array, Array] | None:
    """What `distinct` gives for a sample with no repeats, which spares a long column of ids the full count.

    If each value stood in the column just twice, a sample of this size would have 50 repeats on average.
    """
    size = 10 * isqrt(len(cells))
    if 10 * size > len(cells):
        return None
    spellings, which = distinct(cells.take(np.random.default_rng(0).choice(len(cells), size, replace=False)))
    return (spellings, which) if len(spellings) == size else None


def _are_truths(levels: tuple[str, ...]) -> bool:
    return len(levels) == 2 and {TRUTHS.get(label_key(level)) for level in levels} == {0.0, 1.0}


def _categorise(table: Table, name: str, spellings: pa.Array, which: Array) -> Parsed:
    words, markers = spellings.to_pylist(), table.origin.markers
    levels = find_levels(words, np.bincount(which, minlength=len(words)), markers)
    codes, unread = code_spellings(words, levels, markers)
    merged = {word: levels[code] for word, code in zip(words, codes, strict=True) if code >= 0}
    if respelled := [word for word, level in merged.items() if word != level]:
        usual = [merged[word] for word in respelled]
        logger.info(f"Column {quote(name)}: read {listing(respelled, 3)} as {listing(usual, 3)}.")
    if dotted := sorted({level[:-1] for level in levels if level.endswith(".")}.intersection(levels)):
        logger.warning(
            f"Column {quote(name)} has both {quote(dotted[0])} and {quote(dotted[0] + '.')}, which count as "
            "different labels. If they are one, correct the spelling."
        )
    return Parsed(Column(name, Kind.CATEGORY, levels), codes[which], unread[which])
