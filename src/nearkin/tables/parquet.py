"""Parquet files, and folders of them, a batch of rows at a time."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from nearkin.search.progress import report
from nearkin.tables.frames import from_arrow
from nearkin.tables.limits import check_unpacked, check_width
from nearkin.tables.table import Origin, Table
from nearkin.tables.text import listing

_BATCH_CELLS = 2_000_000
_PACKED_BYTES = 8_000_000
_TEXT_TYPES = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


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
def open_parquet(path: Path, packed: Sequence[str] = ()) -> Iterator[pq.ParquetFile]:
    """The `packed` columns are read as their different values, and which one each row has."""
    try:
        with pq.ParquetFile(path, read_dictionary=packed, buffer_size=1 << 20, pre_buffer=False) as file:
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
    texts = _tightly_packed(path, [field.name for field in schema if field.type in _TEXT_TYPES])
    with open_parquet(path, texts) as file:
        for batch in file.iter_batches(rows, columns=schema.names):
            # A text is stored once however many rows have it, so it is measured before it is copied out.
            packed = (cells for cells in batch.select(texts).columns if pa.types.is_dictionary(cells.type))
            lengths = (pc.binary_length(cells.dictionary).take(cells.indices) for cells in packed)
            check_unpacked(sum(pc.sum(each).as_py() or 0 for each in lengths), path.stat().st_size, str(path))
            yield pa.table(batch).select(schema.names).cast(schema, safe=False)


def _tightly_packed(path: Path, names: Sequence[str]) -> list[str]:
    """Those columns that are small enough in every row group to hold all their different values at once."""
    with open_parquet(path) as file:
        groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
        chunks = (group.column(position) for group in groups for position in range(group.num_columns))
        large = {chunk.path_in_schema for chunk in chunks if chunk.total_uncompressed_size > _PACKED_BYTES}
    return [name for name in names if name not in large]


def _partition(file: Path) -> dict[str, str | None]:
    """The columns that a partitioned data set keeps only in its folders' names, as in year=2024."""
    pairs = (map(unquote, folder.split("=", 1)) for folder in file.parent.parts if "=" in folder)
    return {key: None if value == _NULL_PARTITION else value for key, value in pairs}


def read_parquet(path: Path, origin: Origin) -> Iterator[Table]:
    files = parquet_files(path)
    schema, lengths = common_schema(files)
    partitions = [_partition(file.relative_to(path)) for file in files]
    keys = dict.fromkeys(key for partition in partitions for key in partition if key not in schema.names)
    done = 0
    for file, partition in zip(files, partitions, strict=True):
        for batch in batches(file, schema, max(1000, _BATCH_CELLS // max(10, len(schema)))):
            for key in keys:
                batch = batch.append_column(
                    key, pa.repeat(pa.scalar(partition.get(key), pa.string()), len(batch))
                )
            yield from_arrow(batch, origin, done + 1)
            done += len(batch)
            report("Reading", done, sum(lengths))
