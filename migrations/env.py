"""Runs on the connection that Rumorscope hands over or, from `alembic`, on the configured workspace."""

from alembic import context
from sqlalchemy import Connection

from rumorscope.store.sql.tables import is_declared, metadata


def migrate(connection: Connection) -> None:
    context.configure(connection, target_metadata=metadata, render_as_batch=True, include_name=is_declared)
    with context.begin_transaction():
        context.run_migrations()


if "connection" in context.config.attributes:
    migrate(context.config.attributes["connection"])
else:
    from rumorscope.settings import current_settings
    from rumorscope.store.sql import Database

    with Database(current_settings().sql_url()).transaction() as connection:
        migrate(connection)
