"""Results as plain text: numbers of a readable length, and columns that line up."""

import math
import unicodedata
from collections.abc import Iterable, Sequence

from nearkin.tables.text import printable


def number(value: float) -> str:
    """Four significant digits, or all those before the point: 0.03125, 17.5, 206,856."""
    return f"{value:,.0f}" if math.isfinite(value) and 1e3 <= abs(value) < 1e15 else f"{value:.4g}"


def shortened(text: object, longest: int) -> str:
    """Users' text on one line of at most this many characters."""
    shown = printable(str(text))
    return shown if len(shown) <= longest else shown[: longest - 1] + "…"


def aligned(header: Sequence[object], rows: Iterable[Sequence[object]], align: str = "") -> str:
    """Lines of aligned columns. `align` has an `l` or an `r` for each; the rest go left."""
    lines = [[printable("" if cell is None else str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(_pad, line, widths, align.ljust(len(widths)))).rstrip() for line in lines)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    letters = (letter for letter in text if not unicodedata.combining(letter))
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in letters)


def _pad(text: str, width: int, side: str) -> str:
    padding = " " * (width - _width(text))
    return padding + text if side == "r" else text + padding
