"""Claims and their links in SQL."""

from collections.abc import Iterable

import sqlalchemy as sa

from rumorscope.store import sql
from rumorscope.store.sql import Row
from rumorscope.store.sql.tables import claim_links, claims

_OTHER_END = ("other_dataset", "other_id")


def links(
    connection: sa.Connection, dataset: str, sources: Iterable[str], targets: Iterable[str]
) -> dict[tuple[str, ...], Row]:
    """Each link from one of the sources or to one of the targets, by its two ends."""
    return {
        tuple(row[name] for name in (*sql.CASCADE, *_OTHER_END)): row
        for columns, news_ids in ((sql.CASCADE, sources), (_OTHER_END, targets))
        for some in sql.of_cascades(claim_links, dataset, news_ids, columns)
        for row in sql.stream(connection, claim_links.select().where(some))
    }


def update(connection: sa.Connection, dataset: str, changes: dict[str, Row]) -> None:
    """New values for the same columns of several claims, by id."""
    if changes:
        one = claims.update().filter_by(dataset=dataset, news_id=sa.bindparam("wanted"))
        connection.execute(one, [values | {"wanted": news_id} for news_id, values in changes.items()])


def drop(connection: sa.Connection, dataset: str, news_ids: Iterable[str] | None) -> None:
    """These claims, or all of the data set's. Whatever linked to one must look for its matches again."""

    def conditions(table: sa.Table, columns: tuple[str, str]) -> Iterable[sa.ColumnElement[bool]]:
        if news_ids is None:
            return [table.c[columns[0]] == dataset]
        return sql.of_cascades(table, dataset, news_ids, columns)

    for some in conditions(claim_links, _OTHER_END):
        sources = sa.select(*claim_links.c[sql.CASCADE]).where(some)
        connection.execute(
            claims.update().where(sa.tuple_(*claims.c[sql.CASCADE]).in_(sources)).values(linked=False)
        )
        connection.execute(claim_links.delete().where(some))
    for table in (claim_links, claims):
        for some in conditions(table, sql.CASCADE):
            connection.execute(table.delete().where(some))
