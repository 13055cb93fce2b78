"""Parquet files, and folders of them, a batch of rows at a time."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from nearkin.search.progress import report
from nearkin.tables.frames import from_arrow
from nearkin.tables.limits import check_unpacked, check_width
from nearkin.tables.table import Origin, Table
from nearkin.tables.text import listing

_BATCH_CELLS = 2_000_000


def parquet_files(path: Path) -> list[Path]:
    """A file itself, or those under a folder, with part-2 before part-10."""
    if not path.is_dir():
        return [path]
    found = [
        file for file in path.rglob("*") if file.suffix.lower() in (".parquet", ".pq") and file.is_file()
    ]
    files = [file for file in found if not any(part[0] in "._" for part in file.relative_to(path).parts)]
    if not files:
        raise ValueError(f"{path} is a folder with no .parquet files in it.")
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(file)))


@contextmanager
def open_parquet(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            metadata = file.metadata
            check_width(metadata.num_columns, str(path))
            groups = map(metadata.row_group, range(metadata.num_row_groups))
            # Runs of one value take no room even before compression, so cells count as well as bytes.
            unpacked = max(
                sum(group.total_byte_size for group in groups), metadata.num_rows * metadata.num_columns
            )
            check_unpacked(unpacked, path.stat().st_size, str(path))
            yield file
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, OSError) as error:
        raise ValueError(f"{path} cannot be read as Parquet: {error}") from None


def common_schema(files: Sequence[Path]) -> tuple[pa.Schema, list[int]]:
    """The columns that the files share, in types that hold them all, and how many rows each file has."""
    schemas, lengths = [], []
    for path in files:
        with open_parquet(path) as file:
            fields = [field for field in file.schema_arrow if not field.name.startswith("__index_level_")]
            schemas.append(pa.schema(fields))
            lengths.append(file.metadata.num_rows)
        if different := set(schemas[0].names) ^ set(schemas[-1].names):
            raise ValueError(f"{files[0]} and {path} do not both have {listing(sorted(different))}.")
    try:
        return pa.unify_schemas(schemas, promote_options="permissive"), lengths
    except pa.ArrowException as error:
        raise ValueError(f"The Parquet files in {files[0].parent} disagree about a column: {error}") from None


def batches(path: Path, schema: pa.Schema, rows: int) -> Iterator[pa.Table]:
    with open_parquet(path) as file:
        for batch in file.iter_batches(rows, columns=schema.names):
            yield pa.table(batch).select(schema.names).cast(schema, safe=False)


def read_parquet(path: Path, origin: Origin) -> Iterator[Table]:
    files = parquet_files(path)
    schema, lengths = common_schema(files)
    done = 0
    for file in files:
        for batch in batches(file, schema, max(1000, _BATCH_CELLS // max(1, len(schema)))):
            yield from_arrow(batch, origin, done + 1)
            done += len(batch)
            report("Reading", done, sum(lengths))
