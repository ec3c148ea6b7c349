"""Jobs that a command waits for: batches of one step, run in this process or by the Celery workers."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from rumorscope.errors import StoreDown, Unavailable
from rumorscope.services.jobs import queue
from rumorscope.services.jobs.queue import STEPS, Crash
from rumorscope.services.workspace import Workspace
from rumorscope.services.workspace.retries import with_retries
from rumorscope.store.sql import Row, changes, tables
from rumorscope.store.sql.tables import DONE, FAILED, RUNNING, UNFINISHED, cascades, jobs, set_aside

MOST_SET_ASIDE_WITHOUT_SUCCESS = 20
MOST_SENT = 64  # batches of one job, so that a small job never waits behind all of a large one
POLL_SECONDS, CHECK_SECONDS = 0.03, 2
WORKER_START_SECONDS, WORKER_RESTART_SECONDS = 5, 60
NO_WORKER = "No worker is listening on the {} queue. Start one with `rumorscope worker`."
STILL_ASIDE = tables.same_cascade(set_aside, cascades) & (set_aside.c.revision == cascades.c.revision)

Batch = dict[str, Any]  # the arguments of a step's function


@dataclass
class Outcome:
    results: list[Any] = field(default_factory=list)
    set_aside: int = 0

    @property
    def total(self) -> int:
        return sum(self.results)


def run(workspace: Workspace, step: str, work: list[Batch]) -> Outcome:
    """Run the step on each batch, and wait for the end. Results come in the order in which they finish."""
    if not work:
        return Outcome()
    if workspace.broker:
        workspace.broker.check()  # a server that is down from the start is reported, not waited for
    total = sum(map(_size, work))
    with ExitStack() as held:
        with workspace.sql.transaction() as connection:
            job = queue.add(connection, step, state=RUNNING, total=total)
            held.enter_context(queue.lease(workspace, job))
        try:
            outcome = _drive(workspace, step, job, work[::-1], total)
        except BaseException as error:
            with suppress(StoreDown):
                queue.update(workspace, job, **queue.failure(error))
            raise
        finally:
            if workspace.broker:
                with suppress(StoreDown):
                    workspace.sql.execute(jobs.delete().filter_by(parent=job))
        with_retries(queue.update, workspace, job, state=DONE, done=total)
    return outcome


def _size(batch: Batch) -> int:
    return len(batch["news_ids"]) if "news_ids" in batch else 1


def _drive(workspace: Workspace, step: str, job: int, stack: list[Batch], total: int) -> Outcome:
    """Run the stack's batches. One that crashes is halved until the cascade to blame can be set aside."""
    outcome, done = Outcome(), 0
    with workspace.progress(STEPS[step].description, total) as advance:
        for batch, result in (_on_workers if workspace.broker else _in_process)(workspace, step, job, stack):
            if not isinstance(result, Crash):
                outcome.results.append(result)
            elif "news_ids" not in batch:
                raise Unavailable(f"The {step} step failed: {result}")
            elif middle := len(news_ids := batch["news_ids"]) // 2:
                stack += [batch | {"news_ids": half} for half in (news_ids[middle:], news_ids[:middle])]
                continue
            else:
                outcome.set_aside += 1
                if outcome.set_aside >= MOST_SET_ASIDE_WITHOUT_SUCCESS and not outcome.results:
                    workspace.sql.execute(set_aside.delete().filter_by(job=job))
                    raise Unavailable(f"Every cascade fails: {result}")
                with_retries(_set_aside, workspace, step, job, batch, str(result))
            advance(_size(batch))
            if (done := done + _size(batch)) < total:
                with_retries(queue.update, workspace, job, done=done)
    return outcome


def _in_process(workspace: Workspace, step: str, job: int, stack: list[Batch]) -> Iterator[tuple[Batch, Any]]:
    while stack:
        try:
            yield (batch := stack.pop()), queue.call(workspace, step, job, batch)
        except Crash as crash:
            yield batch, crash


def _on_workers(workspace: Workspace, step: str, job: int, stack: list[Batch]) -> Iterator[tuple[Batch, Any]]:
    """Queue each batch as a job of its own. Send it again whenever it is neither leased nor in the broker."""
    broker = workspace.broker
    assert broker
    name, sent = STEPS[step].queue, dict[int, Batch]()
    started = checked_at = time.monotonic()
    give_up_at = started + WORKER_START_SECONDS

    def add(batch: Batch) -> int:
        with workspace.sql.transaction() as connection:
            return queue.add(connection, step, parent=job, dataset=batch.get("dataset"), arguments=batch)

    def send(child: int) -> None:
        if not STEPS[step].in_helper:  # a worker finds those in SQL
            with_retries(broker.send, name, child)

    while stack or sent:
        while stack and len(sent) < MOST_SENT:
            child = with_retries(add, stack[-1])
            sent[child] = stack.pop()
            send(child)
        time.sleep(min(POLL_SECONDS, 0.002 + (time.monotonic() - started) / 20))
        ended = sa.select(*jobs.c["id", "result", "error", "error_type"]).where(jobs.c.id.in_(sent))
        for row in with_retries(workspace.sql.rows, ended.where(jobs.c.state.not_in(UNFINISHED))):
            give_up_at = time.monotonic() + WORKER_RESTART_SECONDS
            error = row["error"] and queue.ERRORS[row["error_type"]](row["error"])
            if error and not isinstance(error, Crash):
                raise error
            yield sent.pop(row["id"]), error or row["result"]
        if sent and time.monotonic() > checked_at + CHECK_SECONDS:
            idle = [child for child in sent if not with_retries(queue.is_leased, workspace, child)]
            if len(idle) < len(sent) or with_retries(broker.is_served, name):
                give_up_at = time.monotonic() + WORKER_RESTART_SECONDS
            elif time.monotonic() > give_up_at:
                raise Unavailable(NO_WORKER.format(name))
            for child in () if with_retries(broker.waiting, name) else idle:
                send(child)
            checked_at = time.monotonic()


def _set_aside(workspace: Workspace, step: str, job: int, batch: Batch, reason: str) -> None:
    cascade = {"dataset": batch["dataset"], "news_id": batch["news_ids"][0]}
    with workspace.sql.transaction() as connection:
        connection.execute(set_aside.delete().filter_by(**cascade, step=step))
        for revision in connection.scalars(sa.select(cascades.c.revision).filter_by(**cascade)).all():
            row = cascade | {"step": step, "revision": revision, "job": job, "reason": reason}
            connection.execute(set_aside.insert().values(row))


def is_set_aside(step: str) -> sa.Exists:
    """Return a condition on the `cascades` table: whether the step has set the cascade aside."""
    return sa.exists().where(STILL_ASIDE, set_aside.c.step == step)


def retry_set_aside(workspace: Workspace) -> None:
    """List the set-aside cascades as changed, so that the next `enrich` or `score` tries them again."""
    with workspace.sql.transaction() as connection:
        freed = set(connection.execute(set_aside.delete().returning(*set_aside.c["dataset", "news_id"])))
        for dataset, news_id in freed:
            changes.note(connection, changes.AFTER_A_LOAD, dataset, [news_id])


def list_jobs(workspace: Workspace, limit: int = 20) -> dict[str, list[Row]]:
    """List the newest jobs, and every cascade that is set aside."""
    shown = sa.select(*jobs.c["id", "step", "created_at", "error", "done", "total", "state"])
    rows = workspace.sql.rows(shown.filter_by(parent=None, run=None).order_by(jobs.c.id.desc()).limit(limit))
    for row in rows:
        if row["state"] == RUNNING and not queue.is_leased(workspace, row["id"]):
            abandoned = workspace.sql.rows(shown.filter_by(id=row["id"], state=RUNNING))  # or it just ended
            row["state"] = tables.INTERRUPTED if abandoned else RUNNING
    return {"jobs": rows, "set_aside": workspace.sql.rows(set_aside.select().join(cascades, STILL_ASIDE))}


def erase(connection: sa.Connection, dataset: str | None) -> None:
    """Erase every message, as one may quote a post, and stop the data set's batches, which name cascades."""
    erased = "Its message was erased by `forget`."
    connection.execute(jobs.update().filter_by(state=FAILED).values(error=erased))
    connection.execute(set_aside.update().values(reason=erased))
    batches = jobs.update().where(jobs.c.parent.is_not(None), jobs.c.dataset.in_([dataset]))
    stopped = queue.failure(Unavailable("Stopped by `forget`"))
    connection.execute(batches.where(jobs.c.state.in_(UNFINISHED)).values(stopped))
    connection.execute(batches.values(arguments={}, dataset=None))
