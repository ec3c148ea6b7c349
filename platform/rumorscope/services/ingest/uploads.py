"""Files that came over HTTP. An upload is a folder in the home, and reaches a worker's host through SQL."""

import json
import re
import shutil
import time
from contextlib import suppress
from datetime import timedelta
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

import sqlalchemy as sa

from rumorscope.errors import InputError
from rumorscope.services.workspace import Workspace
from rumorscope.store.files import atomically
from rumorscope.store.sql.tables import FAILED, UNFINISHED, jobs, now, uploads

KEPT_SECONDS = 86_400
CHUNK_BYTES = 4 * 2**20
MOST_FILES = 50
GONE = "This upload is gone: it has been loaded, or was left for a day. Upload the file again."


def keep(workspace: Workspace, name: str, content: IO[bytes], upload: str | None = None) -> str:
    """Store a file in a new upload, or beside those of an earlier one, and return the upload's id."""
    taken = {file.name for file in files_of(workspace, upload)} if upload else set()
    if len(taken) >= MOST_FILES:
        raise InputError(f"An upload holds at most {MOST_FILES} files. Pack more as one archive.")
    safe = re.sub(r"[^\w. -]", "_", name)[-60:].lstrip(". ") or "upload"
    free = next(name for name in chain([safe], (f"{n}-{safe}" for n in count(2))) if name not in taken)
    upload = upload or uuid4().hex
    with atomically(_folder(workspace, upload) / free) as draft, draft.open("wb") as file:
        shutil.copyfileobj(content, file)
    return upload


def files_of(workspace: Workspace, upload: str) -> list[Path]:
    """Return the upload's files on this host, copying them from SQL if they were shared."""
    if not upload.isalnum() or len(upload) > 32:
        raise InputError(GONE)
    if not (folder := _folder(workspace, upload)).exists():
        _fetch(workspace, upload)
    if files := sorted(folder.glob("[!.]*")):
        return files
    raise InputError(GONE)


def path_of(workspace: Workspace, upload: str) -> Path:
    return files_of(workspace, upload)[0]


def share(workspace: Workspace, connection: sa.Connection, upload: str, job: int) -> None:
    """Move an upload into SQL, for whichever host takes its job."""
    paths, numbers = files_of(workspace, upload), count()
    connection.execute(uploads.delete().filter_by(id=upload))
    for path in paths:
        with path.open("rb") as file:
            for chunk in iter(partial(file.read, CHUNK_BYTES), b"") if path.stat().st_size else [b""]:
                row = {"id": upload, "number": next(numbers), "job": job, "name": path.name, "content": chunk}
                connection.execute(uploads.insert(), row)
    discard(workspace, upload)


def _fetch(workspace: Workspace, upload: str) -> None:
    chunks = sa.select(uploads.c.name, uploads.c.content).filter_by(id=upload).order_by(uploads.c.number)
    with workspace.scratch() as scratch, workspace.sql.transaction() as connection:
        for name, chunk in connection.execute(chunks.execution_options(yield_per=1)):
            (scratch / upload).mkdir(exist_ok=True)
            with (scratch / upload / name).open("ab") as file:
                file.write(chunk)
        (workspace.home / "uploads").mkdir(exist_ok=True)
        with suppress(OSError):  # there was nothing, or another request was quicker
            (scratch / upload).rename(_folder(workspace, upload))


def without_paths(workspace: Workspace, value: Any) -> Any:
    """Strip the folders of uploaded and dropped files from a report or a message."""
    home = re.escape(json.dumps(f"{workspace.home}/")[1:-1])
    return json.loads(re.sub(rf"{home}(uploads/\w+|inbox)/", "", json.dumps(value)))


def discard(workspace: Workspace, upload: str) -> None:
    """Delete this host's copy."""
    shutil.rmtree(_folder(workspace, upload), ignore_errors=True)


def sweep(workspace: Workspace, seconds: float = KEPT_SECONDS) -> None:
    """Delete the uploads that no job waits for. Those that are yet to be loaded stay for these seconds."""
    is_unfinished = jobs.c.state.in_(UNFINISHED)
    may_be_retried = (jobs.c.state == FAILED) & (jobs.c.created_at > now() - timedelta(seconds=seconds))
    is_needed = sa.exists().where(jobs.c.id == uploads.c.job, is_unfinished | may_be_retried)
    if workspace.sql.values(sa.select(uploads.c.id).where(~is_needed).limit(1)):
        workspace.sql.execute(uploads.delete().where(~is_needed))
    awaited = workspace.sql.values(sa.select(jobs.c.arguments).where(is_unfinished, jobs.c.step == "load"))
    needed = {arguments["upload"] for arguments in awaited}
    for folder in workspace.home.glob("uploads/*"):
        with suppress(FileNotFoundError):
            if folder.name not in needed and time.time() - folder.stat().st_mtime >= seconds:
                discard(workspace, folder.name)


def _folder(workspace: Workspace, upload: str) -> Path:
    return workspace.home / "uploads" / upload
