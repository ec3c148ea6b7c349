"""The outbox: the cascades that each step of the pipeline has yet to work through.

A change is listed in the transaction that makes it, so no step has to search for stale rows.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Literal

import sqlalchemy as sa

from rumorscope.store import sql
from rumorscope.store.sql.tables import cascades, changes

Step = Literal["features", "signals", "verdicts", "claims", "search", "priority", "stories"]
Chooser = Callable[[str, set[str]], set[str]]  # of a data set's listed cascades, those to take now
AFTER_A_LOAD: tuple[Step, ...] = ("features", "signals", "verdicts", "claims", "search")


def note(connection: sa.Connection, steps: Iterable[Step], dataset: str, news_ids: Iterable[str]) -> None:
    """List these cascades for each of the steps. A cascade that has gone is listed too."""
    if news_ids := list(news_ids):
        sql.insert(
            connection, changes, [{"step": step, "dataset": dataset, "ids": news_ids} for step in steps]
        )


def is_pending(database: sql.Database, *steps: Step) -> bool:
    return bool(database.values(sa.select(changes.c.id).where(changes.c.step.in_(steps)).limit(1)))


@contextmanager
def taking(
    database: sql.Database, step: Step, dataset: str | None = None, choose: Chooser | None = None
) -> Iterator[dict[str, set[str]]]:
    """Yield the ids that are listed for the step, by data set. They are acknowledged if the block succeeds.

    Rows are deleted by id, so what is listed meanwhile stays for the next time, as does what is not chosen.
    """
    query = changes.select().filter_by(step=step)
    rows = database.rows(query.filter_by(dataset=dataset) if dataset else query)
    listed: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        listed[row["dataset"]].update(row["ids"])
    left = {name: ids - choose(name, ids) for name, ids in listed.items()} if choose else {}
    yield defaultdict(set, {name: ids - left[name] for name, ids in listed.items()}) if left else listed
    if rows:
        with database.exclusive() if left else database.transaction() as connection:
            for taken in sql.among(changes.c.id, (row["id"] for row in rows)):
                connection.execute(changes.delete().where(taken))
            for name, ids in left.items():
                still_there = sql.select_cascades(connection, cascades, name, ids)
                note(connection, [step], name, (row["news_id"] for row in still_there))


def drop(connection: sa.Connection, dataset: str, news_ids: set[str]) -> None:
    """Take erased cascades' ids off every step's list."""
    for row in list(sql.stream(connection, changes.select().filter_by(dataset=dataset))):
        if not news_ids.isdisjoint(row["ids"]):
            kept = [one for one in row["ids"] if one not in news_ids]
            connection.execute(changes.update().filter_by(id=row["id"]).values(ids=kept))
