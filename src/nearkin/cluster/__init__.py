"""The same exact answers from many machines, on Dask."""

try:
    import distributed  # noqa: F401
except ImportError as error:
    raise ImportError(
        "A cluster needs Dask, from the extra nearkin[cluster]. In nearkin's source folder, run: "
        'pip install ".[cluster]"'
    ) from error

from nearkin.cluster.index import ShardedIndex
from nearkin.cluster.jobs import map_on_cluster
from nearkin.cluster.models import ShardedClassifier, ShardedRegressor

__all__ = ["ShardedClassifier", "ShardedIndex", "ShardedRegressor", "map_on_cluster"]
