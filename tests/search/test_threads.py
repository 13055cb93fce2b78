import multiprocessing
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from nearkin import Index
from tests.search import oracle

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and signals")


def test_concurrent_callers_share_an_unbuilt_index(engine):
    X, Q = oracle.make("clustered", 0, 3000, 300, 7)
    index, (distances, rows) = Index(X), oracle.nearest(oracle.all_distances(X, Q), 12)
    requests = [(count, k) for count in (1, 40, 300) for k in (1, 5, 12)] * 3
    with ThreadPoolExecutor(8) as callers:
        answers = callers.map(lambda request: index.query(Q[: request[0]], request[1]), requests)
    for (count, k), found in zip(requests, answers, strict=True):
        oracle.assert_same(found, (distances[:count, :k], rows[:count, :k]))


@posix
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_searches(engine):
    X, Q = oracle.make("clustered", 0, 3000, 600, 7)
    index = Index(X)
    expected = index.query(Q, 5)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: oracle.assert_same(index.query(Q, 5), expected), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


_ENDLESS = """
import sys, numpy as np, nearkin

X = np.random.default_rng(0).random((300_000, 40), np.float32)
index = nearkin.Index(X, engine=sys.argv[1])
for _ in range(2):
    index.query(X[:40])
print(flush=True)
while True:
    index.query(X, 100)
"""


@posix
@pytest.mark.parametrize("engine", ["scan", "tree", "screen"])
def test_ctrl_c_stops_a_long_search(engine):
    command = [sys.executable, "-c", _ENDLESS, engine]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as search:
        search.stdout.readline()
        time.sleep(0.5)
        search.send_signal(signal.SIGINT)
        try:
            assert "KeyboardInterrupt" in search.communicate(timeout=10)[1]
        finally:
            search.kill()
