"""Results as CSV, Parquet or xlsx, a block at a time, written so that users' text stays text."""

import gzip
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearkin.store import FilePath, check_output, replacing
from nearkin.tables.cells import as_text
from nearkin.tables.numbers import cast_to_floats
from nearkin.tables.text import CONTROLS, printable

_Writer = Callable[[Iterator[pa.Table], BinaryIO], None]

_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_HARMLESS = r"^\s*(?:[-+]+|[-+][$€£]?[\d.,' ]+(?:[eE][-+]?\d+)?\s*[%€]?|[-+](?i:inf))\s*$"
_ALL_BUT_CONTROLS = bytes(range(0x20, 0x7F)) + b"\n\t"


def check_table_output(path: FilePath | None, inputs: Iterable[object] = ()) -> None:
    """Refuse a path now that `write_blocks` would refuse after the work, or that is one of the inputs."""
    if path is not None:
        check_output(path, inputs)
        _writer_for(Path(path))


def write_table(table: pa.Table, path: FilePath | None) -> None:
    write_blocks([table], path)


def write_blocks(blocks: Iterable[pa.Table], path: FilePath | None) -> None:
    """Write in the format that the file's name asks for, or as CSV to standard output."""
    if path is None:
        for text in _delimited(iter(blocks), ",", for_terminal=True):
            sys.stdout.write(str(text, "utf-8"))
        return
    write = _writer_for(Path(path))
    with replacing(path) as file:
        write(iter(blocks), file)


def _writer_for(path: Path) -> _Writer:
    suffix = path.suffix.lower()
    if suffix in (".parquet", ".pq"):
        return _write_parquet
    if suffix == ".xlsx":
        from nearkin.tables.spreadsheet import write_workbook

        return write_workbook
    inner = Path(path.stem).suffix.lower() if suffix == ".gz" else suffix
    if inner not in ("", ".csv", ".tsv", ".txt"):
        raise ValueError(f"Cannot write {path}: end its name with .csv, .tsv, .csv.gz, .parquet or .xlsx.")
    return partial(_write_text, separator="\t" if inner == ".tsv" else ",", packed=suffix == ".gz")


def _write_parquet(blocks: Iterator[pa.Table], file: BinaryIO) -> None:
    import pyarrow.parquet as pq

    first = next(blocks)
    with pq.ParquetWriter(file, first.schema) as writer:
        for block in chain([first], blocks):
            writer.write_table(block)


def _write_text(blocks: Iterator[pa.Table], file: BinaryIO, separator: str, packed: bool) -> None:
    if packed:
        with gzip.GzipFile("", "wb", compresslevel=4, fileobj=file) as packing:
            packing.writelines(_delimited(blocks, separator))
    else:
        file.writelines(_delimited(blocks, separator))


def _delimited(blocks: Iterator[pa.Table], separator: str, for_terminal: bool = False) -> Iterator[pa.Buffer]:
    """Arrow's own writer quotes every piece of text, and numbers carried through as typed are text."""
    first = next(blocks)
    names = _field(pa.chunked_array([first.column_names]), separator, for_terminal).to_pylist()
    yield pa.py_buffer(f"{separator.join(names)}\n".encode())
    for block in chain([first], blocks):
        fields = [_field(column, separator, for_terminal) for column in block.columns]
        fields[-1] = pc.binary_join_element_wise(fields[-1], "\n", "")
        yield from map(_content, pc.binary_join_element_wise(*fields, separator).chunks)


def _field(cells: pa.ChunkedArray, separator: str, for_terminal: bool) -> pa.ChunkedArray:
    text = as_text(cells)
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        return text
    # A glance at the raw bytes lets most columns skip each of the slower steps.
    raw = b"".join(map(_content, text.chunks))
    if for_terminal and raw.translate(None, _ALL_BUT_CONTROLS) and CONTROLS.search(raw.decode()):
        lines = (cell.split("\n") for cell in text.to_pylist())
        text = pa.chunked_array([["\n".join(map(printable, cell)) for cell in lines]])
    if any(mark in raw for mark in b"=+-@\t\r") and cast_to_floats(text) is None:
        risky = pc.and_not(
            pc.match_substring_regex(text, _FORMULA), pc.match_substring_regex(text, _HARMLESS)
        )
        text = pc.if_else(risky, pc.binary_join_element_wise("'", text, ""), text)
    if any(mark in raw for mark in f'"\r\n{separator};'.encode()):
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        text = pc.if_else(pc.match_substring_regex(text, f'["\r\n{separator};]'), quoted, text)
    return text


def _content(text: pa.StringArray) -> pa.Buffer:
    """The bytes of all the cells, end to end."""
    _, offsets, data = text.buffers()
    if not len(text) or data is None:
        return pa.py_buffer(b"")
    bounds = np.frombuffer(offsets, np.int32)
    return data[bounds[text.offset] : bounds[text.offset + len(text)]]
