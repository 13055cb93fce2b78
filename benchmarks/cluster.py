"""Two one-thread Dask workers beside two local threads: python -m benchmarks.cluster [--data FOLDER]

With --data FOLDER, each .npz there (X_train, X_test) takes the place of generated rows.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from distributed import Client, LocalCluster

from benchmarks.timing import best_time, duration, print_header, print_machine, print_row
from nearkin import Index
from nearkin.arrays import Array
from nearkin.cluster import ShardedIndex

K = 10
WORKERS = 2


def generated() -> Iterator[tuple[str, Array, Array]]:
    rng = np.random.default_rng(0)
    for name, rows, width, queries, spread in [
        ("normal", 1_000_000, 64, 20_000, 0),
        ("normal", 2_000_000, 3, 2_000_000, 0),
        ("100 clusters", 1_000_000, 32, 300_000, 3),
    ]:
        centres = spread * rng.standard_normal((100, width), np.float32)
        points = rng.standard_normal((rows + queries, width), np.float32)
        points += rng.choice(centres, len(points))
        yield name, points[:rows], points[rows:]


def saved(folder: Path) -> Iterator[tuple[str, Array, Array]]:
    for path in sorted(folder.glob("*.npz")):
        with np.load(path) as arrays:
            yield path.stem, arrays["X_train"], arrays["X_test"]


def compare(name: str, X: Array, Q: Array) -> None:
    """Both indexes are built beforehand. The cluster's time includes sending queries and answers."""
    local, sharded = Index(X, n_jobs=WORKERS), ShardedIndex(X)
    same = all(map(np.array_equal, local.query(Q, K), sharded.query(Q, K)))
    threads, workers = (best_time(lambda index=index: index.query(Q, K), 3, 8) for index in (local, sharded))
    shape = f"{name}, {len(X):,} × {X.shape[1]}"
    layout = f"{len(sharded._copies[0])} × {len(sharded._copies)}"
    print_row(
        shape, f"{len(Q):,}", layout, duration(threads), duration(workers), f"{threads / workers:.0%}", same
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, metavar="FOLDER")
    folder = parser.parse_args().data
    print_machine(["dask"])
    print_header(
        "Data", "Queries", "Shards × copies", "Two threads", "Two workers", "Throughput", "Identical"
    )
    cluster = LocalCluster(
        n_workers=WORKERS, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with cluster, Client(cluster):
        for workload in saved(folder) if folder else generated():
            compare(*workload)


if __name__ == "__main__":
    main()
