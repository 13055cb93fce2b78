"""Stretching steps until near rows agree on the target.

This is neighbourhood components analysis (Goldberger and others, 2004) over the lengths of steps. Each round
draws some rows, lets them vote on a few of their number with weights exp(-distance), and moves the lengths
against the gradient of the error. The rounds and the rows in each are bounded, and so is the time.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nearkin.arrays import Array, Floats, Integers
from nearkin.search.threads import spans

ROUNDS = 64
_VOTED_ON = 256
_MOST_VOTERS = 3072
_MOST_CELLS = 2**21
_BAND = 32

_BARRED = 1e6
"""The distance given to a row that may not vote."""

_RATE = 0.15
_RESTRAINT = 16.0
"""How firmly lengths are held to their first guess. It counts for less the more rows there are."""


@dataclass(frozen=True)
class Course:
    """Rows as the steps that they have climbed, and how those steps make up coordinates and columns."""

    climbed: Array
    coordinates: Integers
    """The coordinate that each step runs along, ascending."""
    columns: Integers
    """The column that each step belongs to."""

    def points(self, lengths: Array, climbed: Array) -> Array:
        """Where rows lie that have climbed this far."""
        points = np.empty((len(climbed), self.coordinates[-1] + 1), np.float32)
        for steps, along, directions in self._bands:
            np.matmul(climbed[:, steps], lengths[steps, None] * directions, out=points[:, along])
        return points

    def slopes(self, climbed: Array, pulls: Array) -> Array:
        """A gradient with respect to those points, as one with respect to the lengths."""
        return np.concatenate(
            [np.vecdot(climbed[:, steps].T @ pulls[:, along], ways) for steps, along, ways in self._bands]
        )

    @cached_property
    def _bands(self) -> list[tuple[slice, slice, Array]]:
        """A few coordinates at a time, with their steps: one matrix for all would grow with their square."""
        bands = []
        for along in spans(self.coordinates[-1] + 1, _BAND):
            steps = slice(*np.searchsorted(self.coordinates, [along.start, along.stop]))
            directions = self.coordinates[steps, None] == np.arange(along.start, along.stop)
            bands.append((steps, along, directions.astype(np.float32)))
        return bands


@dataclass(frozen=True)
class Goal:
    """What near rows should agree on."""

    target: Array
    classifies: bool
    groups: Array | None
    """Rows of one group may not vote on each other, and no row votes on itself."""


def stretch(course: Course, guess: Floats, goal: Goal, random: np.random.Generator) -> Floats:
    """Better lengths than `guess`. Each has three factors: its own, its column's and a common one."""
    count, steps = course.climbed.shape
    owners = np.array([np.arange(steps), steps + course.columns, np.full(steps, -1)])
    logs = np.zeros(owners.max() + 2)
    owners %= len(logs)
    rates = np.where(np.arange(len(logs)) < steps, _RATE / 2, _RATE)
    voters = int(np.clip(_MOST_CELLS // steps, _VOTED_ON, _MOST_VOTERS))
    adam = _Adam()
    for done in range(ROUNDS):
        lengths = (guess * np.exp(logs[owners].sum(axis=0))).astype(np.float32)
        rows = random.choice(count, min(count, voters), replace=False)
        climbed = course.climbed[rows]
        pulls = _error_gradient(course.points(lengths, climbed), goal, rows)
        slopes = course.slopes(climbed, pulls) * lengths
        gradient = np.bincount(owners.ravel(), np.tile(slopes, 3))
        gradient[:-1] += _RESTRAINT / count * logs[:-1]
        logs -= rates * min(1, 2 - 2 * done / ROUNDS) * adam.direction(gradient)
    return guess * np.exp(logs[owners].sum(axis=0))


def _error_gradient(points: Array, goal: Goal, rows: Integers) -> Array:
    """How the logarithm of the error on the first rows changes as each point moves.

    The time goes on passes over arrays with a cell for each pair, so there are as few as can be: sums
    ride along in the matrix products, and each row's factor is applied to its point rather than its pairs.
    """
    first, target = slice(_VOTED_ON), goal.target[rows]
    ones = np.ones((len(points), 1), np.float32)
    distances = _distances(points[first], points, ones)
    if goal.groups is None:
        np.fill_diagonal(distances, _BARRED)
    else:
        distances[goal.groups[rows[first], None] == goal.groups[rows]] = _BARRED
    weights = distances.min(axis=1, keepdims=True) - distances
    # The floor keeps far rows' weights from going subnormal, which is slow.
    np.exp(np.clip(weights, -30, 0, out=weights), out=weights)
    totals = weights @ ones
    pulls, slopes = _vote_gradient(weights, totals, target, goal.classifies)
    pulls /= distances
    factors, counted = slopes / totals, np.hstack([points, ones])
    on_voters, on_voted = pulls.T @ (factors * counted[first]), factors * (pulls @ counted)
    on_voters[first] += on_voted
    return on_voters[:, :-1] - on_voters[:, -1:] * points


def _distances(queries: Array, points: Array, ones: Array) -> Array:
    norms, first = np.einsum("rc,rc->r", points, points)[:, None], slice(len(queries))
    squares = np.hstack([-2 * queries, norms[first], ones[first]]) @ np.hstack([points, ones, norms]).T
    return np.sqrt(np.clip(squares, 1e-3, np.inf, out=squares), out=squares)


def _vote_gradient(weights: Array, totals: Array, target: Array, classifies: bool) -> tuple[Array, Array]:
    """How each vote, times its total, changes with each log weight, and the log error with the vote.

    The error is log loss for classes, and squared error for numbers.
    """
    actual = target[: len(weights), None]
    if classifies:
        pulls = (actual == target).astype(np.float32)
        votes = np.vecdot(weights, pulls)[:, None] / totals
        pulls -= votes
        # The small constants keep one hopeless row, or a perfect fit, from taking over.
        errors, slopes = 0.03 - np.log(votes + 0.02), -1 / (votes + 0.02)
    else:
        votes = weights @ target[:, None] / totals
        pulls = target - votes
        misses = votes - actual
        errors, slopes = 1e-3 + misses**2, 2 * misses
    pulls *= weights
    return pulls, slopes / errors.sum()


class _Adam:
    """Averages noisy gradients into steps of about unit size (Kingma and Ba, 2015)."""

    def __init__(self) -> None:
        self._rounds, self._mean, self._square = 0, np.zeros(1), np.zeros(1)

    def direction(self, gradient: Array) -> Floats:
        self._rounds += 1
        self._mean = 0.8 * self._mean + 0.2 * gradient
        self._square = 0.95 * self._square + 0.05 * gradient**2
        size = np.sqrt(self._square / (1 - 0.95**self._rounds))
        return self._mean / (1 - 0.8**self._rounds) / (size + 1e-8)
