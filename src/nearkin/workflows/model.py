"""A fitted model: it takes tables as they come and gives predictions."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow as pa

from nearkin.arrays import Array, Floats
from nearkin.learn.learner import Learner
from nearkin.store import Archive, FilePath, write_archive
from nearkin.tables import stored
from nearkin.tables.options import Reading
from nearkin.tables.read import Source
from nearkin.tables.schema import Schema
from nearkin.tables.table import Table
from nearkin.tables.text import counted, quote
from nearkin.tables.write import check_table_output, write_blocks
from nearkin.workflows.predict import Predictor

if TYPE_CHECKING:
    from nearkin.workflows.explain import Explanation


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What `nearkin.fit` returns and `nearkin.load` opens.

    New rows may be a path, a frame, an array, or one row as a dict or a list. Columns are matched by name.
    Each method also takes the options for reading a file, such as `missing` or `decimal`.
    """

    schema: Schema
    learner: Learner
    rows: Table
    """The training rows as they were written, to show as neighbours."""

    def __repr__(self) -> str:
        return (
            f"{self.task} of {quote(self.schema.target_name)} from {counted(len(self.rows), 'row')} "
            f"and {counted(len(self.schema.inputs), 'column')}, k = {self.k}"
        )

    @property
    def task(self) -> str:
        return self.learner.settings.task

    @property
    def k(self) -> int:
        return self.learner.k

    @property
    def classes(self) -> Array | None:
        """The labels, in the order of the columns of `predict_proba`."""
        return self.schema.classes

    @property
    def importance(self) -> dict[str, float] | None:
        """Each column's share of the learned weights, largest first, or None where all count alike."""
        return self.learner.importance

    def summary(self) -> str:
        """How each column of the training table was used."""
        return self.schema.summary()

    def predict(self, new: Source, **reading: Any) -> Array:
        """A label or a number for each row."""
        predictions = Predictor(self.schema, self.learner).predictions(new, Reading.of(reading))
        values = np.concatenate([prediction.values for prediction in predictions])
        return values if self.classes is None else self.classes[values]

    def predict_proba(self, new: Source, **reading: Any) -> Floats:
        """For each row, every class's share of the vote."""
        if self.classes is None:
            raise ValueError(
                "A regression has no probabilities. For ranges, use predict_table with confidence."
            )
        predictions = Predictor(self.schema, self.learner).predictions(new, Reading.of(reading))
        return np.concatenate([prediction.probabilities for prediction in predictions])

    def predict_table(self, new: Source, confidence: float | None = None, **reading: Any) -> pa.Table:
        """The new rows' own columns, then those that `nearkin predict` adds, as an Arrow table."""
        return pa.concat_tables(
            Predictor(self.schema, self.learner, confidence).tables(new, Reading.of(reading))
        )

    def predict_file(
        self,
        new: Source,
        output: FilePath | None,
        confidence: float | None = None,
        scheduler: str | None = None,
        **reading: Any,
    ) -> None:
        """Stream that table into a .csv, .parquet or .xlsx file, or with None to standard output.

        With the address of a Dask `scheduler`, its workers do the searching and voting.
        """
        check_table_output(output, [new])
        predictor = Predictor(self.schema, self.learner, confidence)
        write_blocks(predictor.tables(new, Reading.of(reading), scheduler), output)

    def explain(self, new: Source, row: int = 1, **reading: Any) -> "Explanation":
        """The neighbours behind the prediction for one of the new rows, counting from 1."""
        from nearkin.workflows.explain import explain

        return explain(self, new, row, **reading)

    def save(self, path: FilePath) -> None:
        """Write one file, which holds the training rows. An earlier one is replaced only by a whole one."""
        metadata = {"schema": self.schema.to_json()}
        arrays: dict[str, Array] = {}
        for part, (values, members) in {
            "learner": self.learner.state(),
            "rows": stored.pack(self.rows),
        }.items():
            metadata[part] = values
            arrays |= {f"{part}/{name}": array for name, array in members.items()}
        write_archive(path, "model", metadata, arrays)

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        return cls(
            Schema.from_json(archive.metadata["schema"]),
            Learner.from_state(archive.metadata["learner"], archive.under("learner/")),
            stored.unpack(archive.metadata["rows"], archive.under("rows/")),
        )
