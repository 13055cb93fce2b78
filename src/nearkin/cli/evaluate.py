"""nearkin evaluate"""

import json as jsonlib
import textwrap
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

from nearkin.cli.options import COLUMNS, MODEL, READING, Data, Group, Json, Target, option, with_options
from nearkin.cli.terminal import echo, print_table
from nearkin.learn import scores

if TYPE_CHECKING:
    from nearkin.workflows.evaluation import Evaluation

SPLITTING: Group = {
    "test": option(str, "FILE", "Score on the rows of this file."),
    "test_size": option(float, "FRACTION", "Score on this fraction of the rows, such as 0.4."),
    "folds": option(str, "N|loo", "The number of folds, or loo to leave one row out. Default: 5."),
    "fold_column": option(str, "COLUMN", "The column that gives each row's fold."),
    "repeats": option(int, "N", "How many times to draw the folds or the test rows."),
    "group": option(str, "COLUMN", "Keep the rows that share a value here on one side of each split."),
    "time": option(str, "COLUMN", "Predict later rows from earlier ones, by these dates or numbers."),
    "drop_copies": option(bool, None, "Leave copies of scored rows out of training.", "--drop-copies"),
}

_MOST_CLASSES = 30
_MOST_COLUMNS = 10
_KS_ON_A_LINE = 9


@with_options(SPLITTING, MODEL, COLUMNS, READING)
def evaluate(data: Data, target: Target = None, json: Json = False, **options: Any) -> None:
    """Measure how well the target is predicted for rows that the model has not seen."""
    from nearkin.workflows.evaluate import evaluate

    result = evaluate(data, target, **options)
    if json:
        print(jsonlib.dumps(result.to_json(), indent=2))
        return
    _print_verdict(result)
    _print_curve(result)
    _print_classes(result)
    _print_importance(result)


def _print_verdict(result: "Evaluation") -> None:
    text, name = partial(scores.as_text, result.score_name), _heading(result.score_name)
    guess = "commonest class" if result.settings.classifies else "median" if name == "MAE" else "mean"
    echo(f"{name}: {text(result.score)} ± {text(result.spread)}, on {result.method}")
    echo(f"Baseline: {text(result.baseline)}, from always guessing the {guess}")
    if len(result.fold_scores) > 1:
        _print_list("Folds", map(text, result.fold_scores))
    if len(result.by_k) > 1:
        _print_list("k, chosen from training rows", map(str, result.fold_ks))
    for other, value in result.scores.items():
        if other != result.score_name:
            echo(f"{_heading(other)}: {scores.as_text(other, value)}")
    if result.score_without_copies is not None:
        echo(f"{name} on rows with no copy in training: {text(result.score_without_copies)}")


def _print_curve(result: "Evaluation") -> None:
    ks, name = list(result.by_k), scores.label(result.score_name)
    if len(ks) == 1:
        return
    echo(f"\n{_heading(result.score_name)} for each k, best at k = {result.best_k}")
    for start in range(0, len(ks), _KS_ON_A_LINE):
        some = ks[start : start + _KS_ON_A_LINE]
        values = [scores.as_text(result.score_name, result.by_k[k]) for k in some]
        print_table(["k", *some], [[name, *values]], "l" + "r" * len(some))


def _print_classes(result: "Evaluation") -> None:
    if result.per_class is None:
        return
    lines = [
        [label, f"{row['rows']:,}", f"{row['precision']:.1%}", f"{row['recall']:.1%}"]
        for label, row in result.per_class.items()
    ]
    echo()
    if result.confusion is None or len(lines) > _MOST_CLASSES:
        echo(f"The {_MOST_CLASSES} of {len(lines):,} classes with the lowest recall; --json has them all")
        recalls = [row["recall"] if row["rows"] else 2 for row in result.per_class.values()]
        worst = sorted(range(len(lines)), key=recalls.__getitem__)[:_MOST_CLASSES]
        print_table(["class", "rows", "precision", "recall"], [lines[code] for code in worst], "lrrr")
        return
    print_table(["class", "rows", "precision", "recall"], lines, "lrrr")
    echo()
    counts = [[label, *row] for label, row in zip(result.per_class, result.confusion.tolist(), strict=True)]
    print_table(["actual \\ predicted", *result.per_class], counts, "l" + "r" * len(lines))


def _print_importance(result: "Evaluation") -> None:
    if result.importance is None:
        return
    lines = [[name, f"{share:.1%}"] for name, share in result.importance.items()]
    if rest := list(result.importance.values())[_MOST_COLUMNS:]:
        lines[_MOST_COLUMNS:] = [[f"({len(rest):,} more)", f"{sum(rest):.1%}"]]
    echo()
    print_table(["column", "importance"], lines, "lr")


def _print_list(heading: str, items: Iterable[str]) -> None:
    echo(textwrap.fill(f"{heading}: {', '.join(items)}", 100, subsequent_indent="  "))


def _heading(score_name: str) -> str:
    label = scores.label(score_name)
    return label[0].upper() + label[1:]
