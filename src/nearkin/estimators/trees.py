"""scikit-learn's two trees, as fronts on `Index`."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from nearkin.arrays import Array
from nearkin.estimators import parameters
from nearkin.search import metrics
from nearkin.search.index import Index
from nearkin.search.ragged import Ragged


class KDTree:
    """Exact search with the interface of scikit-learn's `KDTree`, for any metric that `Index` takes.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        The rows to search, which are copied.
    leaf_size : int
        Accepted and ignored.
    metric : str or callable
        The metric, with its own parameters such as `p` as further keywords.
    """

    valid_metrics: ClassVar[list[str]] = [name for name in metrics.NAMES if name != "precomputed"]

    def __init__(self, X: ArrayLike, leaf_size: int = 40, metric: Any = "minkowski", **kwargs: Any) -> None:
        parameters.check(leaf_size=leaf_size)
        metric, keywords = parameters.effective_metric(metric, None, kwargs)
        self._index = Index(X, metric, **keywords)

    @property
    def data(self) -> Array:
        """The indexed rows."""
        return self._index.data

    def query(
        self,
        X: ArrayLike,
        k: int = 1,
        return_distance: bool = True,
        dualtree: bool = False,
        breadth_first: bool = False,
        sort_results: bool = True,
    ) -> tuple[Array, Array] | Array:
        """The distances and row numbers of the k nearest rows, or the row numbers alone.

        Results are always sorted, and the last three parameters change nothing.
        """
        queries, shape = _flattened(X)
        distances, rows = (found.reshape(*shape, k) for found in self._index.query(queries, k))
        return (distances, rows) if return_distance else rows

    def query_radius(
        self,
        X: ArrayLike,
        r: ArrayLike,
        return_distance: bool = False,
        count_only: bool = False,
        sort_results: bool = False,
    ) -> tuple[Array, Array] | Array:
        """The row numbers within `r` of each query, nearest first, and then their distances if asked for.

        `r` is one radius, or one for each query. With `count_only` the result is the number of such rows.
        """
        if count_only and return_distance:
            raise ValueError("count_only returns no distances, so return_distance must be False.")
        queries, shape = _flattened(X)
        distances, rows = self._index.query_radius(queries, np.ravel(r) if np.size(r) > 1 else np.ravel(r)[0])
        if count_only:
            return rows.lengths.reshape(shape)
        if return_distance:
            return as_objects(rows).reshape(shape), as_objects(distances).reshape(shape)
        return as_objects(rows).reshape(shape)


class BallTree(KDTree):
    """The same search as `KDTree` under scikit-learn's other name for it."""


def _flattened(X: Any) -> tuple[Any, tuple[int, ...]]:
    """A grid of queries as plain rows, and the shape of the grid."""
    shape = np.shape(X)
    return (np.reshape(X, (-1, shape[-1])) if len(shape) > 2 else X), shape[:-1]


def as_objects(found: Ragged) -> Array:
    """The array of arrays in which scikit-learn returns neighbourhoods of uneven size."""
    return np.fromiter(found, dtype=object, count=len(found))
