"""Each column cut into steps, whose lengths can then be learned.

A number climbs one step after another: with marks 0, 10 and 50, the value 20 has climbed (1, 0.25). A level,
or a missing number, is a single step in a direction of its own.
"""

from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Array, Floats, Integers
from nearkin.learn.features import Features
from nearkin.learn.learned import look_up

_STEP_BUDGET = 1024
"""The steps that numbers, and likewise categories, share. A wide table gets coarser columns."""

_MOST_NUMBER_STEPS = 8
_MOST_LEVELS = 256
_LEVELS_WITH_A_DIRECTION = 32
"""Rarer levels than these differ only by their effect on the trend."""


@dataclass(frozen=True)
class Steps:
    """One column's steps, each with a first guess at its length and the coordinate that it runs along."""

    marks: Array
    climbed: Floats
    """The table that `look_up` reads, with a column for each step."""
    lengths: Floats
    coordinates: Integers


def cut(features: Features) -> list[Steps]:
    """The steps of each column. No label is used."""
    numbers, categories = features.numbers.T, features.categories.T
    steps = np.clip(_STEP_BUDGET // max(len(numbers), 1), 1, _MOST_NUMBER_STEPS)
    levels = np.clip(_STEP_BUDGET // max(len(categories), 1), 4, _MOST_LEVELS)
    return [
        *(_number_steps(column.astype(np.float64), steps) for column in numbers),
        *(_level_steps(codes, levels) for codes in categories),
    ]


def _number_steps(column: Floats, most: int) -> Steps:
    present = np.sort(column[~np.isnan(column)])
    marks = _marks(present, most) if len(present) else np.zeros(1)
    if len(marks) == 1:
        climbed, lengths = np.zeros((2, 1)), np.ones(1)
    else:
        climbed = np.tri(len(marks) + 1, len(marks) - 1, -1)
        # A missing value climbs as far as the median.
        climbed[-1] = look_up(present[[len(present) // 2]], marks, climbed)
        # Halfway between the values themselves and their ranks, which tames a long tail.
        lengths = np.sqrt(np.diff(marks) / (marks[-1] - marks[0]))
        lengths /= np.interp(present, marks, climbed[:-1] @ lengths).std()
    coordinates = np.zeros(len(lengths), np.int64)
    if len(present) == len(column):
        return Steps(marks, climbed, lengths, coordinates)
    is_missing = np.arange(len(climbed)) == len(marks)
    return Steps(marks, np.c_[climbed, is_missing], np.r_[lengths, 1], np.r_[coordinates, 1])


def _marks(values: Floats, most: int) -> Floats:
    """The least and greatest of the ascending values, and others that cut the rows evenly."""
    if most == 1:
        return np.unique(values[[0, -1]])
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= most + 1:
        return distinct
    # One very common value, such as zero, must not use up the marks.
    counts = np.minimum(counts, len(values) / most)
    ranks = np.cumsum(counts) - counts / 2
    return np.unique(distinct[np.searchsorted(ranks, np.linspace(ranks[0], ranks[-1], most + 1))])


def _level_steps(codes: Array, most: int) -> Steps:
    levels, counts = np.unique(codes.astype(np.int64), return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:most]
    marks = np.sort(levels[commonest])
    climbed = np.pad(marks[:, None] == levels[commonest], ((0, 1), (0, 0))).astype(np.float64)
    places = np.arange(len(marks))
    lengths = (places < _LEVELS_WITH_A_DIRECTION).astype(np.float64)
    return Steps(marks, climbed, lengths, np.minimum(places, _LEVELS_WITH_A_DIRECTION - 1))
