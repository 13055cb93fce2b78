"""How often 90% ranges and sets hold the truth, on a quarter of the rows that the model never saw.

python -m benchmarks.coverage FOLDER  # with the public tables in docs/accuracy.md
"""

import argparse
import logging
from pathlib import Path

import numpy as np

from benchmarks.accuracy import PUBLIC_TABLES, TEST_SIZE
from benchmarks.timing import print_header, print_row
from nearkin.learn.learner import Learner
from nearkin.learn.settings import Settings
from nearkin.workflows.dataset import Dataset, prepare

TABLES = ("California", "abalone", "letter", "adult")
CONFIDENCE = 0.9
DRAWS = 5


def coverage(dataset: Dataset, settings: Settings, seed: int) -> tuple[float, float]:
    """The share of held-out rows that are covered, and the mean width of a range or size of a set."""
    rows = np.random.default_rng(seed).permutation(len(dataset))
    test, train = np.split(rows, [round(TEST_SIZE * len(rows))])
    learner = Learner.fit(dataset.features.take(train), dataset.target[train], settings)
    prediction, actual = learner.predict(dataset.features.take(test)), dataset.target[test]
    if settings.classifies:
        sets = learner.sets(prediction, CONFIDENCE)
        return sets[np.arange(len(test)), actual].mean(), sets.sum(axis=1).mean()
    lower, upper = learner.ranges(prediction, CONFIDENCE)
    return np.mean((lower <= actual) & (actual <= upper)), np.mean(upper - lower)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, metavar="FOLDER")
    folder = parser.parse_args().data
    logging.getLogger("nearkin").setLevel(logging.ERROR)
    print_header("Table", "Covered", f"Least and most of {DRAWS} splits", "Mean width or set size")
    for name in TABLES:
        path, target = PUBLIC_TABLES[name]
        dataset, settings = prepare(folder / path, target)
        covered, sizes = np.transpose([coverage(dataset, settings, seed) for seed in range(DRAWS)])
        extremes = f"{covered.min():.1%} to {covered.max():.1%}"
        print_row(name, f"{covered.mean():.1%}", extremes, f"{sizes.mean():,.2f}")


if __name__ == "__main__":
    main()
