"""One row among those around it, with a line to each of its neighbours."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Circle

from nearkin.arrays import Floats, Integers
from nearkin.learn.embedding import Embedding
from nearkin.report.dots import Dots
from nearkin.report.plane import principal_directions
from nearkin.report.style import BLUE, HALO, INK, MUTED, add_note, axes_or_current, label_axes, plain
from nearkin.tables.display import number, shortened
from nearkin.workflows.explain import Explanation
from nearkin.workflows.neighbourhood import Neighbourhood
from nearkin.workflows.result import written

_BYSTANDERS = 60
_MOST_NAMES = 10


def plot_neighbours(result: Neighbourhood, ax: Axes | None = None) -> Axes:
    """Draw a result of `Model.explain` or `similar`. A thicker line is a larger share of the vote."""
    ax = axes_or_current(ax)
    k, features = len(result.rows), result.space.features
    rows, distances = _surroundings(result)
    note = f"The nearest {len(rows):,} of {len(features):,} rows. " if len(rows) < len(features) - 1 else ""
    if len(features.names) == features.numbers.shape[1] == 2:
        fill = Embedding.fit(features, "none").apply
        centre, points = fill(result.query_features)[0], fill(features.take(rows))
        label_axes(ax, features.names)
    else:
        centre, points = np.zeros(2), _bearings(result, rows) * distances[:, None]
        ax.add_patch(Circle((0, 0), distances[k - 1], fill=False, edgecolor=MUTED, linestyle=":"))
        ax.set_aspect("equal", "datalim")
        ax.set(xlabel="distance", yticks=[])
        ax.xaxis.set_major_formatter(lambda value, _: number(abs(value)))
        ax.spines[["left", "top", "right"]].set_visible(False)
        note += (
            "Each is drawn at its true distance from the star, over all the columns. Directions "
            "are only a rough guide, so the gaps between the other rows mean little."
        )
    _draw_lines(ax, result, centre, points[:k])
    key = _number_neighbours(ax, result, centre, points[:k]) if k <= _MOST_NAMES else ""
    add_note(ax, key, note)
    _draw_rows(ax, result, rows, points)
    ax.scatter(centre[0], centre[1], s=220, marker="*", color=INK, edgecolors="white", zorder=3)
    ax.set_title(plain(result.title, 70))
    return ax


def _surroundings(result: Neighbourhood) -> tuple[Integers, Floats]:
    """The neighbours, then some rows beyond them."""
    count = min(len(result.rows) + _BYSTANDERS, len(result.table))
    [distances], [rows] = result.space.nearest(result.query_features, count)
    beyond = (distances >= result.distances[-1]) & ~np.isin(rows, result.rows)
    return np.append(result.rows, rows[beyond]), np.append(result.distances, distances[beyond])


def _bearings(result: Neighbourhood, rows: Integers) -> Floats:
    """A unit vector for each row. Rows that lie the same way from the query come side by side."""
    space, k = result.space, len(result.rows)
    points = np.vstack([space.embedding.apply(result.query_features), space.index.data[rows]])
    flat, _ = principal_directions(points)
    order = np.argsort(np.arctan2(*(flat[1:] - flat[0]).T), kind="stable")
    # The neighbours share half of the circle, so that their lines and names stay apart.
    room = np.where(order < k, 1 / k, 1 / _BYSTANDERS)
    angles = (2 * np.pi * (np.cumsum(room) - room / 2) / room.sum())[np.argsort(order)]
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _draw_lines(ax: Axes, result: Neighbourhood, centre: Floats, ends: Floats) -> None:
    shares = np.abs(result.shares) if isinstance(result, Explanation) else np.ones(len(ends))
    widths = 0.3 + np.minimum(10 * shares / shares.sum(), 2.5)
    lines = [(centre, end) for end in ends]
    ax.add_collection(LineCollection(lines, linewidths=widths, colors=MUTED, alpha=0.6, zorder=1))


def _number_neighbours(ax: Axes, result: Neighbourhood, centre: Floats, ends: Floats) -> str:
    """Write each neighbour's rank beside it, since names would collide, and return the key to the ranks."""
    for end in np.unique(ends, axis=0):
        ranks = ", ".join(map(str, np.flatnonzero((ends == end).all(axis=1)) + 1))
        offset = (0, 10 if end[1] >= centre[1] else -11)
        ax.annotate(
            ranks, end, offset, textcoords="offset points", ha="center", va="center", path_effects=HALO
        )
    ax.margins(0.08)
    names = (
        shortened(cells.get(result.schema.identifier or "") or result.neighbours.place(place), 28)
        for place, cells in enumerate(written(result.neighbours))
    )
    # A line may break only between names.
    return " ".join(
        f"{rank}: {name}  ".replace(" ", "\N{NO-BREAK SPACE}") for rank, name in enumerate(names, 1)
    )


def _draw_rows(ax: Axes, result: Neighbourhood, rows: Integers, points: Floats) -> None:
    k = len(result.rows)
    if result.target is None:
        x, y = points.T
        ax.scatter(x[k:], y[k:], s=22, color=MUTED, alpha=0.4, linewidths=0)
        ax.scatter(x[:k], y[:k], s=55, color=BLUE, edgecolors="white", zorder=2)
        return
    dots = Dots(points, result.target[rows], result.schema)
    dots.draw(ax, slice(k, None), alpha=0.55)
    dots.draw(ax, slice(k), size=55)
    dots.add_key(ax)
