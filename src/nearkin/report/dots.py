"""Rows as dots, coloured by their class or their number, and the key to those colours."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgb
from matplotlib.lines import Line2D

from nearkin.arrays import Array, Floats
from nearkin.report.style import COLOURS, plain, short_numbers
from nearkin.tables.schema import Schema

# Seven is coprime to the ten colours, so the first seventy classes differ in colour or in shape.
_MARKERS = "o^sDvPX"
_SHADES = colormaps["viridis"]
_KEY_LINES = 15


@dataclass(frozen=True)
class Dots:
    """Points on a plane, each with a class code or a number."""

    points: Floats
    target: Array
    schema: Schema

    def draw(self, ax: Axes, rows: slice = slice(None), size: float = 22, alpha: float = 1) -> None:
        points, target = self.points[rows], self.target[rows]
        look: dict[str, Any] = {
            "s": size,
            "alpha": alpha,
            "edgecolors": "white",
            "linewidths": size**0.5 / 12,
            "zorder": 2,
        }
        if self.schema.classes is None:
            ax.scatter(*points.T, color=_SHADES(self._norm(target)), **look)
            return
        # The commonest class goes underneath, or it would hide the rare ones.
        codes, counts = np.unique(target, return_counts=True)
        for code in codes[np.argsort(-counts, kind="stable")]:
            x, y = points[target == code].T
            ax.scatter(x, y, **self._styles[code], **look)

    def tints(self, predicted: Array) -> Floats:
        """The colours of predictions, pale enough to lie behind the dots."""
        if self.schema.classes is None:
            return 0.4 + 0.6 * _SHADES(self._norm(predicted))[..., :3]
        colours = np.array([to_rgb(style["color"]) for style in self._styles.values()])
        return 0.72 + 0.28 * colours[np.searchsorted(list(self._styles), predicted)]

    def add_key(self, ax: Axes, *, above: bool = False) -> None:
        """Explain the colours to the right of the picture or, to suit a narrow screen, above it."""
        if self.schema.classes is None:
            shades = ScalarMappable(self._norm, _SHADES)
            side = "top" if above else "right"
            bar = ax.figure.colorbar(
                shades, ax=ax, location=side, aspect=40, pad=0.02, format=short_numbers()
            )
            bar.set_label(plain(self.schema.target_name))
            bar.ax.spines[:].set_visible(False)
            return
        handles = [Line2D([], [], linestyle="", markersize=5.5, **style) for style in self._styles.values()]
        names = [plain(self.schema.classes[code], 20) for code in self._styles]
        look = {"frameon": False, "handletextpad": 0.1, "columnspacing": 0.7, "borderaxespad": 0}
        if above:
            columns = 62 // (max(map(len, names)) + 6)
            ax.legend(handles, names, loc="lower left", bbox_to_anchor=(0, 1.01), ncols=columns, **look)
        else:
            columns = -(-len(names) // _KEY_LINES)
            ax.legend(handles, names, loc="upper left", bbox_to_anchor=(1.01, 1), ncols=columns, **look)

    @cached_property
    def _styles(self) -> dict[int, dict[str, Any]]:
        codes = np.unique(self.target).tolist()
        # A class keeps its look from picture to picture, as long as there are looks enough for all.
        looks = codes if codes[-1] < len(COLOURS) * len(_MARKERS) else range(len(codes))
        return {
            code: {"color": COLOURS[look % len(COLOURS)], "marker": _MARKERS[look % len(_MARKERS)]}
            for code, look in zip(codes, looks, strict=True)
        }

    @cached_property
    def _norm(self) -> Normalize:
        return Normalize(*np.quantile(self.target, [0.01, 0.99]))
