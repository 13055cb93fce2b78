"""The rows of a table that are most like one row."""

import logging
import re
from dataclasses import fields, replace
from typing import Any

import numpy as np

from nearkin.learn.contrast import Space
from nearkin.learn.embedding import Embedding
from nearkin.learn.settings import Settings
from nearkin.tables.columns import Kind
from nearkin.tables.findings import Findings
from nearkin.tables.read import Source, read_table
from nearkin.tables.schema import Schema
from nearkin.tables.table import Table, distinct_names
from nearkin.tables.text import listing, quote
from nearkin.workflows.dataset import Dataset, prepare
from nearkin.workflows.naming import identities, not_found, places_of
from nearkin.workflows.neighbourhood import Neighbourhood
from nearkin.workflows.result import GIVEN_ROW, check_count, row_name

logger = logging.getLogger("nearkin")

_PLACE = re.compile(r"(?i)\s*(line|row)?\s*(\d{1,18})\s*")


def similar(
    table: Source,
    to: object = None,
    *,
    values: Source = None,
    k: int = 10,
    **options: Any,
) -> Neighbourhood:
    """Find up to k rows that are most like one of the table's own, or like a row of `values` from elsewhere.

    `to` is a value in the `id` column, or a place such as `"line 12"`. That row is left out of the answer,
    but its copies are not. `values` is a list, or a dict of just the columns to compare. The options are
    those of `nearkin similar`.
    """
    if (to is None) == (values is None):
        raise ValueError("Name a row with --to, or else type one with --values.")
    check_count("k", k)
    if unused := options.keys() & {field.name for field in fields(Settings)} - {"metric", "scale"}:
        raise TypeError(f"Unknown option {listing(sorted(unused))}.")
    dataset, settings = prepare(table, labelled=False, **options)
    k, features = min(k, len(dataset) - (values is None)), dataset.features
    if not k:
        raise ValueError(f"{dataset.table.origin.source} has no other row to compare with.")
    if values is None:
        own = np.array([_find(dataset, to)])
        query, query_features = dataset.table.take(own), features.take(own)
    else:
        query, schema = _typed_row(dataset, values)
        query_features = schema.encode(query)
        if schema.inputs != dataset.schema.inputs:
            logger.info(f"Comparing only the given columns: {listing(query_features.names)}.")
            features = schema.encode(dataset.table, Findings())
    space = Space(features, Embedding.fit(features, settings.scaling), settings.metric)
    found = space.index.query_rows(own, k) if values is None else space.nearest(query_features, k)
    return Neighbourhood(
        name=row_name(query, dataset.schema) if values is None else GIVEN_ROW,
        query=query,
        query_features=query_features,
        rows=found.rows[0],
        distances=found.distances[0],
        table=dataset.table,
        schema=dataset.schema,
        space=space,
        target=None,
    )


def _typed_row(dataset: Dataset, values: Source) -> tuple[Table, Schema]:
    """The row, and the table's schema less the columns that the row leaves out."""
    row, schema = read_table(values, dataset.reading), dataset.schema
    if len(row) > 1:
        raise ValueError(f"Give the values of one row, not of {len(row):,}.")
    given = [column.name for column in schema.inputs]
    if row.origin.has_header:
        row = replace(row, names=distinct_names(map(dataset.table.find, row.names)))
        if set(row.names).isdisjoint(given):
            raise ValueError(f"Give a value for at least one of {listing(given)}.")
        given = list(row.names)
    elif len(row.names) == len(given) - 1 and not schema.is_array:
        given.pop()  # the last column is usually the label
    wanted = set(given)
    columns = (each if each.name in wanted else replace(each, kind=Kind.IGNORED) for each in schema.columns)
    schema = replace(schema, columns=tuple(columns))
    return schema.match(row), schema


def _find(dataset: Dataset, wanted: object) -> int:
    """The row with this id. A bare number is a line only where the rows have no ids."""
    table, column = dataset.table, dataset.schema.identifier
    source, unit, place = table.origin.source, table.origin.unit, _PLACE.fullmatch(str(wanted))
    if column is not None:
        codes, names = identities(table, column)
        rows = np.flatnonzero(np.isin(codes, places_of(wanted, names)))
        if len(rows) == 1:
            return int(rows[0])
        if len(rows):
            raise ValueError(
                f"{source} has {len(rows):,} rows whose {quote(column)} is {quote(wanted)}. "
                f"Name one by its place, such as {' or '.join(quote(table.place(row)) for row in rows[:3])}."
            )
        if not (place and place[1]):
            raise not_found(source, f"row whose {quote(column)} is", wanted, names)
    if not place:
        raise ValueError(
            f"No column of {source} names its rows. Choose one with --id, or give a {unit} number."
        )
    if not len(rows := np.flatnonzero(table.lines == int(place[2]))):
        raise ValueError(
            f"{source} has no data on {unit} {place[2]}. It runs from {table.place(0)} to {table.place(-1)}."
        )
    return int(rows[0])
