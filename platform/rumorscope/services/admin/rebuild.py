"""Makes the clean cascades, their features and the graph anew from the journal."""

from rumorscope.services.ingest.applying import DROP_DERIVED, apply_pending, journal_parts, settle
from rumorscope.services.pipeline import features
from rumorscope.services.pipeline.graph_sync import mirror
from rumorscope.services.workspace import Workspace


def rebuild(workspace: Workspace) -> dict[str, int]:
    with workspace.lock("load"):
        settle(workspace)
        for dataset in workspace.datasets():
            journal_parts(workspace, dataset["name"], "posts")  # the graph stays if the journal is not whole
        workspace.unchecked_graph.check_replaceable(workspace.id)
        workspace.sql.execute(*DROP_DERIVED)
        applied = apply_pending(workspace)
    features.enrich(workspace)
    mirror(workspace)
    return {"news": applied.news, "interactions": applied.interactions, "users": applied.users}
