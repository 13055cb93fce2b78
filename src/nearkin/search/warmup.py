"""When a process moves from NumPy to the kernels, which take a moment to load and seconds to compile."""

import sys
from collections import defaultdict
from functools import cache

from nearkin.kernels.cache import has_kernels_for

_TO_LOAD_NUMBA = 0.25
_TO_LOAD_KERNELS = 0.01
_TO_COMPILE = 2.0
"""Seconds that NumPy may spend on small jobs before each of these becomes worth its cost."""
_LONG_JOB = 0.25
"""A job that would take NumPy this long is seldom the last, so it goes to the kernels at once."""

_spent: defaultdict[str, float] = defaultdict(float)
_was_compiled = cache(has_kernels_for)


def numpy_seconds(queries: int, rows: int, width: int) -> float:
    """A rough estimate: a cost for each pair and column, for reading the rows, and for each call."""
    return (queries + 8) * rows * (width + 3) * 1e-9 + (width + 10) * 5e-6


def kernels_pay(engine: str, family: str, seconds: float) -> bool:
    """Count a job that would take NumPy this long, and say whether to give it to this family of kernels."""
    if engine != "auto":
        return engine != "numpy"
    _spent[family] += seconds + _TO_COMPILE * (seconds > _LONG_JOB)
    if _spent[family] > _TO_COMPILE:
        return True
    to_load = _TO_LOAD_KERNELS if "numba" in sys.modules else _TO_LOAD_NUMBA
    return _spent[family] > to_load and _was_compiled(family)
