"""The collector: a process that only runs the watches, so that no scoring holds them up."""

import asyncio
import gc
import logging
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl
import sqlalchemy as sa

from rumorscope.errors import RumorscopeError, Unavailable
from rumorscope.garbage import collect_rarely
from rumorscope.services import Workspace, open_workspace
from rumorscope.services.ingest import watches
from rumorscope.services.ingest.collected import cascades_by_keys, store_haul
from rumorscope.services.jobs.watching import end_of_input
from rumorscope.services.workspace.retries import with_retries
from rumorscope.sources import bluesky, fact_checks, mastodon
from rumorscope.sources.ledger import Errand, Haul
from rumorscope.sources.options import BLUESKY, FACT_CHECKS, MASTODON
from rumorscope.store import sql
from rumorscope.store.sql import Row, contents, key_index, profiles, tables
from rumorscope.store.sql.tables import errands, followed, now

log = logging.getLogger(__name__)

CLIENTS = {BLUESKY: bluesky.watch, MASTODON: mastodon.watch, FACT_CHECKS: fact_checks.watch}
POLL_SECONDS = 0.25
KEPT_GAPS, LONGEST_ERROR = 20, 300

_DONE = errands.delete().where(*(key == sa.bindparam(f"its_{key.name}") for key in errands.primary_key))


class WatchLedger:
    """The record, for one watch. Its work is done in a thread, so that the sockets are read meanwhile."""

    def __init__(self, workspace: Workspace, watch: Row) -> None:
        self.workspace, self.watch, self.cursor = workspace, watch, watch["cursor"]
        self.dataset: str = watch["dataset"]
        self._turn, self._started = asyncio.Lock(), time.monotonic()
        self._lately: deque[tuple[float, int]] = deque()  # when, and how many were stored

    async def store(self, haul: Haul) -> None:
        async with self._turn:
            await asyncio.to_thread(self._store, haul)

    async def followed(self, post_ids: Collection[str]) -> set[str]:
        def find(connection: sa.Connection) -> set[str]:
            keys = key_index.post_keys(self.dataset, ids := pl.Series(list(post_ids), dtype=pl.String))
            entries = key_index.find(connection, keys)
            query = sa.select(followed.c.key).filter_by(watch=self.watch["id"])
            wanted = sql.among(followed.c.key, np.unique(entries[:, 1]).tolist())
            ours = [key for some in wanted for key in connection.scalars(query.where(some))]
            return set(ids.filter(np.isin(keys, entries[np.isin(entries[:, 1], ours), 0])))

        return await self._read(find) if post_ids else set()

    async def cascade_posts(self, post_keys: list[int]) -> dict[int, str]:
        def read(connection: sa.Connection) -> dict[int, str]:
            cascades = cascades_by_keys(connection, self.dataset, np.array(post_keys, np.int64))
            ids = contents.read(connection, "stated", self.dataset, cascades)["id"].to_list()
            return dict(zip(self.keys(ids), ids, strict=True))

        return await self._read(read)

    def keys(self, post_ids: list[str]) -> list[int]:
        return key_index.post_keys(self.dataset, post_ids).tolist()

    async def unnamed(self, accounts: Collection[str]) -> set[str]:
        def find(connection: sa.Connection) -> set[str]:
            platform = self.watch["source"]
            named = profiles.read(connection, platform, accounts, self.dataset).drop_nulls("name")["id"]
            keys = key_index.account_keys(
                platform, ids := pl.Series(list(set(accounts) - set(named)), dtype=pl.String)
            )
            return set(ids.filter(np.isin(keys, key_index.find(connection, keys)[:, 0])))

        return await self._read(find) if accounts else set()

    async def due(self, kind: str, most: int) -> list[Errand]:
        return await self._errands(kind, errands.c.due_at <= now(), most)

    async def waiting(self, kind: str, targets: Collection[str]) -> list[Errand]:
        return await self._errands(kind, errands.c.target.in_(targets), len(targets))

    async def report(self, error: str) -> None:
        log.warning("Watch %s: %r", self.watch["name"], error := error[:LONGEST_ERROR].replace("\0", ""))
        noting = tables.watches.update().filter_by(id=self.watch["id"]).values(error=error, error_at=now())
        with suppress(Unavailable):  # the database may be the cause
            await asyncio.to_thread(self.workspace.sql.execute, noting)

    async def _errands(self, kind: str, condition: sa.ColumnElement[bool], most: int) -> list[Errand]:
        query = sa.select(*errands.c[Errand._fields]).filter_by(watch=self.watch["id"], kind=kind)
        query = query.where(condition).order_by(errands.c.due_at).limit(most)
        return await self._read(lambda connection: list(map(Errand._make, connection.execute(query))))

    async def _read[Result](self, read: Callable[[sa.Connection], Result]) -> Result:
        def in_snapshot() -> Result:
            with self.workspace.sql.snapshot() as connection:
                return read(connection)

        return await asyncio.to_thread(in_snapshot)

    def _store(self, haul: Haul) -> None:
        workspace, watch, cursor = self.workspace, self.watch, self.cursor | haul.cursor

        def also(connection: sa.Connection, added: int, cascades: set[str]) -> None:
            self._advance(connection, haul, cursor, added)
            self._follow(connection, cascades)
            self._change_errands(connection, haul)

        if self.dataset:
            dataset = watches.dataset_for(workspace, watch["source"], self.dataset)
            store_haul(workspace, dataset, haul, watch["keep_days"], also)
        else:
            from rumorscope.services.claims.fact_checks import store_fact_checks  # slow to import

            added = store_fact_checks(workspace, haul.fact_checks)["added"] if haul.fact_checks else 0
            with workspace.sql.transaction() as connection:  # a fact-check that comes again changes nothing
                self._advance(connection, haul, cursor, added)
        self.cursor = cursor

    def _advance(self, connection: sa.Connection, haul: Haul, cursor: Row, added: int) -> None:
        table = tables.watches
        values: dict[str, Any] = {
            "cursor": cursor,
            "stored": table.c.stored + added,
            "rate": self._rate(added),
        }
        if haul.reached_at:
            values |= {"reached_at": haul.reached_at, "heard_at": now()}
        if gap := haul.gap:
            gaps = connection.scalar(sa.select(table.c.gaps).filter_by(id=self.watch["id"])) or []
            others = [one for one in gaps if (one["since"], one["reason"]) != (gap["since"], gap["reason"])]
            values["gaps"] = [*others, gap][-KEPT_GAPS:]
        if not connection.execute(table.update().filter_by(id=self.watch["id"]).values(values)).rowcount:
            raise Unavailable("The watch has been removed.")

    def _rate(self, added: int) -> float:
        clock, span = time.monotonic(), watches.RATE_SPAN.total_seconds()
        self._lately.append((clock, added))
        while self._lately[0][0] < clock - span:
            self._lately.popleft()
        return round(sum(count for _, count in self._lately) / min(max(clock - self._started, 5), span), 3)

    def _follow(self, connection: sa.Connection, cascades: set[str]) -> None:
        known = followed.c.watch == self.watch["id"]
        cascades = cascades - {
            row["news_id"] for row in sql.select_cascades(connection, followed, self.dataset, cascades, known)
        }
        ids = [
            row["news_id"] for row in sql.select_cascades(connection, tables.cascades, self.dataset, cascades)
        ]
        watch = {"watch": self.watch["id"], "dataset": self.dataset}
        rows = [watch | {"news_id": one, "key": key} for one, key in zip(ids, self.keys(ids), strict=True)]
        sql.insert(connection, followed, rows)

    def _change_errands(self, connection: sa.Connection, haul: Haul) -> None:
        watch = self.watch["id"]
        if done := [
            {"its_watch": watch, "its_kind": one.kind, "its_target": one.target} for one in haul.done
        ]:
            connection.execute(_DONE, done)
        if rows := [errand._asdict() | {"watch": watch} for errand in haul.errands]:
            connection.execute(sql.upsert(connection, errands).on_conflict_do_nothing(), rows)


async def collect(workspace: Workspace, is_over: Callable[[], bool]) -> None:
    """Keep a task for each active watch, until the end."""
    tasks: dict[int, asyncio.Task[None]] = {}
    try:
        while not is_over():
            active = await asyncio.to_thread(with_retries, watches.active_ids, workspace)
            await _stop([tasks.pop(watch_id) for watch_id in tasks.keys() - active])
            for watch_id in active - tasks.keys():
                tasks[watch_id] = asyncio.create_task(_run(workspace, watch_id))
            await asyncio.sleep(POLL_SECONDS)
    finally:
        await _stop(list(tasks.values()))


async def _stop(tasks: list[asyncio.Task[None]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def _run(workspace: Workspace, watch_id: int) -> None:
    for watch in with_retries(workspace.sql.rows, tables.watches.select().filter_by(id=watch_id)):
        ledger = WatchLedger(workspace, watch)
        try:
            await CLIENTS[watch["source"]](with_retries(watches.options_of, workspace, watch), ledger)
        except Exception as error:  # which trying again would not mend
            await ledger.report(str(error) if isinstance(error, RumorscopeError) else type(error).__name__)


def main(seconds: float) -> None:
    """Collect for so long, or until the process that started this one closes its input or dies."""
    collect_rarely()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    pl.Config.set_engine_affinity("in-memory")  # the streaming one is slow to start on a few rows
    ended, deadline = end_of_input(), time.monotonic() + seconds
    with open_workspace() as workspace:
        gc.freeze()  # or each burst of events has every object of every library scanned
        asyncio.run(collect(workspace, lambda: ended.is_set() or time.monotonic() > deadline))


if __name__ == "__main__":
    main(float(sys.argv[1]))
