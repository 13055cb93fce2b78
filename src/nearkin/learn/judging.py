"""What held-out predictions show: their scores, how sure those are, and how a plain guess compares."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Array, Flags, Floats
from nearkin.learn.scores import Score
from nearkin.learn.settings import Settings
from nearkin.learn.validation import Design, HeldOut

_BATCHES = 20


@dataclass(frozen=True)
class Judge:
    """Scores any predictions for the held-out rows of a design."""

    design: Design
    held_out: HeldOut

    def by_fold(self, score: Score, predicted: Array) -> Floats:
        if self.design.pooled:
            return np.array([score(self.held_out.actual, predicted)])
        ends = np.cumsum([len(split.test) for split in self.design.splits])[:-1]
        folds = zip(np.split(self.held_out.actual, ends), np.split(predicted, ends), strict=True)
        return np.array([score(*fold) for fold in folds])

    def among(self, rows: Flags, score: Score, predicted: Array) -> float:
        return score(self.held_out.actual[rows], predicted[rows])

    def standard_error(self, measure: Callable[[Flags], float]) -> float:
        """How much a measure of the held-out rows would vary with other rows, by a jackknife.

        A row that is scored twice falls into the same batch both times, so repeats add no false certainty.
        """
        _, rows = np.unique(self.held_out.rows, return_inverse=True)
        if (count := min(_BATCHES, rows.max() + 1)) < 2:
            return 0.0
        batches = np.random.default_rng(0).permutation(rows.max() + 1)[rows] % count
        return float(np.std([measure(batches != batch) for batch in range(count)]) * np.sqrt(count - 1))


def plain_guesses(target: Array, design: Design, settings: Settings) -> Array:
    """For each held-out row, the best that its training rows can say without looking at any column."""

    def guess(known: Array) -> float:
        if settings.classifies:
            return int(np.bincount(known).argmax())
        return np.median(known) if settings.score_name == "mae" else known.mean()

    return np.concatenate([np.full(len(test), guess(target[train])) for train, test in design.splits])
