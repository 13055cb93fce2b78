"""How the cost of search grows: with rows, with queries, with updates, and on disk."""

import resource
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import nearkin
from benchmarks.timing import best_time, duration, print_header, print_row, run_parts
from benchmarks.workloads import Workload, load
from nearkin import Index
from nearkin.search.neighbours import Neighbours

K = 10
CAP = 256 * 2**20


def _data(kind: str, rows: int, width: int, queries: int) -> tuple[np.ndarray, np.ndarray]:
    return load(Workload(kind, rows, width, queries), 0, None)[1:]


def _megabytes(size: float) -> str:
    return f"{size / 1e6:,.0f} MB" if size >= 1e7 else f"{size / 1e6:.1f} MB"


def _memory(job: Callable[[], object]) -> tuple[int, int]:
    """The bytes that a job's result holds, and the most that it needed besides."""
    tracemalloc.start()
    result = job()
    held, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del result
    return held, peak - held


def _built(X: np.ndarray, Q: np.ndarray) -> Index:
    """Asked until it has the engine that it will keep."""
    index = Index(X)
    for _ in range(2):
        index.query(Q[:9], K)
    return index


def rows(_: Path) -> None:
    print_header("Data", "Rows", "Build", "Each query", "Memory held")
    for kind, width, fewest in (("blobs", 3, 100_000), ("blobs", 32, 100_000), ("gaussian", 64, 50_000)):
        for count in (fewest, 10 * fewest, 100 * fewest):
            X, Q = _data(kind, count, width, 5_000)
            build = partial(_built, X, Q)
            index = build()
            times = best_time(build), best_time(partial(index.query, Q, K)) / len(Q)
            print_row(f"{kind} × {width}", f"{count:,}", *map(duration, times), _megabytes(_memory(build)[0]))


def queries(_: Path) -> None:
    print_header("Data", "Queries", "Time", "Result", "Working memory")
    for kind, width in (("blobs", 3), ("blobs", 32)):
        X, Q = _data(kind, 100_000, width, 5_000_000)
        index = _built(X, Q)
        for count in (50_000, 500_000, 5_000_000):
            job = partial(index.query, Q[:count], K)
            sizes = map(_megabytes, _memory(job))
            print_row(f"{kind} 100,000 × {width}", f"{count:,}", duration(best_time(job)), *sizes)


def _add_and_query(index: Index, new: np.ndarray) -> None:
    for row in range(0, len(new), 2):
        index.add(new[row : row + 1])
        index.query(new[row + 1 : row + 2], K)


def _refit_and_query(X: np.ndarray, new: np.ndarray) -> None:
    from sklearn.neighbors import NearestNeighbors

    NearestNeighbors(n_neighbors=K).fit(np.concatenate([X, new[:1]])).kneighbors(new[1:2])


def updates(_: Path) -> None:
    print_header("Add a row and query", "nearkin, mean of 10,000", "scikit-learn, refitted", "Ratio")
    for kind, width in (("blobs", 3), ("blobs", 8), ("blobs", 32), ("gaussian", 32)):
        X, new = _data(kind, 100_000, width, 20_000)
        _add_and_query(Index(X), new[:4000])
        ours = best_time(partial(_add_and_query, Index(X), new), 1) / 10_000
        theirs = best_time(partial(_refit_and_query, X, new), 20)
        print_row(f"{kind} 100,000 × {width}", duration(ours), duration(theirs), f"{theirs / ours:.0f}×")


def _search_under_cap(path: Path, Q: np.ndarray) -> tuple[float, Neighbours]:
    """The cap is Linux's limit on data, counted from what Python and the loaded kernels take."""
    Index(Q, engine="screen").query(Q)
    held = int(Path("/proc/self/status").read_text().split("VmData:")[1].split()[0]) * 1024
    resource.setrlimit(resource.RLIMIT_DATA, (held + CAP,) * 2)
    start = time.perf_counter()
    found = Index.on_disk(path, memory=CAP * 3 // 4).query(Q, K)
    return time.perf_counter() - start, found


def disk(folder: Path) -> None:
    X, Q = _data("gaussian", 4 * CAP // (4 * 64), 64, 2_000)
    np.save(path := folder / "rows.npy", X)
    expected = (index := Index(X)).query(Q, K)
    print_header(f"gaussian {len(X):,} × 64 ({_megabytes(X.nbytes)})", "Time", "Identical")
    print_row(f"In memory: build, {len(Q):,} queries", duration(best_time(lambda: Index(X).query(Q, K))), "")
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        seconds, found = process.submit(_search_under_cap, path, Q).result()
    same = all(map(np.array_equal, found, expected))
    print_row(f"On disk, capped at {_megabytes(CAP)}: {len(Q):,} queries", duration(seconds), same)
    index.save(saved := folder / "rows.index")
    same = all(map(np.array_equal, nearkin.load(saved).query(Q, K), expected))
    print_row(
        "Saved: open, one query", duration(best_time(lambda: nearkin.load(saved).query(Q[:1], K))), same
    )


_FIRST_SEARCH = """
import os, sys
os.environ["NUMBA_CACHE_DIR"] = sys.argv[2]
import numpy as np, nearkin
X = np.random.default_rng(0).random((50_000, int(sys.argv[1])), np.float32)
nearkin.Index(X).query(X[:2000], 10)
"""


def start(folder: Path) -> None:
    print_header("A whole process, 2,000 queries", "No kernel cache", "After that")
    for width in (3, 16, 64):
        command = [sys.executable, "-c", _FIRST_SEARCH, str(width), folder / f"cache-{width}"]
        run = partial(subprocess.run, command, check=True, capture_output=True)
        print_row(f"uniform 50,000 × {width}", duration(best_time(run, 1)), duration(best_time(run)))


def main() -> None:
    parts = {part.__name__: part for part in (rows, queries, updates, disk, start)}
    run_parts(parts, __doc__, ["scikit-learn"])


if __name__ == "__main__":
    main()
