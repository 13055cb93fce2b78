"""New rows in, predictions out, a block at a time, so that memory does not grow with the rows."""

import logging
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearkin.arrays import Flags
from nearkin.learn.features import Features
from nearkin.learn.learner import Learner, Prediction
from nearkin.tables.findings import Findings
from nearkin.tables.options import Reading
from nearkin.tables.read import Source
from nearkin.tables.schema import Schema
from nearkin.tables.table import Table, distinct_names
from nearkin.tables.text import counted

FAR = "far_from_training"
SET_SEPARATOR = "|"

logger = logging.getLogger("nearkin")


class FarRows:
    """A count of the rows that lie far outside the training data."""

    def __init__(self) -> None:
        self._far, self._rows, self._first = 0, 0, ""

    def add(self, table: Table, far: Flags) -> None:
        if far.any() and not self._far:
            self._first = table.place(int(np.argmax(far)))
        self._far += int(far.sum())
        self._rows += len(far)

    def report(self) -> None:
        if self._far:
            logger.warning(
                f"Far outside the training data: {self._far:,} of {counted(self._rows, 'row')}, the first on "
                f"{self._first}. Such predictions are guesses; check the units and the order of the columns."
            )


@dataclass(frozen=True)
class Predictor:
    schema: Schema
    learner: Learner
    confidence: float | None = None

    def __post_init__(self) -> None:
        if self.confidence is not None and not 0 < self.confidence < 1:
            raise ValueError(
                f"The confidence must lie between 0 and 1, as 0.9 does, not {self.confidence:g}."
            )

    def predictions(self, new: Source, reading: Reading) -> Iterator[Prediction]:
        far = FarRows()
        for table, features in self.encoded(new, reading):
            prediction = self.learner.predict(features)
            far.add(table, prediction.far)
            yield prediction
        far.report()

    def tables(self, new: Source, reading: Reading, scheduler: str | None = None) -> Iterator[pa.Table]:
        """The new rows as they were written, with the answers after them."""
        far, waiting = FarRows(), deque[Table]()

        def questions() -> Iterator[Features]:
            for table, features in self.encoded(new, reading):
                waiting.append(table)
                yield features

        for answers in self._answer_all(questions(), scheduler):
            table = waiting.popleft()
            far.add(table, answers[FAR].to_numpy())
            yield _side_by_side(table, answers)
        far.report()

    def encoded(self, new: Source, reading: Reading) -> Iterator[tuple[Table, Features]]:
        """Blocks small enough to predict at once, each as written and as the learner takes it."""
        findings = Findings()
        for block in self.schema.read_blocks(new, reading):
            matched = self.schema.match(block)
            features = self.schema.encode(matched, findings)
            shown = block if block.origin.has_header else matched
            for rows in self.learner.blocks(len(block)):
                yield shown.take(rows), features.take(rows)
        findings.report()

    def answers(self, features: Features) -> pa.Table:
        prediction = self.learner.predict(features)
        columns = self._numbers(prediction) if self.schema.classes is None else self._classes(prediction)
        return pa.table(columns | {FAR: prediction.far})

    def _answer_all(self, questions: Iterator[Features], scheduler: str | None) -> Iterator[pa.Table]:
        if scheduler is None:
            return map(self.answers, questions)
        from nearkin.cluster import map_on_cluster

        return map_on_cluster(scheduler, Predictor.answers, self, questions)

    def _numbers(self, prediction: Prediction) -> dict[str, object]:
        columns: dict[str, object] = {"prediction": prediction.values}
        if self.confidence is not None:
            columns["lower"], columns["upper"] = self.learner.ranges(prediction, self.confidence)
        return columns

    def _classes(self, prediction: Prediction) -> dict[str, object]:
        labels = pa.array(self.schema.classes)
        columns = {
            "prediction": labels.take(prediction.values),
            "probability": prediction.support(prediction.values),
        }
        if self.confidence is not None:
            rows, members = np.nonzero(self.learner.sets(prediction, self.confidence))
            starts = np.searchsorted(rows, np.arange(len(prediction.values) + 1))
            sets = pa.ListArray.from_arrays(starts.astype(np.int32), labels.cast(pa.string()).take(members))
            columns["prediction_set"] = pc.binary_join(sets, SET_SEPARATOR)
        return columns


def _side_by_side(table: Table, answers: pa.Table) -> pa.Table:
    """The answers keep their names, so an input column called `prediction` becomes `prediction_2`."""
    own_names = distinct_names([*answers.column_names, *table.names])[answers.num_columns :]
    return pa.table([*table.to_arrow().columns, *answers.columns], names=[*own_names, *answers.column_names])
