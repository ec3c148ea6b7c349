"""The job queue: one table, and a lease on each job that a process is working on.

A lease is a lock, so it ends at once when its process dies, and no long computation can outlast it.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from importlib import import_module
from typing import Any, NamedTuple

import sqlalchemy as sa
from filelock import Timeout

from rumorscope.errors import InputError, RumorscopeError, Unavailable
from rumorscope.services import Workspace, recover
from rumorscope.services.workspace.retries import with_retries
from rumorscope.store.sql.tables import DONE, FAILED, RUNNING, UNFINISHED, jobs, now

log = logging.getLogger(__name__)


class Step(NamedTuple):
    queue: str
    function: str  # takes the workspace, the job's id and its arguments; repeating it is harmless
    description: str = ""
    in_helper: bool = False  # it runs in a process of its own, so that it holds up no other step


STEPS = {
    "features": Step("cpu", "pipeline.features:store_features", "Extracting features"),
    "signals": Step("gpu", "pipeline.signals:store_signals", "Reading posts and replies"),
    "verdicts": Step("gpu", "pipeline.scoring:store_verdicts", "Scoring"),
    "train": Step("gpu", "models.training:store_model", "Training", in_helper=True),
    "load": Step("cpu", "background:load_upload", in_helper=True),
    "schedule": Step("cpu", "background:run_schedule", in_helper=True),
    "coordination": Step("cpu", "background:search_coordination", in_helper=True),
    "experiment": Step("gpu", "background:compare_detectors", in_helper=True),
    "training": Step("cpu", "background:train_and_score", in_helper=True),
    "removal": Step("cpu", "background:remove_dataset", in_helper=True),
    "fetch": Step("cpu", "background:fetch_and_score", in_helper=True),
    "mirror": Step("cpu", "background:write_graph", in_helper=True),
    "refresh": Step("cpu", "background:refresh", in_helper=True),
    "upkeep": Step("cpu", "background:run_upkeep", in_helper=True),
}
MOST_ATTEMPTS = 3
KEPT_FOR, KEPT_RUNS, PRUNE_EVERY = timedelta(days=7), 1000, 100
KEPT_JOBS = 10_000  # as watches finish several a second
NEVER_PRUNED = ("train", "experiment")  # a model names its job, and a page shows the last comparison

_INSERT = jobs.insert().returning(jobs.c.id)
_UPDATE = jobs.update().where(jobs.c.id == sa.bindparam("job"), jobs.c.state == RUNNING)


class Crash(Unavailable):
    """A step raised an unforeseen error, or its process died. One of its cascades may be to blame."""


ERRORS = {error.__name__: error for error in (Crash, InputError, Unavailable)}


def add(connection: sa.Connection, step: str, **columns: Any) -> int:
    """Insert a job and return its id. Now and then, delete the old ones."""
    job = connection.execute(_INSERT, {"step": step, **columns}).scalar_one()
    if job % PRUNE_EVERY == 0:
        last_run = connection.scalar(sa.select(sa.func.max(jobs.c.run))) or 0
        is_spare = jobs.c.run.is_(None) | (jobs.c.run <= last_run - KEPT_RUNS)
        is_far_back = (jobs.c.id < job - KEPT_JOBS) & (jobs.c.state == DONE) & jobs.c.run.is_(None)
        is_old = (jobs.c.created_at < now() - KEPT_FOR) | is_far_back
        connection.execute(jobs.delete().where(is_old, is_spare, jobs.c.step.not_in(NEVER_PRUNED)))
    return job


def update(workspace: Workspace, job: int, **columns: Any) -> None:
    """Change a running job. One that has ended meanwhile, as through `forget`, stays as it is."""
    with workspace.sql.transaction() as connection:
        connection.execute(_UPDATE, {"job": job, **columns})


def failure(error: BaseException) -> dict[str, str]:
    """Return the columns of a job that ended with this error."""
    kind = next((name for name, known in ERRORS.items() if isinstance(error, known)), "Unavailable")
    return {"state": FAILED, "error": str(error) or "Interrupted", "error_type": kind}


@contextmanager
def lease(workspace: Workspace, job: int) -> Iterator[None]:
    """Hold the job until it has ended. Raises `Timeout` if another process holds it."""
    # A second is long enough to outwait a process that is only looking.
    held = with_retries(workspace.lock(f"job-{job}").acquire, timeout=1)
    try:
        with held:
            yield
    finally:
        workspace.locks.discard(f"job-{job}")


def is_leased(workspace: Workspace, job: int) -> bool:
    with suppress(Timeout), workspace.lock(f"job-{job}", shared=True).acquire(blocking=False):
        return False
    return True


def execute(workspace: Workspace, job: int) -> None:
    """Run a queued job and record its end, unless it has ended or another process holds it."""
    claim = jobs.update().where(jobs.c.id == job, jobs.c.state.in_(UNFINISHED)).returning(jobs)
    # The attempt is counted first, since a process that is killed records nothing afterwards.
    claim = claim.values(state=RUNNING, attempts=jobs.c.attempts + 1)
    with_retries(recover, workspace)
    with suppress(Timeout), lease(workspace, job):
        for row in with_retries(workspace.sql.rows, claim):
            try:
                if row["attempts"] > MOST_ATTEMPTS:
                    raise Crash("its process died, perhaps for lack of memory")
                result = call(workspace, row["step"], row["parent"] or job, row["arguments"])
            except RumorscopeError as error:
                with_retries(update, workspace, job, **failure(error))
            else:
                with_retries(update, workspace, job, state=DONE, done=row["total"], result=result)


def call(workspace: Workspace, step: str, job: int, arguments: dict[str, Any]) -> Any:
    """Call the step's function. A lone cascade that crashes it gets three tries."""
    module, _, name = STEPS[step].function.partition(":")
    for _ in range(MOST_ATTEMPTS if len(arguments.get("news_ids", ())) == 1 else 1):
        try:
            function = getattr(import_module(f"rumorscope.services.{module}"), name)
            return with_retries(function, workspace, job, **arguments)
        except RumorscopeError, KeyboardInterrupt, SystemExit:
            raise
        except OSError as error:  # no cascade is to blame
            raise Unavailable(str(error)) from error
        except BaseException as error:  # a panic in Polars is no `Exception`
            log.info("The %s step of job %s failed", step, job, exc_info=True)
            reason = f"{type(error).__name__}: {error}".partition("\n")[0]
    raise Crash(reason)
