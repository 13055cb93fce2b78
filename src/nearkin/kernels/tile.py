"""The screen's inner loop: six queries against a strip of rows, with every sum in a register.

It leaves a score for each pair: weight · norm − sum under squares and absolutes, and otherwise the sum.
"""

from typing import Any

import numpy as np

from nearkin.arrays import Array
from nearkin.kernels.codes import MOST_COLUMNS, chunk_columns
from nearkin.kernels.compiler import inline, routine
from nearkin.kernels.folds import Absolutes, Fold, Largest, Mismatches, Squares
from nearkin.kernels.instructions import IN_USE
from nearkin.kernels.memory import load, store
from nearkin.kernels.products import add_products, widened
from nearkin.kernels.screen_build import STRIP
from nearkin.kernels.vectors import (
    convert,
    filled,
    is_a,
    maximum,
    minimum,
    multiply_add,
    reinterpret,
    smallest_in,
)

GROUP = 6
PAGE = 512
"""Rows scored at a time: few enough for the scores to stay in the first cache."""
LEAST = IN_USE.register_bytes // 4

SIGHT = np.dtype(
    [
        # One query's view of one block. Fixed sizes let the inner loop reach all six from one pointer.
        ("scores", np.float32, PAGE),
        ("least", np.float32, 16),  # The least score of the page is among the first LEAST of these.
        *[(name, np.float64) for name in ("base", "unit", "fuzz", "slack")],
        *[(name, np.float32) for name in ("weight", "threshold")],
        ("slot", np.int64),
        ("openings", np.int32, MOST_COLUMNS // 128 + 4),
        ("words", np.int32, MOST_COLUMNS // 4),
    ]
)
_STRIP_BYTES = 4 * STRIP


@routine
def score_page(fold: Fold, codes: Array, norms: Array, sights: Array) -> None:
    words, per_chunk = codes.shape[1], chunk_columns(fold) // 4
    for chunk in range((words + per_chunk - 1) // per_chunk):
        for sight in sights:
            store(sight.least, 0, filled(np.float32(np.inf), LEAST))
        for strip in range(len(codes)):
            a, b, c = _opened(sights[0], chunk), _opened(sights[1], chunk), _opened(sights[2], chunk)
            d, e, f = _opened(sights[3], chunk), _opened(sights[4], chunk), _opened(sights[5], chunk)
            word = np.uint64(chunk * per_chunk)
            while True:  # A chunk is never empty, and saying so keeps the sums in their registers.
                rows = reinterpret(load(codes, (strip, word, 0), STRIP), np.uint8)
                a = _added(fold, a, rows, sights[0].words[word])
                b = _added(fold, b, rows, sights[1].words[word])
                c = _added(fold, c, rows, sights[2].words[word])
                d = _added(fold, d, rows, sights[3].words[word])
                e = _added(fold, e, rows, sights[4].words[word])
                f = _added(fold, f, rows, sights[5].words[word])
                word += np.uint64(1)
                if word == np.uint64(min((chunk + 1) * per_chunk, words)):
                    break
            row_norms = load(norms, (strip, 0), STRIP)
            _close(fold, sights[0], a, row_norms, strip, chunk)
            _close(fold, sights[1], b, row_norms, strip, chunk)
            _close(fold, sights[2], c, row_norms, strip, chunk)
            _close(fold, sights[3], d, row_norms, strip, chunk)
            _close(fold, sights[4], e, row_norms, strip, chunk)
            _close(fold, sights[5], f, row_norms, strip, chunk)


@inline
def _opened(sight: Any, chunk: int) -> Any:
    return filled(sight.openings[chunk], STRIP)


@inline
def _added(fold: Fold, sums: Any, rows: Any, word: int) -> Any:
    query, ones = reinterpret(filled(word, STRIP), np.uint8), filled(np.uint8(1), _STRIP_BYTES)
    if is_a(fold, Squares):
        return add_products(sums, rows, query)
    if is_a(fold, Absolutes):  # |a − b| = a + b − 2·min(a, b)
        return add_products(sums, minimum(rows, query), ones)
    if is_a(fold, Largest):
        return _larger_bytes(sums, maximum(rows, query) - minimum(rows, query))
    return add_products(sums, minimum(rows ^ query, ones), ones)


@inline
def _larger_bytes(a: Any, b: Any) -> Any:
    return reinterpret(maximum(reinterpret(a, np.uint8), reinterpret(b, np.uint8)), np.int32)


@inline
def _close(fold: Fold, sight: Any, sums: Any, norms: Any, strip: int, chunk: int) -> None:
    if is_a(fold, Largest):
        sums = _larger_bytes(sums, sums >> 16)
        totals = convert(_larger_bytes(sums, sums >> 8) & 255, np.float32)
    else:
        totals = convert(widened(sums), np.float32) * (1 if is_a(fold, Mismatches) else -1)
    if chunk:
        scores = load(sight.scores, strip * STRIP, STRIP) + totals
    else:
        scores = multiply_add(norms, sight.weight, totals)
    store(sight.scores, strip * STRIP, scores)
    store(sight.least, 0, smallest_in(scores, load(sight.least, 0, LEAST)))
