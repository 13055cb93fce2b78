import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import haversine_distances

from nearkin import Index
from nearkin.search.threads import thread_count
from tests.search import oracle


@pytest.mark.parametrize("kind", ["gaussian", "repeated rows"])
def test_a_row_is_left_out_by_its_number(engine, kind):
    X, _ = oracle.make(kind, 0, 200, 0, 4)
    table = oracle.all_distances(X, X)
    np.fill_diagonal(table, np.inf)
    oracle.assert_same(Index(X).query(k=7), oracle.nearest(table, 7))
    oracle.assert_same(Index(X).query_rows([150, 3], k=7), oracle.nearest(table[[150, 3]], 7))
    oracle.assert_within(Index(X).query_radius(radius=1.0), table, 1.0)


def test_include_self_holds_among_copies(engine):
    rows = Index(np.ones((50, 3))).query(k=3, include_self=True).rows
    assert rows.tolist() == [[0, 1, max(row, 2)] for row in range(50)]


def test_storage_threads_and_batches_change_nothing(engine):
    X, Q = oracle.make("pixels", 0, 500, 90, 6)
    expected = oracle.nearest(oracle.all_distances(X, Q), 9)
    for dtype in (np.uint8, np.int16, np.int64, np.float16, np.float32, ">f8"):
        oracle.assert_same(Index(np.asfortranarray(X, dtype), n_jobs=1).query(Q.astype(dtype), 9), expected)
    index = Index(X.tolist())
    oracle.assert_same(np.concatenate([index.query([query], 9) for query in Q], axis=1), expected)


@pytest.mark.parametrize("width", [2, 7, 40])
def test_answers_hold_as_the_automatic_engine_changes(width):
    X, Q = oracle.make("clustered", 0, 30_000, 3000, width)
    Index(X).query(Q)  # A long job, which moves the process to the kernels.
    index, expected = Index(X), oracle.nearest(oracle.all_distances(X, Q[:3]), 5)
    for count in (3, 3, 40, 3000, 3):
        oracle.assert_same([part[:3] for part in index.query(Q[:count], 5)], expected)


_WEIGHTS = np.array([1.0, 0.0, 30.0, 0.2, 5.0])
_PRECISION = np.eye(5) + 0.4


@pytest.mark.parametrize(
    ("metric", "parameters"),
    [
        *[("minkowski", {"p": p}) for p in (0.5, 1.2, 3, 9.5)],
        *[("minkowski", {"p": p, "w": _WEIGHTS}) for p in (1, 2, np.inf)],
        ("seuclidean", {"V": _WEIGHTS + 1}),
        ("mahalanobis", {"VI": _PRECISION}),
        ("canberra", {}),
    ],
)
def test_other_metrics_agree_with_scipy_and_across_engines(engine, metric, parameters):
    X, Q = np.split(np.random.default_rng(0).normal(size=(460, 5)), [400])
    distances, rows = oracle.nearest(cdist(Q, X, metric, **parameters), 8)
    found = Index(X, metric, **parameters).query(Q, 8)
    np.testing.assert_array_equal(found.rows, rows)
    np.testing.assert_allclose(found.distances, distances, 1e-12)
    X, Q = oracle.make("one decimal", 0, 400, 60, 5)
    everything = Index(X, metric, engine="numpy", **parameters).query(Q, 400)
    oracle.assert_same(Index(X, metric, **parameters).query(Q, 8), [part[:, :8] for part in everything])


def test_haversine_crosses_the_poles_and_the_date_line(engine):
    X, Q = np.split(np.random.default_rng(0).uniform(-1, 1, (560, 2)) * [np.pi / 2, np.pi], [500])
    distances, rows = oracle.nearest(haversine_distances(Q, X), 6)
    found = Index(X, "haversine").query(Q, 6)
    np.testing.assert_array_equal(found.rows, rows)
    np.testing.assert_allclose(found.distances, distances, 1e-12)


def test_editing_the_array_changes_nothing(engine):
    X = np.array([[0.0], [1.0], [5.0]])
    index = Index(X)
    X[:] = X[::-1].copy()
    assert index.query([[4.0]]).rows.tolist() == [[2]]


def test_an_index_pickles(engine):
    X, Q = oracle.make("ties", 0, 100, 9, 3)
    index = Index(X, "manhattan")
    index.remove([0, 7])
    oracle.assert_same(pickle.loads(pickle.dumps(index)).query(Q, 5), index.query(Q, 5))


def test_no_queries_give_no_lines(engine):
    assert Index(np.eye(3)).query(np.empty((0, 3)), 2).rows.shape == (0, 2)


@pytest.mark.parametrize("width", [3, 12])
def test_working_memory_does_not_grow_with_the_queries(width):
    X = np.random.default_rng(0).random((1_000_000, width), np.float32)
    index = Index(X[:2000])
    index.query(X[:100_000])
    tracemalloc.start()
    result = index.query(X, 10)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak - result.distances.nbytes - result.rows.nbytes < 160e6


def test_workers_of_other_libraries_limit_the_threads(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert thread_count(None) == 1


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[0, 1], [2, np.nan]], "NaN .* row 1, column 1"),
        (np.float32([[0, 1], [-np.inf, 0]]), "infinity at row 1, column 0"),
        ([[1e200, 0]], "squares overflow"),
        ([[1e-200, 0]], "squares vanish"),
        (sparse.csr_array([[0, np.nan]]), "NaN .* row 0, column 1"),
        ([1, 2], "two-dimensional"),
        ([[1, 2], [3]], "rectangular"),
        ([["a", "b"]], "real numbers"),
        ([[1j, 0]], "real numbers"),
        (np.ma.masked_equal([[1, 2]], 2), "masked"),
    ],
)
def test_bad_rows_are_refused_as_data_as_queries_and_as_additions(rows, message):
    index = Index(np.eye(2))
    for use in (Index, index.query, index.query_radius, index.add):
        with pytest.raises(ValueError, match=message):
            use(rows)
    assert len(index) == 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda index: Index(np.empty((0, 2))), "empty"),
        (lambda index: Index(np.eye(2), "nearest"), "Unknown metric"),
        (lambda index: Index(np.eye(2), engine="fast"), "Unknown engine"),
        (lambda index: Index(np.eye(2), n_jobs=0), "n_jobs"),
        (lambda index: Index(np.eye(2), "cosine", p=3), "Wrong parameters"),
        (lambda index: index.query([[1, 2, 3]]), "3 columns, but the indexed rows have 2"),
        (lambda index: index.query([[1, 2]], 3), "k=3 is too large"),
        (lambda index: index.query(k=2), "only 1 other rows"),
        (lambda index: index.query([[1, 2]], 0), "at least 1"),
        (lambda index: index.query([[1, 2]], 1.5), "whole number"),
        (lambda index: index.query_radius([[1, 2]], -1), "radius"),
        (lambda index: index.query_radius([[1, 2]], np.nan), "radius"),
        (lambda index: index.remove([0, 5]), "Row 5 is not in the index"),
        (lambda index: index.query(pd.DataFrame({"b": [1], "a": [0]})), "another order"),
    ],
)
def test_bad_requests_name_their_cause(call, message):
    index = Index(pd.DataFrame(np.eye(2), columns=["a", "b"]))
    with pytest.raises(ValueError, match=message):
        call(index)
    assert len(index) == 2
