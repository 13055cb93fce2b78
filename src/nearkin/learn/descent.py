"""Stretching steps until near rows agree on the target.

This is neighbourhood components analysis (Goldberger and others, 2004) over the lengths of steps. Each round
draws some rows, lets them vote on a few of their number with weights exp(-distance), and moves the lengths
against the gradient of the error. The rounds and the rows in each are bounded, and so is the time.
"""

from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Array, Floats, Integers

ROUNDS = 64
_VOTED_ON = 256
_MOST_VOTERS = 3072
_MOST_CELLS = 2**21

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

    def points(self, lengths: Array, rows: Array | slice = slice(None)) -> Array:
        starts = np.flatnonzero(np.diff(self.coordinates, prepend=-1))
        return np.add.reduceat(self.climbed[rows] * lengths, starts, axis=1)


@dataclass(frozen=True)
class Goal:
    """What near rows should agree on."""

    target: Array
    classifies: bool
    groups: Array
    """Rows of one group may not vote on each other."""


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
        pulls = _error_gradient(course.points(lengths, rows), goal, rows)
        slopes = np.einsum("rs,rs->s", course.climbed[rows], pulls[:, course.coordinates]) * lengths
        gradient = np.bincount(owners.ravel(), np.tile(slopes, 3))
        gradient[:-1] += _RESTRAINT / count * logs[:-1]
        logs -= rates * min(1, 2 - 2 * done / ROUNDS) * adam.direction(gradient)
    return guess * np.exp(logs[owners].sum(axis=0))


def _error_gradient(points: Array, goal: Goal, rows: Integers) -> Array:
    """How the logarithm of the error on the first rows changes as each point moves."""
    first = slice(_VOTED_ON)
    distances = _distances(points[first], points)
    distances[goal.groups[rows[first], None] == goal.groups[rows]] = 1e6
    # The floor keeps far rows' weights from going subnormal, which is slow.
    weights = np.exp(np.maximum(distances.min(axis=1, keepdims=True) - distances, -30))
    weights /= weights.sum(axis=1, keepdims=True)
    pulls = _weight_gradient(weights, goal.target[rows], goal.classifies)
    pulls /= distances
    gradient = pulls.T @ points[first] - pulls.sum(axis=0)[:, None] * points
    gradient[first] += pulls @ points - pulls.sum(axis=1)[:, None] * points[first]
    return gradient


def _distances(queries: Array, points: Array) -> Array:
    squares = -2 * queries @ points.T
    squares += np.square(queries).sum(axis=1)[:, None]
    squares += np.square(points).sum(axis=1)
    return np.sqrt(np.maximum(squares, 1e-3, out=squares), out=squares)


def _weight_gradient(weights: Array, target: Array, classifies: bool) -> Array:
    """The same with respect to each log weight. The error is log loss for classes, else squared error."""
    actual = target[: len(weights), None]
    if classifies:
        offered = (actual == target).astype(np.float32)
        votes = np.einsum("qr,qr->q", weights, offered)[:, None]
        # The small constants keep one hopeless row, or a perfect fit, from taking over.
        errors, slopes = 0.03 - np.log(votes + 0.02), -1 / (votes + 0.02)
    else:
        offered, votes = target, weights @ target[:, None]
        errors, slopes = 1e-3 + (votes - actual) ** 2, 2 * (votes - actual)
    pulls = offered - votes
    pulls *= weights
    pulls *= slopes / errors.sum()
    return pulls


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
