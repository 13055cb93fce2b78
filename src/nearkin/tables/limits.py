"""The largest tables that are read. Each limit is checked before the memory is spent."""

MOST_COLUMNS = 100_000
LONGEST_CELL = 1_000_000
LONGEST_LINE = 50_000_000
"""Both lengths are in characters."""

FREE_UNPACKED_BYTES = 500_000_000
MOST_EXPANSION = 250
"""A compressed file may unpack to the free size, or to this many times its own size if that is more."""


def check_width(columns: int, source: str) -> None:
    if columns > MOST_COLUMNS:
        raise ValueError(f"{source} has {columns:,} columns, and the limit is {MOST_COLUMNS:,}.")


def check_unpacked(unpacked: int, packed: int, source: str) -> None:
    if unpacked > max(FREE_UNPACKED_BYTES, MOST_EXPANSION * packed):
        raise ValueError(
            f"{source} unpacks to over {FREE_UNPACKED_BYTES // 10**6} MB and over {MOST_EXPANSION} times "
            "its own size, which is past the limit. If it is a real table, save it uncompressed."
        )


def cell_too_long(where: str) -> ValueError:
    return ValueError(f"{where}: a cell is longer than the limit of {LONGEST_CELL:,} characters.")
