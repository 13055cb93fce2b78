"""From a table to a model."""

from typing import Any

from nearkin.learn.learner import Learner
from nearkin.tables.options import Name
from nearkin.tables.read import Source
from nearkin.workflows.dataset import prepare
from nearkin.workflows.model import Model


def fit(table: Source, target: Name | None = None, **options: Any) -> Model:
    """Learn to predict one column of a table from its others.

    `table` is a path, or a pandas, Polars or Arrow frame. The target defaults to the last column. The
    options are those of `nearkin fit`, such as `k=5`, `ignore=["notes"]` or `column_weights="equal"`.
    """
    dataset, settings = prepare(table, target, **options)
    schema = dataset.schema
    assert dataset.target is not None
    learner = Learner.fit(dataset.features, dataset.target, settings)
    # Columns that were set aside stay out of the model, apart from the one that names the rows.
    names = [*(column.name for column in schema.inputs), schema.target_name, schema.identifier]
    rows = dataset.table.select(filter(None, names))
    return Model(schema, learner, rows.copy())
