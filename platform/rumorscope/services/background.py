"""The steps that run in a helper process, and that process."""

import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from threading import Event, Thread
from typing import Any

import sqlalchemy as sa

from rumorscope.errors import InputError, Unavailable
from rumorscope.garbage import collect_rarely
from rumorscope.readers import ReadOptions
from rumorscope.services import Workspace, open_workspace
from rumorscope.services.admin import erasure
from rumorscope.services.ingest import uploads
from rumorscope.services.ingest.fetching import fetch_thread
from rumorscope.services.ingest.loading import load
from rumorscope.services.jobs import queue, runs
from rumorscope.services.pipeline import coordination, graph_sync, ranking, schedule, scoring
from rumorscope.services.workspace.retries import with_retries
from rumorscope.settings import Settings
from rumorscope.store.sql import Row, tables

REPORT_SECONDS = 0.5
NICENESS = 7  # of the graph's writer beside the watches, whose ranking comes first


def load_upload(
    workspace: Workspace, job: int, dataset: str | None, upload: str, train: bool = False, **how: Any
) -> Row:
    """Load and score an upload. Its report is recorded first, and stands whatever becomes of the scoring."""
    (report,) = workspace.sql.values(sa.select(tables.jobs.c.result).filter_by(id=job))
    if not report:  # or an earlier attempt got this far
        files, options = uploads.files_of(workspace, upload), ReadOptions(**how.get("options") or {})
        try:
            loaded = asdict(load(workspace, files, options, dataset, how["platform"]))
        except InputError as error:
            raise InputError(uploads.without_paths(workspace, str(error))) from None
        report, dataset = uploads.without_paths(workspace, loaded), next(iter(loaded["datasets"]), dataset)
        with_retries(queue.update, workspace, job, result=report, dataset=dataset)
    uploads.discard(workspace, upload)
    if train:
        from rumorscope.services.pipeline.analyze import analyse  # training is slow to import

        analyse(workspace, report["datasets"])
    for name in () if train else report["datasets"]:
        scoring.score(workspace, name)
    runs.submit_once(workspace, "refresh")
    return report


def fetch_and_score(workspace: Workspace, job: int, dataset: str | None, address: str) -> Row:
    fetched = fetch_thread(workspace, address, dataset)
    with_retries(queue.update, workspace, job, result=asdict(fetched), dataset=fetched.dataset)
    scoring.score(workspace, fetched.dataset)
    runs.submit_once(workspace, "refresh")
    return asdict(fetched)


def write_graph(workspace: Workspace, job: int) -> None:
    graph_sync.mirror(workspace)


def refresh(workspace: Workspace, job: int) -> None:
    try:
        ranking.rerank(workspace)
    finally:
        graph_sync.mirror(workspace)


def run_schedule(workspace: Workspace, job: int, dataset: None) -> None:
    if problems := schedule.tick(workspace).problems:
        raise Unavailable(uploads.without_paths(workspace, "\n".join(problems)))


def run_upkeep(workspace: Workspace, job: int) -> None:
    schedule.upkeep(workspace, run := schedule.Run())
    if run.problems:
        raise Unavailable("\n".join(run.problems))


def search_coordination(workspace: Workspace, job: int, dataset: str, window: float) -> None:
    coordination.search(workspace, dataset, window)
    ranking.rank(workspace, dataset)
    runs.submit_once(workspace, "refresh")


def train_and_score(workspace: Workspace, job: int, dataset: str, detector: str) -> None:
    from rumorscope.services.models.training import train

    train(workspace, dataset, detector, out_of_fold=True)
    scoring.score(workspace, dataset)
    runs.submit_once(workspace, "refresh")


def remove_dataset(workspace: Workspace, job: int, dataset: None, name: str) -> None:
    """The run has no `dataset` of its own, or it would be erased with it."""
    erasure.forget_dataset(workspace, name)


def compare_detectors(workspace: Workspace, job: int, dataset: str, detectors: list[str]) -> Row:
    from rumorscope.services.models.experiments import Design, run_experiments

    return run_experiments(workspace, dataset, detectors, ["early"], {}, Design())


@contextmanager
def _progress(
    workspace: Workspace, job: int, step: str, total: int | None
) -> Iterator[Callable[[int], None]]:
    """Record progress from another thread, since the job may hold SQLite's only write lock."""
    progress: Row = {"step": step, "done": 0, "total": total}

    def report() -> None:
        while not ended.wait(REPORT_SECONDS):
            with_retries(queue.update, workspace, job, progress=progress)

    ended = Event()
    Thread(target=report, daemon=True).start()
    try:
        yield lambda steps: progress.update(done=progress["done"] + steps)
    finally:
        ended.set()


def main(step: str) -> None:
    """Work off the step's jobs for each line of input."""
    collect_rarely()
    if step == "mirror" and hasattr(os, "nice"):
        os.nice(NICENESS)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # its runner stops it
    logging.basicConfig(format="%(asctime)s %(levelname)s [%(process)d] %(message)s")
    logging.getLogger("rumorscope").setLevel(logging.INFO)
    with open_workspace() as workspace:
        own_settings = workspace.settings.model_dump()
        for _ in sys.stdin:
            while job := with_retries(runs.due_jobs, workspace).get(step):
                workspace.settings = Settings(**own_settings | (job["settings"] or {}))
                workspace.progress = partial(_progress, workspace, job["id"])
                queue.execute(workspace, job["id"])
                with_retries(uploads.sweep, workspace)


if __name__ == "__main__":
    main(sys.argv[1])
