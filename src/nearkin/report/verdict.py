"""What an evaluation found, in plain words."""

from collections.abc import Iterator

import numpy as np

from nearkin.learn.scores import SCORES
from nearkin.tables.display import number, shortened
from nearkin.tables.text import counted
from nearkin.workflows.evaluation import Evaluation
from nearkin.workflows.summary import score_label, score_text

_LONGEST_NAME = 40


def sentences(result: Evaluation) -> list[str]:
    """How good the model is, how that compares with a guess, and where it goes wrong."""
    return [_headline(result), _against_a_guess(result), *_mistakes(result), *_choices(result)]


def _headline(result: Evaluation) -> str:
    if result.classes is not None:
        return (
            f"On rows that it has not seen, the model is right {result.scores['accuracy']:.1%} of the time."
        )
    return f"On rows that it has not seen, the model is off by {number(result.scores['mae'])} on average."


def _against_a_guess(result: Evaluation) -> str:
    name = result.score_name
    gain = SCORES[name].sign * (result.score - result.baseline)
    verdict = (
        "no better than" if gain <= 0 else "barely better than" if gain <= result.spread else "better than"
    )
    guess = "the commonest class" if result.classes is not None else "a middling value"
    return (
        f"By its {score_label(name)} it is {verdict} always guessing {guess}: "
        f"{score_text(name, result.score)} against {score_text(name, result.baseline)}."
    )


def _mistakes(result: Evaluation) -> Iterator[str]:
    held, classes = result.held_out, result.classes
    if classes is None:
        most = float(np.quantile(np.abs(held.predicted - held.actual), 0.9))
        yield f"Nine in ten predictions are within {number(most)} of the truth."
    elif (wrong := held.actual != held.predicted).any():
        pairs = held.actual[wrong].astype(np.int64) * len(classes) + held.predicted[wrong]
        pairs, counts = np.unique(pairs, return_counts=True)
        if counts.max() > 1:
            actual, taken = (_quoted(classes[code]) for code in divmod(pairs[counts.argmax()], len(classes)))
            share = f"{counts.max():,} of {counts.sum():,} errors"
            yield f"Its commonest mistake is to take {actual} for {taken}: {share}."


def _choices(result: Evaluation) -> Iterator[str]:
    if len(result.by_k) > 1:
        yield f"It does best with {counted(result.best_k, 'neighbour')}."
    if result.importance:
        yield f"The column that counts most is {_quoted(next(iter(result.importance)))}."


def _quoted(name: object) -> str:
    return f"“{shortened(name, _LONGEST_NAME)}”"
