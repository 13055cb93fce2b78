"""What all the estimators share: the index, and checking rows on their way into it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from nearkin.columns import check_column_order, column_labels
from nearkin.estimators import parameters
from nearkin.estimators.trees import KDTree
from nearkin.search.index import Index

Data = Any
"""An array, a list of rows, a data frame or a sparse matrix."""

# The index checks for NaN and infinity, so that the rows are not read twice.
_VALIDATION = {"accept_sparse": True, "ensure_all_finite": False}


@dataclass(eq=False, repr=False, kw_only=True)
class IndexedEstimator(BaseEstimator):
    """An estimator that keeps its training rows in an `Index`."""

    algorithm: str = "auto"
    leaf_size: int = 30
    metric: str | Callable[..., float] = "minkowski"
    p: float | None = 2
    metric_params: dict[str, Any] | None = None
    n_jobs: int | None = None

    def fit(self, X: Data, y: None = None) -> Self:
        """Index a copy of the rows of X. `y` is ignored."""
        self._build_index(self._validate_training(X))
        return self

    @property
    def _fit_X(self) -> Data:
        """The training rows, under the name by which Isomap and many programs read them."""
        return self._index.data

    def _check_parameters(self) -> None:
        parameters.check(**self.get_params(deep=False))

    def _validate_training(self, X: Data, *y: Data, **y_options: bool) -> Any:
        """Forget any earlier fit, note the columns of X, and return the rows (with y, if given) as arrays."""
        self._check_parameters()
        if isinstance(X, IndexedEstimator | KDTree):
            X = X._index.data
        self.__dict__.pop("_index", None)
        self._column_labels = column_labels(X)
        return validate_data(self, _unmasked(X), *y, **_VALIDATION, **y_options)

    def _build_index(self, rows: Data) -> None:
        metric, keywords = parameters.effective_metric(self.metric, self.p, self.metric_params or {})
        self._index = Index(rows, metric, n_jobs=self.n_jobs, **keywords)
        self.effective_metric_, self.effective_metric_params_ = metric, keywords
        self.n_samples_fit_: int = rows.shape[0]
        self._sparse = issparse(rows)

    def _queries(self, X: Data | None) -> Data | None:
        """X as an array with the training columns. None, which means the training rows, stays None."""
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        if self._index.n_jobs != self.n_jobs:
            self._index.n_jobs = self.n_jobs
        if X is None:
            return None
        X, labels = _unmasked(X), column_labels(X)
        if labels == self._column_labels and not (self._sparse or issparse(X)):
            # scikit-learn's validation takes longer than a whole search for one row.
            rows = X.to_numpy() if hasattr(X, "to_numpy") else np.asarray(X)
            if rows.dtype.kind in "fiu" and rows.shape[1:] == (self.n_features_in_,) and len(rows):
                return rows
        rows = validate_data(self, X, reset=False, **_VALIDATION)
        # scikit-learn has compared the labels only if they are strings.
        check_column_order(labels, self._column_labels)
        return rows

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_index")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        tags.input_tags.allow_nan = self.metric == "nan_euclidean"
        return tags


def _unmasked(X: Data) -> Data:
    """Masked values are missing ones, but scikit-learn's validation would use whatever lies beneath."""
    return np.ma.filled(X.astype(np.float64), np.nan) if isinstance(X, np.ma.MaskedArray) else X
