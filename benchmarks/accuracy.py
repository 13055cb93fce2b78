"""Held-out scores with defaults, beside gradient boosting and a tuned scikit-learn kNN.

    python -m benchmarks.accuracy  # scikit-learn's small tables, and made ones
    python -m benchmarks.accuracy --data FOLDER  # the public tables in docs/accuracy.md
    python -m benchmarks.accuracy --table sales.csv:price  # your own

Every contender gets the same parsed columns and the same splits.
"""

import argparse
import logging
from pathlib import Path

import numpy as np
from sklearn import datasets
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

import nearkin
from benchmarks.timing import print_header, print_row
from benchmarks.tuned_knn import as_matrix, grid_search
from nearkin.workflows.evaluation import Evaluation

PUBLIC_TABLES = {
    "iris": ("iris/iris.csv", None),
    "penguins": ("penguins/penguins.csv", "species"),
    "glass": ("small/glass.csv", None),
    "sonar": ("small/sonar.csv", None),
    "ionosphere": ("small/ionosphere.csv", None),
    "horse colic": ("small/horse-colic.csv", None),
    "Pima diabetes": ("small/pima-indians-diabetes.csv", None),
    "German credit": ("small/german.csv", None),
    "titanic": ("titanic/train.csv", "Survived"),
    "Smarket": ("islr/Smarket.csv", "Direction"),
    "Caravan": ("islr/Caravan.csv", "Purchase"),
    "red wine": ("winequality/winequality-red.csv", "quality"),
    "white wine": ("winequality/winequality-white.csv", "quality"),
    "optdigits": ("optdigits/optdigits.tra", None),
    "pendigits": ("pendigits/pendigits.tra", None),
    "covertype": ("covertype/covertype.csv", None),
    "letter": ("letter/letter.csv", "lettr"),
    "adult": ("adult/adult.data", None),
    "shuttle": ("shuttle/shuttle.csv", "Class"),
    "Hitters": ("islr/Hitters.csv", "Salary"),
    "abalone": ("abalone/abalone.csv", None),
    "air quality": ("airquality/AirQualityUCI.csv", "C6H6(GT)"),
    "California": ("california/housing.csv", "median_house_value"),
}
GRID = {"n_neighbors": [1, 3, 5, 9, 15, 25, 40], "weights": ["uniform", "distance"]}
TEST_SIZE = 0.25
SCORED_ROWS = 2000
"""A table is split again, up to ten times, until about this many rows have been scored."""


def bundled_tables() -> dict[str, tuple[object, None]]:
    pairs = {
        "wine": datasets.load_wine(return_X_y=True),
        "breast cancer": datasets.load_breast_cancer(return_X_y=True),
        "diabetes": datasets.load_diabetes(return_X_y=True),
        "Friedman, 20 columns": datasets.make_friedman1(3000, 20, noise=1, random_state=0),
        "clusters, 30 columns": datasets.make_classification(3000, 30, n_informative=6, random_state=0),
    }
    return {
        name: ({f"x{place}": column for place, column in enumerate(X.T)} | {"y": y}, None)
        for name, (X, y) in pairs.items()
    }


def peers_scores(result: Evaluation) -> list[float]:
    """The mean scores of boosting and of the grid search, on the splits behind a result."""
    features, y, classifies = result.dataset.features, result.dataset.target, result.settings.classifies
    X, width = as_matrix(features), features.numbers.shape[1]
    # Boosting takes at most 255 levels as a category.
    categories = [place for place in range(width, X.shape[1]) if np.nanmax(X[:, place]) < 255]
    boosting = HistGradientBoostingClassifier if classifies else HistGradientBoostingRegressor
    peers = [boosting(categorical_features=categories or None, random_state=0)]
    peers.append(grid_search(features, classifies, GRID))
    scores = []
    for test in np.split(result.held_out.rows, len(result.fold_scores)):
        train = np.setdiff1d(np.arange(len(y)), test)
        scores.append([peer.fit(X[train], y[train]).score(X[test], y[test]) for peer in peers])
    return np.mean(scores, axis=0).tolist()


def evaluate(table: object, target: str | None) -> Evaluation:
    rows = nearkin.evaluate(table, target, test_size=1 / 64, k=1, column_weights="equal").rows
    repeats = int(np.clip(SCORED_ROWS / (TEST_SIZE * rows), 1, 10))
    return nearkin.evaluate(table, target, test_size=TEST_SIZE, repeats=repeats)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, help="a folder with the public tables")
    parser.add_argument("--table", action="append", default=[], metavar="FILE:TARGET")
    arguments = parser.parse_args()
    logging.getLogger("nearkin").setLevel(logging.ERROR)

    tables = {
        Path(path).stem: (path, target) for path, _, target in (t.rpartition(":") for t in arguments.table)
    }
    if arguments.data:
        tables |= {name: (arguments.data / path, target) for name, (path, target) in PUBLIC_TABLES.items()}
    print_header("Table", "Rows", "Score", "nearkin", "Boosting", "Tuned kNN")
    lines = []
    for name, (table, target) in (tables or bundled_tables()).items():
        result = evaluate(table, target)
        lines.append(100 * np.array([result.score, *peers_scores(result)]))
        print_row(name, f"{result.rows:,}", result.score_name, *(f"{value:.1f}" for value in lines[-1]))
    print_row("**Mean**", "", "", *(f"**{value:.1f}**" for value in np.mean(lines, axis=0)))
    print(f"\nLeast lead over tuned kNN: {min(ours - knn for ours, _, knn in lines):+.1f} points")


if __name__ == "__main__":
    main()
