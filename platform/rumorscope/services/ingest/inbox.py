"""The inbox: a folder in the home whose files the scheduler loads."""

import time
from pathlib import Path

from polars.exceptions import PanicException

from rumorscope.errors import InputError, RumorscopeError, Unavailable
from rumorscope.services.ingest.loading import load
from rumorscope.services.workspace import Workspace
from rumorscope.store.sql.tables import now

LOADED, FAILED = "loaded", "failed"
UNFINISHED_SUFFIXES = (".part", ".partial", ".tmp", ".crdownload", ".download", ".filepart")


class Refused(InputError):
    """A file could not be loaded, and has been moved to `failed/`."""


def inbox_of(workspace: Workspace) -> Path:
    inbox = workspace.home / "inbox"
    inbox.mkdir(exist_ok=True)
    return inbox


def pending_files(workspace: Workspace) -> list[Path]:
    """List the files in the inbox, and whatever lies in its data sets' folders."""
    entries = _visible(inbox_of(workspace))
    folders = [path for path in entries if path.is_dir() and path.name not in (LOADED, FAILED)]
    return [*filter(Path.is_file, entries), *(path for folder in folders for path in _visible(folder))]


def load_dropped(workspace: Workspace, path: Path) -> bool:
    """Load a file if it is fully written, and put it away. A file that is at fault goes to `failed/`."""
    inbox, changed = inbox_of(workspace), _last_change(path)
    if time.time() - changed < workspace.settings.inbox_quiet_seconds:
        return False
    try:
        load(workspace, [path], dataset=None if path.parent == inbox else path.parent.name)
    except Unavailable, OSError:
        raise  # a store or the disk is at fault, so the file stays for the next run
    except (Exception, PanicException) as error:
        if _last_change(path) != changed:
            return False
        moved = _put_away(path, inbox / FAILED)
        moved.with_name(f"{moved.name}.error.txt").write_text(f"{describe(error)}\n", encoding="utf-8")
        raise Refused(describe(error)) from error
    if _last_change(path) == changed:  # a file that grew meanwhile stays, and is loaded again
        _put_away(path, inbox / LOADED)
    return True


def describe(error: BaseException) -> str:
    return str(error) if isinstance(error, RumorscopeError | OSError) else f"{type(error).__name__}: {error}"


def _visible(folder: Path) -> list[Path]:
    paths = sorted(folder.iterdir())
    return [
        path
        for path in paths
        if not path.name.startswith((".", "~$")) and path.suffix.lower() not in UNFINISHED_SUFFIXES
    ]


def _last_change(path: Path) -> float:
    """Return the latest ctime under the path. A copy under way may already carry its source's old mtime."""
    return max(entry.lstat().st_ctime for entry in (path, *path.rglob("*")))


def _put_away(path: Path, folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    return path.rename(folder / f"{now():%Y%m%d-%H%M%S-%f}-{path.name}")
