"""The column to predict: whether it holds classes or numbers, and what its classes are called."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from nearkin.arrays import Array, Floats
from nearkin.tables.categories import label_key
from nearkin.tables.columns import Kind, Parsed
from nearkin.tables.infer import FEW_LEVELS, force_category
from nearkin.tables.table import Table
from nearkin.tables.text import quote


def settle_target(table: Table, name: str, measured: Parsed | None, task: str | None) -> Parsed:
    """The target as classes or as numbers, given how it reads as numbers if it does."""
    if measured and (task == "regression" or (task is None and not _are_classes(measured.values))):
        if measured.column.kind == Kind.DATE and task is None:
            raise ValueError(
                f"The target {quote(name)} holds dates. Name another column with --target, or pass "
                "--task regression to predict days since 1970."
            )
        return measured
    parsed = force_category(table, name)
    if measured:
        return _without(parsed, measured, keep_words=task is not None)
    levels, rows = len(parsed.column.levels), np.count_nonzero(~parsed.absent)
    if task is None and levels > FEW_LEVELS and 2 * levels > rows:
        raise ValueError(
            f"The target {quote(name)} has {levels:,} different values in {rows:,} rows, so it looks like "
            "names or notes. Name another column with --target, or pass --task classification."
        )
    return parsed


def label_type(cells: pa.ChunkedArray, levels: tuple[str, ...]) -> str:
    """The NumPy type that the labels can take and still be spelled as they were: 7 can, 007 cannot."""
    if pa.types.is_boolean(cells.type):
        return "bool"
    try:
        if all(str(int(key)) == key and len(key) < 19 for key in map(label_key, levels)):
            return "int64"
    except ValueError:
        pass
    try:
        return (
            "float64" if all(level in (str(float(level)), f"{float(level):g}") for level in levels) else "str"
        )
    except ValueError:
        return "str"


def typed_labels(levels: tuple[str, ...], dtype: str) -> Array:
    if dtype == "bool":
        return np.array(levels) == "true"
    if dtype == "str":
        return np.array(levels, dtype=object)
    return np.array([label_key(level) for level in levels]).astype(dtype)


def _are_classes(numbers: Floats) -> bool:
    """A few repeated whole numbers are classes, and so are many codes from 0 or 1 that are all as common."""
    values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    if len(values) <= 2:
        return True
    if np.any(values % 1 != 0):
        return False
    are_codes = values[0] in (0, 1) and np.ptp(values) == len(values) - 1
    if len(values) <= FEW_LEVELS:
        return bool(counts.mean() >= (1.5 if are_codes else 3))
    return bool(are_codes and counts.min() >= max(5, counts.mean() / 2))


def _without(parsed: Parsed, measured: Parsed, keep_words: bool) -> Parsed:
    """Numbered classes, less the labels that were stand-ins or stray words among the numbers."""
    unread = np.zeros_like(measured.unread) if keep_words else measured.unread
    codes = np.where(measured.absent & ~(measured.unread & keep_words), -1, parsed.values)
    kept = np.unique(codes[codes >= 0])
    kept = kept[np.argsort(measured.values[_first_rows(codes, kept)], kind="stable")]
    renumbered = np.full(len(parsed.column.levels) + 1, -1, np.int32)
    renumbered[kept] = np.arange(len(kept))
    levels = tuple(parsed.column.levels[code] for code in kept)
    column = replace(parsed.column, levels=levels, stand_ins=measured.column.stand_ins)
    return Parsed(column, renumbered[codes], unread)


def _first_rows(codes: Array, wanted: Array) -> Array:
    present, rows = np.unique(codes, return_index=True)
    return rows[np.isin(present, wanted)]
