"""Keeps the few links from each post to others that make the same claim."""

from collections import defaultdict
from collections.abc import Iterable

import sqlalchemy as sa

from rumorscope.analysis.claims import (
    SAME_MEANING,
    SAME_MEANING_IN_ANOTHER_SCRIPT,
    SAME_WORDING,
    Link,
    strongest,
)
from rumorscope.services.claims.neighbours import Neighbour
from rumorscope.store import sql
from rumorscope.store.sql import Row, claim_rows, graph_changes
from rumorscope.store.sql.claim_rows import Post, post_of
from rumorscope.store.sql.tables import claim_links, claims


def store_links(connection: sa.Connection, rows: list[Row], neighbours: list[list[Neighbour]]) -> None:
    """Store each post's strongest links. A new link competes, at both ends, with those that the post had."""
    known = {post_of(row): row for row in rows}
    found: dict[Post, list[tuple[Post, float, str]]] = defaultdict(list)
    for post, near in zip(list(known), neighbours, strict=True):
        for neighbour in near:
            if link := _link(neighbour):
                known[other := post_of(neighbour.claim)] = neighbour.claim
                found[post].append((other, *link))
                found[other].append((post, *link))
    before: dict[Post, set[tuple[Post, float, str]]] = defaultdict(set)
    for row in claim_rows.select_posts(connection, claim_links, found):
        before[post_of(row)].add((claim_rows.other_of(row), row["similarity"], row["matched_by"]))
    unread = {other for links in before.values() for other, *_ in links} - known.keys()
    posts = _earliest_first([*known.values(), *claim_rows.select_posts(connection, claims, unread)])
    order = {post: place for place, post in enumerate(posts)}

    changed = {}
    for post, links in found.items():
        rivals = (Link(order[link[0]], *link[1:]) for link in (*links, *before[post]) if link[0] in order)
        if (kept := {(posts[link.other], *link[1:]) for link in strongest(rivals)}) != before[post]:
            changed[post] = sorted(kept)
    for group in claim_rows.by_dataset(changed):
        sql.delete_cascades(connection, claim_links, *group)
        graph_changes.note(connection, "claim", *group)
    names = claim_links.c.keys()
    new = [(*post, *other, *rest) for post, kept in changed.items() for other, *rest in kept]
    sql.insert(connection, claim_links, [dict(zip(names, values, strict=True)) for values in new])


def _link(neighbour: Neighbour) -> tuple[float, str] | None:
    """Return the neighbour's similarity and what it is matched by, or None if it is not close enough."""
    same_meaning = SAME_MEANING_IN_ANOTHER_SCRIPT if neighbour.unspaced == 1 else SAME_MEANING
    ways = (neighbour.wording, SAME_WORDING, "wording"), (neighbour.meaning, same_meaning, "meaning")
    return max(
        ((min(round(cosine, 4), 1.0), way) for cosine, least, way in ways if cosine >= least), default=None
    )


def _earliest_first(rows: Iterable[Row]) -> list[Post]:
    ordered = sorted(rows, key=lambda row: (row["posted_at"] is None, row["posted_at"], *post_of(row)))
    return list(map(post_of, ordered))
