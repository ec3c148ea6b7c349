"""What SQL holds, as the writes that put it in the graph."""

from collections.abc import Iterable, Iterator

import polars as pl

from rumorscope.corpus import Corpus
from rumorscope.store.graph import Write
from rumorscope.store.sql import Row
from rumorscope.store.sql.tables import SHAPE_COUNTS, SHAPE_MEASURES

SHAPES = dict.fromkeys(SHAPE_COUNTS, pl.Int64) | dict.fromkeys(SHAPE_MEASURES, pl.Float64)
RANKING = dict.fromkeys(("risk", "priority"), pl.Float64) | {"growth": pl.Int64}
WORDS = dict.fromkeys(("news_id", "verdict", "basis", "flag", "reasons"), pl.String)


def key(scope: str, column: str) -> pl.Expr:
    """A post's key is DATASET:ID and an account's PLATFORM:ID. Those names hold no colon."""
    return f"{scope}:" + pl.col(column)


def _epoch(column: str) -> pl.Expr:
    return pl.col(column).dt.epoch("us") / 1e6


def keys(scope: str, ids: Iterable[str]) -> pl.DataFrame:
    return pl.Series("id", list(ids), pl.String).to_frame().select(key=key(scope, "id"))


def cascades(dataset: str, corpus: Corpus) -> Iterator[Write]:
    """The cascades must be absent from the graph. Their interactions have affect columns, null or not."""
    yield _users(corpus.platform, pl.concat([corpus.news["author"], corpus.interactions["user_id"]]))
    news = corpus.news.select(
        pl.exclude("time"),
        key=key(dataset, "id"),
        dataset=pl.lit(dataset),
        epoch=_epoch("time"),
        user_key=key(corpus.platform, "author"),
    )
    yield "add_news", news
    yield _interactions(dataset, corpus.platform, corpus.interactions)


def replies(dataset: str, platform: str, interactions: pl.DataFrame) -> Iterator[Write]:
    """Interactions that are absent from the graph, of cascades that are in it."""
    yield _users(platform, interactions["user_id"])
    yield _interactions(dataset, platform, interactions)


def _interactions(dataset: str, platform: str, interactions: pl.DataFrame) -> Write:
    return "add_interactions", interactions.select(
        pl.exclude("time", "parent_id", "given_valence", "given_stance"),
        key=key(dataset, "id"),
        epoch=_epoch("time"),
        news_key=key(dataset, "news_id"),
        parent_key=key(dataset, "parent_id"),
        user_key=key(platform, "user_id"),
    )


def affect(dataset: str, interactions: pl.DataFrame) -> Write:
    return "set_affect", interactions.select(
        "reach", "valence", "emotion", "stance", "stage", key=key(dataset, "id")
    )


def engagements(dataset: str, corpus: Corpus, edges: pl.DataFrame) -> Write:
    posted = corpus.news.select(news_id="id", posted=_epoch("time"))
    return "add_engagements", edges.join(posted, on="news_id", maintain_order="left").select(
        pl.exclude("news_id", "user_id", "posted"),
        first_at=pl.col("posted") + pl.col("first_age"),
        user_key=key(corpus.platform, "user_id"),
        news_key=key(dataset, "news_id"),
    )


def results(dataset: str, rows: list[Row]) -> Write:
    """Each cascade's shape, ranking and current verdict."""
    return "set_results", pl.DataFrame(rows, WORDS | RANKING | SHAPES).with_columns(
        key=key(dataset, "news_id")
    )


def profiles(platform: str, user_ids: pl.DataFrame, users: pl.DataFrame) -> Iterator[Write]:
    """An account among `user_ids` that is not in `users` loses its profile."""
    yield _users(platform, users["id"])
    users = user_ids.join(users, on="id", how="left")
    yield "set_profiles", users.with_columns(key=key(platform, "id"), created=_epoch("created"))


def claim_links(rows: list[Row]) -> Write:
    """Rows of the `claim_links` table. One whose other end is not in the graph adds nothing."""
    names = ("dataset", "news_id", "other_dataset", "other_id", "matched_by")
    return "add_claim_links", pl.DataFrame(
        rows, dict.fromkeys(names, pl.String) | {"similarity": float}
    ).select(
        "similarity",
        "matched_by",
        key=pl.format("{}:{}", "dataset", "news_id"),
        other_key=pl.format("{}:{}", "other_dataset", "other_id"),
    )


def co_engagement(platform: str, pairs: pl.DataFrame) -> Write:
    return "add_co_engagement", pairs.select(
        "shared",
        "synchrony",
        "weight",
        user_key=key(platform, "user_id"),
        other_key=key(platform, "other_id"),
    )


def _users(platform: str, user_ids: pl.Series) -> Write:
    users = user_ids.drop_nulls().unique().to_frame("id")
    return "add_users", users.select("id", key=key(platform, "id"), platform=pl.lit(platform))
