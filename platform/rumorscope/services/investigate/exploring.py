"""The part of the graph that someone has opened, node by node, from one story, account or link."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl
from xxhash import xxh3_64_hexdigest

from rumorscope.corpus.links import links_of
from rumorscope.errors import InputError, NotFound
from rumorscope.services import current_graph
from rumorscope.services.investigate.queries import story_key
from rumorscope.services.workspace import Workspace
from rumorscope.store.graph import Session, cypher
from rumorscope.store.sql import Row

# How many neighbours of each sort a node shows, by how often it has been asked for them.
LIMITS = (6, 20, 60)
MOST_NODES = 300
HANDLE_LENGTH = 10


@dataclass
class Stop:
    """A node, under the one that first led to it."""

    node: Row  # its `_label` and properties
    relation: str = ""  # to that one
    children: list[Stop] = field(default_factory=list)
    asked: int = 0  # how often it was asked for its neighbours
    has_more: bool = False

    @property
    def handle(self) -> str:
        """A short name for an address, which a link's key is too long for."""
        return xxh3_64_hexdigest(f"{self.node['_label']} {self.node['key']}".encode())[:HANDLE_LENGTH]


@dataclass
class Exploration:
    start: Stop
    edges: set[frozenset[str]] = field(default_factory=set)  # between handles
    opened: list[str] = field(default_factory=list)  # the handles that were followed
    is_full: bool = False


def explore(workspace: Workspace, start: dict[str, str], opened: Sequence[str] = ()) -> Exploration:
    """`start` has a `story`, an `account` or a `link`. A handle opens its node; each repeat shows more."""
    label, keys = _start(workspace, start)
    with current_graph(workspace).reading() as session:
        statement = cypher("explore/start")[0].replace("LABEL", label)
        if not (found := [row for key in keys for row in session.rows(statement, {"key": key})]):
            raise NotFound(f"The graph has no {' '.join(next(iter(start.items())))[:200]}")
        first = Stop(found[0]["node"])
        made, stops = Exploration(first), {first.handle: first}
        waiting = Counter([first.handle, *opened])
        while handle := next((one for one in waiting if one in stops), None):
            if len(stops) >= MOST_NODES:
                made.is_full = True
                break
            stop = stops[handle]
            stop.asked = min(waiting.pop(handle), len(LIMITS))
            made.opened += [handle] * stop.asked
            for other in _neighbours(session, stop):
                if stops.setdefault(other.handle, other) is other:
                    stop.children.append(other)
                made.edges.add(frozenset((handle, other.handle)))
    made.opened.remove(first.handle)
    return made


def link_typed(text: str) -> list[Row]:
    """The `url` and `domain` that a post with this address would have, if it is one. It may lack a scheme."""
    address = text if "://" in text else f"https://{text}"
    return links_of(pl.DataFrame({"links": [address]})).to_list()[0] or []


def _start(workspace: Workspace, start: dict[str, str]) -> tuple[str, list[str]]:
    """The first node's label, and the keys that it may have."""
    match list(start.items()):
        case [("story", story)] if story.isdecimal() and len(story) < 20:
            return "Story", [story_key(workspace, int(story))]
        case [("account", account)] if ":" in account:
            return "User", [account]
        case [("link", link)]:
            return "Link", [link, *(tidy["url"] for tidy in link_typed(link))]
    raise InputError("Start from one story's id, one account as PLATFORM:ID, or one link.")


def _neighbours(session: Session, stop: Stop) -> list[Stop]:
    limit, found = LIMITS[stop.asked - 1], []
    for statement in cypher(f"explore/{stop.node['_label']}"):
        rows = session.rows(statement, {"key": stop.node["key"], "limit": limit + 1})
        stop.has_more |= len(rows) > limit
        found += [Stop(row["node"], row["relation"]) for row in rows[:limit]]
    return found
