"""What happens to a post after it is written: edits, new counts and deletion."""

import polars as pl

from rumorscope.corpus.tables import STATED_COUNTS

CONTENT = ("title", "text", "url", "links", "media", "language")


def without_outdated(statements: pl.DataFrame) -> pl.DataFrame:
    """Blanks the content and the counts that another statement about the same id supersedes.

    Counts that do not all say when they were seen are taken to grow.
    """
    if statements["edited_at"].count():
        is_latest = pl.col("edited_at").eq_missing(pl.col("edited_at").max().over("id"))
        statements = statements.with_columns(
            pl.when(is_latest).then(name).alias(name) for name in (*CONTENT, "edited_at")
        )
    if any(statements[name].count() for name in STATED_COUNTS):
        has_counts = pl.any_horizontal(pl.col(STATED_COUNTS).is_not_null())
        is_dated = (pl.col("counted_at").is_not_null() | ~has_counts).all().over("id")
        seen = (
            pl.when(is_dated)
            .then(pl.col("counted_at").dt.epoch())
            .otherwise(pl.sum_horizontal(STATED_COUNTS))
        )
        statements = statements.with_columns(seen=pl.when(has_counts).then(seen))
        is_latest = pl.col("seen") == pl.col("seen").max().over("id")
        latest = (pl.when(is_latest).then(name).alias(name) for name in (*STATED_COUNTS, "counted_at"))
        statements = statements.with_columns(latest).drop("seen")
    return statements


def lasting_ids(posts: pl.DataFrame) -> pl.DataFrame:
    """For each `id` of a post that has several, the `lasting` one: its first version's that is loaded.

    The posts come in time order. A version that is only known by its id has no time, and comes last.
    """
    versions = posts.select("id", "version_of").drop_nulls()
    return versions.select("id", lasting=pl.col("id").first().over("version_of"))


def with_edits_merged(posts: pl.DataFrame) -> pl.DataFrame:
    """Makes one post of each post's versions, with the first one's id and time and the last one's content."""
    if not posts["version_of"].count():
        return posts
    ids = lasting_ids(posts)
    is_version = pl.col("version_of").is_not_null()
    posts = posts.with_columns(
        pl.col("id", "parent_id").replace(ids["id"], ids["lasting"]),
        edited_at=pl.when(is_version, pl.col("id") != pl.col("version_of"))
        .then("time")
        .otherwise("edited_at"),
    )
    latest = [*CONTENT, *STATED_COUNTS, "counted_at", "edited_at", "address"]
    merged = (
        posts.filter(is_version, pl.col("time").is_not_null())
        .group_by("id")
        .agg(pl.col(latest).last(), pl.exclude(latest).drop_nulls().first())
    )
    kept = pl.concat([posts.filter(~is_version), merged.select(posts.columns)])
    return kept.sort("time", "text", "id", nulls_last=True)


def without_deleted(posts: pl.DataFrame) -> pl.DataFrame:
    """Drops hidden posts, deleted responses, and notices about posts that are not here.

    A deleted root stays, marked.
    """
    if posts["hidden"].any():
        posts = posts.filter(pl.col("hidden").is_null())
    if not posts["deleted"].any():
        return posts
    is_root = (pl.col("id") == pl.col("news_id")) & pl.any_horizontal(
        pl.col("time", "text", "title").is_not_null()
    )
    return posts.filter(is_root | pl.col("deleted").is_null())
