"""On a real cluster of worker processes on loopback."""

import operator
import os
import subprocess
import sys
from pathlib import Path

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal

from nearkin import Index, KNeighborsClassifier, KNeighborsRegressor
from nearkin.cluster import ShardedClassifier, ShardedIndex, ShardedRegressor, map_on_cluster

rng = np.random.default_rng(0)
# One decimal and a small range, so that equal distances fall in different shards.
X, Q = rng.integers(0, 4, (200, 3)) / 10, rng.integers(0, 4, (30, 3)) / 10
LABELS = rng.choice(["ash", "elm", "oak"], 200)
UNEVEN = (3, 0, 120, 1, 2, 0, 30, 4, 5, 6, 7, 22)


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        yield client


def uneven(array):
    return da.from_array(array, chunks=(UNEVEN, *[2] * (array.ndim - 1)))


def frame(array):
    return dd.from_pandas(pd.DataFrame(array), npartitions=3)


def assert_identical(found, expected):
    for part, expected_part in zip(found, expected, strict=True):
        assert_array_equal(np.asarray(part), expected_part, strict=True)


@pytest.mark.parametrize(("metric", "params"), [("euclidean", {}), ("cosine", {}), ("minkowski", {"p": 3})])
def test_uneven_empty_and_tiny_shards_give_the_answers_of_one_machine(client, metric, params):
    sharded, local = ShardedIndex(uneven(X), metric, shard_rows=UNEVEN, **params), Index(X, metric, **params)
    for k in (1, 9, 200):
        found = sharded.query(Q, k)
        assert isinstance(found[0], np.ndarray)
        assert_identical(found, local.query(Q, k))


@pytest.mark.parametrize("form", [lambda rows: da.from_array(rows, chunks=(7, 2)), frame])
def test_dask_collections_give_lazy_answers(client, form):
    found = ShardedIndex(form(X)).query(form(Q), 5)
    assert isinstance(found[0], da.Array)
    assert_identical(found, Index(X).query(Q, 5))


def test_own_rows_are_left_out_by_number(client):
    assert_identical(ShardedIndex(uneven(X)).query(k=2), Index(X).query(k=2))


def test_no_queries_give_no_answers(client):
    assert_identical(ShardedIndex(X).query(Q[:0], 3), Index(X).query(Q[:0], 3))


def test_shards_are_spread_and_stay_where_they_were_built(client):
    index = ShardedIndex(uneven(X))
    homes = dict(client.who_has(list(index._shards)))
    assert len({home for (home,) in homes.values()}) == 2
    index.query(Q, 3)
    assert client.who_has(list(index._shards)) == homes


@pytest.mark.parametrize("vote", [{"ties": "nearest"}, {"weights": "epanechnikov"}])
def test_classification(client, vote):
    model, local = (
        ShardedClassifier(uneven(X), uneven(LABELS), 6, shard_rows=UNEVEN, **vote),
        KNeighborsClassifier(6, **vote).fit(X, LABELS),
    )
    assert_array_equal(model.predict(Q), local.predict(Q))
    assert_array_equal(model.predict_proba(frame(Q)).compute(), local.predict_proba(Q))
    assert_array_equal(model.predict(None).compute(), local.predict(None))


def test_frames_with_text_labels(client):
    table = dd.from_pandas(pd.DataFrame(X).assign(tree=LABELS), npartitions=3)
    model = ShardedClassifier(table[[0, 1, 2]], table["tree"])
    assert_array_equal(model.predict(frame(Q)).compute(), KNeighborsClassifier().fit(X, LABELS).predict(Q))
    with pytest.raises(ValueError, match="columns"):
        model.predict(frame(Q)[[2, 1, 0]])


@pytest.mark.parametrize("vote", [{"weights": "distance"}, {"statistic": "median"}])
def test_regression(client, vote):
    y = np.sin(np.arange(200))
    predicted = ShardedRegressor(uneven(X), y, 6, **vote).predict(da.from_array(Q, chunks=(8, 3)))
    assert_array_equal(predicted.compute(), KNeighborsRegressor(6, **vote).fit(X, y).predict(Q))


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: ShardedIndex(X).query(Q, 201), "too large"),
        (lambda: ShardedIndex(X).query(Q[:, :2]), "3 columns"),
        (lambda: ShardedIndex(X).query(Q * np.nan), "NaN"),
        (lambda: ShardedIndex(np.r_[X, [[0, np.inf, 0]]]), "infinity"),
        (lambda: ShardedIndex(X[:0]), "shape"),
        (lambda: ShardedIndex(X, "precomputed"), "precomputed"),
        (lambda: ShardedClassifier(X, LABELS[1:]), "one target"),
        (lambda: ShardedRegressor(X, np.full(200, np.nan)), "NaN"),
    ],
)
def test_bad_input_is_refused(client, attempt, cause):
    with pytest.raises(ValueError, match=cause):
        attempt()


def test_jobs_come_back_in_order(client):
    assert list(map_on_cluster(client.scheduler.address, operator.mul, 3, range(12))) == list(range(0, 36, 3))


def test_a_worker_that_dies_during_a_query_changes_nothing(client, tmp_path):
    fuse = tmp_path / "fuse"

    def fatal_once(a, b):
        try:
            Path(fuse).unlink()
        except FileNotFoundError:
            return np.abs(a - b).sum()
        os._exit(1)

    index, before = ShardedIndex(uneven(X), fatal_once), set(client.nthreads())
    expected = Index(X, fatal_once).query(Q, 7)
    fuse.touch()
    assert_identical(index.query(Q, 7), expected)
    assert before - set(client.nthreads())


def test_without_dask_the_message_says_what_to_install():
    script = "import sys; sys.modules['distributed'] = None; import nearkin.cluster"
    assert (
        "nearkin[cluster]"
        in subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    )
