"""Finding posts by their words, id or address, with the same answers on SQLite and Postgres."""

import re
from typing import NamedTuple

import sqlalchemy as sa

from rumorscope.folding import bare_address, words_of
from rumorscope.services.workspace import Workspace
from rumorscope.store import sql
from rumorscope.store.sql import changes
from rumorscope.store.sql.tables import SEARCH_INDEX, cascades, search_words

TERM = re.compile(r'"([^"]+)"|[“„«]([^“”»]+)[“”»]|(\S+)')
POSTS_AT_ONCE = 5000
SHORTEST_ID_IN_AN_ADDRESS = 6  # a shorter number counts posts within one channel


class Term(NamedTuple):
    words: list[str]
    is_quoted: bool  # otherwise its last word is a prefix


def matches(dialect: str, search: str) -> sa.ColumnElement[bool]:
    """A condition on `cascades`: its id or address is the search, or its post has every word and phrase."""
    found = [cascades.c.news_id == search.strip()]
    terms = [
        Term(words, not loose)
        for *quoted, loose in TERM.findall(search)
        if (words := words_of("".join(quoted) or loose))
    ]
    if terms:
        phrases = (_has_phrase(term) for term in terms if len(term.words) > 1)
        found.append(_listed(_indexed(dialect, terms), *phrases))
    else:  # an emoji or a sign
        found.append(cascades.c.excerpt.contains(search.strip(), autoescape=True))
    if address := bare_address(search):
        found.append(_listed(search_words.c.address == address))
        if len(last := address.rpartition("/")[2]) >= SHORTEST_ID_IN_AN_ADDRESS:
            found += [cascades.c.news_id == last, cascades.c.news_id.endswith(f"/{last}", autoescape=True)]
    return sa.or_(*found)


def update_index(workspace: Workspace) -> None:
    """Index the posts that changed. A cascade that has only grown is left as it is."""
    if not changes.is_pending(workspace.sql, "search"):
        return
    from rumorscope.store.sql import contents  # Polars is slow to import

    with changes.taking(workspace.sql, "search") as listed:
        for dataset, news_ids in ((name, sorted(ids)) for name, ids in listed.items()):
            for start in range(0, len(news_ids), POSTS_AT_ONCE):
                with workspace.sql.exclusive() as connection:
                    news = contents.read(connection, "news", dataset, news_ids[start : start + POSTS_AT_ONCE])
                    _index(connection, dataset, news["id", "title", "text", "address", "url"].rows())


def _index(connection: sa.Connection, dataset: str, posts: list[tuple[str, ...]]) -> None:
    rows = {
        news_id: {
            "words": " ".join(words_of(f"{title or ''} {text or ''}")),
            "address": bare_address(address or url or ""),
        }
        for news_id, title, text, address, url in posts
    }
    for row in sql.select_cascades(connection, search_words, dataset, rows):
        if rows[row["news_id"]].items() <= row.items():
            del rows[row["news_id"]]
    sql.delete_cascades(connection, search_words, dataset, rows)
    sql.insert(
        connection,
        search_words,
        [{"dataset": dataset, "news_id": news_id} | rows[news_id] for news_id in rows],
    )


def _listed(*conditions: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
    keys = sa.select(*search_words.c["dataset", "news_id"]).where(*conditions)
    return sa.tuple_(*cascades.c["dataset", "news_id"]).in_(keys)


def _indexed(dialect: str, terms: list[Term]) -> sa.ColumnElement[bool]:
    """A full-text condition: the post has all the words, in any order.

    Folded words hold no quotation marks, so they are safe to quote in the query.
    """
    words = [
        (word, not term.is_quoted and place == len(term.words))
        for term in terms
        for place, word in enumerate(term.words, 1)
    ]
    if dialect == "sqlite":
        query = " ".join(f'"{word}"{"*" * is_prefix}' for word, is_prefix in words)
        index = sa.table(SEARCH_INDEX, sa.column("rowid"), sa.column(SEARCH_INDEX))
        return search_words.c.id.in_(sa.select(index.c.rowid).where(index.c[SEARCH_INDEX].op("MATCH")(query)))
    from sqlalchemy.dialects.postgresql import TSQUERY

    query = " & ".join(f"'{word}'{':*' * is_prefix}" for word, is_prefix in words)
    vector = sa.func.array_to_tsvector(
        sa.func.string_to_array(search_words.c.words, sa.literal_column("' '"))
    )
    return vector.bool_op("@@")(sa.cast(query, TSQUERY))


def _has_phrase(term: Term) -> sa.ColumnElement[bool]:
    return (" " + search_words.c.words + " ").contains(f" {' '.join(term.words)}{' ' * term.is_quoted}")
