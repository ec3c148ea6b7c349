"""Growth: a cascade's responses in the last hour. It is counted on demand, since it changes with time."""

from collections.abc import Iterable
from datetime import datetime

import sqlalchemy as sa

from rumorscope.store.sql.tables import activity, now

HOUR, DAY = 60, 24 * 60  # in minutes


def minute_of(time: datetime) -> int:
    return int(time.timestamp() // 60)


def present_minute(newest: int | None) -> int:
    """The minute up to which growth counts: now, or that of the newest post if it is over a day old."""
    this_minute = minute_of(now())
    return newest if newest and this_minute - newest > DAY else this_minute


def present_minutes(connection: sa.Connection, datasets: Iterable[str]) -> dict[str, int]:
    """`present_minute` of each data set. A post dated in the future is not its newest."""
    newest = sa.select(sa.func.max(activity.c.minute)).where(activity.c.minute <= minute_of(now()))
    return {name: present_minute(connection.scalar(newest.filter_by(dataset=name))) for name in datasets}


def in_last_hour(present: dict[str, int]) -> sa.ColumnElement[bool]:
    """A condition for the `activity` rows in the hour up to each data set's present minute."""
    hours = (
        (activity.c.dataset == name) & activity.c.minute.between(minute - HOUR + 1, minute)
        for name, minute in present.items()
    )
    return sa.or_(sa.false(), *hours)


def growth_table(
    connection: sa.Connection, datasets: Iterable[str], *conditions: sa.ColumnElement[bool]
) -> sa.Subquery:
    """`dataset`, `news_id` and `responses`, for the cascades that had any in the last hour."""
    return (
        sa.select(*activity.c["dataset", "news_id"], sa.func.sum(activity.c.responses).label("responses"))
        .where(in_last_hour(present_minutes(connection, datasets)), *conditions)
        .group_by(*activity.c["dataset", "news_id"])
        .subquery()
    )
