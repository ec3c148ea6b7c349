"""The graph interface. Engines differ in their schema and bulk writes; every read is shared Cypher."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import ReadWriteLock

from rumorscope.store import bundled

if TYPE_CHECKING:
    import polars as pl

    from rumorscope.corpus import Corpus

GRAPH_FORMAT = 1


@cache
def cypher(name: str) -> list[str]:
    """The statements in `cypher/NAME.cypher`. Each ends with a semicolon at the end of a line."""
    text = (bundled("cypher") / f"{name}.cypher").read_text(encoding="utf-8")
    return [statement.strip() for statement in text.split(";\n") if statement.strip()]


class Session(ABC):
    def read(self, name: str, **parameters: Any) -> "pl.DataFrame":
        """The rows of the statement in `cypher/NAME.cypher`."""
        (statement,) = cypher(name)
        return self.run(statement, parameters)

    @abstractmethod
    def run(self, statement: str, parameters: dict[str, Any]) -> "pl.DataFrame": ...

    @abstractmethod
    def write(self, name: str, rows: "pl.DataFrame") -> None:
        """Runs `cypher/load/ENGINE/NAME.cypher` over the rows."""

    @abstractmethod
    def commit(self) -> None:
        """Makes the writes so far durable, as the end of the session does, and keeps the lock."""


class Graph(ABC):
    """Sessions are under a reader-writer lock across processes, so nobody reads half a cascade."""

    name: str

    def __init__(self, locks: Path) -> None:
        self.lock_file = locks / "graph"

    @contextmanager
    def reading(self) -> Iterator[Session]:
        with self._locked(writing=False), self._session(writing=False) as session:
            yield session

    @contextmanager
    def writing(self) -> Iterator[Session]:
        with self._locked(writing=True), self._session(writing=True) as session:
            yield session

    def make_room(self, corpus: "Corpus") -> None:  # noqa: B027 (a server manages its own memory)
        """Says what the next write will hold."""

    def reset(self, stamp: "pl.DataFrame") -> None:
        """Leaves the schema, and one Workspace node that says whose graph this is."""
        with self._locked(writing=True):
            self._reset()
            with self._session(writing=True) as session:
                session.write("set_workspace", stamp)

    @contextmanager
    def _locked(self, writing: bool) -> Iterator[None]:
        lock = ReadWriteLock(self.lock_file, is_singleton=False)
        try:
            with lock.write_lock() if writing else lock.read_lock():
                yield
        finally:
            lock.close()

    @abstractmethod
    def check_replaceable(self, workspace: str) -> None:
        """Refuses if `reset` would destroy what is not this workspace's, or is in a newer format."""

    @abstractmethod
    def _session(self, writing: bool) -> AbstractContextManager[Session]: ...

    @abstractmethod
    def _reset(self) -> None: ...

    def close(self) -> None:  # noqa: B027 (only a server has connections to close)
        pass
