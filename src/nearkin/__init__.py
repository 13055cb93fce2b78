"""Fast, exact k-nearest neighbours. Each name loads its module on first use, so importing is quick."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nearkin.version import __version__ as __version__

if TYPE_CHECKING:
    from nearkin import cluster as cluster
    from nearkin import report as report
    from nearkin.estimators import BallTree as BallTree
    from nearkin.estimators import KDTree as KDTree
    from nearkin.estimators import KNeighborsClassifier as KNeighborsClassifier
    from nearkin.estimators import KNeighborsClassifierCV as KNeighborsClassifierCV
    from nearkin.estimators import KNeighborsRegressor as KNeighborsRegressor
    from nearkin.estimators import KNeighborsRegressorCV as KNeighborsRegressorCV
    from nearkin.estimators import KNeighborsTransformer as KNeighborsTransformer
    from nearkin.estimators import NearestNeighbors as NearestNeighbors
    from nearkin.estimators import RadiusNeighborsClassifier as RadiusNeighborsClassifier
    from nearkin.estimators import RadiusNeighborsRegressor as RadiusNeighborsRegressor
    from nearkin.estimators import RadiusNeighborsTransformer as RadiusNeighborsTransformer
    from nearkin.estimators import kneighbors_graph as kneighbors_graph
    from nearkin.estimators import radius_neighbors_graph as radius_neighbors_graph
    from nearkin.search.index import Index as Index
    from nearkin.tables.blocks import ParquetRows as ParquetRows
    from nearkin.workflows.audit import audit as audit
    from nearkin.workflows.evaluate import evaluate as evaluate
    from nearkin.workflows.fit import fit as fit
    from nearkin.workflows.load import load as load
    from nearkin.workflows.model import Model as Model
    from nearkin.workflows.recommend import Recommender as Recommender
    from nearkin.workflows.recommend import recommend as recommend
    from nearkin.workflows.similar import similar as similar

_HOMES = {
    "Index": "nearkin.search.index",
    "ParquetRows": "nearkin.tables.blocks",
    "BallTree": "nearkin.estimators",
    "KDTree": "nearkin.estimators",
    "KNeighborsClassifier": "nearkin.estimators",
    "KNeighborsClassifierCV": "nearkin.estimators",
    "KNeighborsRegressor": "nearkin.estimators",
    "KNeighborsRegressorCV": "nearkin.estimators",
    "KNeighborsTransformer": "nearkin.estimators",
    "NearestNeighbors": "nearkin.estimators",
    "RadiusNeighborsClassifier": "nearkin.estimators",
    "RadiusNeighborsRegressor": "nearkin.estimators",
    "RadiusNeighborsTransformer": "nearkin.estimators",
    "kneighbors_graph": "nearkin.estimators",
    "radius_neighbors_graph": "nearkin.estimators",
    "audit": "nearkin.workflows.audit",
    "evaluate": "nearkin.workflows.evaluate",
    "fit": "nearkin.workflows.fit",
    "load": "nearkin.workflows.load",
    "recommend": "nearkin.workflows.recommend",
    "similar": "nearkin.workflows.similar",
    "Model": "nearkin.workflows.model",
    "Recommender": "nearkin.workflows.recommend",
}
_SUBPACKAGES = ("cluster", "report")

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"nearkin.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'nearkin' has no attribute {name!r}")
    globals()[name] = getattr(import_module(_HOMES[name]), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*_HOMES, *_SUBPACKAGES, "__version__"]
