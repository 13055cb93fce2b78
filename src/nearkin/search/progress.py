"""Progress reports from long loops, for whoever is watching."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Watcher = Callable[[str, int, int], None]

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Call `watcher(label, done, total)` as loops on this thread advance. Loops may nest."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def report(label: str, done: int, total: int) -> None:
    if watcher := _watcher.get():
        watcher(label, done, total)


def track(items: Collection[Item], label: str) -> Iterator[Item]:
    """Yield the items, reporting progress through them."""
    for done, item in enumerate(items):
        report(label, done, len(items))
        yield item
    report(label, len(items), len(items))
