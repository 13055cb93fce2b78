"""What the other commands are timed against: the usual pandas and scikit-learn script for each.

python -m benchmarks.commands_script evaluate|similar|explain|audit|recommend ARGUMENTS
"""

import sys

import joblib
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.neighbors import NearestNeighbors

from benchmarks.tables_script import TARGET, encoder, fit


def evaluate(path: str) -> object:
    from sklearn.model_selection import StratifiedKFold

    table, scores = pd.read_csv(path), []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(table, table[TARGET]):
        pipeline = fit(table.iloc[train])
        pipeline[-1].n_jobs = _jobs(table)
        scores.append(pipeline.score(table.iloc[test], table[TARGET].iloc[test]))
    return np.mean(scores)


def similar(path: str, wanted: str) -> object:
    table = pd.read_csv(path)
    points, own = encoder(table).fit_transform(table), np.flatnonzero(table["id"] == int(wanted))
    [distances], [rows] = NearestNeighbors(algorithm="brute").fit(points).kneighbors(points[own], 11)
    return table.iloc[rows].assign(distance=distances).drop(own)


def explain(model: str, train: str, new: str) -> object:
    pipeline = joblib.load(model)
    point = pipeline[0].transform(pd.read_csv(new))
    [distances], [rows] = pipeline[-1].kneighbors(point)
    return pipeline[-1].predict(point), pd.read_csv(train).iloc[rows].assign(distance=distances)


def audit(path: str) -> object:
    table = pd.read_csv(path)
    labels, points = pd.factorize(table[TARGET])[0], encoder(table).fit_transform(table)
    rows = NearestNeighbors(n_neighbors=20, n_jobs=_jobs(table)).fit(points).kneighbors(return_distance=False)
    return table.assign(doubt=(labels[rows] != labels[:, None]).mean(axis=1)).nlargest(20, "doubt")


def recommend(path: str, wanted: str) -> object:
    table = pd.read_csv(path)
    (users, user_ids), (items, item_ids) = pd.factorize(table["user"]), pd.factorize(table["item"])
    matrix, own = sparse.csr_array((table["rating"], (items, users))), users == user_ids.get_loc(int(wanted))
    distances, rows = NearestNeighbors(metric="cosine").fit(matrix).kneighbors(matrix[items[own]], 51)
    amounts = (1 - distances) * table["rating"].to_numpy()[own, None]
    scores = pd.Series(np.bincount(rows.ravel(), amounts.ravel(), len(item_ids)), item_ids)
    return scores.drop(table["item"][own]).nlargest(10)


def _jobs(table: pd.DataFrame) -> int:
    return -1 if len(table) > 1000 else 1  # starting threads costs more than a small job


if __name__ == "__main__":
    scripts = {script.__name__: script for script in (evaluate, similar, explain, audit, recommend)}
    print(scripts[sys.argv[1]](*sys.argv[2:]) if sys.argv[1:] else __doc__)
