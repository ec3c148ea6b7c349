"""The three servers of one home, started and stopped together."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from rumorscope.errors import InputError, Unavailable
from rumorscope_workers.stack.files import write_private
from rumorscope_workers.stack.recipes import Neo4j, Postgres, Valkey
from rumorscope_workers.stack.server import Server


class Stack:
    def __init__(self, home: Path) -> None:
        self.home = Path(home).resolve()
        self.folder = self.home / "stack"
        self.env_file = self.home / "stack.env"
        servers = Neo4j(self.folder), Postgres(self.folder), Valkey(self.folder)
        self._servers = {server.name: server for server in servers}

    def up(self) -> None:
        """Start whatever is not running. On failure, stop what this call started."""
        with self._locked():
            stopped = [server for server in self._servers.values() if not server.process()]
            try:
                _in_parallel(Server.start, self._servers.values())
            except BaseException:
                _in_parallel(Server.stop, stopped)
                raise
            write_private(self.env_file, "".join(f"{key}={url}\n" for key, url in self.urls().items()))

    def down(self) -> None:
        """Stop the servers, and keep their data."""
        if self.folder.exists() or self.env_file.exists():
            with self._locked():
                _in_parallel(Server.stop, self._servers.values())
                self.env_file.unlink(missing_ok=True)

    def restart(self, name: str) -> None:
        """Stop one server if it is running, and start it on the same port."""
        if name not in self._servers:
            raise InputError(f"The stack has no server {name!r}. Choose from {', '.join(self._servers)}.")
        with self._locked():
            self._servers[name].stop()
            self._servers[name].start(keep_port=True)

    def status(self) -> dict[str, dict[str, Any]]:
        """Return each server's `running`, `pid`, `port` and `log`."""
        return {name: _describe(server) for name, server in self._servers.items()}

    def urls(self) -> dict[str, str]:
        """Return the settings that lead to these servers, passwords included."""
        if not all(server.port for server in self._servers.values()):
            raise Unavailable(f"{self.home} has no stack yet. Run `rumorscope stack up`.")
        return {server.variable: server.url for server in self._servers.values()}

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            for folder in self.home, self.folder:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self.folder / "lock"):
                yield
        except OSError as error:
            raise Unavailable(f"Could not use {self.folder}: {error}") from error


def _describe(server: Server) -> dict[str, Any]:
    process = server.process()
    pid = process.pid if process else None
    return {"running": process is not None, "pid": pid, "port": server.port, "log": str(server.log_file)}


def _in_parallel(action: Callable[[Server], None], servers: Iterable[Server]) -> None:
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(action, servers))
