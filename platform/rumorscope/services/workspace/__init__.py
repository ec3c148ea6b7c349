"""One workspace: its settings and stores. The only place that chooses between embedded and servers."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Self
from uuid import uuid4

import sqlalchemy as sa

from rumorscope.errors import InputError, Unavailable, check_format
from rumorscope.services.workspace.home import make_private, prepare_home
from rumorscope.settings import Settings
from rumorscope.store import sql
from rumorscope.store.graph import Busy as Busy  # for the dashboard, which may not import the store
from rumorscope.store.graph import Graph
from rumorscope.store.graph.ladybug import LadybugGraph
from rumorscope.store.sql import HEAD, Database, Row, tables
from rumorscope.store.sql.locks import Lock, Locks

if TYPE_CHECKING:
    from rumorscope.services.jobs.broker import Broker

# Facts.
GRAPH = "graph"  # the build of the graph that follows these tables, as ENGINE:ID
JOURNAL = "journal"  # the files of 0.1.0 that have yet to be moved into SQL
ERASED_AT = "erased at"  # the version of the record after the last erasure

_DATASETS = tables.datasets.select().order_by("name")

# Called with a description and a total, it gives a function that advances the bar.
Progress = Callable[[str, int | None], AbstractContextManager[Callable[[int], None]]]


@contextmanager
def no_progress(description: str, total: int | None) -> Iterator[Callable[[int], None]]:
    yield lambda steps: None


class Workspace:
    def __init__(self, settings: Settings, progress: Progress = no_progress) -> None:
        self.settings, self.home, self.progress = settings, settings.home, progress
        # A server has another process write the graph.
        self.mirror_elsewhere: Callable[[], None] | None = None
        prepare_home(self.home)
        with needs_servers_extra():
            self.sql = Database(settings.sql_url())
        self.locks = Locks(self.sql, self.home / "locks")
        with self.lock("setup"):
            revision = self.sql.revision()
            check_format(f"The database {self.sql.name}", int(revision or 0), int(HEAD))
            if revision != HEAD:
                self.sql.migrate(home=self.home)
            self.id = self.fact("workspace") or self.set_fact("workspace", uuid4().hex)
        make_private(*self.home.glob("rumorscope.sqlite*"))
        # An embedded workspace and one on servers may share a home.
        self.cache = self.home / "cache" / self.id
        self.cache.mkdir(exist_ok=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for name in ("graph", "broker"):
            if opened := self.__dict__.get(name):
                opened.close()
        self.locks.close()
        self.sql.engine.dispose()

    @contextmanager
    def scratch(self, name: str = "") -> Iterator[Path]:
        """Yield an empty folder. A named one is used under a lock, and replaces any that a kill left."""
        for left in self.cache.glob(f"scratch-{name}-*") if name else ():
            shutil.rmtree(left)
        with TemporaryDirectory(prefix=f"scratch-{name}-", dir=self.cache) as folder:
            yield Path(folder)

    def swept_at(self) -> int:
        """Return the record's version at the last erasure that was applied to this host's copies."""
        marker = self.cache / "swept"
        return int(marker.read_text()) if marker.exists() else 0

    def lock(self, name: str, shared: bool = False) -> Lock:
        """Return a lock that holds across processes. The system releases it if its holder dies."""
        return self.locks.named(name, shared)

    def fact(self, name: str) -> str | None:
        with self.sql.transaction() as connection:
            return sql.fact(connection, name)

    def set_fact(self, name: str, value: str) -> str:
        with self.sql.transaction() as connection:
            sql.set_fact(connection, name, value)
        return value

    def is_graph_behind(self) -> bool:
        """Whether the graph has pending changes or must be rebuilt. No graph server is asked."""
        is_listed = bool(self.sql.values(sa.select(tables.graph_changes.c.id).limit(1)))
        return is_listed or not (self.settings.graph_url or self.has_its_graph())

    def has_its_graph(self) -> bool:
        """Whether the graph is the build that SQL names. If not, it must be made anew."""
        return (build := self.graph.build(self.id)) is not None and build == self.fact(GRAPH)

    def datasets(self, name: str | None = None) -> list[Row]:
        """List all data sets, or only the named one, which must exist."""
        known = self.sql.rows(_DATASETS)
        found = [row for row in known if name in (None, row["name"])]
        if name is not None and not found:
            others = ", ".join(row["name"] for row in known) or "none yet; `rumorscope load` adds one"
            raise InputError(f"There is no data set {name!r}. The workspace has: {others}")
        return found

    @cached_property
    def graph(self) -> Graph:
        """The graph as it stands. `current_graph` brings it up to date."""
        if not self.settings.graph_url:
            return self.embedded_graph()
        with needs_servers_extra():
            from rumorscope.store.graph.neo4j import Neo4jGraph

        return Neo4jGraph(self.settings.graph_url.get_secret_value(), partial(self.lock, "neo4j"))

    def embedded_graph(self) -> LadybugGraph:
        return LadybugGraph(self.home / "graph" / f"{self.id}.lbug", self.home / "locks")

    @cached_property
    def broker(self) -> Broker | None:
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
