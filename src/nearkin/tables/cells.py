"""Cells as text, and the ways people write that a value is missing."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearkin.arrays import Flags, Integers

_SPREADSHEET_ERRORS = ("#N/A", "#NA", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#NV")
MISSING = frozenset(
    {"", "?", "NA", "na", "N/A", "n/a", "N/a", "n.a.", "N.A.", "<NA>", "NaN", "nan", "NAN", "NaT", "\\N"}
    | {"null", "NULL", "Null", "(null)", "-", "--", "–", "—", ".", "..", "...", *_SPREADSHEET_ERRORS}
)
"""Missing in a column of any kind."""

MISSING_MEASUREMENT = MISSING | {
    spelling
    for word in ("none", "nil", "missing", "unknown", "na", "-nan", "n.d.", "nd", "---", "??", "*")
    for spelling in (word, word.upper(), word.capitalize())
}
"""Missing among numbers or dates. Among words, "None" is as likely to be an answer."""


def as_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Cells of any type as text, with nothing in place of null."""
    if pa.types.is_string(cells.type) and not cells.null_count:
        return cells
    if pa.types.is_timestamp(cells.type) or pa.types.is_time(cells.type):
        cells = pc.replace_substring_regex(cells.cast(pa.string()), r"\.0+(\D|$)", r"\1")
    if not pa.types.is_duration(cells.type):  # Arrow would write a count of ticks, without their unit
        with suppress(pa.ArrowNotImplementedError, pa.ArrowInvalid):
            return cells.cast(pa.string()).fill_null("")
    return pa.chunked_array([["" if cell is None else str(cell) for cell in cells.to_pylist()]], pa.string())


def trimmed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_trim_whitespace(as_text(cells))


def among(text: pa.Array, words: Iterable[str]) -> pa.Array:
    return pc.is_in(text, pa.array(list(words), pa.string()))


def distinct(cells: pa.ChunkedArray) -> tuple[pa.Array, Integers]:
    """The different spellings, trimmed, and which one each row has. Slow steps then see each just once."""
    encoded = pc.dictionary_encode(as_text(cells)).combine_chunks()
    return pc.utf8_trim_whitespace(encoded.dictionary), encoded.indices.to_numpy()


def flags(truths: pa.Array) -> Flags:
    return np.asarray(truths.fill_null(False).to_numpy(zero_copy_only=False))


def first_true(truths: Flags) -> int | None:
    return int(np.argmax(truths)) if truths.any() else None


def matches(text: pa.Array, pattern: str) -> Flags:
    return flags(pc.match_substring_regex(text, pattern))
