"""Ways to hold rows back. Rows stay in their first order, so that tied distances go to the earlier row."""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import Array, Integers


class Split(NamedTuple):
    """The rows to learn from and the rows to score, each ascending."""

    train: Integers
    test: Integers


def from_labels(labels: Array) -> list[Split]:
    """A split for each distinct label, which holds back the rows that have it."""
    return [
        Split(np.flatnonzero(labels != label), np.flatnonzero(labels == label)) for label in np.unique(labels)
    ]


def stratified(strata: Array, count: int, random: np.random.Generator) -> list[Split]:
    """Folds of near-equal size that each get a fair share of every stratum. Every row is in one."""
    _check_count(count, len(strata), "rows")
    labels = np.empty(len(strata), np.int64)
    labels[_shuffle_within(strata, random)] = np.arange(len(strata)) % count
    return from_labels(labels)


def grouped(groups: Array, count: int, random: np.random.Generator) -> list[Split]:
    """Folds that keep each group whole. Each group, largest first, goes to the smallest fold so far."""
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    _check_count(count, len(sizes), "groups")
    labels, loads = np.empty(len(sizes), np.int64), [0] * count
    for group in _shuffle_within(-sizes, random).tolist():
        labels[group] = lightest = loads.index(min(loads))
        loads[lightest] += sizes[group]
    return from_labels(labels[members])


def periods(times: Array, count: int) -> Integers:
    """Each row's place among `count` successive periods of near-equal size. Equal times share a period."""
    _, ranks, sizes = np.unique(times, return_inverse=True, return_counts=True)
    _check_count(count, len(sizes), "distinct times")
    places = np.arange(1, count)
    starts = np.searchsorted(np.cumsum(sizes) - sizes / 2, places * len(times) / count)
    # However the rows bunch up, each period keeps at least one time.
    starts = np.maximum.accumulate(np.clip(starts - places, 0, len(sizes) - count)) + places
    return np.searchsorted(starts, ranks, side="right")


def time_ordered(times: Array, count: int) -> list[Split]:
    """Cut time into `count` + 1 periods, and predict each but the first from all the rows before it."""
    period = periods(times, count + 1)
    return [Split(np.flatnonzero(period < now), np.flatnonzero(period == now)) for now in range(1, count + 1)]


def stratified_fraction(strata: Array, fraction: float, random: np.random.Generator) -> Split:
    """Hold back this fraction of every stratum."""
    size = _test_size(fraction, len(strata))
    evenly = ((np.arange(size) + 0.5) * len(strata) / size).astype(np.int64)
    return _holding_back(np.isin(np.arange(len(strata)), _shuffle_within(strata, random)[evenly]))


def last_fraction(order: Array, fraction: float) -> Split:
    """Hold back about this fraction of the rows: the last by `order`, never parting equal values."""
    size = _test_size(fraction, len(order))
    _, ranks, counts = np.unique(order, return_inverse=True, return_counts=True)
    _check_count(2, len(counts), "groups or distinct times")
    rows_after = len(order) - np.cumsum(counts[:-1])
    return _holding_back(ranks > np.abs(rows_after - size).argmin())


def without_copies(split: Split, copies: Integers) -> Split:
    """The split less each training row that shares its code in `copies` with a row to be scored."""
    return Split(split.train[~np.isin(copies[split.train], copies[split.test])], split.test)


def _holding_back(held: Array) -> Split:
    return Split(np.flatnonzero(~held), np.flatnonzero(held))


def _shuffle_within(strata: Array, random: np.random.Generator) -> Integers:
    shuffled = random.permutation(len(strata))
    return shuffled[np.argsort(strata[shuffled], kind="stable")]


def _test_size(fraction: float, rows: int) -> int:
    if not 0 < fraction < 1:
        raise ValueError(f"The test size is a fraction between 0 and 1, such as 0.25, not {fraction}.")
    if not 0 < (size := round(fraction * rows)) < rows:
        raise ValueError(f"A test size of {fraction} leaves one side of the split none of the {rows} rows.")
    return size


def _check_count(count: int, available: int, what: str) -> None:
    if count > available:
        raise ValueError(f"Too few {what} to cut into {count:,} parts: only {available:,}.")
