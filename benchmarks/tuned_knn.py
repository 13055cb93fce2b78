"""The usual way to tune kNN with scikit-learn: fill, scale, one-hot encode and search a grid."""

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from nearkin.arrays import Floats
from nearkin.learn.features import Features


def as_matrix(features: Features) -> Floats:
    """The numbers, then the categories' codes, with NaN where either is missing."""
    return np.hstack([features.numbers, np.where(features.categories < 0, np.nan, features.categories)])


def grid_search(features: Features, classifies: bool, grid: dict[str, list[object]]) -> object:
    """An unfitted model for `as_matrix(features)`. Encoding just once, before the search, is its quickest."""
    width = features.numbers.shape[1]
    encoder = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), list(range(width))),
        (
            OneHotEncoder(handle_unknown="ignore", sparse_output=False),
            list(range(width, len(features.names))),
        ),
    )
    model = KNeighborsClassifier() if classifies else KNeighborsRegressor()
    return make_pipeline(encoder, GridSearchCV(model, grid, cv=KFold(5, shuffle=True, random_state=0)))
