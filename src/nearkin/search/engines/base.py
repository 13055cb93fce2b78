"""What the engines share."""

from typing import NamedTuple, TypeVar

import numpy as np

from nearkin.arrays import Array, Floats
from nearkin.kernels.folds import FOLDS, Fold
from nearkin.kernels.pool import Job
from nearkin.search.norms import Norm

Arrays = TypeVar("Arrays", bound=NamedTuple)


def fold_for(norm: Norm) -> Fold:
    return FOLDS[norm.fold](norm.root, norm.divisor)


def new_job(k: int, ceilings: Floats) -> Job:
    return Job(ceilings, np.empty((len(ceilings), k)), np.empty((len(ceilings), k), np.int64))


def frozen(arrays: Arrays) -> Arrays:
    """Read-only, as they are when mapped from a file, so that one compiled kernel serves both."""
    for array in arrays:
        array.flags.writeable = False
    return arrays


def grouped(groups: Array) -> Array:
    """The positions, ordered by group. A plain sort of packed integers is NumPy's fastest."""
    packed = (groups.astype(np.int64) << 32) | np.arange(len(groups))
    packed.sort()
    return packed.astype(np.int32)
