"""Claims, their links and their matches in SQL."""

from collections.abc import Iterable
from functools import cache
from itertools import groupby
from uuid import uuid4

import sqlalchemy as sa

from rumorscope.store import sql
from rumorscope.store.sql import Row, changes, claim_keys
from rumorscope.store.sql.tables import UNMATCHED, claim_links, claim_matches, claims

OTHER_END = ("other_dataset", "other_id")
# Facts that change whenever these known claims do, so that a process can tell if its copy still holds.
FACT_CHECKS_VERSION, DECISIONS_VERSION = "version of the fact-checks", "version of the decided claims"
CLAIMS_BUILD = "build of the claims"  # a fact that changes when the table starts again, as its ids may

Post = tuple[str, str]


def post_of(row: Row) -> Post:
    return row["dataset"], row["news_id"]


def other_of(pair: Row) -> Post:
    return pair["other_dataset"], pair["other_id"]


def by_dataset(posts: Iterable[Post]) -> list[tuple[str, list[str]]]:
    return [
        (dataset, [news_id for _, news_id in together])
        for dataset, together in groupby(sorted(posts), lambda post: post[0])
    ]


def select_posts(connection: sa.Connection, table: sa.Table, posts: Iterable[Post]) -> list[Row]:
    return [row for group in by_dataset(posts) for row in sql.select_cascades(connection, table, *group)]


def by_id(
    connection: sa.Connection, ids: Iterable[int] | Iterable[str], table: sa.Table = claims
) -> list[Row]:
    """The rows that have these ids, in their order."""
    wanted, names = sorted(ids), table.c.keys()
    return [
        dict(zip(names, row, strict=True))
        for start in range(0, len(wanted), sql.IDS_AT_ONCE)
        for row in connection.execute(_by_id(table), {"ids": wanted[start : start + sql.IDS_AT_ONCE]}).all()
    ]


@cache
def _by_id(table: sa.Table) -> sa.Executable:
    return table.select().where(table.c.id.in_(sa.bindparam("ids", expanding=True))).order_by(table.c.id)


def links(
    connection: sa.Connection, dataset: str, sources: Iterable[str], targets: Iterable[str]
) -> dict[tuple[str, ...], Row]:
    """Each link from one of the sources or to one of the targets, by its two ends."""
    return {
        tuple(row[name] for name in (*sql.CASCADE, *OTHER_END)): row
        for columns, news_ids in ((sql.CASCADE, sources), (OTHER_END, targets))
        for some in sql.of_cascades(claim_links, dataset, news_ids, columns)
        for row in sql.stream(connection, claim_links.select().where(some))
    }


def update(connection: sa.Connection, new_values: dict[int, Row]) -> None:
    """Set the same columns of several claims, by id."""
    if new_values:
        statement = claims.update().filter_by(id=sa.bindparam("wanted"))
        connection.execute(
            statement, [values | {"wanted": claim_id} for claim_id, values in new_values.items()]
        )


def renew_version(connection: sa.Connection, name: str) -> None:
    sql.set_fact(connection, name, uuid4().hex)


def reopen_matches(connection: sa.Connection, dataset: str, known_ids: Iterable[str]) -> None:
    """Have the posts that match these known claims matched and ranked again."""
    posts = _sources(connection, claim_matches, dataset, known_ids)
    for group in by_dataset(posts):
        changes.note(connection, ["priority"], *group)
    mark(connection, posts, matched=UNMATCHED)


def withdraw(connection: sa.Connection, dataset: str, news_ids: list[str]) -> None:
    """Delete the matches to these posts, which are no longer known claims."""
    reopen_matches(connection, dataset, news_ids)
    for some in sql.of_cascades(claim_matches, dataset, news_ids, OTHER_END):
        connection.execute(claim_matches.delete().where(some))


def drop(connection: sa.Connection, dataset: str, news_ids: Iterable[str] | None) -> None:
    """Delete these posts' claims, or all of the data set's, with their keys, and links and matches both ways.

    Whatever linked to one, or matched it, must look again.
    """
    ids = _all_ids(connection, dataset) if news_ids is None else list(news_ids)
    rows = sql.select_cascades(connection, claims, dataset, ids)
    claim_keys.remove(connection, [(row["id"], row[kind]) for row in rows for kind in claim_keys.KINDS])
    if any(row["decision"] for row in rows):
        renew_version(connection, DECISIONS_VERSION)
    for table in (claim_links, claim_matches, claims):
        sql.delete_cascades(connection, table, dataset, ids)
    withdraw(connection, dataset, ids)
    mark(connection, _sources(connection, claim_links, dataset, ids), linked=False)
    for some in sql.of_cascades(claim_links, dataset, ids, OTHER_END):
        connection.execute(claim_links.delete().where(some))


def _all_ids(connection: sa.Connection, dataset: str) -> list[str]:
    """Links and matches outlast a rebuild, so they may name posts that `claims` lacks."""
    ends = [
        (claims, sql.CASCADE),
        *((table, end) for table in (claim_links, claim_matches) for end in (sql.CASCADE, OTHER_END)),
    ]
    queries = (sa.select(table.c[id_name]).where(table.c[name] == dataset) for table, (name, id_name) in ends)
    return list(connection.scalars(sa.union(*queries)))


def _sources(connection: sa.Connection, table: sa.Table, dataset: str, other_ids: Iterable[str]) -> set[Post]:
    return {
        post_of(row)
        for some in sql.of_cascades(table, dataset, other_ids, OTHER_END)
        for row in sql.stream(connection, table.select().where(some))
    }


def mark(connection: sa.Connection, posts: Iterable[Post], **state: object) -> None:
    for group in by_dataset(posts):
        for some in sql.of_cascades(claims, *group):
            connection.execute(claims.update().where(some).values(state))
