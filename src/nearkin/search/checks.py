"""Turn what callers pass into rows that every engine can search, or say why that cannot be done."""

import sys
from enum import Enum, auto
from functools import cache
from numbers import Integral
from typing import Any

import numpy as np

from nearkin.arrays import Array, Floats, Integers, empty
from nearkin.search import threads
from nearkin.search.neighbours import Rows

LARGEST = 1e150
SMALLEST = 1e-150
MOST_ROWS = 2**31 - 2**20
"""Kernels number rows in 32 bits, with room for padding."""

_TASK_VALUES = 2**16


class Values(Enum):
    """What a metric can take."""

    SQUARABLE = auto()
    SQUARABLE_OR_MISSING = auto()
    FINITE = auto()
    DISTANCES = auto()


def is_sparse(data: Any) -> bool:
    # Nobody holds a sparse array without having imported SciPy.
    sparse = None if type(data) is np.ndarray else sys.modules.get("scipy.sparse")
    return sparse is not None and sparse.issparse(data)


def as_table(data: Any, name: str, width: int | None = None, is_graph: bool = False) -> Rows:
    """View the data as a table of real numbers, with no copy and no look at the values."""
    table = (
        data
        if (type(data) is np.ndarray and data.dtype.kind != "O") or is_sparse(data)
        else _as_numbers(data, name)
    )
    if table.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, not {table.dtype}.")
    if table.ndim != 2:
        raise ValueError(
            f"{name} must be two-dimensional, with a row for each point, but its shape is {table.shape}. "
            "Use reshape(1, -1) for one row, or reshape(-1, 1) for one column."
        )
    if width is None and 0 in table.shape:
        raise ValueError(f"{name} is empty: its shape is {table.shape}.")
    if width is not None and table.shape[1] != width:
        raise ValueError(f"{name} has {table.shape[1]} columns, but the indexed rows have {width}.")
    if isinstance(table, np.ndarray):
        return table
    if table.shape[1] > MOST_ROWS or table.nnz > MOST_ROWS:
        raise ValueError(
            f"A sparse {name} may have at most {MOST_ROWS:,} columns, and as many stored values."
        )
    if is_graph and table.format not in ("csr", "csc", "coo", "lil"):
        raise TypeError(
            f"Sparse matrix in {table.format!r} format is not supported for precomputed distances: "
            "it cannot tell a stored zero from a missing pair."
        )
    return table.tocsr()


def _as_numbers(data: Any, name: str) -> Array:
    if isinstance(data, np.ndarray) and (mask := getattr(data, "mask", None)) is not None and mask.any():
        raise ValueError(f"{name} has masked values. Fill them or leave their rows out.")
    try:
        array = np.asarray(data)
        return array.astype(np.float64) if array.dtype == object else array
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must be a rectangular table of numbers: {error}") from None


def to_sparse(table: Array) -> Rows:
    from scipy.sparse import csr_array

    return csr_array(table.astype(np.float64))


@cache
def storage_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The smallest of the three types that kernels read that loses nothing against float64."""
    return np.dtype(next((kind for kind in (np.uint8, np.float32) if np.can_cast(dtype, kind)), np.float64))


def checked_copy(table: Rows, name: str, allowed: Values, n_jobs: int | None, first_row: int = 0) -> Rows:
    """A private copy in a storage type. Messages count rows from `first_row`."""
    if is_sparse(table):
        return _checked_sparse_copy(table, name, allowed, first_row)

    def checked(rows: Array, first: int) -> Array:
        if (table.dtype.kind == "f" or allowed is Values.DISTANCES) and _deserves_a_look(rows, allowed):
            row, column = np.nonzero(rows)
            _refuse_faults(rows[row, column], row + first, column, name, allowed)
        return rows

    if 0 < table.size <= _TASK_VALUES:
        return checked(table.astype(storage_dtype(table.dtype), order="C"), first_row)
    copy = empty(table.shape, storage_dtype(table.dtype))

    def fill(span: slice) -> None:
        copy[span] = table[span]
        checked(copy[span], first_row + span.start)

    threads.run(fill, threads.spans(len(table), _TASK_VALUES // table.shape[1]), n_jobs)
    return copy


def _checked_sparse_copy(table: Rows, name: str, allowed: Values, first_row: int) -> Rows:
    from scipy.sparse import csr_array

    copy = csr_array(table, dtype=np.float64, copy=True)
    copy.check_format()
    copy.sum_duplicates()
    if allowed is not Values.DISTANCES:  # A stored zero in a graph is a neighbour at distance zero.
        copy.eliminate_zeros()
    if copy.nnz and _deserves_a_look(copy.data, allowed):
        entries = copy.tocoo()
        _refuse_faults(entries.data, entries.row + first_row, entries.col, name, allowed)
    return copy


def _deserves_a_look(values: Array, allowed: Values) -> bool:
    """A quick test that passes nearly all good data. NaN fails every comparison."""
    sizes = np.abs(values)
    # On one row, argmax is several times quicker than max.
    if not sizes.item(sizes.argmax()) <= LARGEST or (allowed is Values.DISTANCES and values.min() < 0):
        return True
    if values.itemsize < 8 or sizes.item(sizes.argmin()) >= SMALLEST:
        return False
    return bool(np.count_nonzero(sizes < SMALLEST) > np.count_nonzero(sizes == 0))


def _refuse_faults(values: Array, rows: Array, columns: Array, name: str, allowed: Values) -> None:
    """Raise for the first fault among a table's non-zero entries, if there is one."""
    sizes = np.abs(values, dtype=np.float64)
    faults = {"infinity": np.isinf(sizes)}
    if allowed is not Values.SQUARABLE_OR_MISSING:
        faults["NaN (a missing value)"] = np.isnan(sizes)
    if allowed is Values.DISTANCES:
        faults["a negative distance"] = values < 0
    elif allowed is not Values.FINITE:
        faults[f"a value too large (above {LARGEST:g}, squares overflow; rescale the data)"] = sizes > LARGEST
        # One tiny value beside ordinary ones is as good as zero; a row of nothing else is lost.
        vanishing = (sizes < SMALLEST) & ~np.isin(rows, rows[sizes >= SMALLEST])
        faults[f"values too small (below {SMALLEST:g}, squares vanish; rescale the data)"] = vanishing
    for fault, found in faults.items():
        if found.any():
            raise ValueError(f"{name} contains {fault} at row {rows[found][0]}, column {columns[found][0]}.")


def check_k(k: Any, available: int, excluding_self: bool = False) -> int:
    if isinstance(k, bool) or not isinstance(k, int | Integral) or int(k) < 1:
        raise ValueError(f"k must be a whole number of at least 1, not {k!r}.")
    if int(k) > available:
        others = "other " if excluding_self else ""
        raise ValueError(f"k={k} is too large: the index has only {available} {others}rows.")
    return int(k)


def as_radii(radius: Any, queries: int) -> Floats:
    radii = np.asarray(radius)
    if radii.dtype.kind not in "iuf" or not (radii >= 0).all():
        raise ValueError(f"radius must be a number of at least 0, not {radius!r}.")
    if radii.shape not in ((), (queries,)):
        raise ValueError(f"radius must be one number, or one for each of the {queries} queries.")
    return np.full(queries, radii, np.float64)


def as_row_numbers(rows: Any) -> Integers:
    numbers = np.atleast_1d(list(rows) if isinstance(rows, set | frozenset) else rows)
    if numbers.ndim != 1 or (numbers.size and numbers.dtype.kind not in "iu"):
        raise ValueError("Rows must be given as whole numbers: one, or a flat sequence of them.")
    return numbers.astype(np.int64)
