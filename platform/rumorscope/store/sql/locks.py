"""Named locks across processes: Postgres's advisory locks on servers, and files beside SQLite."""

from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path
from typing import Any, Protocol

import sqlalchemy as sa
from filelock import FileLock, Timeout

from rumorscope.errors import StoreDown
from rumorscope.store.sql import Database

# Postgres ends the session of a host that has been silent for 30 seconds, which frees its locks.
SESSION_SETTINGS = (
    "SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;"
    "SET statement_timeout = 0"
)
LOCK_NOT_AVAILABLE = "55P03"


class Lock(Protocol):
    """A lock that is held until it is released or its process dies. `acquire` raises `filelock.Timeout`."""

    def acquire(self, timeout: float | None = None, *, blocking: bool = True) -> AbstractContextManager: ...
    def release(self) -> None: ...
    def __enter__(self) -> Any: ...
    def __exit__(self, kind: Any, error: Any, traceback: Any, /) -> None: ...


class Locks:
    def __init__(self, database: Database, folder: Path) -> None:
        self.folder, self.database_name = folder, database.name
        self.engine: sa.Engine | None = None
        if database.engine.name == "postgresql":
            # A pool of its own, or threads that wait for a lock could take every connection from its holder.
            self.engine = sa.create_engine(
                database.engine.url,
                connect_args={"connect_timeout": 10},
                isolation_level="AUTOCOMMIT",
                max_overflow=-1,
                pool_pre_ping=True,
            )
            sa.event.listen(self.engine, "connect", lambda session, _: session.execute(SESSION_SETTINGS))

    def named(self, name: str, shared: bool = False) -> Lock:
        """Return the lock of this name.

        Shared holders block only an exclusive one. File locks are never shared.
        """
        if self.engine:
            return AdvisoryLock(self.engine, self.database_name, name, "_shared" if shared else "")
        return FileLock(self.folder / name)

    def discard(self, name: str) -> None:
        """Delete the file of a lock that will not be needed again."""
        with suppress(OSError):
            (self.folder / name).unlink()

    def close(self) -> None:
        if self.engine:
            self.engine.dispose()


class AdvisoryLock:
    """A Postgres advisory lock, which keeps a connection while it is held.

    A restart of Postgres frees it without telling its holder.
    """

    def __init__(self, engine: sa.Engine, database_name: str, name: str, mode: str) -> None:
        self.engine, self.database_name, self.name, self.mode = engine, database_name, name, mode
        self.session: sa.Connection | None = None

    def acquire(self, timeout: float | None = None, *, blocking: bool = True) -> AbstractContextManager:
        try:
            with ExitStack() as on_failure:
                session = on_failure.enter_context(self.engine.connect())
                if not self._call(session, "pg_try_advisory_lock"):
                    if not blocking:
                        raise Timeout(self.name)
                    milliseconds = 0 if timeout is None else max(1, round(timeout * 1000))
                    session.exec_driver_sql(f"SET lock_timeout = {milliseconds}")
                    self._call(session, "pg_advisory_lock")
                on_failure.pop_all()
        except sa.exc.OperationalError as error:
            if getattr(error.orig, "sqlstate", None) == LOCK_NOT_AVAILABLE:
                raise Timeout(self.name) from None
            cause = str(error.orig).splitlines()[0]
            raise StoreDown(f"The database {self.database_name} does not answer: {cause}") from None
        self.session, held = session, ExitStack()
        held.callback(self.release)
        return held

    def release(self) -> None:
        session, self.session = self.session, None
        if session:
            with suppress(sa.exc.OperationalError), session:
                self._call(session, "pg_advisory_unlock")

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *_: object) -> None:
        self.release()

    def _call(self, session: sa.Connection, function: str) -> Any:
        statement = f"SELECT {function}{self.mode}(hashtextextended(%s, 0))"
        return session.exec_driver_sql(statement, (self.name,)).scalar()
