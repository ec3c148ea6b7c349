"""Runs programs, and finds and stops a server's process."""

import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from rumorscope.errors import Unavailable

STOP_SECONDS = 120  # seconds for a server to write out its data before it is killed


def run(*command: str | Path, stdin: str = "", **options: Any) -> str:
    """Run a program to its end, and return all that it printed."""
    result = subprocess.run(
        command, input=stdin, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace", **options
    )
    if result.returncode:
        raise Unavailable(f"{Path(command[0]).name} exited with {result.returncode}:\n{tail(result.stdout)}")
    return result.stdout


def tail(output: str) -> str:
    """Return the last lines of a program's output, without Java's stack frames."""
    lines = [line for line in output.splitlines() if line.strip() and not line.startswith("\t")]
    return "\n".join(lines[-12:])


def start_time(process: psutil.Process) -> str:
    """Return the process's start time, which tells it from any later one that is given its pid."""
    if not psutil.LINUX:
        return str(process.create_time())
    # Linux counts from boot, so its wall-clock start times move whenever the clock is set.
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return f"{process.create_time() - psutil.boot_time():.2f} s after boot {boot}"


def find(pid: int, born: str) -> psutil.Process | None:
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        if start_time(process) == born and alive(process):
            return process
    return None


def alive(process: psutil.Process) -> bool:
    try:
        # A killed process shows as a zombie while its other threads still hold its port and its locks.
        if process.is_running() and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1):
            return True
        process.wait(0)  # reaps it, if it is our child
    except psutil.NoSuchProcess, psutil.TimeoutExpired:
        pass
    return False


def stop(process: psutil.Process, signal: int) -> None:
    deadline = time.monotonic() + STOP_SECONDS
    with suppress(psutil.NoSuchProcess):
        process.send_signal(signal)
        while alive(process):
            if time.monotonic() > deadline:
                process.kill()
            time.sleep(0.02)
