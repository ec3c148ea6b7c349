"""Accounts' profiles. Each data set keeps what it stated, so that erasing one leaves nothing of it."""

from collections.abc import Iterable

import polars as pl
import sqlalchemy as sa

from rumorscope.corpus.tables import USERS, empty
from rumorscope.store import sql
from rumorscope.store.sql.tables import profiles

ACCOUNT = ("platform", "id")
_OLDEST_FIRST = sa.select(*profiles.c[tuple(USERS)]).order_by(profiles.c.version)


def read(
    connection: sa.Connection, platform: str, user_ids: Iterable[str], dataset: str | None = None
) -> pl.DataFrame:
    """Read each field as it was last stated: in this data set, or in any."""
    query = _OLDEST_FIRST.filter_by(dataset=dataset) if dataset else _OLDEST_FIRST
    queries = map(query.where, sql.of_cascades(profiles, platform, user_ids, ACCOUNT))
    rows = [tuple(row) for one in queries for row in connection.execute(one)]
    users = pl.DataFrame(rows, USERS, orient="row") if rows else empty(USERS)
    if len({row[0] for row in rows}) < len(rows):
        users = users.group_by("id").agg(pl.all().drop_nulls().last())
    return users.sort("id") if len(rows) > 1 else users


def write(connection: sa.Connection, platform: str, dataset: str, users: pl.DataFrame, version: int) -> None:
    stamp = {"platform": platform, "dataset": dataset, "version": version}
    sql.put(connection, profiles, [row | stamp for row in users.iter_rows(named=True)])
