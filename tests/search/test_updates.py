import threading

import numpy as np
import pytest
from scipy import sparse

from nearkin import Index
from tests.search import oracle


@pytest.mark.parametrize(
    ("kind", "metric", "form"),
    [
        ("ties", "euclidean", np.asarray),
        ("clustered", "manhattan", np.asarray),
        ("mostly zero", "cosine", np.asarray),
        ("mostly zero", "cosine", sparse.csr_array),
    ],
)
def test_any_adds_and_removes_equal_a_fresh_search(engine, kind, metric, form):
    random, (X, Q) = np.random.default_rng(0), oracle.make(kind, 0, 6000, 6, 40)
    table, index = oracle.all_distances(X, Q, metric), Index(form(X[:2000]), metric)
    live, used = np.arange(2000), 2000
    for _ in range(25):
        count = random.choice([1, 1, 3, 40, 300])
        if random.random() < 0.5:
            added = index.add(form(X[used : used + count]))
            assert added.tolist() == list(range(used, used + count))
            live, used = np.append(live, added), used + count
        else:  # The very rows that the queries want.
            gone = live[table[random.integers(6), live].argsort()[:count]]
            index.remove(gone)
            live = np.setdiff1d(live, gone)
        distances, places = oracle.nearest(table[:, live], 8)
        oracle.assert_same(index.query(Q, 8), (distances, live[places]))
    np.testing.assert_array_equal(index.row_numbers, live)


def test_an_emptied_index_refuses_queries_and_never_reuses_a_number():
    index = Index(np.eye(2))
    index.remove([0, 1])
    with pytest.raises(ValueError, match="only 0 rows"):
        index.query([[0, 0]])
    assert index.add([[0.5, 0]]).tolist() == [2]
    assert index.query([[0, 0]]).rows.tolist() == [[2]]


def test_a_query_sees_all_of_an_update_or_none_of_it(engine):
    index, done = Index(np.random.default_rng(0).random((3000, 12)) + 5), threading.Event()

    def update():
        for _ in range(60):
            index.remove(index.add(np.zeros((4, 12))))
        done.set()

    threading.Thread(target=update).start()
    seen = set()
    while not done.is_set() or not seen:
        seen.add(int(np.count_nonzero(index.query(np.zeros((1, 12)), 6).distances == 0)))
    assert seen <= {0, 4}
