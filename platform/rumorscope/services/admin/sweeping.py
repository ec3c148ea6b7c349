"""Drops one host's copies of what `forget` has erased, there or on another host. It can be repeated."""

import shutil
import time

import sqlalchemy as sa

from rumorscope.services.claims.neighbours import sweep_index
from rumorscope.services.ingest import rejected, uploads
from rumorscope.services.models.files import drop_copies
from rumorscope.services.workspace import ERASED_AT, Workspace
from rumorscope.store import sql
from rumorscope.store.files import atomically
from rumorscope.store.sql import tables
from rumorscope.store.sql.scrubbing import scrub

ABANDONED_SECONDS = 86_400


def sweep_host(workspace: Workspace, traces: set[str] | None = None) -> None:
    """`traces` are ids and words of what was erased, where those are known."""
    with workspace.sql.snapshot() as connection:
        erased_at = sql.fact(connection, ERASED_AT) or "0"
        drop_copies(workspace, set(connection.scalars(sa.select(tables.model_files.c.folder).distinct())))
        for path in workspace.home.glob("rejected/*.jsonl"):
            rejected.screen_copy(connection, path, workspace.swept_at())
    uploads.sweep(workspace, seconds=0)
    for scratch in workspace.cache.glob("scratch-*"):
        if time.time() - scratch.stat().st_mtime > ABANDONED_SECONDS:
            shutil.rmtree(scratch, ignore_errors=True)
    if (embedded := workspace.embedded_graph()).file.exists() or not workspace.settings.graph_url:
        with workspace.lock("mirror"):
            embedded.delete()  # deleted rows would linger in its file; it is made anew when it is next read
    sweep_index(workspace)
    scrub(workspace.sql, traces)
    with atomically(workspace.cache / "swept") as partial:
        partial.write_text(erased_at)
