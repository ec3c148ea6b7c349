"""Keeps claims, their links and their matches up to date. It reads only what the outbox lists."""

import sqlalchemy as sa

from rumorscope.features.text import downloaded
from rumorscope.services.claims import indexing, matching, post_links
from rumorscope.services.workspace import Workspace
from rumorscope.signals.encoder import signal_encoder
from rumorscope.store.sql import changes, tables
from rumorscope.store.sql.story_rows import STORIES
from rumorscope.store.sql.tables import FACT_CHECKS, MATCHED, MATCHED_BY_WORDING, claims


def link_claims(workspace: Workspace, encode: bool | None = None) -> dict[str, int]:
    """Link new and changed posts to each other, and match posts to fact-checks and decided posts.

    By default, posts link by meaning where their embeddings are cached, and the encoder serves matching if it
    is on this machine. With `encode` it runs on every text. With False it does not run, and posts that match
    by wording alone are matched again by a later call.
    """
    encoder = signal_encoder(workspace.settings.text_encoder)
    by_meaning = bool(downloaded(encoder)) if encode is None else encode
    pending = (
        tables.changes.c.step == "claims",
        ~claims.c.linked,
        claims.c.matched < (MATCHED if by_meaning else MATCHED_BY_WORDING),
        indexing.lacks_meaning(workspace, bool(encode)),
    )
    if not workspace.sql.values(sa.select(sa.or_(*(sa.exists().where(work) for work in pending))))[0]:
        return {"linked": 0}
    with workspace.lock("claims"), workspace.progress("Linking claims", None):
        with changes.taking(workspace.sql, "claims") as listed:
            checks = listed.pop(FACT_CHECKS, set())
            listed.pop(STORIES, set())
            for dataset, news_ids in sorted(listed.items()):
                indexing.index_wordings(workspace, dataset, news_ids)
            matching.take_in_known_claims(workspace, checks, listed, by_meaning)
        matching.match_posts(workspace, by_meaning)
        indexing.index_meanings(workspace, bool(encode))
        return {"linked": post_links.link_posts(workspace) + len(checks)}
