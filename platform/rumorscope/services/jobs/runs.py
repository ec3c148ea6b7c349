"""Long work that is asked for over HTTP. It waits in SQL, and a process of its own does it.

Runs of one kind take turns, so an experiment never holds up a load.
"""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import sqlalchemy as sa

from rumorscope.errors import InputError
from rumorscope.services.ingest import uploads
from rumorscope.services.jobs.tasks import is_held
from rumorscope.services.workspace import Busy, Workspace
from rumorscope.store.sql import Row
from rumorscope.store.sql.locks import Lock
from rumorscope.store.sql.tables import runs

KINDS = LOAD, SCHEDULE, COORDINATION, EXPERIMENT = "load", "schedule", "coordination", "experiment"
WAITING, RUNNING, DONE, FAILED, INTERRUPTED = "waiting", "running", "done", "failed", "interrupted"
UNFINISHED = (WAITING, RUNNING)
MOST_WAITING = 100


class Runner:
    """Starts the processes, which take their settings from this one's environment."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.is_closed = workspace, False
        self.lanes = {kind: ThreadPoolExecutor(1) for kind in KINDS}
        self.processes: dict[str, subprocess.Popen[bytes]] = {}

    def start(self, kind: str, member: str, dataset: str | None = None, **arguments: Any) -> int:
        if len(waiting(self.workspace, kind)) >= MOST_WAITING:
            raise Busy(f"{MOST_WAITING} runs are waiting already.")
        run = runs.insert().values(
            kind=kind, member=member, state=WAITING, dataset=dataset, arguments=arguments
        )
        (number,) = self.workspace.sql.values(run.returning(runs.c.id))
        uploads.sweep(self.workspace, _needed_uploads(self.workspace))
        self.wake(kind)
        return number

    def wake(self, kind: str = LOAD) -> None:
        """The process for loads also brings the graph up to date."""
        if (process := self.processes.get(kind)) and process.stdin:
            with suppress(OSError, ValueError):  # it has ended
                process.stdin.write(b"\n")
        self.lanes[kind].submit(self._work, kind)

    def close(self) -> None:
        self.is_closed = True
        for process in list(self.processes.values()):
            process.terminate()
        for lane in self.lanes.values():
            lane.shutdown(cancel_futures=True)

    def _work(self, kind: str) -> None:
        is_needed = waiting(self.workspace, kind) or (kind == LOAD and self.workspace.is_graph_behind())
        if is_needed and not self.is_closed:
            command = [sys.executable, "-P", "-m", "rumorscope.services.jobs.runner", kind]
            with subprocess.Popen(command, 0, stdin=subprocess.PIPE, start_new_session=True) as process:
                self.processes[kind] = process
                process.wait()


def lane_lock(workspace: Workspace, kind: str) -> Lock:
    return workspace.lock(f"runs-{workspace.id}-{kind}")


def waiting(workspace: Workspace, kind: str) -> list[Row]:
    return workspace.sql.rows(runs.select().filter_by(kind=kind, state=WAITING).order_by(runs.c.id))


def list_runs(workspace: Workspace, limit: int = 10, **wanted: Any) -> list[Row]:
    """The newest first."""
    query = runs.select().filter_by(**wanted).order_by(runs.c.id.desc()).limit(limit)
    rows = workspace.sql.rows(query)
    for row in rows:
        if row["state"] == RUNNING and not is_held(lane_lock(workspace, row["kind"])):
            (state,) = workspace.sql.values(sa.select(runs.c.state).filter_by(id=row["id"]))
            row["state"] = INTERRUPTED if state == RUNNING else RUNNING  # it may have ended just now
    return rows


def find_run(workspace: Workspace, number: int) -> Row:
    for run in list_runs(workspace, id=number):
        return run
    raise InputError(f"There is no run {number}")


def erase(workspace: Workspace, dataset: str | None) -> None:
    """Whatever may quote a post: errors, and uploads that no run waits for. With a data set, its runs too."""
    workspace.sql.execute(
        runs.update().filter_by(state=FAILED).values(error="Its message was erased by `forget`."),
        runs.delete().where(runs.c.dataset == dataset if dataset else sa.false()),
    )
    uploads.sweep(workspace, _needed_uploads(workspace), seconds=0)


def _needed_uploads(workspace: Workspace) -> set[str]:
    unfinished = sa.select(runs.c.arguments).where(runs.c.kind == LOAD, runs.c.state.in_(UNFINISHED))
    return {arguments["upload"] for arguments in workspace.sql.values(unfinished)}
