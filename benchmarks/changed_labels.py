"""How many labels, changed at random, come back within that many top places of `audit`."""

import argparse

import numpy as np
import pandas as pd

import nearkin
from benchmarks.timing import print_header, print_row

CHANGED_SHARE = 0.05
SEEDS = 20


def trial(table: pd.DataFrame, seed: int) -> tuple[float, float]:
    """The share of changed rows that is found, and the share of those that get their old label back."""
    random, (truth, classes) = np.random.default_rng(seed), pd.factorize(table.iloc[:, -1], sort=True)
    changed = random.choice(len(table), round(CHANGED_SHARE * len(table)), replace=False)
    labels = truth.copy()
    labels[changed] = (truth[changed] + random.integers(1, len(classes), len(changed))) % len(classes)
    suspects = nearkin.audit(table.iloc[:, :-1].assign(label=labels), task="classification").suspects
    rows, suggested = suspects.rows[: len(changed)], suspects.suggested[: len(changed)]
    found = np.isin(rows, changed)
    return found.sum() / len(changed), np.mean(suggested[found] == truth[rows[found]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", help="CSV files with no header, and the label last")
    paths = parser.parse_args().files
    print_header("File", "Found", "Found, worst seed", "Old label suggested")
    for path in paths:
        table = pd.read_csv(path, header=None)
        found, restored = np.transpose([trial(table, seed) for seed in range(SEEDS)])
        print_row(path, *(f"{share:.1%}" for share in (found.mean(), found.min(), restored.mean())))


if __name__ == "__main__":
    main()
