"""The team, its work on cases, and what it starts from the dashboard."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def _texts(*names: str, nullable: bool = False) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text(), nullable=nullable) for name in names]


def _log(name: str, *columns: sa.Column) -> None:
    created = sa.Column("created_at", sa.DateTime(), nullable=False)
    op.create_table(name, sa.Column("id", sa.Integer(), primary_key=True), *columns, created)


def upgrade() -> None:
    op.create_table("members", *_texts("name", "role"), sa.PrimaryKeyConstraint("name"))
    _log(
        "credentials",
        *_texts("member", "kind", "digest"),
        *_texts("label", nullable=True),
        sa.Column("expires_at", sa.DateTime()),
    )
    op.create_index("ix_credentials_digest", "credentials", ["digest"])
    op.create_table(
        "visits",
        sa.Column("member", sa.Text(), primary_key=True),
        sa.Column("seen_at", sa.DateTime(), nullable=False),
        sa.Column("since", sa.DateTime()),
    )
    _log("case_events", *_texts("dataset", "news_id", "kind", "member"), *_texts("text", nullable=True))
    op.create_index("case_events_by_cascade", "case_events", ["dataset", "news_id"])
    _log(
        "runs",
        *_texts("kind", "member", "state"),
        *_texts("dataset", "error", nullable=True),
        sa.Column("arguments", sa.JSON(), nullable=False),
        sa.Column("progress", sa.JSON()),
        sa.Column("result", sa.JSON()),
    )
    op.drop_index("verdicts_by_cascade", "verdicts")
    ranking = ["dataset", "news_id", "current", "risk", "verdict", "basis", "created_at"]
    op.create_index("verdicts_by_cascade", "verdicts", ranking)
