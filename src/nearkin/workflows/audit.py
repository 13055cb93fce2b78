"""Rows worth a second look: those that their neighbours contradict, conflicting copies, and outliers."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from nearkin.arrays import Array, Floats, Integers
from nearkin.learn import suspects
from nearkin.learn.contrast import Space
from nearkin.learn.learner import Learner
from nearkin.learn.suspects import Suspects
from nearkin.tables.display import aligned, number, shortened
from nearkin.tables.options import Name
from nearkin.tables.read import Source
from nearkin.tables.text import counted
from nearkin.workflows.copies import copy_codes
from nearkin.workflows.dataset import Dataset, prepare
from nearkin.workflows.result import LONGEST_CELL, Result, beside, check_count, printed, written

_COPIES_NAMED = 6


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Result):
    """What `nearkin.audit` returns. Rows are places in `dataset`."""

    dataset: Dataset
    space: Space
    k: int
    suspects: Suspects
    copies: list[Integers]
    outliers: Integers
    gaps: Floats
    """How many times the usual distance each outlier lies from its neighbours."""
    nearest: Integers
    """Each row's nearest other row."""
    top: int
    """How many findings of each kind are printed."""

    @property
    def suggested(self) -> Array:
        """The label or number that each suspect's neighbours give it."""
        classes = self.dataset.classes
        return self.suspects.suggested if classes is None else classes[self.suspects.suggested]

    def __str__(self) -> str:
        heading = f"Compared each of {len(self.dataset):,} rows with {counted(self.k, 'neighbour')}."
        return "\n\n".join([heading, self._suspects_text(), self._copies_text(), self._outliers_text()])

    def to_table(self) -> pa.Table:
        copies = np.concatenate([self.outliers[:0], *self.copies])
        firsts = np.repeat([group[0] for group in self.copies], list(map(len, self.copies))).astype(np.int64)
        table = self.dataset.table
        findings = [
            ("contradicted", self.suspects.rows, {"suggested": self.suggested, "doubt": self.suspects.doubt}),
            ("conflicting copy", copies, {"copy_of": table.lines[firsts]}),
            ("outlier", self.outliers, {"isolation": self.gaps}),
        ]
        answers = pa.concat_tables(
            [pa.table({"finding": pa.repeat(kind, len(rows)), **facts}) for kind, rows, facts in findings],
            promote_options="default",
        )
        rows = np.concatenate([rows for _, rows, _ in findings])
        return beside(dict(zip(answers.column_names, answers.columns, strict=True)), table.take(rows))

    def to_json(self) -> dict[str, Any]:
        doubtful = self.suspects
        return {
            "rows": len(self.dataset),
            "k": self.k,
            "contradicted": self._records(doubtful.rows, suggested=self.suggested, doubt=doubtful.doubt),
            "conflicting_copies": self._grouped_records(self.copies),
            "outliers": self._records(self.outliers, isolation=self.gaps),
        }

    def _records(self, rows: Integers, **facts: Array) -> list[dict[str, Any]]:
        dataset, identifier = self.dataset, self.dataset.schema.identifier
        assert dataset.target is not None
        columns = {dataset.table.origin.unit: dataset.table.lines[rows].tolist()}
        if identifier:
            columns["id"] = [cells[identifier] for cells in written(dataset.table.take(rows), [identifier])]
        target = dataset.target[rows]
        columns["label"] = (target if dataset.classes is None else dataset.classes[target]).tolist()
        columns |= {name: values.tolist() for name, values in facts.items()}
        return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]

    def _grouped_records(self, groups: list[Integers]) -> list[list[dict[str, Any]]]:
        records = iter(self._records(np.concatenate([self.outliers[:0], *groups])))
        return [[next(records) for _ in group] for group in groups]

    def _suspects_text(self) -> str:
        numeric, suggested = self.dataset.classes is None, self.suggested[: self.top]
        doubt = self.suspects.doubt[: self.top]
        return self._section(
            "Contradicted by their neighbours",
            self.suspects.rows,
            suggested=[number(each) if numeric else shortened(each, LONGEST_CELL) for each in suggested],
            doubt=[f"{each:.1f}×" if numeric else f"{each:.0%}" for each in doubt],
        )

    def _outliers_text(self) -> str:
        rows, table = self.outliers[: self.top], self.dataset.table
        features, columns = self.space.features, []
        for row in rows:
            amounts = self.space.amounts(features.take(slice(row, row + 1)), self.nearest[[row]])
            name = features.names[amounts.argmax()]
            columns.append(f"{name} = {printed(table.take([row]), [name])[0][0]}")
        isolation = [f"{gap:.1f}×" for gap in self.gaps[: self.top]]
        return self._section("Outliers", self.outliers, isolation=isolation, mostly=columns)

    def _copies_text(self) -> str:
        unit, lines = self.dataset.table.origin.unit, []
        for group in self._grouped_records(self.copies[: self.top]):
            # The first row with each label shows the conflict, however many copies there are.
            firsts = {record["label"]: record[unit] for record in reversed(group)}
            named = sorted(firsts.items(), key=lambda pair: pair[1])[:_COPIES_NAMED]
            labels = (f"{shortened(label, LONGEST_CELL)} ({unit} {line})" for label, line in named)
            lines.append((len(group), ", ".join(labels)))
        heading = self._heading("Groups of copies that disagree", len(self.copies))
        return (
            f"{heading}\n{aligned(['rows', self.dataset.schema.target_name], lines, 'r')}"
            if lines
            else heading
        )

    def _section(self, title: str, rows: Integers, **facts: list[str]) -> str:
        heading = self._heading(title, len(rows))
        if not len(rows):
            return heading
        shown, schema = self.dataset.table.take(rows[: self.top]), self.dataset.schema
        names = list(filter(None, [schema.identifier, schema.target_name]))
        lines = zip(shown.lines, printed(shown, names), *facts.values(), strict=True)
        body = [(line, *cells, *rest) for line, cells, *rest in lines]
        return f"{heading}\n{aligned([shown.origin.unit, *names, *facts], body, 'r')}"

    def _heading(self, title: str, count: int) -> str:
        return f"{title}: {f'{count:,}' if count else 'none'}" + (
            f", the first {self.top:,} shown" if count > self.top else ""
        )


def audit(table: Source, target: Name | None = None, *, k: int = 20, top: int = 20, **options: Any) -> Audit:
    """Compare every row with its k nearest others, or with all the others in a smaller table.

    The options are those of `nearkin audit`. Columns count alike unless `column_weights="learn"`.
    """
    check_count("k", k)
    check_count("top", top)
    dataset, settings = prepare(table, target, **{"column_weights": "equal"} | options)
    assert dataset.target is not None
    k = min(k, len(dataset) - 1)
    if not k:
        raise ValueError(f"{dataset.table.origin.source} has one row, and so nothing to compare it with.")
    learner = Learner.fit(dataset.features, dataset.target, replace(settings, k=k))
    distances, neighbours = learner.index.query(k=k)
    judge = suspects.doubtful_labels if settings.classifies else suspects.doubtful_values
    return Audit(
        dataset,
        Space(dataset.features, learner.embedding, settings.metric),
        k,
        judge(dataset.target, neighbours),
        suspects.conflicting_copies(copy_codes(dataset.features, np.zeros(len(dataset))), dataset.target),
        *suspects.outliers(distances, neighbours),
        nearest=neighbours[:, 0],
        top=top,
    )
