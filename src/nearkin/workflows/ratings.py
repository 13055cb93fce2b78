"""A table of users, items and ratings as codes, and the titles of its items."""

import logging
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearkin.arrays import Floats, Integers
from nearkin.learn.collaborative import Ratings
from nearkin.tables.cells import trimmed
from nearkin.tables.findings import Findings
from nearkin.tables.infer import force_number
from nearkin.tables.options import Name
from nearkin.tables.table import Table
from nearkin.tables.text import counted, listing, quote
from nearkin.workflows.naming import identities

logger = logging.getLogger("nearkin")


@dataclass(frozen=True)
class Ledger:
    """Who rated what, with the ids that the codes stand for."""

    ratings: Ratings
    """In order of user, then of item."""
    users: pa.Array
    items: pa.Array
    times: Floats | None


def read_ledger(table: Table, user: Name, item: Name, rating: Name | None, time: Name | None) -> Ledger:
    """Rows with a gap are left out. Where a user rated an item twice, the later rating stands."""
    named = [None if name is None else table.find(name) for name in (user, item, rating, time)]
    columns = list(filter(None, named))
    if len(set(columns)) < len(columns):
        raise ValueError(
            f"The user, item, rating and time must be different columns, not {listing(columns)}."
        )
    (users, user_ids), (items, item_ids) = (identities(table, name) for name in columns[:2])
    values, times = (None if name is None else _numbers(table, name) for name in named[2:])
    gaps = (users < 0) | (items < 0) | np.isnan(sum(each for each in (values, times) if each is not None))
    if gaps.all():
        raise ValueError(f"{table.origin.source} has no row with all of {listing(columns)}.")
    if gaps.any():
        logger.warning(
            f"{table.origin.source}: left out {counted(int(gaps.sum()), 'row')} with a gap in "
            f"{listing(columns)}, the first on {table.place(int(gaps.argmax()))}."
        )
    rows = _latest(np.flatnonzero(~gaps), users * len(item_ids) + items, times)
    if repeats := int(np.count_nonzero(~gaps)) - len(rows):
        logger.info(f"Left out {counted(repeats, 'row')} whose user and item come together again later.")
    (users, user_ids), (items, item_ids) = _in_use(users[rows], user_ids), _in_use(items[rows], item_ids)
    logger.info(
        f"{table.origin.source}: {counted(len(rows), 'rating')} of {counted(len(item_ids), 'item')} by "
        f"{counted(len(user_ids), 'user')}"
        + (". With no --rating, each is a like." if values is None else "")
    )
    values = np.ones(len(rows)) if values is None else values[rows]
    ratings = Ratings(users, items, values, (len(user_ids), len(item_ids)))
    return Ledger(ratings, user_ids, item_ids, None if times is None else times[rows])


def read_titles(table: Table, item: str, title: Name | None, ids: pa.Array) -> tuple[pa.Array, pa.Array]:
    """A title or null for each of the ids, and the titles of the items that nobody rated.

    The ids are in the column named as in the ratings, or else in the first.
    """
    key = table.lookup(item) or table.lookup("id") or table.names[0]
    others = [name for name in table.names if name != key]
    if not others:
        raise ValueError(f"{table.origin.source} needs two columns: the items and their titles.")
    worded = (name for name in others if "title" in name.lower() or "name" in name.lower())
    column = (table.lookup("title") or next(worded, others[0])) if title is None else table.find(title)
    codes, listed = identities(table, key)
    keys, titles = (
        listed.take(pa.array(codes, mask=codes < 0)),
        trimmed(table.column(column)).combine_chunks(),
    )
    rows = pc.index_in(ids, keys)
    if rows.null_count == len(ids):
        raise ValueError(
            f"Column {quote(key)} of {table.origin.source} holds none of the rated items, "
            f"such as {listing(ids[:3].to_pylist())}. Name its column of ids {quote(item)}."
        )
    titles = pc.if_else(pc.equal(titles, ""), None, titles)
    return titles.take(rows), titles.filter(pc.invert(pc.is_in(keys, ids)))


def _numbers(table: Table, name: str) -> Floats:
    findings = Findings()
    values = findings.clean(table, force_number(table, name)).values
    findings.report()
    return values


def _latest(rows: Integers, pairs: Integers, times: Floats | None) -> Integers:
    """The last of these rows for each pair, in the order of the pairs."""
    rows = rows[np.argsort(pairs[rows], kind="stable")]
    is_last = np.append(np.diff(pairs[rows]) != 0, True)
    if times is not None and not is_last.all():
        rows = rows[np.lexsort((times[rows], pairs[rows]))]
    return rows[is_last]


def _in_use(codes: Integers, ids: pa.Array) -> tuple[Integers, pa.Array]:
    used = np.bincount(codes, minlength=len(ids)) > 0
    return (np.cumsum(used) - 1)[codes], ids.filter(used)
