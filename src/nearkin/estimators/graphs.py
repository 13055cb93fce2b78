"""Rows turned into a sparse graph of their neighbours."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from nearkin.estimators.base import Data, IndexedEstimator
from nearkin.estimators.neighbors import Graph, KNearest, NearestNeighbors, WithinRadius


@dataclass(eq=False, repr=False, kw_only=True)
class _GraphTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, IndexedEstimator):
    mode: str = "distance"

    @property
    def _n_features_out(self) -> int:
        return self.n_samples_fit_


@dataclass(eq=False, repr=False)
class KNeighborsTransformer(_GraphTransformer, KNearest):
    """Turn rows into a graph of their k nearest training rows, for a step with metric="precomputed".

    Also takes the search parameters of `NearestNeighbors`.

    Parameters
    ----------
    n_neighbors : int
        The neighbours of each row. A graph of distances has one more, as a training row finds itself.
    mode : "distance" or "connectivity"
        Whether the graph holds distances or ones.
    """

    def transform(self, X: Data) -> Graph:
        """A CSR matrix of the rows of X by the training rows."""
        return self._nearest_graph(X, int(self.n_neighbors) + (self.mode == "distance"), self.mode, X is None)

    def fit_transform(self, X: Data, y: None = None) -> Graph:
        """Fit, and give the graph of the training rows, in which each is linked to itself."""
        return self.fit(X).transform(None)


@dataclass(eq=False, repr=False)
class RadiusNeighborsTransformer(_GraphTransformer, WithinRadius):
    """Turn rows into a graph of the training rows within a radius, for a step with metric="precomputed".

    Also takes the search parameters of `NearestNeighbors`.

    Parameters
    ----------
    radius : float
        The greatest distance to a neighbour.
    mode : "distance" or "connectivity"
        Whether the graph holds distances or ones.
    """

    def transform(self, X: Data) -> Graph:
        """A CSR matrix of the rows of X by the training rows."""
        return self._radius_graph(X, self.radius, self.mode, X is None)

    def fit_transform(self, X: Data, y: None = None) -> Graph:
        """Fit, and give the graph of the training rows, in which each is linked to itself."""
        return self.fit(X).transform(None)


def kneighbors_graph(
    X: Data,
    n_neighbors: int,
    *,
    mode: str = "connectivity",
    metric: Any = "minkowski",
    p: float | None = 2,
    metric_params: dict[str, Any] | None = None,
    include_self: bool | str = False,
    n_jobs: int | None = None,
) -> Graph:
    """A CSR matrix that links each row of X, or of a fitted estimator, to its k nearest rows.

    `mode` is "connectivity" for ones or "distance" for distances. `include_self` makes each row one of its
    own k neighbours, and "auto" does so for connectivity only. See `NearestNeighbors` for the rest.
    """
    model = _fitted(X, KNearest, n_jobs, metric=metric, p=p, metric_params=metric_params)
    return model._nearest_graph(None, n_neighbors, mode, _includes_self(include_self, mode))


def radius_neighbors_graph(
    X: Data,
    radius: float,
    *,
    mode: str = "connectivity",
    metric: Any = "minkowski",
    p: float | None = 2,
    metric_params: dict[str, Any] | None = None,
    include_self: bool | str = False,
    n_jobs: int | None = None,
) -> Graph:
    """A CSR matrix that links each row of X to those within the radius. Otherwise as `kneighbors_graph`."""
    model = _fitted(X, WithinRadius, n_jobs, metric=metric, p=p, metric_params=metric_params)
    return model._radius_graph(None, radius, mode, _includes_self(include_self, mode))


def _fitted(X: Data, kind: type[IndexedEstimator], n_jobs: int | None, **metric: Any) -> Any:
    if not isinstance(X, kind):
        return NearestNeighbors(n_jobs=n_jobs, **metric).fit(X)
    for name, value in metric.items():
        if not np.array_equal(value, getattr(X, name)):
            raise ValueError(f"{name} is {value!r}, but the estimator was fitted with {getattr(X, name)!r}.")
    return X


def _includes_self(include_self: bool | str, mode: str) -> bool:
    if include_self not in (True, False, "auto"):
        raise ValueError(f"The 'include_self' parameter must be True, False or 'auto', not {include_self!r}.")
    return mode == "connectivity" if include_self == "auto" else bool(include_self)
