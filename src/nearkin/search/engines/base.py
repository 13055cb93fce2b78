"""What the engines share."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

from nearkin.arrays import Array, Floats, empty
from nearkin.kernels.folds import FOLDS, Fold
from nearkin.kernels.pool import Job
from nearkin.search.norms import Norm

Arrays = TypeVar("Arrays", bound=NamedTuple)
Result = TypeVar("Result")

_KEPT_SIZE = 2**19


def fold_for(norm: Norm) -> Fold:
    return FOLDS[norm.fold](norm.root, norm.divisor)


def new_job(k: int, ceilings: Floats) -> Job:
    both = empty((2, len(ceilings), k), np.float64)  # As one block, they reach a huge page's size sooner.
    return Job(np.ascontiguousarray(ceilings, np.float64), both[0], both[1].view(np.int64))


def frozen(arrays: Arrays) -> Arrays:
    """Read-only, as they are when mapped from a file, so that one compiled kernel serves both."""
    for array in arrays:
        array.flags.writeable = False
    return arrays


def with_space(
    kernel: Callable[..., Result], arguments: tuple[Any, ...], allocate: Callable[..., Any], *sizes: int
) -> Result:
    """Call a search kernel with its working space last. Small spaces are kept for the next call."""
    idle = _idle_spaces(allocate, sizes) if math.prod(sizes) <= _KEPT_SIZE else []
    try:
        space = idle.pop()
    except IndexError:
        space = allocate(*sizes)
    result = kernel(*arguments, space)
    idle.append(space)
    return result


@lru_cache(16)
def _idle_spaces(allocate: Callable[..., Any], sizes: tuple[int, ...]) -> list[Any]:
    return []


def grouped(groups: Array) -> Array:
    """The positions, ordered by group. A plain sort of packed integers is NumPy's fastest."""
    packed = (groups.astype(np.int64) << 32) | np.arange(len(groups))
    packed.sort()
    return packed.astype(np.int32)
