"""Finding the table among the first rows of a file or sheet: its titles, its header and its columns."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from nearkin.tables.cells import MISSING_MEASUREMENT
from nearkin.tables.dates import looks_like_date
from nearkin.tables.limits import check_width
from nearkin.tables.numbers import is_number
from nearkin.tables.table import distinct_names
from nearkin.tables.text import counted, fold, listing, quote

SAMPLE_ROWS = 300
Row = Sequence[str]

_MOST_TITLES = 100
_VOTING_ROWS = 40
_VOTING_COLUMNS = 30
_SERIES_CELLS = 100
_RULE = re.compile(r"[-=+:|]*[-=]{3}[-=+:|]*")
_NOTE = re.compile(r"[*#©†]+ ?[^\W\d]|©|\D+:( |$)")

logger = logging.getLogger("nearkin")


@dataclass(frozen=True)
class Expected:
    """What a model knows about the table before it is read."""

    names: tuple[str, ...] = ()
    header: bool | None = None
    """Whether there is a header, if the first row has none of those names."""


@dataclass(frozen=True)
class Layout:
    start: int
    """How many rows come before the data."""
    width: int
    """How many cells a usual row has, counting empty ones at its end."""
    kept: tuple[int, ...]
    """The positions of the table's columns. The other cells are margin, and must be empty."""
    names: tuple[str, ...]
    header: tuple[str, ...] | None
    keeps_bare_rows: bool
    """Whether a nearly empty row is data unless it is plainly a note, as when each needs an answer."""


def find_layout(sample: Sequence[Row], header: bool | None, expected: Expected, source: str) -> Layout:
    rows = [[cell.strip() for cell in row] for row in sample]
    if not any(map(any, rows)):
        raise ValueError(f"{source} is empty.")
    width = usual_width(rows)
    check_width(width, source)
    top = _first_table_row(rows, width, expected)
    if header is None:
        evidence = _header_evidence(rows[top], rows[top + 1 :], expected)
        header = evidence > 0 or (evidence == 0 and not any(map(_is_value, rows[top])))
    for_model = bool(expected.names)
    while for_model and not header and top and _is_bare_data(rows[top - 1], rows[top:], width):
        top -= 1
    if titles := [row for row in rows[:top] if any(row)]:
        first = next(filter(None, titles[0]))
        logger.info(f"{source}: skipped {counted(len(titles), 'line')} above the table: {quote(first)}.")
    body = [row for row in rows[top + header :] if len(row) >= width]
    if not header:
        used = width if for_model else max(_filled_length(row[:width]) for row in body)
        return Layout(top, width, tuple(range(used)), distinct_names([""] * used), None, for_model)
    named = ["", *rows[top]] if _lacks_first_name(rows[top], body) else rows[top]
    # A column without a name is part of the table if it has cells, as a frame's index does.
    kept = [at for at, name in enumerate(named) if name or any(row[at] for row in body if at < len(row))]
    cells = tuple(named[position] for position in kept)
    start = top + 1
    while width > 1 and start < len(rows) and _is_heading(rows[start], rows[start + 1 :], width):
        logger.warning(f"{source}: skipped a row under the header: {listing(filter(None, rows[start]))}.")
        start += 1
    return Layout(start, max(width, kept[-1] + 1), tuple(kept), distinct_names(cells), cells, for_model)


def usual_width(rows: Sequence[Row]) -> int:
    """The commonest number of cells. Titles and footers have one, so that counts only if all do."""
    widths = Counter(len(row) for row in rows if len(row) > 1 and any(row))
    return widths.most_common(1)[0][0] if widths else 1


def is_caption(row: Row) -> bool:
    """Whether the row is one piece of text, as a title or a footer is."""
    filled = [cell for cell in row if cell.strip()]
    return len(filled) == 1 and not is_number(filled[0].strip())


def is_note(text: str, column: Sequence[str]) -> bool:
    """Whether text is plainly no cell of this column, like "Source: the office" among names."""
    column = [cell for cell in column if cell not in MISSING_MEASUREMENT]
    if _NOTE.match(text) and not any(map(_NOTE.match, column)):
        return True
    if _is_value(text) or not column:
        return False
    longest = max(len(cell.split()) for cell in column)
    return len(text.split()) > (1 if _holds_values(column) else longest + 2)


def _is_bare_data(row: Row, below: Sequence[Row], width: int) -> bool:
    if len(row) != width or not any(row):
        return False
    position = _filled_length(row) - 1
    return not is_note(row[position], _column([other for other in below if len(other) == width], position))


def _first_table_row(rows: Sequence[Row], width: int, expected: Expected) -> int:
    usual = median(_filled(row) for row in rows if len(row) == width and any(row))
    leading = [(position, row) for position, row in enumerate(rows[:_MOST_TITLES]) if any(row)]
    for position, row in leading:
        if _filled(row) >= max(usual, min(width, 2)) and _filled_length(row) <= width:
            if _header_evidence(row, rows[position + 1 :], expected) > 0:
                return _best_header(rows, position, width, expected)
            break
    # With no plain header to go by, only what cannot be data is a title.
    titles = (position for position, row in leading if width == 1 or not _is_title(row, width))
    return next(titles, leading[0][0] if leading else next(at for at, row in enumerate(rows) if any(row)))


def _best_header(rows: Sequence[Row], first: int, width: int, expected: Expected) -> int:
    """The next row, if the first is only a title with commas in it or names groups of columns."""
    second = next((position for position in range(first + 1, len(rows)) if any(rows[position])), None)
    if second is None or _filled(rows[second]) != width or _RULE.fullmatch("".join(rows[second])):
        return first
    if not _describes_columns(rows[second], rows[second + 1 :]):
        return first
    upper, lower = (set(map(fold, rows[position])) for position in (first, second))
    known = set(map(fold, expected.names))
    if len(known & upper) != len(known & lower):
        return first if len(known & upper) > len(known & lower) else second
    return second if second > first + 1 or len(lower) > len(upper) else first


def _is_title(row: Row, width: int) -> bool:
    if len(row) == width and looks_like_date(row[0]):
        return False
    return (is_caption(row) and (bool(row[0]) or width > 2)) or (row[0].startswith("#") and len(row) != width)


def _header_evidence(row: Row, below: Sequence[Row], expected: Expected) -> int:
    """Above zero if the row names the columns, and below zero if it is data like the rows under it."""
    known = set(map(fold, expected.names))
    if known and any(fold(cell) in known and not is_number(cell) for cell in row):
        return 1
    if expected.header is not None:
        return 1 if expected.header else -1
    below = [other for other in below if len(other) >= _filled_length(row) and any(other)][:_VOTING_ROWS]
    if row in below and not any(map(_is_value, row)) and any(any(map(_is_value, other)) for other in below):
        below = [other for other in below if other != row]  # a header may be repeated
    counts_up = _counts_up(row) and not any(map(_counts_up, below[:2]))
    edge = _VOTING_COLUMNS // 2
    evidence = 0
    for position, cell in enumerate(row):
        if cell not in MISSING_MEASUREMENT and not edge <= position < len(row) - edge:
            evidence += _vote(cell, _column(below, position), counts_up)
    return evidence


def _vote(cell: str, column: Sequence[str], counts_up: bool) -> int:
    """A word over numbers is the best sign of a header, and a word that recurs below the best against."""
    over_values = _holds_values(column)
    if over_values and _is_value(cell):
        return 1 if counts_up else -1
    if fold(cell) in map(fold, column):
        return -3
    return 4 if over_values else int(len(column) >= 10 and 4 * len(set(column)) <= len(column))


def _is_heading(row: Row, below: Sequence[Row], width: int) -> bool:
    """Whether a row under the header is more of it: a ruled line, units, or descriptions of the columns."""
    if any(map(_RULE.fullmatch, row)) and _RULE.fullmatch("".join(row)):
        return True
    return len(row) >= width and _describes_columns(row[:width], below)


def _describes_columns(row: Row, below: Sequence[Row]) -> bool:
    """Whether the row has only words, which either all stand over values or name every column afresh."""
    words = {position: cell for position, cell in enumerate(row) if cell not in MISSING_MEASUREMENT}
    if not words or any(map(_is_value, words.values())):
        return False
    below = [other for other in below if len(other) >= len(row)]
    over_values = [cell for position, cell in words.items() if _holds_values(_column(below, position))]
    if len(over_values) == len(words):
        return True
    is_new = not any(fold(cell) in map(fold, _column(below, position)) for position, cell in words.items())
    return is_new and len(set(over_values)) > 1


def _lacks_first_name(header: Row, body: Sequence[Row]) -> bool:
    """Whether each row starts with a name of its own that the header has no cell for, as R writes tables."""
    if len(body) < 2 or not all(len(row) == _filled_length(row) == len(header) + 1 for row in body):
        return False
    firsts = [row[0] for row in body]
    are_names = len(set(firsts)) == len(firsts) and not any(map(is_number, firsts))
    return are_names or firsts == [str(number + 1) for number in range(len(firsts))]


def _column(rows: Sequence[Row], position: int) -> list[str]:
    return [row[position] for row in rows[:_VOTING_ROWS] if row[position] not in MISSING_MEASUREMENT]


def _holds_values(column: Sequence[str]) -> bool:
    return 2 * sum(map(_is_value, column)) > len(column)


def _counts_up(row: Row) -> bool:
    """Whether the row's values are a series, as the names 0, 1, 2 or 2019, 2020 or wavelengths are."""
    row = [*row[: _SERIES_CELLS // 2], *row[_SERIES_CELLS // 2 :][-_SERIES_CELLS // 2 :]]
    if len(dates := [cell for cell in row if looks_like_date(cell) and not is_number(cell)]) > 3:
        return len(set(dates)) == len(dates)
    try:
        numbers = [float(cell) for cell in row if is_number(cell)]
    except ValueError:
        return False
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    if len(numbers) < 2 or min(steps) <= 0:
        return False
    years = all(1900 <= number <= 2100 and number % 1 == 0 for number in numbers)
    return years or len(numbers) >= 10 or (steps == {1} and len(numbers) >= 3 and numbers[0] == 0)


def _is_value(cell: str) -> bool:
    return is_number(cell) or looks_like_date(cell)


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _filled_length(row: Row) -> int:
    return next((length for length in range(len(row), 0, -1) if row[length - 1]), 0)
