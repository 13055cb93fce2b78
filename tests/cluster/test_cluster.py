"""On a real cluster of worker processes on loopback."""

import operator
import os
import socket
import sys
from importlib import import_module

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, get_task_stream
from numpy.testing import assert_array_equal
from scipy import sparse
from typer.testing import CliRunner

from nearkin import Index, KNeighborsClassifier, KNeighborsRegressor, fit
from nearkin.cli.app import app
from nearkin.cluster import ShardedClassifier, ShardedIndex, ShardedRegressor, jobs, map_on_cluster
from nearkin.cluster.index import _shard_count

rng = np.random.default_rng(0)
# One decimal and a small range, so that equal distances fall in different shards.
X, Q = rng.integers(0, 4, (200, 3)) / 10, rng.integers(0, 4, (30, 3)) / 10
LABELS = rng.choice(["ash", "elm", "oak"], 200)
UNEVEN = (3, 0, 120, 1, 2, 0, 30, 4, 5, 6, 7, 22)
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}


@pytest.fixture(scope="module")
def client():
    with LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster, Client(cluster) as client:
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
@pytest.mark.parametrize("shard_rows", [None, 70])
def test_dask_collections_give_dask_arrays(client, form, shard_rows):
    found = ShardedIndex(form(X), shard_rows=shard_rows).query(form(Q), 5)
    assert isinstance(found[0], da.Array)
    assert_identical(found, Index(X).query(Q, 5))


@pytest.mark.parametrize("shard_rows", [None, UNEVEN])
def test_own_rows_are_left_out_by_number(client, shard_rows):
    assert_identical(ShardedIndex(uneven(X), shard_rows=shard_rows).query(k=2), Index(X).query(k=2))


@pytest.mark.parametrize("count", [0, 1])
def test_fewer_queries_than_workers(client, count):
    assert_identical(ShardedIndex(X).query(Q[:count], 3), Index(X).query(Q[:count], 3))


@pytest.mark.parametrize(
    ("megabytes", "workers", "count"), [(1, 2, 1), (100, 2, 2), (100, 3, 3), (500, 100, 10), (3000, 2, 6)]
)
def test_default_shards_keep_every_worker_busy(megabytes, workers, count):
    assert _shard_count(megabytes * 2**20, workers) == count


@pytest.mark.parametrize(("shard_rows", "copies"), [(100, 1), (None, 2)])
def test_every_worker_searches_and_its_shard_stays_where_it_was_built(client, shard_rows, copies):
    index = ShardedIndex(uneven(X), shard_rows=shard_rows)
    shards = [future for each in index._copies for future in each]
    homes = dict(client.who_has(shards))
    assert (len(index._copies), len({home for (home,) in homes.values()})) == (copies, 2)
    with get_task_stream(client) as stream:
        index.query(Q, 3)
    assert len({task["worker"] for task in stream.data if "search" in str(task["key"])}) == 2
    index.query(da.from_array(Q, chunks=(2, 3)), 3)[1].compute()
    assert client.who_has(shards) == homes


@pytest.mark.parametrize("vote", [{"ties": "nearest"}, {"weights": "epanechnikov"}])
def test_classification(client, vote):
    model, local = (
        ShardedClassifier(uneven(X), uneven(LABELS), 6, shard_rows=UNEVEN, **vote),
        KNeighborsClassifier(6, **vote).fit(X, LABELS),
    )
    assert_array_equal(model.predict(Q), local.predict(Q))
    assert_array_equal(model.predict_proba(frame(Q)).compute(), local.predict_proba(Q))
    assert_array_equal(model.predict(None).compute(), local.predict(None))


@pytest.mark.filterwarnings("ignore:Dask currently has limited support")
def test_frames_with_text_labels(client):
    table = dd.from_pandas(pd.DataFrame(X).assign(tree=LABELS), npartitions=3)
    model = ShardedClassifier(table[[0, 1, 2]], table["tree"])
    assert_array_equal(model.predict(frame(Q)).compute(), KNeighborsClassifier().fit(X, LABELS).predict(Q))
    with pytest.raises(ValueError, match="columns"):
        model.predict(frame(Q)[[2, 1, 0]])


@pytest.mark.parametrize("vote", [{"weights": "distance"}, {"statistic": "median"}])
def test_regression(client, vote):
    y = np.sin(np.arange(200))
    predicted = ShardedRegressor(uneven(X), y, 6, shard_rows=70, **vote).predict(
        da.from_array(Q, chunks=(8, 3))
    )
    assert_array_equal(predicted.compute(), KNeighborsRegressor(6, **vote).fit(X, y).predict(Q))


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: ShardedIndex(X).query(Q, 201), "too large"),
        (lambda: ShardedIndex(X).query(Q[:, :2]), "2 columns"),
        (lambda: ShardedIndex(X).query(da.from_array(Q[:, :2])), "3 columns"),
        (lambda: ShardedIndex(da.from_array(X[:, 0])), "table of rows"),
        (lambda: ShardedIndex(da.from_array(X[:0])), "empty"),
        (lambda: ShardedIndex(sparse.csr_array(X)), "sparse"),
        (lambda: ShardedIndex(X).query(np.ma.masked_equal(Q, 0)), "masked"),
        (lambda: ShardedIndex(X, shard_rows=-3), "shard_rows"),
        (lambda: ShardedClassifier(X, X[:, 0]), "continuous"),
        (lambda: ShardedRegressor(X, 1.5), "one target"),
        (lambda: ShardedIndex(X).query(Q * np.nan), "NaN"),
        (lambda: ShardedIndex(np.r_[X, [[0, np.inf, 0]]]), "infinity"),
        (lambda: ShardedRegressor(X, X[:, 0], statistic=1.5).predict(Q), "statistic"),
        (lambda: ShardedRegressor(X, X[:, 0], weights="softmax", temperature=-1).predict(Q), "temperature"),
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


@pytest.fixture
def fatal_once(client, tmp_path):
    """Manhattan distance, except that the first call after `fuse` is touched ends its process."""
    fuse, before = tmp_path / "fuse", set(client.nthreads())

    def distance(a, b):
        try:
            fuse.unlink()
        except FileNotFoundError:
            return np.abs(a - b).sum()
        os._exit(1)

    yield distance, fuse
    assert before - set(client.nthreads())
    client.wait_for_workers(2)


@pytest.mark.parametrize("shard_rows", [None, UNEVEN])
def test_a_worker_that_dies_during_a_query_changes_nothing(fatal_once, shard_rows):
    distance, fuse = fatal_once
    index = ShardedIndex(uneven(X), distance, shard_rows=shard_rows)
    fuse.touch()
    assert_identical(index.query(Q, 7), Index(X, "manhattan").query(Q, 7))


def test_a_worker_that_dies_during_a_job_changes_nothing(client, fatal_once):
    distance, fuse = fatal_once
    fuse.touch()
    assert list(map_on_cluster(client.scheduler.address, distance, 0, range(9))) == list(range(9))


def test_the_command_line_scores_a_folder_of_parquet_files(client, tmp_path):
    table = pd.DataFrame(rng.normal(size=(300, 3)), columns=list("abc"))
    fit(table.assign(side=np.where(table["a"] > table["b"], "left", "right")), k=5).save(tmp_path / "model")
    dd.from_pandas(table + 0.1, npartitions=3).to_parquet(tmp_path / "new")
    command = ["predict", str(tmp_path / "model"), str(tmp_path / "new"), "--confidence", "0.9"]
    local = CliRunner().invoke(app, command)
    with get_task_stream(client) as stream:
        spread = CliRunner().invoke(app, [*command, "--scheduler", client.scheduler.address])
    assert (spread.exit_code, spread.stdout) == (0, local.stdout)
    assert len(spread.stdout.splitlines()) == 301
    assert any(str(task["key"]).startswith("answers") for task in stream.data)


def test_a_scheduler_with_no_workers_is_named_as_the_cause(monkeypatch):
    monkeypatch.setattr(jobs, "_PATIENCE_SECONDS", 0.5)
    with LocalCluster(n_workers=0, **LOOPBACK) as cluster, pytest.raises(OSError, match="dask worker"):
        list(map_on_cluster(cluster.scheduler_address, operator.mul, 3, range(2)))


def test_a_port_with_no_scheduler_is_named_as_the_cause(monkeypatch):
    monkeypatch.setattr(jobs, "_PATIENCE_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(OSError, match="dask scheduler"):
            list(map_on_cluster(f"tcp://127.0.0.1:{silent.getsockname()[1]}", operator.mul, 3, range(2)))


def test_without_dask_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "nearkin.cluster")
    with pytest.raises(ImportError, match=r"nearkin\[cluster\]"):
        import_module("nearkin.cluster")
