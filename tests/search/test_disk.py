import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import sparse

import nearkin
from nearkin import Index
from nearkin.search import saving
from nearkin.search.engines.screen import ScreenEngine
from nearkin.search.engines.tree import TreeEngine
from tests.search import oracle


@pytest.mark.parametrize("form", ["npy", "fortran", "map", "parquet"])
def test_rows_on_disk_give_the_same_answers(engine, form, tmp_path):
    X, Q = oracle.make("ties", 0, 7001, 9, 4)
    np.save(source := tmp_path / "rows.npy", np.asfortranarray(X) if form == "fortran" else X)
    if form == "map":
        source = np.load(source, mmap_mode="r")
    elif form == "parquet":
        pq.write_table(pa.table(dict(zip("abcd", X.T, strict=True))), tmp_path / "rows.parquet", 1500)
        source = nearkin.ParquetRows(tmp_path / "rows.parquet")
    index, table = Index.on_disk(source, memory=2**20), oracle.all_distances(X, Q)
    for k in (5, 3000):
        oracle.assert_same(index.query(Q, k), oracle.nearest(table, k))
    oracle.assert_within(index.query_radius(Q, 1.0), table, 1.0)


def test_a_fault_on_disk_is_placed_by_its_row(tmp_path):
    X = np.ones((9000, 4))
    X[8000, 2] = np.nan
    np.save(tmp_path / "rows.npy", X)
    with pytest.raises(ValueError, match="row 8000, column 2"):
        Index.on_disk(tmp_path / "rows.npy", memory=2**20).query(X[:1])


_UNDER_A_CAP = """
import resource, sys, numpy as np, nearkin

queries = np.load(sys.argv[2])
nearkin.Index(queries, engine="screen").query(queries)
held = int(open("/proc/self/status").read().split("VmData:")[1].split()[0]) * 1024
resource.setrlimit(resource.RLIMIT_DATA, (held + 48 * 2**20,) * 2)
try:
    np.load(sys.argv[1])
except MemoryError:
    print(*nearkin.Index.on_disk(sys.argv[1], memory=2**25, engine="screen").query(queries).rows[:, 0])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limit on a process's data")
def test_four_times_the_memory_cap_is_searched_exactly(tmp_path):
    X = np.random.default_rng(0).random((4 * 48 * 2**20 // 256, 64), np.float32)
    wanted = np.arange(5, len(X), 9973)
    np.save(tmp_path / "rows.npy", X)
    np.save(tmp_path / "queries.npy", X[wanted] + 1e-3)
    command = [sys.executable, "-c", _UNDER_A_CAP, tmp_path / "rows.npy", tmp_path / "queries.npy"]
    assert subprocess.check_output(command, text=True).split() == list(map(str, wanted))


@pytest.mark.parametrize(
    ("metric", "parameters", "form"),
    [
        ("euclidean", {}, np.asarray),
        ("correlation", {}, np.asarray),
        ("mahalanobis", {"VI": np.eye(6) + 0.3}, np.asarray),
        ("minkowski", {"p": 3}, np.asarray),
        ("cosine", {}, sparse.csr_array),
    ],
)
def test_a_saved_index_opens_with_no_rebuild(engine, metric, parameters, form, tmp_path, monkeypatch):
    X, Q = oracle.make("mostly zero", 0, 6100, 20, 6)
    index = Index(form(X[:6000]), metric, **parameters)
    index.add(form(X[6000:]))
    index.remove([3, 6001])
    index.save(tmp_path / "index")
    expected = index.query(Q, 7)
    monkeypatch.delattr(TreeEngine, "build")
    monkeypatch.delattr(ScreenEngine, "build")
    opened = nearkin.load(tmp_path / "index")
    oracle.assert_same(opened.query(Q, 7), expected)
    assert opened.add(form(X[:1])).tolist() == [6100]


def test_an_index_saved_by_another_version_builds_its_own_engine(engine, tmp_path, monkeypatch):
    X, Q = oracle.make("clustered", 0, 500, 20, 6)
    with monkeypatch.context() as patch:
        patch.setattr(saving, "__version__", "0.0.1")
        Index(X, "cosine").save(tmp_path / "index")
    expected = oracle.nearest(oracle.all_distances(X, Q, "cosine"), 4)
    oracle.assert_same(nearkin.load(tmp_path / "index").query(Q, 4), expected)


def test_format_1_opens(engine):
    """It holds (0, 0), (1, 2) … (9, 18) under Manhattan with weights (3, 1), and row 4 is removed."""
    index = nearkin.load(Path(__file__).parent / "format-1.index")
    distances, rows = index.query([[4, 9]], 3)
    assert (distances.tolist(), rows.tolist()) == ([[3 * 1 + 1, 3 * 1 + 3, 3 * 2 + 3]], [[5, 3, 6]])
    assert index.add([[0, 0]]).tolist() == [10]
