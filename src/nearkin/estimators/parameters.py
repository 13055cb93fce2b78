"""What each estimator parameter may be, and the metric that the parameters describe."""

import warnings
from collections.abc import Callable, Mapping
from functools import partial
from numbers import Integral, Real
from typing import Any

from sklearn.metrics import DistanceMetric

from nearkin.arrays import Floats
from nearkin.learn import votes

Rule = tuple[Callable[[Any], bool], str]
"""A test of a value, and what passes it in words."""


def _one_of(*names: str) -> Rule:
    return (lambda value: isinstance(value, str) and value in names), f"one of {', '.join(map(repr, names))}"


def _number(test: Callable[[Any], bool], words: str) -> Rule:
    return (lambda value: isinstance(value, Real) and test(value)), words


def _either(*rules: Rule) -> Rule:
    return (lambda value: any(test(value) for test, _ in rules)), " or ".join(words for _, words in rules)


_NONE: Rule = (lambda value: value is None), "None"
_FUNCTION: Rule = callable, "a function"
_DICT: Rule = (lambda value: isinstance(value, Mapping)), "a dict"
_COUNT = _number(lambda value: value > 0 and isinstance(value, Integral), "a whole number above 0")
_POSITIVE = _number(lambda value: value > 0, "a number above 0")

RULES: dict[str, Rule] = {
    "algorithm": _one_of("auto", "ball_tree", "kd_tree", "brute"),
    "class_weight": _either(
        _NONE, _one_of("balanced"), _DICT, (lambda value: isinstance(value, list), "a list of dicts")
    ),
    "leaf_size": _COUNT,
    "metric_params": _either(_NONE, _DICT),
    "mode": _one_of("connectivity", "distance"),
    "n_neighbors": _either(_COUNT, _NONE),
    "p": _either(_POSITIVE, _NONE),
    "radius": _either(_number(lambda value: value >= 0, "a number from 0 up"), _NONE),
    "statistic": _either(
        _one_of("mean", "median"), _number(lambda value: 0 <= value <= 1, "a quantile from 0 to 1")
    ),
    "temperature": _POSITIVE,
    "ties": _one_of(*votes.TIES),
    "weights": _either(_one_of(*votes.WEIGHTINGS), _FUNCTION, _NONE),
}
"""The index checks `metric` and `n_jobs` itself."""


def check(**parameters: Any) -> None:
    """Refuse any parameter that breaks its rule."""
    for name, value in parameters.items():
        if name in RULES and not RULES[name][0](value):
            raise ValueError(f"The {name!r} parameter must be {RULES[name][1]}, not {value!r}.")


_MINKOWSKI_NAMES = {1: "manhattan", 2: "euclidean", float("inf"): "chebyshev"}


def effective_metric(metric: Any, p: float | None, params: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The metric and keywords for an index. Plain Minkowski powers with a name of their own take it."""
    if isinstance(metric, DistanceMetric):
        return _from_object(metric), {}
    if "p" in params and p is not None:
        warnings.warn("The p in metric_params overrides the parameter p.", SyntaxWarning, stacklevel=2)
    if metric != "minkowski":
        return metric, dict(params)
    params = {"p": 2 if p is None else p, "w": None, **params}
    if params["w"] is None and params["p"] in _MINKOWSKI_NAMES and len(params) == 2:
        return _MINKOWSKI_NAMES[params["p"]], {}
    return metric, params


def _from_object(metric: DistanceMetric) -> str | Callable[..., float]:
    """An object does not reveal its parameters, so one that has any must measure each pair itself."""
    name = type(metric).__name__.partition("Distance")[0].lower()
    return (
        partial(_measured, metric) if name in ("minkowski", "seuclidean", "mahalanobis", "pyfunc") else name
    )


def _measured(metric: DistanceMetric, query: Floats, row: Floats) -> float:
    return metric.pairwise([query], [row])[0, 0]
