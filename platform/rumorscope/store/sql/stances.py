"""Denials and doubts as the ranking counted them, so that a reply as shown agrees with the reasons."""

from collections.abc import Iterable, Mapping

import polars as pl
import sqlalchemy as sa

from rumorscope.store import sql
from rumorscope.store.sql.tables import signals

Counted = Mapping[str, Mapping[str, str]]  # by cascade, the stance of each counted reply


def read_counted(connection: sa.Connection, dataset: str, news_ids: Iterable[str]) -> Counted:
    query = sa.select(*signals.c["news_id", "stances"]).where(signals.c.stances.is_not(None))
    found = (
        connection.execute(query.where(wanted)) for wanted in sql.of_cascades(signals, dataset, news_ids)
    )
    return {news_id: stances for rows in found for news_id, stances in rows}


def with_counted(interactions: pl.DataFrame, counted: Counted) -> pl.DataFrame:
    """In these cascades, the counted replies are the only denials and doubts, besides any that were given."""
    stances = {post: stance for replies in counted.values() for post, stance in replies.items()}
    own = pl.col("id").replace_strict(stances, default=None, return_dtype=pl.String)
    uncounted = pl.col("stance").replace({"deny": "comment", "query": "comment"})
    applies = pl.col("news_id").is_in(list(counted)) & pl.col("given_stance").is_null()
    return interactions.with_columns(
        stance=pl.when(applies).then(pl.coalesce(own, uncounted)).otherwise("stance")
    )
