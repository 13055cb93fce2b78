"""Numbers such as -999 that were written where there was no measurement."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Floats

_NINES = re.compile(r"-?9{2,}(\.9+|8)?|-9|-32768|32767|65535")
_ROUND_AND_NEGATIVE = re.compile(r"-[1-9]0{2,}|-([1-8])\1{2,}")


@dataclass(frozen=True)
class _Suspect:
    column: str
    value: float
    count: int
    remoteness: float
    """Its distance from the column's other values, in units of their whole range."""


def find_stand_ins(columns: Mapping[str, Floats]) -> tuple[dict[str, list[float]], dict[str, float]]:
    """The values that plainly mean missing in each column, and those that only might.

    A stand-in is a column's lowest or highest value, looks chosen, and has nothing else near it. It is plain
    if it lies far outside the rest of the column, or if it is negative and stands apart in several columns.
    """
    suspects = [suspect for name, values in columns.items() for suspect in _suspects(name, values)]
    shared = Counter(suspect.value for suspect in suspects if suspect.value < 0 and suspect.count >= 3)
    plain = {value for value, columns_with_it in shared.items() if columns_with_it > 1}
    plain |= {suspect.value for suspect in suspects if suspect.remoteness > (2 if suspect.value < 0 else 5)}
    found: dict[str, list[float]] = {}
    for value in sorted(plain):
        # Also for columns that lack it so far, since new rows from the same source may have it there.
        holders = {
            suspect.column for suspect in suspects if suspect.value == value and suspect.remoteness > 1
        }
        for name, values in columns.items():
            if name in holders or (value < 0 and _is_apart(value, _others(values, value))):
                found.setdefault(name, []).append(value)
    possible = [suspect for suspect in suspects if suspect.remoteness > 1 and suspect.count >= 3]
    return found, {
        each.column: each.value for each in possible if each.value not in found.get(each.column, [])
    }


def _suspects(name: str, values: Floats) -> list[_Suspect]:
    suspects = []
    for extreme in {np.fmin.reduce(values), np.fmax.reduce(values)}:
        nines = _NINES.fullmatch(spelled := f"{extreme:.15g}")
        if nines or _ROUND_AND_NEGATIVE.fullmatch(spelled):
            others, count = _others(values, extreme), int(np.count_nonzero(values == extreme))
            # A lone 99 among small numbers is as likely to be a real outlier.
            repeated = count >= 3 or (nines and extreme <= -99) or (nines and extreme >= 999)
            if repeated and _is_apart(extreme, others) and (spread := np.ptp(others)) > 0:
                suspects.append(
                    _Suspect(name, float(extreme), count, np.abs(others - extreme).min() / spread)
                )
    return suspects


def _others(values: Floats, value: float) -> Floats:
    return values[(values != value) & ~np.isnan(values)]


def _is_apart(value: float, others: Floats) -> bool:
    """Whether no other value gets even half way from zero to this one."""
    return len(others) > 0 and bool(np.max(others / value) < 0.5)
