"""Column types and constraints that the tables share."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Column, Integer, Text

metadata = sa.MetaData()
DERIVED = {"derived": True}  # as a table's `info`: no backup holds it, and a rebuild empties it


class UtcTime(sa.TypeDecorator[datetime]):
    """A time stored as UTC without a zone on both engines, since SQLite keeps no zone."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def now() -> datetime:
    return datetime.now(UTC)


def serial() -> Column[int]:
    return Column("id", Integer, primary_key=True)


def created() -> Column[datetime]:
    return Column("created_at", UtcTime, nullable=False, default=now)


def required(name: str, kind: Any = Text, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def numbered(name: str) -> Column[int]:
    return Column(name, Integer, primary_key=True, autoincrement=False)


def derived() -> list[sa.Table]:
    """Return the derived tables, each before any that it refers to."""
    return [table for table in reversed(metadata.sorted_tables) if table.info.get("derived")]


def cascade_key(**options: Any) -> list[Column[str]]:
    return [required("dataset", **options), required("news_id", **options)]


def of_dataset() -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(["dataset"], ["datasets.name"], ondelete="CASCADE")


def of_cascade() -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(
        ["dataset", "news_id"], ["cascades.dataset", "cascades.news_id"], ondelete="CASCADE"
    )


def same_cascade(left: sa.FromClause, right: sa.FromClause) -> sa.ColumnElement[bool]:
    return (left.c.dataset == right.c.dataset) & (left.c.news_id == right.c.news_id)
