"""How neighbours decide a class or a number.

Every array here has a row for each query and a column for each neighbour, nearest first. `weigh` turns
distances into weights, which the caller may multiply by the neighbours' own sample and class weights.
`tally` and `winners` then decide a class, and `mean` or `quantile` a number. `by_size` cuts the uneven
neighbourhoods of a radius search into such arrays.
"""

from collections.abc import Callable, Iterator
from statistics import NormalDist

import numpy as np

from nearkin.arrays import Array, Floats, Integers
from nearkin.search.checks import LARGEST

Weighting = str | Callable[[Floats], Array]

TEMPERATURE = 0.07
"""The usual softmax temperature for probing embeddings by cosine similarity."""

# A neighbour as far away as the bandwidth keeps a sliver of weight, so that equal distances still vote.
_EDGE = 1 - 1e-6
# One minus the cosine distance of perpendicular rows can come out this far below zero.
_ROUNDING = 1e-12


def _gaussian(reach: Floats) -> Floats:
    """The bandwidth lies where a normal curve leaves one of k + 1 neighbours outside."""
    deviations = NormalDist().inv_cdf(0.5 / (reach.shape[1] + 1))
    return np.exp(-0.5 * (reach * deviations) ** 2)


KERNELS: dict[str, Callable[[Floats], Floats]] = {
    "triangular": lambda reach: 1 - reach,
    "epanechnikov": lambda reach: 1 - reach**2,
    "biweight": lambda reach: (1 - reach**2) ** 2,
    "triweight": lambda reach: (1 - reach**2) ** 3,
    "cosine": lambda reach: np.cos(reach * (np.pi / 2)),
    "gaussian": _gaussian,
}
"""Weight as a function of distance over bandwidth, after Hechenbichler and Schliep (2004)."""

CUMULATIVE = ("uniform", "distance", "softmax")
"""The weightings whose weights for k neighbours are the first k of those for any larger number."""

WEIGHTINGS = (*CUMULATIVE, "rank", *KERNELS)
TIES = ("first", "nearest")


def neighbours_needed(weighting: Weighting, k: int, available: int) -> int:
    """How many neighbours to search for: a kernel takes its bandwidth from the one after the k-th."""
    return k + 1 if isinstance(weighting, str) and weighting in KERNELS and k < available else k


def weigh(distances: Floats, k: int, weighting: Weighting, temperature: float = TEMPERATURE) -> Floats:
    """The weights of the first k neighbours. Only their ratios within a row mean anything.

    A kernel's bandwidth is the distance in the next column, or in the last one if there is no next.
    """
    voters = distances[:, :k]
    if weighting == "uniform":
        return np.ones(voters.shape)
    if callable(weighting):
        return _checked(weighting(voters), voters.shape)
    nearest = distances[:, :1]
    if weighting == "distance":
        # Relative to the nearest, so nothing overflows and exact matches share all the weight.
        return np.divide(nearest, voters, out=np.ones(voters.shape), where=voters != nearest)
    if weighting == "softmax":
        if not temperature > 0:
            raise ValueError(f"The temperature must be above 0, not {temperature!r}.")
        gaps = np.subtract(nearest, voters, out=np.zeros(voters.shape), where=voters != nearest)
        return np.exp(gaps / temperature)
    if weighting == "rank":
        return k - _mean_ranks(voters)
    if weighting not in KERNELS:
        raise ValueError(f"Unknown weights {weighting!r}. Choose from {', '.join(WEIGHTINGS)}.")
    bandwidth = distances[:, : k + 1][:, -1:]
    reach = np.divide(voters, bandwidth, out=np.ones(voters.shape), where=voters != bandwidth)
    return KERNELS[weighting](np.minimum(reach, _EDGE))


def _checked(weights: Array, shape: tuple[int, ...]) -> Floats:
    weights = np.asarray(weights, dtype=np.float64)
    if weights.shape not in (shape, (1, shape[1])):
        raise ValueError(f"The weights function was given shape {shape} but returned shape {weights.shape}.")
    if not (weights >= -_ROUNDING).all():
        raise ValueError("The weights function returned a negative weight or NaN.")
    infinite = np.isinf(weights)
    weights = np.where(infinite.any(axis=1, keepdims=True), infinite, np.maximum(weights, 0))
    # Scaling by a power of two keeps sums in range, and rounds nothing.
    return np.broadcast_to(np.ldexp(weights, -np.frexp(weights.max(axis=1, keepdims=True))[1]), shape)


def _mean_ranks(distances: Floats) -> Floats:
    """Places from zero, which equal distances share: 1, 5, 5, 9 gives 0, 1.5, 1.5, 3."""
    places = np.arange(distances.shape[1])
    steps = distances[:, 1:] != distances[:, :-1]
    first = np.maximum.accumulate(np.pad(steps, ((0, 0), (1, 0))) * places, axis=1)
    from_end = np.maximum.accumulate(np.pad(steps[:, ::-1], ((0, 0), (1, 0))) * places, axis=1)
    return (first + places[-1] - from_end[:, ::-1]) / 2


def distinct(labels: Array) -> Array:
    """The classes among some labels, in ascending order."""
    try:
        # Hashing is far quicker than sorting Python objects.
        classes = np.array(sorted(set(labels)), object) if labels.dtype == object else np.unique(labels)
    except TypeError as error:
        raise ValueError("y has missing labels, or mixes text and numbers.") from error
    if (classes != classes).any():
        raise ValueError("y contains NaN (a missing label).")
    return classes


def checked_numbers(values: Array, name: str) -> Floats:
    """Targets or weights as floats, of a size whose products and squares cannot overflow."""
    try:
        numbers = np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers: {error}") from None
    if not (np.abs(numbers) <= LARGEST).all():
        raise ValueError(f"{name} contains NaN, infinity or a value too large (above {LARGEST:g}).")
    return numbers


def tally(labels: Array, weights: Floats, n_classes: int) -> Floats:
    """The total weight of each class for each query, added up nearest first."""
    size = len(labels) * n_classes
    cells = labels if len(labels) == 1 else labels + np.arange(0, size, n_classes)[:, None]
    return np.bincount(cells.ravel(), weights.ravel(), size).reshape(-1, n_classes)  # type: ignore[return-value]


def shares(weights: Floats) -> Floats:
    """Each row scaled to add up to one: tallies become probabilities."""
    return weights / nonzero(np.add.reduce(weights, axis=1, keepdims=True))


def winners(totals: Floats, labels: Array, ties: str) -> Integers:
    """The class with the greatest total. A tie goes to the "first" class or the "nearest" voter's."""
    first = totals.argmax(axis=1)
    # Along short rows, picking out the greatest is much quicker than a second pass to find it.
    best = nonzero(totals.take(first + np.arange(0, totals.size, totals.shape[1])))
    if ties == "first":
        return first
    if ties != "nearest":
        raise ValueError(f"Unknown ties {ties!r}. Choose from {', '.join(TIES)}.")
    queries = np.arange(len(labels))
    leading = totals[queries[:, None], labels] == best[:, None]
    return labels[queries, leading.argmax(axis=1)]


def mean(values: Array, weights: Floats) -> Floats:
    """The weighted mean of each row."""
    return np.add.reduce(values * weights, axis=1) / nonzero(np.add.reduce(weights, axis=1))


def quantile(values: Array, weights: Floats, level: float) -> Floats:
    """The value with `level` of each row's weight below it, or the midpoint where two values qualify.

    With equal weights this is NumPy's "averaged_inverted_cdf", and at 0.5 the ordinary median.
    """
    order = np.argsort(values, axis=1, kind="stable")
    values = np.take_along_axis(values, order, axis=1).astype(np.float64)
    below = np.cumsum(np.take_along_axis(weights, order, axis=1), axis=1)
    total = nonzero(below[:, -1:])
    # The slack lets sums such as 0.1 + 0.2 meet the level that they would meet without rounding.
    slack = total * values.shape[1] * np.finfo(np.float64).eps
    lower = ((below >= level * total - slack) & (below > 0)).argmax(axis=1)
    upper = ((below > level * total + slack) | (below == total)).argmax(axis=1)
    queries = np.arange(len(values))
    return values[queries, lower] / 2 + values[queries, upper] / 2


def summarise(values: Array, weights: Floats, statistic: str | float) -> Floats:
    """The "mean", the "median" or the quantile at a given level of each row."""
    if statistic == "mean":
        return mean(values, weights)
    level = 0.5 if statistic == "median" else statistic
    if isinstance(level, str) or not 0 <= level <= 1:
        raise ValueError(f"Unknown statistic {statistic!r}. Use 'mean', 'median' or a quantile from 0 to 1.")
    return quantile(values, weights, level)


def nonzero(totals: Floats) -> Floats:
    """Pass on total weights, refusing any that is zero."""
    if np.count_nonzero(totals) < totals.size:
        raise ValueError("All neighbors of some sample are getting zero weights, so there is no vote.")
    return totals


def by_size(offsets: Integers) -> Iterator[tuple[Integers, Integers]]:
    """Group the non-empty neighbourhoods that `offsets` marks out in a flat array by their size.

    Yields each group's queries, and a row of positions in the flat array for each of them.
    """
    sizes = np.diff(offsets)
    order = np.argsort(sizes, kind="stable")
    for queries in np.split(order, np.flatnonzero(np.diff(sizes[order], prepend=0)))[1:]:
        yield queries, offsets[queries, None] + np.arange(sizes[queries[0]])
