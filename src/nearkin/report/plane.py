"""A table of any size and width, cut down to a sample in two dimensions that a picture can show."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from nearkin.arrays import Array, Floats, Integers
from nearkin.learn.contrast import sample_rows
from nearkin.learn.embedding import Embedding
from nearkin.learn.features import Features
from nearkin.learn.voter import Neighbours, Voter
from nearkin.search.index import Index
from nearkin.workflows.dataset import Dataset
from nearkin.workflows.evaluation import Evaluation

MOST_ROWS = 1000
MOST_CLASSES = 30
DIRECTIONS = ("first principal direction", "second principal direction")

_PAIRED_COLUMNS = 4
_STRENGTH_CELLS = 1_000_000


@dataclass(frozen=True)
class Plane:
    """A model of two columns, and a sentence on what it shows and what it leaves out."""

    voter: Voter
    note: str

    @property
    def points(self) -> Floats:
        return self.voter.features.numbers

    @cached_property
    def frame(self) -> Floats:
        """The low and high end of each axis. A few far rows stay outside, so as not to squash the rest."""
        least, low, high, most = np.quantile(self.points, [0, 0.01, 0.99, 1], axis=0)
        low, high = np.maximum(least, low - (high - low) / 2), np.minimum(most, high + (high - low) / 2)
        margin = np.where(high > low, 0.06 * (high - low), 1)
        return np.column_stack([low - margin, high + margin])

    def predict(self, points: Floats, ks: list[int]) -> Array:
        """A row of predictions for each of the ascending ks."""
        placed = self.voter.embedding.apply(_as_features(points, self.voter.features.names))
        found = Neighbours(placed, *self._index.query(placed, ks[-1] + 1))
        return np.array(list(self.voter.predictions(found, ks)))

    def scores(self, ks: list[int]) -> list[float]:
        """The leave-one-out score for each of the ascending ks."""
        found = Neighbours(self._index.data, *self._index.query(k=min(ks[-1] + 1, len(self.points) - 1)))
        score = self.voter.settings.scorer
        return [score(self.voter.target, predicted) for predicted in self.voter.predictions(found, ks)]

    @cached_property
    def _index(self) -> Index:
        # A picture is small, and must not wait for a kernel to compile.
        return Index(
            self.voter.embedding.apply(self.voter.features), self.voter.settings.metric, engine="numpy"
        )


def flatten(result: Evaluation) -> Plane:
    """Two of the most telling columns, or the two principal directions: whichever predict best."""
    dataset = result.dataset
    assert dataset.target is not None
    rows, sampling = _rows_to_draw(dataset.target, dataset.classes)
    features, target = dataset.features.take(rows), dataset.target[rows]
    width, numeric = len(features.names), features.names[: features.numbers.shape[1]]
    whole = width == len(numeric) == 2
    settings = result.settings if whole else replace(result.settings, metric="euclidean")

    def plane(points: Floats, names: tuple[str, ...], scale: str, note: str) -> Plane:
        flat = _as_features(points, names)
        return Plane(Voter(flat, target, Embedding.fit(flat, scale), settings), f"{note} {sampling}".strip())

    filled = Embedding.fit(features, "none").apply(features)[:, : len(numeric)]
    if whole:
        return plane(filled, numeric, settings.scaling, "A model that weighs the table's two columns alike.")
    if width == len(numeric) == 1:
        return plane(np.pad(filled, ((0, 0), (0, 1))), (*numeric, ""), "none", "The table has one column.")
    places = {name: place for place, name in enumerate(numeric)}
    telling = [name for name in result.importance or single_column_strengths(dataset) if name in places]
    note = f"A model of two of the {width:,} columns, which leaves out the other {width - 2:,}."
    planes = [
        plane(filled[:, [places[name] for name in pair]], pair, settings.scale, note)
        for pair in combinations(sorted(telling[:_PAIRED_COLUMNS], key=numeric.index), 2)
    ]
    points, kept = principal_directions(Embedding.fit(features, settings.scale).apply(features))
    note = f"A model of two blends of the columns, which leaves out {1 - kept:.0%} of their variation."
    planes.append(plane(points, DIRECTIONS, "none", note))
    return max(planes, key=lambda plane: plane.scores([min(10, len(rows) - 1)])[0])


def principal_directions(points: Array) -> tuple[Floats, float]:
    """The points along the two directions in which they vary most, and the share of variation kept."""
    centred = points - points.mean(axis=0, dtype=np.float64)
    # Subspace iteration costs rows times columns, where a full decomposition costs that times either.
    sketch = centred @ np.random.default_rng(0).normal(size=(centred.shape[1], 8))
    for _ in range(4):
        sketch = centred @ (centred.T @ np.linalg.qr(sketch).Q)
    basis = np.linalg.qr(sketch).Q
    turn, lengths, _ = np.linalg.svd(basis.T @ centred, full_matrices=False)
    flat = np.pad(basis @ (turn * lengths), ((0, 0), (0, 1)))[:, :2]
    total = np.square(centred).sum()
    return flat, min(np.square(flat).sum() / total, 1) if total else 1


def single_column_strengths(dataset: Dataset) -> dict[str, float]:
    """The share of the target's variation that each column explains alone, beyond chance, largest first."""
    assert dataset.target is not None
    names = dataset.features.names
    rows = sample_rows(len(dataset.features), int(np.clip(_STRENGTH_CELLS // len(names), 200, 5000)))
    features, target = dataset.features.take(rows), dataset.target[rows]
    if dataset.classes is None:
        outcomes = target[:, None] - target.mean()
    else:
        outcomes = target[:, None] == _commonest(target)
        outcomes = outcomes - outcomes.mean(axis=0)
    groups = [*map(_deciles, features.numbers.T), *(features.categories.T + 1)]
    strengths = {name: _explained(codes, outcomes) for name, codes in zip(names, groups, strict=True)}
    return dict(sorted(strengths.items(), key=lambda pair: -pair[1]))


def _deciles(column: Array) -> Integers:
    ordered = np.sort(column)
    return np.searchsorted(ordered[len(ordered) * np.arange(1, 10) // 10], column, side="left")


def _explained(groups: Integers, centred: Floats) -> float:
    """The adjusted R² of predicting each row by its group's mean."""
    counts = np.bincount(groups)
    between = sum((np.bincount(groups, outcome) ** 2 / np.maximum(counts, 1)).sum() for outcome in centred.T)
    total, spare = np.square(centred).sum(), len(groups) - np.count_nonzero(counts)
    return max(0.0, 1 - (1 - between / total) * (len(groups) - 1) / spare) if total and spare else 0.0


def _commonest(codes: Integers) -> Integers:
    counts = np.bincount(codes)
    return np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), MOST_CLASSES)]


def _rows_to_draw(target: Array, classes: Array | None) -> tuple[Integers, str]:
    rows, which = np.arange(len(target)), ""
    if classes is not None and len(classes) > MOST_CLASSES:
        rows = np.flatnonzero(np.isin(target, _commonest(target)))
        which = f", from the {MOST_CLASSES} commonest of {len(classes):,} classes"
    rows = rows[sample_rows(len(rows), MOST_ROWS)]
    sampling = f"It uses {len(rows):,} of the {len(target):,} rows{which}."
    return rows, sampling if len(rows) < len(target) else ""


def _as_features(points: Floats, names: tuple[str, ...]) -> Features:
    return Features(points.astype(np.float64), np.empty((len(points), 0), np.int32), names)
