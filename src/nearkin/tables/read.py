"""The way in for every table: a file is known by its first bytes, whatever it is called."""

import bz2
import gzip
import lzma
import os
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearkin.store.archive import MANIFEST
from nearkin.tables import limits
from nearkin.tables.cells import flags
from nearkin.tables.frames import from_object, read_numpy
from nearkin.tables.layout import Expected
from nearkin.tables.options import DECIMAL_MARKS, Reading
from nearkin.tables.table import Origin, Table, concatenate

Source = Any
"""A path, "-" for standard input, a pandas, Polars or Arrow frame, an array, or a dict or list of values."""

_ZIP, _NPY, _PARQUET, _OLD_EXCEL = b"PK\x03\x04", b"\x93NUMPY", b"PAR1", b"\xd0\xcf\x11\xe0"
_UNPACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}


def read_table(source: Source, reading: Reading | None = None) -> Table:
    """The whole table, or the training part of a ready split."""
    return concatenate(list(read_blocks(source, reading or Reading(), Expected())))


def read_blocks(source: Source, reading: Reading, expected: Expected) -> Iterator[Table]:
    """The table in blocks of bounded size. A model expects new rows, so it gets a ready split's test part."""
    if isinstance(source, Table):
        yield source
        return
    origin, rows = _origin(source, reading), 0
    with ExitStack() as stack:
        if is_path(source):
            blocks = _read_file(
                stack.enter_context(_plain_file(source, origin.source)), reading, origin, expected
            )
        else:
            blocks = iter([from_object(source, origin)])
        for block in filter(len, blocks):
            _check_cell_lengths(block)
            rows += len(block)
            yield block
    if not rows:
        raise ValueError(f"{origin.source} has no rows of data.")


def read_ready_test(source: Source, reading: Reading) -> Table | None:
    """The test part of an .npz that holds a ready split."""
    if is_path(source) and Path(source).is_file() and _is_npz(Path(source), str(source)):
        return read_numpy(Path(source), _origin(source, reading), ["_test"])
    return None


def is_path(source: Source) -> bool:
    return isinstance(source, str | os.PathLike)


def _origin(source: Source, reading: Reading) -> Origin:
    name = "The input" if not is_path(source) else "Standard input" if source == "-" else os.fspath(source)
    decimal = reading.decimal and DECIMAL_MARKS[reading.decimal]
    return Origin(name, markers=reading.markers, decimal=decimal, dates=reading.dates)


def _read_file(path: Path, reading: Reading, origin: Origin, expected: Expected) -> Iterator[Table]:
    start = _PARQUET if path.is_dir() else _first_bytes(path)
    if start.startswith(_PARQUET):
        from nearkin.tables.parquet import read_parquet

        return read_parquet(path, origin)
    if start.startswith(_NPY) or _is_npz(path, origin.source):
        parts = ["", "_test", "_train"] if expected.names else ["", "_train"]
        return filter(None, [read_numpy(path, origin, parts)])
    if start.startswith((_ZIP, _OLD_EXCEL)):
        from nearkin.tables.workbook import read_workbook

        return read_workbook(path, reading, origin, expected)
    from nearkin.tables.delimited import read_delimited

    return read_delimited(path, reading, origin, expected)


def _first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8)


def _is_npz(path: Path, name: str) -> bool:
    """Whether the file is a ZIP of arrays. Any ZIP, a workbook too, has its size checked on the way."""
    if not _first_bytes(path).startswith(_ZIP):
        return False
    try:
        with zipfile.ZipFile(path) as container:
            members = container.infolist()
    except zipfile.BadZipFile:
        raise ValueError(f"{name} is damaged or cut short.") from None
    limits.check_unpacked(sum(member.file_size for member in members), path.stat().st_size, name)
    if any(member.filename == MANIFEST for member in members):
        raise ValueError(f"{name} is a saved model or index, where a table is needed.")
    return all(member.filename.endswith(".npy") for member in members)


@contextmanager
def _plain_file(source: Source, name: str) -> Iterator[Path]:
    """The source as a file that can be read more than once: pipes are copied, and packed files unpacked."""
    with ExitStack() as stack:

        def scratch() -> Path:
            return Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="nearkin-"))) / "table"

        path = Path(source)
        if source == "-" or not (path.is_file() or path.is_dir()):
            pipe = sys.stdin.buffer if source == "-" else stack.enter_context(path.open("rb"))
            with (path := scratch()).open("wb") as copy:
                shutil.copyfileobj(pipe, copy)
        for start, unpacker in _UNPACKERS.items():
            if path.is_file() and _first_bytes(path).startswith(start):
                _unpack(unpacker, path, path := scratch(), name)
        yield path


def _unpack(unpacker: Any, packed: Path, unpacked: Path, name: str) -> None:
    with packed.open("rb") as raw, unpacker(raw) as file, unpacked.open("wb") as copy:
        while True:
            try:
                stretch = file.read(1 << 22)
            except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
                raise ValueError(f"{name} is damaged or cut short ({error}).") from None
            if not copy.write(stretch):
                return
            limits.check_unpacked(copy.tell(), raw.tell(), name)


def _check_cell_lengths(block: Table) -> None:
    for name, cells in zip(block.names[block.matrix_width :], block.columns, strict=True):
        is_text = pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)
        if is_text and cells.get_total_buffer_size() > limits.LONGEST_CELL:
            for row in np.flatnonzero(
                flags(pc.greater(pc.binary_length(cells), limits.LONGEST_CELL))
            ).tolist():
                if len(block.cell(row, name)) > limits.LONGEST_CELL:
                    raise limits.cell_too_long(block.locate(row, name))
