"""A trained model's files: kept in SQL, and copied to each host that uses them."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from rumorscope.errors import Unavailable
from rumorscope.services.workspace import Workspace
from rumorscope.store.sql import model_files


def model_folder(workspace: Workspace, name: str) -> Path:
    """Return this host's copy of the files that `models.folder` names. They never change."""
    folder = workspace.cache / "models" / Path(name).name
    if not folder.is_dir():
        with workspace.scratch() as scratch, workspace.sql.transaction() as connection:
            model_files.fetch(connection, name, fetched := scratch / "model")
            if not fetched.exists():
                raise Unavailable("A model's files are no longer in the database. Try again, or train anew.")
            _keep(fetched, folder)
    return folder


@contextmanager
def new_model_folder(workspace: Workspace) -> Iterator[Path]:
    """Yield a folder to save a model in. After the block, its name may be listed in `models.folder`."""
    with workspace.scratch() as scratch:
        (folder := scratch / uuid4().hex).mkdir()
        yield folder
        with workspace.sql.transaction() as connection:
            model_files.store(connection, folder.name, folder)
        _keep(folder, workspace.cache / "models" / folder.name)


def fold_folders(folder: Path) -> list[Path]:
    return sorted(folder.glob("fold-*"))


def drop_copies(workspace: Workspace, kept: set[str]) -> None:
    for folder in workspace.cache.glob("models/*"):
        if folder.name not in kept:
            shutil.rmtree(folder, ignore_errors=True)


def _keep(made: Path, folder: Path) -> None:
    folder.parent.mkdir(exist_ok=True)
    with suppress(OSError):  # another process has made the same copy
        made.rename(folder)
