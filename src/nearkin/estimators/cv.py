"""Estimators that choose k by cross-validation, at the cost of one search for each fold."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from time import perf_counter
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from scipy.stats import rankdata
from sklearn.base import is_classifier
from sklearn.model_selection import LeaveOneOut, check_cv
from sklearn.utils import compute_sample_weight

from nearkin.arrays import Array, Floats, Integers
from nearkin.estimators import parameters
from nearkin.estimators.base import Data
from nearkin.estimators.classifiers import KNeighborsClassifier
from nearkin.estimators.fold import Fold
from nearkin.estimators.regressors import KNeighborsRegressor
from nearkin.estimators.voting import KNearestVoting, checked_weights
from nearkin.learn import votes

_LARGEST_DEFAULT_K = 50


class _Split(NamedTuple):
    train: Integers
    test: Integers | None
    """None to score each training row on all the others."""

    def room(self, sample_weights: Floats) -> int:
        """The most voters that a scored row can have."""
        return int(np.count_nonzero(sample_weights[self.train])) - (self.test is None)


class _Labelled(NamedTuple):
    X: Data
    y: Array
    sample_weights: Floats | None

    def take(self, rows: Integers, columns: Integers | None) -> "_Labelled":
        X = self.X[rows] if columns is None else self.X[rows][:, columns]
        return _Labelled(X, self.y[rows], None if self.sample_weights is None else self.sample_weights[rows])


class _Trial(NamedTuple):
    scores: Floats
    fit_time: float
    score_time: float


@dataclass(eq=False, repr=False)
class _Tuned(KNearestVoting):
    n_neighbors: Iterable[int] | None = None  # type: ignore[assignment]
    _: KW_ONLY
    weights: votes.Weighting | Sequence[votes.Weighting] | None = "uniform"  # type: ignore[assignment]
    cv: Any = 5
    scoring: Any = None

    _plain: ClassVar[type[KNearestVoting]]

    def fit(  # type: ignore[override]
        self,
        X: Data,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Score every candidate, then fit the best on all the rows.

        `groups` goes to the splitter. `sample_weight` weighs both the votes and the scores.
        """
        rows, y = self._validate_training(X, y, multi_output=True)
        weights = checked_weights(sample_weight, y)
        data = _Labelled(
            rows.tocsr() if issparse(rows) else rows, y, None if sample_weight is None else weights
        )
        splits = self._splits(data.X, y, groups)
        ks = self._candidate_ks(min(split.room(weights) for split in splits))
        candidates = [{"n_neighbors": k, "weights": each} for k in ks for each in self._weightings()]
        trials = [self._trial(data, split, candidates) for split in splits]
        self._choose(_results(candidates, trials))
        self.n_splits_ = len(splits)
        return super().fit(X, y, sample_weight)

    def _check_parameters(self) -> None:
        for weights in self._weightings():
            parameters.check(**self._plain_parameters(), weights=weights)
        if not (self.scoring is None or isinstance(self.scoring, str) or callable(self.scoring)):
            raise ValueError(f"scoring must be one scorer, by name or as a function, not {self.scoring!r}.")

    def _plain_parameters(self) -> dict[str, Any]:
        own = ("n_neighbors", "weights", "cv", "scoring")
        return {name: value for name, value in self.get_params(deep=False).items() if name not in own}

    def _weightings(self) -> list[Any]:
        several = isinstance(self.weights, list | tuple) and len(self.weights) > 0
        return list(self.weights) if several else [self.weights]  # type: ignore[arg-type]

    def _splits(self, rows: Data, y: Array, groups: ArrayLike | None) -> list[_Split]:
        if isinstance(self.cv, LeaveOneOut) or (isinstance(self.cv, str) and self.cv == "loo"):
            return [_Split(np.arange(rows.shape[0]), None)]
        splitter = check_cv(self.cv, y, classifier=is_classifier(self))
        splits = [_Split(*map(np.asarray, parts)) for parts in splitter.split(rows, y, groups)]
        if not splits:
            raise ValueError("cv gave no splits. An iterator of splits can be used only once.")
        return splits

    def _candidate_ks(self, room: int) -> list[int]:
        if self.n_neighbors is None:
            return list(range(1, min(max(room, 1), _LARGEST_DEFAULT_K) + 1))
        ks = list(self.n_neighbors) if isinstance(self.n_neighbors, Iterable) else []
        if not ks or not all(isinstance(k, int | np.integer) and k > 0 for k in ks):
            raise ValueError("n_neighbors must list whole numbers above 0, such as range(1, 31).")
        if max(ks) > room:
            raise ValueError(f"n_neighbors goes up to {max(ks)}, but a fold has only {room} training rows.")
        return list(map(int, ks))

    def _trial(self, data: _Labelled, split: _Split, candidates: list[dict[str, Any]]) -> _Trial:
        columns, started = split.train if self.metric == "precomputed" else None, perf_counter()
        model = self._plain(**self._plain_parameters()).fit(*data.take(split.train, columns))
        fitted = perf_counter()
        test = data._replace(X=None) if split.test is None else data.take(split.test, columns)
        scores = Fold(model, test.X, test.y, self._score_weights(test)).scores(candidates, self.scoring)
        return _Trial(scores, fitted - started, perf_counter() - fitted)

    def _score_weights(self, test: _Labelled) -> Floats | None:
        return test.sample_weights

    def _choose(self, results: dict[str, Any]) -> None:
        self.cv_results_ = results
        self.best_index_ = int(results["rank_test_score"].argmin())
        self.best_score_ = results["mean_test_score"][self.best_index_]
        self.best_params_ = results["params"][self.best_index_]
        self.n_neighbors_ = self.best_params_["n_neighbors"]
        self.weights_ = self.best_params_.get("weights", self._weightings()[0])

    @property
    def _k(self) -> int:
        return self.n_neighbors_

    @property
    def _weighting(self) -> votes.Weighting:
        return self.weights_ or "uniform"


def _results(candidates: list[dict[str, Any]], trials: list[_Trial]) -> dict[str, Any]:
    """GridSearchCV's table. The candidates share a fold's work, so each gets an equal part of its time."""
    scores = np.column_stack([trial.scores for trial in trials])
    means = scores.mean(axis=1)
    if np.isnan(means).all():
        raise ValueError("The score is NaN for every candidate. Use larger test folds, or another scoring.")
    results: dict[str, Any] = {}
    for name in ("fit_time", "score_time"):
        times = np.array([getattr(trial, name) for trial in trials]) / len(candidates)
        results[f"mean_{name}"] = np.full(len(candidates), times.mean())
        results[f"std_{name}"] = np.full(len(candidates), times.std())
    if all(each["weights"] == candidates[0]["weights"] for each in candidates):
        candidates = [{"n_neighbors": each["n_neighbors"]} for each in candidates]
    for name in candidates[0]:
        dtype = np.int64 if name == "n_neighbors" else object
        results[f"param_{name}"] = np.ma.array([each[name] for each in candidates], dtype, mask=False)
    return {
        **results,
        "params": candidates,
        **{f"split{number}_test_score": trial.scores for number, trial in enumerate(trials)},
        "mean_test_score": means,
        "std_test_score": scores.std(axis=1),
        "rank_test_score": rankdata(-np.nan_to_num(means, nan=-np.inf), method="min").astype(np.int32),
    }


@dataclass(eq=False, repr=False)
class KNeighborsClassifierCV(_Tuned, KNeighborsClassifier):
    """A `KNeighborsClassifier` that chooses k as `GridSearchCV` would, from one search for each fold.

    Also takes the other parameters of `KNeighborsClassifier`. `partial_fit` keeps the first choice of k.

    Parameters
    ----------
    n_neighbors : sequence of int
        The values of k to try. The default is 1 to 50, or as many of those as the folds have rows for.
    weights : str, callable, or a list of them
        The weighting, or several to choose among.
    cv : int, splitter, list of splits or "loo"
        The folds, as for `GridSearchCV`. Leave-one-out ("loo" or `LeaveOneOut()`) takes one search in all,
        and counts as one split whose score is that of all its predictions together.
    scoring : str or callable
        Any scikit-learn scorer. The default is accuracy, weighted by any `class_weight`, or R².

    Attributes
    ----------
    n_neighbors_, weights_
        The best k and weighting, which `predict` uses. Of equally good candidates the first wins.
    cv_results_, best_score_, best_params_, best_index_, n_splits_
        As for `GridSearchCV`. The best score is a little optimistic, as its own folds chose it.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> KNeighborsClassifierCV(range(1, 31), cv=5).fit(*load_iris(return_X_y=True)).n_neighbors_
    6
    """

    _plain = KNeighborsClassifier

    def _score_weights(self, test: _Labelled) -> Floats | None:
        # Plain accuracy would favour k = 1, where class weights have no effect.
        if self.class_weight is None or self.scoring is not None:
            return test.sample_weights
        outputs = test.y.size // len(test.y)
        given = (
            [self.class_weight] * outputs
            if outputs > 1 and isinstance(self.class_weight, dict)
            else self.class_weight
        )
        return compute_sample_weight(given, test.y) * checked_weights(test.sample_weights, test.y)


@dataclass(eq=False, repr=False)
class KNeighborsRegressorCV(_Tuned, KNeighborsRegressor):
    """A `KNeighborsRegressor` that chooses k. It is used like `KNeighborsClassifierCV`."""

    _plain = KNeighborsRegressor
