"""The index from each post and account to the cascades that hold it.

An entry is two 64-bit hashes. Entries are packed into 65,536 pages by the first, so a look-up reads one
row and a bulk load writes few. A hash only names candidates, whose rows are then read.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import repeat

import numpy as np
import polars as pl
import sqlalchemy as sa
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from rumorscope.store import sql
from rumorscope.store.sql.tables import key_index

Keys = NDArray[np.int64]
Entries = NDArray[np.int64]  # [entries, 2]: a key, and the key of the cascade's root post
NO_ENTRIES: Entries = np.empty((0, 2), np.int64)
PAGES, PAGE_SHIFT = 2**16, 48
PAGES_AT_ONCE = 2048

_BETWEEN = key_index.select().where(key_index.c.page.between(sa.bindparam("first"), sa.bindparam("last")))
_AMONG = key_index.select().where(key_index.c.page.in_(sa.bindparam("pages", expanding=True)))


def post_keys(dataset: str, ids: pl.Series | list[str]) -> Keys:
    return _keys(f"post {dataset}", ids)


def account_keys(platform: str, ids: pl.Series | list[str]) -> Keys:
    return _keys(f"account {platform}", ids)


def _keys(scope: str, ids: pl.Series | list[str]) -> Keys:
    encoded = pl.Series(values=ids, dtype=pl.String).cast(pl.Binary).to_list()
    hashes = map(xxh3_64_intdigest, encoded, repeat(xxh3_64_intdigest(scope.encode())))
    return np.fromiter(hashes, np.uint64, len(encoded)).view(np.int64)


def post_entries(dataset: str, platform: str, posts: pl.DataFrame) -> Entries:
    """Return the entries of posts with a `cascade`: for each post, each author and each cascade's own id."""
    runs = posts["cascade"].rle().struct.unnest()
    roots = post_keys(dataset, runs["value"])
    cascades = np.repeat(roots, runs["len"].to_numpy())
    authors = account_keys(platform, posts["user_id"].drop_nulls())
    keys = (roots, post_keys(dataset, posts["id"]), authors)
    values = (roots, cascades, cascades[posts["user_id"].is_not_null().to_numpy()])
    return np.column_stack([np.concatenate(keys), np.concatenate(values)])


def profile_entries(dataset: str, platform: str, user_ids: pl.Series | list[str]) -> Entries:
    """Return the entries that say that the data set has a profile of each of these accounts."""
    keys = account_keys(platform, user_ids)
    return np.column_stack([keys, _keys("profiles", [dataset]).repeat(len(keys))])


def without(entries: Entries, others: Entries) -> Entries:
    if not len(entries) or not len(others):
        return entries
    return entries[~is_among(_mixed(entries), _mixed(others))]


def is_among(hashes: NDArray[np.integer], others: NDArray[np.integer]) -> NDArray[np.bool_]:
    """As `np.isin`, and many times quicker."""
    return pl.Series(hashes).is_in(pl.Series(others).implode()).to_numpy()


def _mixed(entries: Entries) -> Keys:
    return entries[:, 0] * 0x5851F42D4C957F2D + entries[:, 1]


def find(connection: sa.Connection, keys: Keys) -> Entries:
    keys, found = np.sort(keys), [NO_ENTRIES]
    for pages in _in_batches(pl.Series(keys >> PAGE_SHIFT).unique().sort().to_numpy()):
        entries = _unpacked(_read(connection, pages).values())
        found.append(entries[keys[np.searchsorted(keys, entries[:, 0]) % len(keys)] == entries[:, 0]])
    return np.concatenate(found)


def change(connection: sa.Connection, added: list[Entries], removed: list[Entries]) -> None:
    """Each list's arrays are sorted in place, and are never all copied at once."""
    is_touched = np.zeros(PAGES, bool)
    for entries in (*added, *removed):
        entries[:] = entries[entries[:, 0].argsort()]
        is_touched[(entries[:, 0] >> PAGE_SHIFT) + PAGES // 2] = True
    for pages in _in_batches(np.flatnonzero(is_touched) - PAGES // 2):
        stored, rows = _read(connection, pages), []
        for page, more, fewer in zip(pages, _by_page(added, pages), _by_page(removed, pages), strict=True):
            kept = stored.get(page, b"")
            if len(fewer):
                kept = without(_unpacked([kept]), fewer).astype("<i8").tobytes()
            rows.append({"page": page, "entries": kept + more.astype("<i8").tobytes()})
        sql.put(connection, key_index, rows)


def _in_batches(pages: Keys) -> Iterator[list[int]]:
    return (pages[start : start + PAGES_AT_ONCE].tolist() for start in range(0, len(pages), PAGES_AT_ONCE))


def _by_page(parts: list[Entries], pages: list[int]) -> Iterator[Entries]:
    """Yield each page's entries from sorted parts."""
    lowest = np.array(pages) << PAGE_SHIFT
    highest = lowest | (2**PAGE_SHIFT - 1)
    spans = (
        part[bisect_left(part[:, 0], lowest[0]) : bisect_right(part[:, 0], highest[-1])] for part in parts
    )
    entries = np.concatenate([NO_ENTRIES, *spans])
    entries = entries[entries[:, 0].argsort(kind="stable")]
    starts, ends = np.searchsorted(entries[:, 0], lowest), np.searchsorted(entries[:, 0], highest, "right")
    return (entries[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True))


def _read(connection: sa.Connection, pages: list[int]) -> dict[int, bytes]:
    """Read the pages, or all between them if they are most of those."""
    if pages[-1] - pages[0] < 2 * len(pages):
        rows = connection.execute(_BETWEEN, {"first": pages[0], "last": pages[-1]})
    else:
        rows = connection.execute(_AMONG, {"pages": pages})
    return {row.page: row.entries for row in rows}


def _unpacked(pages: Iterable[bytes]) -> Entries:
    return np.frombuffer(b"".join(pages), "<i8").reshape(-1, 2)
