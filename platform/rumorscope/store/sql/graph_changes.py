"""What the graph has yet to take from SQL. A change is listed in the transaction that makes it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal

import sqlalchemy as sa

from rumorscope.store import sql
from rumorscope.store.sql.tables import graph_changes

# The first four are of a data set's cascades, and the others of a platform's accounts.
Kind = Literal["content", "enrichment", "verdict", "claim", "profile", "network"]
Changes = dict[Kind, dict[str, set[str]]]  # the ids, by data set or platform


def note(connection: sa.Connection, kind: Kind, scope: str, ids: Iterable[str]) -> None:
    if ids := list(ids):
        connection.execute(graph_changes.insert().values(kind=kind, scope=scope, ids=ids))


def pending(connection: sa.Connection) -> tuple[list[int], Changes]:
    """The rows' numbers, and what they say between them."""
    numbers: list[int] = []
    changes: Changes = defaultdict(lambda: defaultdict(set))
    for row in sql.stream(connection, graph_changes.select()):
        numbers.append(row["id"])
        changes[row["kind"]][row["scope"]].update(row["ids"])
    return numbers, changes


def strike(database: sql.Database, numbers: list[int]) -> None:
    """By number, since Postgres may commit a lower one later."""
    database.execute(*map(graph_changes.delete().where, sql.among(graph_changes.c.id, numbers)))
