"""What every picture shares: colours, number formats, and users' text kept as text."""

import textwrap
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from matplotlib.ticker import FuncFormatter

from nearkin.tables.display import shortened

INK, MUTED, FAINT = "#1c2330", "#5b6472", "#e3e6ea"
BLUE, ORANGE = "#0072b2", "#d55e00"

# Okabe and Ito's colours, then three of Paul Tol's: both sets were made for colour-blind readers.
COLOURS = (
    BLUE,
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    ORANGE,
    "#332288",
    "#999933",
    "#882255",
    "#777777",
)

HALO: Any = [withStroke(linewidth=2.5, foreground="white")]
"""Keeps words legible over dots."""

THEME: dict[Any, Any] = {
    "font.size": 9,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": "#aab1bb",
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "grid.color": FAINT,
    "image.composite_image": False,
    "svg.hashsalt": "nearkin",
}


def axes_or_current(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.gca()


def plain(text: object, longest: int = 28) -> str:
    """Text that fits, and that Matplotlib will not read as mathematics."""
    return shortened(text, longest).replace("$", r"\$")


def label_axes(ax: Axes, names: Sequence[str]) -> None:
    for axis, name in zip((ax.xaxis, ax.yaxis), names, strict=True):
        axis.set_label_text(plain(name, 40))
        axis.set_major_formatter(short_numbers())


def add_note(ax: Axes, *paragraphs: str) -> None:
    """Write small print under the axis label."""
    inches = ax.get_position().width * ax.figure.bbox.width / ax.figure.dpi
    width = max(30, round(17 * inches))
    lines = [plain(line, width) for text in paragraphs for line in textwrap.wrap(text, width)]
    anchor = (ax.transAxes, ax.xaxis.label)
    ax.annotate("\n".join(lines), (0, 0), (0, -6), anchor, "offset points", va="top", size=8, color=MUTED)


def short_numbers() -> FuncFormatter:
    """Tick labels that read the same in any units: 0.25, 1200, 350k, 2M."""

    def shorten(value: float, _: object) -> str:
        size, suffix = (1e6, "M") if abs(value) >= 1e6 else (1e3, "k") if abs(value) >= 1e4 else (1, "")
        return f"{value / size:.7g}{suffix}".replace("-", "−")

    return FuncFormatter(shorten)
