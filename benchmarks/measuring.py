"""Running the CLI as a user would, and timing it. Memory is read as Linux gives it."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rumorscope.services import Workspace, open_workspace
from rumorscope.settings import Settings

RUMORSCOPE = [sys.executable, "-m", "rumorscope.cli"]
FOLDERS = {
    "ced": "ced/CED_Dataset",
    "pheme": "pheme5/pheme-rnr-dataset",
    "twitter15": "twitter15_16/rumor_detection_acl2017/twitter15",
    "twitter16": "twitter15_16/rumor_detection_acl2017/twitter16",
}
STARTERS = {"ced": "starter-zh", "pheme": "starter-en"}


@dataclass
class Measured:
    result: Any
    seconds: float
    gigabytes: float
    answered: float  # seconds until it printed its result, which is before it writes the graph
    answered_gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB"


def data_folder(dataset: str) -> Path:
    return Path(os.environ["RUMORSCOPE_DATA"]) / FOLDERS[dataset]


def environment(home: Path) -> dict[str, str]:
    """Only this home: never the stores that the caller has configured."""
    others = {name: value for name, value in os.environ.items() if not name.startswith("RUMORSCOPE_")}
    return others | {"RUMORSCOPE_HOME": str(home)}


def run(home: Path, *arguments: object) -> Measured:
    started = time.perf_counter()
    command = [*RUMORSCOPE, *map(str, arguments), "--json"]
    with (
        subprocess.Popen(command, env=environment(home), stdout=subprocess.PIPE) as process,
        ThreadPoolExecutor() as pool,
    ):
        assert process.stdout
        peak = pool.submit(_peak, process.pid)
        printed = process.stdout.read(1)
        answered = time.perf_counter() - started, _peak_so_far(process.pid)
        printed += process.stdout.read()
    if process.returncode:
        sys.exit(f"Failed: {' '.join(command)}")
    return Measured(json.loads(printed), time.perf_counter() - started, peak.result(), *answered)


def _peak(pid: int) -> float:
    """Watched from outside, since a child's `getrusage` starts from the memory of its parent."""
    peak = 0.0
    while gigabytes := _peak_so_far(pid):
        peak = gigabytes
        time.sleep(0.05)
    return peak


def _peak_so_far(pid: int) -> float:
    """Zero once it has ended."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 / 1e9 if found else 0


def embedded_workspace(home: Path | str) -> Workspace:
    return open_workspace(Settings(home=Path(home), graph_url=None, database_url=None, broker_url=None))


def timed(action: Callable[[], Any]) -> tuple[Any, float, float]:
    """Its result, its wall seconds, and its CPU seconds with those of the processes that it waited for."""
    started, spent = time.perf_counter(), sum(os.times()[:4])
    result = action()
    return result, time.perf_counter() - started, sum(os.times()[:4]) - spent
