"""Clean cascades in SQL, from which the graph is written. What was derived is made anew from the journal."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def _packed(name: str, *columns: str) -> None:
    cascade = [sa.Column(one, sa.Text(), primary_key=True) for one in ("dataset", "news_id")]
    op.create_table(name, *cascade, *(sa.Column(one, sa.LargeBinary(), nullable=False) for one in columns))


def upgrade() -> None:
    op.execute("DELETE FROM facts WHERE name = 'graph'")
    op.execute("UPDATE loads SET applied = false")
    for table in ("cascades", "stage_features", "networks"):
        op.execute(f"DELETE FROM {table}")
    with op.batch_alter_table("cascades") as cascades:
        cascades.alter_column("revision", existing_type=sa.Text(), nullable=False)
        cascades.add_column(sa.Column("author", sa.Text()))
    _packed("contents", "news", "interactions")
    _packed("enrichments", "affect", "engagements")
    op.create_table(
        "profiles",
        *(sa.Column(name, sa.Text(), primary_key=True) for name in ("platform", "id")),
        sa.Column("name", sa.Text()),
        *(sa.Column(name, sa.BigInteger()) for name in ("followers", "following", "posts")),
        sa.Column("verified", sa.Boolean()),
        sa.Column("verified_type", sa.Text()),
        sa.Column("created", sa.DateTime()),
    )
    op.create_table(
        "graph_changes",
        sa.Column("id", sa.Integer(), primary_key=True),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("kind", "scope")),
        sa.Column("ids", sa.JSON(), nullable=False),
        sqlite_autoincrement=True,
    )
