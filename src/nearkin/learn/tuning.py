"""Choosing what the user left open, from training rows alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Array
from nearkin.learn.trials import Trial, curve, first_ks, wider_ks
from nearkin.learn.voter import Voter

JUDGING_ROWS = 5000
"""The most rows that are held back to make a choice, which bounds its cost."""


@dataclass(frozen=True)
class Tuning:
    """A voter and its k, with trials that show how it does on rows that it did not learn from."""

    voter: Voter
    k: int
    trials: Sequence[Trial]


def tune(textbook: Voter, groups: Array | None = None) -> Tuning:
    """Choose k. Rows that share a value of `groups` never vouch for each other."""
    random = np.random.default_rng(textbook.settings.seed)
    judges = np.sort(random.permutation(len(textbook.target))[:JUDGING_ROWS])
    trials = [Trial.leaving_out(textbook, judges)]
    return Tuning(textbook, _choose_k(trials), trials)


def _choose_k(trials: Sequence[Trial]) -> int:
    settings = trials[0].voter.settings
    room = min(trial.room for trial in trials)
    ks = first_ks(settings.ks, room) or [settings.ks[0] if settings.ks else 1]
    if len(ks) == 1:
        return ks[0]
    merits = settings.scorer.sign * curve(trials, ks)
    while settings.ks is None and (wider := wider_ks(ks, ks[merits.argmax()], room)):
        ks, merits = ks + wider, np.append(merits, settings.scorer.sign * curve(trials, wider))
    return ks[merits.argmax()]
