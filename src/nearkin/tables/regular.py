"""The quick way through delimited text: Arrow parses a stretch whose rows all have the usual width."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from nearkin.arrays import Integers
from nearkin.tables.layout import Layout


def is_padded(text: str, separator: str) -> bool:
    """Whether spaces before a cell must go for it to be parsed, which Arrow cannot do."""
    return separator == " " or ('"' in text and (f'{separator} "' in text or '  "' in text))


def parse_regular(
    text: str, separator: str, layout: Layout
) -> tuple[tuple[pa.ChunkedArray, ...], Integers] | None:
    """The columns and the number of lines in each row, or None if the text needs a closer look."""
    data, has_quotes = text.encode(), '"' in text
    if separator == " " and not has_quotes:
        data = b"\n".join([b" ".join(line.split()) for line in data.splitlines()]) + b"\n"
    elif is_padded(text, separator):
        return None
    names = [str(position) for position in range(layout.width)]
    # Each block costs time for every column, so a wide table is not cut up for the threads.
    block_size = max(len(data) // 4, 1000 * layout.width) + 100_000
    try:
        columns = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, block_size=block_size),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=has_quotes, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        ).columns
    except pa.ArrowInvalid:
        return None
    if layout.width == 1 and pc.min(pc.binary_length(columns[0])).as_py() == 0:
        return None  # Arrow reads a blank line and an empty cell alike
    heights = np.ones(len(columns[0]), np.int64)
    if has_quotes and _has_line_breaks(data, columns):
        if not _is_well_quoted(data, separator):
            return None
        heights += sum(pc.count_substring(column, "\n").to_numpy() for column in columns)
    margin = set(range(layout.width)) - set(layout.kept)
    if any(pc.max(pc.binary_length(columns[position])).as_py() for position in margin):
        return None
    return tuple(columns[position] for position in layout.kept), heights


def _has_line_breaks(data: bytes, columns: list[pa.ChunkedArray]) -> bool:
    lines = data.count(b"\n") + (not data.endswith(b"\n"))
    return len(columns[0]) != lines or columns[-1][-1].as_py().endswith("\n")


def _is_well_quoted(data: bytes, separator: str) -> bool:
    """Arrow would let a quotation mark that is never closed swallow the rows after it."""
    ends = rf"\n\x{ord(separator):02x}"
    cell = f'(?:"(?:[^"]|"")*"|[^"{ends}][^{ends}]*|)'
    return pc.match_substring_regex(pa.scalar(data), f"^{cell}(?:[{ends}]{cell})*$").as_py()
