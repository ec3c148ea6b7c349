"""The graph interface. Engines differ in their schema and bulk writes; every read is shared Cypher."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

from filelock import Timeout

from rumorscope.errors import Unavailable
from rumorscope.store import bundled
from rumorscope.store.graph.query.bounded import Answer, Answerers, Limits

if TYPE_CHECKING:
    import polars as pl

GRAPH_FORMAT = 4
FOR_EVER = -1.0

Write = tuple[str, "pl.DataFrame"]  # a statement in `cypher/load/ENGINE/`, and its rows


class Busy(Unavailable):
    """Another process has what is needed, and will soon be done with it."""


@cache
def cypher(name: str) -> list[str]:
    """The statements in `cypher/NAME.cypher`. Each ends with a semicolon at the end of a line."""
    text = (bundled("cypher") / f"{name}.cypher").read_text(encoding="utf-8")
    return [statement.strip() for statement in text.split(";\n") if statement.strip()]


def stamp(workspace: str, build: str | None, whole: bool = True) -> Write:
    """The one Workspace node, which says whose graph this is, and whether a write is under way."""
    import polars as pl

    return "set_workspace", pl.DataFrame(
        [{"key": workspace, "build": build, "format": GRAPH_FORMAT, "whole": whole}]
    )


class Session(ABC):
    def read(self, name: str, **parameters: Any) -> pl.DataFrame:
        """The rows of the statement in `cypher/NAME.cypher`."""
        (statement,) = cypher(name)
        return self.run(statement, parameters)

    def stamps(self) -> list[dict[str, Any]]:
        """The Workspace nodes."""
        return self.rows(cypher("read/workspace")[0], {})

    @abstractmethod
    def rows(self, statement: str, parameters: dict[str, Any]) -> list[dict[str, Any]]:
        """A few rows, whose values have the same plain form on both engines."""

    @abstractmethod
    def run(self, statement: str, parameters: dict[str, Any]) -> pl.DataFrame: ...

    @abstractmethod
    def write(self, name: str, rows: pl.DataFrame) -> None:
        """Runs `cypher/load/ENGINE/NAME.cypher` over the rows."""


class Graph(ABC):
    """Sessions are under a reader-writer lock across processes, so nobody reads half a cascade."""

    name: str
    dialect: str
    patience = FOR_EVER  # seconds that a reader waits for a writer

    def __init__(self) -> None:
        self._answerers = Answerers()

    @contextmanager
    def reading(self) -> Iterator[Session]:
        with self._whole(), self._session(writing=False) as session:
            yield session

    def ask(self, statement: str, parameters: dict[str, Any], limits: Limits) -> Answer:
        """Run a user's query, which the guard has passed."""
        with self._whole():
            return self._answerers.answer(self._source(), statement, parameters, limits)

    @contextmanager
    def _whole(self) -> Iterator[None]:
        with ExitStack() as held:
            try:
                held.enter_context(self._locked(writing=False))
            except Timeout:
                raise Busy("Another process is writing to the graph.") from None
            if not self._is_whole():
                raise Busy("The graph is being brought up to date.")
            yield

    @abstractmethod
    def _locked(self, writing: bool) -> AbstractContextManager[Any]:
        """A reader waits for `patience`, and then raises `Timeout`."""

    @abstractmethod
    def _is_whole(self) -> bool:
        """Whether the last write was finished."""

    @abstractmethod
    def build(self, workspace: str) -> str | None:
        """Return the build of that workspace's graph which this is, if it can take further changes."""

    @abstractmethod
    def check_replaceable(self, workspace: str) -> None:
        """Refuses if `replace` would destroy what is not this workspace's, or is in a newer format."""

    @abstractmethod
    def _session(self, writing: bool) -> AbstractContextManager[Session]: ...

    @abstractmethod
    def _source(self) -> dict[str, Any]:
        """How another process reaches this graph."""

    @abstractmethod
    def apply(self, workspace: str, build: str, writes: Iterable[Write]) -> None:
        """In order, and with readers kept out until the last is done."""

    @abstractmethod
    def replace(self, workspace: str, build: str, writes: Iterable[Write]) -> None:
        """Make the graph anew from writes that only add."""

    def close(self) -> None:
        self._answerers.close()
