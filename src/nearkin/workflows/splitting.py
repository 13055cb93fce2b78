"""From the options that say how to hold rows back to the splits themselves."""

from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np

from nearkin.arrays import Array, Integers
from nearkin.learn import folds
from nearkin.learn.folds import Split
from nearkin.learn.validation import Design
from nearkin.tables.options import Name
from nearkin.tables.read import Source
from nearkin.tables.text import quote
from nearkin.workflows.dataset import Dataset

USUAL_FOLDS = 5
MOST_SPLITS = 1000

_FEWEST_SCORED = 5
"""Folds with fewer rows than this are scored as one, since R² or a recall means nothing on so few."""

_PERIODS = 48
"""Choices are made on whole stretches of time, as rows that are close in time vouch for each other."""

_CLASHES = {
    "test": ("test_size", "folds", "fold_column", "repeats", "group", "time"),
    "fold_column": ("test_size", "folds", "repeats", "group", "time"),
    "test_size": ("folds",),
    "time": ("group", "repeats"),
}


@dataclass(frozen=True)
class Splitting:
    """How to hold rows back. The names are those of the command line's options."""

    test: Source = None
    test_size: float | None = None
    folds: int | str | None = None
    fold_column: Name | None = None
    repeats: int | None = None
    group: Name | None = None
    time: Name | None = None
    drop_copies: bool = False

    def __post_init__(self) -> None:
        for name, others in _CLASHES.items():
            if getattr(self, name) is not None:
                self._refuse(f"--{name.replace('_', '-')}", others)
        if self.leaves_one_out:
            self._refuse("--folds loo", ("repeats", "time"))
            if self.group is not None and self.drop_copies:
                raise ValueError("--folds loo takes --group or --drop-copies, but not both.")
        elif self.folds is not None and not (str(self.folds).isdecimal() and int(self.folds) >= 2):
            raise ValueError(f"--folds takes a whole number from 2 up, or loo, not {self.folds!r}.")
        elif self.repeats is not None and not (isinstance(self.repeats, Integral) and self.repeats >= 1):
            raise ValueError(f"--repeats takes a whole number from 1 up, not {self.repeats!r}.")
        else:
            _check_splits(self._count * (self.repeats or 1))

    @property
    def leaves_one_out(self) -> bool:
        return str(self.folds).lower() == "loo"

    @property
    def columns(self) -> list[Name]:
        """The columns that decide the splits, and so are no inputs."""
        return [name for name in (self.fold_column, self.group, self.time) if name is not None]

    def test_rows(self, dataset: Dataset) -> Dataset | None:
        """The rows of the test file, or of a ready split unless the user asked for another."""
        if self.test is not None:
            return dataset.read_test(self.test)
        return dataset.test if self == Splitting(drop_copies=self.drop_copies) else None

    def design(self, dataset: Dataset, copies: Integers, seed: int) -> tuple[Design, str]:
        """The splits, and their name in words.

        `copies` has a code for each row, which only its copies share. It goes on past the dataset's rows
        if there are test rows.
        """
        if len(copies) > len(dataset):
            split = Split(np.arange(len(dataset)), np.arange(len(dataset), len(copies)))
            design, method = Design([split]), f"{len(split.test):,} separate test rows"
        else:
            design, method = self._within(dataset, np.random.default_rng(seed))
        if not self.drop_copies:
            return design, method
        splits = [folds.without_copies(split, copies) for split in design.splits]
        groups = copies if design.groups is None else design.groups
        return replace(design, splits=splits, groups=groups), f"{method}, with copies left out of training"

    def _within(self, dataset: Dataset, random: np.random.Generator) -> tuple[Design, str]:
        assert dataset.target is not None
        if self.fold_column is not None:
            return _by_column(dataset, self.fold_column)
        if self.time is not None:
            return self._in_time(dataset.numbers(self.time), quote(dataset.table.find(self.time)))
        groups = None if self.group is None else dataset.codes(self.group)
        whole = "" if self.group is None else f", keeping each {quote(dataset.table.find(self.group))} whole"
        if self.leaves_one_out:
            units = len(dataset) if groups is None else len(np.unique(groups))
            splits = _folds(dataset.target, groups, max(min(USUAL_FOLDS, units), 2), random)
            method = f"each {'row' if groups is None else 'group'} left out in turn{whole}"
            return Design(splits, groups, leave_one_out=True, pooled=True), method
        draws = [self._draw(dataset.target, groups, random) for _ in range(self.repeats or 1)]
        if self.test_size is not None:
            method = f"{len(draws[0][0].test):,} rows held back at random"
        else:
            method = f"{self._count:,} {'stratified ' if groups is None else ''}folds"
        repeated = f", drawn {len(draws):,} times" if len(draws) > 1 else ""
        return _design([split for draw in draws for split in draw], groups), method + whole + repeated

    def _draw(self, target: Array, groups: Integers | None, random: np.random.Generator) -> list[Split]:
        if self.test_size is None:
            return _folds(target, groups, self._count, random)
        if groups is None:
            return [folds.stratified_fraction(target, self.test_size, random)]
        return [folds.last_fraction(random.permutation(groups.max() + 1)[groups], self.test_size)]

    def _in_time(self, times: Array, name: str) -> tuple[Design, str]:
        if self.test_size is None:
            splits = folds.time_ordered(times, self._count)
            method = f"{self._count:,} periods of {name}, each predicted from those before it"
        else:
            splits = [folds.last_fraction(times, self.test_size)]
            method = f"the last {len(splits[0].test):,} rows by {name}"
        return _design(splits, folds.periods(times, min(_PERIODS, len(np.unique(times))))), method

    @property
    def _count(self) -> int:
        return 1 if self.test_size is not None else int(self.folds or USUAL_FOLDS)

    def _refuse(self, option: str, others: tuple[str, ...]) -> None:
        for other in others:
            if getattr(self, other) is not None:
                raise ValueError(f"{option} cannot be combined with --{other.replace('_', '-')}.")


def _folds(target: Array, groups: Integers | None, count: int, random: np.random.Generator) -> list[Split]:
    return folds.stratified(target, count, random) if groups is None else folds.grouped(groups, count, random)


def _by_column(dataset: Dataset, column: Name) -> tuple[Design, str]:
    labels, name = dataset.codes(column), quote(dataset.table.find(column))
    if (count := len(np.unique(labels))) < 2:
        raise ValueError(f"The fold column {name} has only one value, which leaves no rows to train on.")
    _check_splits(count)
    return _design(folds.from_labels(labels), None), f"the {count:,} folds of {name}"


def _design(splits: list[Split], groups: Integers | None) -> Design:
    return Design(splits, groups, pooled=min(len(split.test) for split in splits) < _FEWEST_SCORED)


def _check_splits(count: int) -> None:
    if count > MOST_SPLITS:
        raise ValueError(
            f"That makes {count:,} splits, and the most is {MOST_SPLITS:,}. "
            "To leave out one row at a time, use --folds loo."
        )
