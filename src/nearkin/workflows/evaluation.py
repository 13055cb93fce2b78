"""The result of `evaluate`."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from nearkin.arrays import Array, Integers
from nearkin.learn.settings import Settings
from nearkin.learn.validation import HeldOut
from nearkin.workflows.dataset import Dataset
from nearkin.workflows.summary import summary

MOST_CONFUSED_CLASSES = 2000
"""The most classes that get a confusion matrix, whose size is their square."""

_NOT_IN_JSON = ("settings", "dataset", "scored", "held_out")


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """How well a table's target can be predicted for rows that the model has not seen."""

    task: str
    rows: int
    method: str
    """How rows were held back, in words."""
    score_name: str
    score: float
    """The mean of `fold_scores`. The scored rows had no part in choosing k or anything else."""
    spread: float
    """The standard deviation of `fold_scores` or, where there is only one, its standard error."""
    fold_scores: list[float]
    fold_ks: list[int]
    """The k that each split chose from its training rows."""
    baseline: float
    """The score of always guessing the commonest class, or the middle of the numbers."""
    scores: dict[str, float]
    """Each of the task's scores, as a mean over the folds."""
    best_k: int
    """The k with the best score in `by_k`. Having been picked there, that score is a little too good."""
    by_k: dict[int, float]
    spread_by_k: dict[int, float]
    by_k_rows: int
    """How many of the scored rows `by_k` rests on: all of them, unless k was left open on a large table."""
    classes: Array | None
    per_class: dict[Any, dict[str, float]] | None
    """The `rows`, `precision` and `recall` of each class."""
    confusion: Integers | None
    """Counts of rows, with a row for each actual class and a column for each predicted one."""
    importance: dict[str, float] | None
    """Each column's share of the learned weights, largest first, or None if most splits kept them equal."""
    copies: int
    """How many scored rows have a full copy among their training rows."""
    score_without_copies: float | None
    """The score on the other rows, if there are some of each."""
    warnings: list[str]
    """The ways in which the score misleads."""
    settings: Settings
    dataset: Dataset
    scored: Dataset
    """The rows that `held_out` counts in: the test rows if they came apart, or else the dataset."""
    held_out: HeldOut

    def __repr__(self) -> str:
        return summary(self)

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints, as plain values."""
        names = [field.name for field in fields(self) if field.name not in _NOT_IN_JSON]
        plain = {name: _plain(getattr(self, name)) for name in names}
        return {"target": self.dataset.schema.target_name} | plain


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): item for key, item in value.items()}
    return value.tolist() if isinstance(value, np.ndarray) else value
