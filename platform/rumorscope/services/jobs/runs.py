"""Jobs that nobody waits for. A run is one that a member asked for, and has a number to follow it by."""

import logging
import subprocess
import sys
import time
from contextlib import suppress
from threading import Event, Thread
from typing import IO, Any, cast

import sqlalchemy as sa

from rumorscope.errors import InputError, Unavailable
from rumorscope.services import recover
from rumorscope.services.ingest import uploads
from rumorscope.services.jobs import queue
from rumorscope.services.jobs.queue import STEPS
from rumorscope.services.workspace import Busy, Workspace
from rumorscope.services.workspace.retries import with_retries
from rumorscope.store.sql import Row
from rumorscope.store.sql.tables import DONE, FAILED, INTERRUPTED, RUNNING, UNFINISHED, WAITING, jobs

__all__ = ["DONE", "FAILED", "INTERRUPTED", "RUNNING", "UNFINISHED", "WAITING"]

KINDS = ("load", "schedule", "coordination", "experiment", "training", "removal", "fetch")
LOAD, SCHEDULE, COORDINATION, EXPERIMENT, TRAIN, REMOVAL, FETCH = KINDS
MOST_WAITING = 100
POLL_SECONDS = 0.2
WARM_SECONDS = {
    LOAD: 300,
    FETCH: 300,
    "refresh": 300,
    "mirror": 60,
}  # how long a helper stays after its last job, with its models
# A job brings these along, so that its result does not depend on the host that takes it.
SETTINGS = {"affect_model", "text_encoder", "segmentation", "edge_weights"}
SETTINGS |= {"alert_threshold", "alert_words", "retrain_hours"}

_FOR_HELPERS = (
    sa.select(*jobs.c["id", "step", "state", "settings"])
    .where(jobs.c.state.in_(UNFINISHED), jobs.c.step.in_([name for name in STEPS if STEPS[name].in_helper]))
    .where((jobs.c.step != "train") | jobs.c.parent.is_not(None))  # the parent is the waiting command's
    .order_by(jobs.c.id)
)


class Runner:
    """Queues jobs, and starts a helper process for each step that has one due.

    A worker's runner takes the steps of its `queues`. Any other takes those that no worker is listening for.
    """

    def __init__(self, workspace: Workspace, queues: list[str] | None = None) -> None:
        self.workspace, self.queues, self.is_closed = workspace, queues, False
        self.helpers: dict[str, subprocess.Popen[bytes]] = {}
        self.warm_until: dict[str, float] = {}
        self.woken, self.needed = Event(), set[str]()
        self.thread = Thread(target=self._watch, daemon=True)
        self.thread.start()

    def start(self, kind: str, member: str, dataset: str | None = None, **arguments: Any) -> int:
        """Queue a run, and return its number."""
        workspace = self.workspace
        with workspace.lock("runs"), workspace.sql.transaction() as connection:
            if connection.execute(count_waiting(kind)).scalar_one() >= MOST_WAITING:
                raise Busy(f"{MOST_WAITING} runs are waiting already.")
            number = (connection.scalar(sa.select(sa.func.max(jobs.c.run))) or 0) + 1
            columns = {"run": number, "member": member, "arguments": arguments | {"dataset": dataset}}
            job = queue.add(connection, kind, dataset=dataset, settings=_settings(workspace), **columns)
            if workspace.broker and kind == LOAD:
                uploads.share(workspace, connection, arguments["upload"], job)
        self.woken.set()
        uploads.sweep(workspace)
        return number

    def wake(self, step: str = "refresh") -> None:
        """Queue a step, by default that for the ranking and the graph, without waiting for SQL."""
        self.needed.add(step)
        self.woken.set()

    def close(self) -> None:
        """Stop the helpers. Their jobs begin again under the next runner."""
        self.is_closed = True
        self.woken.set()
        self.thread.join(timeout=15)
        for helper in self.helpers.values():
            with helper:
                helper.terminate()

    def _watch(self) -> None:
        while not self.is_closed:
            self.woken.clear()
            try:
                while self.needed:
                    with_retries(submit_once, self.workspace, self.needed.pop())
                recover(self.workspace)  # so that an idle host also drops what was erased
                self._tend_helpers()
            except Exception as error:
                logging.warning("Could not look for jobs: %s", error)
                self.woken.wait(5)
            self.woken.wait(POLL_SECONDS)

    def _tend_helpers(self) -> None:
        """Start or wake a helper for each due step, and let idle ones end.

        A helper runs its step's jobs for each line that it reads, and ends with its input.
        """
        for step in filter(self._takes, due_jobs(self.workspace)):
            if step not in self.helpers or self.helpers[step].poll() is not None:
                command = [sys.executable, "-P", "-m", "rumorscope.services.background", step]
                self.helpers[step] = subprocess.Popen(command, bufsize=0, stdin=subprocess.PIPE)
            self.warm_until[step] = time.monotonic() + WARM_SECONDS.get(step, 0)
            with suppress(OSError, ValueError):  # it is ending, and another will follow
                cast(IO[bytes], self.helpers[step].stdin).write(b"\n")
        for step, helper in self.helpers.items():
            if helper.poll() is not None or time.monotonic() >= self.warm_until[step]:
                cast(IO[bytes], helper.stdin).close()

    def _takes(self, step: str) -> bool:
        if self.queues is not None:
            return STEPS[step].queue in self.queues
        with suppress(Unavailable):
            if self.workspace.broker and self.workspace.broker.is_served(STEPS[step].queue):
                return False
        return step != "train"


def submit_once(workspace: Workspace, step: str) -> None:
    """Queue a job of this step, unless one is waiting already."""
    with workspace.sql.transaction() as connection:
        if not connection.scalar(count_waiting(step)):
            queue.add(connection, step, settings=_settings(workspace))


def due_jobs(workspace: Workspace) -> dict[str, Row]:
    """Return the job to begin now for each helper's step. Jobs of one step take turns, except trainings."""
    first: dict[str, Row | None] = {}
    for job in workspace.sql.rows(_FOR_HELPERS):
        is_held = job["state"] == RUNNING and queue.is_leased(workspace, job["id"])
        if job["step"] != "train" or not is_held:
            first.setdefault(job["step"], None if is_held else job)
    return {step: job for step, job in first.items() if job}


def count_waiting(step: str) -> sa.Select:
    return sa.select(sa.func.count()).where(jobs.c.step == step, jobs.c.state == WAITING)


def list_runs(workspace: Workspace, limit: int = 10, **wanted: Any) -> list[Row]:
    """List the runs, the newest first. One whose process has died shows as waiting."""
    shown = jobs.c["member", "state", "dataset", "arguments", "progress", "result", "error", "created_at"]
    runs = sa.select(jobs.c.run.label("id"), jobs.c.step.label("kind"), jobs.c.id.label("job"), *shown)
    found = runs.where(jobs.c.run.is_not(None)).subquery()
    rows = workspace.sql.rows(sa.select(found).filter_by(**wanted).order_by(found.c.id.desc()).limit(limit))
    for row in rows:
        if row["state"] == RUNNING and not queue.is_leased(workspace, row["job"]):
            row["state"] = WAITING
    return rows


def find_run(workspace: Workspace, number: int) -> Row:
    for run in list_runs(workspace, id=number):
        return run
    raise InputError(f"There is no run {number}")


def _settings(workspace: Workspace) -> dict[str, Any]:
    return workspace.settings.model_dump(mode="json", include=SETTINGS)
