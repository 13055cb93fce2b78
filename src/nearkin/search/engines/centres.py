"""Choose the screen's centres, and place rows in their cells. Any centres give the same answers."""

import numpy as np

from nearkin.arrays import Floats, empty
from nearkin.kernels.cells import CELL_LANES, MOST_CELLS, TOGETHER, Cells, Places, assign
from nearkin.kernels.folds import SLACK, Fold, Mismatches, Squares
from nearkin.kernels.points import Points, padded
from nearkin.search import threads
from nearkin.search.engines.base import frozen

_SAMPLE_PER_CELL = 16
_FEWEST_MEMBERS = 3
_SMALLEST_TASK = 2**21
_LARGEST_TASK = 2**28
"""In products of a value and a centre."""


def place(fold: Fold, cells: Cells, points: Points, n_jobs: int | None) -> tuple[Places, Floats]:
    """Where each point belongs, and the cells' margins as [home, other]."""
    count, (cell_count, columns) = len(points.raw), cells.centres.shape
    places = Places(*(empty((count,), dtype) for dtype in (np.int32, np.float64, np.float64)))
    margins = threads.PerThread(lambda: np.full((cell_count, cell_count), np.inf))

    def fill(span: slice) -> None:
        part = Places(*(array[span] for array in places))
        buffers, keys = np.zeros((TOGETHER, columns)), np.empty((TOGETHER, cell_count))
        assign(fold, cells, points.part(span), part, margins.get(), buffers, keys)

    cost = (cell_count + 16) * (columns + 8)
    threads.run(fill, threads.shares(count, _SMALLEST_TASK // cost, _LARGEST_TASK // cost, n_jobs), n_jobs)
    return places, np.ascontiguousarray(np.min(margins.all(), axis=0).T)


def cell_count(fold: Fold, points: Points) -> int:
    """Every cell costs each query a little, and pays only as far as the rows form clusters."""
    root = len(points.raw) ** 0.5
    if root < 80:
        return min(CELL_LANES, int(root))
    seeds = int(np.clip(root / 4, 32, MOST_CELLS / 2))  # Too few would make many clusters look like none.
    values = _sample(points, seeds + 224)
    middle = _means(values, _placed(fold, values[:1], values, 1))
    from_middle, from_seeds = (
        np.sort(_placed(fold, centres, values[seeds:], 1).radii) for centres in (middle, values[:seeds])
    )
    looseness = from_seeds[len(from_seeds) // 4] / (from_middle[len(from_middle) // 2] + 1e-150)
    wanted = np.interp(looseness, [0.3, 0.6, 0.9], [max(0.4 * root, 64), 0.17 * root, 0.05 * root])
    return int(np.clip(wanted, CELL_LANES, MOST_CELLS))


def _sample(points: Points, size: int) -> Floats:
    """Rows spread by the golden ratio, which keeps in step with no pattern in their order."""
    return points.part((np.arange(size) * 0.6180339887 % 1 * len(points.raw)).astype(np.int64)).values()


def _placed(fold: Fold, centres: Floats, values: Floats, n_jobs: int | None) -> Places:
    return place(fold, _cells_around(centres, values.shape[1]), Points.of(values), n_jobs)[0]


def divide(fold: Fold, points: Points, wanted: int, n_jobs: int | None) -> tuple[Cells, Places]:
    cells = _cells_around(_chosen_centres(fold, points, wanted, n_jobs), points.width)
    places, margins = place(fold, cells, points, n_jobs)
    slopes = np.full(margins.shape, 2.0)
    if isinstance(fold, Squares):  # A centre leans by its key to the other, so its margin is that key.
        keys = place(fold, cells, Points.of(cells.centres[:, : points.width]), n_jobs)[1]
        slopes *= np.sqrt(np.minimum(keys, 1e308)) * SLACK + 1e-150
    return frozen(cells._replace(margins=margins, inverse_slopes=1 / slopes)), places


def _cells_around(centres: Floats, width: int) -> Cells:
    lines = np.zeros((-(-len(centres) // CELL_LANES) * CELL_LANES, padded(width)))
    lines[:, :width], lines[: len(centres), :width] = centres[0], centres
    columns = np.ascontiguousarray(lines[:, :width].reshape(-1, CELL_LANES, width).transpose(0, 2, 1))
    return frozen(Cells(lines, columns, np.empty((0, 0)), np.empty((0, 0))))


def _chosen_centres(fold: Fold, points: Points, wanted: int, n_jobs: int | None) -> Floats:
    """A short k-means on a sample, seeded in turns from the rows that earlier seeds serve worst."""
    values, seeds = _sample(points, max(_SAMPLE_PER_CELL * wanted, 256)), np.arange(-(-wanted // 2))

    def placed(centres: Floats) -> Places:
        return _placed(fold, centres, values, n_jobs)

    places = placed(values[seeds])
    for share in (4, 16):
        worst = np.argsort(places.radii)[-len(values) // share :]
        seeds = np.append(seeds, np.sort(worst)[-(wanted // 4) or len(worst) :])
        places = placed(values[seeds])
    if isinstance(fold, Mismatches):  # A mean would match nothing.
        return values[seeds]
    return _means(values, placed(_means(values, places)))


def _means(values: Floats, places: Places) -> Floats:
    """The mean of each cell with enough members, leaving out those that are far off for that cell."""
    order, sizes = np.lexsort((places.radii, places.homes)), np.bincount(places.homes)
    homes, radii = places.homes[order], places.radii[order]
    middles = radii[(np.cumsum(sizes) - (sizes + 1) // 2)[homes]]
    kept = (radii <= 3 * middles) & (sizes[homes] >= _FEWEST_MEMBERS)
    _, starts, counts = np.unique(homes[kept], return_index=True, return_counts=True)
    return np.add.reduceat(values[order[kept]], starts) / counts[:, None]
