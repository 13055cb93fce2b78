"""Finding the one row, user or item that somebody has named."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearkin.arrays import Integers
from nearkin.tables.categories import missing_among
from nearkin.tables.cells import among, distinct, flags
from nearkin.tables.table import Table
from nearkin.tables.text import closest, fold, listing, quote

_SUGGESTIONS = 5
_SHORTLIST = 300
_MOST_FRAGMENTS = 24


def identities(table: Table, column: str) -> tuple[Integers, pa.Array]:
    """Each row's place among a column's different ids, or -1 where it has none, and those ids.

    Unlike labels, ids that differ in case are different: aB3 and Ab3 may well be two customers.
    """
    spellings, which = distinct(table.column(column))
    names = _without_decimals(spellings)
    absent = among(names, missing_among(names[:_SHORTLIST].to_pylist()).union(table.origin.markers))
    encoded = pc.dictionary_encode(pc.if_else(absent, None, names))
    return encoded.indices.fill_null(-1).to_numpy().astype(np.int64)[which], encoded.dictionary


def places_of(wanted: object, names: pa.Array) -> Integers:
    """Where a name stands among some: as it was typed or, failing that, whatever its case."""
    typed = _without_decimals(pa.array([str(wanted).strip()]))[0]
    exact = np.flatnonzero(flags(pc.equal(names, typed)))
    return exact if len(exact) else np.flatnonzero(flags(pc.equal(_folded(names), _folded(typed))))


def as_spoken(titles: pa.Array) -> pa.Array:
    """Titles as people say them: "Matrix, The (1999)" becomes "The Matrix"."""
    bare = pc.replace_substring_regex(titles, r" \(.*\)$", "")
    return pc.replace_substring_regex(bare, r"^(.*), (The|An|A)$", r"\2 \1")


def not_found(source: str, noun: str, wanted: object, names: pa.Array) -> ValueError:
    similar = _suggestions(fold(str(wanted)), pc.unique(names.drop_null()))
    hint = f"Did you mean {listing(similar)}?" if similar else f"It has {_examples(names)}."
    return ValueError(f"{source} has no {noun} {quote(wanted)}. {hint}")


def _examples(names: pa.Array) -> str:
    return listing(names[:3].to_pylist()) + (" and more" if len(names) > 3 else "")


def _suggestions(wanted: str, names: pa.Array) -> list[str]:
    """Names that contain every wanted word, shortest first, then those that are spelled most like it."""
    folded, lengths = _folded(names), pc.utf8_length(names).to_numpy()
    words = wanted.split()[:_MOST_FRAGMENTS] or [""]
    holding = np.flatnonzero(np.all([flags(pc.match_substring(folded, word)) for word in words], axis=0))
    holding = holding[np.argsort(lengths[holding], kind="stable")[:_SUGGESTIONS]]
    # A spelling comparison is slow, so it sees only the names that share the most pairs of letters.
    pairs = [wanted[start : start + 2] for start in range(len(wanted))][:_MOST_FRAGMENTS]
    shared = np.sum([flags(pc.match_substring(folded, pair)) for pair in pairs], axis=0)
    shortlist = names.take(np.argsort(-shared / (lengths + len(wanted)), kind="stable")[:_SHORTLIST])
    similar = names.take(holding).to_pylist() + closest(wanted, shortlist.to_pylist())
    return list(dict.fromkeys(similar))[:_SUGGESTIONS]


def _folded(names: pa.Array) -> pa.Array:
    return pc.utf8_lower(pc.utf8_normalize(names, "NFKC"))


def _without_decimals(names: pa.Array) -> pa.Array:
    """A column of ids with a gap in it is often saved as 7.0, 8.0 and so on."""
    if not flags(pc.ends_with(names, ".0")).any():  # far quicker than the pattern
        return names
    return pc.replace_substring_regex(names, r"^(\d+)\.0$", r"\1")
