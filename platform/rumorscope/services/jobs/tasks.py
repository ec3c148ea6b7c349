"""One task of a job, wherever it runs: in the caller's process or on a worker.

A task holds a file lock while it runs. That keeps a second delivery out, and shows when its process has died.
"""

import logging
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sa
from filelock import Timeout

from rumorscope.errors import InputError, RumorscopeError
from rumorscope.services.workspace import Workspace
from rumorscope.services.workspace.retries import persistently
from rumorscope.store import sql
from rumorscope.store.sql import Row
from rumorscope.store.sql.locks import Lock
from rumorscope.store.sql.tables import cascades, jobs, set_aside, tasks

log = logging.getLogger(__name__)


class Step(NamedTuple):
    queue: str
    function: str  # takes the workspace, the job's id and the task's arguments; repeating it is harmless
    description: str


STEPS = {
    "features": Step("cpu", "pipeline.features:store_features", "Extracting features"),
    "signals": Step("gpu", "pipeline.signals:store_signals", "Reading posts and replies"),
    "train": Step("gpu", "models.training:store_model", "Training"),
    "verdicts": Step("gpu", "pipeline.scoring:store_verdicts", "Scoring"),
}
MOST_ATTEMPTS = 3
MOST_SET_ASIDE_WITHOUT_SUCCESS = 20
DIED = "its process died, perhaps for lack of memory"


def task_lock(workspace: Workspace, task_id: int) -> Lock:
    return workspace.lock(f"task-{workspace.id}-{task_id}")


def is_held(lock: Lock) -> bool:
    with suppress(Timeout), lock.acquire(blocking=False):
        return False
    return True


def add_tasks(connection: sa.Connection, job: int, work: list[dict[str, Any]]) -> None:
    sql.insert(connection, tasks, [{"job": job, "arguments": one, "size": size_of(one)} for one in work])


def size_of(arguments: dict[str, Any]) -> int:
    return len(arguments["news_ids"]) if "news_ids" in arguments else 1


def execute(workspace: Workspace, task_id: int) -> None:
    """One attempt. Whatever happens is recorded in SQL, where the job's driver sees it."""
    lock = task_lock(workspace, task_id)
    try:
        lock.acquire(timeout=1)  # long enough to outwait a driver that is only looking
    except Timeout:
        return
    try:
        if task := persistently(_unfinished, workspace, task_id):
            _attempt(workspace, task)
    finally:
        lock.release()


def fail(workspace: Workspace, job: int, error: BaseException) -> None:
    message = "Interrupted" if isinstance(error, KeyboardInterrupt) else str(error)
    failure = jobs.update().filter_by(id=job, error=None)
    workspace.sql.execute(failure.values(error=message, bad_input=isinstance(error, InputError)))


def remove_locks(workspace: Workspace, job: int) -> None:
    """Once the job is done, when a late delivery finds nothing to do."""
    for task_id in workspace.sql.values(sa.select(tasks.c.id).filter_by(job=job)):
        Path(workspace.home, "locks", f"task-{workspace.id}-{task_id}").unlink(missing_ok=True)


def _unfinished(workspace: Workspace, task_id: int) -> Row | None:
    query = sa.select(tasks, jobs.c.step).join_from(tasks, jobs, jobs.c.id == tasks.c.job)
    return next(
        iter(workspace.sql.rows(query.where(tasks.c.id == task_id, ~tasks.c.done, jobs.c.error.is_(None)))),
        None,
    )


def _attempt(workspace: Workspace, task: Row) -> None:
    this_task = tasks.update().filter_by(id=task["id"])
    if task["attempts"] >= MOST_ATTEMPTS:
        persistently(_give_up, workspace, task, DIED)
        return
    # Counted first: a process that is killed records nothing afterwards.
    persistently(workspace.sql.execute, this_task.values(attempts=task["attempts"] + 1))
    module, _, name = STEPS[task["step"]].function.partition(":")
    function = getattr(import_module(f"rumorscope.services.{module}"), name)
    try:
        result = persistently(function, workspace, task["job"], **task["arguments"])
    except (RumorscopeError, OSError) as error:  # no cascade is to blame
        persistently(fail, workspace, task["job"], error)
    except Exception as error:
        log.info("Task %s failed", task["id"], exc_info=True)
        is_single_cascade = len(task["arguments"].get("news_ids", ())) == 1
        if not is_single_cascade or task["attempts"] + 1 >= MOST_ATTEMPTS:
            persistently(_give_up, workspace, task, f"{type(error).__name__}: {error}".partition("\n")[0])
    else:
        persistently(workspace.sql.execute, this_task.values(done=True, result=result))


def _give_up(workspace: Workspace, task: Row, reason: str) -> None:
    """Halves a batch until the cascade that is to blame stands alone, and sets that one aside."""
    arguments, job = task["arguments"], task["job"]
    if "news_ids" not in arguments:
        fail(workspace, job, RumorscopeError(f"The {task['step']} step failed: {reason}"))
        return
    news_ids = arguments["news_ids"]
    with workspace.sql.transaction() as connection:
        closing = tasks.update().filter_by(id=task["id"], done=False)
        if not connection.execute(closing.values(done=True, size=int(len(news_ids) == 1))).rowcount:
            return
        if len(news_ids) > 1:
            middle = len(news_ids) // 2
            add_tasks(
                connection,
                job,
                [arguments | {"news_ids": ids} for ids in (news_ids[:middle], news_ids[middle:])],
            )
            return
        cascade = {"dataset": arguments["dataset"], "news_id": news_ids[0]}
        revision = connection.scalar(sa.select(cascades.c.revision).filter_by(**cascade))
        connection.execute(set_aside.delete().filter_by(**cascade, step=task["step"]))
        connection.execute(
            set_aside.insert().values(**cascade, step=task["step"], revision=revision, job=job, reason=reason)
        )
        _stop_if_all_fail(connection, job, reason)


def _stop_if_all_fail(connection: sa.Connection, job: int, reason: str) -> None:
    failed = connection.scalar(sa.select(sa.func.count()).where(set_aside.c.job == job)) or 0
    succeeded = connection.scalar(
        sa.select(sa.func.count()).where(tasks.c.job == job, tasks.c.result.is_not(None))
    )
    if failed >= MOST_SET_ASIDE_WITHOUT_SUCCESS and not succeeded:
        connection.execute(set_aside.delete().filter_by(job=job))
        connection.execute(jobs.update().filter_by(id=job).values(error=f"Every cascade fails: {reason}"))
