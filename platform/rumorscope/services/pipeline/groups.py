"""Brings coordinated groups into the ranking as soon as they are found."""

from rumorscope.services.pipeline.coordination import search
from rumorscope.services.pipeline.ranking import rank
from rumorscope.services.workspace import Workspace
from rumorscope.store.sql import changes


def search_and_rank(
    workspace: Workspace, dataset: str | None, window: float | None, false_discovery: float | None
) -> None:
    """Search for coordination, and re-rank what the groups pushed unless other posts await ranking."""
    was_ranked = not changes.is_pending(workspace.sql, "signals")
    for row in workspace.datasets(dataset):
        search(workspace, row["name"], window, false_discovery)
    if was_ranked and changes.is_pending(workspace.sql, "signals"):
        rank(workspace, dataset)
