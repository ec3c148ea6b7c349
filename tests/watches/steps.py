"""Adding a watch, collecting in this process, and reading what was stored."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

import sqlalchemy as sa

from rumorscope.services.ingest.watches import add_watch, find_watch
from rumorscope.services.pipeline.collecting import collect
from rumorscope.services.pipeline.removal.notices import apply_notices
from rumorscope.sources.options import Options
from rumorscope.store.sql import contents, tables


def add(workspace, source, server, name="w", dataset=None, keep_days=None, **options):
    return add_watch(workspace, name, source, Options(server=server.url, **options), dataset, keep_days)


def collect_until(workspace, condition):
    deadline = time.monotonic() + 60
    collecting = collect(workspace, lambda: bool(condition()) or time.monotonic() > deadline)
    with ThreadPoolExecutor(1) as thread:  # Playwright may have a loop running in this one
        thread.submit(asyncio.run, collecting).result()
    assert time.monotonic() < deadline, workspace.sql.rows(tables.watches.select())
    apply_notices(workspace)


def has_read_all(workspace, bluesky):
    """Whether each active watch's cursor is at the stream's last event, and its errands are done."""
    cursors = workspace.sql.values(sa.select(tables.watches.c.cursor).filter_by(paused=False))
    last = bluesky.events[-1]["time_us"] / 1e6
    due = tables.errands.select().where(tables.errands.c.due_at <= tables.now())
    return all(cursor.get("time", 0) > last - 5e-7 for cursor in cursors) and not workspace.sql.rows(due)


def collect_all(workspace, bluesky):
    collect_until(workspace, lambda: has_read_all(workspace, bluesky))


def read(workspace, name, dataset):
    with workspace.sql.snapshot() as connection:
        ids = connection.scalars(
            sa.select(tables.posts.c.news_id).filter_by(dataset=dataset).distinct()
        ).all()
        return contents.read(connection, name, dataset, ids).sort("id")


def posts(workspace, dataset="bluesky"):
    return {row["id"]: row for row in read(workspace, "stated", dataset).to_dicts()}


def texts(workspace, dataset="bluesky"):
    return sorted(row["text"] for row in posts(workspace, dataset).values() if row["text"])


def error_of(workspace, name="w"):
    return find_watch(workspace, name).error or ""
