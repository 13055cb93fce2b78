"""The rows of a table that are most like one row."""

import re
from typing import Any

import numpy as np

from nearkin.learn.contrast import Space
from nearkin.learn.embedding import Embedding
from nearkin.tables.read import Source
from nearkin.tables.text import quote
from nearkin.workflows.dataset import Dataset, prepare
from nearkin.workflows.naming import identities, not_found, places_of
from nearkin.workflows.neighbourhood import Neighbourhood
from nearkin.workflows.result import check_count, row_name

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
    but its copies are not. `values` is a dict or a list. The options are those of `nearkin similar`.
    """
    if (to is None) == (values is None):
        raise ValueError("Name a row with --to, or else type one with --values.")
    check_count("k", k)
    dataset, settings = prepare(table, labelled=False, **options)
    k = min(k, len(dataset) - (values is None))
    if not k:
        raise ValueError(f"{dataset.table.origin.source} has no other row to compare with.")
    space = Space(dataset.features, Embedding.fit(dataset.features, settings.scale), settings.metric)
    if values is None:
        own = np.array([_find(dataset, to)])
        query, features = dataset.table.take(own), dataset.features.take(own)
        distances, rows = space.index.query_rows(own, k)
    else:
        query = dataset.schema.read(values, **vars(dataset.reading))
        if len(query) > 1:
            raise ValueError(f"Give the values of one row, not of {len(query):,}.")
        features = dataset.schema.encode(query)
        distances, rows = space.index.query(space.embedding.apply(features), k)
    return Neighbourhood(
        name=row_name(query, dataset.schema) if values is None else "the given row",
        query=query,
        query_features=features,
        rows=rows[0],
        distances=distances[0],
        table=dataset.table,
        schema=dataset.schema,
        space=space,
        target=None,
    )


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
