"""One row and its nearest rows, as they were written, with what makes each near or far."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from nearkin.arrays import Array, Floats, Integers
from nearkin.learn.contrast import Contrast, Space
from nearkin.learn.features import Features
from nearkin.tables.display import aligned, number, shortened
from nearkin.tables.schema import Schema
from nearkin.tables.table import Table
from nearkin.tables.text import counted
from nearkin.workflows.result import (
    LONGEST_CELL,
    Result,
    beside,
    printed,
    written,
)

_PRINTED_COLUMNS = 8
_NAMED_COLUMNS = 2
_LEAST_SHARE = 0.005


@dataclass(frozen=True, eq=False, repr=False)
class Neighbourhood(Result):
    """What `nearkin.similar` returns."""

    name: str
    """What the row in question is called."""
    query: Table
    query_features: Features
    rows: Integers
    """The neighbours' places in `table`, nearest first."""
    distances: Floats
    table: Table
    schema: Schema
    space: Space
    target: Array | None
    """The class code or number of every row in `table`, if a model was fitted to them."""

    @cached_property
    def neighbours(self) -> Table:
        return self.table.take(self.rows)

    @cached_property
    def contrast(self) -> Contrast:
        return Contrast.measure(self.space, self.query_features, self.rows)

    @property
    def title(self) -> str:
        return f"The {counted(len(self.rows), 'row')} most like {self.name}"

    def __str__(self) -> str:
        return "\n\n".join([self._heading(), self._values_text(), self._columns_text()])

    def to_table(self) -> pa.Table:
        near, far = (list(map(self._largest, shares)) for shares in self.contrast)
        return beside(self._measures() | {"near_in": near, "far_in": far}, self.neighbours)

    def to_json(self) -> dict[str, Any]:
        names, measures = self.space.features.names, self._measures()
        neighbours = [
            {
                self.table.origin.unit: int(self.neighbours.lines[place]),
                "id": cells.get(self.schema.identifier or ""),
                **{name: float(values[place]) for name, values in measures.items()},
                "values": cells,
                "near_in": dict(zip(names, self.contrast.near[place].tolist(), strict=True)),
                "far_in": dict(zip(names, self.contrast.far[place].tolist(), strict=True)),
            }
            for place, cells in enumerate(written(self.neighbours))
        ]
        return {"values": written(self.query)[0], "neighbours": neighbours}

    def _heading(self) -> str:
        return f"{self.title}:"

    def _measures(self) -> dict[str, Floats]:
        return {"distance": self.distances}

    def _values_text(self) -> str:
        measures, names, width = self._measures(), self._printed_columns(), len(self.schema.inputs)
        figures = [
            map(number if name == "distance" else "{:.1%}".format, measures[name]) for name in measures
        ]
        rows = zip(self.neighbours.lines, *figures, printed(self.neighbours, names), strict=True)
        text = aligned(
            [self.table.origin.unit, *measures, *(shortened(name, LONGEST_CELL) for name in names)],
            [
                ["this", *[""] * len(measures), *printed(self.query, names)[0]],
                *([*numbers, *cells] for *numbers, cells in rows),
            ],
            "r" * (1 + len(measures)),
        )
        if width > _PRINTED_COLUMNS:
            text += f"\nThese are the {_PRINTED_COLUMNS} most telling of {width:,} columns."
        return text

    def _printed_columns(self) -> list[str]:
        """The id, the target, and the inputs that have most to do with being near or far."""
        merits = dict(zip(self.space.features.names, np.add(*self.contrast).sum(axis=0), strict=True))
        inputs = [column.name for column in self.schema.inputs]
        best = sorted(inputs, key=lambda name: -merits.get(name, -1))[:_PRINTED_COLUMNS]
        return [
            *filter(None, [self.schema.identifier, self.schema.target_name]),
            *sorted(best, key=inputs.index),
        ]

    def _columns_text(self) -> str:
        rows = zip(self.neighbours.lines, *self.contrast, strict=True)
        return aligned(
            [
                self.table.origin.unit,
                "near in (share of its lead on other rows)",
                "far in (share of its distance)",
            ],
            [(line, self._largest(near), self._largest(far) or "nothing") for line, near, far in rows],
            "r",
        )

    def _largest(self, shares: Floats) -> str:
        names, largest = self.space.features.names, np.argsort(-shares, kind="stable")[:_NAMED_COLUMNS]
        return ", ".join(f"{names[at]} {shares[at]:.0%}" for at in largest if shares[at] >= _LEAST_SHARE)
