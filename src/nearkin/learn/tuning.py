"""Choosing what the user left open, from training rows alone: k, and whether to learn column weights."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nearkin.arrays import Array, Integers
from nearkin.learn import folds
from nearkin.learn.column_weights import LEARNING_ROWS, learn_embedding
from nearkin.learn.descent import Goal
from nearkin.learn.folds import Split
from nearkin.learn.side_by_side import side_by_side
from nearkin.learn.trials import Trial, curve, first_best, first_ks, wider_ks
from nearkin.learn.voter import Voter
from nearkin.search.checks import LARGEST

_PARTS = 4
_MOST_JUDGES = 5000
"""The most rows that are held back to make a choice, which bounds its cost."""

_ENOUGH_JUDGES = 1500
"""Weights are learned again, without another part of the rows, until this many have been held back."""

_FEWEST_ROWS_FOR_A_GAIN = 40

_NEGLIGIBLE = 0.005
"""A free choice takes a smaller k, which is quicker and easier to explain, for this share more error."""


@dataclass(frozen=True)
class Tuning:
    """A voter and its k, with trials that show how it does on rows that it did not learn from."""

    voter: Voter
    k: int
    trials: Sequence[Trial]


def tune(textbook: Voter, groups: Integers | None = None) -> Tuning:
    """Choose k and the space to search. Rows that share a value of `groups` never vouch for each other."""
    _check_spread(textbook.target)
    if groups is not None and len(np.unique(groups)) < 2:
        groups = None
    tuner = _Tuner(textbook, groups)
    if _may_learn(textbook):
        return tuner.with_learning()
    trials = tuner.textbook_trials()
    ks = _candidates(trials)
    return Tuning(textbook, ks[0] if len(ks) == 1 else _best(trials)[0], trials)


def _check_spread(target: Array) -> None:
    if 0 < np.ptp(target) < 1 / LARGEST:
        raise ValueError(
            "The target's values differ so little that their squares vanish. Use a smaller unit."
        )


def _may_learn(voter: Voter) -> bool:
    settings, rows = voter.settings, len(voter.target)
    if settings.column_weights == "learn" and rows < _PARTS:
        raise ValueError(f"Column weights cannot be learned from only {rows} training rows.")
    enough = settings.column_weights == "learn" or rows >= _FEWEST_ROWS_FOR_A_GAIN
    return settings.tries_column_weights and enough


class _Tuner:
    def __init__(self, textbook: Voter, groups: Integers | None) -> None:
        self._textbook, self._groups, self._settings = textbook, groups, textbook.settings
        self._everyone = np.arange(len(textbook.target))
        self._random = np.random.default_rng(textbook.settings.seed)

    def textbook_trials(self) -> list[Trial]:
        if self._groups is None:
            return [Trial.leaving_out(self._textbook, self._some(self._everyone))]
        return [self._trial(self._textbook, split) for split in self._splits(_MOST_JUDGES)]

    def with_learning(self) -> Tuning:
        splits = self._splits(_ENOUGH_JUDGES)
        lessons = [split.train for split in splits]
        # The last voter is the one to keep. It learns from every row, unless a split has plenty.
        if len(lessons[-1]) < LEARNING_ROWS // 2:
            lessons.append(self._everyone)
        voters = side_by_side(self._learned, lessons, self._textbook.features, "Learning column weights")
        trials = [self._trial(voter, split) for voter, split in zip(voters, splits, strict=False)]
        k, merit = _best(trials)
        if self._settings.column_weights == "auto":
            plain_trials = [self._trial(self._textbook, split) for split in splits]
            plain_k, plain_merit = _best(plain_trials)
            if merit <= plain_merit:
                return Tuning(self._textbook, plain_k, plain_trials)
        return Tuning(voters[-1], k, trials)

    def _splits(self, judges: int) -> list[Split]:
        """As many inner folds as it takes to hold back this many rows."""
        target = self._textbook.target
        if self._groups is None:
            splits = folds.stratified(target, _PARTS, self._random)
        else:
            splits = folds.grouped(self._groups, min(_PARTS, len(np.unique(self._groups))), self._random)
        needed = np.searchsorted(np.cumsum([len(split.test) for split in splits]), judges) + 1
        return [Split(split.train, self._some(split.test)) for split in splits[:needed]]

    def _some(self, rows: Array) -> Integers:
        return np.sort(self._random.permutation(rows)[:_MOST_JUDGES])

    def _learned(self, rows: Integers) -> Voter:
        """A voter over all the rows, in a space learned from only these."""
        voter = self._textbook
        goal = Goal(voter.target, self._settings.classifies, self._groups)
        return replace(voter, embedding=learn_embedding(voter.features, goal, rows, self._settings.seed))

    def _trial(self, voter: Voter, split: Split) -> Trial:
        if self._groups is None:
            return Trial.leaving_out(voter, split.test)
        others = replace(voter, features=voter.features.take(split.train), target=voter.target[split.train])
        return Trial.on_new_rows(others, voter.features.take(split.test), voter.target[split.test])


def _candidates(trials: Sequence[Trial]) -> list[int]:
    named = trials[0].voter.settings.ks
    return first_ks(named, min(trial.room for trial in trials)) or [named[0] if named else 1]


def _best(trials: Sequence[Trial]) -> tuple[int, float]:
    """The best k, and its score with the sign that makes more better."""
    settings, room = trials[0].voter.settings, min(trial.room for trial in trials)
    ks = _candidates(trials)
    # The user's k can exceed the rows that are left once some are held back.
    merits = settings.scorer.sign * curve(trials, [min(k, room) for k in ks])
    if settings.ks:
        return ks[first_best(merits)], merits.max()
    while True:
        slack = _NEGLIGIBLE * (settings.scorer.perfect - merits.max())
        best = ks[np.argmax(merits >= merits.max() - slack)]
        if not (wider := wider_ks(ks, best, room)):
            return best, merits.max()
        ks, merits = ks + wider, np.append(merits, settings.scorer.sign * curve(trials, wider))
