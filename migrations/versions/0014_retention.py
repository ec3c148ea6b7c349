"""Sources' notices of deletions, and when collected posts expire."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.add_column("erased", sa.Column("expires_at", sa.DateTime))
    op.create_index("ix_erased_expires_at", "erased", ["expires_at"])
    op.create_table(
        "notices",
        sa.Column("id", sa.Integer, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("platform", "kind")),
        sa.Column("ids", sa.JSON, nullable=False),
    )
    op.create_table(
        "expiries",
        *(sa.Column(name, sa.Text, primary_key=True) for name in ("dataset", "news_id")),
        sa.Column("expires_at", sa.DateTime, nullable=False, index=True),
        sa.ForeignKeyConstraint(["dataset"], ["datasets.name"], ondelete="CASCADE"),
    )
