"""Cells: each row belongs to its nearest centre, and a bound rules whole cells out.

For a point p and two centres, let lean(p) = key(p, home) − key(p, other). Moving p a length of 1
changes its lean by at most a slope: twice the centres' distance under squares, where lean is linear,
and 2 under any other norm. A cell's margin is the least lean among its rows, so each of those rows is
at least (margin − lean(query)) / slope from the query.
"""

from typing import NamedTuple

from nearkin.arrays import Array, Floats
from nearkin.kernels.codes import ROW_TOP, step_for
from nearkin.kernels.compiler import inline, kernel, routine
from nearkin.kernels.folds import SLACK, Fold, fold_in_roughly, key_of_length, length_of
from nearkin.kernels.instructions import IN_USE
from nearkin.kernels.memory import load, store
from nearkin.kernels.points import Points, read_row
from nearkin.kernels.vectors import bits, filled, lowest_bit, maximum, minimum, smallest

MOST_CELLS = 512
CELL_LANES = max(IN_USE.register_bytes // 4, 8)
TOGETHER = 4
"""Points measured at once, so that each centre is read once for all of them."""


class Cells(NamedTuple):
    centres: Floats
    """A padded line for each. Copies of the first, which stay empty, make up a multiple of CELL_LANES."""
    columns: Floats
    """The same, as [group of CELL_LANES centres, column, centre]."""
    margins: Floats
    inverse_slopes: Floats
    """Both as [home, other]."""


class Places(NamedTuple):
    """For each point: its cell, its length from that centre, and the step that its codes need."""

    homes: Array
    radii: Floats
    steps: Floats


@routine
def measure_centres(fold: Fold, columns: Floats, points: Floats, keys: Floats) -> None:
    """Rough keys from TOGETHER padded points to every centre."""
    for group in range(len(columns)):
        a = b = c = d = filled(0.0, CELL_LANES)
        for column in range(columns.shape[1]):
            centres = load(columns, (group, column, 0), CELL_LANES)
            a = fold_in_roughly(fold, a, centres - points[0, column])
            b = fold_in_roughly(fold, b, centres - points[1, column])
            c = fold_in_roughly(fold, c, centres - points[2, column])
            d = fold_in_roughly(fold, d, centres - points[3, column])
        store(keys, (0, group * CELL_LANES), a)
        store(keys, (1, group * CELL_LANES), b)
        store(keys, (2, group * CELL_LANES), c)
        store(keys, (3, group * CELL_LANES), d)


@inline
def nearest_centre(keys: Floats) -> int:
    least = load(keys, 0, CELL_LANES)
    for cell in range(CELL_LANES, len(keys), CELL_LANES):
        least = minimum(load(keys, cell, CELL_LANES), least)
    key, home = smallest(least), 0
    for cell in range(len(keys) - CELL_LANES, -1, -CELL_LANES):  # To the end: an early exit is mispredicted.
        found = bits(load(keys, cell, CELL_LANES) == key)
        home = cell + lowest_bit(found | 1 << CELL_LANES) if found else home
    return home


@kernel
def assign(
    fold: Fold, cells: Cells, points: Points, places: Places, margins: Floats, buffers: Floats, keys: Floats
) -> None:
    """Place each point, and lower `margins`, here as [other, home], to take it in."""
    for start in range(0, len(points.raw), TOGETHER):
        size = min(TOGETHER, len(points.raw) - start)
        for member in range(size):
            read_row(points, start + member, buffers[member])
        measure_centres(fold, cells.columns, buffers, keys)
        for member in range(size):
            cell = nearest_centre(keys[member])
            own = keys[member, cell]
            places.homes[start + member], places.radii[start + member] = cell, length_of(fold, own)
            places.steps[start + member] = step_for(fold, buffers[member], cells.centres[cell], ROW_TOP)
            for other in range(0, keys.shape[1], CELL_LANES):
                leans = load(keys, (member, other), CELL_LANES) * (1 / SLACK) - own * SLACK
                store(margins, (cell, other), minimum(leans, load(margins, (cell, other), CELL_LANES)))


@inline
def write_floors(fold: Fold, cells: Cells, keys: Floats, home: int, floors: Floats) -> None:
    """From a query's keys to the centres: for each cell, a key that none of its rows is under."""
    for other in range(0, len(keys), CELL_LANES):
        leans = keys[home] * SLACK - load(keys, other, CELL_LANES) * (1 / SLACK)
        spare = load(cells.margins, (home, other), CELL_LANES) - leans
        lengths = spare * load(cells.inverse_slopes, (home, other), CELL_LANES)
        store(floors, other, key_of_length(fold, maximum(lengths, 0.0)))
