"""Time `Index` beside every other exact search, and check its answers.

Times are build plus query. With fewer than 1,000 queries they are the query alone, on a built index.
"""

import argparse
import statistics
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_distances
from threadpoolctl import threadpool_info

import nearkin
from benchmarks import workloads
from benchmarks.peers import Contender, peers_for
from benchmarks.timing import best_time, duration, print_header, print_machine, print_row
from benchmarks.workloads import GENERATORS, SUITES, Workload

_MANY_QUERIES = 1000
_TRIAL_QUERIES = 500
_HOPELESS = 3
"""A peer whose trial is this many times slower than the best peer's is not timed in full."""


class Job(NamedTuple):
    X: Any
    Q: Any
    k: int
    radius: float | None


class Timing(NamedTuple):
    seconds: float
    build: float | None


def ours(metric: str, engine: str, all_rows: bool) -> Contender:
    def nearest(index: nearkin.Index, Q: Any, k: int) -> Any:
        """Among all rows, the peers' k neighbours include the row itself."""
        return index.query(k=k - 1) if all_rows and len(Q) == len(index) else index.query(Q, k)

    return Contender(
        partial(nearkin.Index, metric=metric, engine=engine), nearest, nearkin.Index.query_radius
    )


def _ask(contender: Contender, index: Any, Q: Any, job: Job) -> Any:
    return (
        contender.nearest(index, Q, job.k) if job.radius is None else contender.within(index, Q, job.radius)
    )


def measure(contender: Contender, job: Job) -> Timing:
    X, Q = contender.prepare(job.X), contender.prepare(job.Q)

    def whole() -> Any:
        index = contender.build(X)
        _ask(contender, index, Q, job)
        return index

    if Q.shape[0] >= _MANY_QUERIES:
        return Timing(best_time(whole, repeats=9), None)

    def built() -> Any:
        index = whole()
        _ask(contender, index, Q, job)  # nearkin scans for a first small query, and builds for the second.
        return index

    index = built()
    return Timing(best_time(lambda: _ask(contender, index, Q, job), 200, 0.5), best_time(built, 3))


def _estimate(contender: Contender, job: Job) -> float:
    """From a few of the queries. This also warms the peer up."""
    X, Q, kept = contender.prepare(job.X), contender.prepare(job.Q[:_TRIAL_QUERIES]), []
    build = best_time(lambda: kept.append(contender.build(X)), 2, 0.2)
    _ask(contender, kept[0], Q[:1], job)  # An engine that is forced compiles and builds here.
    query = best_time(lambda: _ask(contender, kept[0], Q, job), 2, 0.2)
    return query * job.Q.shape[0] / Q.shape[0] + build * (job.Q.shape[0] >= _MANY_QUERIES)


def fastest(peers: dict[str, Contender], job: Job) -> tuple[str, Timing]:
    estimates = {name: _estimate(peer, job) for name, peer in peers.items()}
    hopeful = [name for name in peers if estimates[name] <= _HOPELESS * min(estimates.values())]
    return min(((name, measure(peers[name], job)) for name in hopeful), key=lambda entry: entry[1].seconds)


def check(job: Job, metric: str) -> None:
    """Compare twenty of the answers with SciPy's or scikit-learn's distances in float64."""
    index, lines = nearkin.Index(job.X, metric), np.linspace(0, job.Q.shape[0] - 1, 20).astype(int)
    distances, rows = (
        index.query(job.Q, job.k) if job.radius is None else index.query_radius(job.Q, job.radius)
    )
    if sparse.issparse(job.X) or metric == "haversine":
        table = pairwise_distances(job.Q[lines], job.X, metric)
    else:
        table = cdist(job.Q[lines], job.X, metric.replace("manhattan", "cityblock"))
    for line, expected in zip(lines, table, strict=True):
        count = job.k if job.radius is None else np.count_nonzero(expected <= job.radius)
        np.testing.assert_allclose(
            distances[line], np.sort(np.partition(expected, count)[:count]), 1e-9, 1e-12
        )
        np.testing.assert_allclose(distances[line], expected[rows[line]], 1e-9, 1e-12)


def compare(workload: Workload, options: argparse.Namespace) -> float:
    workload, X, Q = workloads.load(workload, options.seed, options.data)
    job = Job(X, X if Q is None else Q, workload.k, None)
    if workload.radius:
        job = job._replace(radius=float(np.median(nearkin.Index(X).query(Q[:200], job.k).distances[:, -1])))
    check(job, workload.metric)
    own = measure(ours(workload.metric, "auto", Q is None), job)
    forced = {name: ours(workload.metric, name, Q is None) for name in ("tree", "screen")}
    name, other = fastest(forced if options.engines else peers_for(workload, sparse.issparse(X)), job)
    print_row(
        workload, _text(own), name, _text(other), f"{other.seconds / own.seconds:.{1 + options.engines}f}×"
    )
    return other.seconds / own.seconds


def _text(timing: Timing) -> str:
    return duration(timing.seconds) + (f" (build {duration(timing.build)})" if timing.build else "")


def _warm_up() -> None:
    """One long job moves a process from NumPy to the kernels for good."""
    X = np.random.default_rng(0).random((50_000, 3))
    nearkin.Index(X).query()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "suites", nargs="*", default=["headline"], help=f"all, or any of: {', '.join(SUITES)}"
    )
    parser.add_argument("--data", type=Path, help="a folder of real sets: NAME.npz, with X_train and X_test")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="run the workloads whose description holds this text")
    parser.add_argument(
        "--engines", action="store_true", help="compare with the forced engines, not the peers"
    )
    options = parser.parse_args()
    print_machine(["scikit-learn", "scipy", "pykdtree", "napf", "faiss-cpu", "scikit-learn-intelex"])
    _warm_up()
    for suite in SUITES if options.suites == ["all"] else options.suites:
        chosen = [
            workload
            for workload in SUITES[suite]
            if options.only in str(workload)
            and (
                workload.data in GENERATORS
                or (options.data and (options.data / f"{workload.data}.npz").exists())
            )
        ]
        if chosen:
            print_header(suite.capitalize(), "nearkin", "Fastest other", "Its time", "Ratio")
            ratios = [compare(workload, options) for workload in chosen]
            print_row("**Geometric mean**", "", "", "", f"**{statistics.geometric_mean(ratios):.1f}×**")
    libraries = {
        f"{pool['internal_api']} ({pool.get('architecture')})"
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    }
    print(f"\nBLAS: {', '.join(sorted(libraries))}")


if __name__ == "__main__":
    main()
