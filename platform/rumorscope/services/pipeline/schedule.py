"""The schedule. A tick loads the inbox, re-scores what changed and raises alerts; upkeep is the slow rest."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import sqlalchemy as sa
from filelock import Timeout
from polars.exceptions import PanicException

from rumorscope.errors import InputError, RumorscopeError
from rumorscope.services import recover
from rumorscope.services.ingest import inbox, uploads
from rumorscope.services.jobs import queue, runs
from rumorscope.services.models import registry
from rumorscope.services.pipeline import alerts, features, scoring
from rumorscope.services.pipeline.graph_sync import mirror
from rumorscope.services.pipeline.removal.expiry import expire
from rumorscope.services.pipeline.removal.notices import apply_notices
from rumorscope.services.workspace import Workspace
from rumorscope.store.sql import Row
from rumorscope.store.sql.tables import FAILED, jobs, now

log = logging.getLogger(__name__)

NETWORK_PAUSE = timedelta(hours=1)
INBOX = "inbox"  # the step of the failed job that records a refused file
LINKED_AT, UPKEEP_AT = "accounts linked at", "upkeep queued at"


@dataclass
class Run:
    loaded: list[str] = field(default_factory=list)
    trained: list[str] = field(default_factory=list)
    scored: int = 0
    alerts: int = 0
    problems: list[str] = field(default_factory=list)
    skipped: bool = False  # another run was under way

    @contextmanager
    def part(self) -> Iterator[None]:
        """Note the block's error as a problem, so that the parts after it still run."""
        try:
            yield
        except (Exception, PanicException) as error:
            if not isinstance(error, RumorscopeError | OSError):
                log.exception("A part of the run failed")
            if (problem := inbox.describe(error)) not in self.problems:
                self.problems.append(problem)


def tick(workspace: Workspace) -> Run:
    """Keep up with what changed, and leave upkeep to a helper process."""
    run = _keep_up(workspace)
    with run.part():
        hours = workspace.settings.retrain_hours
        pause = min(NETWORK_PAUSE, timedelta(hours=hours) / 10) if hours else NETWORK_PAUSE
        if _is_due(workspace, UPKEEP_AT, pause):
            runs.submit_once(workspace, "upkeep")
            workspace.set_fact(UPKEEP_AT, now().isoformat())
    return run


def run_once(workspace: Workspace) -> Run:
    """A tick and then upkeep in this process, for cron. The next run may begin while this one retrains."""
    run = _keep_up(workspace)
    if not run.skipped and upkeep(workspace, run):
        with run.part():
            _score(workspace, run)
            mirror(workspace)
    return run


def upkeep(workspace: Workspace, run: Run) -> bool:
    """Renew the networks and retrain the models that are due. Returns whether it changed anything."""
    is_linked = False
    with run.part(), suppress(Timeout), workspace.lock("upkeep").acquire(blocking=False):
        with run.part():
            # Only now and then: it reads every engagement, however little has changed.
            if _is_due(workspace, LINKED_AT, NETWORK_PAUSE):
                features.enrich(workspace)
                is_linked = bool(workspace.set_fact(LINKED_AT, now().isoformat()))
        for dataset in _due_for_retraining(workspace):
            from rumorscope.services.models.training import retrain  # it costs an import of PyTorch

            with run.part():
                if model := retrain(workspace, dataset):
                    log.info("Trained %s", model["name"])
                    run.trained.append(model["name"])
    return is_linked or bool(run.trained)


def _keep_up(workspace: Workspace) -> Run:
    run = Run()
    with suppress(Timeout), workspace.lock("schedule").acquire(blocking=False):
        with run.part():
            recover(workspace)
            _load_inbox(workspace, run)
        catch_up(workspace, run)
        with run.part():
            mirror(workspace)
        return run
    return Run(skipped=True)


def catch_up(workspace: Workspace, run: Run) -> None:
    """Remove what was deleted or has expired, score what changed, and raise and send the alerts."""
    with run.part():
        apply_notices(workspace)
        expire(workspace)
    with run.part():
        _score(workspace, run)
    with run.part():
        run.alerts += alerts.raise_alerts(workspace)
    with run.part():
        alerts.deliver_alerts(workspace)


def _load_inbox(workspace: Workspace, run: Run) -> None:
    for path in inbox.pending_files(workspace):
        name = str(path.relative_to(inbox.inbox_of(workspace)))
        with run.part():
            try:
                if inbox.load_dropped(workspace, path):
                    run.loaded.append(name)
            except inbox.Refused as error:
                # In SQL, since the dashboard may be on another host.
                failure = queue.failure(InputError(uploads.without_paths(workspace, str(error))))
                with workspace.sql.transaction() as connection:
                    queue.add(connection, INBOX, arguments={"file": name}, **failure)
                raise


def refused_files(workspace: Workspace, limit: int) -> list[Row]:
    """The newest files that the inbox refused, each with its `error`."""
    file = jobs.c.arguments["file"].as_string().label("file")
    refusals = sa.select(file, *jobs.c["error", "created_at"]).where(
        jobs.c.state == FAILED, jobs.c.step == INBOX
    )
    return workspace.sql.rows(refusals.order_by(jobs.c.id.desc()).limit(limit))


def _score(workspace: Workspace, run: Run) -> None:
    """Score everything at once or, if that fails, each data set that can be scored."""
    with run.part():
        run.scored += scoring.score(workspace)["scored"]
        return
    for dataset in workspace.datasets():
        with run.part():
            run.scored += scoring.score(workspace, dataset["name"])["scored"]


def _is_due(workspace: Workspace, fact: str, pause: timedelta) -> bool:
    last = workspace.fact(fact)
    return now() - datetime.fromisoformat(last) > pause if last else bool(workspace.datasets())


def _due_for_retraining(workspace: Workspace) -> list[str]:
    if not (hours := workspace.settings.retrain_hours):
        return []
    newest = {model["dataset"]: model["created_at"] for model in registry.list_models(workspace)}
    names = (row["name"] for row in workspace.datasets())
    return [name for name in names if name in newest and now() - newest[name] > timedelta(hours=hours)]
