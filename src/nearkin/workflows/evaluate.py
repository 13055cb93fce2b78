"""From a table to an honest score."""

import logging
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from nearkin.arrays import Array, Integers
from nearkin.learn import scores
from nearkin.learn.judging import Judge, plain_guesses
from nearkin.learn.validation import HeldOut, validate
from nearkin.tables.options import Name, take_options
from nearkin.tables.read import Source
from nearkin.workflows.cautions import cautions
from nearkin.workflows.copies import copy_codes, have_copies
from nearkin.workflows.dataset import prepare
from nearkin.workflows.evaluation import MOST_CONFUSED_CLASSES, Evaluation
from nearkin.workflows.splitting import Splitting

logger = logging.getLogger("nearkin")


def evaluate(table: Source, target: Name | None = None, **options: Any) -> Evaluation:
    """Measure how well one column of a table can be predicted from its others, on rows held back.

    `table` is a path, or a pandas, Polars or Arrow frame. The target defaults to the last column. The
    options are those of `nearkin evaluate`, such as `folds=10`, `test="later.csv"` or `k=range(1, 51)`.
    """
    splitting = Splitting(**take_options(Splitting, options))
    dataset, settings = prepare(table, target, aside=splitting.columns, **options)
    features, values = dataset.features, dataset.target
    assert values is not None
    if (test := splitting.test_rows(dataset)) is not None:
        assert test.target is not None
        features, values = features.followed_by(test.features), np.concatenate([values, test.target])
    copies = copy_codes(features, values)
    design, method = splitting.design(dataset, copies, settings.seed)
    validation = validate(features, values, settings, design)

    held_out, guesses = validation.held_out, plain_guesses(values, design, settings)
    judge, scorer = Judge(design, held_out), settings.scorer
    score_among = partial(judge.among, score=scorer, predicted=held_out.predicted)
    fold_scores = judge.by_fold(scorer, held_out.predicted)
    copied = have_copies(design, copies)
    result = Evaluation(
        task=settings.task,
        rows=len(dataset),
        method=method,
        score_name=settings.score_name,
        score=float(fold_scores.mean()),
        spread=float(fold_scores.std()) if len(fold_scores) > 1 else judge.standard_error(score_among),
        fold_scores=fold_scores.tolist(),
        fold_ks=[choice.k for choice in validation.choices],
        baseline=float(judge.by_fold(scorer, guesses).mean()),
        scores={
            name: float(judge.by_fold(scores.SCORES[name], held_out.predicted).mean())
            for name in scores.names_for(settings.task)
        },
        best_k=validation.best_k,
        by_k=dict(zip(validation.ks, validation.curves.mean(axis=0).tolist(), strict=True)),
        spread_by_k=dict(zip(validation.ks, validation.curves.std(axis=0).tolist(), strict=True)),
        by_k_rows=validation.curve_rows,
        classes=dataset.classes,
        per_class=_per_class(held_out, dataset.classes),
        confusion=_confusion(held_out, dataset.classes),
        importance=validation.importance(features.names),
        copies=int(copied.sum()),
        score_without_copies=score_among(~copied) if copied.any() and not copied.all() else None,
        warnings=[],
        settings=settings,
        dataset=dataset,
        scored=dataset if test is None else test,
        held_out=held_out if test is None else held_out._replace(rows=held_out.rows - len(dataset)),
    )
    luck = judge.standard_error(lambda rows: score_among(rows) - judge.among(rows, scorer, guesses))
    result = replace(result, warnings=list(cautions(result, luck)))
    for warning in result.warnings:
        logger.warning(warning)
    return result


def _per_class(held_out: HeldOut, classes: Array | None) -> dict[Any, dict[str, float]] | None:
    if classes is None:
        return None
    sums = scores.class_sums(held_out.actual, held_out.predicted, len(classes))
    columns = {
        "rows": np.bincount(held_out.actual, minlength=len(classes)),
        "precision": scores.precisions(sums),
        "recall": scores.recalls(sums, held_out.actual),
    }
    return {
        label: {name: column[code].item() for name, column in columns.items()}
        for code, label in enumerate(classes.tolist())
    }


def _confusion(held_out: HeldOut, classes: Array | None) -> Integers | None:
    if classes is None or len(classes) > MOST_CONFUSED_CLASSES:
        return None
    counts = np.zeros((len(classes), len(classes)), np.int64)
    np.add.at(counts, (held_out.actual, held_out.predicted), 1)
    return counts
