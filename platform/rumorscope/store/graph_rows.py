"""A corpus as the rows that the graph stores, and back."""

from collections.abc import Iterable

import polars as pl

from rumorscope.corpus import Corpus
from rumorscope.corpus.tables import INTERACTIONS, NEWS, TIME, TIME_ORDER, USERS, conform
from rumorscope.defaults import UNFAMILIAR
from rumorscope.store.graph import Session
from rumorscope.store.tables import SHAPE_COUNTS, SHAPE_MEASURES

ENGAGEMENTS = pl.Schema(
    {"user_id": pl.String(), "news_id": pl.String(), "valence": pl.Float64(), "first_age": pl.Float64()}
)


def key(scope: str, column: str) -> pl.Expr:
    """A post's key is DATASET:ID and an account's PLATFORM:ID. Those names hold no colon."""
    return f"{scope}:" + pl.col(column)


def _epoch(column: str) -> pl.Expr:
    return pl.col(column).dt.epoch("us") / 1e6


def _time(column: str) -> pl.Expr:
    return (pl.col(column).cast(pl.Float64) * 1e6).round().cast(pl.Int64).cast(TIME)


def _news_keys(dataset: str, news_ids: Iterable[str]) -> pl.DataFrame:
    return pl.Series("id", list(news_ids), pl.String).to_frame().select(key=key(dataset, "id"))


def read_cascades(session: Session, dataset: str, platform: str, news_ids: Iterable[str]) -> Corpus:
    """With the profiles of the posts' authors."""
    keys = _news_keys(dataset, news_ids := list(news_ids))
    news = read_news(session, dataset, news_ids)
    if news.height == 1 and (walked := _walk(session, dataset, platform, news)):
        return walked
    return Corpus(
        news,
        _read_timed(session, "interactions", keys, "time", INTERACTIONS).sort(TIME_ORDER),
        _read_timed(session, "authors", keys, "created", USERS).sort("id"),
        platform,
    )


def read_news(session: Session, dataset: str, news_ids: Iterable[str]) -> pl.DataFrame:
    return _read_timed(session, "news", _news_keys(dataset, news_ids), "time", NEWS).sort("id")


def _walk(session: Session, dataset: str, platform: str, news: pl.DataFrame) -> Corpus | None:
    """One cascade without a scan, unless it is deeper than the walk goes."""
    news_id, author = news.select("id", "author").row(0)
    walked = _timed(session.read("read/one_cascade", key=f"{dataset}:{news_id}"), "time", INTERACTIONS)
    if walked.filter(depth=1).select(pl.len() + pl.col("reach").sum()).item() > walked.height:
        return None
    profile = session.read("read/profile", key=f"{platform}:{author}") if author else pl.DataFrame()
    return Corpus(news, walked.sort(TIME_ORDER), _timed(profile, "created", USERS), platform)


def _read_timed(
    session: Session, name: str, keys: pl.DataFrame, time: str, schema: pl.Schema
) -> pl.DataFrame:
    rows = session.read(f"read/{name}", keys=keys["key"].to_list()) if keys.height else pl.DataFrame()
    return _timed(rows, time, schema)


def _timed(rows: pl.DataFrame, time: str, schema: pl.Schema) -> pl.DataFrame:
    return conform(rows.with_columns(_time(time)) if rows.height else pl.DataFrame(), schema)


def read_engagements(session: Session, dataset: str, news_ids: list[str]) -> pl.DataFrame:
    return conform(
        session.read("read/engagements", keys=_news_keys(dataset, news_ids)["key"].to_list()), ENGAGEMENTS
    )


def delete_cascades(session: Session, dataset: str, news_ids: Iterable[str]) -> None:
    session.write("delete_cascades", _news_keys(dataset, news_ids))


def add_cascades(session: Session, dataset: str, corpus: Corpus) -> None:
    """The cascades must be absent."""
    _add_users(session, corpus.platform, pl.concat([corpus.news["author"], corpus.interactions["user_id"]]))
    news = corpus.news.select(
        *(name for name in NEWS if name != "time"),
        key=key(dataset, "id"),
        dataset=pl.lit(dataset),
        epoch=_epoch("time"),
        user_key=key(corpus.platform, "author"),
    )
    interactions = corpus.interactions.select(
        *(name for name in INTERACTIONS if name != "time"),
        key=key(dataset, "id"),
        epoch=_epoch("time"),
        news_key=key(dataset, "news_id"),
        parent_key=key(dataset, "parent_id"),
        user_key=key(corpus.platform, "user_id"),
    )
    session.write("add_news", news)
    session.write("add_interactions", interactions)


def set_profiles(session: Session, platform: str, users: pl.DataFrame) -> None:
    _add_users(session, platform, users["id"])
    session.write("set_profiles", users.with_columns(key=key(platform, "id"), created=_epoch("created")))


def _add_users(session: Session, platform: str, user_ids: pl.Series) -> None:
    users = user_ids.drop_nulls().unique().to_frame("id")
    session.write("add_users", users.select("id", key=key(platform, "id"), platform=pl.lit(platform)))


def set_affect(session: Session, dataset: str, corpus: Corpus, engagements: pl.DataFrame) -> None:
    """Stores what enrichment found: on each interaction, and as ENGAGED edges."""
    session.write(
        "set_affect",
        corpus.interactions.select("valence", "emotion", "stance", "stage", key=key(dataset, "id")),
    )
    session.write("delete_engagements", _news_keys(dataset, corpus.news["id"]))
    posted = corpus.news.select(news_id="id", posted=_epoch("time"))
    edges = engagements.join(posted, on="news_id", maintain_order="left").select(
        "weight",
        "synchrony",
        "intensity",
        "valence",
        "first_age",
        first_at=pl.col("posted") + pl.col("first_age"),
        user_key=key(corpus.platform, "user_id"),
        news_key=key(dataset, "news_id"),
    )
    session.write("add_engagements", edges)


def set_shapes(session: Session, dataset: str, features: pl.DataFrame) -> None:
    session.write("set_shapes", features.select(*SHAPE_COUNTS, *SHAPE_MEASURES, key=key(dataset, "news_id")))


def delete_claim_links(session: Session, sources: pl.DataFrame) -> None:
    session.write("delete_claim_links", sources.select(key=pl.format("{}:{}", "dataset", "news_id")))


def add_claim_links(session: Session, links: pl.DataFrame) -> None:
    """Rows of the `claim_links` table. One whose other end is not in the graph adds nothing."""
    if links.height:
        ends = {
            "key": pl.format("{}:{}", "dataset", "news_id"),
            "other_key": pl.format("{}:{}", "other_dataset", "other_id"),
        }
        session.write("add_claim_links", links.select("similarity", "matched_by", **ends))


def set_co_engagement(session: Session, platform: str, pairs: pl.DataFrame) -> None:
    session.write("delete_co_engagement", pl.DataFrame({"platform": [platform]}))
    session.write(
        "add_co_engagement",
        pairs.select(
            "shared",
            "synchrony",
            "weight",
            user_key=key(platform, "user_id"),
            other_key=key(platform, "other_id"),
        ),
    )


def set_verdicts(session: Session, dataset: str, verdicts: list[dict[str, object]]) -> None:
    schema = {"news_id": pl.String, "risk": pl.Float64, "verdict": pl.String, "basis": pl.String}
    risk = pl.when(pl.col("verdict") != UNFAMILIAR).then("risk")  # so that no query takes it for a risky one
    session.write(
        "set_verdicts", pl.DataFrame(verdicts, schema).with_columns(risk, key=key(dataset, "news_id"))
    )


def posts_by(session: Session, platform: str, users: pl.DataFrame) -> pl.DataFrame:
    """The `dataset` and `news_id` of the cascades that these accounts began."""
    return session.read("read/posts_by", keys=users.select(key(platform, "id")).to_series().to_list())
