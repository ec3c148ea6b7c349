"""Reading cascades from SQL: their posts as stated, their clean rows, and what enrichment found."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

import numpy as np
import polars as pl
import sqlalchemy as sa

from rumorscope.corpus import Corpus
from rumorscope.corpus.records import POSTS
from rumorscope.corpus.tables import INTERACTIONS, NEWS, TIME_ORDER
from rumorscope.store import sql
from rumorscope.store.sql import profiles, tables
from rumorscope.store.sql.key_index import Keys
from rumorscope.store.sql.packing import latest, pack, unpack

STATED = pl.Schema({**POSTS, "cascade": pl.String()})
AFFECT = pl.Schema(
    dict.fromkeys(("id", "emotion", "stance", "stage"), pl.String()) | {"valence": pl.Float64()}
)
ENGAGEMENTS = pl.Schema(
    {"news_id": pl.String(), "user_id": pl.String()}
    | dict.fromkeys(("weight", "synchrony", "intensity", "valence", "first_age"), pl.Float64())
)
PACKED = {
    "stated": (tables.posts, STATED),
    "news": (tables.contents, NEWS),
    "interactions": (tables.contents, INTERACTIONS),
    "affect": (tables.enrichments, AFFECT),
    "engagements": (tables.enrichments, ENGAGEMENTS),
}
REMEMBERED_BYTES = 2**20
_GROUPS = (
    sa.select(
        *tables.posts.c["dataset", "news_id", "key"],
        sa.func.coalesce(sa.func.max(tables.cascades.c.interactions), 0).label("interactions"),
        sa.func.max(tables.posts.c.part).label("part"),
    )
    .outerjoin(tables.cascades, tables.same_cascade(tables.posts, tables.cascades))
    .group_by(*tables.posts.c["key", "dataset", "news_id"])
)


def enrichment_rows(dataset: str, corpus: Corpus, engagements: pl.DataFrame) -> list[sql.Row]:
    news_ids = corpus.news["id"].to_list()
    affect = pack(corpus.interactions, AFFECT, "news_id", news_ids)
    edges = pack(engagements, ENGAGEMENTS, "news_id", news_ids)
    return [
        {"dataset": dataset, "news_id": news_id, "affect": its_affect, "engagements": its_edges}
        for news_id, its_affect, its_edges in zip(news_ids, affect, edges, strict=True)
    ]


def read(connection: sa.Connection, name: str, dataset: str, news_ids: Iterable[str]) -> pl.DataFrame:
    """Read one of `PACKED` for these cascades, in the order of their ids. Later parts override."""
    table = PACKED[name][0]
    rows = sql.for_cascades(connection, _column(name), table, dataset, news_ids)
    parts = tuple(sorted(map(tuple, rows)))
    is_small = sum(len(part[-1]) for part in parts) < REMEMBERED_BYTES
    return _remembered(name, parts).clone() if is_small else _joined(name, parts)


@cache
def _column(name: str) -> sa.Select:
    table = PACKED[name][0]
    return sa.select(*list(table.primary_key)[1:], table.c[name])


def _joined(name: str, parts: tuple[tuple[Any, ...], ...]) -> pl.DataFrame:
    rows = unpack((part[-1] for part in parts), PACKED[name][1])
    if len(parts) == len({part[0] for part in parts}):
        return rows
    return latest(rows).sort(TIME_ORDER) if name == "interactions" else latest(rows)


_remembered = lru_cache(8)(_joined)  # since each step reads the same few cascades in turn


def groups(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[sql.Row]:
    """List the groups of stated posts that meet any condition on `posts`, with their size and last `part`.

    A group goes by its cascade's id. It may have no cascade, if cleaning leaves all its posts out.
    """
    return [row for one in conditions for row in sql.stream(connection, _GROUPS.where(one))]


def groups_by_key(connection: sa.Connection, keys: Keys) -> list[sql.Row]:
    return groups(connection, *sql.among(tables.posts.c.key, np.unique(keys).tolist()))


def read_corpus(connection: sa.Connection, dataset: str, platform: str, news_ids: Iterable[str]) -> Corpus:
    """Read clean cascades, with the profiles of their posts' authors."""
    news = read(connection, "news", dataset, news_ids)
    authors = profiles.read(connection, platform, set(news["author"]) - {None})
    return Corpus(news, read(connection, "interactions", dataset, news["id"]), authors, platform)
