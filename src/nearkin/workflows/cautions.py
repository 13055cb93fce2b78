"""Saying when a score misleads."""

from collections.abc import Iterator
from functools import partial

from nearkin.learn.giveaways import giveaways
from nearkin.tables.text import listing
from nearkin.workflows.evaluation import Evaluation
from nearkin.workflows.summary import score_text

_MANY_COPIES = 0.05
_TELLING_DROP = 0.01


def cautions(result: Evaluation, luck: float) -> Iterator[str]:
    """A sentence for each fault. `luck` is the standard error of the gain over the baseline."""
    text, settings, dataset = partial(score_text, result.score_name), result.settings, result.dataset
    assert dataset.target is not None
    if (gain := settings.scorer.sign * (result.score - result.baseline)) <= 2 * luck:
        hint = " With classes this uneven, try --score balanced_accuracy." if _is_lopsided(result) else ""
        yield (
            f"The model does not beat the baseline{' by more than luck could' if gain > 0 else ''}: "
            f"{text(result.score)}, against {text(result.baseline)} for a guess that uses no column.{hint}"
        )
    if names := giveaways(dataset.features, dataset.target, settings.classifies):
        subject = f"The column {listing(names)}" if len(names) == 1 else f"Each of {listing(names)}"
        yield (
            f"{subject} gives the target away: alone, it predicts it almost without error. "
            "If it is not known until the target is, leave it out with --ignore."
        )
    if _copies_matter(result):
        rest = result.score_without_copies
        yield (
            f"{result.copies:,} of the {len(result.held_out.rows):,} scored rows have copies in training. "
            + (
                ""
                if rest is None
                else f"The others score {text(rest)}, against {text(result.score)} for all. "
            )
            + "If new rows will not repeat old ones, add --drop-copies."
        )


def _is_lopsided(result: Evaluation) -> bool:
    return result.score_name == "accuracy" and result.baseline > 0.75


def _copies_matter(result: Evaluation) -> bool:
    if result.copies >= _MANY_COPIES * len(result.held_out.rows):
        return True
    rest = result.score_without_copies
    if rest is None:
        return False
    scorer = result.settings.scorer
    everyone = scorer(result.held_out.actual, result.held_out.predicted)
    return scorer.sign * (everyone - rest) > _TELLING_DROP * abs(everyone)
