"""The process that `runs.py` starts: it does the waiting runs of one kind, and ends.

The one for loads stays for a while with its models in memory, and is woken through its standard input.
"""

import logging
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from threading import Event, Thread
from typing import Any

from rumorscope.errors import RumorscopeError
from rumorscope.readers import ReadOptions
from rumorscope.services import open_workspace
from rumorscope.services.claims import linking
from rumorscope.services.ingest import uploads
from rumorscope.services.ingest.loading import load
from rumorscope.services.investigate import coordination
from rumorscope.services.jobs import runs
from rumorscope.services.models.experiments import Design, run_experiments
from rumorscope.services.pipeline import scoring
from rumorscope.services.pipeline.analyze import analyse
from rumorscope.services.pipeline.graph_sync import mirror
from rumorscope.services.pipeline.schedule import run_once
from rumorscope.services.workspace import Workspace, no_progress
from rumorscope.store.sql import Row, tables

REPORT_SECONDS, IDLE_SECONDS = 0.5, 300

Record = Callable[..., None]  # sets columns of the run's row


def work_off(workspace: Workspace, kind: str) -> None:
    with runs.lane_lock(workspace, kind):
        left = tables.runs.update().filter_by(kind=kind, state=runs.RUNNING)
        workspace.sql.execute(left.values(state=runs.INTERRUPTED))
        while queue := runs.waiting(workspace, kind):
            _do(workspace, queue[0])
        workspace.progress = no_progress
        if kind == runs.LOAD:
            mirror(workspace)


def _do(workspace: Workspace, run: Row) -> None:
    def record(**values: Any) -> None:
        shown = uploads.without_paths(workspace, values)
        workspace.sql.execute(tables.runs.update().filter_by(id=run["id"]).values(shown))

    workspace.progress = partial(_progress, record)
    record(state=runs.RUNNING)
    try:
        WORK[run["kind"]](workspace, record, run["dataset"], **run["arguments"])
    except Exception as error:
        if not isinstance(error, RumorscopeError):
            logging.exception("Run %s failed", run["id"])
        record(state=runs.FAILED, error=str(error) or type(error).__name__)
    else:
        record(state=runs.DONE)


@contextmanager
def _progress(record: Record, step: str, total: int | None) -> Iterator[Callable[[int], None]]:
    done, reported = 0, time.monotonic()

    def advance(steps: int) -> None:
        nonlocal done, reported
        done += steps
        if time.monotonic() - reported > REPORT_SECONDS:
            record(progress={"step": step, "done": done, "total": total})
            reported = time.monotonic()

    record(progress={"step": step, "done": 0, "total": total})
    yield advance


def _load(
    workspace: Workspace,
    record: Record,
    dataset: str | None,
    upload: str,
    platform: str | None,
    options: dict[str, Any] | None = None,
    train: bool = False,
) -> None:
    """The report is recorded at once: the posts are stored, whatever becomes of their scoring."""
    try:
        report = load(
            workspace, [uploads.path_of(workspace, upload)], ReadOptions(**options or {}), dataset, platform
        )
    finally:
        uploads.discard(workspace, upload)
    record(result=asdict(report), dataset=next(iter(report.datasets), dataset))
    if train:
        analyse(workspace, report.datasets)
    else:
        for name in report.datasets:
            scoring.score(workspace, name)
        linking.link_claims(workspace)
    mirror(workspace)


def _schedule(workspace: Workspace, record: Record, dataset: None) -> None:
    if problems := run_once(workspace).problems:
        raise RumorscopeError("\n".join(problems))


def _coordination(workspace: Workspace, record: Record, dataset: str, window: float) -> None:
    coordination.search(workspace, dataset, window)


def _experiment(workspace: Workspace, record: Record, dataset: str, detectors: list[str]) -> None:
    record(result=run_experiments(workspace, dataset, detectors, ["early"], {}, Design()))


WORK: dict[str, Callable[..., None]] = {
    runs.LOAD: _load,
    runs.SCHEDULE: _schedule,
    runs.COORDINATION: _coordination,
    runs.EXPERIMENT: _experiment,
}


def _listen(woken: Event) -> None:
    while os.read(sys.stdin.fileno(), 4096):
        woken.set()
    woken.set()  # the server has gone


def main(kind: str) -> None:
    (listener := Thread(target=_listen, args=[woken := Event()], daemon=True)).start()
    while True:
        woken.clear()
        with open_workspace() as workspace:  # anew each time, since a rebuild may have come between
            work_off(workspace, kind)
        if kind != runs.LOAD or not listener.is_alive() or not woken.wait(IDLE_SECONDS):
            return


if __name__ == "__main__":
    main(sys.argv[1])
