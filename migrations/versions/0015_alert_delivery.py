"""Alerts by story, and an outbox for each of their destinations."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.create_table(
        "alerted_stories",
        sa.Column("story", sa.Integer, sa.ForeignKey("stories.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("track", sa.Text, primary_key=True),
        sa.Column("through", sa.DateTime),
        sa.Column("created_at", sa.DateTime, nullable=False),
    )
    op.create_table(
        "deliveries",
        sa.Column("alert", sa.Integer, sa.ForeignKey("alerts.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("destination", sa.Text, primary_key=True),
    )
    op.create_table(
        "destinations",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("failures", sa.Integer, nullable=False),
        sa.Column("error", sa.Text),
        *(sa.Column(name, sa.DateTime) for name in ("retry_at", "digest_at")),
    )
    op.execute("INSERT INTO deliveries SELECT id, 'webhook' FROM alerts WHERE awaits_webhook")
    op.drop_index("ix_alerts_awaits_webhook", "alerts")
    with op.batch_alter_table(
        "alerts", recreate="auto", table_kwargs={"sqlite_autoincrement": True}
    ) as alerts:
        alerts.drop_column("awaits_webhook")
        alerts.add_column(sa.Column("word", sa.Text))
