"""The scheduler's ticks, in a plain loop or from Celery beat."""

import logging
import time

from rumorscope.services import Workspace
from rumorscope.services.pipeline.schedule import tick

log = logging.getLogger(__name__)


def tick_and_log(workspace: Workspace) -> None:
    """Run one tick and log its outcome. A failure is only logged, so that the next tick tries again."""
    try:
        run = tick(workspace)
    except Exception:
        log.exception("The run failed")
        return
    if run.loaded or run.scored or run.alerts:
        log.info("Loaded %s, scored %d cascades, raised %d alerts", run.loaded, run.scored, run.alerts)
    for problem in run.problems:
        log.warning("%r", problem)  # escaped, as it may quote a file's content


def loop(workspace: Workspace) -> None:
    while True:
        started = time.monotonic()
        tick_and_log(workspace)
        time.sleep(max(0, started + workspace.settings.schedule_seconds - time.monotonic()))
