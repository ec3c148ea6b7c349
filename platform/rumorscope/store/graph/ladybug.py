"""The embedded graph: one Ladybug file, open only for the length of a session.

Ladybug and Polars are imported on first use, so that `query` and `verdicts` start quickly.
"""

import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from threading import BoundedSemaphore
from typing import TYPE_CHECKING, Any

from filelock import ReadWriteLock

from rumorscope.errors import Unavailable, check_format
from rumorscope.store.files import atomically
from rumorscope.store.graph import GRAPH_FORMAT, Graph, Session, Write, cypher, stamp
from rumorscope.store.graph.query.process import ladybug_error, open_ladybug, plain

if TYPE_CHECKING:
    import polars as pl

# A write would fill any pool with pages that it never reads again. A query may need more.
WRITING_POOL_BYTES, READING_POOL_BYTES = 768 * 2**20, 4 * 2**30
POOL_BYTES_A_ROW, POOL_BYTES_A_TEXT_BYTE = 3000, 12
FILE_BYTES_A_POOL_BYTE = 3
ROWS_A_TRANSACTION = 200_000
OPEN = BoundedSemaphore(6)  # each open database reserves terabytes of a process's address space


class LadybugSession(Session):
    def __init__(self, connection: Any) -> None:
        self.connection, self.in_transaction = connection, False

    def run(self, statement: str, parameters: dict[str, Any]) -> pl.DataFrame:
        with closing(self.connection.execute(statement, parameters)) as result:
            return result.get_as_pl()

    def rows(self, statement: str, parameters: dict[str, Any]) -> list[dict[str, Any]]:
        with closing(self.connection.execute(statement, parameters)) as result:
            return plain(result.rows_as_dict().get_all())

    def write(self, name: str, rows: pl.DataFrame) -> None:
        if rows.height:
            if not self.in_transaction:
                self.connection.execute("BEGIN TRANSACTION")
                self.in_transaction = True
            for statement in cypher(f"load/ladybug/{name}"):
                used = rows.select(
                    column for column in rows.columns if re.search(rf"\b{column}\b", statement)
                )
                self.connection.execute(
                    statement, {"rows": used.rechunk()} if "$rows" in statement else {}
                ).close()

    def commit(self) -> None:
        if self.in_transaction:
            self.connection.execute("COMMIT")
            self.in_transaction = False


class LadybugGraph(Graph):
    dialect = "Ladybug"

    def __init__(self, file: Path, locks: Path) -> None:
        super().__init__()
        self.file, self.name, self.lock_file = file, str(file), locks / "graph"
        # It names the format and the build, and is absent during a write. A graph whose writer died is
        # made anew, since 0.22 can double edges when it replays its log.
        self.marker = file.with_suffix(".build")

    def build(self, workspace: str) -> str | None:
        with suppress(FileNotFoundError):
            format, _, build = self.marker.read_text().partition(" ")
            return build if format == str(GRAPH_FORMAT) and self.file.exists() else None
        return None

    def apply(self, workspace: str, build: str, writes: Iterable[Write]) -> None:
        with self._writing(build):
            for some in _in_transactions(writes):
                with self._session(writing=True, pool=_pool_for(some) + self._pool_for_tables()) as session:
                    for write in some:
                        session.write(*write)

    def delete(self) -> None:
        with self._locked(writing=True):
            self.marker.unlink(missing_ok=True)
            self._delete_files()
            shutil.rmtree(self.file.with_name(f"new-{self.file.stem}"), ignore_errors=True)

    def replace(self, workspace: str, build: str, writes: Iterable[Write]) -> None:
        """Readers have the old file until the new one is whole."""
        from rumorscope.store.graph.ladybug_bulk import Bulk

        folder = self.file.with_name(f"new-{self.file.stem}")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        try:
            bulk = Bulk(folder, writes)
            with self._connection(folder / "graph", True, max(WRITING_POOL_BYTES, bulk.pool)) as connection:
                for statement in (*cypher("schema/ladybug"), *bulk.statements()):
                    connection.execute(statement).close()
                (session := LadybugSession(connection)).write(*stamp(workspace, build))
                session.commit()
            with self._writing(build):
                self._delete_files()
                (folder / "graph").replace(self.file)
        finally:
            shutil.rmtree(folder)

    def check_replaceable(self, workspace: str) -> None:
        """The file is named after its workspace, and one that does not open is why people rebuild."""
        with suppress(Unavailable), self.reading() as session:
            for found in session.stamps():
                check_format(f"The graph {self.name}", found["format"], GRAPH_FORMAT)

    def _pool_for_tables(self) -> int:
        """To add or delete one edge, Ladybug may take all those around it into memory."""
        return self.file.stat().st_size // FILE_BYTES_A_POOL_BYTE if self.file.exists() else 0

    def _delete_files(self) -> None:
        for file in self.file.parent.glob(f"{self.file.name}*"):
            file.unlink()

    @contextmanager
    def _writing(self, build: str) -> Iterator[None]:
        with self._locked(writing=True):
            self.marker.unlink(missing_ok=True)
            yield
            with atomically(self.marker) as partial:
                partial.write_text(f"{GRAPH_FORMAT} {build}")

    @contextmanager
    def _locked(self, writing: bool) -> Iterator[None]:
        with (
            closing(ReadWriteLock(self.lock_file, is_singleton=False)) as lock,
            lock.write_lock() if writing else lock.read_lock(self.patience),
        ):
            yield

    def _is_whole(self) -> bool:
        return self.marker.exists() and self.file.exists()

    def _source(self) -> dict[str, Any]:
        return {"engine": "ladybug", "file": str(self.file)}

    @contextmanager
    def _session(self, writing: bool, pool: int = READING_POOL_BYTES) -> Iterator[Session]:
        with self._connection(self.file, writing, pool) as connection:
            yield (session := LadybugSession(connection))
            session.commit()
        if pyarrow := sys.modules.get("pyarrow"):
            pyarrow.system_memory_pool().release_unused()  # or the allocator keeps each batch's memory

    @contextmanager
    def _connection(self, file: Path, writing: bool, pool: int) -> Iterator[Any]:
        import ladybug

        try:
            with (
                OPEN,
                closing(open_ladybug(file, pool, writing)) as database,
                closing(ladybug.Connection(database)) as connection,
            ):
                yield connection
        except RuntimeError as error:  # Ladybug's one kind of error
            raise ladybug_error(self.file, error) from error


def _in_transactions(writes: Iterable[Write]) -> Iterator[list[Write]]:
    some: list[Write] = []
    for write in writes:
        some.append(write)
        if sum(rows.height for _, rows in some) >= ROWS_A_TRANSACTION:
            yield some
            some = []
    yield some


def _pool_for(writes: list[Write]) -> int:
    """A pool that overflows can crash the process or double edges, so it is sized beforehand."""
    by_rows = POOL_BYTES_A_ROW * sum(rows.height for _, rows in writes)
    return max(
        WRITING_POOL_BYTES, by_rows, POOL_BYTES_A_TEXT_BYTE * sum(text_bytes(rows) for _, rows in writes)
    )


def text_bytes(rows: pl.DataFrame) -> int:
    return sum(int(rows[name].str.len_bytes().cast(int).sum()) for name in ("title", "text") if name in rows)
