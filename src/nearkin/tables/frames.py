"""Tables that arrive with their types: frames, Parquet files, arrays and Python's own collections."""

import zipfile
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from nearkin.arrays import Array
from nearkin.tables.limits import check_width
from nearkin.tables.table import Origin, Table, distinct_names
from nearkin.tables.text import listing


def from_object(source: Any, origin: Origin) -> Table:
    """A pandas, Polars or Arrow frame, an array, (X, y), a dict of columns, a list of rows, or one row."""
    if isinstance(source, np.ndarray):
        return from_array(source, None, origin)
    if isinstance(source, tuple) and len(source) == 2 and getattr(source[0], "ndim", 0) > 1:
        return _with_target(*source, origin)
    if hasattr(source, "iloc") and source.ndim == 2:
        columns = [_column(values) for _, values in source.items()]
        has_header = list(source.columns) != list(range(source.shape[1]))
        return _table(source.columns, columns, replace(origin, has_header=has_header))
    if hasattr(source, "iloc"):
        source = source.to_dict()
    if hasattr(source, "__arrow_c_stream__"):
        return from_arrow(pa.table(source), origin)
    if isinstance(source, Mapping):
        cells = [values if _is_collection(values) else [values] for values in source.values()]
        return _table(source, list(map(_column, cells)), origin)
    if isinstance(source, Sequence) and len(source):
        return _from_rows(source if _is_collection(source[0]) else [source], origin)
    raise ValueError(f"Expected a path, a frame, an array or rows of values, not {type(source).__name__}.")


def from_arrow(frame: pa.Table, origin: Origin, first_row: int = 1) -> Table:
    table = _table(frame.column_names, frame.columns, origin)
    return replace(table, lines=table.lines + (first_row - 1))


def from_array(inputs: Array, target: Array | None, origin: Origin) -> Table:
    """Each row is flattened, so images need no reshaping. A one-dimensional array alone is one row."""
    if inputs.dtype.names:
        return _table(inputs.dtype.names, [_column(inputs[name]) for name in inputs.dtype.names], origin)
    if inputs.ndim == 0 or inputs.size == 0:
        raise ValueError(f"{origin.source} has no rows.")
    matrix = inputs.reshape(1 if inputs.ndim == 1 and target is None else len(inputs), -1)
    check_width(matrix.shape[1], origin.source)
    names, rest = [f"x{position + 1}" for position in range(matrix.shape[1])], []
    if target is not None:
        if target.shape not in ((len(matrix),), (len(matrix), 1)):
            raise ValueError(
                f"{origin.source}: X has {len(matrix):,} rows, but y has the shape {target.shape}."
            )
        names, rest = [*names, "y"], [_column(target.ravel())]
    origin = replace(origin, has_header=False)
    if matrix.dtype.kind not in "biuf":
        return _table(names, [*map(_column, matrix.T), *rest], origin)
    native = np.uint8 if matrix.dtype == bool else matrix.dtype.newbyteorder("=")
    return Table(
        tuple(names), tuple(rest), np.arange(len(matrix)) + 1, origin, matrix.astype(native, copy=False)
    )


def read_numpy(path: Path, origin: Origin, parts: Sequence[str]) -> Table | None:
    """The table in a .npy file, or in the first of `parts` that an .npz has: "" for X, "_test" for X_test."""
    try:
        contents = np.load(path, mmap_mode="r")
        if isinstance(contents, np.ndarray):
            return from_array(np.asarray(contents), None, origin) if "" in parts else None
        with contents:
            names = {name.lower(): name for name in contents.files}
            part = next((part for part in parts if f"x{part}" in names), None)
            arrays = [contents[names[key]] if key in names else None for key in (f"x{part}", f"y{part}")]
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        cause = "it holds Python objects" if "object" in str(error).lower() else error
        raise ValueError(f"{origin.source} cannot be read as NumPy arrays: {cause}") from None
    if arrays[0] is not None:
        return from_array(arrays[0], arrays[1], origin)
    if "" not in parts:
        return None
    raise ValueError(
        f"{origin.source} must hold X and y, or X_train, y_train, X_test and y_test, "
        f"but it holds {listing(names.values())}."
    )


def _with_target(inputs: Any, target: Any, origin: Origin) -> Table:
    if not isinstance(inputs, np.ndarray):
        raise ValueError("Give one table, with the target as one of its columns, or a pair of NumPy arrays.")
    return from_array(inputs, np.asarray(target), origin)


def _from_rows(rows: Sequence[Any], origin: Origin) -> Table:
    if isinstance(rows[0], Mapping):
        names = list(dict.fromkeys(name for row in rows for name in row))
        return _table(names, [_column([row.get(name) for row in rows]) for name in names], origin)
    if len(widths := {len(row) for row in rows}) > 1:
        raise ValueError(f"The rows have different numbers of values: {min(widths)} to {max(widths)}.")
    columns = [_column(list(cells)) for cells in zip(*rows, strict=True)]
    return _table([""] * len(columns), columns, replace(origin, has_header=False))


def _table(names: Iterable[object], columns: Sequence[pa.ChunkedArray], origin: Origin) -> Table:
    check_width(len(columns), origin.source)
    if len(lengths := set(map(len, columns))) != 1:
        raise ValueError(
            f"{origin.source} has {'columns of different lengths' if lengths else 'no columns'}."
        )
    return Table(
        distinct_names(names), tuple(map(_in_plain_type, columns)), np.arange(lengths.pop()) + 1, origin
    )


def _column(values: Any) -> pa.ChunkedArray:
    if isinstance(values, np.ndarray) and values.dtype.kind == "c":
        raise ValueError("Complex numbers have no order; give their real and imaginary parts as columns.")
    try:
        column = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        column = None  # numbers and words in one column, as a spreadsheet with a stray word gives
    if column is None or _is_foreign(column.type):
        column = pa.array([None if value is None else str(value) for value in values], pa.string())
    return column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])


def _is_foreign(kind: pa.DataType) -> bool:
    """Whether only the library that made the type can read it, as with pandas' intervals and periods."""
    return isinstance(kind.value_type if pa.types.is_dictionary(kind) else kind, pa.ExtensionType)


def _in_plain_type(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Polars hands over text in a layout that most of Arrow's functions do not take."""
    if _is_foreign(cells.type):
        return _column([None if cell is None else str(cell) for cell in cells.to_pylist()])
    if pa.types.is_string_view(cells.type):
        return cells.cast(pa.large_string())
    if pa.types.is_dictionary(cells.type) and pa.types.is_string_view(cells.type.value_type):
        return cells.cast(pa.dictionary(pa.int32(), pa.large_string()))
    return cells


def _is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)
