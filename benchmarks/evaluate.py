"""The time to evaluate and to tune, beside pandas and scikit-learn.

python -m benchmarks.evaluate  # Iris and generated tables
python -m benchmarks.evaluate --data FOLDER  # also the public tables in docs/accuracy.md
"""

import argparse
import logging
import os
import tempfile
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

import nearkin
from benchmarks.accuracy import PUBLIC_TABLES
from benchmarks.tables import command, compare, customers
from benchmarks.timing import best_time, duration, print_header, print_machine, print_row
from benchmarks.tuned_knn import as_matrix, grid_search
from nearkin.learn.column_weights import learn_embedding
from nearkin.learn.descent import Goal
from nearkin.workflows.dataset import read_dataset

IRIS = Path(__file__).parents[1] / "examples" / "iris.csv"
SCRIPT = Path(__file__).with_name("evaluate_script.py")
FIVE_KS = {"n_neighbors": [1, 5, 9, 15, 25]}
PLAIN = ("--k", 5, "--weights", "uniform", "--column-weights", "equal")


def first_run(*arguments: object) -> None:
    with tempfile.TemporaryDirectory() as empty, patch.dict(os.environ, NUMBA_CACHE_DIR=empty):
        command("-m", "nearkin", "evaluate", *arguments)


def commands(folder: Path | None) -> None:
    print_header("Whole command", "nearkin", "Script at k = 5", "Ratio")
    script = partial(command, SCRIPT, IRIS)
    compare("Iris, defaults, no kernel cache", partial(first_run, IRIS), script)
    compare("Iris, k = 5, no kernel cache", partial(first_run, IRIS, *PLAIN), script)
    if folder:
        shuttle = folder / PUBLIC_TABLES["shuttle"][0]
        ours = partial(command, "-m", "nearkin", "evaluate", shuttle, *PLAIN)
        compare("shuttle, k = 5", ours, partial(command, SCRIPT, shuttle))


def fitting(folder: Path | None) -> None:
    tables = {"20,000 generated customers": (customers(20_000, 0), None)}
    for name in ("adult", "letter", "California") if folder else ():
        tables[name] = folder / PUBLIC_TABLES[name][0], PUBLIC_TABLES[name][1]
    print_header("`fit` with defaults", "nearkin", "GridSearchCV over five ks", "Ratio")
    for name, (table, target) in tables.items():
        dataset = read_dataset(table, target)
        search = grid_search(dataset.features, dataset.classes is not None, FIVE_KS)
        theirs = partial(search.fit, as_matrix(dataset.features), dataset.target)
        compare(name, partial(nearkin.fit, table, target), theirs)


def growth() -> None:
    print_header("Generated customers", "Learning weights once", "`fit`", "`evaluate`")
    for rows in (1000, 10_000, 100_000, 1_000_000):
        dataset = read_dataset(table := customers(rows, 0))
        learn = partial(
            learn_embedding, dataset.features, Goal(dataset.target, True, None), np.arange(rows), 0
        )
        jobs = learn, partial(nearkin.fit, table), partial(nearkin.evaluate, table)
        print_row(f"{rows:,}", *(duration(best_time(job, repeats=2)) for job in jobs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, help="a folder with the public tables")
    folder = parser.parse_args().data
    logging.getLogger("nearkin").setLevel(logging.ERROR)
    print_machine(["pandas", "scikit-learn"])
    commands(folder)
    fitting(folder)
    growth()


if __name__ == "__main__":
    main()
