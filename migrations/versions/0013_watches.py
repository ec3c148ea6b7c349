"""Watches, and the cascades that they follow."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def required(name: str, kind: Any = sa.Text, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def watch() -> sa.Column[int]:
    return sa.Column("watch", sa.Integer, sa.ForeignKey("watches.id", ondelete="CASCADE"), primary_key=True)


def cascade() -> list[sa.Column[str]]:
    return [required("dataset", primary_key=True), required("news_id", primary_key=True)]


def of_cascade() -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(
        ["dataset", "news_id"], ["cascades.dataset", "cascades.news_id"], ondelete="CASCADE"
    )


def upgrade() -> None:
    op.create_table(
        "watches",
        sa.Column("id", sa.Integer, primary_key=True),
        required("name", unique=True),
        required("source"),
        sa.Column("dataset", sa.Text),
        required("options", sa.JSON),
        required("keep_days", sa.Double),
        required("paused", sa.Boolean),
        required("cursor", sa.JSON),
        required("stored", sa.BigInteger),
        required("rate", sa.Double),
        sa.Column("heard_at", sa.DateTime),
        sa.Column("reached_at", sa.DateTime),
        sa.Column("error", sa.Text),
        sa.Column("error_at", sa.DateTime),
        required("gaps", sa.JSON),
        required("created_at", sa.DateTime),
        sqlite_autoincrement=True,
    )
    op.create_table("watch_secrets", watch(), required("secrets", sa.JSON))
    op.create_table(
        "followed",
        *cascade(),
        watch(),
        required("key", sa.BigInteger, index=True),
        of_cascade(),
    )
    op.create_table(
        "errands",
        watch(),
        *(required(name, primary_key=True) for name in ("kind", "target")),
        required("due_at", sa.DateTime),
        sa.Column("state", sa.JSON),
        sa.Index("errands_by_due", "watch", "kind", "due_at"),
    )
    op.create_table("reworked", *cascade(), required("version", sa.BigInteger), of_cascade())
