"""A Celery worker that tells the CLI when it is listening."""

import logging
import os
import socket
import time
from contextlib import suppress
from threading import Thread
from typing import Any

from rumorscope.errors import Unavailable
from rumorscope.services.jobs.broker import HEARTBEAT_SECONDS, Broker
from rumorscope_workers.app import app

log = logging.getLogger(__name__)


def serve(broker: Broker, queues: list[str], concurrency: int) -> int:
    """Run a worker until it is told to stop, and return its exit code."""
    if concurrency > 1:
        # The pool's processes share the cores, and read these when they import their libraries.
        for variable in ("OMP_NUM_THREADS", "POLARS_MAX_THREADS"):
            os.environ.setdefault(variable, str(max(1, (os.cpu_count() or 1) // concurrency)))
    Thread(target=_announce, args=(broker, queues), daemon=True).start()
    log.info("Listening on %s at %s", " and ".join(queues), broker.name)
    return consume(queues=queues, concurrency=concurrency)


def consume(**options: Any) -> int:
    worker = app.Worker(
        hostname=f"{os.getpid()}@{socket.gethostname()}",
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
        **options,
    )
    worker.start()
    return worker.exitcode or 0


def _announce(broker: Broker, queues: list[str]) -> None:
    while True:
        with suppress(Unavailable):
            for queue in queues:
                broker.announce(queue)
        time.sleep(HEARTBEAT_SECONDS)
