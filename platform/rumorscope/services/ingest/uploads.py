"""Files that came over HTTP. Each has a folder in the home, and reaches a worker's host through SQL."""

import json
import re
import shutil
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

import sqlalchemy as sa

from rumorscope.errors import InputError
from rumorscope.services.workspace import Workspace
from rumorscope.store.files import atomically
from rumorscope.store.sql.tables import UNFINISHED, jobs, uploads

KEPT_SECONDS = 86_400
CHUNK_BYTES = 4 * 2**20


def keep(workspace: Workspace, name: str, content: IO[bytes]) -> str:
    """Store an upload and return its id. Of the name, only what is safe in a path is kept."""
    safe = re.sub(r"[^\w. -]", "_", name)[-60:].lstrip(". ") or "upload"
    path = _folder(workspace, upload := uuid4().hex) / safe
    with atomically(path) as draft, draft.open("wb") as file:
        shutil.copyfileobj(content, file)
    return upload


def share(workspace: Workspace, connection: sa.Connection, upload: str, job: int) -> None:
    """Move an upload into SQL, for whichever host takes its job."""
    path = path_of(workspace, upload)
    row = {"id": upload, "job": job, "name": path.name}
    with path.open("rb") as file:
        chunks = iter(partial(file.read, CHUNK_BYTES), b"") if path.stat().st_size else [b""]
        for number, chunk in enumerate(chunks):
            connection.execute(uploads.insert(), row | {"number": number, "content": chunk})
    shutil.rmtree(path.parent)


def fetch(workspace: Workspace, upload: str) -> Path:
    """The upload's file on this host, copied from SQL if it was shared."""
    with workspace.sql.transaction() as connection:
        if name := connection.scalar(sa.select(uploads.c.name).filter_by(id=upload, number=0)):
            chunks = sa.select(uploads.c.content).filter_by(id=upload).order_by(uploads.c.number)
            with atomically(_folder(workspace, upload) / name) as draft, draft.open("wb") as file:
                file.writelines(connection.scalars(chunks.execution_options(yield_per=1)))
    return path_of(workspace, upload)


def path_of(workspace: Workspace, upload: str) -> Path:
    for file in _folder(workspace, upload).glob("[!.]*") if upload.isalnum() else ():
        return file
    raise InputError("This upload is gone: it has been loaded, or was left for a day. Upload the file again.")


def without_paths(workspace: Workspace, value: Any) -> Any:
    """A report or a message in which an upload goes by its name alone, and not by its place on the server."""
    folder = re.escape(json.dumps(f"{workspace.home}/uploads/")[1:-1])
    return json.loads(re.sub(rf"{folder}\w+/", "", json.dumps(value)))


def discard(workspace: Workspace, upload: str) -> None:
    shutil.rmtree(_folder(workspace, upload), ignore_errors=True)


def sweep(workspace: Workspace, seconds: float = KEPT_SECONDS) -> None:
    """Delete the uploads that no job waits for: from SQL at once, and from this home at this age."""
    unfinished = sa.select(jobs.c.id).where(jobs.c.state.in_(UNFINISHED), jobs.c.step == "load")
    if spent := workspace.sql.values(sa.select(uploads.c.id).where(uploads.c.job.not_in(unfinished))):
        workspace.sql.execute(uploads.delete().where(uploads.c.id.in_(spent)))
    needed = {row["upload"] for row in workspace.sql.values(unfinished.with_only_columns(jobs.c.arguments))}
    for folder in workspace.home.glob("uploads/*"):
        with suppress(FileNotFoundError):
            if folder.name not in needed and time.time() - folder.stat().st_mtime >= seconds:
                discard(workspace, folder.name)


def _folder(workspace: Workspace, upload: str) -> Path:
    return workspace.home / "uploads" / upload
