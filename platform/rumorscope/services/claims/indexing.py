"""Keeps each post's claim, with its keys and its embedding."""

from collections.abc import Collection, Iterator

import polars as pl
import sqlalchemy as sa

from rumorscope.analysis import sketches
from rumorscope.errors import Unavailable
from rumorscope.features.text import Embeddings
from rumorscope.services.workspace import Workspace, cascades
from rumorscope.store import sql
from rumorscope.store.sql import Row, claim_keys, claim_rows, story_rows, tables
from rumorscope.store.sql.tables import MATCHED, UNMATCHED, claims, story_posts

CLAIMS_AT_ONCE = 10_000

_TIMES = sa.select(*tables.cascades.c["news_id", "posted_at"])
_ANY_CLAIM = sa.select(claims.c.id).limit(1)


def claim_batches(
    workspace: Workspace, *alternatives: sa.ColumnElement[bool], size: int = CLAIMS_AT_ONCE
) -> Iterator[list[Row]]:
    """Yield the claims that now meet any of the conditions, by id, in bounded batches."""
    ids = workspace.sql.values(sa.union_all(*map(sa.select(claims.c.id).where, alternatives)))
    return claims_by_id(workspace, set(ids), size)


def claims_by_id(workspace: Workspace, wanted: set[int], size: int = CLAIMS_AT_ONCE) -> Iterator[list[Row]]:
    ids = sorted(wanted)
    for start in range(0, len(ids), size):
        with workspace.sql.transaction() as connection:
            rows = claim_rows.by_id(connection, ids[start : start + size])
        if rows:
            yield rows


def encoded(workspace: Workspace, encoder: str, texts: list[str]) -> Embeddings:
    try:
        return cascades.cached_extractors(workspace).encode(encoder, texts)
    except Unavailable as error:
        raise type(error)(f"{error} With --no-encode, claims are matched without the encoder.") from None


def index_wordings(workspace: Workspace, dataset: str, news_ids: Collection[str]) -> None:
    """Index these posts' current wordings, the earliest first. One that has only grown keeps its claim."""
    with workspace.sql.transaction() as connection:
        times = dict(sql.for_cascades(connection, _TIMES, tables.cascades, dataset, news_ids))
    ordered = sorted(news_ids, key=lambda news_id: (times.get(news_id) is None, times.get(news_id), news_id))
    for start in range(0, len(ordered), CLAIMS_AT_ONCE):
        id_batch = ordered[start : start + CLAIMS_AT_ONCE]
        stated = _stated(cascades.read_news(workspace, dataset, id_batch))
        with workspace.sql.exclusive() as connection:
            before = {
                row["news_id"]: row for row in sql.select_cascades(connection, claims, dataset, id_batch)
            }
            same = {
                news_id for news_id, post in stated.items() if post.items() <= before.get(news_id, {}).items()
            }
            if outdated := (before.keys() - same) | (set(id_batch) - stated.keys()):
                claim_rows.drop(connection, dataset, outdated)
                _leave_stories(
                    connection,
                    dataset,
                    {news_id: before[news_id] for news_id in before.keys() - same},
                    stated,
                )
            if new := [stated[news_id] for news_id in id_batch if news_id in stated and news_id not in same]:
                _insert(connection, dataset, new)


def _stated(news: pl.DataFrame) -> dict[str, Row]:
    news = news.filter(pl.col("placeholder").ne_missing(True))
    posts = news.select(news_id="id", posted_at="time", text=sketches.claim_text()).to_dicts()
    return {
        post["news_id"]: post | {"addresses": addresses}
        for post, addresses in zip(posts, sketches.address_keys(news), strict=True)
    }


def _leave_stories(
    connection: sa.Connection, dataset: str, outdated: dict[str, Row], stated: dict[str, Row]
) -> None:
    """Take a post out of its story if it is gone or, unless a reviewer put it there, if its text changed."""
    leaving = [
        (dataset, row["news_id"])
        for row in sql.select_cascades(connection, story_posts, dataset, outdated)
        if not (post := stated.get(row["news_id"]))
        or (post["text"] != outdated[row["news_id"]]["text"] and not row["pinned"])
    ]
    story_rows.remove(connection, leaving)


def _insert(connection: sa.Connection, dataset: str, posts: list[Row]) -> None:
    """Insert the posts' claims and keys. A post that has a story, as after a rebuild, is not joined again."""
    if connection.scalar(_ANY_CLAIM) is None:
        claim_rows.renew_version(connection, claim_rows.CLAIMS_BUILD)
    placed = story_rows.stories_of(connection, [(dataset, post["news_id"]) for post in posts])
    wordings = sketches.wording_keys(pl.Series([post["text"] for post in posts]))
    unseen = {"dataset": dataset, "linked": False, "matched": UNMATCHED, "encoded": False, "meaning": b""}
    rows = [
        post
        | unseen
        | {"wording": wording, "joined": MATCHED if (dataset, post["news_id"]) in placed else UNMATCHED}
        for post, wording in zip(posts, wordings, strict=True)
    ]
    inserted = connection.execute(claims.insert().returning(*claims.c["id", *claim_keys.KINDS]), rows)
    claim_keys.add(connection, sorted((claim_id, keys) for claim_id, *kinds in inserted for keys in kinds))


def index_meanings(workspace: Workspace, encoder: str) -> None:
    """Give each new claim its embedding. One that claims nothing, or is a list of names, gets none."""
    for rows in claim_batches(workspace, ~claims.c.encoded):
        are_names = sketches.is_mostly_mentions(pl.Series([row["text"] for row in rows]))
        texts = [
            row["text"]
            for row, is_names in zip(rows, are_names, strict=True)
            if row["wording"] and not is_names
        ]
        vectors = sketches.meaning_bytes(encoded(workspace, encoder, texts)) if texts else []
        meanings = dict(zip(texts, vectors, strict=True))
        with workspace.sql.transaction() as connection:
            claim_rows.update(
                connection,
                {
                    row["id"]: {"meaning": meanings.get(row["text"], b""), "encoded": True, "linked": False}
                    for row in rows
                },
            )
