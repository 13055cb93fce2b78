"""The vote at every k from one search: the k nearest are a prefix of the k + 1 nearest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Array, Floats, Integers
from nearkin.learn import votes


@dataclass(frozen=True)
class Sweep:
    """One search's neighbours, with a row for each query, ready to vote at any k that they reach."""

    distances: Floats
    targets: Array
    """Each neighbour's class code or number."""
    weighting: votes.Weighting
    factors: Floats | None = None
    """Each neighbour's own sample and class weight."""
    temperature: float = votes.TEMPERATURE

    def weights(self, k: int) -> Floats:
        weights = votes.weigh(self.distances, k, self.weighting, self.temperature)
        return weights if self.factors is None else weights * self.factors[:, :k]

    def tallies(self, ks: Sequence[int], n_classes: int) -> Iterator[Floats]:
        """Each class's total weight for each of the ascending ks. The next step overwrites the last."""
        if self.weighting not in votes.CUMULATIVE:
            yield from (votes.tally(self.targets[:, :k], self.weights(k), n_classes) for k in ks)
            return
        totals = np.zeros((len(self.targets), n_classes))
        cells = self.targets + np.arange(0, totals.size, n_classes)[:, None]
        weights = self.weights(ks[-1])
        for counted, k in zip([0, *ks], ks, strict=False):
            np.add.at(totals.reshape(-1), cells[:, counted:k].ravel(), weights[:, counted:k].ravel())
            yield totals

    def winners(self, ks: Sequence[int], n_classes: int, ties: str) -> Iterator[Integers]:
        """The predicted classes for each of the ascending ks."""
        for k, totals in zip(ks, self.tallies(ks, n_classes), strict=True):
            yield votes.winners(totals, self.targets[:, :k], ties)

    def means(self, ks: Sequence[int]) -> Iterator[Floats]:
        """The predicted numbers for each of the ascending ks."""
        if self.weighting not in votes.CUMULATIVE:
            yield from (votes.mean(self.targets[:, :k], self.weights(k)) for k in ks)
            return
        weights = self.weights(ks[-1])
        sums = np.cumsum(weights * self.targets[:, : ks[-1]], axis=1)
        totals = np.cumsum(weights, axis=1)
        yield from (sums[:, k - 1] / votes.nonzero(totals[:, k - 1]) for k in ks)
