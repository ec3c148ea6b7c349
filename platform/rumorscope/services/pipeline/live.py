"""Running the watches: a collector in a process of its own, and rounds that rank what it stored."""

import logging
import math
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import polars as pl
import sqlalchemy as sa
from filelock import Timeout

from rumorscope.errors import Unavailable
from rumorscope.garbage import collect_rarely
from rumorscope.services import Workspace, open_workspace, recover
from rumorscope.services.ingest import inbox, watches
from rumorscope.services.jobs import runs
from rumorscope.services.jobs.watching import end_of_input, stop
from rumorscope.services.models import registry
from rumorscope.services.pipeline import alerts, features, ranking, schedule, scoring
from rumorscope.services.pipeline.promising import ROUND_COST, MostPromising
from rumorscope.services.pipeline.removal.expiry import expire
from rumorscope.services.pipeline.removal.notices import apply_notices
from rumorscope.services.pipeline.schedule import Run
from rumorscope.services.pipeline.signals import update_signals
from rumorscope.services.review import search
from rumorscope.store.sql import changes, tables
from rumorscope.store.sql.tables import now

log = logging.getLogger(__name__)

COLLECTOR = [sys.executable, "-P", "-m", "rumorscope.services.pipeline.collecting"]
ROUND_SECONDS = 0.5  # the shortest
# The least seconds between two runs of a part, and how many times its own duration it then waits.
PAUSES = {
    "notices": (2, 10),
    "expiry": (20, 20),
    "details": (2, 4),
    "alerts": (0, 4),
    "delivery": (1, 0),
    "graph": (300, 0),
}
BUSY_ROUND, OVERDUE = (
    1.5,
    60.0,
)  # seconds; after such a round, features and verdicts wait until they are overdue


class Rounds:
    """Each round ranks the most promising of what changed. The other parts get a share of the time.

    Those that may wait long, for the collector's lock or for a chat service, run in `threads`.
    """

    def __init__(self, workspace: Workspace, threads: ThreadPoolExecutor) -> None:
        self.workspace, self.threads, self.total = workspace, threads, Run()
        self._signals = MostPromising(workspace)
        self._features, self._verdicts = (MostPromising(workspace, ROUND_COST // 3) for _ in range(2))
        self._due = {"graph": time.monotonic() + PAUSES["graph"][0]}
        self._begun: dict[str, Future[None]] = {}

    def run(self) -> None:
        workspace, run, started = self.workspace, Run(), time.monotonic()
        self._in_thread("notices", apply_notices)
        self._in_thread("expiry", expire)
        with run.part():
            recover(workspace)
            self._rank()
        with run.part():
            if time.monotonic() - started < BUSY_ROUND or started > self._due.get("details", 0) + OVERDUE:
                self._now_and_then("details", self._add_details)
        with run.part():
            self._now_and_then("alerts", self._raise_alerts)
        self._in_thread("delivery", alerts.deliver_alerts)
        self._in_thread("graph", partial(runs.submit_once, step="mirror"))
        self._report(run.problems)

    def finish(self) -> None:
        """Bring all that was stored up to date, as a scheduled run would."""
        self.total.problems = []
        schedule.catch_up(self.workspace, self.total)

    def _rank(self) -> None:
        workspace, started = self.workspace, now()
        if not changes.is_pending(workspace.sql, "signals", "claims", "priority"):
            return
        search.update_index(workspace)
        for dataset in self._datasets():
            self.total.scored += update_signals(workspace, dataset, self._signals).total
        ranking.rerank(workspace)
        workspace.set_fact(watches.UNRANKED_SINCE, (self._signals.waiting_since or started).isoformat())

    def _add_details(self) -> None:
        workspace = self.workspace
        for dataset in self._datasets() if changes.is_pending(workspace.sql, "features", "verdicts") else ():
            features.update_features(workspace, dataset, self._features)
            scoring.update_verdicts(
                workspace, dataset, registry.current_name(workspace, dataset), self._verdicts
            )

    def _raise_alerts(self) -> None:
        self.total.alerts += alerts.raise_alerts(self.workspace)

    def _datasets(self) -> list[str]:
        watched = tables.datasets.c.name.in_(sa.select(tables.watches.c.dataset))
        return self.workspace.sql.values(sa.select(tables.datasets.c.name).where(watched))

    def _now_and_then(self, part: str, work: Callable[[], object]) -> None:
        if (started := time.monotonic()) < self._due.get(part, 0):
            return
        try:
            work()
        finally:
            (least, factor), ended = PAUSES[part], time.monotonic()
            self._due[part] = ended + min(max(least, factor * (ended - started)), max(least, OVERDUE))

    def _in_thread(self, part: str, work: Callable[[Workspace], object]) -> None:
        if begun := self._begun.get(part):
            if not begun.done():
                return
            if error := begun.exception():
                log.warning("The watches' %s failed: %r", part, inbox.describe(error))
        self._begun[part] = self.threads.submit(self._now_and_then, part, partial(work, self.workspace))

    def _report(self, problems: list[str]) -> None:
        """Show a failure as each watch's last error, since collecting is of no use without the ranking."""
        if problems and problems != self.total.problems:
            log.warning("%r", problems)
            error = {"error": f"Its posts are stored, but not ranked. {problems[0]}", "error_at": now()}
            with suppress(Unavailable):
                self.workspace.sql.execute(tables.watches.update().filter_by(paused=False).values(error))
        self.total.problems = problems


def run_watches(
    workspace: Workspace, seconds: float = math.inf, is_over: Callable[[], bool] = lambda: False
) -> Run:
    """Collect and rank for so long, or until Ctrl-C. Raises `Unavailable` if another process is at it."""
    pl.Config.set_engine_affinity("in-memory")  # the streaming one is slow to start on a few rows
    try:
        held = workspace.lock(watches.LOCK).acquire(timeout=2)
    except Timeout:
        raise Unavailable(
            "Another process runs the watches already: `serve`, `scheduler` or `watch run`."
        ) from None
    with held, ThreadPoolExecutor() as threads:
        rounds, deadline = Rounds(workspace, threads), time.monotonic() + seconds
        collector = _start_collector(seconds)
        try:
            while not is_over() and collector.poll() != 0:
                started = time.monotonic()
                if collector.returncode:
                    log.warning("The collector died, and is started again.")
                    stop(collector)
                    collector = _start_collector(deadline - started)
                rounds.run()
                pause = 10 * ROUND_SECONDS if rounds.total.problems else ROUND_SECONDS
                with suppress(subprocess.TimeoutExpired):
                    collector.wait(max(started + pause - time.monotonic(), 0))
        except KeyboardInterrupt:
            pass
        finally:
            stop(collector)
        threads.shutdown()
        if not is_over():
            rounds.finish()
    return rounds.total


def _start_collector(seconds: float) -> subprocess.Popen[bytes]:
    return subprocess.Popen([*COLLECTOR, str(seconds)], stdin=subprocess.PIPE)


def main() -> None:
    """Run the watches for a `Keeper`, until it closes this process's input or dies."""
    collect_rarely()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.basicConfig(format="%(asctime)s %(levelname)s [%(process)d] %(message)s")
    with open_workspace() as workspace, suppress(Unavailable):
        run_watches(workspace, is_over=end_of_input().is_set)


if __name__ == "__main__":
    main()
