"""Other exact searches, each behind the same two steps: build from rows, then answer queries."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from benchmarks.workloads import Workload
from nearkin.search.threads import thread_count

_WIDEST_TREE = 32
"""Trees are not tried on wider data, where they take minutes."""
_POWERS = {"euclidean": 2, "manhattan": 1, "chebyshev": np.inf}


class Contender(NamedTuple):
    build: Callable[[Any], Any]
    nearest: Callable[[Any, Any, int], Any]
    within: Callable[[Any, Any, float], Any] | None = None
    prepare: Callable[[Any], Any] = lambda rows: rows
    """Turns rows into the type that it wants, outside the timing."""


def _as_floats(rows: Any) -> Any:
    return rows if rows.dtype.kind == "f" else rows.astype(np.float32)


def _scikit_learn(module: str, algorithm: str, metric: str) -> Contender:
    search = __import__(f"{module}.neighbors", fromlist=["_"]).NearestNeighbors
    return Contender(
        lambda X: search(algorithm=algorithm, metric=metric, n_jobs=-1).fit(X),
        lambda index, Q, k: index.kneighbors(Q, k),
        lambda index, Q, radius: index.radius_neighbors(Q, radius, sort_results=True),
        _as_floats,
    )


def _scipy(metric: str) -> Contender:
    from scipy.spatial import KDTree

    return Contender(
        partial(KDTree, balanced_tree=False, compact_nodes=False),
        lambda index, Q, k: index.query(Q, k, p=_POWERS[metric], workers=-1),
        lambda index, Q, radius: index.query_ball_point(Q, radius, p=_POWERS[metric], workers=-1),
        lambda rows: rows.astype(np.float64),
    )


def _pykdtree() -> Contender:
    from pykdtree.kdtree import KDTree

    return Contender(KDTree, lambda index, Q, k: index.query(Q, k), prepare=_as_floats)


def _napf(metric: str) -> Contender:
    import napf

    power, threads = _POWERS[metric], thread_count(None)
    return Contender(
        partial(napf.KDT, metric=power, nthread=threads),
        lambda index, Q, k: index.knn_search(Q, k, threads),
        lambda index, Q, radius: index.radius_search(Q, radius**power, True, threads),
        _as_floats,
    )


def _faiss(metric: str) -> Contender:
    import faiss

    kinds = {"euclidean": faiss.METRIC_L2, "manhattan": faiss.METRIC_L1, "chebyshev": faiss.METRIC_Linf}

    def scaled(rows: np.ndarray) -> np.ndarray:
        if metric not in kinds:
            rows = rows - rows.mean(axis=1, keepdims=True) if metric == "correlation" else rows.copy()
            faiss.normalize_L2(rows)
        return rows

    def build(X: np.ndarray) -> Any:
        index = faiss.IndexFlat(X.shape[1], kinds.get(metric, faiss.METRIC_INNER_PRODUCT))
        index.add(scaled(X))
        return index

    return Contender(
        build,
        lambda index, Q, k: index.search(scaled(Q), k),
        lambda index, Q, radius: index.range_search(Q, radius**2),
        lambda rows: rows.astype(np.float32),
    )


def peers_for(workload: Workload, is_sparse: bool) -> dict[str, Contender]:
    """Every installed peer that has the metric, with each method that could be its fastest."""
    metric, narrow = workload.metric, workload.width <= _WIDEST_TREE
    wide = workload.width > 6 or workload.rows <= 10_000
    tree = "ball_tree" if metric == "haversine" else "kd_tree"
    intel = metric in (*_POWERS, "cosine") and not is_sparse and not workload.radius
    offers = {
        "scikit-learn brute": ("sklearn", wide, partial(_scikit_learn, "sklearn", "brute", metric)),
        "scikit-learn tree": ("sklearn", narrow, partial(_scikit_learn, "sklearn", tree, metric)),
        "intelex brute": ("sklearnex", wide and intel, partial(_scikit_learn, "sklearnex", "brute", metric)),
        "intelex tree": ("sklearnex", narrow and intel, partial(_scikit_learn, "sklearnex", tree, metric)),
        "SciPy": ("scipy", narrow and metric in _POWERS, partial(_scipy, metric)),
        "pykdtree": ("pykdtree", narrow and metric == "euclidean" and not workload.radius, _pykdtree),
        "napf": ("napf", narrow and metric in ("euclidean", "manhattan"), partial(_napf, metric)),
        "FAISS": ("faiss", wide and not is_sparse and metric != "hamming", partial(_faiss, metric)),
    }
    return {name: make() for name, (package, suits, make) in offers.items() if suits and find_spec(package)}
