"""Work that waits or is under way."""

import sqlalchemy as sa
from sqlalchemy import JSON, Boolean, Column, Integer, Text

from rumorscope.store.sql.tables.columns import cascade_key, created, metadata, required, serial

jobs = sa.Table(
    "jobs",
    metadata,
    serial(),
    required("step"),
    Column("error", Text),
    required("bad_input", Boolean, default=False),
    created(),
)

tasks = sa.Table(
    "tasks",
    metadata,
    serial(),
    required("job", Integer, index=True),
    required("arguments", JSON),
    required("size", Integer),
    required("attempts", Integer, default=0),
    required("done", Boolean, default=False),
    Column("result", JSON),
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

# Long work that was asked for over HTTP. Each may start several jobs.
runs = sa.Table(
    "runs",
    metadata,
    serial(),
    required("kind"),
    required("member"),
    required("state"),
    Column("dataset", Text),
    required("arguments", JSON),
    Column("progress", JSON),
    Column("result", JSON),
    Column("error", Text),
    created(),
)
