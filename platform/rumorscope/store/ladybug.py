"""The embedded graph: one Ladybug file, open only for the length of a session.

Ladybug and Polars are imported on first use, so that `query` and `verdicts` start quickly.
"""

import re
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from threading import BoundedSemaphore
from typing import TYPE_CHECKING, Any

from rumorscope.errors import Unavailable, check_format
from rumorscope.store.graph import GRAPH_FORMAT, Busy, Graph, Session, cypher

if TYPE_CHECKING:
    import polars as pl

    from rumorscope.corpus import Corpus

# A write would fill any pool with pages that it never reads again. A query may need more.
WRITING_POOL_BYTES, READING_POOL_BYTES = 768 * 2**20, 4 * 2**30
POOL_BYTES_AN_INTERACTION, POOL_BYTES_A_TEXT_BYTE = 3000, 12
OPEN = BoundedSemaphore(6)  # each open database reserves terabytes of a process's address space


class LadybugSession(Session):
    def __init__(self, connection: Any) -> None:
        self.connection, self.in_transaction = connection, False

    def run(self, statement: str, parameters: dict[str, Any]) -> "pl.DataFrame":
        with closing(self.connection.execute(statement, parameters)) as result:
            return result.get_as_pl()

    def stamps(self) -> list[dict[str, Any]]:
        with closing(self.connection.execute(*cypher("read/workspace"))) as result:
            return result.rows_as_dict().get_all()

    def write(self, name: str, rows: "pl.DataFrame") -> None:
        if rows.height:
            if not self.in_transaction:
                self.connection.execute("BEGIN TRANSACTION")
                self.in_transaction = True
            for statement in cypher(f"load/ladybug/{name}"):
                used = rows.select(
                    column for column in rows.columns if re.search(rf"\b{column}\b", statement)
                )
                self.connection.execute(statement, {"rows": used.rechunk()}).close()

    def commit(self) -> None:
        if self.in_transaction:
            self.connection.execute("COMMIT")
            self.in_transaction = False


class LadybugGraph(Graph):
    dialect = "Ladybug"

    def __init__(self, file: Path, locks: Path) -> None:
        super().__init__(locks)
        self.file, self.name, self.writing_pool = file, str(file), WRITING_POOL_BYTES

    def make_room(self, corpus: "Corpus") -> None:
        """A pool that overflows can crash the process or double edges, so it is sized beforehand."""
        texts = (corpus.news["title"], corpus.news["text"], corpus.interactions["text"])
        text_bytes = sum(int(text.str.len_bytes().cast(int).sum()) for text in texts)
        by_rows = corpus.interactions.height * POOL_BYTES_AN_INTERACTION
        self.writing_pool = max(self.writing_pool, by_rows, text_bytes * POOL_BYTES_A_TEXT_BYTE)

    def check_replaceable(self, workspace: str) -> None:
        """The file is named after its workspace, and one that does not open is why people rebuild."""
        with suppress(Unavailable), self.reading() as session:
            for stamp in session.stamps():
                check_format(f"The graph {self.name}", stamp["format"], GRAPH_FORMAT)

    def is_torn(self) -> bool:
        """Whether a writer died between its commit and the end of its checkpoint.

        Such a graph must be made anew: 0.22 can double edges when it replays its log.
        """
        with suppress(Busy), self._locked(writing=False, blocking=False):
            return self._has_log()
        return False

    def _has_log(self) -> bool:
        return any(file.suffix != ".tmp" for file in self.file.parent.glob(f"{self.file.name}.*"))

    def _check_whole(self) -> None:
        if not self.file.exists():
            raise Unavailable(f"The graph file {self.file} is missing. Run `rumorscope rebuild`.")
        if self._has_log():
            raise Unavailable(f"A write to {self.file} was cut short. The next command makes the graph anew.")

    def _source(self) -> dict[str, Any]:
        self._check_whole()
        return {"engine": "ladybug", "file": str(self.file)}

    def _extend_schema(self, session: Session) -> None:
        for statement in cypher("schema/ladybug_2"):
            session.run(statement, {})

    @contextmanager
    def _session(self, writing: bool) -> Iterator[Session]:
        self._check_whole()
        with self._connection(writing) as connection:
            yield (session := LadybugSession(connection))
            session.commit()
        if pyarrow := sys.modules.get("pyarrow"):
            pyarrow.system_memory_pool().release_unused()  # or the allocator keeps each batch's memory

    def _reset(self) -> None:
        self.file.parent.mkdir(exist_ok=True)
        for file in self.file.parent.glob(f"{self.file.name}*"):
            file.unlink()
        with self._connection(writing=True) as connection:
            for statement in cypher("schema/ladybug"):
                connection.execute(statement)

    @contextmanager
    def _connection(self, writing: bool) -> Iterator[Any]:
        import ladybug

        options = {
            "read_only": not writing,
            "buffer_pool_size": self.writing_pool if writing else READING_POOL_BYTES,
            "compression": False,  # with it, 0.22 reads some numbers that were appended to a column as zero
        }
        try:
            with (
                OPEN,
                closing(ladybug.Database(self.file, **options)) as database,
                closing(ladybug.Connection(database)) as connection,
            ):
                yield connection
        except RuntimeError as error:  # Ladybug's one kind of error
            raise Unavailable(
                f"The graph {self.file} cannot be used ({error}). If it is damaged, run `rumorscope rebuild`."
            ) from error
