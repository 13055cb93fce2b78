"""Sharing the cores among pieces of learning, whose matrix products are too small to share well."""

from collections.abc import Callable, Sequence
from functools import cache

from threadpoolctl import ThreadpoolController

from nearkin.learn.features import Features
from nearkin.search.threads import Item, Result, run

_WORTH_THREADS = range(2**11, 2**22)
"""With fewer cells, threads would only queue for the GIL. With more, their copies take too much memory."""

_libraries = cache(ThreadpoolController)


def side_by_side(
    job: Callable[[Item], Result], items: Sequence[Item], table: Features, label: str
) -> list[Result]:
    """Do a job on the table for each item. BLAS gets one thread, or its rounding varies with the cores."""
    with _libraries().limit(limits=1, user_api="blas"):
        return run(job, items, None if len(table) * len(table.names) in _WORTH_THREADS else 1, label)
