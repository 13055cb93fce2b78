"""From a file or frame to the arrays that a model learns from."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nearkin.arrays import Array, Floats, Integers
from nearkin.learn.features import Features
from nearkin.learn.settings import TASKS, Settings, check_choice
from nearkin.tables.categories import factorize
from nearkin.tables.cells import first_true
from nearkin.tables.columns import Kind, Parsed, parse_column
from nearkin.tables.findings import Findings
from nearkin.tables.infer import force_number
from nearkin.tables.options import Name, Reading, Roles, take_options
from nearkin.tables.read import Source, read_ready_test, read_table
from nearkin.tables.schema import Schema
from nearkin.tables.survey import survey
from nearkin.tables.table import Table, numbered_name
from nearkin.tables.text import closest, counted, listing, quote

logger = logging.getLogger("nearkin")

_FOR_ARRAYS: dict[str, Any] = {"scale": "none", "column_weights": "equal"}


@dataclass(frozen=True, eq=False)
class Dataset:
    """The rows that have a target, both encoded and as they were written."""

    features: Features
    target: Array | None
    """Class codes, or the numbers to predict."""
    schema: Schema
    table: Table
    reading: Reading
    test: "Dataset | None" = None
    """The test part of a ready split."""

    def __len__(self) -> int:
        return len(self.features)

    @property
    def task(self) -> str | None:
        return self.schema.task

    @property
    def classes(self) -> Array | None:
        return self.schema.classes

    def codes(self, column: Name) -> Integers:
        """A column of folds or groups, as codes in the order of its sorted labels."""
        name = self.table.find(column)
        codes, _ = factorize(self.table, name)
        self._require(name, codes < 0)
        return codes.astype(np.int64)

    def numbers(self, column: Name) -> Floats:
        """A column of numbers or dates to put the rows in order by."""
        name = self.table.find(column)
        parsed = force_number(self.table, name)
        self._require(name, parsed.absent)
        return parsed.values

    def read_test(self, source: Source) -> "Dataset":
        """Further labelled rows, read just as these were."""
        table = self.schema.read(source, **vars(self.reading))
        column = self.schema.target
        if column is None or column.name not in table.positions:
            raise ValueError(
                f"{table.origin.source} lacks the target column {quote(self.schema.target_name)}."
            )
        findings = Findings()
        features, target = self.schema.encode(table, findings), parse_column(table, column)
        if column.kind == Kind.CATEGORY and target.unread.any():
            raise _unknown_labels(table, target)
        target = findings.clean(table, target)
        findings.report()
        return _with_target(replace(self, features=features, table=table, test=None), target)

    def _require(self, name: str, absent: Array) -> None:
        if (row := first_true(absent)) is not None:
            cell = quote(self.table.cell(row, name))
            raise ValueError(f"{self.table.locate(row, name)}: every row needs a value here, not {cell}.")


def prepare(
    data: Source, target: Name | None = None, *, aside: Iterable[Name] = (), **options: Any
) -> tuple[Dataset, Settings]:
    """The training rows and the model's settings, from all the options of `fit`."""
    model = take_options(Settings, options)
    # A slip in an option should not wait for a large file to be read. The score depends on the task.
    Settings(**{name: value for name, value in model.items() if name != "score"})
    dataset = read_dataset(data, target, aside=aside, task=model.get("task"), **options)
    if dataset.task:
        model["task"] = dataset.task
    return dataset, Settings(**_FOR_ARRAYS | model if dataset.schema.is_array else model)


def read_dataset(
    data: Source,
    target: Name | None = None,
    *,
    labelled: bool = True,
    aside: Iterable[Name] = (),
    task: str | None = None,
    **options: Any,
) -> Dataset:
    """Read a table and decide the use of each column. `options` are those of `Reading` and `Roles`."""
    roles = Roles(**take_options(Roles, options))
    reading = Reading.of(options)
    if task is not None:
        check_choice("task", task, TASKS)
    table = read_table(data, reading)
    if table.matrix is not None:
        # The features will be this very array, which the caller may go on to edit.
        table = replace(table, matrix=table.matrix.copy())
        if not labelled:
            aside = [*aside, *table.names[table.matrix_width :]]  # y says nothing of where a row lies
    roles = replace(roles, ignore=table.find_all(roles.ignore) + table.find_all(aside))
    found = survey(table, roles, _target_name(table, target, roles) if labelled else None, task)
    header = "" if table.origin.has_header or found.schema.is_array else ", with no header"
    logger.info(f"{table.origin.source}: {counted(len(table), 'row')}{header}\n{found.schema.summary()}")
    if found.gaps:
        worst = sorted(found.gaps, key=found.gaps.__getitem__, reverse=True)
        logger.info(f"Missing values: {sum(found.gaps.values()):,} in {listing(worst)}")
    dataset = Dataset(found.features, None, found.schema, table, reading)
    if found.target is None:
        return dataset
    dataset = _with_target(dataset, found.target)
    test = read_ready_test(data, reading) if table.matrix is not None else None
    if test and test.matrix_width != table.matrix_width:
        raise ValueError(
            f"{table.origin.source}: X_test has {counted(test.matrix_width, 'column')}, "
            f"but the training rows have {table.matrix_width:,}."
        )
    return replace(dataset, test=dataset.read_test(test)) if test and test.columns else dataset


def _target_name(table: Table, target: Name | None, roles: Roles) -> str:
    if len(table.names) == 1:
        raise ValueError(
            f"{table.origin.source} has just one column, {quote(table.names[0])}. If it should have more, "
            "name the --separator, and check that whole lines are not in quotation marks."
        )
    if target is not None:
        return table.find(target)
    taken = {*table.find_all(roles.ignore), *table.find_all(() if roles.id is None else [roles.id])}
    if table.origin.has_header:
        taken |= set(map(numbered_name, range(len(table.names))))  # remarks in the margin
    return next((name for name in reversed(table.names) if name not in taken), table.names[-1])


def _with_target(dataset: Dataset, target: Parsed) -> Dataset:
    """The dataset with its target, less the rows that have none."""
    table, name, absent = dataset.table, quote(target.column.name), target.absent
    if absent.all():
        raise ValueError(f"{table.origin.source} has no values in the target column {name}.")
    if not absent.any():
        return replace(dataset, target=target.values)
    logger.warning(
        f"{table.origin.source}: left out {counted(int(absent.sum()), 'row')} with no {name}, "
        f"the first on {table.place(int(np.argmax(absent)))}."
    )
    rows = np.flatnonzero(~absent)
    return replace(
        dataset, features=dataset.features.take(rows), target=target.values[rows], table=table.take(rows)
    )


def _unknown_labels(table: Table, target: Parsed) -> ValueError:
    name, known = target.column.name, target.column.levels
    unknown = [str(cell).strip() for cell in table.column(name).filter(target.unread).unique().to_pylist()]
    similar = [level for label in unknown[:8] for level in closest(label, known, 1)]
    return ValueError(
        f"{table.locate(int(np.argmax(target.unread)), name)}: the labels {listing(unknown)} "
        f"match no training label. Training has {listing(dict.fromkeys([*similar, *known]))}."
    )
