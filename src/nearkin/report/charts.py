"""Charts of an evaluation's scores and errors."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.ticker import MaxNLocator

from nearkin.learn.contrast import sample_rows
from nearkin.report.plane import MOST_CLASSES, single_column_strengths
from nearkin.report.style import (
    BLUE,
    COLOURS,
    INK,
    MUTED,
    ORANGE,
    add_note,
    axes_or_current,
    label_axes,
    plain,
    short_numbers,
)
from nearkin.workflows.evaluation import Evaluation
from nearkin.workflows.summary import score_label

MOST_COLUMNS = 12
_MOST_DOTS = 3000


def plot_scores(result: Evaluation, ax: Axes | None = None) -> Axes:
    """Draw the score against k, with its spread over the folds and the best k."""
    ax = axes_or_current(ax)
    ks, means = list(result.by_k), np.array(list(result.by_k.values()))
    spreads = np.array([result.spread_by_k[k] for k in ks])
    if len(ks) == 1:
        ax.errorbar(ks, means, spreads, color=BLUE, capsize=4)
        ax.set_xticks(ks)
    else:
        ax.fill_between(ks, means - spreads, means + spreads, color=BLUE, alpha=0.15, linewidth=0)
        ax.plot(ks, means, color=BLUE, linewidth=2)
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    ax.axvline(result.best_k, color=ORANGE, linewidth=1, linestyle="--")
    ax.plot(result.best_k, result.by_k[result.best_k], "o", color=ORANGE, label=f"best k = {result.best_k}")
    ax.legend(frameon=False, handletextpad=0.1)
    ax.grid(axis="y")
    ax.set(title="Score against k", xlabel="neighbours (k)", ylabel=score_label(result.score_name))
    is_share = result.task == "classification"
    ax.yaxis.set_major_formatter((lambda share, _: f"{100 * share:.5g}%") if is_share else short_numbers())
    if is_share:
        ax.set_ylim(top=min(ax.get_ylim()[1], 1.002))
    band = "The band is one standard deviation over the folds. " if spreads.any() else ""
    add_note(ax, band + ("Being the best, the marked score flatters." if len(ks) > 1 else ""))
    return ax


def plot_confusion(result: Evaluation, ax: Axes | None = None) -> Axes:
    """Draw how often each class was taken for each other, on rows held back from training."""
    if result.classes is None:
        raise ValueError("A confusion matrix needs classes. For numbers, use plot_predictions.")
    ax = axes_or_current(ax)
    held = result.held_out
    totals = np.bincount(held.actual, minlength=len(result.classes))
    shown = np.sort(np.argsort(-totals, kind="stable")[:MOST_CLASSES])
    # The result's own matrix is missing where there are thousands of classes.
    places, counts = np.full(len(totals), -1), np.zeros((len(shown) + 1, len(shown) + 1), np.int64)
    places[shown] = range(len(shown))
    np.add.at(counts, (places[held.actual], places[held.predicted]), 1)
    counts = counts[:-1, :-1]
    # A root scale keeps a few per cent of errors visible beside a strong diagonal.
    shares = counts / np.maximum(totals[shown], 1)[:, None]
    ax.imshow(shares, cmap="Blues", norm=PowerNorm(0.5, 0, 1), aspect="auto", interpolation="none")
    names = [plain(result.classes[code], 16) for code in shown]
    size = 9 if len(shown) <= 12 else 6.5
    crowded = len(names) * max(map(len, names)) > 33
    slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    ax.set_xticks(range(len(shown)), names, size=size, **slant)  # type: ignore[arg-type]
    ax.set_yticks(range(len(shown)), names, size=size)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    ax.set(title="Confusion matrix", xlabel="predicted", ylabel="actual")
    if len(shown) <= 12:
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.4 else INK
            size = 10 if len(shown) <= 5 else 7
            ax.text(
                column, row, f"{counts[row, column]:,}", ha="center", va="center", color=colour, size=size
            )
    left_out = f" The {len(shown)} commonest of {len(totals):,} classes." if len(shown) < len(totals) else ""
    add_note(ax, f"Darker cells hold more of their row.{left_out}")
    return ax


def plot_predictions(result: Evaluation, ax: Axes | None = None) -> Axes:
    """Draw predicted against actual numbers, on rows held back from training."""
    if result.task != "regression":
        raise ValueError("Predicted against actual needs numbers. For classes, use plot_confusion.")
    ax = axes_or_current(ax)
    held = result.held_out
    rows = sample_rows(len(held.actual), _MOST_DOTS)
    alpha = float(np.clip(15 / np.sqrt(len(rows)), 0.25, 0.8))
    ax.scatter(held.actual[rows], held.predicted[rows], 12, BLUE, alpha=alpha, linewidths=0, rasterized=True)
    ends = (min(*ax.get_xlim(), *ax.get_ylim()), max(*ax.get_xlim(), *ax.get_ylim()))
    ax.plot(ends, ends, color=ORANGE, linewidth=1, linestyle="--")
    ax.set(xlim=ends, ylim=ends, title="Predicted against actual")
    label_axes(ax, [f"actual {result.dataset.schema.target_name}", "predicted"])
    sampled = f" {len(rows):,} of {len(held.actual):,} predictions." if len(rows) < len(held.actual) else ""
    add_note(ax, f"Exact predictions lie on the dashed line.{sampled}")
    return ax


def plot_errors(result: Evaluation, ax: Axes) -> Axes:
    return (plot_predictions if result.classes is None else plot_confusion)(result, ax)


def plot_importance(result: Evaluation, ax: Axes | None = None) -> Axes:
    """Draw what each column says about the target by itself, and its share of a learned distance.

    Either alone can mislead: a column may tell only in company, or only between rows that are already near.
    """
    ax = axes_or_current(ax)
    strengths = single_column_strengths(result.dataset)
    series = {"share of the learned distance": result.importance} if result.importance else {}
    series["variation explained by the column alone"] = strengths
    names = list(result.importance or strengths)[:MOST_COLUMNS]
    height = 0.76 / len(series)
    for place, ((label, values), colour) in enumerate(zip(series.items(), COLOURS, strict=False)):
        places = np.arange(len(names)) + (place + 0.5) * height - 0.38
        bars = ax.barh(places, [values[name] for name in names], height, color=colour, label=label)
        ax.bar_label(bars, fmt="{:.0%}", padding=3, color=MUTED, size=9 - len(series))
    ax.set_yticks(range(len(names)), [plain(name, 20) for name in names])
    ax.set(title="Column importance", xticks=[], ylim=(max(len(names), 4) - 0.4, -0.6))
    ax.set_xlim(0, 1.15 * max(0.05, *(values[name] for values in series.values() for name in names)))
    ax.tick_params(length=0)
    ax.spines[["bottom", "top", "right"]].set_visible(False)
    left_out = (
        f"The first {len(names)} of {len(strengths):,} columns. " if len(names) < len(strengths) else ""
    )
    key = ax.legend(
        title=left_out + ("" if result.importance else "The model weighs all alike."),
        loc="upper right",
        bbox_to_anchor=(1, 0),
        alignment="left",
        frameon=False,
        fontsize=8,
    )
    key.get_title().set(size=8, color=MUTED)
    return ax
