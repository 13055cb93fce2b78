"""Every metric by name: its parameters, its formula, and the kind of search that suits it."""

from collections.abc import Callable
from functools import partial
from inspect import signature
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from nearkin.arrays import Array, Floats
from nearkin.search import formulas, norms, projections
from nearkin.search.checks import Values
from nearkin.search.derived import Derived
from nearkin.search.neighbours import Rows
from nearkin.search.norms import Norm


class Angle(NamedTuple):
    """Half the squared distance between unit vectors, and 1 where either vector is zero."""

    centre: bool


class Projected(NamedTuple):
    """Searched through a projection of the rows, then measured by its own formula."""

    formula: formulas.Formula
    project: Callable[[Array, Derived], projections.Projection | None]


class Pairwise(NamedTuple):
    """Measured for every pair: `table(queries, rows)` has a line for each query."""

    table: Callable[[Rows, Rows], Floats]
    allowed: Values = Values.FINITE
    takes_sparse: bool = False


class Precomputed(NamedTuple):
    """Each query is already its distances to the rows."""


Metric = Norm | Angle | Projected | Pairwise | Precomputed


def resolve(metric: str | Callable[..., float], width: int, parameters: dict[str, Any]) -> Metric:
    if callable(metric):
        return _function(width, metric, **parameters)
    if not isinstance(metric, str) or metric not in _BUILDERS:
        raise ValueError(f"Unknown metric {metric!r}. Use a function or one of: {', '.join(NAMES)}.")
    build = _BUILDERS[metric]
    try:
        if parameters or metric in ("seuclidean", "pyfunc"):
            signature(build).bind(width, **parameters)
    except TypeError as error:
        raise ValueError(f"Wrong parameters for the {metric} metric: {error}.") from None
    return build(width, **parameters)


def allowed_values(metric: Metric) -> Values:
    if isinstance(metric, Pairwise):
        return metric.allowed
    return Values.DISTANCES if isinstance(metric, Precomputed) else Values.SQUARABLE


def takes_sparse(metric: Metric) -> bool:
    match metric:
        case Norm():
            return metric.fold in ("squares", "absolutes")
        case Angle():
            return not metric.centre
        case Pairwise():
            return metric.takes_sparse
    return isinstance(metric, Precomputed)


def every_pair(formula: formulas.Formula) -> Callable[[Array, Array], Floats]:
    return lambda queries, rows: formula(queries[:, None], rows[None])


def _minkowski(width: int, p: float = 2, w: Any = None) -> Metric:
    if not isinstance(p, Real) or not p > 0:
        raise ValueError(f"The Minkowski power p must be a number above 0, not {p!r}.")
    plain = {1: norms.MANHATTAN, 2: norms.EUCLIDEAN, np.inf: norms.CHEBYSHEV}
    if w is None and p in plain:
        return plain[p]
    weights = np.ones(width) if w is None else _parameter(w, "w", (width,))
    if (weights < 0).any() or not weights.any():
        raise ValueError("The column weights w cannot be negative, or all zero.")
    given = {"p": float(p), "weights": weights}
    return Projected(partial(formulas.minkowski, **given), partial(projections.minkowski, **given))


def _power(p: float) -> Callable[..., Metric]:
    return lambda width, w=None: _minkowski(width, p, w)


def _standardised(width: int, V: Any) -> Metric:
    variances = _parameter(V, "V", (width,))
    if (variances <= 0).any():
        column = np.argmax(variances <= 0)
        raise ValueError(f"The variances V must be above 0, but column {column} has {variances[column]}.")
    return Projected(
        partial(formulas.standardised_euclidean, variances=variances),
        partial(projections.standardised, variances=variances),
    )


def _mahalanobis(width: int, V: Any = None, VI: Any = None) -> Metric:
    if VI is None and V is None:
        raise ValueError("The mahalanobis metric needs the covariance V or its inverse VI.")
    if VI is None:
        covariance = _parameter(V, "V", (width, width))
        try:
            VI = np.linalg.inv(covariance)
        except np.linalg.LinAlgError:
            raise ValueError("The covariance V is singular. Give its pseudo-inverse as VI.") from None
    given: dict[str, Any] = {"precision": _parameter(VI, "VI", (width, width))}
    return Projected(partial(formulas.mahalanobis, **given), partial(projections.mahalanobis, **given))


def _haversine(width: int) -> Metric:
    if width != 2:
        raise ValueError(f"The haversine metric needs 2 columns, latitude and longitude, not {width}.")
    return Projected(formulas.haversine, projections.haversine)


def _function(width: int, func: Callable[..., float], **keywords: Any) -> Metric:
    def table(queries: Rows, rows: Rows) -> Floats:
        others = _one_by_one(rows)
        return np.array([[func(query, row, **keywords) for row in others] for query in _one_by_one(queries)])

    return Pairwise(table, takes_sparse=True)


def _one_by_one(rows: Rows) -> list[Any]:
    """Copies, so that a function that edits its arguments cannot change the index."""
    if isinstance(rows, np.ndarray):
        return list(rows.astype(np.float64))
    return [rows[[row]] for row in range(rows.shape[0])]


def _scipy(name: str, dtype: type) -> Callable[..., Metric]:
    def build(width: int, w: Any = None) -> Metric:
        from scipy.spatial.distance import cdist

        weights = {} if w is None else {"w": _parameter(w, "w", (width,))}

        def table(queries: Array, rows: Array) -> Floats:
            distances = cdist(queries.astype(dtype), rows.astype(dtype), name, **weights)
            distances[np.isnan(distances)] = 0  # 0/0: two rows with nothing in them are alike.
            return distances

        return Pairwise(table)

    return build


def _weighted_by_scipy(name: str, plain: Callable[[int], Metric]) -> Callable[..., Metric]:
    return lambda width, w=None: plain(width) if w is None else _scipy(name, float)(width, w)


def _parameter(value: Any, name: str, shape: tuple[int, ...]) -> Floats:
    array = np.array(value, np.float64)
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape} to match the columns, not {array.shape}.")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} contains NaN or infinity.")
    return array


_BOOLEAN = ("dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule")

_BUILDERS: dict[str, Callable[..., Metric]] = {
    **dict.fromkeys(("euclidean", "l2"), _power(2)),
    **dict.fromkeys(("manhattan", "cityblock", "l1"), _power(1)),
    **dict.fromkeys(("chebyshev", "infinity"), _power(np.inf)),
    **dict.fromkeys(("minkowski", "p"), _minkowski),
    "sqeuclidean": _weighted_by_scipy("sqeuclidean", lambda width: norms.SQUARED_EUCLIDEAN),
    "cosine": _weighted_by_scipy("cosine", lambda width: Angle(centre=False)),
    "correlation": _weighted_by_scipy("correlation", lambda width: Angle(centre=True)),
    "hamming": _weighted_by_scipy("hamming", norms.hamming),
    "seuclidean": _standardised,
    "mahalanobis": _mahalanobis,
    "haversine": _haversine,
    "nan_euclidean": lambda width: Pairwise(every_pair(formulas.nan_euclidean), Values.SQUARABLE_OR_MISSING),
    **{name: _scipy(name, float) for name in ("braycurtis", "canberra")},
    **{name: _scipy(name, bool) for name in _BOOLEAN},
    "sokalmichener": _scipy("rogerstanimoto", bool),
    "precomputed": lambda width: Precomputed(),
    "pyfunc": _function,
}

NAMES = tuple(sorted(_BUILDERS))
