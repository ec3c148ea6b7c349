"""What a load of collected posts records beside them: the source's notices, and when the posts expire."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

import sqlalchemy as sa

from rumorscope.store import sql
from rumorscope.store.sql.tables import expiries, notices

Notice = Literal["deleted post", "deleted account", "hidden account", "returned account"]


def note(connection: sa.Connection, platform: str, kind: Notice, ids: Iterable[str]) -> None:
    """List posts or accounts for `apply_notices`, in the order in which the source named them."""
    if ids := list(ids):
        sql.insert(connection, notices, [{"platform": platform, "kind": kind, "ids": ids}])


def keep_until(connection: sa.Connection, dataset: str, news_ids: Iterable[str], until: datetime) -> None:
    """Have these cascades' collected posts expire then, unless they are kept for longer already."""
    if rows := [{"dataset": dataset, "news_id": news_id, "expires_at": until} for news_id in news_ids]:
        statement = sql.upsert(connection, expiries)
        connection.execute(
            statement.on_conflict_do_update(
                index_elements=expiries.primary_key,
                set_={"expires_at": statement.excluded.expires_at},
                where=expiries.c.expires_at < statement.excluded.expires_at,
            ),
            rows,
        )
