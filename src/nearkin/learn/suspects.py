"""Rows that their neighbours contradict, copy or stand far from. One search serves all three."""

from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Array, Floats, Integers

UNUSUAL_MISS = 4.0
"""A number is suspect when it misses its neighbours' median by this many times their own spread."""
UNUSUAL_GAP = 3.0
"""A row is an outlier when it is this many times as far from its neighbours as they are from theirs."""


@dataclass(frozen=True)
class Suspects:
    """Rows whose target is in doubt, the most doubtful first."""

    rows: Integers
    suggested: Array
    doubt: Floats


def doubtful_labels(labels: Integers, neighbours: Integers) -> Suspects:
    """Rows where another class has more support than their own. Doubt is 1 minus their own support."""
    k = neighbours.shape[1]
    votes = labels[neighbours]
    # Only the nearest few judge a row of a small class. Any more would be bound to come from other classes.
    places = np.clip(np.bincount(labels)[labels] // 2, 1, k)
    judges = np.arange(k) < places[:, None]
    agreeing = (judges & (votes == labels[:, None])).sum(axis=1)
    support = agreeing / places
    rows = np.flatnonzero(support < 0.5)
    rivals = np.where(judges[rows] & (votes[rows] != labels[rows, None]), votes[rows], -1).astype(np.int64)
    _, which, tallies = np.unique(
        rivals * len(labels) + rows[:, None], return_inverse=True, return_counts=True
    )
    counts = np.where(rivals < 0, 0, tallies[which])
    suggested = rivals[np.arange(len(rows)), counts.argmax(axis=1)]
    rival_votes = counts.max(axis=1)
    order = np.lexsort((-rival_votes, support[rows]))
    order = order[rival_votes[order] > agreeing[rows[order]]]
    return Suspects(rows[order], suggested[order], 1 - support[rows[order]])


def doubtful_values(values: Floats, neighbours: Integers) -> Suspects:
    """Rows far from their neighbours' median. Doubt is the miss as a multiple of the neighbours' spread."""
    near = values[neighbours]
    expected = np.median(near, axis=1)
    misses = np.abs(values - expected)
    # The table's mean miss is a floor, or neighbours that happen to agree would condemn any difference.
    spread = np.maximum(np.abs(near - expected[:, None]).mean(axis=1), misses.mean())
    rows, doubt = _above(misses, spread, UNUSUAL_MISS)
    return Suspects(rows, expected[rows], doubt)


def outliers(distances: Floats, neighbours: Integers) -> tuple[Integers, Floats]:
    """Isolated rows, the most isolated first, and how many times the usual distance they lie away."""
    reach = distances.mean(axis=1)
    # The mean reach is a floor, or any row beside a heap of copies would be an outlier.
    return _above(reach, np.maximum(np.median(reach[neighbours], axis=1), reach.mean()), UNUSUAL_GAP)


def conflicting_copies(copies: Integers, target: Array) -> list[Integers]:
    """Groups of rows with one code in `copies` but different targets, in order of their first row."""
    firsts = np.unique(copies, return_index=True)[1][copies]
    rows = np.flatnonzero(np.isin(firsts, firsts[target != target[firsts]]))
    rows = rows[np.argsort(firsts[rows], kind="stable")]
    return np.split(rows, np.flatnonzero(np.diff(firsts[rows])) + 1) if len(rows) else []


def _above(sizes: Floats, usual: Floats, limit: float) -> tuple[Integers, Floats]:
    rows = np.flatnonzero(sizes > limit * usual)
    ratios = sizes[rows] / usual[rows]
    order = np.argsort(-ratios, kind="stable")
    return rows[order], ratios[order]
