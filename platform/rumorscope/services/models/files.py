"""Where a trained model's files are kept."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from rumorscope.services.workspace import Workspace


def model_folder(workspace: Workspace, name: str) -> Path:
    """The folder on this host with the files that `models.folder` names. They never change."""
    return workspace.home / "models" / name


@contextmanager
def new_model_folder(workspace: Workspace) -> Iterator[Path]:
    """Yield a folder to save a model in. After the block, its name may be listed in `models.folder`."""
    yield model_folder(workspace, uuid4().hex)


def fold_folders(folder: Path) -> list[Path]:
    return sorted(folder.glob("fold-*"))
