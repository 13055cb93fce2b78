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
_HUGE_PAGE = 2**21


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """An empty array that starts on a cache line or, if it is large, that fills whole huge pages.

    No vector then straddles two lines, and the first touch of the memory is several times quicker.
    """
    size = math.prod(shape) * np.dtype(dtype).itemsize
    boundary = _HUGE_PAGE if size >= _HUGE_PAGE // 2 else 64
    raw = np.empty(size + -size % boundary + boundary, np.uint8)
    return np.ndarray(shape, dtype, raw.data, -raw.__array_interface__["data"][0] % boundary)


def empty(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """`aligned` for a large array, without its fixed cost for a small one."""
    return aligned(shape, dtype) if math.prod(shape) >= _HUGE_PAGE // 16 else np.empty(shape, dtype)
