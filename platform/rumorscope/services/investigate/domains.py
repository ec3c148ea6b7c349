"""One domain's record: where its links were shared. It is never a verdict on the site."""

from rumorscope.errors import NotFound
from rumorscope.services import current_graph
from rumorscope.services.investigate.exploring import link_typed
from rumorscope.services.investigate.queries import MOST_ROWS, run_query
from rumorscope.services.workspace import Workspace
from rumorscope.store.graph import cypher
from rumorscope.store.sql import Row


def domain_record(workspace: Workspace, typed: str) -> Row:
    """Its `name`, whether it is a `shortener`, its counts, its most shared `top_links`, and its `stories`.

    A host or a whole address leads to its domain.
    """
    name = next((link["domain"] for link in link_typed(typed)), typed)
    with current_graph(workspace).reading() as session:
        counts, links = (session.rows(one, {"domain": name}) for one in cypher("read/domain"))
    if not counts:
        raise NotFound(f"No post shares a link on {name[:200]}")
    stories = run_query(workspace, "domain-stories", {"domain": name, "limit": MOST_ROWS}, MOST_ROWS).rows
    return counts[0] | {"name": name, "top_links": links, "stories": stories}
