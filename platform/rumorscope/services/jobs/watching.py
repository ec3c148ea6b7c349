"""Keeps the watches running beside a server or a scheduler, in processes that end with it."""

import logging
import os
import subprocess
import sys
from threading import Event, Thread

import sqlalchemy as sa

from rumorscope.services.ingest import watches
from rumorscope.services.workspace import Workspace
from rumorscope.store.sql import tables

LIVE = [sys.executable, "-P", "-m", "rumorscope.services.pipeline.live"]
POLL_SECONDS, STOP_SECONDS = 1.0, 5.0


class Keeper:
    """Runs the watches' process while one is active or posts are due to go, unless another does."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self._closed = workspace, Event()
        self._thread = Thread(target=self._keep, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _keep(self) -> None:
        process: subprocess.Popen[bytes] | None = None
        while not self._closed.is_set():
            try:
                is_needed = self._is_needed()
                if process and (not is_needed or process.poll() is not None):
                    stop(process)
                    process = None
                elif is_needed and not process and not watches.are_running(self.workspace):
                    process = subprocess.Popen(LIVE, stdin=subprocess.PIPE)
            except Exception as error:
                logging.warning("Could not look for watches: %s", error)
                self._closed.wait(5)
            self._closed.wait(POLL_SECONDS)
        if process:
            stop(process)

    def _is_needed(self) -> bool:
        work = (
            tables.watches.c.paused == sa.false(),
            tables.expiries.c.expires_at < tables.now(),
            tables.notices.c.id > 0,
        )
        return bool(self.workspace.sql.values(sa.select(sa.or_(*map(sa.exists().where, work))))[0])


def stop(process: subprocess.Popen[bytes]) -> None:
    """Close the process's input, which asks it to end, and kill it if it does not.

    Nothing is lost either way.
    """
    try:
        process.communicate(timeout=STOP_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def end_of_input() -> Event:
    """Return an event that is set once the parent process has called `stop`, or has died."""

    def wait() -> None:
        os.read(sys.stdin.fileno(), 1)
        ended.set()

    ended = Event()
    Thread(target=wait, daemon=True).start()
    return ended
