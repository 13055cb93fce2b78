"""Comparing users' words, and quoting them in messages."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence

CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_LONGEST_QUOTE = 60
_AS_ON_A_KEYBOARD = str.maketrans("\u2018’“”\u2010–—−", "''\"\"----", "\u00ad\u200b\u200e\u200f\ufeff")


def printable(text: str) -> str:
    """The text with every character that could steer a terminal spelled out, as in `\\x1b`."""
    return CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)


def fold(text: str) -> str:
    """What is left of a word without its case, its padding and the way its accents and marks were typed."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_AS_ON_A_KEYBOARD)
    return " ".join(text.casefold().split())


def quote(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…")


def listing(values: Iterable[object], most: int = 8) -> str:
    """The first few values, quoted, and how many more there are."""
    values = list(values)
    shown = ", ".join(map(quote, values[:most]))
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def closest(word: str, choices: Sequence[str], most: int = 3) -> list[str]:
    """The choices that look most like a word that was not found."""
    by_key = {fold(choice): choice for choice in choices}
    return [by_key[key] for key in difflib.get_close_matches(fold(word), by_key, most)]
