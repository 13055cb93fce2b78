"""Finding a column that alone predicts the target almost without error, as one derived from it would."""

import numpy as np

from nearkin.arrays import Array
from nearkin.learn.features import Features

_MOST_ROWS = 5000
_MOST_CELLS = 2**20
_TOLERANCE = 0.01
"""The most error that a column may leave, as a share of the error of a random guess."""


def giveaways(features: Features, target: Array, classifies: bool) -> list[str]:
    """The columns by which each row's nearest neighbour nearly always has the row's target."""
    size = min(len(target), int(np.clip(_MOST_CELLS // len(features.names), 500, _MOST_ROWS)))
    # Shuffled, so that the order of the file does not decide among equal values.
    rows = np.random.default_rng(0).choice(len(target), size, replace=False)
    features = features.take(rows)
    _, codes, counts = np.unique(target[rows], return_inverse=True, return_counts=True)
    if classifies:
        # Even a perfect column can miss once at each border between two classes.
        outcomes, by_chance, borders = codes, size - np.square(counts).sum() / size, len(counts) - 1
    else:
        # Ranks, so that a few huge targets do not decide. Their variance is at most one.
        outcomes = (np.cumsum(counts) - counts / 2)[codes] * (np.sqrt(12) / size)
        by_chance, borders = 2 * size * outcomes.var(), 0
    if by_chance < 10 * (borders + 2):
        return []
    columns = zip(features.names, features.columns, strict=True)
    limit = _TOLERANCE * by_chance + borders
    return [name for name, column in columns if _error(column, outcomes, classifies) <= limit]


def _error(column: Array, outcomes: Array, classifies: bool) -> float:
    """The total error of predicting each row by its nearest in this one column."""
    order = np.argsort(column, kind="stable")
    values, outcomes = column[order].astype(np.float64), outcomes[order]
    missing = np.isnan(values)
    gaps = np.where(missing[1:], np.where(missing[:-1], 0, np.inf), np.diff(values))
    nearest = np.where(np.r_[np.nan, gaps] <= np.r_[gaps, np.inf], -1, 1) + np.arange(len(values))
    misses = outcomes - outcomes[nearest]
    return float(np.sum(misses != 0 if classifies else misses**2))
