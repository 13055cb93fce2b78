"""The training rows' targets and weights. They only ever grow, at an amortised cost for each row."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Generic, Self, TypeVar

import numpy as np
from sklearn.utils.multiclass import type_of_target

from nearkin.arrays import Array, Floats, Integers
from nearkin.learn import votes

ClassWeight = Mapping[Any, float] | str | None


@dataclass(frozen=True)
class Column:
    """A value for each row, in a buffer with room to grow. Longer columns share the buffer."""

    buffer: Array
    length: int = 0

    @property
    def values(self) -> Array:
        return self.buffer[: self.length]

    def at(self, rows: Integers) -> Array:
        return self.buffer.take(rows)

    def extended(self, more: Array) -> "Column":
        buffer, length = self.buffer, self.length + len(more)
        if length > len(buffer):
            buffer = np.empty(length + self.length, buffer.dtype)
            buffer[: self.length] = self.values
        buffer[self.length : length] = more
        return Column(buffer, length)

    def __reduce__(self) -> tuple[Any, ...]:
        return Column, (self.values, self.length)


@dataclass(frozen=True)
class Numbers:
    """One output of a regressor."""

    column: Column = field(default_factory=lambda: Column(np.empty(0)))
    tally_width = 1

    def extended(self, y: Array, sample_weights: Floats) -> Self:
        return replace(self, column=self.column.extended(votes.checked_numbers(y, "y")))


@dataclass(frozen=True)
class Labels:
    """One output of a classifier."""

    class_weight: ClassWeight
    classes: Array
    """Every label, in ascending order."""
    column: Column = field(default_factory=lambda: Column(np.empty(0, np.int64)))
    """Each row's place in `classes`."""
    totals: Floats = field(default_factory=lambda: np.empty(0))
    """The total sample weight of each class."""

    @property
    def tally_width(self) -> int:
        return len(self.classes)

    def extended(self, y: Array, sample_weights: Floats) -> Self:
        distinct, places = _factorised(y)
        grown = self.knowing(distinct)
        codes = np.searchsorted(grown.classes, distinct).take(places)
        totals = grown.totals + np.bincount(codes, sample_weights, len(grown.classes))
        return replace(grown, column=grown.column.extended(codes), totals=totals)

    def knowing(self, distinct: Array) -> Self:
        """The same rows, renumbered if any of these distinct labels is new."""
        known = set(self.classes.tolist())
        if known.issuperset(distinct.tolist()):
            return self
        if not is_text(distinct) and type_of_target(distinct, "y", raise_unknown=True) == "continuous":
            raise ValueError("Unknown label type: continuous. A classifier needs classes; try a regressor.")
        if known and is_text(distinct) != is_text(self.classes):
            raise ValueError(f"The labels mix text and numbers, as in {distinct[0]!r}, {self.classes[0]!r}.")
        classes = np.union1d(self.classes, distinct)
        places, totals = np.searchsorted(classes, self.classes), np.zeros(len(classes))
        totals[places] = self.totals
        column = Column(places[self.column.values], self.column.length)
        return replace(self, classes=classes, column=column, totals=totals)

    def heaviest(self) -> Any:
        """The class that would win if every row voted. Balancing would only make that a tie."""
        named = isinstance(self.class_weight, Mapping)
        return self.classes[(self.totals * self._named_weights() if named else self.totals).argmax()]

    def _named_weights(self) -> list[float]:
        assert isinstance(self.class_weight, Mapping)
        return [self.class_weight.get(label, 1) for label in self.classes.tolist()]

    def reweighted(
        self, tallies: Floats, left_out: slice | Integers | None, sample_weights: Column
    ) -> Floats:
        """Tallies under the class weights, in which a query that is a `left_out` row has no part."""
        if self.class_weight is None:
            return tallies
        if isinstance(self.class_weight, Mapping):
            return tallies * self._named_weights()
        totals = np.tile(self.totals, (len(tallies), 1))
        if left_out is not None:
            totals[np.arange(len(tallies)), self.column.values[left_out]] -= sample_weights.values[left_out]
        return np.divide(tallies, totals, out=np.zeros(tallies.shape), where=totals > 0)


Output = TypeVar("Output", Numbers, Labels)


@dataclass(frozen=True)
class Targets(Generic[Output]):
    """Every output of every training row."""

    outputs: tuple[Output, ...]
    flat: bool
    """Whether predictions are a vector, and not a column for each output."""
    sample_weights: Column = field(default_factory=lambda: Column(np.empty(0)))
    weightless: int = 0
    """How many rows have sample weight zero."""
    weighted: bool = False
    """Whether any sample weight differs from one."""

    @cached_property
    def tally_width(self) -> int:
        return max(output.tally_width for output in self.outputs)

    def extended(self, y: Array, sample_weights: Floats) -> Self:
        columns = y.reshape(len(y), -1).T
        if len(columns) != len(self.outputs):
            raise ValueError(f"y has {len(columns)} outputs, but the estimator has {len(self.outputs)}.")
        outputs = zip(self.outputs, columns, strict=True)
        return replace(
            self,
            outputs=tuple(output.extended(column, sample_weights) for output, column in outputs),
            sample_weights=self.sample_weights.extended(sample_weights),
            weightless=self.weightless + int(np.count_nonzero(sample_weights == 0)),
            weighted=self.weighted or bool((sample_weights != 1).any()),
        )


def _factorised(labels: Array) -> tuple[Array, Integers]:
    """The distinct labels in ascending order, and each label's place among them."""
    if labels.dtype.kind in "iu" and labels.min() >= 0 and labels.max() < len(labels):
        # Counting takes a tenth of the time, which on narrow rows is a third of a fit and predict.
        numbers = labels.astype(np.intp, copy=False)
        present = np.bincount(numbers) > 0
        return np.flatnonzero(present).astype(labels.dtype), (present.cumsum() - 1).take(numbers)
    distinct = votes.distinct(labels)
    return distinct, np.searchsorted(distinct, labels)


def is_text(labels: Array) -> bool:
    return isinstance(labels[0], str | bytes)
