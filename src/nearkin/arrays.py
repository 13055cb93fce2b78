"""Names for the kinds of array that pass between layers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

NOBODY = np.iinfo(np.int64).max
"""The row number in an empty place among neighbours. Its distance is infinite, so that it sorts last."""
