"""Matches stored posts to the known claims, and matches them again when those change."""

from collections.abc import Iterator
from functools import partial

import sqlalchemy as sa

from rumorscope.analysis.sketches import wording_keys
from rumorscope.decisions import finding_of
from rumorscope.features.text import Embeddings
from rumorscope.matching.matcher import MANY_CLAIMS, Claim, Matcher
from rumorscope.matching.passages import spelt_out
from rumorscope.services.claims import catalogues
from rumorscope.services.claims.arrivals import is_sure
from rumorscope.services.claims.indexing import claim_batches, claims_by_id, encoded
from rumorscope.services.claims.neighbours import Search
from rumorscope.services.workspace import Workspace
from rumorscope.signals.encoder import signal_encoder
from rumorscope.store import sql
from rumorscope.store.sql import Row, changes, claim_rows
from rumorscope.store.sql.claim_rows import DECISIONS_VERSION, post_of
from rumorscope.store.sql.story_rows import STORIES
from rumorscope.store.sql.tables import (
    FACT_CHECKS,
    MATCHED,
    MATCHED_BY_WORDING,
    UNMATCHED,
    claim_matches,
    claims,
    fact_checks,
    reviews,
    stories,
)

# A post that is this similar to a new claim may match it once all the known claims are weighed.
NEAR, NEAR_AMONG_MANY = 0.3, 0.01
FIRST_SEARCHED = 200  # posts by wording, and as many by meaning, for each new claim


def mark_affected_posts(
    workspace: Workspace,
    check_ids: set[str],
    story_ids: set[str],
    posts: dict[str, set[str]],
    by_meaning: bool,
) -> None:
    """Mark for matching the posts that these fact-checks, statements or new decisions may bear on."""
    with workspace.sql.transaction() as connection:
        decided = [pair for group in posts.items() for pair in _changed_decisions(connection, *group)]
        stated = claim_rows.by_id(connection, check_ids, fact_checks) + [
            row
            for in_batch in sql.among(stories.c.id, map(int, story_ids))
            for row in sql.stream(connection, catalogues.STATEMENTS.where(in_batch))
        ]
    if not (decided or check_ids or story_ids):
        return
    new = [Claim(row["text"]) for row, decision in decided if decision and not row["decision"]]
    # Before the decisions are recorded, so that a run that is killed here looks again.
    _mark_posts_of(workspace, new + catalogues.claims_of(stated), by_meaning)
    with workspace.sql.transaction() as connection:
        claim_rows.reopen_matches(connection, FACT_CHECKS, check_ids)
        standing = {row["news_id"] for row in stated if row.get("dataset") == STORIES}
        claim_rows.reopen_matches(connection, STORIES, standing)
        claim_rows.withdraw(connection, STORIES, sorted(story_ids - standing))
        for group in claim_rows.by_dataset(post_of(row) for row, decision in decided if decision):
            claim_rows.reopen_matches(connection, *group)
        for group in claim_rows.by_dataset(post_of(row) for row, decision in decided if not decision):
            claim_rows.withdraw(connection, *group)
        if decided or story_ids:
            claim_rows.update(connection, {row["id"]: {"decision": decision} for row, decision in decided})
            claim_rows.renew_version(connection, DECISIONS_VERSION)


def _changed_decisions(
    connection: sa.Connection, dataset: str, news_ids: set[str]
) -> Iterator[tuple[Row, str | None]]:
    """Yield each claim whose decision is out of date, with the standing one if that has a finding."""
    history = sorted(sql.select_cascades(connection, reviews, dataset, news_ids), key=lambda row: row["id"])
    standing = {row["news_id"]: row["decision"] if finding_of(row["decision"]) else None for row in history}
    for row in sql.select_cascades(connection, claims, dataset, standing):
        if row["wording"] and row["decision"] != standing[row["news_id"]]:
            yield row, standing[row["news_id"]]


def _mark_posts_of(workspace: Workspace, new: list[Claim], by_meaning: bool) -> None:
    is_matched = claims.c.matched > UNMATCHED
    if not new or not workspace.sql.values(sa.select(claims.c.id).where(is_matched).limit(1)):
        return
    unmatch = claims.update().values(matched=UNMATCHED)
    if not by_meaning or len(new) >= MANY_CLAIMS:
        workspace.sql.execute(unmatch.where(is_matched))
        return
    encoder = signal_encoder(workspace.settings.text_encoder)
    matcher = Matcher(new, partial(encoded, workspace, encoder), encoder)
    counts = (
        sa.select(sa.func.count()).select_from(fact_checks),
        sa.select(sa.func.count()).where(claims.c.decision > ""),
    )
    least = NEAR_AMONG_MANY if max(workspace.sql.values(sa.union_all(*counts))) >= MANY_CLAIMS else NEAR
    for in_batch in sql.among(claims.c.id, _near_posts(workspace, matcher, least)):
        workspace.sql.execute(unmatch.where(in_batch))


def _near_posts(workspace: Workspace, matcher: Matcher, least: float) -> set[int]:
    """Return the ids of the posts that are near the matcher's claims.

    The search widens while it finds many.
    """
    index, wordings = matcher.index, wording_keys(spelt_out(matcher.index.texts))
    near, seen = set[int](), set[int]()
    texts, count = list(range(len(index.texts))), FIRST_SEARCHED
    while texts:
        with workspace.sql.transaction() as connection:
            found = Search(workspace, connection).alike(
                [wordings[at] for at in texts], index.embeddings[texts], count
            )
        unseen = {claim_id for ids in found for claim_id in ids.tolist()} - seen
        seen |= unseen
        for rows in claims_by_id(workspace, unseen):
            matches = matcher.match([row["text"] for row in rows], _embeddings(workspace, rows), least)
            near.update(rows[match.post]["id"] for match in matches)
        texts = [
            at
            for at, ids in zip(texts, found, strict=True)
            if len(near.intersection(ids.tolist())) > count / 4
        ]
        count *= 4
    return near


def match_posts(workspace: Workspace, by_meaning: bool) -> None:
    """Match the marked posts. Without the encoder a post only gains matches, and is matched again later."""
    reached = MATCHED if by_meaning else MATCHED_BY_WORDING
    for rows in claim_batches(workspace, claims.c.matched < reached):
        synthetic = {dataset["name"] for dataset in workspace.datasets() if dataset["synthetic"]}
        found: list[Row] = []
        for is_synthetic in (False, True):
            if posts := [
                row for row in rows if row["wording"] and (row["dataset"] in synthetic) == is_synthetic
            ]:
                found += _matches(workspace, posts, is_synthetic, by_meaning)
        with workspace.sql.transaction() as connection:
            _store(connection, rows, found, keep_earlier=not by_meaning)
            done = claims.c.id.in_([row["id"] for row in rows])
            connection.execute(claims.update().where(done).values(matched=reached))


def _matches(workspace: Workspace, posts: list[Row], is_synthetic: bool, by_meaning: bool) -> Iterator[Row]:
    known = catalogues.current(workspace, is_synthetic, by_meaning)
    embeddings = _embeddings(workspace, posts) if known and by_meaning else None
    for catalogue in known:
        for match in catalogue.matcher.match([post["text"] for post in posts], embeddings):
            post, other = post_of(posts[match.post]), post_of(catalogue.rows[match.claim])
            if post != other:
                values = (*post, *other, match.similarity, match.matched_by, match.stance)
                yield dict(zip(claim_matches.c.keys(), values, strict=True))


def _embeddings(workspace: Workspace, rows: list[Row]) -> Embeddings:
    return encoded(workspace, signal_encoder(workspace.settings.text_encoder), [row["text"] for row in rows])


def _store(connection: sa.Connection, posts: list[Row], found: list[Row], keep_earlier: bool) -> None:
    """Replace the matches of the posts whose matches have changed, and have those ranked again.

    One that gains a sure match is compared with the stories again.
    """

    def by_ends(matches: list[Row]) -> dict[tuple[str, ...], Row]:
        return {tuple(match[column.name] for column in claim_matches.primary_key): match for match in matches}

    before = by_ends(claim_rows.select_posts(connection, claim_matches, map(post_of, posts)))
    after = by_ends(found) | (before if keep_earlier else {})
    changed = {
        (ends[0], ends[1]) for ends in before.keys() | after.keys() if before.get(ends) != after.get(ends)
    }
    for group in claim_rows.by_dataset(changed):
        sql.delete_cascades(connection, claim_matches, *group)
        changes.note(connection, ["priority"], *group)
    sql.insert(connection, claim_matches, [match for match in after.values() if post_of(match) in changed])
    gained = {post_of(match) for ends, match in after.items() if ends not in before and is_sure(match)}
    claim_rows.mark(connection, gained, joined=UNMATCHED)
