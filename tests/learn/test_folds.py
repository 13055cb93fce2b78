import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from nearkin.learn import folds

labels = st.lists(st.integers(0, 9), min_size=5, max_size=60).map(np.array)


def assert_partition(splits, rows):
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(rows))
    for train, test in splits:
        assert len(test)
        assert train.tolist() == sorted(set(range(rows)) - set(test))


@given(labels, st.integers(2, 5))
def test_stratified_folds_share_out_every_stratum(strata, count):
    splits = folds.stratified(strata, count, np.random.default_rng(0))
    assert_partition(splits, len(strata))
    counts = np.array([np.bincount(strata[split.test], minlength=10) for split in splits])
    assert np.ptp(counts, axis=0).max() <= 1
    assert np.ptp(counts.sum(axis=1)) <= 1


@given(labels, st.integers(2, 4))
def test_grouped_folds_keep_groups_whole(groups, count):
    assume(len(set(groups)) >= count)
    splits = folds.grouped(groups, count, np.random.default_rng(0))
    assert_partition(splits, len(groups))
    assert not any(set(groups[train]) & set(groups[test]) for train, test in splits)


@given(labels, st.integers(1, 3))
def test_time_ordered_folds_look_only_back(times, count):
    assume(len(set(times)) > count)
    splits = folds.time_ordered(times, count)
    assert all(times[train].max() < times[test].min() for train, test in splits)
    assert len(splits[0].train) + sum(len(split.test) for split in splits) == len(times)


def test_one_burst_of_distinct_times_does_not_unbalance_the_periods():
    times = np.r_[np.repeat(np.arange(30), 10), 30 + np.arange(100) / 100]
    assert np.bincount(folds.periods(times, 4)).tolist() == [100] * 4


def test_the_last_fraction_never_parts_equal_values():
    assert folds.last_fraction(np.array([3, 1, 2, 2, 2, 1, 3, 1]), 0.35).test.tolist() == [0, 6]


def test_too_many_folds_are_refused():
    with pytest.raises(ValueError, match="Too few groups to cut into 3"):
        folds.grouped(np.array([0, 0, 1, 1]), 3, np.random.default_rng(0))
