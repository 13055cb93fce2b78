"""The one thread pool. Kernels and NumPy release the GIL, so threads share the cores."""

import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from numbers import Integral
from typing import Any, Generic, TypeVar

from nearkin.arrays import Array
from nearkin.search import progress

Item = TypeVar("Item")
Result = TypeVar("Result")

_CACHED_VALUES = 2**16


def thread_count(n_jobs: int | None) -> int:
    """-1 means every core that this process may use, -2 all but one, and so on.

    None means every core, or OMP_NUM_THREADS of them: joblib and Dask set that in their workers.
    """
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if n_jobs is None:
        limit = os.environ.get("OMP_NUM_THREADS", "")
        return min(int(limit) or cores, cores) if limit.isdecimal() else cores
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}.")
    return min(n_jobs, cores) if n_jobs > 0 else max(cores + 1 + n_jobs, 1)


def spans(count: int, size: int) -> list[slice]:
    """Cut range(count) into slices of `size` items, or of one if `size` is less."""
    size = max(size, 1)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def shares(count: int, smallest: int, largest: int, n_jobs: int | None, each: int = 4) -> list[slice]:
    """Cut range(count) into `each` equal spans for each thread, as far as the limits on their size allow."""
    if count <= min(smallest, largest):
        return [slice(0, count)]
    threads = thread_count(n_jobs)
    size = max(min(max(count // (each * threads), smallest), largest), 1)
    parts = -(-count // (size * threads)) * threads
    return spans(count, -(-count // parts))


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Keyed by process, because a forked child inherits the pool but not its threads."""
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="nearkin")


def run(
    function: Callable[[Item], Result], items: Sequence[Item], n_jobs: int | None, label: str = ""
) -> list[Result]:
    """Return `function(item)` for each item, in order, reporting progress if there is a label.

    The caller works too, so calls may nest and never wait for a busy pool. An error or Ctrl-C drops
    the items not yet started: keep each one short.
    """
    if len(items) == 1:
        return [function(items[0])]
    results: list[Any] = [None] * len(items)
    waiting = deque(range(len(items)))

    def work() -> None:
        try:
            while (position := _next(waiting)) is not None:
                results[position] = function(items[position])
                if label:
                    progress.report(label, max(len(items) - len(waiting) - 1, 0), len(items))
        finally:
            waiting.clear()

    helpers = [_pool(os.getpid()).submit(work) for _ in range(min(thread_count(n_jobs), len(items)) - 1)]
    work()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    if label:
        progress.report(label, len(items), len(items))
    return results


def map_rows(function: Callable[[Array], Array], rows: Array, results: Array, n_jobs: int | None) -> Array:
    """Fill `results` with a function that treats each row alone, on spans that fit the cache."""

    def fill(span: slice) -> None:
        results[span] = function(rows[span])

    run(fill, spans(len(rows), _CACHED_VALUES // rows.shape[1]), n_jobs)
    return results


def _next(waiting: deque[int]) -> int | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


class ForkSafeLock:
    """Call it for a lock that a forked child finds open, whoever held it in the parent."""

    def __init__(self) -> None:
        self._by_process: dict[int, threading.Lock] = {}

    def __call__(self) -> threading.Lock:
        return self._by_process.setdefault(os.getpid(), threading.Lock())


class PerThread(Generic[Item]):
    """Working space that each thread makes once, and reuses for all its tasks."""

    def __init__(self, make: Callable[[], Item]) -> None:
        self._make = make
        self._by_thread: dict[int, Item] = {}

    def get(self) -> Item:
        if (thread := threading.get_ident()) not in self._by_thread:
            self._by_thread[thread] = self._make()
        return self._by_thread[thread]

    def all(self) -> list[Item]:
        return list(self._by_thread.values())
