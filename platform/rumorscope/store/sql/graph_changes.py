"""The graph's outbox. A change is listed in the transaction that makes it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, Literal

import sqlalchemy as sa

from rumorscope.store import sql
from rumorscope.store.sql.tables import graph_changes

Kind = Literal[
    "everything",
    # A data set's cascades: all of one, its affect and edges, its results, its claim links.
    "content",
    "enrichment",
    "verdict",
    "claim",
    # Pairs of a cascade and an id: a new interaction, one with a new reach or affect, an account's edge.
    "reply",
    "interaction",
    "engagement",
    # A platform's accounts.
    "profile",
    "departure",
    "network",
    # Stories, by their ids as text: a new title, ranking or set of posts, or none left.
    "story",
    # All of a data set's coordinated groups.
    "group",
]
Changes = dict[Kind, dict[str, set[Any]]]  # the ids, by data set or platform


def note(connection: sa.Connection, kind: Kind, scope: str, ids: Iterable[str | tuple[str, str]]) -> None:
    if ids := list(ids):
        connection.execute(graph_changes.insert(), {"kind": kind, "scope": scope, "ids": ids})


def note_everything(connection: sa.Connection) -> None:
    """Have the graph made anew, in the place of all that is listed."""
    connection.execute(graph_changes.delete())
    note(connection, "everything", "", [""])


def no_changes() -> Changes:
    return defaultdict(lambda: defaultdict(set))


def pending(connection: sa.Connection) -> tuple[list[int], Changes]:
    """Return the rows' ids, and what they list between them."""
    numbers, changes = [], no_changes()
    for row in sql.stream(connection, graph_changes.select()):
        numbers.append(row["id"])
        changes[row["kind"]][row["scope"]].update(
            tuple(one) if isinstance(one, list) else one for one in row["ids"]
        )
    return numbers, changes


def acknowledge(connection: sa.Connection, numbers: list[int]) -> None:
    """Delete the applied rows by id, since Postgres may commit a lower id later."""
    for id_batch in sql.among(graph_changes.c.id, numbers):
        connection.execute(graph_changes.delete().where(id_batch))
