"""Gathering a table's parsed columns into the arrays that learning takes."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from nearkin.arrays import Array
from nearkin.learn.features import Features
from nearkin.search import threads
from nearkin.tables.columns import MEASURED, Kind, Parsed
from nearkin.tables.table import Table

_ROWS_WORTH_THREADS = 5_000
_CACHED_CELLS = 32_768

_Item = TypeVar("_Item")


def each_column(parse: Callable[[_Item], Parsed], items: Sequence[_Item], rows: int) -> list[Parsed]:
    return list(threads.run(parse, items, None) if rows >= _ROWS_WORTH_THREADS else map(parse, items))


def assemble(parsed: Sequence[Parsed], rows: int) -> Features:
    numbers = [each for each in parsed if each.column.kind in MEASURED]
    categories = [each for each in parsed if each.column.kind == Kind.CATEGORY]
    return Features(
        _side_by_side(numbers, np.empty((rows, len(numbers)))),
        _side_by_side(categories, np.empty((rows, len(categories)), np.int32)),
        tuple(each.column.name for each in numbers + categories),
    )


def matrix_features(table: Table, names: tuple[str, ...]) -> Features | None:
    """The table's own array, where that already is what parsing each column would give."""
    matrix = table.matrix_columns(names)
    if matrix is None or table.origin.markers or (matrix.dtype.kind == "f" and np.isinf(matrix).any()):
        return None
    return Features(matrix, np.empty((len(table), 0), np.int32), names)


def _side_by_side(columns: Sequence[Parsed], matrix: Array) -> Array:
    # A few rows at a time, so that each cache line of the matrix is filled while it is at hand.
    step = max(1024, _CACHED_CELLS // max(1, len(columns)))
    for start in range(0, len(matrix), step):
        for position, column in enumerate(columns):
            matrix[start : start + step, position] = column.values[start : start + step]
    return matrix
