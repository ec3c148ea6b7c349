"""Runs one reading query in a process of its own, which is killed at its limit of time or memory.

Neither engine can be trusted to stop by itself, and a crash of Ladybug must not take a server down.
"""

import pickle
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import psutil

from rumorscope.errors import InputError, Unavailable

WATCH_SECONDS = 0.02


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


def answer(source: dict[str, Any], statement: str, parameters: dict[str, Any], limits: Limits) -> Answer:
    """`source` names an engine of `answering.py`, and says how to reach the graph."""
    request = source | vars(limits) | {"statement": statement, "parameters": parameters}
    command = [sys.executable, "-P", "-m", "rumorscope.store.graph.query.process"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as process:
        try:
            pickle.dump(request, process.stdin)  # type: ignore[arg-type]
            reply = _watched(process, limits)
        finally:
            process.kill()
    if process.returncode:
        raise Unavailable(f"The graph engine stopped on this query, with status {process.returncode}")
    if isinstance(result := pickle.loads(reply), Exception):
        raise result
    columns, rows = result
    named = [dict(zip(columns, row, strict=True)) for row in rows[: limits.rows]]
    return Answer(columns, named, len(rows) > limits.rows)


def _watched(process: "subprocess.Popen[bytes]", limits: Limits) -> bytes:
    deadline = time.monotonic() + limits.seconds
    while time.monotonic() < deadline:
        with suppress(subprocess.TimeoutExpired):
            return process.communicate(timeout=WATCH_SECONDS)[0]
        with suppress(psutil.NoSuchProcess):
            if psutil.Process(process.pid).memory_info().rss > limits.megabytes * 2**20:
                raise InputError(
                    f"The query was stopped at its memory limit of {limits.megabytes:,} MB. "
                    "Narrow it, or raise RUMORSCOPE_QUERY_MEGABYTES."
                )
    raise InputError(
        f"The query was stopped at its time limit of {limits.seconds:g} s. Narrow it, or raise --timeout."
    )
