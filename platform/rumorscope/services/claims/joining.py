"""Puts each new post in a story, and merges the stories that it shows to be one."""

from collections import defaultdict
from dataclasses import dataclass

import sqlalchemy as sa

from rumorscope.analysis.stories import Arrival, Stories, compared
from rumorscope.matching.pairs import denials
from rumorscope.services.claims import arrivals
from rumorscope.services.claims.neighbours import Neighbour, Search
from rumorscope.store.sql import Row, claim_rows, story_rows
from rumorscope.store.sql.claim_rows import Post, other_of, post_of
from rumorscope.store.sql.tables import stories, story_posts

FIRST_NEW = 2**40  # a story that has no row yet is numbered from here, so it is newer than any that has


@dataclass(frozen=True)
class Plan:
    places: dict[Post, int]  # of the posts that have no story
    merges: dict[int, int]  # from a stored story to an older one
    denies: dict[Post, bool]


def plan(
    search: Search,
    rows: list[Row],
    neighbours: list[list[Neighbour]],
    is_synthetic: bool,
    encoder: str | None,
) -> Plan:
    """Work out the stories of these claims, which like their neighbours are all real or all synthetic."""
    matches = arrivals.sure_matches(search.connection, rows)
    arriving = arrivals.arrivals_of(search, rows, neighbours, matches, encoder)
    grouping, founders = _stories_around(search, arriving, is_synthetic)
    new = [row for row in rows if post_of(row) not in grouping.places]
    for arrival in arriving:
        grouping.take(arrival)

    members: dict[int, list[Row]] = defaultdict(list)
    for story in sorted(founders):  # two tell which is the claim, and whether it stands alone
        members[grouping.surviving(story)] += [row for row in founders[story] if not row["denies"]][:2]
    for row in new:
        members[grouping.story_of(post_of(row))].append(row | {"denies": None})
    joined = [members[story] for story in sorted({grouping.story_of(post_of(row)) for row in new})]
    return Plan(
        {post_of(row): grouping.story_of(post_of(row)) for row in new},
        {story: grouping.surviving(story) for story in grouping.merged if story < FIRST_NEW},
        _denials(joined, _stated_denials(search.connection, matches), encoder),
    )


def _stories_around(
    search: Search, arriving: list[Arrival], is_synthetic: bool
) -> tuple[Stories, dict[int, list[Row]]]:
    """Load the stored stories that these posts will be compared with, and the founders of each."""
    connection = search.connection
    posts = {post for arrival in arriving for post in (arrival.post, *arrival.neighbours, *arrival.tied)}
    places = story_rows.stories_of(connection, posts)
    holders = arrivals.holders_of(connection, {arrival.known for arrival in arriving if arrival.known})
    wanted = set[int]().union(*holders.values(), *(compared(arrival, places) for arrival in arriving))
    rows = claim_rows.by_id(connection, wanted, stories)
    usable = {row["id"] for row in rows if row["synthetic"] == is_synthetic and not row["merged_into"]}
    founders = arrivals.founders_of(connection, usable)
    profiles = arrivals.profiles_of(search, [founders[story] for story in usable])
    grouping = Stories(
        dict(zip(usable, profiles, strict=True)),
        {post: story for post, story in places.items() if story in usable},
        defaultdict(set, {claim: story_ids & usable for claim, story_ids in holders.items()}),
        {row["id"] for row in rows if row["curated"]},
        FIRST_NEW,
    )
    return grouping, founders


def _stated_denials(connection: sa.Connection, matches: dict[Post, Row]) -> dict[Post, bool]:
    """Return whether each post denies the known claim that it matches.

    To repeat a decided correction is to deny.
    """
    decided = claim_rows.select_posts(connection, story_posts, set(map(other_of, matches.values())))
    corrections = {post_of(row) for row in decided if row["denies"]}
    return {
        post: (match["stance"] == "denies") != (other_of(match) in corrections)
        for post, match in matches.items()
    }


def _denials(members: list[list[Row]], stated: dict[Post, bool], encoder: str | None) -> dict[Post, bool]:
    """Return whether posts deny their stories' claims, where that is new.

    `denies` is None for a new member.
    """
    texts = [list(map(arrivals.text_of, story)) for story in members]
    known = [[stated.get(post_of(row), row["denies"]) for row in story] for story in members]
    return stated | {
        post_of(row): denies
        for story, answers in zip(members, denials(texts, known, encoder), strict=True)
        for row, denies in zip(story, answers, strict=True)
        if denies != row["denies"] and post_of(row) not in stated
    }


def write(connection: sa.Connection, plan: Plan) -> None:
    """Carry out the plan in an exclusive transaction. A reviewer may have changed its stories meanwhile."""
    named = {*plan.places.values(), *plan.merges, *plan.merges.values()}
    rows = claim_rows.by_id(connection, (story for story in named if story < FIRST_NEW), stories)
    curated = {row["id"] for row in rows if row["curated"]}
    for story, into in plan.merges.items():
        if curated.isdisjoint((story, into)):
            story_rows.merge(connection, story, into)
    begun = sorted(story for story in named if story >= FIRST_NEW)
    ids = {row["id"]: row["merged_into"] or row["id"] for row in rows}
    ids |= zip(begun, story_rows.create(connection, len(begun)), strict=True)
    story_rows.place(connection, {post: ids[story] for post, story in plan.places.items()})
    story_rows.set_denials(connection, plan.denies)
