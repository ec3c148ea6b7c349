"""What SQL holds, as the writes that put it in the graph."""

from collections.abc import Iterable, Iterator

import polars as pl

from rumorscope.corpus import Corpus
from rumorscope.store.graph import Write
from rumorscope.store.sql import Row
from rumorscope.store.sql.tables import SHAPE_COUNTS, SHAPE_MEASURES

SHAPES = dict.fromkeys(SHAPE_COUNTS, pl.Int64) | dict.fromkeys(SHAPE_MEASURES, pl.Float64)
RANKING = dict.fromkeys(("risk", "priority"), pl.Float64) | {"growth": pl.Int64, "reach": pl.Int64}
WORDS = dict.fromkeys(("news_id", "verdict", "basis", "flag", "reasons"), pl.String)

# Whether a response spreads its post's claim: it backs it, or passes it on with no denial or doubt.
_STANCE = pl.coalesce("stance", "given_stance", pl.lit("comment"))
CARRIES = (_STANCE == "support") | (
    pl.col("kind").is_in(["repost", "quote"]) & ~_STANCE.is_in(["deny", "query"])
)
# Their links say nothing of where they lead, and none is ever opened.
SHORTENERS = """
    t.co t.cn url.cn dwz.cn sinaurl.cn bit.ly bitly.com j.mp tinyurl.com goo.gl ow.ly buff.ly dlvr.it ift.tt
    is.gd trib.al cutt.ly rb.gy rebrand.ly shorturl.at tiny.cc lnkd.in fb.me vk.cc clck.ru
"""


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
        platform=pl.lit(corpus.platform),
        epoch=_epoch("time"),
        user_key=key(corpus.platform, "author"),
    )
    yield "add_news", news
    yield from _shares(dataset, corpus.news.select("id", "links", news_id="id", carries=True))
    yield from _interactions(dataset, corpus.platform, corpus.interactions)


def replies(dataset: str, platform: str, interactions: pl.DataFrame) -> Iterator[Write]:
    """Interactions that are absent from the graph, of cascades that are in it."""
    yield _users(platform, interactions["user_id"])
    yield from _interactions(dataset, platform, interactions)


def _interactions(dataset: str, platform: str, interactions: pl.DataFrame) -> Iterator[Write]:
    rows = interactions.select(
        pl.exclude("time", "parent_id", "given_valence", "given_stance"),
        key=key(dataset, "id"),
        epoch=_epoch("time"),
        news_key=key(dataset, "news_id"),
        parent_key=key(dataset, "parent_id"),
        user_key=key(platform, "user_id"),
    )
    yield "add_interactions", rows
    yield from _shares(dataset, interactions.select("id", "links", "news_id", carries=CARRIES))


def _shares(dataset: str, posts: pl.DataFrame) -> Iterator[Write]:
    """The posts' edges to their links, after any link or domain that the graph may lack."""
    if not posts["links"].count():
        return
    shares = posts.drop_nulls("links").explode("links").unnest("links").drop_nulls(["url", "domain"])
    domains = shares.select(key=pl.col("domain").unique())
    yield "add_domains", domains.with_columns(shortener=pl.col("key").is_in(SHORTENERS.split()))
    yield "add_links", shares.select("domain", key="url").unique("key")
    edges = shares.select("carries", link="url", key=key(dataset, "id"), news_key=key(dataset, "news_id"))
    yield "add_shares", edges


def affect(dataset: str, interactions: pl.DataFrame) -> Iterator[Write]:
    keyed = interactions.with_columns(key=key(dataset, "id"))
    yield "set_affect", keyed["key", "reach", "valence", "emotion", "stance", "stage"]
    yield "set_shares", keyed.drop_nulls("links").select("key", carries=CARRIES)


def engagements(dataset: str, corpus: Corpus, edges: pl.DataFrame) -> Write:
    posted = corpus.news.select(news_id="id", posted=_epoch("time"))
    pair = ["news_id", "user_id"]
    carried = corpus.interactions.filter(CARRIES).group_by(pair).agg(pl.col("reach").max())
    edges = edges.join(posted, "news_id", maintain_order="left").join(
        carried, pair, "left", maintain_order="left"
    )
    return "add_engagements", edges.select(
        pl.exclude("news_id", "user_id", "posted"),
        carries=pl.col("reach").is_not_null(),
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


def groups(dataset: str, platform: str, members: pl.DataFrame) -> Iterator[Write]:
    """A data set's coordinated groups, from each member's `user_id` and `group`."""
    members = members.with_columns(key=pl.format("{}:{}", pl.lit(dataset), "group"))
    sizes = members.group_by("key").agg(accounts=pl.len().cast(pl.Int64), first_account=pl.min("user_id"))
    yield "add_groups", sizes.with_columns(dataset=pl.lit(dataset))
    yield "add_members", members.select(user_key=key(platform, "user_id"), group_key="key")


def _users(platform: str, user_ids: pl.Series) -> Write:
    users = user_ids.drop_nulls().unique().to_frame("id")
    return "add_users", users.select("id", key=key(platform, "id"), platform=pl.lit(platform))
