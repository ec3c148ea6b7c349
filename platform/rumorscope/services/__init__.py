"""What a user can do. The CLI, the workers and the dashboard all call these functions."""

from contextlib import suppress

from filelock import Timeout

from rumorscope.services.workspace import Progress, Workspace, no_progress
from rumorscope.settings import Settings, current_settings
from rumorscope.store.graph import Graph

__all__ = ["Workspace", "current_graph", "open_workspace", "recover"]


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


def current_graph(workspace: Workspace) -> Graph:
    """The graph, brought up to SQL. A server does not wait for that, and reads it as it was."""
    if workspace.is_graph_behind():
        if workspace.mirror_elsewhere:
            workspace.mirror_elsewhere()
        else:
            from rumorscope.services.mirroring import mirror

            mirror(workspace)
    return workspace.graph
