"""The ranking's tables, and an end to verdicts that nobody asked for."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def _of_a_cascade(name: str, *columns: sa.Column) -> None:
    key = [sa.Column(one, sa.Text(), primary_key=True) for one in ("dataset", "news_id")]
    owner = sa.ForeignKeyConstraint(
        ["dataset", "news_id"], ["cascades.dataset", "cascades.news_id"], ondelete="CASCADE"
    )
    op.create_table(name, *key, *columns, owner)


def upgrade() -> None:
    _of_a_cascade(
        "signals",
        sa.Column("revision", sa.Text()),
        *(sa.Column(name, sa.Double()) for name in ("claim", "wording")),
        sa.Column("dispute", sa.Double(), nullable=False),
        *(
            sa.Column(name, sa.Integer(), nullable=False)
            for name in ("replies", "denials", "doubts", "coordinated", "stated_reach")
        ),
        sa.Column("quote", sa.Text()),
        sa.Column("stances", sa.JSON()),
    )
    _of_a_cascade(
        "activity",
        sa.Column("minute", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("responses", sa.Integer(), nullable=False),
    )
    op.create_index("activity_by_minute", "activity", ["dataset", "minute"])
    _of_a_cascade(
        "rankings",
        sa.Column("revision", sa.Text()),
        sa.Column("severity", sa.Double(), nullable=False),
        sa.Column("flag", sa.Text()),
        sa.Column("watched", sa.Boolean(), nullable=False, index=True),
        *(sa.Column(name, sa.DateTime(), nullable=False) for name in ("created_at", "changed_at")),
        sa.Column("reach", sa.Integer(), nullable=False),
        sa.Column("grown_at", sa.DateTime()),
        *(sa.Column(name, sa.JSON(), nullable=False) for name in ("signals", "reasons")),
    )
    with op.batch_alter_table("watched") as watched:
        watched.drop_column("alerted")  # the alerts themselves say so
    op.create_index("alerts_by_cascade", "alerts", ["dataset", "news_id"])
    op.create_index("ix_alerts_awaits_webhook", "alerts", ["awaits_webhook"])
    _retire_english_starter()
    # Another data set's model may have been borrowed unasked. Its verdicts stay until the next `score`.
    op.execute(
        "UPDATE verdicts SET revision = NULL WHERE current"
        " AND model IN (SELECT name FROM models WHERE models.dataset <> verdicts.dataset)"
    )


def _retire_english_starter() -> None:
    """Its verdicts become history, except in a data set where a task shows that it was named alone."""
    tasks = op.get_bind().scalars(sa.select(sa.table("tasks", sa.column("arguments", sa.JSON())).c.arguments))
    named = {
        task["dataset"] for task in tasks if [name[:10] for name in task.get("panel", ())] == ["starter-en"]
    }
    verdicts = sa.Table("verdicts", sa.MetaData(), autoload_with=op.get_bind())
    unasked = verdicts.update().where(verdicts.c.model.like("starter-en%"), verdicts.c.dataset.not_in(named))
    op.execute(unasked.values(current=False, evidence=[]))
