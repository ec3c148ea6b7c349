"""Verdicts' reasons and evidence, and what a model learnt from."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

UNRECORDED = '{"labels": "", "reviewed": 0, "unused_decisions": [], "out_of_fold": false, "contest": null}'


def upgrade() -> None:
    op.add_column("verdicts", sa.Column("reason", sa.Text(), nullable=True))
    op.add_column("models", sa.Column("language", sa.Text(), nullable=True))
    op.execute("UPDATE models SET language = CASE script WHEN 'LATIN' THEN 'en' WHEN 'CJK' THEN 'zh' END")
    op.drop_column("models", "script")
    for table, column, filling in (("verdicts", "evidence", "[]"), ("models", "training", UNRECORDED)):
        op.add_column(table, sa.Column(column, sa.JSON(), nullable=False, server_default=filling))
        with op.batch_alter_table(table) as batch_op:
            batch_op.alter_column(column, server_default=None)
