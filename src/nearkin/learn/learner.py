"""Everything that is learned from training rows, and the predictions that follow from it."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, fields
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from nearkin.arrays import Array, Flags, Floats
from nearkin.learn.calibration import Calibration
from nearkin.learn.embedding import Embedding
from nearkin.learn.features import Features
from nearkin.learn.learned import LearnedEmbedding, ranked
from nearkin.learn.settings import Settings
from nearkin.learn.tuning import tune
from nearkin.learn.voter import Poll, Voter
from nearkin.search.index import Index


@dataclass(frozen=True)
class Prediction(Poll):
    """A poll of new rows."""

    far: Flags
    """Whether each row lies so far outside the training rows that its prediction is a guess."""


class Learner:
    """A fitted model over parsed columns."""

    def __init__(self, voter: Voter, k: int, calibrate: Callable[[], Calibration]) -> None:
        self.voter, self.k, self._calibrate = voter, k, calibrate
        self.features, self.target = voter.features, voter.target
        self.embedding, self.settings = voter.embedding, voter.settings

    @classmethod
    def fit(cls, features: Features, target: Array, settings: Settings, groups: Array | None = None) -> Self:
        """Learn from rows and their class codes or numbers. One k with equal weights needs no search."""
        if settings.ks and settings.ks[-1] > len(target):
            raise ValueError(f"k is {settings.ks[-1]:,}, but there are only {len(target):,} training rows.")
        tuning = tune(Voter.textbook(features, target, settings), groups)
        return cls(tuning.voter, tuning.k, partial(Calibration.measure, tuning.trials, tuning.k))

    @property
    def index(self) -> Index:
        return self.voter.index

    @property
    def importance(self) -> dict[str, float] | None:
        """Each column's share of the learned weights, largest first, or None where all count alike."""
        if not isinstance(self.embedding, LearnedEmbedding):
            return None
        return ranked(self.features.names, self.embedding.importance)

    @cached_property
    def calibration(self) -> Calibration:
        return self._calibrate()

    def predict(self, features: Features) -> Prediction:
        """Predict these rows. Memory grows with rows times k, so give many rows in `blocks`."""
        poll = self.voter.poll(self.voter.search(features, self.k), self.k)
        far = (poll.distances[:, 0] > self.calibration.reach) | self._out_of_range(features)
        return Prediction(**vars(poll), far=far)

    def blocks(self, count: int) -> list[slice]:
        """Slices that cut `count` rows small enough to predict at once."""
        return self.voter.blocks(count, self.k)

    def ranges(self, prediction: Prediction, confidence: float) -> tuple[Floats, Floats]:
        """Lower and upper bounds that hold the true number for this fraction of rows."""
        return self.calibration.ranges(prediction, self.target, confidence)

    def sets(self, prediction: Prediction, confidence: float) -> Flags:
        """For each row, the classes among which the true one is for at least this fraction of rows."""
        assert prediction.probabilities is not None
        return self.calibration.sets(prediction.probabilities, confidence)

    def _out_of_range(self, features: Features) -> Flags:
        """Catches a change of units, which a column's small weight could hide from the distance."""
        low, high = self._bounds
        return np.logical_or.reduce((features.numbers < low) | (features.numbers > high), axis=1)

    @cached_property
    def _bounds(self) -> tuple[Floats, Floats]:
        numbers = self.features.numbers
        low, high = (ends.reduce(numbers).astype(np.float64) for ends in (np.fmin, np.fmax))
        # Unscaled columns share a unit, so a narrow one says little by itself.
        spans = high - low if self.settings.scale != "none" else np.fmax.reduce(high - low, initial=0)
        margins = np.where(spans > 0, spans * (0.5 + 5 / len(numbers)), np.inf)
        return low - margins, high + margins

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """Plain values and arrays from which `from_state` rebuilds this learner."""
        metadata = {"settings": asdict(self.settings), "k": self.k, "names": self.features.names}
        arrays = {"numbers": self.features.numbers, "categories": self.features.categories}
        arrays |= {"target": self.target} | _arrays("embedding", self.embedding)
        return metadata, arrays | _arrays("calibration", self.calibration)

    def __reduce__(self) -> tuple[Any, ...]:
        """Only what a saved model holds travels to another process, which builds its own index."""
        return self.from_state, self.state()

    @classmethod
    def from_state(cls, metadata: Mapping[str, Any], arrays: Mapping[str, Array]) -> Self:
        features = Features(arrays["numbers"], arrays["categories"], tuple(metadata["names"]))
        parts = _named("embedding", arrays)
        embedding = LearnedEmbedding(**parts) if "tables" in parts else Embedding(**parts)
        voter = Voter(features, arrays["target"], embedding, Settings(**metadata["settings"]))
        return cls(voter, metadata["k"], partial(Calibration, **_named("calibration", arrays)))


def _arrays(prefix: str, part: Any) -> dict[str, Array]:
    """A dataclass's arrays by name. Those in a list are numbered: `embedding.tables.0`."""
    arrays: dict[str, Array] = {}
    for field in fields(part):
        name, value = f"{prefix}.{field.name}", getattr(part, field.name)
        arrays |= (
            {f"{name}.{i}": item for i, item in enumerate(value)}
            if isinstance(value, list)
            else {name: value}
        )
    return arrays


def _named(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Any]:
    """The fields that `_arrays` took apart."""
    values: dict[str, Any] = {}
    for name, array in arrays.items():
        match name.split("."):
            case [owner, field] if owner == prefix:
                values[field] = array
            case [owner, field, _] if owner == prefix:
                items = values.setdefault(field, [])
                items.append(arrays[f"{owner}.{field}.{len(items)}"])
    return values
