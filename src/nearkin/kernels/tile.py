"""The screen's inner loop: six queries against a strip of rows, with every sum in a register.

It leaves a score for each pair, weight · norm − sum under squares and absolutes and the plain sum under
the others, and a mark on each score within its query's threshold.
"""

from typing import Any, NamedTuple

import numpy as np

from nearkin.arrays import Array
from nearkin.kernels.codes import chunk_columns
from nearkin.kernels.compiler import inline, routine
from nearkin.kernels.folds import Absolutes, Fold, Largest, Squares
from nearkin.kernels.memory import load, store, store_bits
from nearkin.kernels.products import add_products, widened
from nearkin.kernels.screen_build import STRIP
from nearkin.kernels.vectors import convert, filled, is_a, maximum, minimum, reinterpret

GROUP = 6
PAGE = 512
"""Rows scored between looks at the marks: few enough for the scores to stay in the first cache."""

_STRIP_BYTES = 4 * STRIP


class Tile(NamedTuple):
    """A line for each query of a group."""

    words: Array
    openings: Array
    weights: Array
    thresholds: Array
    scores: Array
    marks: Array
    """One bit for each score."""

    @classmethod
    def allocate(cls, columns: int) -> "Tile":
        words, openings = np.zeros((2, GROUP, columns // 4), np.int32)
        weights, thresholds = np.zeros((2, GROUP), np.float32)
        scores, marks = aligned((GROUP, PAGE), np.float32), np.zeros((GROUP, PAGE // 8), np.uint8)
        return cls(words, openings, weights, thresholds, scores, marks)


def aligned(shape: tuple[int, ...], dtype: type) -> Array:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    return raw[-raw.ctypes.data % 64 :][:size].view(dtype).reshape(shape)


@routine
def score_page(fold: Fold, codes: Array, norms: Array, tile: Tile) -> None:
    words, per_chunk = codes.shape[1], chunk_columns(fold) // 4
    for strip in range(len(codes)):
        for chunk in range((words + per_chunk - 1) // per_chunk):
            a, b, c = _opened(tile, 0, chunk), _opened(tile, 1, chunk), _opened(tile, 2, chunk)
            d, e, f = _opened(tile, 3, chunk), _opened(tile, 4, chunk), _opened(tile, 5, chunk)
            stop = min((chunk + 1) * per_chunk, words)
            for word in range(np.uint64(chunk * per_chunk), np.uint64(stop)):
                rows = reinterpret(load(codes, (strip, word, 0), STRIP), np.uint8)
                a = _added(fold, a, rows, tile.words[0, word])
                b = _added(fold, b, rows, tile.words[1, word])
                c = _added(fold, c, rows, tile.words[2, word])
                d = _added(fold, d, rows, tile.words[3, word])
                e = _added(fold, e, rows, tile.words[4, word])
                f = _added(fold, f, rows, tile.words[5, word])
            _close(fold, tile, 0, a, norms, strip, chunk == 0, stop == words)
            _close(fold, tile, 1, b, norms, strip, chunk == 0, stop == words)
            _close(fold, tile, 2, c, norms, strip, chunk == 0, stop == words)
            _close(fold, tile, 3, d, norms, strip, chunk == 0, stop == words)
            _close(fold, tile, 4, e, norms, strip, chunk == 0, stop == words)
            _close(fold, tile, 5, f, norms, strip, chunk == 0, stop == words)


@inline
def mark(tile: Tile, member: int, strip: int, scores: Any) -> None:
    store_bits(tile.marks, (member, strip * (STRIP // 8)), scores <= tile.thresholds[member])


@inline
def _opened(tile: Tile, member: int, chunk: int) -> Any:
    return filled(tile.openings[member, chunk], STRIP)


@inline
def _added(fold: Fold, sums: Any, rows: Any, word: int) -> Any:
    query, ones = reinterpret(filled(word, STRIP), np.uint8), filled(np.uint8(1), _STRIP_BYTES)
    if is_a(fold, Squares):
        return add_products(sums, rows, query)
    if is_a(fold, Absolutes):  # |a − b| = a + b − 2·min(a, b)
        return add_products(sums, minimum(rows, query), ones)
    if is_a(fold, Largest):
        gaps = maximum(rows, query) - minimum(rows, query)
        return reinterpret(maximum(reinterpret(sums, np.uint8), gaps), np.int32)
    return add_products(sums, minimum(rows ^ query, ones), ones)


@inline
def _close(
    fold: Fold, tile: Tile, member: int, sums: Any, norms: Array, strip: int, first: bool, last: bool
) -> None:
    place = (member, strip * STRIP)
    scores = (
        load(norms, (strip, 0), STRIP) * tile.weights[member] if first else load(tile.scores, place, STRIP)
    )
    if is_a(fold, Largest):
        for shift in (8, 16):
            sums = reinterpret(
                maximum(reinterpret(sums, np.uint8), reinterpret(sums >> shift, np.uint8)), np.int32
            )
        scores = maximum(convert(sums & 255, np.float32), scores)
    elif is_a(fold, Squares) or is_a(fold, Absolutes):
        scores = scores - convert(widened(sums), np.float32)
    else:
        scores = scores + convert(widened(sums), np.float32)
    store(tile.scores, place, scores)
    if last:
        mark(tile, member, strip, scores)
