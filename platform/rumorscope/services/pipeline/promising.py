"""Which cascades a step takes first, when more have changed than one round has time for."""

from datetime import datetime
from math import log1p

import sqlalchemy as sa

from rumorscope.services.workspace import Workspace
from rumorscope.store import sql
from rumorscope.store.sql.tables import cascades, now, rankings, same_cascade

# What a round may cost, and what a cascade and an unread post add to that, each as so many responses.
ROUND_COST, CASCADE_COST, UNREAD_COST = 150_000, 30, 600
DOUBLING_SECONDS = 10  # the wait that doubles a cascade's promise, so that none waits for ever

_STANDING = sa.select(
    *cascades.c["news_id", "interactions"], *rankings.c["severity", "reach", "revision"]
).select_from(cascades.outerjoin(rankings, same_cascade(rankings, cascades)))


class MostPromising:
    """A `changes.Chooser` for one step. Unread posts lead; then those that rank high and have grown most."""

    def __init__(self, workspace: Workspace, cost: int = ROUND_COST) -> None:
        self.workspace, self.cost = workspace, cost
        self._waiting: dict[str, dict[str, datetime]] = {}  # since when, by data set and id

    def __call__(self, dataset: str, news_ids: set[str]) -> set[str]:
        with self.workspace.sql.transaction() as connection:
            rows = sql.for_cascades(connection, _STANDING, cascades, dataset, news_ids)
        time, before = now(), self._waiting.get(dataset, {})

        def promise(row: sa.Row) -> float:
            waited = (time - before.get(row.news_id, time)).total_seconds()
            severity = 1 if row.revision is None else row.severity
            growth = max(row.interactions - (row.reach or 0), 0)
            return (severity + 0.01) * (1 + log1p(growth)) * (1 + waited / DOUBLING_SECONDS)

        left, spent = {}, 0
        for row in sorted(rows, key=promise, reverse=True):
            if spent >= self.cost:
                left[row.news_id] = before.get(row.news_id, time)
            spent += row.interactions + CASCADE_COST + UNREAD_COST * (row.revision is None)
        self._waiting[dataset] = left
        return news_ids - left.keys()

    @property
    def waiting_since(self) -> datetime | None:
        return min((time for waiting in self._waiting.values() for time in waiting.values()), default=None)
