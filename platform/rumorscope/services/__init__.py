"""What a user can do. The CLI, the workers and the dashboard all call these functions."""

import time
from collections.abc import Callable

import sqlalchemy as sa

from rumorscope.services.workspace import ERASED_AT, JOURNAL, Progress, Workspace, no_progress
from rumorscope.settings import Settings, current_settings
from rumorscope.store.graph import Busy, Graph
from rumorscope.store.sql.tables import facts, graph_changes

__all__ = ["Workspace", "current_graph", "open_workspace", "recover"]

POLL_SECONDS = 0.05


def open_workspace(settings: Settings | None = None, progress: Progress = no_progress) -> Workspace:
    """Open the workspace, which is created or upgraded as needed."""
    workspace = Workspace(settings or current_settings(), progress)
    recover(workspace)
    return workspace


def recover(workspace: Workspace) -> None:
    """Finish an upgrade from 0.1.0, and drop this host's copies of what any host has erased."""
    rows = workspace.sql.rows(facts.select().where(facts.c.name.in_([JOURNAL, ERASED_AT])))
    found = {row["name"]: row["value"] for row in rows}
    if JOURNAL in found:
        from rumorscope.services.admin.upgrade import import_journal  # these cost an import of Polars
        from rumorscope.services.pipeline.ranking import rerank

        import_journal(workspace)
        rerank(workspace)
    if int(found.get(ERASED_AT, 0)) != workspace.swept_at():
        from rumorscope.services.admin.sweeping import sweep_host

        sweep_host(workspace)


def current_graph(workspace: Workspace) -> Graph:
    """Return the graph, once it shows all that SQL held at this call."""
    if workspace.is_graph_behind() or not workspace.has_its_graph():
        if workspace.mirror_elsewhere:
            _wait_for_graph(workspace, workspace.mirror_elsewhere)
        else:
            from rumorscope.services.pipeline.graph_sync import mirror

            mirror(workspace, checking=True)
    return workspace.graph


def _wait_for_graph(workspace: Workspace, wake: Callable[[], None]) -> None:
    """Later changes are not waited for, or a steady stream of posts would keep every reader out."""
    numbers, deadline = sa.select(graph_changes.c.id), time.monotonic() + workspace.graph.patience
    if not (listed := workspace.sql.values(numbers)):
        workspace.sql.execute(
            graph_changes.insert().values(kind="verdict", scope="", ids=[])
        )  # for the writer
    earlier = numbers.where(graph_changes.c.id <= max(listed, default=0)).limit(1)
    wake()
    while workspace.sql.values(earlier) or not workspace.has_its_graph():
        if time.monotonic() > deadline:
            raise Busy("The graph is being brought up to date.")
        time.sleep(POLL_SECONDS)
