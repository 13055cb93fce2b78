"""Cross-validation in which every choice is made again inside each fold, without the rows that score it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Array, Floats, Integers
from nearkin.learn.embedding import Embedding
from nearkin.learn.features import Features
from nearkin.learn.folds import Split
from nearkin.learn.learned import LearnedEmbedding, ranked
from nearkin.learn.settings import Settings
from nearkin.learn.side_by_side import side_by_side
from nearkin.learn.trials import Trial, first_best, first_ks, wider_ks
from nearkin.learn.tuning import tune
from nearkin.learn.voter import Voter
from nearkin.search.progress import track

MOST_CURVE_ROWS = 50_000
"""Unless the values of k are named, the curve is drawn from a sample of this many of the scored rows."""

_MOST_CURVE_NEIGHBOURS = 10**7
"""Bounds the cost of widening the curve, since a flat one can keep peaking at its end by luck."""


@dataclass(frozen=True)
class Design:
    """Which rows are scored, and which may be learned from."""

    splits: Sequence[Split]
    groups: Integers | None = None
    """Rows that share a value stay together when choices are made."""
    leave_one_out: bool = False
    """Whether a scored row's neighbours are all rows outside its group. Choices still follow the splits."""
    pooled: bool = False
    """Whether the splits are scored as one, as they must be when each is too small for a score."""


class HeldOut(NamedTuple):
    """The predictions behind the score, in the order of the splits."""

    rows: Integers
    actual: Array
    predicted: Array
    support: Floats | None
    """The share of the vote that went to the true class, or None for numbers."""


class Choice(NamedTuple):
    """What one split's training rows decided."""

    embedding: Embedding | LearnedEmbedding
    k: int


@dataclass(frozen=True)
class Validation:
    choices: list[Choice]
    ks: list[int]
    curves: Floats
    """The score of each split, or of all as one, at each of `ks`."""
    curve_rows: int
    best_k: int
    held_out: HeldOut

    def importance(self, names: Sequence[str]) -> dict[str, float] | None:
        """Each column's mean share of the learned weights, or None if most splits kept them equal."""
        spaces = [choice.embedding for choice in self.choices]
        shares = [space.importance for space in spaces if isinstance(space, LearnedEmbedding)]
        return ranked(names, np.mean(shares, axis=0)) if 2 * len(shares) >= len(spaces) else None


def validate(features: Features, target: Array, settings: Settings, design: Design) -> Validation:
    return _Validator(features, target, settings, design).run()


class _Validator:
    def __init__(self, features: Features, target: Array, settings: Settings, design: Design) -> None:
        self._features, self._target, self._settings, self._design = features, target, settings, design
        self._n_classes = int(target.max()) + 1 if settings.classifies else 0
        self._shared = Voter.textbook(features, target, settings) if design.leave_one_out else None

    def run(self) -> Validation:
        named, room = self._settings.ks, self._room()
        if (largest := named[-1] if named else 1) > room:
            raise ValueError(f"k is {largest:,}, but a split leaves only {room:,} training rows.")
        choices = self._choices()
        splits, ks = self._design.splits, first_ks(named, room)
        sample = splits if named else _sampled(splits, self._settings.seed)
        curves, held_out = self._score(sample, choices, ks)
        if sample is not splits:
            held_out = self._score(splits, choices, [])[1]
        room = min(room, _MOST_CURVE_NEIGHBOURS // min(_scored_rows(sample), MOST_CURVE_ROWS))
        while True:
            best = ks[first_best(self._settings.scorer.sign * curves.mean(axis=0))]
            # Where there is room, the curve goes past its own peak and every k that was chosen.
            if named or not (wider := wider_ks(ks, max(best, *(choice.k for choice in choices)), room)):
                return Validation(choices, ks, curves, _scored_rows(sample), best, held_out)
            ks, curves = ks + wider, np.hstack([curves, self._score(sample, choices, wider)[0]])

    def _room(self) -> int:
        if self._shared:
            return Trial.leaving_out(self._shared, np.arange(0), self._design.groups).room
        return min(len(split.train) for split in self._design.splits)

    def _choices(self) -> list[Choice]:
        trains = [split.train for split in self._design.splits]
        if self._settings.tries_column_weights:
            return side_by_side(self._choose, trains, self._features, "Tuning")
        return [self._choose(rows) for rows in track(trains, "Tuning")]

    def _choose(self, rows: Integers) -> Choice:
        features, groups = self._features.take(rows), self._design.groups
        shared, scaling = self._shared, self._settings.scaling
        embedding = shared.embedding if shared else Embedding.fit(features, scaling)
        textbook = Voter(features, self._target[rows], embedding, self._settings)
        tuning = tune(textbook, None if groups is None else groups[rows])
        return Choice(tuning.voter.embedding, tuning.k)

    def _trial(self, split: Split, choice: Choice) -> Trial:
        features, target = self._features, self._target
        if self._shared:
            same = choice.embedding is self._shared.embedding
            voter = self._shared if same else Voter(features, target, choice.embedding, self._settings)
            return Trial.leaving_out(voter, split.test, self._design.groups)
        voter = Voter(features.take(split.train), target[split.train], choice.embedding, self._settings)
        return Trial.on_new_rows(voter, features.take(split.test), target[split.test])

    def _score(self, splits: Sequence[Split], choices: list[Choice], ks: list[int]) -> tuple[Floats, HeldOut]:
        """One search for each split gives both its curve and its predictions at the k that it chose."""
        sums, predicted, support = [], [], []
        for split, choice in zip(track(splits, "Validating"), choices, strict=True):
            trial, total = self._trial(split, choice), np.zeros(())
            for found, actual in trial.blocks(max([*ks, choice.k])):
                total = total + (trial.sums(found, actual, ks, self._n_classes) if ks else np.empty(0))
                poll = trial.voter.poll(found, choice.k)
                predicted.append(poll.values)
                support += [poll.support(actual)] if self._n_classes else []
            sums.append(total)
        rows = np.concatenate([split.test for split in splits])
        actuals = [self._target[split.test] for split in splits]
        if self._design.pooled:
            sums, actuals = [np.sum(sums, axis=0)], [self._target[rows]]
        score = self._settings.scorer.of_sums
        curves = [[score(at_k, actual) for at_k in each] for each, actual in zip(sums, actuals, strict=True)]
        supports = np.concatenate(support) if support else None
        return np.array(curves), HeldOut(rows, self._target[rows], np.concatenate(predicted), supports)


def _scored_rows(splits: Sequence[Split]) -> int:
    return sum(len(split.test) for split in splits)


def _sampled(splits: Sequence[Split], seed: int) -> Sequence[Split]:
    """The same splits if they score few enough rows, and otherwise ones that each score a share of theirs."""
    if (share := MOST_CURVE_ROWS / _scored_rows(splits)) >= 1:
        return splits
    shuffled = np.random.default_rng(seed).permutation
    return [Split(train, np.sort(shuffled(test)[: math.ceil(share * len(test))])) for train, test in splits]
