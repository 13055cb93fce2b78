"""The one merge of partial results, for segments, blocks on disk and shards alike."""

from collections.abc import Sequence

import numpy as np

from nearkin.arrays import Floats, Integers
from nearkin.search.neighbours import Neighbours


def merge_nearest(parts: Sequence[tuple[Floats, Integers]], k: int) -> Neighbours:
    """Keep each query's k best by (distance, row), from (distances, rows) pairs of any widths and order."""
    distances = np.concatenate([part[0] for part in parts], axis=1)
    rows = np.concatenate([part[1] for part in parts], axis=1)
    # Complex numbers sort by real part, then imaginary; row numbers are exact in float64.
    keys = np.empty(distances.shape, np.complex128)
    keys.real, keys.imag = distances, rows
    places = keys.argsort(axis=1, kind="stable")[:, :k]
    places += np.arange(len(rows))[:, None] * rows.shape[1]
    return Neighbours(distances.take(places), rows.take(places))
