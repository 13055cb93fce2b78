"""Scoring many values of k and weightings on one fold, from one search."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.metrics import check_scoring

from nearkin.arrays import Array, Floats, Integers
from nearkin.estimators.base import Data
from nearkin.estimators.voting import KNearestVoting
from nearkin.learn import votes
from nearkin.learn.scores import SCORES, Score, class_sums, error_sums, names_for
from nearkin.learn.sweep import Sweep
from nearkin.search.neighbours import Neighbours
from nearkin.search.threads import spans

# scikit-learn's scorers spend milliseconds on checks, which for the common ones is most of the time.
_OWN_SCORES = {
    "accuracy": SCORES["accuracy"],
    "balanced_accuracy": SCORES["balanced_accuracy"],
    "f1_macro": SCORES["f1"],
    "r2": SCORES["r2"],
    "neg_mean_absolute_error": SCORES["mae"],
    "neg_root_mean_squared_error": SCORES["rmse"],
    "neg_mean_squared_error": Score("regression", lambda sums, actual: sums[1] / len(actual), sign=-1),
}

_BLOCK_CELLS = 1 << 20


@dataclass(frozen=True)
class Fold:
    """A fitted model and the rows to score it on."""

    model: KNearestVoting
    X: Data | None
    """None to score each training row on all the others."""
    y: Array
    sample_weights: Floats | None

    def scores(self, candidates: list[dict[str, Any]], scoring: Any) -> Floats:
        """The score that the model gets with each candidate's `n_neighbors` and `weights`."""
        ks = sorted({each["n_neighbors"] for each in candidates})
        weightings = [each["weights"] or "uniform" for each in candidates]
        reach = max(votes.neighbours_needed(each, ks[-1], self.model._room(self.X)) for each in weightings)
        score = self._own_score(scoring)
        if score is None:
            return self._ask_scorer(candidates, scoring, reach)
        distinct = list(dict.fromkeys(weightings))
        table = self._sweep(ks, distinct, score, reach)
        return table[
            [distinct.index(each) for each in weightings],
            [ks.index(each["n_neighbors"]) for each in candidates],
        ]

    def _own_score(self, scoring: Any) -> Score | None:
        """The score, if it and the model are plain enough for the sweep."""
        task = "classification" if is_classifier(self.model) else "regression"
        score = _OWN_SCORES.get(names_for(task)[0] if scoring is None else scoring)
        plain = (
            self.y.ndim == 1
            and len(self.y) > 1
            and self.sample_weights is None
            and getattr(self.model, "statistic", "mean") == "mean"
        )
        return score if plain and score and score.task == task else None

    def _ask_scorer(self, candidates: list[dict[str, Any]], scoring: Any, reach: int) -> Floats:
        scorer, model = check_scoring(self.model, scoring), copy(self.model)
        found = self.model._voters(self.X, reach)

        def recall(queries: Data | None, k: int) -> Neighbours:
            """The k nearest are a prefix of any more, so the fold needs no second search."""
            return found.take(np.s_[:, :k]) if queries is self.X else self.model._voters(queries, k)

        model._voters = recall  # type: ignore[method-assign]
        weighted = {} if self.sample_weights is None else {"sample_weight": self.sample_weights}
        return np.array([scorer(model.set_params(**each), self.X, self.y, **weighted) for each in candidates])

    def _sweep(self, ks: list[int], weightings: list[votes.Weighting], score: Score, reach: int) -> Floats:
        """A row of scores for each weighting, with a column for each k."""
        (output,) = self.model._targets.outputs
        actual, add_up = self._actual()
        sums: Any = 0
        for part, distances, rows in self._searches(reach):
            sweeps = (
                Sweep(distances, output.column.values[rows], each, temperature=self.model.temperature)
                for each in weightings
            )
            sums += np.array(
                [
                    [add_up(actual[part], each) for each in self._predictions(sweep, ks, part)]
                    for sweep in sweeps
                ]
            )
        return score.sign * np.array([[score.of_sums(each, actual) for each in row] for row in sums])

    def _actual(self) -> tuple[Array, Any]:
        """The targets as the model codes them, and the function that adds up what a score needs."""
        if not is_classifier(self.model):
            return self.y.astype(np.float64), error_sums
        # Classes that the model has never seen take codes after its own.
        known = self.model.classes_
        labels, places = np.unique(self.y, return_inverse=True)
        unseen = ~np.isin(labels, known)
        codes = np.where(unseen, len(known) + unseen.cumsum() - 1, np.searchsorted(known, labels))
        return codes[places], partial(class_sums, n_classes=len(known) + unseen.sum())

    def _searches(self, k: int) -> Iterator[tuple[Integers, Floats, Integers]]:
        """Blocks of the scored rows with their neighbours, so that memory does not grow with the fold."""
        index, width = self.model._index, max(k, self.model._targets.tally_width)
        for span in spans(len(self.y), _BLOCK_CELLS // width):
            part = np.arange(span.start, span.stop)
            yield part, *(index.query_rows(part, k) if self.X is None else index.query(self.X[span], k))

    def _predictions(self, sweep: Sweep, ks: list[int], part: Integers) -> Iterator[Array]:
        if not is_classifier(self.model):
            yield from sweep.means(ks)
            return
        targets = self.model._targets
        (output,) = targets.outputs
        for k, totals in zip(ks, sweep.tallies(ks, len(output.classes)), strict=True):
            totals = output.reweighted(totals, part if self.X is None else None, targets.sample_weights)
            yield votes.winners(totals, sweep.targets[:, :k], self.model.ties)
