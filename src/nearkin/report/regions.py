"""Decision regions: what the neighbours would predict at each point of a plane."""

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes

from nearkin.arrays import Array
from nearkin.report.dots import Dots
from nearkin.report.plane import MOST_ROWS, flatten
from nearkin.report.style import COLOURS, HALO, add_note, axes_or_current, label_axes, plain
from nearkin.workflows.evaluation import Evaluation

_SIDE = 200
_MOST_NEIGHBOURS = 3_000_000
"""The grid gets coarser where its cells times k would pass this."""


def plot_regions(result: Evaluation, ax: Axes | None = None, *, k: int | None = None) -> Axes:
    """Draw the rows in two dimensions over what k neighbours predict there. The default is the best k."""
    ax = axes_or_current(ax)
    regions = Regions(result, [result.best_k if k is None else k])
    regions.draw_rows(ax)
    regions.draw_layer(ax, regions.ks[0])
    ax.set_title(f"Decision regions at k = {regions.ks[0]}")
    regions.dots.add_key(ax)
    add_note(ax, regions.plane.note)
    return ax


def telling_ks(result: Evaluation) -> list[int]:
    """A small k, the best one and a large one. Where the best is 1, a middling k comes second."""
    best, rows = result.best_k, min(len(result.dataset), MOST_ROWS)
    large = max(min(max(75, 4 * best), rows // 2), best + 1)
    return [1, best if best > 1 else round(large**0.5), large]


class Regions:
    """Predictions over a grid for several values of k, from one search."""

    def __init__(self, result: Evaluation, ks: Iterable[int]) -> None:
        self.plane = flatten(result)
        self.dots = Dots(self.plane.points, self.plane.voter.target, result.dataset.schema)
        self._classes = result.classes
        most = len(self.plane.points) - 1
        self.ks = sorted({min(k, most) for k in ks})
        self.best_k = min(result.best_k, most)
        side = min(_SIDE, round((_MOST_NEIGHBOURS / self.ks[-1]) ** 0.5))
        steps = (np.arange(side) + 0.5) / side
        self._grid = np.stack(
            np.meshgrid(*(low + steps * (high - low) for low, high in self.plane.frame)), axis=-1
        )
        layers = self.plane.predict(self._grid.reshape(-1, 2), self.ks).reshape(-1, side, side)
        self._layers = dict(zip(self.ks, layers, strict=True))

    def draw_rows(self, ax: Axes) -> None:
        plane = self.plane
        self.dots.draw(ax, size=22 if len(plane.points) < 400 else 13)
        ax.set(xlim=plane.frame[0], ylim=plane.frame[1])
        label_axes(ax, plane.voter.features.names)

    def draw_layer(self, ax: Axes, k: int) -> None:
        """Draw the predictions at one k. In an SVG file, the id of each part starts with `layer-K-`."""
        left, right, bottom, top = self.plane.frame.ravel()
        layer, extent = self._layers[k], (left, right, bottom, top)
        image = ax.imshow(
            self._paint(layer), origin="lower", aspect="auto", interpolation="none", extent=extent
        )
        image.set_gid(f"layer-{k}-image")
        if self._classes is not None and len(self._classes) > len(COLOURS):
            self._name_regions(ax, k)

    def _paint(self, layer: Array) -> Array:
        pixels = self.dots.tints(layer)
        if self._classes is not None:
            # Darker borders tell two regions apart where their colours do not.
            borders = np.diff(layer, axis=0, prepend=layer[:1]) | np.diff(layer, axis=1, prepend=layer[:, :1])
            pixels[borders != 0] *= 0.88
        return pixels

    def _name_regions(self, ax: Axes, k: int) -> None:
        """With more classes than colours, write each one's name at the heart of its region."""
        from scipy.ndimage import distance_transform_cdt

        assert self._classes is not None
        layer = self._layers[k]
        for code in np.unique(layer):
            depth = distance_transform_cdt(np.pad(layer == code, 1))[1:-1, 1:-1]
            if depth.max() >= len(layer) / 50:
                x, y = self._grid.reshape(-1, 2)[depth.argmax()]
                text = ax.text(x, y, plain(self._classes[code], 10), ha="center", va="center", weight="bold")
                text.set(gid=f"layer-{k}-{code}", path_effects=HALO)
