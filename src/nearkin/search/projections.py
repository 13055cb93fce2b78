"""Maps under which a plain norm bounds a metric from below, so that the tuned engines can search it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Array, Floats
from nearkin.search import norms
from nearkin.search.derived import Derived
from nearkin.search.norms import Norm

_ROUNDING = 2.0**-50
"""Eight times the relative error of one float64 operation."""


class Projection(NamedTuple):
    norm: Norm
    width: int
    apply: Callable[[Array], Array]
    reach: Callable[[Floats, Array], Floats]
    """From distances and their queries: how far, once projected, a row that near can lie."""


def linear(rows: Array, factors: Floats, norm: Norm, stretch: float = 1, condition: float = 1) -> Projection:
    """For a metric with norm(gap · factors) ≤ stretch · distance; factors is a vector or a matrix.

    Rounding moves a projected point by at most `error` times its length. A row within reach is no
    longer than its query plus the reach, so the query's length bounds the error of both.
    """
    width = rows.shape[1]
    origin = np.median(rows[:: len(rows) // 64 + 1].astype(np.float64), axis=0)
    error = _ROUNDING * (width + 16) ** 2 * condition

    def apply(points: Array) -> Floats:
        shifted = points - origin
        return shifted @ factors if factors.ndim == 2 else np.multiply(shifted, factors, out=shifted)

    def reach(distances: Floats, queries: Array) -> Floats:
        lengths = np.abs(apply(queries)) @ np.ones(width)
        return distances * (stretch * (1 + error)) + lengths * error + 1e-150

    return Projection(norm, width, apply, reach)


def minkowski(rows: Array, derived: Derived, p: float, weights: Floats) -> Projection:
    """Search by the nearest of the 1-, 2- and ∞-norms: ‖x‖_q ≤ width^max(1/q − 1/p, 0) · ‖x‖_p."""
    width = max(int(np.count_nonzero(weights)), 1)
    if p < 4 / 3:
        q, norm = 1.0, norms.MANHATTAN
    elif p <= 6:
        q, norm = 2.0, norms.EUCLIDEAN
    else:
        q, norm = np.inf, norms.CHEBYSHEV
    factors = np.where(weights > 0, weights ** (1 / p), 0)
    # A root of order p < 1 magnifies the formula's own rounding.
    return linear(rows, factors, norm, stretch=width ** max(1 / q - 1 / p, 0), condition=max(1 / p, 1))


def standardised(rows: Array, derived: Derived, variances: Floats) -> Projection:
    return linear(rows, 1 / np.sqrt(variances), norms.EUCLIDEAN)


def mahalanobis(rows: Array, derived: Derived, precision: Floats) -> Projection | None:
    """Whiten the rows, or return None if the matrix is too near singular to bound the rounding."""
    if not (np.diag(precision) > 0).all():
        return None
    scales = np.sqrt(np.diag(precision))
    balanced = precision / np.outer(scales, scales)  # The columns' units add nothing to the rounding.
    strengths, directions = np.linalg.eigh((balanced + balanced.T) / 2)
    size = np.linalg.norm(balanced)
    if strengths[0] < size * 1e3 * _ROUNDING * (len(scales) + 16) ** 2:
        return None
    # Saved beside the rows that it projected, since another machine may find other directions.
    factors = derived.array("whitening", lambda: scales[:, None] * directions * np.sqrt(strengths))
    return linear(rows, factors, norms.EUCLIDEAN, condition=size / strengths[0])


def haversine(rows: Array, derived: Derived) -> Projection:
    """Place points on the unit sphere, where an angle θ spans a chord of 2·sin(θ/2)."""

    def apply(points: Array) -> Floats:
        latitude, longitude = points.T.astype(np.float64, order="C")
        across = np.cos(latitude)
        return np.column_stack([across * np.cos(longitude), across * np.sin(longitude), np.sin(latitude)])

    def slack(points: Array) -> float:
        error = 16 * _ROUNDING * (1 + np.abs(points, dtype=np.float64).max())
        # Past a pole the formula's two terms cancel, and its error is then in the squared chord.
        return error if np.abs(points[:, 0]).max() <= np.pi / 2 else np.sqrt(error)

    row_slack = slack(rows)

    def reach(distances: Floats, queries: Array) -> Floats:
        return 2 * np.sin(np.minimum(distances, np.pi) / 2) + row_slack + slack(queries)

    return Projection(norms.EUCLIDEAN, 3, apply, reach)
