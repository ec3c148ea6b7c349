"""Repairs for flat tables that state a thread's name or label on rows other than its root."""

import polars as pl

NAMED_THREAD = "root takes its thread's name as id"
LIFTED_LABEL = "label moved from a response to its root"
OTHER_LABEL = "label of a response differs from its cascade's"


def with_named_roots(posts: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Find the roots of threads whose `news_id` is no post's id, and give them that id.

    A root is its thread's only row with text and no parent or kind, and must be the earliest. Returns the
    posts and the roots that were found.
    """
    if posts["news_id"].unique().is_in(posts["id"].implode()).all():
        return posts, posts.head(0)
    has_words = pl.coalesce("title", "text").is_not_null()
    opens = pl.col("parent_id").is_null() & pl.col("kind").is_null() & has_words
    rootless = posts.select("id", "news_id", "time", opens=opens).filter(
        ~pl.col("news_id").is_in(pl.col("id").implode())
    )
    is_first = pl.col("time") == pl.col("time").min().over("news_id")
    roots = rootless.filter("opens", is_first, pl.col("opens").sum().over("news_id") == 1)
    if roots.height:
        posts = posts.with_columns(pl.col("id", "parent_id").replace(roots["id"], roots["news_id"]))
    return posts, roots


def with_response_labels(
    news: pl.DataFrame, responses: pl.DataFrame
) -> tuple[pl.DataFrame, dict[str, pl.DataFrame]]:
    """Give each unlabelled root the label that its responses agree on.

    Also returns, by repair, the responses whose label was moved or differs from their root's.
    """
    if not responses["label"].count():
        return news, {}
    labelled = responses.select("id", "news_id", "label").drop_nulls()
    agreed = labelled.unique(["news_id", "label"]).unique("news_id", keep="none")
    lifted = agreed.join(news.filter(pl.col("label").is_null()), left_on="news_id", right_on="id", how="semi")
    news = news.update(lifted.select("label", id="news_id"), on="id")
    others = labelled.join(news.select("label", news_id="id"), on=["news_id", "label"], how="anti")
    return news, {LIFTED_LABEL: labelled.join(lifted, on="news_id", how="semi"), OTHER_LABEL: others}
