"""Pictures as PNG, SVG and PDF files."""

import logging
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from nearkin.report.charts import plot_errors, plot_importance, plot_scores
from nearkin.report.neighbours import plot_neighbours
from nearkin.report.regions import Regions, telling_ks
from nearkin.report.style import MUTED, THEME
from nearkin.store import FilePath, check_output, replacing
from nearkin.tables.text import quote
from nearkin.workflows.evaluation import Evaluation
from nearkin.workflows.neighbourhood import Neighbourhood

FORMATS = ("png", "svg", "pdf")

_MARGINS: dict[str, Any] = {"w_pad": 0.1, "h_pad": 0.07}


def check_plot_path(path: FilePath, inputs: Iterable[object] = ()) -> None:
    """Refuse a path that cannot take a picture, before any work is done."""
    if _format(path) not in FORMATS:
        raise ValueError(f"Cannot draw to {quote(path)}: the name must end in .png, .svg or .pdf.")
    check_output(path, inputs)


def save_plot(result: Evaluation | Neighbourhood, path: FilePath) -> None:
    """Save every picture of an evaluation on one sheet, or a row with lines to its neighbours."""
    check_plot_path(path)
    with themed() as lacking, replacing(path) as file:
        if isinstance(result, Evaluation):
            figure = _sheet(result)
        else:
            figure = Figure((7.2, 5), layout=ConstrainedLayoutEngine(**_MARGINS))
            plot_neighbours(result, figure.subplots())
        figure.savefig(file, format=_format(path), dpi=130)
    if lacking:
        logging.getLogger("nearkin").warning("The picture's font lacks some letters, which show as boxes.")


@contextmanager
def themed() -> Iterator[list[warnings.WarningMessage]]:
    """Draw in nearkin's style. Afterwards the list holds a warning for each letter that the font lacks."""
    fonts = matplotlib.rcParams["font.family"]
    lacking: list[warnings.WarningMessage] = []
    style = matplotlib.style.context(["default", THEME, {"font.family": fonts}])
    with style, warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", "Glyph .* missing")
        yield lacking
    for warning in caught:
        if str(warning.message).startswith("Glyph"):
            lacking.append(warning)
        else:
            warnings.warn(warning.message, stacklevel=1)


def _sheet(result: Evaluation) -> Figure:
    figure = Figure((12.5, 8), layout=ConstrainedLayoutEngine(**_MARGINS))
    [top], [bottom] = figure.subfigures(2, 1, squeeze=False, hspace=0.04)
    regions = Regions(result, telling_ks(result))
    panels = top.subplots(1, len(regions.ks), sharex=True, sharey=True, squeeze=False)[0]
    for ax, k in zip(panels, regions.ks, strict=True):
        regions.draw_rows(ax)
        regions.draw_layer(ax, k)
        ax.set_title(f"k = {k}" + (" (best)" if k == regions.best_k else ""))
        ax.label_outer()
    regions.dots.add_key(panels[-1])
    top.supxlabel(f"Decision regions. {regions.plane.note}", x=0.04, ha="left", size=8, color=MUTED)
    for plot, ax in zip((plot_scores, plot_errors, plot_importance), bottom.subplots(1, 3), strict=True):
        plot(result, ax)
    return figure


def _format(path: FilePath) -> str:
    return Path(path).suffix.lower().removeprefix(".")
