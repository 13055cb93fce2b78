"""An evaluation as plain text."""

import textwrap
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from nearkin.learn.scores import SCORES
from nearkin.tables.display import aligned, number, shortened

if TYPE_CHECKING:
    from nearkin.workflows.evaluation import Evaluation

_MOST_CLASSES = 30
_MOST_COLUMNS = 10
_KS_ON_A_LINE = 9
_LONGEST_LABEL = 24


def score_label(name: str) -> str:
    """A score's name as a sentence has it."""
    return {"r2": "R²", "mae": "MAE", "rmse": "RMSE", "f1": "F1"}.get(name, name.replace("_", " "))


def score_text(name: str, value: float) -> str:
    """A score's value as people read it: 95.33%, 0.812 or 48,120."""
    if SCORES[name].task == "classification":
        return f"{value:.2%}"
    return f"{value:z.3f}" if name == "r2" else number(value)


def summary(result: "Evaluation") -> str:
    sections = [section(result) for section in (_verdict, _curve, _classes, _confusion)]
    sections.append(importance_lines(result.importance))
    return "\n\n".join(filter(None, map("\n".join, sections)))


def _verdict(result: "Evaluation") -> Iterator[str]:
    text, name = partial(score_text, result.score_name), _heading(result.score_name)
    guess = "commonest class" if result.settings.classifies else "median" if name == "MAE" else "mean"
    yield f"{name}: {text(result.score)} ± {text(result.spread)}, on {result.method}"
    yield f"Baseline: {text(result.baseline)}, from always guessing the {guess}"
    if len(result.fold_scores) > 1:
        yield _listed("Folds", map(text, result.fold_scores))
    if len(result.by_k) > 1:
        yield _listed("k, chosen from training rows", map(str, result.fold_ks))
    for other, value in result.scores.items():
        if other != result.score_name:
            yield f"{_heading(other)}: {score_text(other, value)}"
    if result.score_without_copies is not None:
        yield f"{name} on the rows with no copy in training: {text(result.score_without_copies)}"


def _curve(result: "Evaluation") -> Iterator[str]:
    if len(ks := list(result.by_k)) == 1:
        return
    sample = f" on a sample of {result.by_k_rows:,} rows" * (result.by_k_rows < len(result.held_out.rows))
    yield f"{_heading(result.score_name)} for each k{sample}, best at k = {result.best_k}"
    for start in range(0, len(ks), _KS_ON_A_LINE):
        some = ks[start : start + _KS_ON_A_LINE]
        values = [score_text(result.score_name, result.by_k[k]) for k in some]
        yield aligned(["k", *some], [[score_label(result.score_name), *values]], "l" + "r" * len(some))


def _classes(result: "Evaluation") -> Iterator[str]:
    if result.per_class is None:
        return
    shown = list(result.per_class.items())
    if len(shown) > _MOST_CLASSES:
        yield f"The {_MOST_CLASSES} of {len(shown):,} classes with the lowest recall"
        shown.sort(key=lambda pair: (not pair[1]["rows"], pair[1]["recall"]))
    lines = [
        [label, f"{row['rows']:,}", f"{row['precision']:.1%}", f"{row['recall']:.1%}"]
        for label, row in shown[:_MOST_CLASSES]
    ]
    yield aligned(["class", "rows", "precision", "recall"], lines, "lrrr")


def _confusion(result: "Evaluation") -> Iterator[str]:
    if result.classes is None or result.confusion is None or len(result.classes) > _MOST_CLASSES:
        return
    labels = [shortened(label, _LONGEST_LABEL) for label in result.classes]
    lines = [[label, *row] for label, row in zip(labels, result.confusion.tolist(), strict=True)]
    yield aligned(["actual \\ predicted", *labels], lines, "l" + "r" * len(labels))


def importance_lines(importance: dict[str, float] | None) -> Iterator[str]:
    if importance is None:
        return
    lines = [[name, f"{share:.1%}"] for name, share in importance.items()]
    if rest := list(importance.values())[_MOST_COLUMNS:]:
        lines[_MOST_COLUMNS:] = [[f"({len(rest):,} more)", f"{sum(rest):.1%}"]]
    yield aligned(["column", "importance"], lines, "lr")


def _listed(heading: str, items: Iterable[str]) -> str:
    return textwrap.fill(f"{heading}: {', '.join(items)}", 100, subsequent_indent="  ")


def _heading(score_name: str) -> str:
    label = score_label(score_name)
    return label[0].upper() + label[1:]
