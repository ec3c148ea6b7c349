"""The inverted index of posts' claims: for each key, how many texts have it, and the first few of them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from struct import Struct, iter_unpack
from typing import Any

import sqlalchemy as sa

from rumorscope.store import sql
from rumorscope.store.sql.tables import claim_keys

KINDS = ("wording", "addresses")  # the columns of `claims` that hold keys
TEXTS_A_KEY = 100
POSTING = Struct("<II")  # a claim's id, and how many keys its sketch has

Sketch = tuple[int, bytes]  # a claim's id, and its keys of one kind


def read(connection: sa.Connection, keys: Iterable[int]) -> dict[int, tuple[int, bytes]]:
    """The number of texts and the postings, for those of the keys that any text has."""
    return {key: (texts, postings) for key, texts, postings in _select(connection, "texts, postings", keys)}


def counts(connection: sa.Connection, keys: Iterable[int]) -> dict[int, int]:
    return dict(_select(connection, "texts", keys))


def _select(connection: sa.Connection, columns: str, keys: Iterable[int]) -> Iterator[Any]:
    wanted = sorted(keys)
    for start in range(0, len(wanted), sql.IDS_AT_ONCE):
        # Written out, since binding a hundred thousand integers costs more than finding them.
        numbers = ",".join(map("{:d}".format, wanted[start : start + sql.IDS_AT_ONCE]))
        query = f'SELECT "key", {columns} FROM claim_keys WHERE "key" IN ({numbers})'
        yield from connection.exec_driver_sql(query).all()


def add(connection: sa.Connection, sketches: Iterable[Sketch]) -> None:
    added = _postings(sketches)
    stored, lists = read(connection, added), {}
    for key, postings in added.items():
        texts, listed = stored.get(key, (0, b""))
        lists[key] = (texts + len(postings), (listed + b"".join(postings))[: TEXTS_A_KEY * POSTING.size])
    _write(connection, lists)


def remove(connection: sa.Connection, sketches: Iterable[Sketch]) -> None:
    removed = _postings(sketches)
    stored, lists = read(connection, removed), {}
    for key, (texts, listed) in stored.items():
        gone = set(removed[key])
        kept = (posting for (posting,) in iter_unpack(f"{POSTING.size}s", listed) if posting not in gone)
        lists[key] = (texts - len(gone), b"".join(kept))
    _write(connection, lists)


def _postings(sketches: Iterable[Sketch]) -> dict[int, list[bytes]]:
    postings = defaultdict(list)
    for claim_id, keys in sketches:
        posting = POSTING.pack(claim_id, len(keys) // 4)
        for (key,) in iter_unpack("<I", keys):
            postings[key].append(posting)
    return postings


def _write(connection: sa.Connection, lists: dict[int, tuple[int, bytes]]) -> None:
    for some in sql.among(claim_keys.c.key, (key for key, (texts, _) in lists.items() if not texts)):
        connection.execute(claim_keys.delete().where(some))
    rows = [
        {"key": key, "texts": texts, "postings": listed}
        for key, (texts, listed) in sorted(lists.items())
        if texts
    ]
    sql.put(connection, claim_keys, rows)
