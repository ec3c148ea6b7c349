"""What a user can do. The CLI, the workers and the dashboard all call these functions."""

from contextlib import suppress

from filelock import Timeout

from rumorscope.services.workspace import Progress, Workspace, no_progress
from rumorscope.settings import Settings, current_settings

__all__ = ["Workspace", "open_workspace", "recover"]


def open_workspace(settings: Settings | None = None, progress: Progress = no_progress) -> Workspace:
    """Creates or migrates the workspace as needed, and finishes any change that was cut short."""
    workspace = Workspace(settings or current_settings(), progress)
    recover(workspace)
    return workspace


def recover(workspace: Workspace) -> None:
    """Finishes an interrupted load or erasure, unless its process is still alive."""
    if not workspace.has_unfinished_changes():
        return
    from rumorscope.services.applying import apply_pending  # these cost an import of Polars
    from rumorscope.services.forgetting import finish_erasure

    with suppress(Timeout), workspace.lock("load").acquire(blocking=False):
        finish_erasure(workspace)
        apply_pending(workspace)
