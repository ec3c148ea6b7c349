"""The Celery app and its two thin tasks."""

import logging
from functools import cache

from celery.signals import setup_logging

from rumorscope.garbage import collect_rarely
from rumorscope.services import Workspace, open_workspace
from rumorscope.services.jobs.broker import RUN_TASK, celery_app
from rumorscope.services.jobs.queue import execute
from rumorscope.services.workspace.retries import with_retries
from rumorscope.settings import current_settings
from rumorscope_workers.logs import start_logging

TICK_TASK = "rumorscope.tick"

log = logging.getLogger(__name__)
settings = current_settings()
app = celery_app(settings.broker_url.get_secret_value() if settings.broker_url else "memory://")
setup_logging.connect(start_logging)
collect_rarely()


@cache
def workspace() -> Workspace:
    """Open the workspace once. The first task does so, as a pool process has little time to start."""
    return with_retries(open_workspace, settings)


@app.task(name=RUN_TASK)
def run(workspace_id: str, job: int) -> None:
    if workspace_id == workspace().id:
        execute(workspace(), job)
    else:
        log.error("Ignored a job of another workspace. Give each workspace its own broker database.")


@app.task(name=TICK_TASK)
def tick() -> None:
    from rumorscope_workers.ticks import tick_and_log

    tick_and_log(workspace())
