"""What the engines share."""

import math
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from nearkin.arrays import Array, Floats
from nearkin.kernels.folds import FOLDS, Fold
from nearkin.kernels.pool import Job
from nearkin.search.norms import Norm

Arrays = TypeVar("Arrays", bound=NamedTuple)
Result = TypeVar("Result")

_KEPT_PLACES = 2**14


def fold_for(norm: Norm) -> Fold:
    return FOLDS[norm.fold](norm.root, norm.divisor)


def new_job(k: int, ceilings: Floats) -> Job:
    return Job(ceilings, np.empty((len(ceilings), k)), np.empty((len(ceilings), k), np.int64))


def frozen(arrays: Arrays) -> Arrays:
    """Read-only, as they are when mapped from a file, so that one compiled kernel serves both."""
    for array in arrays:
        array.flags.writeable = False
    return arrays


class Spaces(Generic[Arrays]):
    """Working space, made from the sizes that a task needs. Small spaces are kept for the next call."""

    def __init__(self, make: Callable[..., Arrays]) -> None:
        self._make = make
        self._idle: list[tuple[tuple[int, ...], Arrays]] = []

    def use(self, work: Callable[[Arrays], Result], *sizes: int) -> Result:
        try:
            made_for, space = self._idle.pop()
        except IndexError:
            made_for = ()
        if made_for != sizes:
            space = self._make(*sizes)
        result = work(space)
        if math.prod(sizes) <= _KEPT_PLACES:
            self._idle.append((sizes, space))
        return result


def grouped(groups: Array) -> Array:
    """The positions, ordered by group. A plain sort of packed integers is NumPy's fastest."""
    packed = (groups.astype(np.int64) << 32) | np.arange(len(groups))
    packed.sort()
    return packed.astype(np.int32)
