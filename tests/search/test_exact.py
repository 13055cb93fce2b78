"""Every engine against the oracle, bit for bit. tests/kernels repeats this on other instruction sets."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from nearkin import Index
from nearkin.search.engines.sparse import SparseEngine
from tests.search import oracle

ENGINES = ["numpy", "scan", "tree", "screen"]
WIDTHS = [1, 2, 3, 4, 7, 8, 9, 17, 33, 67, 131, 300]


def check(X, Q, k, metric="euclidean", **options):
    expected = oracle.nearest(oracle.all_distances(X, Q, metric), k)
    oracle.assert_same(Index(X, metric, **options).query(Q, k), expected)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("metric", oracle.FORMULAS)
@settings(max_examples=3)
@given(seed=st.integers(0, 2**31))
def test_every_kind_of_data(engine, metric, seed):
    for number, kind in enumerate(oracle.KINDS):
        random = np.random.default_rng([seed, number])
        rows, width = int(random.choice([1, 2, 17, 65, 333, 1100])), int(random.choice(WIDTHS))
        X, Q = oracle.make(kind, seed, rows, int(random.choice([1, 7, 37])), width)
        check(X, Q, min(rows, int(random.choice([1, 2, 10, 17, 90, 2000]))), metric, engine=engine)


@pytest.mark.parametrize("engine", ["tree", "screen"])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "hamming"])
@pytest.mark.parametrize("kind", oracle.KINDS)
def test_many_cells_and_threads(engine, metric, kind):
    X, Q = oracle.make(kind, 1, 9001, 1501, 3 + len(kind))
    distances, rows = Index(X, metric, engine=engine).query(Q, 11)
    expected = oracle.nearest(oracle.all_distances(X, Q[::61], metric), 11)
    oracle.assert_same((distances[::61], rows[::61]), expected)


@pytest.mark.parametrize("engine", ENGINES[1:])
@pytest.mark.parametrize("kind", ["extremes", "pixels", "long tails"])
def test_wide_rows_overflow_no_euclidean_sum(engine, kind):
    check(*oracle.make(kind, 2, 150, 7, 3001), 5, engine=engine)


def test_rows_too_wide_for_byte_codes():
    check(*oracle.make("extremes", 2, 20, 3, 2**15 + 1), 5, engine="screen")


@pytest.mark.parametrize("engine", ENGINES)
def test_two_euclidean_squares_that_share_a_root_go_by_row(engine):
    X = np.array([[1.0, 2.0**-26], [1.0, 0.0]])
    assert (X**2).sum(axis=1).tolist() == [1 + 2.0**-52, 1.0]
    assert Index(X, engine=engine).query([[0, 0]], 1).rows.tolist() == [[0]]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("kind", ["ties", "one decimal", "repeated rows", "outliers", "clustered"])
def test_euclidean_radius(engine, kind):
    X, Q = oracle.make(kind, 3, 700, 150, 5)
    table, index = oracle.all_distances(X, Q), Index(X, engine=engine)
    radii = np.sort(table)[np.arange(150), np.arange(150) ** 2 % 700]  # Each lies exactly on a row.
    for radius in (radii, 0.0, np.inf):
        oracle.assert_within(index.query_radius(Q, radius), table, radius)


@pytest.mark.parametrize("way", ["numpy", "by row", "by column"])
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "manhattan", "cosine"])
@pytest.mark.parametrize("kind", ["gaussian", "ties", "offset", "long tails", "huge", "mixed scales"])
def test_sparse_rows(way, metric, kind, monkeypatch):
    monkeypatch.setattr(SparseEngine, "_one_pass_pays", lambda *_: way == "by row")
    engine = "numpy" if way == "numpy" else "scan"
    X, Q = oracle.make(kind, 4, 301, 75, 90)
    random = np.random.default_rng(4)
    X, Q = (points * (random.random(points.shape) < 0.04) for points in (X, Q))
    table, index = oracle.all_distances(X, Q, metric), Index(sparse.csc_array(X), metric, engine=engine)
    for k in (1, 12, 301):
        oracle.assert_same(index.query(sparse.csr_matrix(Q), k), oracle.nearest(table, k))
    oracle.assert_within(index.query_radius(Q, np.median(table)), table, np.median(table))


def test_sparse_rows_with_a_billion_columns():
    X = sparse.csr_array(([3.0, 4.0, 1.0], [5, 10**9, 5], [0, 2, 3, 3]), shape=(3, 10**9 + 1))
    distances, rows = Index(X, engine="scan").query(X[[2]], 3)
    assert (distances.tolist(), rows.tolist()) == ([[0, 1, 5]], [[2, 1, 0]])
