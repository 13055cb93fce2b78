"""Many arrays of different lengths, stored end to end."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np

from nearkin.arrays import Array, Integers


class Ragged(Sequence[Array]):
    """A sequence of arrays: item i is `values[offsets[i]:offsets[i + 1]]`."""

    def __init__(self, values: Array, offsets: Integers) -> None:
        self.values = values
        self.offsets = offsets

    @classmethod
    def from_lengths(cls, values: Array, lengths: Integers) -> Self:
        return cls(values, np.concatenate([[0], np.cumsum(lengths)]))

    @property
    def lengths(self) -> Integers:
        return np.diff(self.offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, item: Any) -> Any:
        chosen = range(len(self))[item]
        if isinstance(chosen, range):
            return [self[position] for position in chosen]
        return self.values[self.offsets[chosen] : self.offsets[chosen + 1]]

    def __iter__(self) -> Iterator[Array]:
        return (self.values[start:end] for start, end in pairwise(self.offsets.tolist()))

    def __repr__(self) -> str:
        return f"<Ragged: {len(self)} arrays, {len(self.values)} values>"
