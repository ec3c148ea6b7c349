"""Claims, coordination, shapes and saved queries."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "claim_links",
        sa.Column("dataset", sa.Text(), nullable=False),
        sa.Column("news_id", sa.Text(), nullable=False),
        sa.Column("other_dataset", sa.Text(), nullable=False),
        sa.Column("other_id", sa.Text(), nullable=False),
        sa.Column("similarity", sa.Double(), nullable=False),
        sa.Column("matched_by", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("dataset", "news_id", "other_dataset", "other_id"),
    )
    with op.batch_alter_table("claim_links", schema=None) as batch_op:
        batch_op.create_index("claim_links_by_other", ["other_dataset", "other_id"], unique=False)

    op.create_table(
        "claims",
        sa.Column("dataset", sa.Text(), nullable=False),
        sa.Column("news_id", sa.Text(), nullable=False),
        sa.Column("revision", sa.Text(), nullable=True),
        sa.Column("posted_at", sa.DateTime(), nullable=True),
        sa.Column("text_hash", sa.Text(), nullable=False),
        sa.Column("wording", sa.LargeBinary(), nullable=False),
        sa.Column("meaning", sa.LargeBinary(), nullable=True),
        sa.Column("encoder", sa.Text(), nullable=True),
        sa.Column("linked", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("dataset", "news_id"),
    )
    op.create_table(
        "coordinated_pairs",
        sa.Column("dataset", sa.Text(), nullable=False),
        sa.Column("account", sa.Text(), nullable=False),
        sa.Column("other", sa.Text(), nullable=False),
        sa.Column("signal", sa.Text(), nullable=False),
        sa.Column("group", sa.Integer(), nullable=False),
        sa.Column("shared", sa.Integer(), nullable=False),
        sa.Column("expected", sa.Double(), nullable=False),
        sa.Column("q", sa.Double(), nullable=False),
        sa.Column("evidence", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("dataset", "account", "other", "signal"),
    )
    op.create_table(
        "coordination_searches",
        sa.Column("dataset", sa.Text(), nullable=False),
        sa.Column("window_seconds", sa.Double(), nullable=False),
        sa.Column("false_discovery", sa.Double(), nullable=False),
        sa.Column("revision", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("dataset"),
    )
    op.create_table(
        "fact_checks",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("claim", sa.Text(), nullable=False),
        sa.Column("rating", sa.Text(), nullable=True),
        sa.Column("publisher", sa.Text(), nullable=True),
        sa.Column("url", sa.Text(), nullable=True),
        sa.Column("published", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "saved_queries",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    with op.batch_alter_table("stage_features", schema=None) as batch_op:
        batch_op.add_column(sa.Column("size", sa.Integer(), nullable=True))
        batch_op.add_column(sa.Column("depth", sa.Integer(), nullable=True))
        batch_op.add_column(sa.Column("breadth", sa.Integer(), nullable=True))
        batch_op.add_column(sa.Column("peak_hour", sa.Integer(), nullable=True))
        batch_op.add_column(sa.Column("last_hour", sa.Integer(), nullable=True))
        batch_op.add_column(sa.Column("burst_voices", sa.Integer(), nullable=True))
        batch_op.add_column(sa.Column("virality", sa.Double(), nullable=True))
        batch_op.add_column(sa.Column("time_to_peak", sa.Double(), nullable=True))
        batch_op.add_column(sa.Column("last_age", sa.Double(), nullable=True))
        batch_op.add_column(sa.Column("burst_synchrony", sa.Double(), nullable=True))
    op.execute("DELETE FROM stage_features")  # the next `enrich` makes them again, with their shapes
