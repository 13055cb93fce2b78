"""Numbers such as -999 that were written where there was no measurement."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Floats

_NINES = re.compile(r"-?9{2,}(?:\.9+|[78])?|-9|-32768|32767|65535|-?214748364[78]|4294967295")
_FAMILY = re.compile(r"-?(9+[789]|([78])\2{2,})|-([1-8])\3{2,}")
"""Codes that come several to a column, for different reasons that a value is missing."""
_CHOSEN = re.compile(f"{_FAMILY.pattern}|{_NINES.pattern}|-[1-9]0{{2,}}")
"""The family comes first, because it refers to its groups by number."""
_HUGE = 1e18
"""From here up lie the fill values of databases and scientific formats, such as 9.96921e36."""
_MOST_IN_FAMILY = 3
_REMOTE = 20
"""Any repeated value is suspect this many ranges away from the rest, as a 0 is among years."""
_SAMPLE = 1000


@dataclass(frozen=True)
class _Suspect:
    column: str
    value: float
    count: int
    remoteness: float
    """Its distance from the column's other values, in units of their whole range."""

    @property
    def is_plain(self) -> bool:
        if _looks_chosen(self.value):
            return self.remoteness > (2 if self.value < 0 else 5)
        return abs(self.value) >= _HUGE and self.remoteness > _REMOTE**2


def find_stand_ins(columns: Mapping[str, Floats]) -> tuple[dict[str, list[float]], dict[str, float]]:
    """The values that plainly mean missing in each column, and those that only might.

    A stand-in is a column's lowest or highest value, looks chosen, and has nothing else near it. It is plain
    if it lies far outside the rest of the column, or if it is negative and stands apart in several columns.
    """
    suspects = [suspect for name, values in columns.items() for suspect in _suspects(name, values)]
    remote = [suspect for suspect in suspects if suspect.remoteness > 1]
    shared = Counter(suspect.value for suspect in suspects if suspect.value < 0 and suspect.count >= 3)
    plain = {
        each.value
        for each in remote
        if each.is_plain or (shared[each.value] > 1 and _looks_chosen(each.value))
    }
    held = {(suspect.column, suspect.value) for suspect in remote}
    found: dict[str, list[float]] = {}
    for value in sorted(plain):
        # Also for columns that lack it so far, since new rows from the same source may have it there.
        for name, values in columns.items():
            if (name, value) in held or (value < 0 and _is_apart(value, _without(values, list(plain)))):
                found.setdefault(name, []).append(value)
    doubtful = (each for each in remote if each.count >= 3 and each.value not in found.get(each.column, []))
    return found, {suspect.column: suspect.value for suspect in doubtful}


def _suspects(name: str, values: Floats) -> list[_Suspect]:
    sample = np.sort(values[:_SAMPLE])
    candidates = [end for end in _ends(values) if _looks_chosen(end) or _is_remote(end, sample)]
    if not candidates:
        return []
    others = _without(values, candidates)
    for _ in range(_MOST_IN_FAMILY - 1):
        if inner := [end for end in _ends(others) if _FAMILY.fullmatch(f"{end:.15g}")]:
            candidates, others = candidates + inner, _without(others, inner)
    if len(others) == 0 or (low := others.min()) == (high := others.max()):
        return []
    suspects = []
    for value in candidates:
        count = int(np.count_nonzero(values == value))
        remoteness = _remoteness(value, low, high)
        # A lone 99 among small numbers is as likely to be a real outlier.
        is_telling = abs(value) >= _HUGE or (_NINES.fullmatch(f"{value:.15g}") and not -99 < value < 999)
        if (count >= 3 or is_telling) and (_is_apart(value, others) or remoteness > _REMOTE):
            suspects.append(_Suspect(name, value, count, remoteness))
    return suspects


def _ends(values: Floats) -> set[float]:
    return {float(np.fmin.reduce(values)), float(np.fmax.reduce(values))} if len(values) else set()


def _looks_chosen(value: float) -> bool:
    return bool(_CHOSEN.fullmatch(f"{value:.15g}"))


def _without(values: Floats, unwanted: list[float]) -> Floats:
    return values[~np.isin(values, unwanted) & ~np.isnan(values)]


def _remoteness(value: float, low: float, high: float) -> float:
    return float(max(low - value, value - high) / (high - low))


def _is_remote(end: float, ascending: Floats) -> bool:
    others = ascending[abs(ascending - end) > 0]
    return len(others) > 0 and others[0] < others[-1] and _remoteness(end, others[0], others[-1]) > _REMOTE


def _is_apart(value: float, others: Floats) -> bool:
    """Whether no other value gets even half way from zero to this one."""
    return value != 0 and len(others) > 0 and bool(np.max(others / value) < 0.5)
