"""One prediction, and the neighbours that voted for it."""

import logging
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from nearkin.arrays import Floats
from nearkin.learn.contrast import Space
from nearkin.learn.features import Features
from nearkin.tables.display import number
from nearkin.tables.options import Reading
from nearkin.tables.read import Source
from nearkin.tables.table import Table
from nearkin.tables.text import counted
from nearkin.workflows.neighbourhood import Neighbourhood
from nearkin.workflows.predict import Predictor
from nearkin.workflows.result import GIVEN_ROW, check_count, row_name

if TYPE_CHECKING:
    from nearkin.workflows.model import Model

logger = logging.getLogger("nearkin")

_RIVALS = 3


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Neighbourhood):
    """What `Model.explain` returns."""

    prediction: Any
    probabilities: dict[Any, float] | None
    """The share of each class that got a vote, the winner first, or None for a number."""
    shares: Floats
    """Each neighbour's share of the vote. A predicted number is the sum of share times target."""
    far: bool
    """Whether the row lies so far outside the training rows that the prediction is a guess."""

    @property
    def title(self) -> str:
        answer = number(self.prediction) if self.probabilities is None else self.prediction
        return f"Predicted {self.schema.target_name} for {self.name}: {answer}"

    def to_json(self) -> dict[str, Any]:
        answer = {"prediction": self.prediction, "probabilities": self.probabilities}
        return answer | {"far_from_training": self.far} | super().to_json()

    def _heading(self) -> str:
        voters = counted(len(self.rows), "neighbour")
        if self.probabilities is None:
            trend = "\nA negative share carries the neighbours' trend on towards this row."
            return f"{self.title}, from {voters}.{trend if self.shares.min() < 0 else ''}"
        (_, share), *rivals = self.probabilities.items()
        rest = ", ".join(f"{label} {share:.1%}" for label, share in rivals[:_RIVALS])
        vote = f"{self.title}, with {share:.1%} of the vote of {voters}"
        return f"{vote} ({rest})." if rest else f"{vote}."

    def _measures(self) -> dict[str, Floats]:
        return {"share": self.shares} | super()._measures()


def explain(model: "Model", new: Source, row: int = 1, **reading: Any) -> Explanation:
    """Predict one of the new rows, counting from 1, and keep everything that led to the answer."""
    learner, classes = model.learner, model.classes
    query, features, alone = _one_row(model, new, row, Reading.of(reading))
    poll = learner.predict(features)
    prediction, probabilities = poll.values[0].item(), None
    if classes is not None and poll.probabilities is not None:
        votes = poll.probabilities[0]
        codes = sorted(np.flatnonzero(votes), key=lambda code: (code != poll.values[0], -votes[code]))
        probabilities = dict(zip(classes[codes].tolist(), votes[codes].tolist(), strict=True))
        prediction = next(iter(probabilities))
    if poll.far[0]:
        logger.warning("This row lies far outside the training data, so its prediction is a guess.")
    return Explanation(
        name=GIVEN_ROW if alone else row_name(query, model.schema),
        query=query,
        query_features=features,
        rows=poll.rows[0],
        distances=poll.distances[0],
        table=model.rows,
        schema=model.schema,
        space=Space(learner.features, learner.embedding, learner.settings.metric),
        target=learner.target,
        prediction=prediction,
        probabilities=probabilities,
        shares=poll.shares[0],
        far=bool(poll.far[0]),
    )


def _one_row(model: "Model", new: Source, row: int, reading: Reading) -> tuple[Table, Features, bool]:
    """The row, encoded along with the rest just as `predict` would, and whether it is the only one."""
    check_count("The row", row)
    found, passed = None, 0
    for table, features in Predictor(model.schema, model.learner).encoded(new, reading):
        if passed < row <= passed + len(table):
            place = np.array([row - passed - 1])
            found = model.schema.match(table).take(place), features.take(place)
        passed += len(table)
    if found is None:
        raise ValueError(f"There is no row {row:,} to explain: the new table has {counted(passed, 'row')}.")
    return *found, passed == 1
