"""Numbers from the targets of the neighbours."""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.base import RegressorMixin

from nearkin.arrays import Array, Floats
from nearkin.estimators.base import Data
from nearkin.estimators.targets import Numbers, Targets
from nearkin.estimators.voting import KNearestVoting, RadiusVoting, Voting
from nearkin.learn import votes


@dataclass(eq=False, repr=False, kw_only=True)
class Regressor(RegressorMixin, Voting):
    """The neighbours vote on a number."""

    statistic: str | float = "mean"

    def predict(self, X: Data | None) -> Floats:
        """The statistic of each row's neighbours. X=None predicts each training row from the others."""
        poll = self._poll(X)
        targets = self._targets
        predicted = np.empty((poll.size, len(targets.outputs)))
        for queries, rows, weights in poll.ballots:
            for number, output in enumerate(targets.outputs):
                predicted[queries, number] = votes.summarise(output.column.at(rows), weights, self.statistic)
        if len(poll.outliers):
            predicted[poll.outliers] = np.nan
            message = "One or more samples have no neighbors within specified radius; predicting NaN."
            warnings.warn(message, stacklevel=2)
        return predicted[:, 0] if targets.flat else predicted

    def _first_targets(self, y: Array, sample_weights: Floats) -> Targets[Numbers]:
        return Targets((Numbers(),) * (y.size // len(y)), flat=y.ndim == 1).extended(y, sample_weights)


@dataclass(eq=False, repr=False)
class KNeighborsRegressor(Regressor, KNearestVoting):
    """Predict a number for each row from its k nearest training rows.

    Also takes the search parameters of `NearestNeighbors`.

    Parameters
    ----------
    n_neighbors, weights, temperature
        As for `KNeighborsClassifier`.
    statistic : "mean", "median" or float
        How the neighbours' weighted targets become one number. A float from 0 to 1 is a quantile.

    Examples
    --------
    >>> model = KNeighborsRegressor(3, statistic="median").fit([[0], [1], [2], [3]], [1, 2, 90, 4])
    >>> model.predict([[1.1]])
    array([2.])
    """


@dataclass(eq=False, repr=False)
class RadiusNeighborsRegressor(Regressor, RadiusVoting):
    """Predict a number for each row from the training rows within a radius, or NaN if there is none.

    Also takes the parameters of `KNeighborsRegressor`, except `n_neighbors`. Kernels fade out at the radius.

    Parameters
    ----------
    radius : float
        The greatest distance to a voter.
    """
