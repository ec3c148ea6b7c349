"""The outbox of changed cascades. Every stored cascade is listed, since 0.1.0 kept no such list."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    changes = op.create_table(
        "changes",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("step", sa.Text(), nullable=False, index=True),
        sa.Column("dataset", sa.Text(), nullable=False),
        sa.Column("ids", sa.JSON(), nullable=False),
        sqlite_autoincrement=True,
    )
    stored: dict[str, list[str]] = {}
    for dataset, news_id in op.get_bind().execute(sa.text("SELECT dataset, news_id FROM cascades")):
        stored.setdefault(dataset, []).append(news_id)
    rows = [
        {"step": step, "dataset": dataset, "ids": news_ids}
        for step in ("features", "signals", "verdicts", "claims")
        for dataset, news_ids in stored.items()
    ]
    op.bulk_insert(changes, rows)
