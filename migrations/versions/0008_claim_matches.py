"""Matches with their stance, fact-checks' headlines, and an inverted index of claims.

Keys are made again, since 0006 listed every cascade. Until then, a link to a fact-check is a mention.
"""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("fact_checks", sa.Column("headline", sa.Text()))
    op.drop_table("claims")
    op.create_table(
        "claims",
        sa.Column("id", sa.Integer(), primary_key=True),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("dataset", "news_id")),
        sa.Column("posted_at", sa.DateTime()),
        sa.Column("decision", sa.Text(), index=True),
        sa.Column("linked", sa.Boolean(), nullable=False, index=True),
        sa.Column("matched", sa.Integer(), nullable=False, index=True),
        sa.Column("joined", sa.Integer(), nullable=False, index=True),
        sa.Column("encoded", sa.Boolean(), nullable=False, index=True),
        *(sa.Column(name, sa.LargeBinary(), nullable=False) for name in ("wording", "addresses", "meaning")),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Index("claims_by_cascade", "dataset", "news_id", unique=True),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "claim_keys",
        sa.Column("key", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("texts", sa.Integer(), nullable=False),
        sa.Column("postings", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "claim_matches",
        *(
            sa.Column(name, sa.Text(), primary_key=True)
            for name in ("dataset", "news_id", "other_dataset", "other_id")
        ),
        sa.Column("similarity", sa.Double(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("matched_by", "stance")),
        sa.Index("claim_matches_by_other", "other_dataset", "other_id"),
    )
    to_fact_checks = r"FROM claim_links WHERE other_dataset = '\:fact-checks'"
    columns = "dataset, news_id, other_dataset, other_id, similarity, matched_by"
    op.execute(f"INSERT INTO claim_matches SELECT {columns}, 'mentions' {to_fact_checks}")
    op.execute(f"DELETE {to_fact_checks}")
