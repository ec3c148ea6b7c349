"""Keeps claims and their links, matches and stories up to date. It reads only what the outbox lists."""

from functools import cache

import sqlalchemy as sa

from rumorscope.features.text import downloaded
from rumorscope.services.claims import indexing, joining, matching
from rumorscope.services.claims.neighbours import Neighbour, Search
from rumorscope.services.claims.post_links import store_links
from rumorscope.services.workspace import Workspace
from rumorscope.signals.encoder import signal_encoder
from rumorscope.store.sql import Row, changes, claim_rows, tables
from rumorscope.store.sql.story_rows import STORIES
from rumorscope.store.sql.tables import FACT_CHECKS, MATCHED, MATCHED_BY_WORDING, claims

POSTS_AT_ONCE = 2000


def link_claims(workspace: Workspace, encode: bool | None = None) -> dict[str, int]:
    """Match new and changed posts to the known claims, link them to each other, and put them in stories.

    The encoder runs if `encode` is true or, by default, if it is on this machine. Posts that were compared
    without it are compared again by the first call that has it.
    """
    encoder = signal_encoder(workspace.settings.text_encoder)
    by_meaning = bool(downloaded(encoder)) if encode is None else encode
    if not workspace.sql.values(_is_pending(by_meaning))[0]:
        return {"linked": 0}
    with workspace.lock("claims"), workspace.progress("Linking claims", None):
        with changes.taking(workspace.sql, "claims") as listed:
            checks, story_ids = listed.pop(FACT_CHECKS, set()), listed.pop(STORIES, set())
            for dataset, news_ids in sorted(listed.items()):
                indexing.index_wordings(workspace, dataset, news_ids)
            if by_meaning:
                indexing.index_meanings(workspace, encoder)
            matching.mark_affected_posts(workspace, checks, story_ids, listed, by_meaning)
        matching.match_posts(workspace, by_meaning)
        return {"linked": join_stories(workspace, encoder if by_meaning else None) + len(checks)}


def link_wordings(workspace: Workspace) -> None:
    """Link new and changed posts without the encoder. They stay listed for `link_claims` and its stories."""
    query = tables.changes.select().filter_by(step="claims")
    with workspace.lock("claims"):
        listed = workspace.sql.rows(query.where(tables.changes.c.dataset.not_in([FACT_CHECKS, STORIES])))
        for group in claim_rows.by_dataset(
            {(row["dataset"], news_id) for row in listed for news_id in row["ids"]}
        ):
            indexing.index_wordings(workspace, *group)
        for rows in indexing.claim_batches(workspace, ~claims.c.linked, size=POSTS_AT_ONCE):
            with workspace.sql.transaction() as connection:
                neighbours = Search(workspace, connection).neighbours(rows)
            with workspace.sql.transaction() as connection:
                store_links(connection, rows, neighbours)
                claim_rows.update(connection, {row["id"]: {"linked": True} for row in rows})


def join_stories(workspace: Workspace, encoder: str | None) -> int:
    """Find the links and the stories of the claims that lack either, and count those claims."""
    reached, count = MATCHED if encoder else MATCHED_BY_WORDING, 0
    synthetic = {dataset["name"] for dataset in workspace.datasets() if dataset["synthetic"]}

    def alike(row: Row, near: list[Neighbour]) -> list[Neighbour]:
        return [
            neighbour
            for neighbour in near
            if (neighbour.claim["dataset"] in synthetic) == (row["dataset"] in synthetic)
        ]

    for rows in indexing.claim_batches(
        workspace, ~claims.c.linked, claims.c.joined < reached, size=POSTS_AT_ONCE
    ):
        with workspace.sql.transaction() as connection:
            search, plans = Search(workspace, connection), []
            neighbours = search.neighbours(rows)
            for is_synthetic in (False, True):
                if arriving := [
                    (row, alike(row, near))
                    for row, near in zip(rows, neighbours, strict=True)
                    if row["joined"] < reached and (row["dataset"] in synthetic) == is_synthetic
                ]:
                    posts, near = map(list, zip(*arriving, strict=True))
                    plans.append(joining.plan(search, posts, near, is_synthetic, encoder))
        with workspace.sql.exclusive() as connection:
            store_links(connection, rows, neighbours)
            for plan in plans:
                joining.write(connection, plan)
            done = {row["id"]: {"linked": True, "joined": max(row["joined"], reached)} for row in rows}
            claim_rows.update(connection, done)
        count += len(rows)
    return count


@cache
def _is_pending(by_meaning: bool) -> sa.Select[bool]:
    reached = MATCHED if by_meaning else MATCHED_BY_WORDING
    pending = [tables.changes.c.step == "claims", ~claims.c.linked]
    pending += [claims.c.matched < reached, claims.c.joined < reached]
    return sa.select(sa.or_(*(sa.exists().where(work) for work in pending)))
