"""Runs each reading query in another process, which is killed at the query's limit of time or memory.

Neither engine can be trusted to stop by itself, and a crash of Ladybug must not take a server down.
"""

import pickle
import subprocess
import sys
import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any, cast

import psutil

from rumorscope.errors import InputError, Unavailable

WATCH_SECONDS = 0.02
IDLE_MEGABYTES = 200

Process = subprocess.Popen[bytes]


@dataclass(frozen=True)
class Limits:
    rows: int
    seconds: float
    megabytes: int


@dataclass(frozen=True)
class Answer:
    columns: list[str]
    rows: list[dict[str, Any]]
    truncated: bool  # there were more rows than the limit


class Answerers:
    """The processes of one graph. One that gave a whole answer in little memory waits for the next query."""

    def __init__(self) -> None:
        self._idle: deque[Process] = deque()

    def answer(
        self, source: dict[str, Any], statement: str, parameters: dict[str, Any], limits: Limits
    ) -> Answer:
        """`source` names an engine of `process.py`, and says how to reach the graph."""
        request = source | vars(limits) | {"statement": statement, "parameters": parameters}
        process, is_kept = self._idle_or_new(), False
        with ThreadPoolExecutor(1) as thread:
            try:
                result = _watched(process, thread.submit(_exchange, process, request), limits)
                if isinstance(result, Exception):
                    raise result
                columns, rows = result
                is_kept = len(rows) <= limits.rows and _megabytes(process) < IDLE_MEGABYTES
            finally:
                if is_kept:
                    self._idle.append(process)
                else:
                    _end(process)
        named = [dict(zip(columns, row, strict=True)) for row in rows[: limits.rows]]
        return Answer(columns, named, len(rows) > limits.rows)

    def close(self) -> None:
        while self._idle:
            _end(self._idle.pop())

    def _idle_or_new(self) -> Process:
        with suppress(IndexError):
            while (process := self._idle.pop()).poll() is not None:
                _end(process)
            return process
        command = [sys.executable, "-P", "-m", "rumorscope.store.graph.query.process"]
        return subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )


def _exchange(process: Process, request: dict[str, Any]) -> Any:
    requests, replies = cast(tuple[IO[bytes], IO[bytes]], (process.stdin, process.stdout))
    try:
        pickle.dump(request, requests)
        requests.flush()
        return pickle.load(replies)
    except OSError, EOFError, pickle.UnpicklingError:
        return Unavailable(f"The graph engine stopped on this query, with status {process.wait()}")


def _watched(process: Process, reply: Future[Any], limits: Limits) -> Any:
    deadline = time.monotonic() + limits.seconds
    while time.monotonic() < deadline:
        with suppress(TimeoutError):
            return reply.result(WATCH_SECONDS)
        if _megabytes(process) > limits.megabytes:
            raise InputError(
                f"The query was stopped at its memory limit of {limits.megabytes:,} MB. "
                "Narrow it, or raise RUMORSCOPE_QUERY_MEGABYTES."
            )
    raise InputError(
        f"The query was stopped at its time limit of {limits.seconds:g} s. Narrow it, or raise --timeout."
    )


def _megabytes(process: Process) -> float:
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(process.pid).memory_info().rss / 2**20
    return 0


def _end(process: Process) -> None:
    with suppress(BrokenPipeError), process:
        process.kill()
