"""One table of jobs in the place of jobs, tasks and runs. Jobs keep their ids, and runs their numbers."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

# What is left of an unfinished job is found again through the outbox.
COPY_JOBS = """
INSERT INTO jobs (id, step, state, arguments, attempts, done, total, error, created_at)
SELECT job.id, step,
    CASE WHEN error IS NOT NULL THEN 'failed' WHEN sizes.done = total THEN 'done' ELSE 'interrupted' END,
    '{}', 1, coalesce(sizes.done, 0), coalesce(total, 0), error, created_at
FROM former_jobs AS job LEFT JOIN (
    SELECT job, sum(CASE WHEN done THEN size ELSE 0 END) AS done, sum(size) AS total FROM tasks GROUP BY job
) AS sizes ON sizes.job = job.id
"""
COPY_RUNS = """
INSERT INTO jobs
    (run, step, state, member, dataset, arguments, attempts, done, total, progress, result, error, created_at)
SELECT id, kind, CASE state WHEN 'running' THEN 'interrupted' ELSE state END,
    member, dataset, arguments, 0, 0, 1, progress, result, error, created_at
FROM runs ORDER BY id
"""


def upgrade() -> None:
    op.execute("CREATE TABLE former_jobs AS SELECT * FROM jobs")
    op.drop_table("jobs")
    jobs = op.create_table(
        "jobs",
        sa.Column("id", sa.Integer(), primary_key=True),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("step", "state")),
        *(sa.Column(name, sa.Text()) for name in ("dataset", "member", "error", "error_type")),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("attempts", "done", "total")),
        *(sa.Column(name, sa.JSON()) for name in ("settings", "progress", "result")),
        sa.Column("arguments", sa.JSON(), nullable=False),
        sa.Column("parent", sa.Integer(), index=True),
        sa.Column("run", sa.Integer(), index=True, unique=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("jobs_by_state", "jobs", ["state", "step"])
    op.create_index("jobs_by_age", "jobs", ["created_at"])
    op.create_table(
        "uploads",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("number", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("job", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
    )

    op.execute(COPY_JOBS)
    connection = op.get_bind()
    if connection.dialect.name == "postgresql":
        op.execute(
            "SELECT setval(pg_get_serial_sequence('jobs', 'id'), coalesce(max(id), 0) + 1, false) FROM jobs"
        )
    op.execute(COPY_RUNS)
    for job in connection.execute(jobs.select().filter_by(state="waiting")).all():
        op.execute(
            jobs.update().filter_by(id=job.id).values(arguments=job.arguments | {"dataset": job.dataset})
        )
    for table in ("tasks", "former_jobs", "runs"):
        op.drop_table(table)
