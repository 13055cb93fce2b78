"""What a user may say about a table, where the table itself leaves room for doubt."""

import codecs
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from nearkin.learn.settings import check_choice
from nearkin.tables.text import listing

Name = str | int
"""A column's name in any case, or its number counting from 1."""
Names = Name | Iterable[Name]
"""Several columns: a list, or text with commas between them."""

DECIMAL_MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}
DATE_ORDERS = ("day-first", "month-first")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class Reading:
    """How the table was written. What is None is worked out from the table."""

    missing: str | float | Iterable[str | float] = ()
    """More ways that a missing value is written."""
    separator: str | None = None
    header: bool | None = None
    decimal: str | None = None
    """`point` or `comma`, for numbers such as 1,234."""
    dates: str | None = None
    """`day-first` or `month-first`, for dates such as 01/02/2024."""
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.decimal is not None:
            check_choice("decimal mark", self.decimal, DECIMAL_MARKS)
        if self.dates is not None:
            check_choice("order of dates", self.dates, DATE_ORDERS)
        if self.encoding is not None:
            try:
                codecs.lookup(self.encoding)
            except LookupError:
                raise ValueError(f"Unknown encoding {self.encoding!r}. Try a name such as cp1250.") from None
        if self.separator is not None:
            object.__setattr__(self, "separator", _SEPARATOR_NAMES.get(self.separator, self.separator))
            if len(self.separator.encode()) != 1 or self.separator in '"\r\n':
                raise ValueError(
                    f"The separator must be one character, tab or space, not {self.separator!r}."
                )

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """From a caller's keywords, once all those with another purpose have been taken."""
        rest = dict(options)
        reading = cls(**take_options(cls, rest))
        if rest:
            raise TypeError(f"Unknown option {listing(rest)}.")
        return reading

    @property
    def markers(self) -> tuple[str, ...]:
        given = self.missing.split(",") if isinstance(self.missing, str) else self.missing
        return tuple(str(marker).strip() for marker in (given if isinstance(given, Iterable) else [given]))


@dataclass(frozen=True)
class Roles:
    """Columns whose use the user has decided."""

    ignore: Names = ()
    numeric: Names = ()
    categorical: Names = ()
    id: Name | None = None


def take_options(kind: type[Any], options: dict[str, Any]) -> dict[str, Any]:
    """Remove from `options` the fields of a dataclass, and return those of them that are not None."""
    taken = {field.name: options.pop(field.name, None) for field in fields(kind)}
    return {name: value for name, value in taken.items() if value is not None}
