"""Learning how much each column, and each stretch of a column, should count in the distance."""

import numpy as np

from nearkin.arrays import Array, Floats, Integers
from nearkin.learn.descent import Course, Goal, stretch
from nearkin.learn.embedding import fractions
from nearkin.learn.features import Features
from nearkin.learn.learned import LearnedEmbedding, look_up
from nearkin.learn.steps import Steps, cut
from nearkin.learn.trend import fit_trend

LEARNING_ROWS = 24_000
"""The most rows that weights are learned from, so that the time stops growing."""

_MOST_CELLS = 2**23
_LEADING_COORDINATES = 8


def learn_embedding(features: Features, goal: Goal, rows: Integers, seed: int) -> LearnedEmbedding:
    """Learn a space from these rows. Nothing about any other row is used."""
    random = np.random.default_rng(seed)
    rows = random.permutation(rows)[:LEARNING_ROWS]
    columns = cut(features.take(rows))
    rows = rows[: _MOST_CELLS // sum(len(column.lengths) for column in columns)]
    climbed = _climbed(features.take(rows), columns)
    target = goal.target[rows].astype(np.int32) if goal.classifies else _standardised(goal.target[rows])

    effects = fit_trend(climbed, target, goal.classifies)
    columns_and_trend = [*columns, _trend_steps(effects.shape[1])]
    course = _course(np.hstack([climbed, climbed @ effects], dtype=np.float32), columns_and_trend)
    guess = np.concatenate([column.lengths for column in columns_and_trend])
    groups = None if goal.groups is None else goal.groups[rows]
    lengths = stretch(course, guess, Goal(target, goal.classifies, groups), random)
    return _embedding(columns, course, lengths, effects * lengths[len(effects) :])


def _climbed(features: Features, columns: list[Steps]) -> Array:
    """How far each row has climbed each step, centred."""
    pairs = zip(features.columns, columns, strict=True)
    parts = (look_up(values, steps.marks, steps.climbed) for values, steps in pairs)
    return np.hstack([(part - part.mean(axis=0)).astype(np.float32) for part in parts])


def _standardised(values: Floats) -> Array:
    values = (values - values.mean()) / (np.ptp(values) or 1)
    return (values / (values.std() or 1)).astype(np.float32)


def _trend_steps(width: int) -> Steps:
    """The trend is stretched like one more column, with a step along each of its coordinates."""
    return Steps(np.empty(0), np.empty(0), np.full(width, 2.0), np.arange(width))


def _course(climbed: Array, columns: list[Steps]) -> Course:
    starts = np.cumsum([0] + [column.coordinates[-1] + 1 for column in columns])
    coordinates = [start + column.coordinates for start, column in zip(starts, columns, strict=False)]
    owners = np.repeat(np.arange(len(columns)), [len(column.lengths) for column in columns])
    return Course(climbed, np.concatenate(coordinates), owners)


def _embedding(columns: list[Steps], course: Course, lengths: Floats, effects: Floats) -> LearnedEmbedding:
    """Fold the learned lengths and effects into one table for each column."""
    tables, variances = [], []
    for place, column in enumerate(columns):
        steps = slice(*np.searchsorted(course.columns, [place, place + 1]))
        directions = np.eye(column.coordinates[-1] + 1)[column.coordinates]
        moves = np.hstack([lengths[steps, None] * directions, effects[steps]])
        tables.append(column.climbed @ moves)
        variances.append((course.climbed[:, steps] @ moves).var(axis=0).sum())
    spreads = course.points(lengths.astype(np.float32), course.climbed).var(axis=0)
    leading = np.argsort(-spreads, kind="stable")[:_LEADING_COORDINATES]
    marks = [column.marks for column in columns]
    return LearnedEmbedding(
        marks, tables, np.array(effects.shape[1]), fractions(np.array(variances)), leading
    )
