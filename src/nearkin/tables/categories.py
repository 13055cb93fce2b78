"""Columns of labels: which spellings are the same label, and which mean that there is none."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa

from nearkin.arrays import Array, Flags
from nearkin.tables.cells import MISSING, distinct
from nearkin.tables.table import Table
from nearkin.tables.text import fold

_WHOLE = re.compile(r"([+-]?\d+)[.,]0{1,2}")
_REGIONS = {"APAC", "EMEA", "LATAM"}  # beside which NA is North America
_GUARDED = ("'=", "'+", "'-", "'@")  # as a CSV file keeps a spreadsheet from running the cell
_PLAIN_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?([eE][+-]?\d+)?")


def label_key(label: str) -> str:
    """Equal for spellings of one label: Male and MALE, or 1 and 1.0."""
    label = label[1:] if label.startswith(_GUARDED) else label
    return whole[1] if (whole := _WHOLE.fullmatch(label)) else fold(label)


def factorize(table: Table, name: str) -> tuple[Array, tuple[str, ...]]:
    """A column's labels in sorted order, and each row's place among them, or -1 where it has none."""
    spellings, which = distinct(table.column(name))
    words = spellings.to_pylist()
    levels = find_levels(words, np.bincount(which, minlength=len(words)), table.origin.markers)
    return code_spellings(words, levels, table.origin.markers)[0][which], levels


def find_levels(spellings: Sequence[str], counts: Array, markers: Collection[str]) -> tuple[str, ...]:
    """Each label in its commonest spelling, sorted; as numbers if they all are numbers."""
    missing, marked = missing_among(spellings), set(map(label_key, markers))
    groups: dict[str, Counter[str]] = {}
    for spelling, count in zip(spellings, counts.tolist(), strict=True):
        if count and spelling not in missing and (key := label_key(spelling)) not in marked:
            groups.setdefault(key, Counter())[spelling] += count
    levels = sorted(label for group in groups.values() for label in _labels_in(group))
    return tuple(sorted(levels, key=float) if all(map(_PLAIN_NUMBER.fullmatch, levels)) else levels)


def code_spellings(
    spellings: Sequence[str], levels: Sequence[str], markers: Collection[str]
) -> tuple[Array, Flags]:
    """The code of each spelling or -1, and which of those are new labels rather than missing."""
    exact = {level: code for code, level in enumerate(levels)}
    codes = np.array([exact.get(spelling, -1) for spelling in spellings], dtype=np.int32)
    unseen = np.zeros(len(codes), bool)
    others = [at for at in np.flatnonzero(codes < 0).tolist() if spellings[at] not in MISSING]
    if others:
        by_key, marked = (
            {label_key(level): code for level, code in exact.items()},
            set(map(label_key, markers)),
        )
        for position in others:
            key = label_key(spellings[position])
            codes[position] = by_key.get(key, -1)
            unseen[position] = key not in by_key and key not in marked
    return codes, unseen


def parse_categories(
    cells: pa.ChunkedArray, levels: Sequence[str], markers: Collection[str]
) -> tuple[Array, Flags]:
    spellings, which = distinct(cells)
    codes, unseen = code_spellings(spellings.to_pylist(), levels, markers)
    return codes[which], unseen[which]


def missing_among(spellings: Sequence[str]) -> frozenset[str]:
    """The markers of a missing value, less those that this column shows to be labels."""
    words = [word for word in spellings if word not in MISSING]
    pairs = [word for word in words if len(word) == 2 and word.isalpha()]
    labels = {"-", "--"} if "+" in words else set()
    if 2 * len(pairs) > len(words):  # codes of countries: NA is Namibia
        labels.add("NA" if pairs[0].isupper() else "na" if pairs[0].islower() else "Na")
    if _REGIONS.intersection(words):
        labels.add("NA")
    return MISSING - labels


def _labels_in(group: Counter[str]) -> list[str]:
    """One label, unless case plainly carries meaning, as between the letters a and A or genes Aa and AA."""
    if len(group) == 1:
        return list(group)
    ranked = sorted(group, key=lambda spelling: (-group[spelling], spelling))
    if len(ranked[0]) <= 2 and ranked[0].isalpha():
        return [spelling for spelling in ranked if 2 * group[spelling] > group[ranked[0]]]
    return ranked[:1]
