"""One workspace: its settings and stores. The only place that chooses between embedded and servers."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Self
from uuid import uuid4

import sqlalchemy as sa
from filelock import Timeout

from rumorscope.errors import InputError, Unavailable, check_format
from rumorscope.settings import Settings
from rumorscope.store.files import atomically
from rumorscope.store.graph import GRAPH_FORMAT, Busy, Graph
from rumorscope.store.graph.ladybug import LadybugGraph
from rumorscope.store.sql import HEAD, Database, Row, tables
from rumorscope.store.sql.locks import Lock, Locks

if TYPE_CHECKING:
    from rumorscope.services.jobs.broker import Broker

HOME_FORMAT = 1
FORGETTING = "forgetting"  # the fact that holds an erasure until it is finished

# Called with a description and a total, it gives a function that advances the bar.
Progress = Callable[[str, int | None], AbstractContextManager[Callable[[int], None]]]


@contextmanager
def no_progress(description: str, total: int | None) -> Iterator[Callable[[int], None]]:
    yield lambda steps: None


class Workspace:
    def __init__(self, settings: Settings, progress: Progress = no_progress) -> None:
        self.settings, self.home, self.progress = settings, settings.home, progress
        self.mirror_elsewhere: Callable[[], None] | None = (
            None  # a server has another process write the graph
        )
        self._prepare_home()
        with needs_servers_extra():
            self.sql = Database(settings.sql_url())
        self.locks = Locks(self.sql, self.home / "locks")
        with self.lock("setup"):
            revision = self.sql.revision()
            check_format(f"The database {self.sql.name}", int(revision or 0), int(HEAD))
            if revision != HEAD:
                self.sql.migrate()
            self.id = self.fact("workspace") or self.set_fact("workspace", uuid4().hex)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for name in ("unchecked_graph", "broker"):
            if opened := self.__dict__.get(name):
                opened.close()
        self.locks.close()
        self.sql.engine.dispose()

    def _prepare_home(self) -> None:
        marker = self.home / "format"
        try:
            if marker.exists():
                check_format(f"The workspace {self.home}", int(marker.read_text()), HOME_FORMAT)
            else:
                self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
                with atomically(marker) as partial:
                    partial.write_text(f"{HOME_FORMAT}\n")
            (self.home / "locks").mkdir(exist_ok=True)
        except OSError as error:
            raise InputError(f"RUMORSCOPE_HOME: {self.home} cannot be used: {error.strerror}") from None

    def lock(self, name: str, shared: bool = False) -> Lock:
        """Across processes, and released by the system if its holder dies."""
        return self.locks.named(name, shared)

    @contextmanager
    def turn(self, name: str, holder: str) -> Iterator[None]:
        """The lock, unless its `holder` keeps it for longer than this process waits for the graph."""
        try:
            held = self.lock(name).acquire(timeout=self.unchecked_graph.patience)
        except Timeout:
            raise Busy(f"{holder} is under way.") from None
        with held:
            yield

    def fact(self, name: str) -> str | None:
        return next(iter(self.sql.values(sa.select(tables.facts.c.value).filter_by(name=name))), None)

    def set_fact(self, name: str, value: str) -> str:
        facts = tables.facts
        self.sql.execute(facts.delete().filter_by(name=name), facts.insert().values(name=name, value=value))
        return value

    def has_unfinished_changes(self) -> bool:
        unapplied = self.sql.values(sa.select(tables.loads.c.id).filter_by(applied=False).limit(1))
        is_staging = (self.home / "staging").exists()
        return bool(unapplied or is_staging or self.fact(FORGETTING))

    def is_graph_behind(self) -> bool:
        return bool(self.sql.values(sa.select(tables.graph_changes.c.id).limit(1))) or self.has_torn_graph()

    def has_torn_graph(self) -> bool:
        return not self.settings.graph_url and self._embedded_graph().is_torn()

    def datasets(self, name: str | None = None) -> list[Row]:
        """All of them, or the named one."""
        known = self.sql.rows(tables.datasets.select().order_by("name"))
        found = [row for row in known if name in (None, row["name"])]
        if name is not None and not found:
            others = ", ".join(row["name"] for row in known) or "none yet; `rumorscope load` adds one"
            raise InputError(f"There is no data set {name!r}. The workspace has: {others}")
        return found

    @cached_property
    def unchecked_graph(self) -> Graph:
        if self.settings.graph_url:
            with needs_servers_extra():
                from rumorscope.store.graph.neo4j import Neo4jGraph

            return Neo4jGraph(self.settings.graph_url.get_secret_value(), self.home / "locks")
        return self._embedded_graph()

    def _embedded_graph(self) -> LadybugGraph:
        return LadybugGraph(self.home / "graph" / f"{self.id}.lbug", self.home / "locks")

    @cached_property
    def graph(self) -> Graph:
        """The graph, once it is known to be the one that the SQL tables describe."""
        graph = self.unchecked_graph
        build = self.ensure_graph()
        if self.has_torn_graph():
            return graph  # it refuses every read until it has been made anew
        with graph.reading() as session:
            stamps = session.stamps()
        check_format(
            f"The graph {graph.name}", max((stamp["format"] for stamp in stamps), default=0), GRAPH_FORMAT
        )
        if [stamp["build"] for stamp in stamps] != [build]:
            raise Unavailable(
                f"The graph {graph.name} does not match the database. Run `rumorscope rebuild`."
            )
        return graph

    def ensure_graph(self) -> str:
        """Starts an empty graph if SQL names no build of it: in a new workspace, or for a rebuild."""
        if build := self.fact("graph"):
            return build
        with self.lock("mirror"):
            if build := self.fact("graph"):
                return build
            self.unchecked_graph.check_replaceable(self.id)
            self.unchecked_graph.reset(self.id, build := uuid4().hex)
            return self.set_fact("graph", build)

    @cached_property
    def broker(self) -> "Broker | None":
        if not self.settings.broker_url:
            return None
        with needs_servers_extra():
            from rumorscope.services.jobs.broker import Broker

        return Broker(self.settings.broker_url.get_secret_value(), self.id)


@contextmanager
def needs_servers_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise Unavailable(
            f"Servers need {error.name}: install Rumorscope with its `servers` extra."
        ) from None
