"""Work that waits or is under way."""

import sqlalchemy as sa
from sqlalchemy import JSON, Column, Integer, LargeBinary, Text

from rumorscope.store.sql.tables.columns import cascade_key, created, metadata, required, serial

WAITING, RUNNING, DONE, FAILED, INTERRUPTED = "waiting", "running", "done", "failed", "interrupted"
UNFINISHED = (WAITING, RUNNING)

jobs = sa.Table(
    "jobs",
    metadata,
    serial(),
    required("step"),
    required("state", default=WAITING),
    required("arguments", JSON, default={}),
    Column("settings", JSON),
    Column("dataset", Text),
    Column("parent", Integer, index=True),  # the job of which this is one batch, for a worker
    Column("run", Integer, index=True, unique=True),  # its number, if a member asked for it over HTTP
    Column("member", Text),
    required("attempts", Integer, default=0),
    required("done", Integer, default=0),
    required("total", Integer, default=1),
    Column("progress", JSON),
    Column("result", JSON),
    Column("error", Text),
    Column("error_type", Text),
    created(),
    sa.Index("jobs_by_state", "state", "step"),
    sa.Index("jobs_by_age", "created_at"),
    sqlite_autoincrement=True,
)

# Cascades on which a step keeps failing. They are tried again when they change.
set_aside = sa.Table(
    "set_aside",
    metadata,
    *cascade_key(primary_key=True),
    required("step", primary_key=True),
    Column("revision", Text),
    required("job", Integer),
    required("reason"),
    created(),
)

# Uploaded files in chunks, from when their load is queued for the workers until it has been done.
uploads = sa.Table(
    "uploads",
    metadata,
    required("id", primary_key=True),
    required("number", Integer, primary_key=True, autoincrement=False),
    required("job", Integer),
    required("name"),
    required("content", LargeBinary),
)
