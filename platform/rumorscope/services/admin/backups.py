"""One archive that holds a whole workspace, whatever engines it ran on.

It is a zip file of `manifest.json` and each SQL table as JSON Lines. What is derived is left out, and so are
the hashes of passwords and tokens, so that a backup lets nobody in, and a restore revives nothing revoked.
"""

import json
import shutil
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile
from zlib import error as ZlibError

import orjson
import sqlalchemy as sa

from rumorscope.errors import InputError, Unavailable, check_format
from rumorscope.services import recover
from rumorscope.services.admin.rebuild import catch_up, plan_anew, stated_posts, write_anew
from rumorscope.services.admin.upgrade import import_journal
from rumorscope.services.ingest.revising import committing, record_version
from rumorscope.services.pipeline.ranking import GROWTH_AT
from rumorscope.services.workspace import GRAPH, Workspace
from rumorscope.services.workspace.cascades import RECORD_VERSION
from rumorscope.store import sql
from rumorscope.store.files import atomically
from rumorscope.store.sql import Row, tables
from rumorscope.store.sql.caches import TOKEN_STATES

BACKUP_FORMAT = 2  # the first kept the posts and the models as files
MANIFEST = "manifest.json"
ROWS_AT_ONCE, BYTES_AT_ONCE = 5000, 2**24
UNSAVED = ("credentials", "uploads", "watch_secrets")
OWN_FACTS = ("workspace", GRAPH, GROWTH_AT)  # a restored workspace is new, and so is its graph


def backup(workspace: Workspace, file: Path) -> dict[str, Any]:
    """Write one snapshot, which is checked first. Other processes go on meanwhile."""
    if file.exists():
        raise InputError(f"{file} exists already. Name a new file.")
    with workspace.progress("Backing up", None), atomically(file) as written:
        written.touch(0o600)
        with (
            ZipFile(written, "w", ZIP_DEFLATED, compresslevel=1) as archive,
            workspace.sql.snapshot() as connection,
        ):
            check_record(workspace, connection)
            rows = {table.name: _write_table(archive, connection, table) for table in _saved()}
            manifest = {"format": BACKUP_FORMAT, "schema": sql.HEAD, "rows": rows}
            archive.writestr(MANIFEST, json.dumps(manifest | {"members": archive.namelist()}))
    return {"file": str(file), "bytes": file.stat().st_size}


def check_record(workspace: Workspace, connection: sa.Connection) -> int:
    """Read every post, see that each model has its files, and return the number of posts."""
    models = tables.models
    lacking = sa.select(models.c.name).where(models.c.folder.not_in(sa.select(tables.model_files.c.folder)))
    if name := connection.scalar(lacking):
        raise Unavailable(f"The database lacks the files of the model {name}. Restore a backup.")
    datasets = list(sql.stream(connection, tables.datasets.select()))
    return sum(posts.height for one in datasets for posts in stated_posts(workspace, connection, one))


def restore(workspace: Workspace, file: Path) -> dict[str, int]:
    """Add all of the archive, or none, to a workspace with no posts and no models. What it has stays."""
    with (
        workspace.lock("load"),
        workspace.scratch("restoring") as scratch,
        workspace.progress("Restoring", None),
    ):
        if any(workspace.sql.rows(table.select().limit(1)) for table in (tables.datasets, tables.models)):
            raise InputError(
                "This workspace holds data already. Restore into a new RUMORSCOPE_HOME, or empty servers."
            )
        workspace.graph.check_replaceable(workspace.id)
        settings = workspace.settings.model_copy(
            update={"home": scratch} | dict.fromkeys(("graph_url", "database_url", "broker_url"))
        )
        try:
            with ZipFile(file) as archive:
                _unpack(archive, scratch, sql.Database(settings.sql_url()))
            with Workspace(settings) as unpacked:  # which migrates it
                import_journal(unpacked)
                counts = _copy(unpacked, workspace)
        except (
            BadZipFile,
            ZlibError,
            KeyError,
            orjson.JSONDecodeError,
            EOFError,
            sa.exc.IntegrityError,
        ) as error:
            raise InputError(
                f"{file} is not a whole Rumorscope backup: {str(error).splitlines()[0]}"
            ) from None
        except (FileNotFoundError, IsADirectoryError) as error:
            raise InputError(f"{error.filename}: {error.strerror}") from None
    recover(workspace)
    catch_up(workspace)
    return counts


def _saved() -> list[sa.Table]:
    left_out = {*UNSAVED, *(table.name for table in tables.derived())}
    return [table for table in tables.metadata.sorted_tables if table.name not in left_out]


def _rows(connection: sa.Connection, table: sa.Table) -> Iterator[Row]:
    query = table.select().order_by(*table.primary_key)
    if table is tables.embeddings:
        query = query.where(~table.c.encoder.endswith(TOKEN_STATES))
    if table is tables.jobs:
        query = query.filter_by(parent=None)  # batches are of use only to the command that waits for them
    return sql.stream(
        connection, query.execution_options(yield_per=4 if table is tables.model_files else 200)
    )


def _write_table(archive: ZipFile, connection: sa.Connection, table: sa.Table) -> int:
    count = 0
    with archive.open(f"sql/{table.name}.jsonl", "w", force_zip64=True) as member:
        for row in _rows(connection, table):
            member.write(orjson.dumps(row, lambda binary: b64encode(binary).decode()) + b"\n")
            count += 1
    return count


def _unpack(archive: ZipFile, home: Path, database: sql.Database) -> None:
    """Make an embedded workspace of the archive, in the format of the release that wrote it."""
    manifest = orjson.loads(archive.read(MANIFEST))
    for part, known in (("format", BACKUP_FORMAT), ("schema", sql.HEAD)):
        check_format(f"The backup's {part}", int(manifest[part]), int(known))
    if (needed := 2 * sum(member.file_size for member in archive.infolist())) > shutil.disk_usage(home).free:
        raise InputError(f"The backup needs {needed:,} bytes to unpack, more than is free in {home}")
    files = [archive.getinfo(name) for name in manifest["members"] if not name.startswith("sql/")]
    archive.extractall(home, files)  # never writes outside that folder

    database.migrate(manifest["schema"])
    with database.transaction() as connection:
        (schema := sa.MetaData()).reflect(connection)
        for table in (table for table in schema.sorted_tables if table.name in manifest["rows"]):
            connection.execute(table.delete())
            for rows in _in_batches(_read_table(archive, table)):
                sql.insert(connection, table, rows)
            if (
                connection.scalar(sa.select(sa.func.count()).select_from(table))
                != manifest["rows"][table.name]
            ):
                raise KeyError(f"{table.name} lacks rows")
    database.engine.dispose()


def _read_table(archive: ZipFile, table: sa.Table) -> Iterator[Row]:
    decoders: dict[type, Any] = {sa.DateTime: datetime.fromisoformat, sa.LargeBinary: b64decode}
    encoded = {
        one.name: decode for one in table.c for kind, decode in decoders.items() if isinstance(one.type, kind)
    }
    with archive.open(f"sql/{table.name}.jsonl") as member:
        for row in map(orjson.loads, member):
            yield row | {name: decode(row[name]) for name, decode in encoded.items() if row[name] is not None}


def _copy(source: Workspace, target: Workspace) -> dict[str, int]:
    """Copy the record, and make its cascades, in one transaction."""
    _, revisions, counts = plan_anew(source, partial(stated_posts, source))
    with target.sql.transaction() as connection:
        version = record_version(connection)
    with source.sql.snapshot() as unpacked, target.lock("claims"), committing(target, version) as connection:
        connection.execute(tables.jobs.delete().filter_by(run=None))  # or they would take the archive's ids
        for table in (table for table in _saved() if table is not tables.posts):
            for rows in _in_batches(_rows(unpacked, table)):
                if table is tables.facts:
                    sql.put(connection, table, [row for row in rows if row["name"] not in OWN_FACTS])
                else:
                    connection.execute(sql.upsert(connection, table).on_conflict_do_nothing(), rows)
            sql.continue_ids(connection, table)
        sql.set_fact(connection, RECORD_VERSION, str(max(version, record_version(unpacked)) + 1))
        write_anew(connection, revisions, version, tables.derived())
    return counts


def _in_batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        size += sum(len(value) for value in row.values() if isinstance(value, bytes))
        if len(batch) == ROWS_AT_ONCE or size > BYTES_AT_ONCE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
