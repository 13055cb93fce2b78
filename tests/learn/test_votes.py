from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from nearkin.learn import votes

rng = np.random.default_rng

# The densities that R's kknn uses, for five neighbours.
DENSITIES = {
    "triangular": stats.triang(0.5, -1, 2).pdf,
    "epanechnikov": stats.beta(2, 2, -1, 2).pdf,
    "biweight": stats.beta(3, 3, -1, 2).pdf,
    "triweight": stats.beta(4, 4, -1, 2).pdf,
    "cosine": lambda reach: np.cos(reach * np.pi / 2),
    "gaussian": lambda reach: stats.norm.pdf(reach * stats.norm.ppf(1 / 12)),
}


def distances():
    return np.sort(rng(0).random((30, 9)), axis=1)


@pytest.mark.parametrize("kernel", votes.KERNELS)
def test_kernel_is_a_density_scaled_to_the_next_neighbour(kernel):
    found = distances()
    expected = DENSITIES[kernel](found[:, :5] / found[:, 5:6])
    assert_allclose(votes.shares(votes.weigh(found, 5, kernel)), expected / expected.sum(1, keepdims=True))


def test_softmax_is_the_softmax_of_similarity():
    expected = np.exp((1 - distances()) / 0.2)
    weights = votes.weigh(distances(), 9, "softmax", temperature=0.2)
    assert_allclose(votes.shares(weights), expected / expected.sum(1, keepdims=True))


def test_equal_distances_share_a_rank():
    found = np.sort(rng(0).integers(0, 4, (40, 6)), axis=1).astype(float)
    assert_array_equal(votes.weigh(found, 6, "rank"), 7 - stats.rankdata(found, axis=1))


@pytest.mark.parametrize("weighting", votes.WEIGHTINGS)
@pytest.mark.parametrize("distance", [0.0, 1e-320, 3.0, 1e300, np.inf])
def test_equally_distant_neighbours_get_equal_shares(weighting, distance):
    assert_allclose(votes.shares(votes.weigh(np.full((1, 5), distance), 4, weighting)), 0.25)


@pytest.mark.parametrize("weighting", votes.CUMULATIVE)
def test_cumulative_weights_do_not_depend_on_k(weighting):
    assert_array_equal(votes.weigh(distances(), 3, weighting), votes.weigh(distances(), 9, weighting)[:, :3])


def test_infinite_weights_from_a_function_share_the_vote():
    weights = votes.weigh(np.array([[0.0, 0, 2]]), 3, lambda found: np.where(found == 0, np.inf, 1))
    assert_array_equal(votes.shares(weights), [[0.5, 0.5, 0]])


@pytest.mark.parametrize("weighting", ["nearest", np.negative, np.ravel, lambda found: found * np.nan])
def test_bad_weightings_are_refused(weighting):
    with pytest.raises(ValueError, match="weights"):
        votes.weigh(distances(), 3, weighting)


def test_ties_go_to_the_first_class_or_the_nearest_voter():
    labels = rng(1).integers(0, 4, (200, 6))
    totals = votes.tally(labels, np.ones(labels.shape), 4)
    assert_array_equal(votes.winners(totals, labels, "first"), stats.mode(labels, axis=1).mode)
    # A Counter lists equal counts in the order that it first met them.
    nearest = [Counter(row).most_common(1)[0][0] for row in labels]
    assert_array_equal(votes.winners(totals, labels, "nearest"), nearest)


@pytest.mark.parametrize("level", [0, 0.1, 0.25, 0.5, 0.9, 1])
def test_quantile_treats_weights_as_repeats(level):
    values, counts = rng(2).normal(size=(100, 6)), rng(3).integers(0, 4, (100, 6))
    counts[:, 0] += 1
    expected = [
        np.quantile(np.repeat(row, repeats), level, method="averaged_inverted_cdf")
        for row, repeats in zip(values, counts, strict=True)
    ]
    assert_allclose(votes.quantile(values, counts / 10, level), expected)


def test_a_vote_with_no_weight_is_refused():
    values, nothing = np.zeros((1, 2), int), np.zeros((1, 2))
    for decide in (
        lambda: votes.mean(values, nothing),
        lambda: votes.quantile(values, nothing, 0.5),
        lambda: votes.shares(nothing),
        lambda: votes.winners(nothing, values, "first"),
    ):
        with pytest.raises(ValueError, match="zero weights"):
            decide()


@pytest.mark.parametrize(
    ("offsets", "groups"),
    [
        ([0, 2, 2, 3, 5], [([2], [[2]]), ([0, 3], [[0, 1], [3, 4]])]),
        ([0, 1, 2], [([0, 1], [[0], [1]])]),
        ([0, 0, 0], []),
    ],
)
def test_by_size_groups_the_non_empty_neighbourhoods(offsets, groups):
    assert [(q.tolist(), at.tolist()) for q, at in votes.by_size(np.array(offsets))] == groups
