"""scikit-learn's neighbour estimators, under the same names, on nearkin's index and vote."""

from nearkin.estimators.classifiers import KNeighborsClassifier, RadiusNeighborsClassifier
from nearkin.estimators.cv import KNeighborsClassifierCV, KNeighborsRegressorCV
from nearkin.estimators.graphs import (
    KNeighborsTransformer,
    RadiusNeighborsTransformer,
    kneighbors_graph,
    radius_neighbors_graph,
)
from nearkin.estimators.neighbors import NearestNeighbors
from nearkin.estimators.regressors import KNeighborsRegressor, RadiusNeighborsRegressor
from nearkin.estimators.trees import BallTree, KDTree

__all__ = [
    "BallTree",
    "KDTree",
    "KNeighborsClassifier",
    "KNeighborsClassifierCV",
    "KNeighborsRegressor",
    "KNeighborsRegressorCV",
    "KNeighborsTransformer",
    "NearestNeighbors",
    "RadiusNeighborsClassifier",
    "RadiusNeighborsRegressor",
    "RadiusNeighborsTransformer",
    "kneighbors_graph",
    "radius_neighbors_graph",
]
