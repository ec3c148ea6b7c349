"""Leaves no deleted row in SQLite's files. Postgres reuses their space in its own time."""

import os
from collections.abc import Collection
from functools import cache
from pathlib import Path

from rumorscope.store.sql import Database

ALWAYS_REWRITTEN_BYTES = 2**25
MOST_SEARCHED = 20
CHUNK_BYTES = 2**23


def scrub(database: Database, traces: Collection[str] | None = None) -> None:
    """Empty the log, and rewrite the file unless it is large and holds none of the erased `traces`.

    SQLite zeroes a deleted row, but not a copy that it left behind when it moved the row to another page.
    """
    if database.engine.name != "sqlite":
        return
    with database.transaction() as connection:  # the full-text index keeps deleted words until it is merged
        connection.exec_driver_sql("INSERT INTO search_index (search_index) VALUES ('optimize')")
    with database.transaction() as connection:
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
        file = Path(database.name)
        is_searched = traces is not None and len(traces) <= MOST_SEARCHED
        if not is_searched or file.stat().st_size < ALWAYS_REWRITTEN_BYTES or _holds(file, traces or ()):
            connection.exec_driver_sql("VACUUM")
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")


def _holds(file: Path, traces: Collection[str]) -> bool:
    """A row's first bytes lie within one page, and so within one chunk."""
    status, encoded = file.stat(), [trace.encode() for trace in traces]
    descriptor = _kept_open(file, status.st_ino)
    chunks = (os.pread(descriptor, CHUNK_BYTES, start) for start in range(0, status.st_size, CHUNK_BYTES))
    return any(trace in chunk for chunk in chunks for trace in encoded)


@cache
def _kept_open(file: Path, inode: int) -> int:
    """Closing any descriptor of the file would release this process's SQLite locks on it."""
    return os.open(file, os.O_RDONLY)
