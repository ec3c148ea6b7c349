"""What a user can do. The CLI, the workers and the dashboard all call these functions."""

import time
from collections.abc import Callable
from contextlib import suppress

import sqlalchemy as sa
from filelock import Timeout

from rumorscope.services.workspace import Progress, Workspace, no_progress
from rumorscope.settings import Settings, current_settings
from rumorscope.store.graph import Busy, Graph
from rumorscope.store.sql.tables import graph_changes

__all__ = ["Workspace", "current_graph", "open_workspace", "recover"]

POLL_SECONDS = 0.05


def open_workspace(settings: Settings | None = None, progress: Progress = no_progress) -> Workspace:
    """Creates or migrates the workspace as needed, and finishes any change that was cut short."""
    workspace = Workspace(settings or current_settings(), progress)
    recover(workspace)
    return workspace


def recover(workspace: Workspace) -> None:
    """Finishes an interrupted load or erasure, unless its process is still alive."""
    if not workspace.has_unfinished_changes():
        return
    from rumorscope.services.admin.erasure import finish_erasure
    from rumorscope.services.ingest.applying import apply_pending  # these cost an import of Polars

    with suppress(Timeout), workspace.lock("load").acquire(blocking=False):
        finish_erasure(workspace)
        apply_pending(workspace)


def current_graph(workspace: Workspace) -> Graph:
    """The graph, once it shows all that SQL held at this call."""
    if workspace.is_graph_behind():
        if workspace.mirror_elsewhere:
            _wait_for_graph(workspace, workspace.mirror_elsewhere)
        else:
            from rumorscope.services.pipeline.graph_sync import mirror

            mirror(workspace)
    return workspace.graph


def _wait_for_graph(workspace: Workspace, wake: Callable[[], None]) -> None:
    """Later changes are not waited for, or a steady stream of posts would keep every reader out."""
    numbers, deadline = sa.select(graph_changes.c.id), time.monotonic() + workspace.graph.patience
    earlier = numbers.where(graph_changes.c.id <= max(workspace.sql.values(numbers), default=0)).limit(1)
    wake()
    while workspace.sql.values(earlier) or workspace.has_torn_graph():
        if time.monotonic() > deadline:
            raise Busy("The graph is being brought up to date.")
        time.sleep(POLL_SECONDS)
