"""Neo4j, through the official driver.

A bulk write sends each column as one list, which packs several times faster than a map for each row.
A file's statements run in turn, each over several slices of the rows at once.
A statement that returns `again` as true has more to delete, and is repeated.
"""

import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from itertools import chain
from typing import Any
from urllib.parse import unquote, urlsplit

import neo4j
import polars as pl
from neo4j.exceptions import AuthError, ConfigurationError, DriverError, Neo4jError, TransientError

from rumorscope.errors import InputError, StoreDown, Unavailable, check_format
from rumorscope.store.graph import FOR_EVER, GRAPH_FORMAT, Graph, Session, Write, cypher, stamp
from rumorscope.store.graph.query.process import plain
from rumorscope.store.sql.locks import Lock
from rumorscope.store.urls import without_secrets

ROWS_AT_ONCE = 10_000
TRANSACTIONS_AT_ONCE = 3
DEADLOCK = "Neo.TransientError.Transaction.DeadlockDetected"

logging.getLogger("neo4j").addHandler(logging.NullHandler())  # its failures reach the user as our errors


class Neo4jSession(Session):
    def __init__(self, connect: Callable[[], neo4j.Session]) -> None:
        self.connect = connect

    def run(self, statement: str, parameters: dict[str, Any]) -> pl.DataFrame:
        with self.connect() as session:
            result = session.run(statement, parameters)
            names, records = result.keys(), list(result)
        columns = zip(*records, strict=True) if records else [()] * len(names)
        return pl.DataFrame(
            [_series(name, list(values)) for name, values in zip(names, columns, strict=True)]
        )

    def rows(self, statement: str, parameters: dict[str, Any]) -> list[dict[str, Any]]:
        with self.connect() as session:
            return [plain(dict(record.items())) for record in session.run(statement, parameters)]

    def write(self, name: str, rows: pl.DataFrame) -> None:
        for statement in cypher(f"load/neo4j/{name}") if rows.height else ():
            used = rows.select(column for column in rows.columns if f"${column}" in statement)
            slices = used.iter_slices(ROWS_AT_ONCE) if used.width else [used]
            with ThreadPoolExecutor(TRANSACTIONS_AT_ONCE) as pool:
                list(pool.map(partial(self._write_slice, statement), slices))

    def _write_slice(self, statement: str, rows: pl.DataFrame) -> None:
        """Retries only a deadlock. A commit whose answer was lost could be doubled, so services redo more."""
        parameters, again = rows.to_dict(as_series=False), True
        with self.connect() as session:
            while again:
                try:
                    # An explicit transaction: a killed client's last write must not commit behind its back.
                    with session.begin_transaction() as transaction:
                        is_unfinished = any(transaction.run(statement, parameters).value())
                    again = is_unfinished
                except TransientError as error:
                    if error.code != DEADLOCK:
                        raise


class Neo4jGraph(Graph):
    dialect = "Neo4j"

    def __init__(self, url: str, lock: Callable[[bool], Lock]) -> None:
        """`lock` takes whether it is to be shared."""
        super().__init__()
        self.lock, self.bookmarks = lock, neo4j.GraphDatabase.bookmark_manager()
        self.name = without_secrets("RUMORSCOPE_GRAPH_URL", url)
        parts = urlsplit(url)
        self.database = parts.path.strip("/") or "neo4j"
        self.options: dict[str, Any] = {
            "uri": f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}",
            "auth": (unquote(parts.username or "neo4j"), unquote(parts.password)) if parts.password else None,
            "connection_timeout": 10,
            "liveness_check_timeout": 0,
            "notifications_min_severity": "OFF",
            "telemetry_disabled": True,
        }
        try:
            self.driver = neo4j.GraphDatabase.driver(**self.options)
        except ConfigurationError:
            raise InputError(
                "RUMORSCOPE_GRAPH_URL must start with bolt:// or neo4j://, or their +s forms"
            ) from None

    def check_replaceable(self, workspace: str) -> None:
        with self._session(writing=False) as session:
            stamps, is_occupied = session.read("read/workspace"), session.read("read/occupied").height
        if is_occupied and stamps["workspace"].to_list() != [workspace]:
            raise Unavailable(
                f"The graph {self.name} holds data that is not this workspace's, and was left alone. "
                "Point RUMORSCOPE_GRAPH_URL at an empty Neo4j database."
            )
        for found in stamps["format"]:
            check_format(f"The graph {self.name}", found, GRAPH_FORMAT)

    def build(self, workspace: str) -> str | None:
        found = [one for one in self._stamps() if one["workspace"] == workspace]
        return next((one["build"] for one in found if one["format"] == GRAPH_FORMAT), None)

    def _is_whole(self) -> bool:
        return [one["whole"] for one in self._stamps()] == [True]

    def _stamps(self) -> list[dict[str, Any]]:
        """Read from a cluster's leader. The bookmark then makes later reads see another host's writes."""
        with self._session(writing=True) as session:
            return session.stamps()

    def _locked(self, writing: bool) -> AbstractContextManager[Any]:
        return self.lock(not writing).acquire(None if writing or self.patience == FOR_EVER else self.patience)

    def close(self) -> None:
        super().close()
        self.driver.close()

    @contextmanager
    def _session(self, writing: bool) -> Iterator[Neo4jSession]:
        mode = neo4j.WRITE_ACCESS if writing else neo4j.READ_ACCESS
        try:
            yield Neo4jSession(
                partial(
                    self.driver.session,
                    database=self.database,
                    default_access_mode=mode,
                    fetch_size=-1,
                    bookmark_manager=self.bookmarks,
                )
            )
        except AuthError:
            raise Unavailable(f"The graph {self.name} refuses the password in RUMORSCOPE_GRAPH_URL") from None
        except (DriverError, Neo4jError) as error:
            cause = (getattr(error, "message", None) or str(error)).partition("\n")[0]
            if isinstance(error, DriverError | TransientError) or error.code in _WHILE_STOPPING:
                raise StoreDown(f"The graph {self.name} does not answer: {cause}") from None
            if error.code == "Neo.ClientError.Database.DatabaseNotFound" or "Security" in (error.code or ""):
                raise Unavailable(f"The graph {self.name} refuses: {cause}") from None
            raise

    def _source(self) -> dict[str, Any]:
        return {
            "engine": "neo4j",
            "driver": self.options,
            "database": self.database,
            "bookmarks": list(self.bookmarks.get_bookmarks()),
        }

    def apply(self, workspace: str, build: str, writes: Iterable[Write]) -> None:
        with self._locked(writing=True), self._session(writing=True) as session:
            for write in chain([stamp(workspace, build, whole=False)], writes, [stamp(workspace, build)]):
                session.write(*write)

    def replace(self, workspace: str, build: str, writes: Iterable[Write]) -> None:
        with self._locked(writing=True), self._session(writing=True) as opened:
            opened.write(*stamp(workspace, None, whole=False))
            with opened.connect() as session:
                for statement in (*cypher("load/neo4j/delete_all"), *cypher("schema/neo4j")):
                    session.run(statement).consume()
            for write in chain(writes, [stamp(workspace, build)]):
                opened.write(*write)


_WHILE_STOPPING = (
    "Neo.ClientError.Transaction.Terminated",
    "Neo.ClientError.Transaction.LockClientStopped",
    "Neo.DatabaseError.Transaction.TransactionCommitFailed",
    "Neo.DatabaseError.Transaction.TransactionStartFailed",
)


def _series(name: str, values: list[Any]) -> pl.Series:
    if isinstance(next((value for value in values if value is not None), None), neo4j.time.DateTime):
        values = [None if value is None else value.to_native() for value in values]
    return pl.Series(name, values)
