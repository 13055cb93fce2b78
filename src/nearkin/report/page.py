"""An evaluation as one HTML page that needs nothing else."""

import base64
import io
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nearkin.report import verdict
from nearkin.report.charts import plot_errors, plot_importance, plot_scores
from nearkin.report.files import themed
from nearkin.report.regions import Regions, telling_ks
from nearkin.store import FilePath, check_output, replacing
from nearkin.tables.display import number
from nearkin.tables.text import printable, quote
from nearkin.workflows.evaluation import Evaluation
from nearkin.workflows.result import printed
from nearkin.workflows.summary import score_label, score_text

SLIDER_KS = (1, 2, 3, 5, 8, 12, 20, 30, 50, 75)
HARDEST_ROWS = 10
MOST_COLUMNS = 12
WEAKEST_CLASSES = 10


def check_report_path(path: FilePath, inputs: Iterable[object] = ()) -> None:
    """Refuse a path that cannot take the page, before any work is done."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"Cannot write the report to {quote(path)}: the name must end in .html.")
    check_output(path, inputs)


def save_report(result: Evaluation, path: FilePath) -> None:
    """Save the verdict, the pictures and the hardest rows as one page."""
    check_report_path(path)
    with replacing(path) as file:
        file.write(render(result).encode())


def render(result: Evaluation) -> str:
    """The report as HTML."""
    environment = Environment(
        loader=PackageLoader("nearkin.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
    )
    environment.filters["score"] = lambda value, name=result.score_name: score_text(name, value)
    environment.filters["score_label"] = score_label
    # The browser sets the text, so it finds a font for any script.
    with themed(), matplotlib.rc_context({"svg.fonttype": "none"}):
        charts = {"scores": plot_scores, "errors": plot_errors, "importance": plot_importance}
        pictures = {name: _chart(plot, result) for name, plot in charts.items()}
        slider = _slider(result)
    scored = [pair for pair in (result.per_class or {}).items() if pair[1]["rows"]]
    return environment.get_template("page.html").render(
        result=result,
        verdict=verdict.sentences(result),
        pictures=pictures,
        slider=slider,
        hardest=_hardest_rows(result),
        weakest=sorted(scored, key=lambda pair: pair[1]["recall"])[:WEAKEST_CLASSES],
    )


def _chart(plot: Callable[[Evaluation, Axes], Axes], result: Evaluation) -> str:
    figure = Figure((4.4, 3.9), layout="constrained")
    plot(result, figure.subplots())
    return "data:image/svg+xml;base64," + base64.b64encode(_svg(figure).encode()).decode()


def _slider(result: Evaluation) -> dict[str, Any]:
    """One drawing with a layer for each k. The page shows one layer at a time."""
    regions = Regions(result, [*SLIDER_KS, *telling_ks(result)])
    figure = Figure((4.8, 4.4), layout="constrained")
    ax = figure.subplots()
    regions.draw_rows(ax)
    regions.dots.add_key(ax, above=True)
    if key := ax.get_legend():
        figure.set_figheight(4.2 + key.get_window_extent().height / figure.dpi)
    for k in regions.ks:
        regions.draw_layer(ax, k)
    return {
        # Matplotlib escapes the text that it writes into a drawing.
        "drawing": Markup(_svg(figure)),
        "stops": list(zip(regions.ks, regions.plane.scores(regions.ks), strict=True)),
        "start": regions.ks.index(regions.best_k),
        "note": regions.plane.note,
    }


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(text, format="svg", dpi=200, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return "<svg" + text.getvalue().partition("<svg")[2]


def _hardest_rows(result: Evaluation) -> list[dict[str, Any]]:
    """The wrong predictions with the least support for the truth, or the largest errors."""
    held, scored = result.held_out, result.scored
    hardness = np.abs(held.predicted - held.actual) if held.support is None else -held.support
    wrong = np.flatnonzero(held.predicted != held.actual)
    order = wrong[np.argsort(-hardness[wrong], kind="stable")]
    # Repeated folds score a row more than once.
    places = order[np.sort(np.unique(held.rows[order], return_index=True)[1])[:HARDEST_ROWS]]
    names = [scored.schema.identifier, *(result.importance or scored.features.names)]
    columns = [name for name in names if name][:MOST_COLUMNS]
    show = number if result.classes is None else result.classes.__getitem__
    return [
        {
            "place": scored.table.place(held.rows[place]),
            "actual": show(held.actual[place]),
            "predicted": show(held.predicted[place]),
            "support": None if held.support is None else held.support[place],
            "cells": dict(zip(columns, cells, strict=True)),
        }
        for place, cells in zip(places, printed(scored.table.take(held.rows[places]), columns), strict=True)
    ]
