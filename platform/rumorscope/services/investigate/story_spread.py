"""How one story spread, from the graph: who carried it, with which links, and where it went."""

from rumorscope.services.investigate.queries import run_query
from rumorscope.services.workspace import Workspace
from rumorscope.store.sql import Row


def spreaders(workspace: Workspace, story: int, limit: int = 10) -> list[Row]:
    """The accounts that carried it furthest: `platform`, `account`, `name` and `reach`.

    Each `posted` the claim so many times, and `passed_on` so many posts of others.
    """
    return run_query(workspace, "story-spreaders", {"story": story, "limit": limit}).rows


def links(workspace: Workspace, story: int, limit: int = 10) -> list[Row]:
    """Each `link` and its `domain`, with the posts that `carried` the claim with it, and the `others`."""
    return run_query(workspace, "story-links", {"story": story, "limit": limit}).rows


def jumps(workspace: Workspace, story: int) -> list[Row]:
    """The first post on each platform and in each language. `jump` says which kind, and `to` which one."""
    return run_query(workspace, "story-jumps", {"story": story}).rows
