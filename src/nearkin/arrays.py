"""Names for the kinds of array that pass between layers."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

NOBODY = np.iinfo(np.int64).max
"""The row number in an empty place among neighbours. Its distance is infinite, so that it sorts last."""


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """An empty array that starts on a cache line, so that no vector straddles two."""
    raw = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + 64, np.uint8)
    return np.ndarray(shape, dtype, raw.data, -raw.__array_interface__["data"][0] % 64)
