"""The graph interface. Engines differ in their schema and bulk writes; every read is shared Cypher."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import ReadWriteLock, Timeout

from rumorscope.errors import Unavailable
from rumorscope.store import bundled
from rumorscope.store.graph.query.bounded import Answer, Limits, answer

if TYPE_CHECKING:
    import polars as pl

GRAPH_FORMAT = 3
FOR_EVER = -1.0

Write = tuple[str, "pl.DataFrame"]  # a statement in `cypher/load/ENGINE/`, and its rows


class Busy(Unavailable):
    """Another process has what is needed, and will soon be done with it."""


@cache
def cypher(name: str) -> list[str]:
    """The statements in `cypher/NAME.cypher`. Each ends with a semicolon at the end of a line."""
    text = (bundled("cypher") / f"{name}.cypher").read_text(encoding="utf-8")
    return [statement.strip() for statement in text.split(";\n") if statement.strip()]


def stamp(workspace: str, build: str) -> Write:
    """The one Workspace node, which says whose graph this is."""
    import polars as pl

    return "set_workspace", pl.DataFrame([{"key": workspace, "build": build, "format": GRAPH_FORMAT}])


class Session(ABC):
    def read(self, name: str, **parameters: Any) -> "pl.DataFrame":
        """The rows of the statement in `cypher/NAME.cypher`."""
        (statement,) = cypher(name)
        return self.run(statement, parameters)

    def stamps(self) -> list[dict[str, Any]]:
        """The Workspace nodes."""
        return self.read("read/workspace").to_dicts()

    @abstractmethod
    def run(self, statement: str, parameters: dict[str, Any]) -> "pl.DataFrame": ...

    @abstractmethod
    def write(self, name: str, rows: "pl.DataFrame") -> None:
        """Runs `cypher/load/ENGINE/NAME.cypher` over the rows."""


class Graph(ABC):
    """Sessions are under a reader-writer lock across processes, so nobody reads half a cascade."""

    name: str
    dialect: str
    patience = FOR_EVER  # seconds that a reader waits for a writer

    def __init__(self, locks: Path) -> None:
        self.lock_file = locks / "graph"

    @contextmanager
    def reading(self) -> Iterator[Session]:
        with self._locked(writing=False), self._session(writing=False) as session:
            yield session

    def ask(self, statement: str, parameters: dict[str, Any], limits: Limits) -> Answer:
        """A user's query, which the guard has passed."""
        with self._locked(writing=False):
            return answer(self._source(), statement, parameters, limits)

    @contextmanager
    def _locked(self, writing: bool, blocking: bool = True) -> Iterator[None]:
        with closing(ReadWriteLock(self.lock_file, is_singleton=False)) as lock, ExitStack() as held:
            try:
                held.enter_context(
                    lock.write_lock() if writing else lock.read_lock(self.patience if blocking else 0)
                )
            except Timeout:
                raise Busy("Another process is writing to the graph.") from None
            yield

    @abstractmethod
    def check_replaceable(self, workspace: str) -> None:
        """Refuses if `reset` would destroy what is not this workspace's, or is in a newer format."""

    @abstractmethod
    def _session(self, writing: bool) -> AbstractContextManager[Session]: ...

    @abstractmethod
    def _source(self) -> dict[str, Any]:
        """How another process reaches this graph."""

    @abstractmethod
    def apply(self, writes: Iterable[Write]) -> None:
        """In order, and with readers kept out until the last is done."""

    @abstractmethod
    def reset(self, workspace: str, build: str) -> None:
        """Leaves the schema and the stamp."""

    def close(self) -> None:  # noqa: B027 (only a server has connections to close)
        pass
