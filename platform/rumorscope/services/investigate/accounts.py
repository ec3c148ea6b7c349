"""One account's record: facts, and never a verdict."""

from collections.abc import Iterable

import sqlalchemy as sa

from rumorscope.errors import InputError
from rumorscope.services import current_graph
from rumorscope.services.review import ranked
from rumorscope.services.workspace import Workspace
from rumorscope.store.graph import cypher
from rumorscope.store.sql import Row, profiles, tables
from rumorscope.store.sql.tables import cascades

MOST_LISTED, MOST_NAMESAKES = 500, 50


class NoAccount(InputError):
    pass


def account_record(workspace: Workspace, platform: str, account: str) -> Row:
    """Its `profile`, how many cascades it `began` and `joined`, its latest `responses`, and its `groups`."""
    key, history = f"{platform}:{account}", cypher("investigate/account-history")[0]
    # One session, since opening a large embedded graph costs more than all of these.
    with current_graph(workspace).reading() as session:
        found, began, joined, groups = (session.rows(one, {"key": key}) for one in cypher("read/account"))
        responses = session.rows(history, {"platform": platform, "account": account, "limit": MOST_LISTED})
    if not found:
        raise NoAccount(f"There is no account with the id or the name {account!r} on {platform}")
    keys = [(row["dataset"], row["news_id"]) for row in responses]
    answered = {(row["dataset"], row["id"]): row for row in ranked.summaries(workspace, keys)}
    return {
        "profile": found[0],
        **began[0],
        **joined[0],
        "responses": [
            row | {"cascade": answered.get(key, {})} for row, key in zip(responses, keys, strict=True)
        ],
        "groups": groups,
    }


def own_posts(workspace: Workspace, platform: str, account: str) -> list[ranked.Key]:
    """The cascades that the account began, the newest first."""
    keys = cascades.c["dataset", "news_id"]
    query = (
        sa.select(*keys)
        .join(tables.datasets)
        .where(tables.datasets.c.platform == platform, cascades.c.author == account)
    )
    rows = workspace.sql.rows(query.order_by(cascades.c.posted_at.desc().nulls_last(), *keys))
    return [(row["dataset"], row["news_id"]) for row in rows]


def names_of(workspace: Workspace, platform: str, accounts: Iterable[str | None]) -> dict[str, str]:
    """The name of each of these accounts whose profile has one."""
    with workspace.sql.transaction() as connection:
        return dict(
            profiles.read(connection, platform, set(filter(None, accounts)))["id", "name"].drop_nulls().rows()
        )


def named(workspace: Workspace, platform: str, name: str) -> dict[str, str]:
    """The accounts whose names have these words, each with its name. Whole matches leave out the rest."""
    column, name = tables.profiles.c.name, name.strip().removeprefix("@")
    # SQLite folds the case of ASCII alone, so the usual spellings are tried too.
    spellings = {name, name.lower(), name.title(), name.upper()}
    query = (
        sa.select(*tables.profiles.c["id", "name"])
        .filter_by(platform=platform)
        .order_by(sa.func.length(column), "id")
    )
    rows = workspace.sql.rows(
        query.where(sa.or_(*(column.icontains(one, autoescape=True) for one in spellings))).limit(
            MOST_NAMESAKES
        )
    )
    whole = [row for row in rows if row["name"].casefold() == name.casefold()]
    return {row["id"]: row["name"] for row in whole or rows}
