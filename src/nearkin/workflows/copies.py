"""Rows that repeat each other in full, and so can flatter a score."""

import numpy as np
import pyarrow as pa

from nearkin.arrays import Array, Flags, Integers
from nearkin.learn.features import Features
from nearkin.learn.validation import Design


def copy_codes(features: Features, target: Array) -> Integers:
    """A code for each row, shared by the rows with the same target and the same value in every input."""
    parts = (features.numbers, features.categories, target[:, None])
    cells = np.hstack([_as_bytes(part) for part in parts])
    rows = pa.Array.from_buffers(pa.binary(cells.shape[1]), len(cells), [None, pa.py_buffer(cells)])
    return rows.cast(pa.large_binary()).dictionary_encode().indices.to_numpy().astype(np.int64)


def _as_bytes(part: Array) -> Array:
    if part.dtype.kind == "f":
        # Zero and NaN can each be stored in more than one way.
        part = part + 0
        part[np.isnan(part)] = np.nan
    return np.ascontiguousarray(part).view(np.uint8)


def have_copies(design: Design, copies: Integers) -> Flags:
    """For each scored row, in the order of the splits, whether a copy of it may be its neighbour."""
    if not design.leave_one_out:
        return np.concatenate([np.isin(copies[test], copies[train]) for train, test in design.splits])
    groups = np.arange(len(copies)) if design.groups is None else design.groups
    groups_with_copy = np.bincount(np.unique(groups * len(copies) + copies) % len(copies))
    return np.concatenate([groups_with_copy[copies[test]] > 1 for _, test in design.splits])
