"""Jobs. SQL holds their tasks and progress; a broker, where there is one, only wakes the workers."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from rumorscope.errors import InputError, RumorscopeError, StoreDown, Unavailable
from rumorscope.services.jobs.tasks import (
    STEPS,
    add_tasks,
    execute,
    fail,
    is_held,
    remove_locks,
    size_of,
    task_lock,
)
from rumorscope.services.workspace import Workspace
from rumorscope.services.workspace.retries import persistently
from rumorscope.store.sql import Row
from rumorscope.store.sql.locks import Lock
from rumorscope.store.sql.tables import cascades, jobs, same_cascade, set_aside, tasks

if TYPE_CHECKING:
    from rumorscope.services.jobs.broker import Broker

POLL_SECONDS = 0.03
CHECK_SECONDS = 2
WORKER_START_SECONDS, WORKER_RESTART_SECONDS = 5, 60


@dataclass
class Outcome:
    results: list[Any] = field(default_factory=list)
    set_aside: int = 0

    @property
    def total(self) -> int:
        return sum(self.results)


def run(workspace: Workspace, step: str, work: list[dict[str, Any]]) -> Outcome:
    """Runs a task for each set of arguments, on the workers or in this process, and waits for the end."""
    if not work:
        return Outcome()
    # A server that is down from the start is reported at once. Only one that goes away is waited for.
    if workspace.broker:
        workspace.broker.check()
    with workspace.sql.transaction() as connection:
        job = connection.execute(jobs.insert().values(step=step).returning(jobs.c.id)).scalar_one()
        add_tasks(connection, job, work)

    dispatch = (
        _Workers(workspace, workspace.broker, STEPS[step].queue) if workspace.broker else _here(workspace)
    )
    total, shown = sum(map(size_of, work)), 0
    with _job_lock(workspace, job), workspace.progress(STEPS[step].description, total) as advance:
        try:
            while unfinished := persistently(_unfinished, workspace, job):
                advance(total - sum(unfinished.values()) - shown)
                shown = total - sum(unfinished.values())
                persistently(dispatch, list(unfinished))
        except (RumorscopeError, KeyboardInterrupt) as error:
            with suppress(StoreDown):
                fail(workspace, job, error)
            raise
        advance(total - shown)
    Path(workspace.home, "locks", f"job-{workspace.id}-{job}").unlink(missing_ok=True)
    return persistently(_outcome, workspace, job)


def is_set_aside(step: str) -> sa.Exists:
    """A condition on the `cascades` table."""
    return sa.exists().where(
        same_cascade(set_aside, cascades),
        set_aside.c.step == step,
        set_aside.c.revision == cascades.c.revision,
    )


def list_jobs(workspace: Workspace, limit: int = 20) -> dict[str, list[Row]]:
    """The newest jobs, and every cascade that is set aside."""
    done = sa.func.sum(sa.case((tasks.c.done, tasks.c.size), else_=0)).label("done")
    progress = sa.select(
        *jobs.c["id", "step", "created_at", "error"], done, sa.func.sum(tasks.c.size).label("total")
    )
    rows = workspace.sql.rows(
        progress.join_from(jobs, tasks, tasks.c.job == jobs.c.id)
        .group_by(jobs.c.id)
        .order_by(jobs.c.id.desc())
        .limit(limit)
    )
    still_aside = set_aside.select().join(cascades, same_cascade(set_aside, cascades))
    return {
        "jobs": [row | {"state": _state(workspace, row)} for row in rows],
        "set_aside": workspace.sql.rows(still_aside.where(set_aside.c.revision == cascades.c.revision)),
    }


def retry_set_aside(workspace: Workspace) -> None:
    """The next `enrich` or `score` tries them again."""
    workspace.sql.execute(set_aside.delete())


def _job_lock(workspace: Workspace, job: int) -> Lock:
    return workspace.lock(f"job-{workspace.id}-{job}")


def _state(workspace: Workspace, job: Row) -> str:
    if job["error"]:
        return "failed"
    if job["done"] == job["total"]:
        return "done"
    locks = [
        _job_lock(workspace, job["id"]),
        *(task_lock(workspace, task) for task in _unfinished(workspace, job["id"])),
    ]
    return "running" if any(map(is_held, locks)) else "interrupted"


def _unfinished(workspace: Workspace, job: int) -> dict[int, int]:
    """Each open task's size. The halves of a failed batch come first, so that its cause is found soon."""
    query = sa.select(*tasks.c["id", "size"], *jobs.c["error", "bad_input"]).join_from(
        jobs, tasks, (tasks.c.job == jobs.c.id) & ~tasks.c.done, isouter=True
    )
    rows = workspace.sql.rows(query.where(jobs.c.id == job).order_by(tasks.c.id.desc()))
    if rows[0]["error"]:
        raise (InputError if rows[0]["bad_input"] else Unavailable)(rows[0]["error"])
    return {row["id"]: row["size"] for row in rows if row["id"]}


def _outcome(workspace: Workspace, job: int) -> Outcome:
    remove_locks(workspace, job)
    results = workspace.sql.values(sa.select(tasks.c.result).filter_by(job=job).order_by(tasks.c.id))
    (aside,) = workspace.sql.values(sa.select(sa.func.count()).where(set_aside.c.job == job))
    return Outcome([result for result in results if result is not None], aside)


def _here(workspace: Workspace) -> Callable[[list[int]], None]:
    return lambda unfinished: execute(workspace, unfinished[0])


class _Workers:
    """Sends each task once, and again whenever it is neither running nor waiting in its queue."""

    def __init__(self, workspace: Workspace, broker: "Broker", queue: str) -> None:
        self.workspace, self.broker, self.queue = workspace, broker, queue
        self.sent: set[int] = set()
        self.checked_at = time.monotonic()
        self.give_up_at = self.checked_at + WORKER_START_SECONDS

    def __call__(self, unfinished: list[int]) -> None:
        if not self.sent.issubset(unfinished):
            self.give_up_at = time.monotonic() + WORKER_RESTART_SECONDS
        self.sent.intersection_update(unfinished)
        if time.monotonic() > self.checked_at + CHECK_SECONDS:
            self._check()
        for task in unfinished:
            if task not in self.sent:
                self.broker.send(self.queue, task)
                self.sent.add(task)
        time.sleep(POLL_SECONDS)

    def _check(self) -> None:
        running = {task for task in self.sent if is_held(task_lock(self.workspace, task))}
        if running or self.broker.is_served(self.queue):
            self.give_up_at = time.monotonic() + WORKER_RESTART_SECONDS
        elif time.monotonic() > self.give_up_at:
            raise Unavailable(
                f"No worker is listening on the {self.queue} queue. Start one with `rumorscope worker`."
            )
        if not self.broker.waiting(self.queue):
            self.sent = running
        self.checked_at = time.monotonic()
