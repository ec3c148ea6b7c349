"""The life of one server: its password, port, process and data."""

import errno
import json
import logging
import os
import secrets
import signal
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar

import psutil

from rumorscope.errors import Unavailable
from rumorscope_workers.stack import processes
from rumorscope_workers.stack.files import building, write_private

log = logging.getLogger(__name__)

HOST = "127.0.0.1"
PORTS = range(20_000, 32_768)  # below those that the system hands to outgoing connections
START_SECONDS = 600  # Neo4j replays its transaction log after a crash
START_ATTEMPTS = 3


class Server(ABC):
    name: ClassVar[str]
    variable: ClassVar[str]
    url_pattern: ClassVar[str]
    stop_signal: ClassVar[int] = signal.SIGTERM

    def __init__(self, stack_folder: Path) -> None:
        self.folder = stack_folder / self.name
        self.store = self.folder / "store"
        self.log_file = self.folder / "server.log"
        self._password_file = self.folder / "password"
        self._record_file = self.folder / "process.json"

    @abstractmethod
    def initialize(self, store: Path) -> None:
        """Fill an empty store, and set the password."""

    @abstractmethod
    def configure(self, port: int) -> list[str | Path]:
        """Write the server's settings, and return the command that runs it from within its store."""

    @abstractmethod
    def ping(self) -> None:
        """Sign in and run a trivial query. Raise if that fails."""

    def process_options(self) -> dict[str, Any]:
        """Return `subprocess` options with a clean environment.

        The caller's variables hold secrets and other servers' settings.
        """
        return {"env": {"PATH": os.defpath, "LC_ALL": "C.UTF-8" if psutil.LINUX else "en_US.UTF-8"}}

    @property
    def password(self) -> str:
        return self._password_file.read_text().strip()

    @property
    def port(self) -> int | None:
        return self._record().get("port")

    @property
    def url(self) -> str:
        return self.url_pattern.format(password=self.password, address=f"{HOST}:{self.port}")

    def process(self) -> psutil.Process | None:
        record = self._record()
        # A copy of a home carries the record along, but does not own the process.
        if not record or record["folder"] != self.folder.stat().st_ino:
            return None
        return processes.find(record["pid"], record["born"])

    def start(self, *, keep_port: bool = False) -> None:
        """Return once the server answers, whether it was running or not."""
        try:
            self._prepare()
            self._start(keep_port)
        except (ImportError, OSError, Unavailable) as error:
            cause = str(error).replace(self.password, "***") if self._password_file.exists() else error
            raise Unavailable(f"Could not start {self.name}. {cause}") from None

    def stop(self) -> None:
        if process := self.process():
            processes.stop(process, self.stop_signal)
            log.info("Stopped %s", self.name)

    def _record(self) -> dict[str, Any]:
        return json.loads(self._record_file.read_text()) if self._record_file.exists() else {}

    def _prepare(self) -> None:
        self.folder.mkdir(mode=0o700, exist_ok=True)
        if not self._password_file.exists():
            if self.store.exists():
                raise Unavailable(f"It has data, but {self._password_file} is gone. Restore that file.")
            write_private(self._password_file, secrets.token_hex(24))
        if not self.store.exists():
            with building(self.store) as draft:
                self.initialize(draft)

    def _start(self, keep_port: bool) -> None:
        if (process := self.process()) and self._answers(process):
            return
        # Another program may take the port first, and a crashed server's children take a moment to leave.
        for attempt in range(START_ATTEMPTS):
            time.sleep(attempt)
            if self._answers(self._spawn(self.port if keep_port and self.port else free_port(self.port))):
                log.info("Started %s on %s:%s", self.name, HOST, self.port)
                return
        ending = processes.tail(self.log_file.read_text(errors="replace"))
        raise Unavailable(f"It exited, and {self.log_file} ends:\n{ending}")

    def _spawn(self, port: int) -> psutil.Process:
        command = self.configure(port)
        with self.log_file.open("ab") as output:
            process = psutil.Popen(
                command,
                cwd=self.store,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                **self.process_options(),
            )
        record = {
            "pid": process.pid,
            "born": processes.start_time(process),
            "folder": self.folder.stat().st_ino,
        }
        write_private(self._record_file, json.dumps(record | {"port": port}))
        return process

    def _answers(self, process: psutil.Process) -> bool:
        """Wait until the server answers (true) or exits (false)."""
        deadline = time.monotonic() + START_SECONDS
        while processes.alive(process):
            try:
                self.ping()
            except ImportError:
                raise
            except Exception as error:  # each driver has its own ways to say "not yet"
                if time.monotonic() > deadline:
                    raise Unavailable(f"It does not answer ({error}). See {self.log_file}.") from None
                time.sleep(0.1)
            else:
                return True
        return False


def free_port(preferred: int | None) -> int:
    port = preferred or secrets.choice(PORTS)
    while True:
        with socket.socket() as trial:
            trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            try:
                trial.bind((HOST, port))
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise
                port = secrets.choice(PORTS)
            else:
                return port
