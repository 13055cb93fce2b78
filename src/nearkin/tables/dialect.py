"""How a text file was written: its encoding, and what divides its cells."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import charset_normalizer

from nearkin.tables.layout import Row, usual_width
from nearkin.tables.numbers import is_number

if TYPE_CHECKING:
    from _csv import Reader

IN_PLACE_OF_COLONS = "\x1f"

_SEPARATORS = "\t;|, "  # where several fit equally well, the earlier is the likelier
_NUMBER_AND_COLONS = re.compile(r"\d+::")  # as the MovieLens ratings start
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]


def find_encoding(path: Path, source: str) -> str:
    with path.open("rb") as file:
        # Only bytes beyond ASCII tell the encodings apart, and the first of them may come late.
        stretches = iter(lambda: file.read(65_536) + file.readline(65_536), b"")
        sample = next((each for each in stretches if not each.isascii() or b"\0" in each), b"plain text")
    sample = sample[: len(sample) // 2 * 2] if b"\0" in sample else sample
    guess = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1.0).best()
    if guess is None:
        raise ValueError(
            f"{source} is not Parquet, xlsx, .npz or .npy, nor text in UTF-8, UTF-16 or Windows-1252. "
            "If it is other text, name its --encoding."
        )
    return guess.encoding


def row_reader(lines: Iterator[str], separator: str, padded: bool = True, strict: bool = False) -> "Reader":
    if separator == " ":
        lines = (line.strip().replace("\t", " ") + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=padded, strict=strict)


def find_separator(lines: Sequence[str]) -> str:
    """Of those that divide most lines alike, the one that sets the most numbers free."""
    if all(_NUMBER_AND_COLONS.match(line) for line in lines if line.strip()):
        return IN_PLACE_OF_COLONS
    with_commas = [line.strip() for line in lines if "," in line]
    if with_commas and "," not in lines[0] and all(map(is_number, with_commas)):
        return ";"  # one name over numbers such as 1,5 is one column
    # Tabs count as spaces too, but only a perfect fit shows that they do no more than line up the columns.
    least_share_for_spaces = 1 if any("\t" in line for line in lines) else 0.8
    fits, misfits_first_line = {}, set()
    for separator in _SEPARATORS:
        rows = _trial_rows(lines, separator)
        width = usual_width(rows)
        regular = [row for row in rows if len(row) == width]
        cells = [cell.strip() for row in regular[-10:] for cell in row[:50]]
        numbers = sum(map(is_number, cells)) / max(1, len(regular[-10:]))
        share = len(regular) / max(1, len(rows))
        if separator == " " and (numbers < 0.3 * min(width, 50) or share < least_share_for_spaces):
            continue
        if width > 1 and sum(len(row) > 1 for row in rows) >= 0.25 * len(rows):
            fits[separator] = (numbers, share)
            if len(rows[0]) != width:
                misfits_first_line.add(separator)
    steadiest = max((share for _, share in fits.values()), default=0)
    if steadiest == 1:  # then the first line is no title, and what fails to divide it is only punctuation
        fits = {separator: fit for separator, fit in fits.items() if separator not in misfits_first_line}
    return max((each for each in fits if fits[each][1] >= 0.8 * steadiest), key=fits.__getitem__, default=",")


def _trial_rows(lines: Sequence[str], separator: str) -> list[Row]:
    if separator != " " and not any(separator in line for line in lines):
        return []
    try:
        return [row for row in row_reader(iter(lines), separator) if any(row)]
    except csv.Error:
        return [line.split(separator) for line in lines]
