"""The data that search is timed on: generated from a seed, or read from a folder of real sets."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse


class Workload(NamedTuple):
    data: str
    rows: int = 0
    width: int = 0
    queries: int | None = 0
    """None asks for the neighbours of the rows themselves."""
    k: int = 10
    metric: str = "euclidean"
    dtype: str = "float32"
    radius: bool = False
    """Ask for every row within the radius that holds about k of them."""

    def __str__(self) -> str:
        queries = "all rows" if self.queries is None else f"{self.queries:,} q"
        details = [f"{self.data} {self.rows:,} × {self.width:,}", queries]
        details += [f"k={self.k:,}"] * (self.k != 10) + [self.metric] * (self.metric != "euclidean")
        return ", ".join(details + [self.dtype] * (self.dtype != "float32") + ["radius"] * self.radius)


def _normal(random: np.random.Generator, *shape: int) -> np.ndarray:
    return random.standard_normal(shape, np.float32)


def _blobs(random: np.random.Generator, count: int, width: int) -> np.ndarray:
    """Fifty clusters, spread as scikit-learn's make_blobs spreads them."""
    points = _normal(random, count, width)
    points += random.uniform(-10, 10, (50, width)).astype(np.float32)[random.integers(50, size=count)]
    return points


def _outliers(random: np.random.Generator, count: int, width: int) -> np.ndarray:
    return _normal(random, count, width) * np.where(random.random((count, 1)) < 0.01, 1e4, 1)


def _embeddings(random: np.random.Generator, count: int, width: int) -> np.ndarray:
    """Unit vectors in overlapping topics, whose variance falls off from one direction to the next."""
    points = _normal(random, count, width) + _normal(random, 1000, width)[random.integers(1000, size=count)]
    points *= np.arange(1, width + 1, dtype=np.float32) ** -0.35
    points = points @ np.linalg.qr(_normal(random, width, width))[0]
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def _words(random: np.random.Generator, count: int, width: int) -> sparse.csr_array:
    """TF-IDF of 60-word texts, with word frequencies that follow Zipf's law."""
    words = (width ** random.random(count * 60)).astype(np.int32) - 1
    texts = np.repeat(np.arange(count, dtype=np.int32), 60)
    counts = sparse.csr_array((np.ones(len(words)), (texts, words)), shape=(count, width))
    counts.data *= np.log(count / np.bincount(counts.indices)[counts.indices]) + 1
    return counts


GENERATORS: dict[str, Callable] = {
    "blobs": _blobs,
    "gaussian": _normal,
    "uniform": lambda random, count, width: random.random((count, width), np.float32),
    "long-tailed": lambda random, count, width: np.exp(
        1.5 * _normal(random, count, width) + _normal(random, width)
    ),
    "outliers": _outliers,
    "tied": lambda random, count, width: random.integers(4, size=(count, width)),
    "embeddings": _embeddings,
    "places": lambda random, count, width: _blobs(random, count, width) / 10,
    "words": _words,
}


def load(
    workload: Workload, seed: int, folder: Path | None
) -> tuple[Workload, np.ndarray, np.ndarray | None]:
    """Rows and queries. A real set is NAME.npz, with X_train and X_test, and keeps its own shape and type."""
    if workload.data in GENERATORS:
        count = workload.rows + (workload.queries or 0)
        points = GENERATORS[workload.data](np.random.default_rng(seed), count, workload.width)
        points = points.astype(workload.dtype, copy=False)
        return (
            workload,
            points[: workload.rows],
            None if workload.queries is None else points[workload.rows :],
        )
    with np.load(folder / f"{workload.data}.npz") as arrays:
        X, Q = arrays["X_train"], arrays["X_test"][: workload.queries or None]
    return workload._replace(rows=len(X), width=X.shape[1], queries=len(Q), dtype=str(X.dtype)), X, Q


W = Workload
HEADLINE = [
    W("cities"),
    W("blobs", 1_000_000, 3, 100_000),
    W("blobs", 200_000, 8, 20_000),
    W("shuttle"),
    W("letter"),
    W("glove"),
    W("blobs", 100_000, 128, 10_000),
    W("fashion"),
    W("long-tailed", 100_000, 32, 10_000),
    W("outliers", 100_000, 32, 10_000),
]
SUITES = {
    "headline": HEADLINE,
    "shapes": [
        W("blobs", 150, 4, 1_000, dtype="float64"),
        W("blobs", 2_000, 30, 1_000, dtype="float64"),
        W("uniform", 10_000, 2, 10_000),
        W("blobs", 10_000, 30, 2_000),
        W("gaussian", 10_000, 100, 2_000),
        W("uniform", 100_000, 2, 1_000_000),
        W("uniform", 10_000_000, 3, 1_000_000),
        W("uniform", 100_000, 6, 20_000, dtype="float64"),
        W("uniform", 100_000, 16, 10_000),
        W("tied", 100_000, 12, 10_000, dtype="uint8"),
        W("long-tailed", 300_000, 5, 30_000, dtype="float64"),
        W("gaussian", 1_000_000, 64, 2_000),
        W("gaussian", 100_000, 128, 5_000, dtype="float64"),
        W("embeddings", 100_000, 384, 5_000),
        W("embeddings", 30_000, 1_536, 3_000),
        W("blobs", 200_000, 3, None),
        W("gaussian", 30_000, 40, None),
    ],
    "k": [
        W(data, 200_000, width, queries, k=k)
        for data, width, queries in (("blobs", 3, 20_000), ("embeddings", 96, 2_000))
        for k in (1, 100, 1_000)
    ],
    "few": [
        W(data, rows, width, queries)
        for data, rows, width in (("blobs", 150, 4), ("blobs", 1_000_000, 3), ("embeddings", 200_000, 128))
        for queries in (1, 100)
    ],
    "radius": [
        W("blobs", 200_000, 3, 20_000, k=30, radius=True),
        W("embeddings", 100_000, 64, 2_000, k=30, radius=True),
    ],
    "metrics": [
        W("fashion", queries=2_000, metric="manhattan"),
        *(W("blobs", 200_000, 3, 20_000, metric=metric) for metric in ("manhattan", "chebyshev")),
        *(W("gaussian", 100_000, 48, 2_000, metric=metric) for metric in ("manhattan", "chebyshev")),
        *(W("embeddings", 100_000, 128, 5_000, metric=metric) for metric in ("cosine", "correlation")),
        W("tied", 100_000, 48, 1_000, metric="hamming", dtype="uint8"),
        W("places", 200_000, 2, 20_000, metric="haversine", dtype="float64"),
        *(
            W("words", 100_000, 50_000, 1_000, metric=metric, dtype="float64")
            for metric in ("cosine", "euclidean")
        ),
    ],
}
