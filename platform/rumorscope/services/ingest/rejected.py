"""Rejected rows. SQL keeps them as JSON Lines, and the host that loaded them has a copy to mend."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import polars as pl
import sqlalchemy as sa

from rumorscope.corpus.records import POSTS
from rumorscope.services.workspace import Workspace
from rumorscope.store.files import atomically
from rumorscope.store.sql import Row, erased
from rumorscope.store.sql.tables import rejected_rows

LINES_AT_ONCE = 20_000
UPLOADS_FOLDER = re.compile(rb'(?<=^{"file":")[^"]*/uploads/\w+/', re.MULTILINE)


def as_lines(rows: pl.DataFrame, dataset: Row) -> list[bytes]:
    """Return the rows as a plain table, which can be mended and loaded."""
    time = pl.coalesce("stated_time", pl.col("time").dt.to_string("iso:strict"))
    fields = [name for name in POSTS if name != "yearless"]
    into = {"dataset": pl.lit(dataset["name"]), "platform": pl.lit(dataset["platform"])}
    table = rows.with_columns(time=time, reason="problem").select(
        "file", "line", "reason", *fields, "raw", **into
    )
    return table.write_ndjson().encode().splitlines()


def store(connection: sa.Connection, file: str, lines: Iterable[bytes]) -> None:
    connection.execute(rejected_rows.delete().filter_by(file=file))
    for part, line_batch in enumerate(_in_batches(lines)):
        connection.execute(rejected_rows.insert().values(file=file, part=part, lines=b"\n".join(line_batch)))


def write_copy(connection: sa.Connection, path: Path) -> None:
    with atomically(path) as partial, partial.open("wb") as file:
        file.writelines(lines + b"\n" for lines in _parts_of(connection, path.name))


def opened(workspace: Workspace, file: str) -> IO[bytes]:
    """Return a load's rejected rows as a temporary file, on any host. Uploads go by their names."""
    copy = TemporaryFile(dir=workspace.cache)  # noqa: SIM115 (its reader closes it)
    with workspace.sql.transaction() as connection:
        for lines in _parts_of(connection, file):
            copy.write(UPLOADS_FOLDER.sub(b"", lines) + b"\n")
    copy.seek(0)
    return copy


def stored_parts(connection: sa.Connection) -> Iterator[tuple[Row, list[bytes]]]:
    """Yield each part's key and lines."""
    for key in connection.execute(sa.select(*rejected_rows.primary_key)).mappings().all():
        yield (
            dict(key),
            connection.scalars(sa.select(rejected_rows.c.lines).filter_by(**key)).one().splitlines(),
        )


def screen_stored(connection: sa.Connection, since: int) -> None:
    """Drop the rows that have been erased."""
    for key, lines in stored_parts(connection):
        if (kept := erased.screened_lines(connection, lines, since)) != lines:
            change = rejected_rows.update().values(lines=b"\n".join(kept)) if kept else rejected_rows.delete()
            connection.execute(change.filter_by(**key))


def screen_copy(connection: sa.Connection, path: Path, since: int) -> None:
    """Drop the rows that have been erased from a file, which someone may have edited."""
    with atomically(path) as partial, path.open("rb") as lines, partial.open("wb") as kept:
        for line_batch in _in_batches(lines):
            kept.writelines(line + b"\n" for line in erased.screened_lines(connection, line_batch, since))


def _parts_of(connection: sa.Connection, file: str) -> Iterable[bytes]:
    query = sa.select(rejected_rows.c.lines).filter_by(file=file).order_by(rejected_rows.c.part)
    return connection.scalars(query.execution_options(yield_per=1))


def _in_batches(lines: Iterable[bytes]) -> Iterator[list[bytes]]:
    filled = filter(None, map(bytes.strip, lines))
    return iter(lambda: list(islice(filled, LINES_AT_ONCE)), [])
