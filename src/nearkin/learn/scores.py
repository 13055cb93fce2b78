"""Scores, worked out from sums so that rows can be scored one block at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Array, Floats


def class_sums(actual: Array, predicted: Array, n_classes: int) -> Floats:
    """For each class, the rows predicted rightly and the rows predicted at all."""
    hits = np.bincount(actual, actual == predicted, n_classes)
    return np.array([hits, np.bincount(predicted, minlength=n_classes)])


def error_sums(actual: Array, predicted: Array) -> Floats:
    """The total absolute error and the total squared error."""
    errors = np.abs(predicted - actual)
    return np.array([errors.sum(), np.square(errors).sum()])


def precisions(sums: Floats) -> Floats:
    return _ratio(sums[0], sums[1])


def recalls(sums: Floats, actual: Array) -> Floats:
    return _ratio(sums[0], np.bincount(actual, minlength=sums.shape[1]))


def _ratio(parts: Floats, wholes: Array) -> Floats:
    return np.divide(parts, wholes, out=np.zeros(len(parts)), where=wholes > 0)


def _balanced_accuracy(sums: Floats, actual: Array) -> float:
    return recalls(sums, actual).sum() / np.count_nonzero(np.bincount(actual))


def _f1(sums: Floats, actual: Array) -> float:
    named = sums[1] + np.bincount(actual, minlength=sums.shape[1])
    return _ratio(2 * sums[0], named).sum() / np.count_nonzero(named)


def _r2(sums: Floats, actual: Array) -> float:
    variation = actual.var() * len(actual)
    return 1 - sums[1] / variation if variation else sums[1] == 0


@dataclass(frozen=True)
class Score:
    """One way to judge predictions."""

    task: str
    formula: Callable[[Floats, Array], float]
    sign: int = 1
    """-1 for an error, where less is better."""

    @property
    def perfect(self) -> int:
        return int(self.sign > 0)

    def of_sums(self, sums: Floats, actual: Array) -> float:
        """The score from the `class_sums` or `error_sums` over all of `actual`."""
        return float(self.formula(sums, actual))

    def __call__(self, actual: Array, predicted: Array) -> float:
        if self.task == "regression":
            return self.of_sums(error_sums(actual, predicted), actual)
        return self.of_sums(class_sums(actual, predicted, max(actual.max(), predicted.max()) + 1), actual)


SCORES = {
    "accuracy": Score("classification", lambda sums, actual: sums[0].sum() / len(actual)),
    "balanced_accuracy": Score("classification", _balanced_accuracy),
    "f1": Score("classification", _f1),
    "r2": Score("regression", _r2),
    "mae": Score("regression", lambda sums, actual: sums[0] / len(actual), sign=-1),
    "rmse": Score("regression", lambda sums, actual: np.sqrt(sums[1] / len(actual)), sign=-1),
}
"""Each task's default comes first. `f1` is the plain mean over the classes."""


def names_for(task: str) -> list[str]:
    return [name for name, score in SCORES.items() if score.task == task]
