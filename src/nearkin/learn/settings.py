"""The choices that define a model, checked once."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

from nearkin.learn import scores, votes
from nearkin.learn.embedding import DEGREES
from nearkin.search.metrics import NAMES

TASKS = ("classification", "regression")
SCALES = ("standard", "minmax", "robust", "none")
COLUMN_WEIGHTS = ("auto", "learn", "equal")

MOST_KS = 100_000
"""How many values of k one run may try."""

_STRETCHY_METRICS = (
    "euclidean",
    "l2",
    "sqeuclidean",
    "minkowski",
    "manhattan",
    "cityblock",
    "l1",
    "chebyshev",
)
"""The metrics that depend only on differences, so that stretching a column makes it count for more."""

_METRICS_OF_RAW_VALUES = (
    "dice",
    "jaccard",
    "rogerstanimoto",
    "russellrao",
    "sokalmichener",
    "sokalsneath",
    "yule",
)

_METRICS_WITH_PARAMETERS = ("precomputed", "mahalanobis", "seuclidean", "pyfunc")

_K_RANGE = re.compile(r"(\d{1,18})(?:[:-](\d{1,18})(?::(\d{1,18}))?)?")


@dataclass(frozen=True)
class Settings:
    """How to build a model. The names are those of the command line's options."""

    task: str = "classification"
    k: int | str | Iterable[int] | None = None
    """One k, several to choose among (`"1,3,5:100:5"` or `range(1, 51)`), or None for a free choice."""
    metric: str = "euclidean"
    scale: str = "standard"
    weights: str = "distance"
    ties: str = "nearest"
    column_weights: str = "auto"
    score: str | None = None
    """What the choices optimise: by default accuracy for classes and R² for numbers."""
    seed: int = 0

    def __post_init__(self) -> None:
        check_choice("task", self.task, TASKS)
        check_choice("scale", self.scale, SCALES)
        check_choice("weights", self.weights, votes.WEIGHTINGS)
        check_choice("ties", self.ties, votes.TIES)
        check_choice("column weights", self.column_weights, COLUMN_WEIGHTS)
        check_choice(f"{self.task} score", self.score_name, scores.names_for(self.task))
        self._check_metric()
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise ValueError(f"The seed must be a whole number from 0 up, not {self.seed!r}.")
        # Plain values, so that settings can be compared, copied and saved.
        object.__setattr__(self, "k", self.ks)
        object.__setattr__(self, "seed", int(self.seed))

    def _check_metric(self) -> None:
        if self.metric in _METRICS_WITH_PARAMETERS:
            raise ValueError(f"The {self.metric} metric is for Index and the estimators, not for tables.")
        check_choice("metric", self.metric, [name for name in NAMES if name not in _METRICS_WITH_PARAMETERS])
        if self.metric in _METRICS_OF_RAW_VALUES and self.scale != "none":
            raise ValueError(f"Scaling would spoil the {self.metric} metric. Add --scale none.")
        if self.column_weights == "learn" and self.metric not in _STRETCHY_METRICS:
            raise ValueError(f"Column weights cannot be learned for the {self.metric} metric.")

    @cached_property
    def ks(self) -> tuple[int, ...] | None:
        """The values of k to try, ascending."""
        return None if self.k is None else parse_ks(self.k)

    @property
    def scaling(self) -> str:
        """What is done to the numbers: the named scale, unless they are places on the globe."""
        return DEGREES if self.metric == "haversine" else self.scale

    @property
    def tries_column_weights(self) -> bool:
        return self.column_weights != "equal" and self.metric in _STRETCHY_METRICS

    @property
    def classifies(self) -> bool:
        return self.task == "classification"

    @property
    def score_name(self) -> str:
        return self.score or scores.names_for(self.task)[0]

    @property
    def scorer(self) -> scores.Score:
        return scores.SCORES[self.score_name]


def check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise ValueError(f"Unknown {name} {value!r}. Choose from {', '.join(choices)}.")


def parse_ks(k: int | str | Iterable[int]) -> tuple[int, ...]:
    """The distinct values named, ascending. In text, `first:last:step` includes its end."""
    if isinstance(k, str):
        parts: list[Iterable[int]] = [_parse_range(part) for part in k.replace(" ", "").split(",")]
    else:
        parts = [k if isinstance(k, Iterable) else [k]]
    ks: set[int] = set()
    for value in (value for part in parts for value in part):
        if isinstance(value, bool) or not isinstance(value, Integral) or value < 1:
            raise ValueError(f"k must be a whole number from 1 up, not {value!r}.")
        ks.add(int(value))
        if len(ks) > MOST_KS:
            raise ValueError(f"k names more than {MOST_KS:,} values. Give the range a step, as in 1:1000:10.")
    if not ks:
        raise ValueError("k names no values.")
    return tuple(sorted(ks))


def _parse_range(text: str) -> range:
    if not (match := _K_RANGE.fullmatch(text)):
        raise ValueError(f"Cannot read {text!r} as k. Write a number or ranges: 5, 1:50 or 1,3,5:100:5.")
    first, last, step = int(match[1]), int(match[2] or match[1]), int(match[3] or 1)
    if last < first or step == 0:
        raise ValueError(f"The range {text!r} names no k. Write first:last or first:last:step, rising.")
    return range(first, last + 1, step)
