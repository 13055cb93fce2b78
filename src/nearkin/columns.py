"""The column labels of data frames, from any library, for the interfaces that match columns by position."""

from typing import Any


def column_labels(data: Any) -> list[Any]:
    """The labels of a data frame's columns, and none for anything else."""
    if hasattr(type(data), "column_names"):
        return data.column_names
    columns = getattr(data, "columns", ())
    return columns.tolist() if hasattr(columns, "tolist") else list(columns)


def check_column_order(labels: list[Any], indexed: list[Any]) -> None:
    """Refuse queries that use some of the indexed rows' labels, but not in the same places."""
    if labels != indexed and set(labels) & set(indexed):
        raise ValueError(
            "The queries' columns are not labelled as the indexed rows' are, or are in another order. "
            "Put them in the same order, or pass an array to match them by position."
        )
