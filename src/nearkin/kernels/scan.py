"""Measure every row where it lies. With nothing to build, this suits few queries or few rows."""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import Floats
from nearkin.kernels.compiler import search_kernel
from nearkin.kernels.folds import Fold
from nearkin.kernels.points import Points, checked_key, padded, read_row
from nearkin.kernels.pool import Job, Pool, deliver, first_limit, next_look, tighten


class Workspace(NamedTuple):
    pool: Pool
    spare: Pool
    query: Floats

    @classmethod
    def allocate(cls, k: int, width: int) -> "Workspace":
        return cls(Pool.allocate(k), Pool.allocate(k), np.empty(padded(width)))


@search_kernel
def scan(fold: Fold, points: Points, queries: Points, job: Job, space: Workspace) -> None:
    pool, spare, buffer = space
    k = job.rows.shape[1]
    for query in range(len(job.rows)):
        read_row(queries, query, buffer)
        count, look, limit = 0, k, first_limit(fold, job, query)
        for row in range(len(points.raw)):
            key = checked_key(fold, points, row, buffer, limit)
            if key <= limit:
                pool.keys[count], pool.rows[count], count = key, row, count + 1
                if count >= look:
                    count, limit = tighten(fold, pool, spare, count, k, limit)
                    look = next_look(count, k)
        deliver(fold, pool, spare, count, job, query)
