"""The two kinds of neighbourhood, the k nearest rows and all rows within a radius."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn import get_config

from nearkin.arrays import Array, Floats, Integers
from nearkin.estimators import parameters
from nearkin.estimators.base import Data, IndexedEstimator
from nearkin.estimators.trees import as_objects
from nearkin.search.ragged import Ragged

Graph: TypeAlias = sparse.csr_matrix | sparse.csr_array


@dataclass(eq=False, repr=False)
class KNearest(IndexedEstimator):
    """An estimator whose neighbourhoods are the k nearest rows."""

    n_neighbors: int = 5

    @property
    def _k(self) -> int:
        return self.n_neighbors

    def kneighbors(
        self, X: Data | None = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[Floats, Integers] | Integers:
        """The distances and row numbers of the nearest training rows, ordered by distance and then row.

        With no X the queries are the training rows, each left out of its own neighbours.
        """
        distances, rows = self._nearest(X, n_neighbors)
        return (distances, rows) if return_distance else rows

    def kneighbors_graph(
        self, X: Data | None = None, n_neighbors: int | None = None, mode: str = "connectivity"
    ) -> Graph:
        """`kneighbors` as a CSR matrix of queries by training rows, holding ones or, by `mode`, distances."""
        return self._nearest_graph(X, n_neighbors, mode)

    def _nearest(self, X: Data | None, k: int | None, include_self: bool = False) -> tuple[Floats, Integers]:
        queries = self._queries(X)
        return self._index.query(queries, self._k if k is None else k, include_self=include_self)

    def _nearest_graph(self, X: Data | None, k: int | None, mode: str, include_self: bool = False) -> Graph:
        parameters.check(mode=mode)
        distances, rows = self._nearest(X, k, include_self)
        offsets = np.arange(0, rows.size + 1, rows.shape[1])
        return _graph(distances.ravel(), Ragged(rows.ravel(), offsets), self.n_samples_fit_, mode)


@dataclass(eq=False, repr=False)
class WithinRadius(IndexedEstimator):
    """An estimator whose neighbourhoods are all the rows within a radius."""

    radius: float = 1.0

    def radius_neighbors(
        self,
        X: Data | None = None,
        radius: ArrayLike | None = None,
        return_distance: bool = True,
        sort_results: bool = False,
    ) -> tuple[Array, Array] | Array:
        """The distances and row numbers of the training rows at or within the radius, as arrays of arrays.

        They are ordered by distance and then row, whatever `sort_results` says. With no X the queries are
        the training rows, each left out of its own neighbours.
        """
        distances, rows = self._within(X, radius)
        return (as_objects(distances), as_objects(rows)) if return_distance else as_objects(rows)

    def radius_neighbors_graph(
        self,
        X: Data | None = None,
        radius: ArrayLike | None = None,
        mode: str = "connectivity",
        sort_results: bool = False,
    ) -> Graph:
        """`radius_neighbors` as a CSR matrix of queries by training rows, holding ones or distances."""
        return self._radius_graph(X, radius, mode)

    def _within(self, X: Data | None, radius: Data, include_self: bool = False) -> tuple[Ragged, Ragged]:
        queries = self._queries(X)
        radius = self.radius if radius is None else radius
        return self._index.query_radius(queries, radius, include_self=include_self)

    def _radius_graph(self, X: Data | None, radius: Data, mode: str, include_self: bool = False) -> Graph:
        parameters.check(mode=mode)
        distances, rows = self._within(X, radius, include_self)
        return _graph(distances.values, rows, self.n_samples_fit_, mode)


def _graph(distances: Floats, rows: Ragged, width: int, mode: str) -> Graph:
    kind = sparse.csr_array if get_config().get("sparse_interface") == "sparray" else sparse.csr_matrix
    values = distances if mode == "distance" else np.ones(len(distances))
    return kind((values, rows.values, rows.offsets), shape=(len(rows), width))


@dataclass(eq=False, repr=False)
class NearestNeighbors(WithinRadius, KNearest):
    """Find the k nearest rows, or all rows within a radius.

    Every estimator takes the search parameters here, from `algorithm` on.

    Parameters
    ----------
    n_neighbors : int
        The default k for `kneighbors`.
    radius : float
        The default radius for `radius_neighbors`.
    algorithm, leaf_size
        Accepted and ignored. The index picks its own engine, and no engine changes a result.
    metric : str or callable
        Any metric that `Index` takes. With "precomputed", X holds distances to the training rows.
    p : float
        The power of the Minkowski metric: 1 is Manhattan and 2 is Euclidean.
    metric_params : dict
        The metric's own parameters, such as `w`, `V` or `VI`.
    n_jobs : int
        The most threads to use. -1 means every core, and so does None unless OMP_NUM_THREADS is set.

    Attributes
    ----------
    effective_metric_, effective_metric_params_
        The metric in use and its parameters.
    n_samples_fit_, n_features_in_ : int
        The number of training rows and columns.
    feature_names_in_ : array of str
        The column names, if X had them.

    Examples
    --------
    >>> model = NearestNeighbors(n_neighbors=2).fit([[0], [1], [3]])
    >>> model.kneighbors([[2.5]])
    (array([[0.5, 1.5]]), array([[2, 1]]))
    """
