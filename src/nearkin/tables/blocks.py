"""A Parquet data set as a matrix that is read only a slice at a time."""

import threading
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearkin.arrays import Array
from nearkin.store import FilePath
from nearkin.tables.numbers import is_numeric
from nearkin.tables.parquet import batches, common_schema, parquet_files
from nearkin.tables.text import counted, listing, quote

_BATCH_VALUES = 250_000


class ParquetRows:
    """The rows of a Parquet file or folder, for `Index.on_disk`. Slices taken in order are the cheapest.

    Each chosen column holds numbers, or lists of numbers that are all as long, as embeddings are stored.
    Rows are numbered through the files in the order of their names.
    """

    ndim = 2

    def __init__(self, path: FilePath, columns: Sequence[str] | None = None) -> None:
        self._files = parquet_files(Path(path))
        schema, lengths = common_schema(self._files)
        names = schema.names if columns is None else [columns] if isinstance(columns, str) else columns
        if absent := [name for name in names if name not in schema.names]:
            raise ValueError(f"{path} has no column {listing(absent)}. It has {listing(schema.names, 20)}.")
        self._schema = pa.schema([schema.field(name) for name in names])
        self._starts = [0, *accumulate(lengths)]
        if not self._starts[-1] or not names:
            raise ValueError(f"{path} has no rows of data.")
        self.dtype = np.result_type(*map(_element_type, self._schema))
        first = next(batches(self._files[self._file_of(0)], self._schema, 1))
        self._widths = [len(cells[0].as_py() or ()) if _is_list(cells.type) else 1 for cells in first.columns]
        self.shape = (self._starts[-1], sum(self._widths))
        self._cursor = threading.local()

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> Array:
        start, stop, step = rows.indices(len(self))
        if step != 1:
            raise ValueError("Parquet rows are read in plain slices, with no step.")
        block = np.empty((max(0, stop - start), self.shape[1]), self.dtype)
        done = 0
        while done < len(block):
            piece = self._rows_from(start + done)[: len(block) - done]
            self._fill(block[done : done + len(piece)], piece, start + done)
            done += len(piece)
        return block

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_cursor": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _cursor=threading.local())

    def _file_of(self, row: int) -> int:
        return bisect_right(self._starts, row) - 1

    def _rows_from(self, row: int) -> pa.Table:
        """The rest of the batch that holds a row. Each thread reads on from where it last stopped."""
        cursor, file = self._cursor, self._file_of(row)
        if getattr(cursor, "file", None) != file or row < cursor.start:
            cursor.file, cursor.start, cursor.batch = file, self._starts[file], ()
            cursor.batches = self._batches(file)
        while row >= cursor.start + len(cursor.batch):
            cursor.start += len(cursor.batch)
            cursor.batch = next(cursor.batches)
        return cursor.batch[row - cursor.start :]

    def _batches(self, file: int) -> Iterator[pa.Table]:
        yield from batches(self._files[file], self._schema, max(1, _BATCH_VALUES // self.shape[1]))
        raise ValueError(f"{self._files[file]} has lost rows since it was opened.")

    def _fill(self, block: Array, piece: pa.Table, first_row: int) -> None:
        ends = accumulate(self._widths)
        for name, cells, width, end in zip(
            piece.column_names, piece.columns, self._widths, ends, strict=True
        ):
            values, regular = cells, True
            if _is_list(cells.type):
                values = pc.list_flatten(cells)
                regular = pc.list_value_length(cells).unique().to_pylist() == [width]
            if not regular or values.null_count:
                raise ValueError(
                    f"Column {quote(name)} must have {counted(width, 'number')} in every row, but one of "
                    f"rows {first_row + 1:,} to {first_row + len(piece):,} does not."
                )
            block[:, end - width : end] = values.to_numpy().reshape(len(piece), width)


def _is_list(kind: pa.DataType) -> bool:
    return pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)


def _element_type(field: pa.Field) -> np.dtype[Any]:
    kind = field.type.value_type if _is_list(field.type) else field.type
    if not is_numeric(kind):
        raise ValueError(
            f"Column {quote(field.name)} holds {field.type}, not numbers. Name the `columns` to use."
        )
    return np.dtype(np.float64) if pa.types.is_decimal(kind) else pa.array([], kind).to_numpy(False).dtype
