"""One archive that holds a whole workspace, whatever engines it ran on.

It is a zip file of `manifest.json`, each SQL table as JSON Lines, and the journal, model and affect files.
The graph is left out: it is made anew from the rest, and BERT's large token states from the texts. So are the
hashes of passwords and tokens, so that a backup lets nobody in, and a restore revives nothing revoked.
"""

import json
import shutil
from base64 import b64decode, b64encode
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any
from uuid import uuid4
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile
from zlib import error as ZlibError

import orjson
import sqlalchemy as sa

from rumorscope.errors import InputError, check_format
from rumorscope.services.admin.rebuild import rebuild
from rumorscope.services.ingest.applying import DROP_DERIVED, apply_pending, settle
from rumorscope.services.workspace import Workspace
from rumorscope.store import sql
from rumorscope.store.files import atomically
from rumorscope.store.journal import JOURNAL_FORMAT, Journal
from rumorscope.store.sql import tables
from rumorscope.store.sql.caches import TOKEN_STATES

BACKUP_FORMAT = 1
MANIFEST = "manifest.json"
ROWS_AT_ONCE = 5000
FOLDERS = {"journal": tables.loads, "models": tables.models}
SAVED = [
    table for table in tables.metadata.sorted_tables if table not in (*tables.DERIVED, tables.credentials)
]
OWN_FACTS = ("workspace", "graph")  # a restored workspace is a new one, with a graph of its own


def backup(workspace: Workspace, file: Path) -> dict[str, Any]:
    """Other processes may go on scoring meanwhile. Loads wait."""
    if file.exists():
        raise InputError(f"{file} exists already. Name a new file.")
    with workspace.lock("load"), workspace.progress("Backing up", None), atomically(file) as partial:
        apply_pending(workspace)
        partial.touch(0o600)
        with (
            ZipFile(partial, "w", ZIP_DEFLATED, compresslevel=1) as archive,
            workspace.sql.snapshot() as connection,
        ):
            rows = {table.name: _write_table(archive, connection, table) for table in SAVED}
            listed = [
                workspace.home / kind / name
                for kind, table in FOLDERS.items()
                for name in connection.scalars(sa.select(table.c.folder))
            ]
            files = [path for folder in listed for path in sorted(folder.rglob("*")) if path.is_file()]
            with workspace.lock("affect"):
                for path in (*files, *workspace.home.glob("affect/*/*.parquet")):
                    archive.write(path, path.relative_to(workspace.home), ZIP_STORED)
            manifest = {"format": BACKUP_FORMAT, "schema": sql.HEAD, "journal": JOURNAL_FORMAT, "rows": rows}
            archive.writestr(MANIFEST, json.dumps(manifest | {"members": archive.namelist()}))
    return {"file": str(file), "bytes": file.stat().st_size}


def restore(workspace: Workspace, file: Path) -> dict[str, int]:
    """Into a workspace that holds nothing yet. Either all of the archive is taken, or none."""
    with workspace.lock("load"):
        if any(workspace.sql.rows(table.select().limit(1)) for table in (tables.datasets, tables.models)):
            raise InputError(
                "This workspace holds data already. Restore into a new RUMORSCOPE_HOME, or empty servers."
            )
        workspace.unchecked_graph.check_replaceable(workspace.id)
        try:
            with ZipFile(file) as archive, workspace.progress("Restoring", None):
                _restore(workspace, archive)
        except (BadZipFile, ZlibError, KeyError, orjson.JSONDecodeError, EOFError) as error:
            raise InputError(f"{file} is not a whole Rumorscope backup: {error}") from None
        except (FileNotFoundError, IsADirectoryError) as error:
            raise InputError(f"{error.filename}: {error.strerror}") from None
        finally:
            settle(workspace)
    return rebuild(workspace)


def _write_table(archive: ZipFile, connection: sa.Connection, table: sa.Table) -> int:
    count = 0
    with archive.open(f"sql/{table.name}.jsonl", "w", force_zip64=True) as member:
        query = table.select().order_by(*table.primary_key).execution_options(yield_per=ROWS_AT_ONCE)
        if table is tables.embeddings:
            query = query.where(~table.c.encoder.endswith(TOKEN_STATES))
        for row in sql.stream(connection, query):
            member.write(orjson.dumps(row, lambda binary: b64encode(binary).decode()) + b"\n")
            count += 1
    return count


def _restore(workspace: Workspace, archive: ZipFile) -> None:
    manifest = orjson.loads(archive.read(MANIFEST))
    for part, known in (("format", BACKUP_FORMAT), ("schema", sql.HEAD), ("journal", JOURNAL_FORMAT)):
        check_format(f"The backup's {part}", int(manifest[part]), int(known))
    members = [archive.getinfo(name) for name in manifest["members"] if not name.startswith("sql/")]
    if (needed := sum(member.file_size for member in archive.infolist())) > shutil.disk_usage(
        workspace.home
    ).free:
        raise InputError(f"The backup unpacks to {needed:,} bytes, more than is free in {workspace.home}")

    unpacked = Journal(workspace.home).scratch()
    archive.extractall(unpacked, members)  # never writes outside that folder
    with workspace.sql.transaction() as connection:
        for table in (table for table in SAVED if table.name in manifest["rows"]):  # an older one has fewer
            own = tables.facts.c.name.in_(OWN_FACTS) if table is tables.facts else sa.false()
            connection.execute(table.delete().where(~own))
            rows = _read_table(archive, table)
            while some := list(islice(rows, ROWS_AT_ONCE)):
                sql.insert(connection, table, some)
            sql.continue_ids(connection, table)
        for statement in (*DROP_DERIVED, tables.credentials.delete()):
            connection.execute(statement)
        # New names, so that these files are not shared with a workspace that uses the same home.
        for kind, table in FOLDERS.items():
            for old in connection.scalars(sa.select(table.c.folder)).all():
                if PurePosixPath(old).name != old or not (unpacked / kind / old).is_dir() or old == "..":
                    raise KeyError(f"{kind}/{old} is missing")
                new = uuid4().hex
                (workspace.home / kind).mkdir(exist_ok=True)
                (unpacked / kind / old).rename(workspace.home / kind / new)
                connection.execute(table.update().filter_by(folder=old).values(folder=new))
    if (unpacked / "affect").is_dir():
        shutil.copytree(
            unpacked / "affect", workspace.home / "affect", copy_function=shutil.move, dirs_exist_ok=True
        )


def _read_table(archive: ZipFile, table: sa.Table) -> Iterator[sql.Row]:
    decoders: dict[type, Any] = {tables.UtcTime: datetime.fromisoformat, sa.LargeBinary: b64decode}
    encoded = {
        column.name: decoders[type(column.type)] for column in table.c if type(column.type) in decoders
    }
    with archive.open(f"sql/{table.name}.jsonl") as member:
        for row in map(orjson.loads, member):
            if table is not tables.facts or row["name"] not in OWN_FACTS:
                yield row | {
                    name: decode(row[name]) for name, decode in encoded.items() if row[name] is not None
                }
