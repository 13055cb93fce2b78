"""What the training table's columns were, so that any later table can be read in the same way."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Self

from nearkin.arrays import Array
from nearkin.learn.features import Features
from nearkin.tables.assemble import assemble, each_column, matrix_features
from nearkin.tables.cells import trimmed
from nearkin.tables.columns import MEASURED, USED, Column, Kind, parse_column
from nearkin.tables.findings import Findings
from nearkin.tables.layout import Expected
from nearkin.tables.options import Reading
from nearkin.tables.read import Source, read_blocks
from nearkin.tables.table import Table, concatenate, distinct_names
from nearkin.tables.target import typed_labels
from nearkin.tables.text import closest, counted, listing, quote


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]
    """Every column of the training table, in order, the target among them."""
    target_name: str | None = None
    label_type: str = "str"
    identifier: str | None = None
    """The column that names each row."""
    markers: tuple[str, ...] = ()
    has_header: bool = True
    is_array: bool = False

    @cached_property
    def target(self) -> Column | None:
        return next((column for column in self.columns if column.name == self.target_name), None)

    @cached_property
    def inputs(self) -> tuple[Column, ...]:
        """The columns that distances are measured by, in the table's order."""
        return tuple(column for column in self.columns if column.kind in USED and column is not self.target)

    @property
    def task(self) -> str | None:
        if self.target is None:
            return None
        return "classification" if self.target.kind == Kind.CATEGORY else "regression"

    @cached_property
    def classes(self) -> Array | None:
        """The label of each class code."""
        if self.target is None or self.target.kind != Kind.CATEGORY:
            return None
        return typed_labels(self.target.levels, self.label_type)

    def read_blocks(self, source: Source, reading: Reading) -> Iterator[Table]:
        """New rows as they were written, with what training knew about headers and missing values."""
        is_words = all(column.kind == Kind.CATEGORY for column in self.inputs)
        header = False if is_words and not self.has_header else None
        expected = Expected(tuple(column.name for column in self.columns), header)
        return read_blocks(source, replace(reading, missing=self.markers + reading.markers), expected)

    def read(self, source: Source, **reading: Any) -> Table:
        """New rows, with their columns named as in training."""
        return self.match(concatenate(list(self.read_blocks(source, Reading.of(reading)))))

    def match(self, table: Table) -> Table:
        """The table under training's names: matched by name, or by position where one side has none."""
        found = {table.lookup(column.name): column.name for column in self.columns}
        found |= {column.name: column.name for column in self.columns if column.name in table.positions}
        matched = {name for own, name in found.items() if own}
        absent = [column.name for column in self.inputs if column.name not in matched]
        if not table.origin.has_header or (absent and not self.has_header):
            names = self._names_by_position(table)
        elif absent:
            raise _lacking(table, absent, [name for name in table.names if name not in found])
        else:
            names = [found.get(name, name) for name in table.names]
        return replace(table, names=distinct_names(names), origin=replace(table.origin, has_header=True))

    def encode(self, table: Table, findings: Findings | None = None) -> Features:
        """The inputs of a matched table. Unusable cells are reported now, unless `findings` collects them."""
        names = tuple(column.name for column in self.inputs)
        if self.is_array and (features := matrix_features(table, names)):
            return features
        notes = findings or Findings()
        parsed = each_column(lambda column: parse_column(table, column), self.inputs, len(table))
        for each in parsed:
            if each.column.kind in MEASURED:
                notes.check_mostly_read(table, each)
        features = assemble([notes.clean(table, each) for each in parsed], len(table))
        if findings is None:
            notes.report()
        return features

    def summary(self) -> str:
        """How each column is used, a line for each kind of use."""
        lines = []
        if self.target is not None:
            count = len(self.target.levels)
            classes = f", {count:,} classes" if count > 1 else ", 1 class" if count else ""
            lines.append(f"Target: {quote(self.target.name)} ({self.task}{classes})")
        for kind in Kind:
            names = [each.name for each in self.columns if each.kind == kind and each is not self.target]
            if names:
                lines.append(f"{_HEADINGS[kind]}: {listing(names, 20 if kind in MEASURED else 50)}")
        return "\n".join(lines)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        columns = tuple(
            replace(
                Column(**each),
                kind=Kind(each["kind"]),
                levels=tuple(each["levels"]),
                stand_ins=tuple(each["stand_ins"]),
            )
            for each in saved["columns"]
        )
        return replace(cls(**saved), columns=columns, markers=tuple(saved["markers"]))

    def _names_by_position(self, table: Table) -> list[str]:
        everything, inputs = [column.name for column in self.columns], [column.name for column in self.inputs]
        layouts = [everything, [name for name in everything if name != self.target_name], inputs]
        width = len(table.names)
        while not (fitting := [names for names in layouts if len(names) == width]):
            if width < len(inputs) or trimmed(table.column(table.names[width - 1])).unique().to_pylist() != [
                ""
            ]:
                raise ValueError(
                    f"{table.origin.source} has {counted(len(table.names), 'column')}, to be matched by "
                    f"position, but the model needs {len(inputs):,}: {listing(inputs, 20)}."
                )
            width -= 1  # an empty last column comes from a separator at the end of each line
        return fitting[0] + list(table.names[width:])


_HEADINGS = {
    Kind.NUMBER: "Numbers",
    Kind.BOOLEAN: "Booleans",
    Kind.DATE: "Dates",
    Kind.CATEGORY: "Categories",
    Kind.IDENTIFIER: "Set aside as identifiers",
    Kind.TEXT: "Set aside as free text",
    Kind.NESTED: "Set aside as lists or records",
    Kind.EMPTY: "Set aside as empty",
    Kind.IGNORED: "Set aside as asked",
}


def _lacking(table: Table, absent: Sequence[str], spare: Sequence[str]) -> ValueError:
    similar = closest(absent[0], spare, 1)
    hint = f" Is {quote(similar[0])} meant to be {quote(absent[0])}?" if similar else ""
    noun = "column" if len(absent) == 1 else "columns"
    return ValueError(
        f"{table.origin.source} lacks the {noun} {listing(absent)}, which the model needs.{hint}"
    )
