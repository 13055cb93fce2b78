"""The estimators beside scikit-learn's, which get every core: python -m benchmarks.estimators [PART ...]

With --data FOLDER, each labelled .npz there (X_train, y_train, X_test) takes the place of generated rows.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import polars as pl
import sklearn.neighbors
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.model_selection import GridSearchCV

import nearkin
from benchmarks.timing import best_time, duration, print_header, print_machine, print_row

ROWS, QUERIES, K = 100_000, 5_000, 10


class Data(NamedTuple):
    name: str
    X: Any
    y: Any
    Q: Any

    def mapped(self, name: str, convert: Callable[[Any], Any]) -> "Data":
        return Data(name, convert(self.X), self.y, convert(self.Q))

    def __str__(self) -> str:
        return f"{self.name}, {self.X.shape[0]:,} × {self.X.shape[1]:,}"


def blobs(width: int, rows: int = ROWS, queries: int = QUERIES) -> Data:
    X, y = make_blobs(rows + queries, width, centers=26, cluster_std=4, random_state=width)
    return Data("blobs", X[:rows], y[:rows], X[rows:])


def documents(queries: int = 2_000, words: int = 50_000, length: int = 40) -> Data:
    """TF-IDF of words with a Zipf distribution, less the hundred commonest."""
    rng, count = np.random.default_rng(0), ROWS + queries
    odds = 1 / np.arange(100, 100 + words)
    cells = np.repeat(np.arange(count), length), rng.choice(words, count * length, p=odds / odds.sum())
    X = TfidfTransformer().fit_transform(sparse.csr_array((np.ones(count * length), cells)))
    return Data("sparse TF-IDF", X[:ROWS], rng.integers(0, 20, ROWS), X[ROWS:])


def saved(folder: Path) -> Iterator[Data]:
    for path in sorted(folder.glob("*.npz")):
        with np.load(path) as arrays:
            if "y_train" in arrays:
                yield Data(path.stem, arrays["X_train"], arrays["y_train"], arrays["X_test"])


def compare(labels: tuple[object, ...], job: Callable[[ModuleType], Any], calls: int = 1) -> None:
    """Time a job with each library, and show the share of the answers that are the same."""
    answers = {nearkin: job(nearkin)}
    ours, theirs = (
        best_time(lambda library=library: answers.update({library: job(library)}), 10, 1) / calls
        for library in (nearkin, sklearn.neighbors)
    )
    same = np.isclose(answers[nearkin], answers[sklearn.neighbors]).mean()
    print_row(*labels, duration(ours), duration(theirs), f"{theirs / ours:.1f}×", f"{same:.1%}")


def start_table(*labels: str) -> None:
    print_header(*labels, "nearkin", "scikit-learn", "Ratio", "Same answers")


def classify(data: Data, library: ModuleType, **params: Any) -> Any:
    return library.KNeighborsClassifier(K, n_jobs=-1, **params).fit(data.X, data.y).predict(data.Q)


def metrics(given: list[Data]) -> None:
    start_table("Fit and predict", "Data", "Queries")
    for name, data, params in [("euclidean", each, {}) for each in given] or _metric_cases():
        compare((name, data, f"{data.Q.shape[0]:,}"), partial(classify, data, **params))


def _metric_cases() -> Iterator[tuple[str, Data, dict[str, Any]]]:
    narrow, wide, text = blobs(8), blobs(32), documents()
    # scikit-learn takes minutes over the full set of queries with its slower metrics.
    brief_narrow, brief_wide = narrow._replace(Q=narrow.Q[:2_000]), wide._replace(Q=wide.Q[:1_000])
    precision = np.linalg.inv(np.cov(narrow.X.T))
    for data in (blobs(3), narrow, wide):
        yield "euclidean", data, {}
    yield "sqeuclidean", wide, {"metric": "sqeuclidean"}
    for name in ("manhattan", "chebyshev", "cosine", "correlation"):
        yield name, brief_wide, {"metric": name}
    yield "minkowski, weights", brief_narrow, {"metric_params": {"w": np.linspace(0.5, 2, 8)}}
    yield "minkowski, p=3", brief_narrow, {"p": 3}
    yield "seuclidean", brief_wide, {"metric": "seuclidean", "metric_params": {"V": wide.X.var(axis=0)}}
    yield "mahalanobis", brief_narrow, {"metric": "mahalanobis", "metric_params": {"VI": precision}}
    yield "haversine", blobs(2).mapped("places", lambda rows: rows / 25), {"metric": "haversine"}
    yield "hamming", brief_wide.mapped("flags", lambda rows: rows > 0), {"metric": "hamming"}
    yield "cosine", text, {"metric": "cosine"}
    yield "euclidean", text, {}


def interfaces(given: list[Data]) -> None:
    start_table("Build and query", "Data", "Queries")
    for data in given or [blobs(4, queries=50_000)]:
        radius = np.median(nearkin.Index(data.X).query(data.Q[:200], 3 * K)[0][:, -1])
        for name, job in _interface_jobs(data, radius).items():
            compare((name, data, f"{len(data.Q):,}"), job)
    copies = blobs(4, queries=500).mapped("identical rows", np.ones_like)
    compare(("KDTree", copies, len(copies.Q)), partial(_search_tree, copies))


def _search_tree(data: Data, library: ModuleType) -> Any:
    return library.KDTree(data.X).query(data.Q, K)[0]


def _interface_jobs(data: Data, radius: float) -> dict[str, Callable[[ModuleType], Any]]:
    _, X, y, Q = data
    names = [f"x{column}" for column in range(X.shape[1])]
    in_pandas = data.mapped("", partial(pd.DataFrame, columns=names))
    in_polars = data.mapped("", partial(pl.DataFrame, schema=names, orient="row"))
    within = {"radius": radius, "outlier_label": "most_frequent", "n_jobs": -1}
    return {
        "classifier, array": partial(classify, data),
        "classifier, pandas": partial(classify, in_pandas),
        "classifier, Polars": partial(classify, in_polars),
        "regressor, distance weights": lambda library: (
            library.KNeighborsRegressor(K, weights="distance", n_jobs=-1).fit(X, y).predict(Q)
        ),
        "radius classifier": lambda library: library.RadiusNeighborsClassifier(**within).fit(X, y).predict(Q),
        "graph transformer": lambda library: (
            library.KNeighborsTransformer(n_jobs=-1).fit(X).transform(Q).data
        ),
        "KDTree": partial(_search_tree, data),
    }


def one_row(given: list[Data]) -> None:
    start_table("Predict one row", "Data")
    for data in given or [blobs(4, rows=150), blobs(4), blobs(16, rows=16_000), blobs(32)]:
        frames = data.mapped("", lambda rows: pd.DataFrame(rows).add_prefix("x"))
        for name, kind, source in [
            ("classifier", "KNeighborsClassifier", data),
            ("regressor", "KNeighborsRegressor", data),
            ("classifier, pandas", "KNeighborsClassifier", frames),
        ]:
            # For one row scikit-learn is quickest with its default n_jobs.
            models = {
                each: getattr(each, kind)().fit(source.X, source.y) for each in (nearkin, sklearn.neighbors)
            }
            rows = [source.Q[at : at + 1] for at in range(200)]
            for row in rows * 10:
                models[nearkin].predict(row)
            compare((name, data), partial(_predict_each, models, rows), len(rows))


def _predict_each(models: dict[ModuleType, Any], rows: list[Any], library: ModuleType) -> list[Any]:
    return [models[library].predict(row) for row in rows]


def choosing_k(given: list[Data]) -> None:
    start_table("Choose k from 1 to 50, five folds", "Data")
    # The first grid search has to start its worker processes.
    _scores_by_k("KNeighborsRegressor", blobs(4, rows=100), sklearn.neighbors)
    for data in given or [blobs(4, rows=1_000), blobs(16, rows=20_000)]:
        numbers = data._replace(y=np.sin(data.X[:, 0]))
        for kind, source in [("KNeighborsClassifier", data), ("KNeighborsRegressor", numbers)]:
            compare((f"{kind}CV, GridSearchCV", data), partial(_scores_by_k, kind, source))


def _scores_by_k(kind: str, data: Data, library: ModuleType) -> Any:
    ks = range(1, 51)
    grid = GridSearchCV(getattr(sklearn.neighbors, kind)(), {"n_neighbors": ks}, cv=5, n_jobs=-1)
    search = getattr(nearkin, f"{kind}CV")(ks, cv=5) if library is nearkin else grid
    return search.fit(data.X, data.y).cv_results_["mean_test_score"]


def growing(given: list[Data]) -> None:
    print_header("Add a row, predict a row", "Data", "partial_fit", "scikit-learn, refitted", "Ratio")
    for data in given or [blobs(8, queries=10_000)]:
        model, steps = nearkin.KNeighborsClassifier().fit(data.X, data.y), len(data.Q)
        model.predict(data.Q)
        ours = best_time(partial(_grow, model, data), repeats=1) / steps
        theirs = best_time(partial(classify, data._replace(Q=data.Q[:1]), sklearn.neighbors))
        print_row(f"mean of {steps:,}", data, duration(ours), duration(theirs), f"{theirs / ours:.0f}×")


def _grow(model: Any, data: Data) -> None:
    for at in range(len(data.Q)):
        model.partial_fit(data.Q[at : at + 1], data.y[at : at + 1]).predict(data.Q[at - 1][None])


PARTS = {part.__name__: part for part in (metrics, interfaces, one_row, choosing_k, growing)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--data", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    given = list(saved(arguments.data)) if arguments.data else []
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    if arguments.data and not given:
        parser.error(f"{arguments.data} has no .npz with X_train, y_train and X_test")
    print_machine(["scikit-learn"])
    for name in arguments.parts or PARTS:
        PARTS[name](given)


if __name__ == "__main__":
    main()
