"""How wrong held-back predictions were, which says how far to trust new ones (conformal prediction)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from nearkin.arrays import Array, Flags, Floats
from nearkin.learn.trials import Trial
from nearkin.learn.voter import Poll


@dataclass(frozen=True)
class Calibration:
    """A record of held-back training rows."""

    surprises: Floats
    """For each row, ascending: the vote that its class missed, or its error over its `widths`."""
    least_width: Floats
    """Keeps a range open where the neighbours happen to agree."""
    reach: Floats
    """A row whose nearest neighbour is further away than this is unlike the training rows."""

    @classmethod
    def measure(cls, trials: Sequence[Trial], k: int) -> Self:
        records = [np.empty((3, 0))]
        for trial in trials:
            if voters := min(k, trial.room):
                for found, actual in trial.blocks(voters):
                    records.append(_record(trial.voter.poll(found, voters), actual, trial.voter.target))
        misses, spreads, nearest = np.hstack(records)
        if not len(misses):
            return cls(misses, np.array(1.0), np.array(np.inf))
        least_width = 1.0 if trials[0].voter.settings.classifies else misses.mean() / 2 or 1.0
        apart = nearest[nearest > 0]
        reach = 2 * np.quantile(apart, 0.995) if len(apart) else np.inf
        return cls(np.sort(misses / (spreads + least_width)), np.array(least_width), np.array(reach))

    def ranges(self, poll: Poll, target: Array, confidence: float) -> tuple[Floats, Floats]:
        margins = self._limit(confidence) * (_disagreement(poll, target) + self.least_width)
        return poll.values - margins, poll.values + margins

    def sets(self, probabilities: Floats, confidence: float) -> Flags:
        leading = probabilities == probabilities.max(axis=1, keepdims=True)
        return leading | (1 - probabilities <= self._limit(confidence))

    def _limit(self, confidence: float) -> float:
        """The surprise that a new row stays within with at least this probability."""
        if not 0 < confidence < 1:
            raise ValueError(f"Confidence is a fraction between 0 and 1, such as 0.9, not {confidence}.")
        count = len(self.surprises)
        rank = math.ceil(confidence * (count + 1) - 1e-9)
        if rank > count:
            raise ValueError(
                f"This model was checked on {count:,} rows, too few for a confidence of {confidence}. "
                f"The most that they support is {math.floor(1e4 * count / (count + 1)) / 1e4}."
            )
        return float(self.surprises[max(rank, 1) - 1])


def _record(poll: Poll, actual: Array, target: Array) -> Floats:
    """Each row's miss, its neighbours' disagreement and its distance to the nearest."""
    if poll.probabilities is None:
        return np.array([np.abs(poll.values - actual), _disagreement(poll, target), poll.distances[:, 0]])
    return np.array([1 - poll.support(actual), np.zeros(len(actual)), poll.distances[:, 0]])


def _disagreement(poll: Poll, target: Array) -> Floats:
    """How far the neighbours' targets lie from the prediction, on average."""
    return np.abs(target[poll.rows] - poll.values[:, None]).mean(axis=1)
