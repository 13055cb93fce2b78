"""A table's input columns as arrays, before anything has been learned from them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nearkin.arrays import Array


@dataclass(frozen=True)
class Features:
    """Parsed columns, with no scaling or filling, so that any subset of rows can be held back safely."""

    numbers: Array
    """One column for each number, boolean or date, with NaN where missing. Any real dtype."""
    categories: Array
    """One int32 column of level codes for each category, with -1 where missing or unseen."""
    names: tuple[str, ...]
    """The names of the number columns, then those of the category columns."""

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def columns(self) -> list[Array]:
        """Every column, in the order of `names`."""
        return [*self.numbers.T, *self.categories.T]

    def followed_by(self, others: "Features") -> Self:
        numbers, categories = [self.numbers, others.numbers], [self.categories, others.categories]
        return replace(self, numbers=np.vstack(numbers), categories=np.vstack(categories))

    def take(self, rows: Array | slice) -> Self:
        return replace(self, numbers=self.numbers[rows], categories=self.categories[rows])
