"""Clean cascades, their affect and profiles in SQL. A cascade's rows are one compressed Arrow batch."""

import sys
from collections.abc import Iterable

import polars as pl
import pyarrow as pa
import sqlalchemy as sa

from rumorscope.corpus import Corpus
from rumorscope.corpus.tables import INTERACTIONS, NEWS, USERS, conform
from rumorscope.store import sql
from rumorscope.store.sql import tables

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

AFFECT = pl.Schema(
    dict.fromkeys(("id", "emotion", "stance", "stage"), pl.String()) | {"valence": pl.Float64()}
)
ENGAGEMENTS = pl.Schema(
    {"news_id": pl.String(), "user_id": pl.String()}
    | dict.fromkeys(("weight", "synchrony", "intensity", "valence", "first_age"), pl.Float64())
)
# These schemas are a stored format: a migration that follows a change to one must drop the derived rows.
PACKED = {"news": NEWS, "interactions": INTERACTIONS, "affect": AFFECT, "engagements": ENGAGEMENTS}


def content_rows(dataset: str, corpus: Corpus) -> list[sql.Row]:
    news = corpus.news.with_columns(news_id="id")
    return _packed(dataset, corpus.news["id"], news=news, interactions=corpus.interactions)


def enrichment_rows(dataset: str, corpus: Corpus, engagements: pl.DataFrame) -> list[sql.Row]:
    return _packed(dataset, corpus.news["id"], affect=corpus.interactions, engagements=engagements)


def read(connection: sa.Connection, name: str, dataset: str, news_ids: Iterable[str]) -> pl.DataFrame:
    """One of `PACKED`, for those of the cascades that have it, in the order of their ids."""
    table = tables.contents if name in tables.contents.c else tables.enrichments
    queries = (
        sa.select(table.c.news_id, table.c[name]).where(some)
        for some in sql.of_cascades(table, dataset, news_ids)
    )
    schema = _arrow(PACKED[name].to_frame()).schema
    batches = [
        pa.ipc.read_record_batch(pa.py_buffer(zstd.decompress(packed)), schema)
        for _, packed in sorted(tuple(row) for query in queries for row in connection.execute(query))
    ]
    return pl.DataFrame(pa.Table.from_batches(batches, schema).combine_chunks())


def read_corpus(connection: sa.Connection, dataset: str, platform: str, news_ids: Iterable[str]) -> Corpus:
    """With the profiles of the posts' authors."""
    news = read(connection, "news", dataset, news_ids)
    authors = read_profiles(connection, platform, news["author"].drop_nulls().unique())
    return Corpus(news, read(connection, "interactions", dataset, news["id"]), authors, platform)


def read_profiles(connection: sa.Connection, platform: str, user_ids: Iterable[str]) -> pl.DataFrame:
    queries = (
        sa.select(*tables.profiles.c[tuple(USERS)]).where(some)
        for some in sql.of_cascades(tables.profiles, platform, user_ids, ("platform", "id"))
    )
    rows = [tuple(row) for query in queries for row in connection.execute(query)]
    return pl.DataFrame(rows, USERS, orient="row").sort("id")


def update_profiles(connection: sa.Connection, platform: str, users: pl.DataFrame) -> None:
    """What the new rows leave unsaid stays."""
    profiles = tables.profiles
    insert = sql.upsert(connection, profiles)
    said = {name: sa.func.coalesce(insert.excluded[name], profiles.c[name]) for name in USERS}
    if rows := users.with_columns(platform=pl.lit(platform)).to_dicts():
        connection.execute(insert.on_conflict_do_update(index_elements=profiles.primary_key, set_=said), rows)


def _packed(dataset: str, news_ids: pl.Series, **frames: pl.DataFrame) -> list[sql.Row]:
    """A row for each cascade. In each frame, the rows of one `news_id` lie together."""
    rows: list[sql.Row] = [{"dataset": dataset, "news_id": news_id} for news_id in news_ids]
    for name, frame in frames.items():
        runs = frame["news_id"].rle().struct.unnest()
        spans = {news_id: span for news_id, *span in runs.select("value", _starts(), "len").rows()}
        columns = _arrow(conform(frame, PACKED[name]))
        for row in rows:
            row[name] = zstd.compress(columns.slice(*spans.get(row["news_id"], (0, 0))).serialize(), 1)
    return rows


def _starts() -> pl.Expr:
    return (pl.col("len").cum_sum() - pl.col("len")).alias("start")


def _arrow(frame: pl.DataFrame) -> pa.RecordBatch:
    """Without string views, a slice of which would carry all the texts along."""
    table = frame.to_arrow(compat_level=pl.CompatLevel.oldest())
    return pa.record_batch([column.combine_chunks() for column in table.columns], schema=table.schema)
