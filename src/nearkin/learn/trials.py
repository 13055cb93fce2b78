"""Scoring a voter on rows that it may not use, at many values of k for the price of one search."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from nearkin.arrays import Array, Floats, Integers
from nearkin.learn import scores
from nearkin.learn.features import Features
from nearkin.learn.voter import Neighbours, Voter
from nearkin.search.progress import track

FIRST_KS = (*range(1, 11), 12, 15, 20, 25, 30, 40, 50)
"""The values of k that a free choice starts with."""

LARGEST_FREE_K = 1000


@dataclass(frozen=True)
class Trial:
    """A voter, and held-back rows whose targets are known."""

    voter: Voter
    actual: Array
    search: Callable[[slice, int], Neighbours]
    """Finds the neighbours of a slice of the held-back rows."""
    room: int
    """The largest k that there are rows for."""

    @classmethod
    def on_new_rows(cls, voter: Voter, features: Features, actual: Array) -> Self:
        return cls(voter, actual, lambda part, k: voter.search(features.take(part), k), len(voter.target))

    @classmethod
    def leaving_out(cls, voter: Voter, rows: Integers, groups: Integers | None = None) -> Self:
        """Predict each of these training rows from all the others, or from all outside its group."""
        room = len(voter.target) - (1 if groups is None else int(np.bincount(groups).max()))
        return cls(
            voter, voter.target[rows], lambda part, k: voter.search_others(rows[part], k, groups), room
        )

    def blocks(self, k: int) -> Iterator[tuple[Neighbours, Array]]:
        """The neighbours and the targets of the held-back rows, a bounded number at a time."""
        barred = len(self.voter.target) - self.room
        for part in track(self.voter.blocks(len(self.actual), k + barred), "Scoring"):
            yield self.search(part, k), self.actual[part]

    def sums(self, found: Neighbours, actual: Array, ks: Sequence[int], n_classes: int) -> Floats:
        """What one block adds to the score of each k."""
        add_up = partial(scores.class_sums, n_classes=n_classes) if n_classes else scores.error_sums
        return np.array([add_up(actual, predicted) for predicted in self.voter.predictions(found, ks)])


def curve(trials: Sequence[Trial], ks: Sequence[int]) -> Floats:
    """The score at each k over the held-back rows of all the trials."""
    settings = trials[0].voter.settings
    actual = np.concatenate([trial.actual for trial in trials])
    n_classes = settings.classifies * max(int(actual.max()) + 1, *(trial.voter.n_classes for trial in trials))
    sums = np.sum([t.sums(*block, ks, n_classes) for t in trials for block in t.blocks(ks[-1])], axis=0)
    return np.array([settings.scorer.of_sums(each, actual) for each in sums])


def first_best(merits: Floats) -> int:
    """The place of the greatest merit, or of the first that differs from it only by rounding."""
    return int(np.isclose(merits, merits.max(), rtol=1e-12, atol=0).argmax())


def first_ks(named: Sequence[int] | None, room: int) -> list[int]:
    """The values of k to try first: those that the user named, or the usual ones, that there are rows for."""
    return [k for k in named or FIRST_KS if k <= room]


def wider_ks(ks: Sequence[int], best: int, room: int) -> list[int]:
    """Further values to try if the best k lies near the top of a free choice, and otherwise none."""
    if best < 0.8 * ks[-1] or ks[-1] < FIRST_KS[-1]:
        return []
    steps = (ks[-1] * tenths // 10 for tenths in (12, 16, 20, 25, 30, 40))
    return [k for k in steps if k <= min(room, LARGEST_FREE_K)]
