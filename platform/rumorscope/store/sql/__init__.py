"""SQLite or Postgres, behind the same tables and migrations."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from rumorscope.errors import InputError, StoreDown, Unavailable
from rumorscope.store import bundled
from rumorscope.store.sql.tables import facts
from rumorscope.store.urls import without_secrets

# The newest migration. Alembic is imported only when the database is behind it.
HEAD = max(file.name[:4] for file in bundled("migrations").glob("versions/0*.py"))
IDS_AT_ONCE = 10_000
EXCLUSIVE_LOCK = 0x72756D6F72  # a key among Postgres's advisory locks
CASCADE = ("dataset", "news_id")

Row = dict[str, Any]

_FACT = sa.select(facts.c.value).filter_by(name=sa.bindparam("name"))


class Database:
    def __init__(self, url: str) -> None:
        scheme, _, rest = url.partition("://")
        if scheme == "sqlite":
            self.engine = sa.create_engine(url, connect_args={"timeout": 600}, hide_parameters=True)
            sa.event.listen(self.engine, "connect", _configure_sqlite)
            self.name = str(self.engine.url.database)
        elif scheme in ("postgres", "postgresql", "postgresql+psycopg"):
            self.name = without_secrets("RUMORSCOPE_DATABASE_URL", url)
            self.engine = sa.create_engine(
                f"postgresql+psycopg://{rest}",
                connect_args={"connect_timeout": 10},
                pool_pre_ping=True,
                hide_parameters=True,
            )
        else:
            raise InputError("RUMORSCOPE_DATABASE_URL must start with postgresql:// or sqlite://")

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        try:
            with self.engine.begin() as connection:
                yield connection
        except sa.exc.DBAPIError as error:
            cause = str(error.orig).splitlines()[0]
            if self.engine.name == "sqlite" and type(error) in (
                sa.exc.OperationalError,
                sa.exc.DatabaseError,
            ):
                raise Unavailable(f"The database {self.name} cannot be used: {cause}") from None
            if isinstance(error, sa.exc.OperationalError) or error.connection_invalidated:
                raise StoreDown(f"The database {self.name} does not answer: {cause}") from None
            raise

    @contextmanager
    def snapshot(self) -> Iterator[sa.Connection]:
        """Every query sees the tables as they were at the first."""
        with self.transaction() as connection:
            is_sqlite = self.engine.name == "sqlite"
            connection.exec_driver_sql(
                "BEGIN" if is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
            )
            yield connection

    @contextmanager
    def exclusive(self) -> Iterator[sa.Connection]:
        """A transaction that takes turns with every other of its kind, so that what it reads stays true."""
        with self.transaction() as connection:
            is_sqlite = self.engine.name == "sqlite"
            connection.exec_driver_sql(
                "BEGIN IMMEDIATE" if is_sqlite else f"SELECT pg_advisory_xact_lock({EXCLUSIVE_LOCK})"
            )
            yield connection

    def rows(self, query: sa.Executable) -> list[Row]:
        with self.transaction() as connection:
            return list(stream(connection, query))

    def values(self, query: sa.Executable) -> list[Any]:
        with self.transaction() as connection:
            return list(connection.scalars(query))

    def execute(self, *statements: sa.Executable) -> None:
        with self.transaction() as connection:
            for statement in statements:
                connection.execute(statement)

    def revision(self) -> str | None:
        with self.transaction() as connection:
            if not sa.inspect(connection).has_table("alembic_version"):
                return None
            return connection.scalar(sa.text("SELECT version_num FROM alembic_version"))

    def migrate(self, revision: str = HEAD, home: Path | None = None) -> None:
        from alembic import command
        from alembic.config import Config

        config = Config()
        config.set_main_option("script_location", str(bundled("migrations")).replace("%", "%%"))
        with self.transaction() as connection:
            if self.engine.name == "sqlite":
                connection.exec_driver_sql(
                    "PRAGMA foreign_keys=OFF"
                )  # altering a table would empty its children
                connection.exec_driver_sql("BEGIN IMMEDIATE")  # its driver would commit each CREATE alone
                connection.detach()
            config.attributes.update(connection=connection, home=home)
            command.upgrade(config, revision)


def stream(connection: sa.Connection, query: sa.Executable) -> Iterator[Row]:
    result = connection.execute(query)
    names = list(map("".join, result.keys()))  # plain str, as orjson refuses SQLAlchemy's subclass
    return (dict(zip(names, row, strict=True)) for row in result)


def insert(connection: sa.Connection, table: sa.Table, rows: Sequence[Row]) -> None:
    if rows:
        connection.execute(_inserting(table), rows)


def upsert(connection: sa.Connection, table: sa.Table) -> Any:
    """An insert that takes `on_conflict_do_update` and `on_conflict_do_nothing`."""
    return import_module(f"sqlalchemy.dialects.{connection.dialect.name}").insert(table)


def put(connection: sa.Connection, table: sa.Table, rows: Sequence[Row]) -> None:
    """Insert the rows, or update in place those whose primary key is there."""
    if rows:
        connection.execute(_putting(connection.dialect.name, table, tuple(rows[0])), rows)


@cache
def _putting(dialect: str, table: sa.Table, columns: tuple[str, ...]) -> Any:
    statement = import_module(f"sqlalchemy.dialects.{dialect}").insert(table)
    values = {name: statement.excluded[name] for name in columns if not table.c[name].primary_key}
    return statement.on_conflict_do_update(index_elements=table.primary_key, set_=values)


def fact(connection: sa.Connection, name: str) -> str | None:
    return connection.scalar(_FACT, {"name": name})


def set_fact(connection: sa.Connection, name: str, value: str) -> None:
    put(connection, facts, [{"name": name, "value": value}])


def continue_ids(connection: sa.Connection, table: sa.Table) -> None:
    """After rows were inserted with their ids, Postgres must be told where to go on from."""
    if connection.dialect.name == "postgresql" and (serial := table.autoincrement_column) is not None:
        sequence = sa.func.pg_get_serial_sequence(table.name, serial.name)
        connection.execute(
            sa.select(sa.func.setval(sequence, sa.func.coalesce(sa.func.max(serial), 0) + 1, False))
        )


def among(column: sa.ColumnElement[Any], values: Iterable[Any]) -> Iterator[sa.ColumnElement[bool]]:
    """Conditions that between them match these values, each within the engines' limit on parameters."""
    values = list(values)
    for start in range(0, len(values), IDS_AT_ONCE):
        yield column.in_(values[start : start + IDS_AT_ONCE])


def of_cascades(
    table: sa.Table, dataset: str, news_ids: Iterable[str], columns: tuple[str, str] = CASCADE
) -> Iterator[sa.ColumnElement[bool]]:
    """Conditions that between them match these cascades."""
    dataset_column, id_column = table.c[columns]
    return ((dataset_column == dataset) & some for some in among(id_column, news_ids))


def for_cascades(
    connection: sa.Connection, query: Any, table: sa.Table, dataset: str, news_ids: Iterable[str]
) -> list[Any]:
    """Run a statement for these cascades. If it is built once, this is quicker than `of_cascades`."""
    ids = list(news_ids)
    rows: list[Any] = []
    for start in range(0, len(ids), IDS_AT_ONCE):
        given = {"of_dataset": dataset, "of_ids": ids[start : start + IDS_AT_ONCE]}
        result = connection.execute(_limited(query, table), given)
        rows += result.all() if result.returns_rows else []
    return rows


@lru_cache(256)
def _limited(query: Any, table: sa.Table) -> Any:
    is_wanted = table.c.news_id.in_(sa.bindparam("of_ids", expanding=True))
    return query.where(table.c.dataset == sa.bindparam("of_dataset"), is_wanted)


_whole, _inserting, _deleting = cache(sa.select), cache(sa.insert), cache(sa.delete)


def select_cascades(
    connection: sa.Connection, table: sa.Table, dataset: str, news_ids: Iterable[str], *conditions: Any
) -> list[Row]:
    query = _whole(table).where(*conditions) if conditions else _whole(table)
    names = ["".join(column.name) for column in table.c]
    return [
        dict(zip(names, row, strict=True))
        for row in for_cascades(connection, query, table, dataset, news_ids)
    ]


def delete_cascades(
    connection: sa.Connection, table: sa.Table, dataset: str, news_ids: Iterable[str]
) -> None:
    for_cascades(connection, _deleting(table), table, dataset, news_ids)


def _configure_sqlite(connection: Any, _: Any) -> None:
    """Readers carry on while another process writes, and deleted rows are overwritten."""
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA secure_delete=ON")
    connection.execute("PRAGMA foreign_keys=ON")
