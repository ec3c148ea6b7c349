"""Keeps each post's claim, and lists it under its keys."""

from collections.abc import Iterator

import polars as pl
import sqlalchemy as sa
from xxhash import xxh3_128_hexdigest

from rumorscope.analysis import sketches
from rumorscope.errors import Unavailable
from rumorscope.features.text import Embeddings
from rumorscope.services.workspace import Workspace, cascades
from rumorscope.store import sql
from rumorscope.store.sql import Row, claim_keys, claim_rows, story_rows
from rumorscope.store.sql.tables import UNMATCHED, claims, embeddings, story_posts

CLAIMS_AT_ONCE = 10_000


def claim_batches(workspace: Workspace, *conditions: sa.ColumnElement[bool]) -> Iterator[list[Row]]:
    """The claims that meet the conditions now, in bounded batches."""
    ids = sorted(workspace.sql.values(sa.select(claims.c.id).where(*conditions)))
    for some in sql.among(claims.c.id, ids):
        if rows := workspace.sql.rows(claims.select().where(some).order_by(claims.c.id)):
            yield rows


def encoded(workspace: Workspace, encoder: str, texts: list[str]) -> Embeddings:
    try:
        return cascades.cached_extractors(workspace).encode(encoder, texts)
    except Unavailable as error:
        raise type(error)(f"{error} With --no-encode, claims are matched without the encoder.") from None


def index_wordings(workspace: Workspace, dataset: str, news_ids: set[str]) -> None:
    """Take in these posts as they are now. A cascade that has only grown keeps its keys and links."""
    ordered = sorted(news_ids)
    for start in range(0, len(ordered), CLAIMS_AT_ONCE):
        id_batch = ordered[start : start + CLAIMS_AT_ONCE]
        news = cascades.read_news(workspace, dataset, id_batch).filter(pl.col("placeholder").ne_missing(True))
        posts = news.select(news_id="id", posted_at="time", text=sketches.claim_text())
        stated = {
            post["news_id"]: post for post in posts.sort("posted_at", "news_id", nulls_last=True).to_dicts()
        }
        with workspace.sql.transaction() as connection:
            before = {
                row["news_id"]: row for row in sql.select_cascades(connection, claims, dataset, id_batch)
            }
            same = {
                news_id for news_id, post in stated.items() if post.items() <= before.get(news_id, {}).items()
            }
            if outdated := (before.keys() - same) | (set(id_batch) - stated.keys()):
                claim_rows.drop(connection, dataset, outdated)
                _leave_stories(connection, dataset, outdated, stated, before)
            if new := [post for news_id, post in stated.items() if news_id not in same]:
                _insert(connection, dataset, new)


def _leave_stories(
    connection: sa.Connection,
    dataset: str,
    news_ids: set[str],
    stated: dict[str, Row],
    before: dict[str, Row],
) -> None:
    """A post leaves its story when it is gone or, unless a reviewer put it there, when its text changes."""
    leaving = [
        (dataset, row["news_id"])
        for row in sql.select_cascades(connection, story_posts, dataset, news_ids)
        if row["news_id"] not in stated
        or (not row["pinned"] and stated[row["news_id"]]["text"] != before[row["news_id"]]["text"])
    ]
    story_rows.remove(connection, leaving)


def _insert(connection: sa.Connection, dataset: str, posts: list[Row]) -> None:
    wordings = sketches.wording_keys(pl.Series([post["text"] for post in posts]))
    unseen = {"dataset": dataset, "linked": False, "matched": UNMATCHED, "encoder": "", "meaning": b""}
    rows = [
        post | unseen | {"wording": wording, "text_hash": xxh3_128_hexdigest(post["text"].encode())}
        for post, wording in zip(posts, wordings, strict=True)
    ]
    inserted = connection.execute(claims.insert().returning(*claims.c["id", "wording"]), rows)
    claim_keys.add(connection, sorted(map(tuple, inserted)))


def lacks_meaning(workspace: Workspace, encode: bool) -> sa.ColumnElement[bool]:
    """Whether a claim has yet to get meaning keys from the user's encoder, and can get them now."""
    encoder = workspace.settings.text_encoder
    is_cached = sa.exists().where(
        embeddings.c.encoder == encoder, embeddings.c.text_hash == claims.c.text_hash
    )
    is_of_another = (claims.c.encoder < encoder) | (
        claims.c.encoder > encoder
    )  # unlike !=, it can use the index
    return is_of_another & (claims.c.wording != b"") & (sa.true() if encode else is_cached)


def index_meanings(workspace: Workspace, encode: bool) -> None:
    encoder = workspace.settings.text_encoder
    for rows in claim_batches(workspace, lacks_meaning(workspace, encode)):
        texts = [row["text"] for row in rows]
        keys = sketches.meaning_keys(encoded(workspace, encoder, texts))
        are_names = sketches.is_mostly_mentions(pl.Series(texts))
        meanings = {
            row["id"]: b"" if is_names else meaning
            for row, meaning, is_names in zip(rows, keys, are_names, strict=True)
        }
        with workspace.sql.transaction() as connection:
            claim_keys.remove(connection, [(row["id"], row["meaning"]) for row in rows])
            claim_keys.add(connection, meanings.items())
            claim_rows.update(
                connection,
                {
                    claim_id: {"meaning": meaning, "encoder": encoder, "linked": False}
                    for claim_id, meaning in meanings.items()
                },
            )
