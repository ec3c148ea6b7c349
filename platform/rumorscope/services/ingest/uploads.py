"""Files that came over HTTP. Each has a folder of its own until it has been loaded."""

import json
import re
import shutil
import time
from collections.abc import Container
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

from rumorscope.errors import InputError
from rumorscope.services.workspace import Workspace
from rumorscope.store.files import atomically

KEPT_SECONDS = 86_400


def keep(workspace: Workspace, name: str, content: IO[bytes]) -> str:
    """Gives the upload's id. Of the name, only what is safe in a path is kept."""
    safe = re.sub(r"[^\w. -]", "_", name)[-60:].lstrip(". ") or "upload"
    path = workspace.home / "uploads" / (upload := uuid4().hex) / safe
    with atomically(path) as partial, partial.open("wb") as file:
        shutil.copyfileobj(content, file)
    return upload


def path_of(workspace: Workspace, upload: str) -> Path:
    for file in workspace.home.glob(f"uploads/{upload}/[!.]*") if upload.isalnum() else ():
        return file
    raise InputError("This upload is gone: it has been loaded, or was left for a day. Upload the file again.")


def without_paths(workspace: Workspace, value: Any) -> Any:
    """A report or a message in which an upload goes by its name alone, and not by its place on the server."""
    folder = re.escape(json.dumps(f"{workspace.home}/uploads/")[1:-1])
    return json.loads(re.sub(rf"{folder}\w+/", "", json.dumps(value)))


def discard(workspace: Workspace, upload: str) -> None:
    shutil.rmtree(workspace.home / "uploads" / upload, ignore_errors=True)


def sweep(workspace: Workspace, needed: Container[str], seconds: float = KEPT_SECONDS) -> None:
    for folder in workspace.home.glob("uploads/*"):
        if folder.name not in needed and time.time() - folder.stat().st_mtime >= seconds:
            discard(workspace, folder.name)
