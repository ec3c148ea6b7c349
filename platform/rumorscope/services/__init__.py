"""What a user can do. The CLI, the workers and the dashboard all call these functions."""

import time
from collections.abc import Callable
from typing import NamedTuple

import sqlalchemy as sa

from rumorscope.services.ingest.watches import are_running
from rumorscope.services.workspace import ERASED_AT, JOURNAL, Progress, Workspace, no_progress
from rumorscope.settings import Settings, current_settings
from rumorscope.store.graph import Busy, Graph
from rumorscope.store.sql.tables import facts, graph_changes

__all__ = ["Workspace", "current_graph", "open_workspace", "recover"]

POLL_SECONDS, RETRY_SECONDS, LONGEST_CATCH_UP = 0.05, 60, 600


class _Awaited(NamedTuple):
    change: int  # the last row of the graph's outbox that a reader asked for
    asked_at: float
    missed_at: float  # when a reader last gave up waiting for it


_AWAITED: dict[str, _Awaited] = {}  # by workspace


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
    """Later changes are not waited for, or a steady stream of posts would keep every reader out.

    For the same reason, while watches run, a retry waits only for what the first try did.
    """
    numbers, started = sa.select(graph_changes.c.id), time.monotonic()
    awaited = _AWAITED.get(workspace.id)
    if not awaited or started > min(awaited.missed_at + RETRY_SECONDS, awaited.asked_at + LONGEST_CATCH_UP):
        if not (listed := workspace.sql.values(numbers)):  # then list something, for the writer
            workspace.sql.execute(graph_changes.insert().values(kind="verdict", scope="", ids=[]))
        awaited = _Awaited(max(listed, default=0), started, started)
        wake()
    earlier = numbers.where(graph_changes.c.id <= awaited.change).limit(1)
    while workspace.sql.values(earlier) or not workspace.has_its_graph():
        if time.monotonic() > started + workspace.graph.patience:
            if are_running(workspace):
                _AWAITED[workspace.id] = awaited._replace(missed_at=time.monotonic())
            raise Busy("The graph is being brought up to date.")
        time.sleep(POLL_SECONDS)
