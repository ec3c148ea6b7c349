"""Makes the graph anew from the journal and SQL."""

from rumorscope.services import enriching
from rumorscope.services.applying import DISOWN_GRAPH, apply_pending, journal_parts, settle
from rumorscope.services.workspace import Workspace


def rebuild(workspace: Workspace) -> dict[str, int]:
    with workspace.lock("load"):
        settle(workspace)
        for dataset in workspace.datasets():
            journal_parts(workspace, dataset["name"], "posts")  # the graph stays if the journal is not whole
        workspace.unchecked_graph.check_replaceable(workspace.id)
        workspace.sql.execute(*DISOWN_GRAPH)
        applied = apply_pending(workspace)
    enriching.enrich(workspace)
    return {"news": applied.news, "interactions": applied.interactions, "users": applied.users}
