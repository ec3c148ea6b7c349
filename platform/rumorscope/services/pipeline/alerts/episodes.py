"""A story alerts once. It may again after a quiet day, and when a post joins it after the desk's decision."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import NamedTuple

import sqlalchemy as sa

from rumorscope.services.review.ranked import Ranked
from rumorscope.store import sql
from rumorscope.store.sql import Row, claim_rows
from rumorscope.store.sql.tables import (
    alerted_stories,
    cascades,
    now,
    same_cascade,
    stage_features,
    stories,
    story_posts,
    story_reviews,
)

QUIET = timedelta(days=1)
WORD, REVIVAL = "word", "revival"
MAIN = "main"  # the track of every other kind. Each track alerts apart, so a weak alert hides no strong one.
STRENGTH = {"repeat": 2, "disputed": 1}

_SPANS = (
    sa.select(*cascades.c["dataset", "news_id", "posted_at"], stage_features.c.last_age)
    .select_from(
        story_posts.join(cascades, same_cascade(story_posts, cascades)).outerjoin(
            stage_features, same_cascade(stage_features, cascades)
        )
    )
    .where(cascades.c.posted_at.is_not(None))
    .order_by(cascades.c.posted_at)
)


class Cause(NamedTuple):
    kind: str
    post: Ranked
    word: str | None = None

    @property
    def track(self) -> str:
        return self.kind if self.kind in (WORD, REVIVAL) else MAIN


def first_of_each_story(connection: sa.Connection, causes: list[Cause]) -> list[Cause]:
    """Return the strongest cause of each story that has not alerted yet, and record that it now has."""
    chosen, grouped = [], defaultdict(list)
    for cause in sorted(causes, key=lambda cause: cause.track != MAIN):
        if (story := cause.post["story"]) is None:
            chosen.append(cause)
        else:
            grouped[story, cause.track].append(cause)
    for (story, track), alike in grouped.items():
        times = [_time(connection, cause) for cause in alike]
        last = _last_alert(connection, story, [track, MAIN] if track == WORD else [track])
        if track == MAIN and (decided_at := _decided_at(connection, story)):
            fresh = _joined_since(connection, alike, decided_at)
            last = last if last and last["created_at"] > decided_at else None
        else:
            fresh = alike
        if last and fresh:
            latest = max(filter(None, times), default=None)
            fresh = fresh if _has_returned(connection, story, track, last["through"], latest) else []
        if fresh:
            chosen.append(
                max(fresh, key=lambda one: (STRENGTH.get(one.kind, 0), one.post["priority"], one.post["id"]))
            )
            through = max(filter(None, times), default=None)
            row = {"story": story, "track": track, "through": through, "created_at": now()}
            sql.put(connection, alerted_stories, [row])
    return chosen


def _time(connection: sa.Connection, cause: Cause) -> datetime | None:
    """Return when the post was written or, for a revival, when it was last answered."""
    post = cause.post
    if cause.kind != REVIVAL or not post["posted_at"]:
        return post["posted_at"]
    (features,) = sql.select_cascades(connection, stage_features, post["dataset"], [post["id"]])
    return post["posted_at"] + timedelta(seconds=features["last_age"] or 0)


def _last_alert(connection: sa.Connection, story: int, tracks: list[str]) -> Row | None:
    """Stories that were merged into it count too."""
    aliases = sa.select(stories.c.id).where((stories.c.id == story) | (stories.c.merged_into == story))
    query = alerted_stories.select().where(
        alerted_stories.c.story.in_(aliases), alerted_stories.c.track.in_(tracks)
    )
    return max(sql.stream(connection, query), key=lambda row: row["created_at"], default=None)


def _decided_at(connection: sa.Connection, story: int) -> datetime | None:
    return connection.scalar(sa.select(sa.func.max(story_reviews.c.created_at)).filter_by(story=story))


def _joined_since(connection: sa.Connection, causes: list[Cause], since: datetime) -> list[Cause]:
    """A post that was there at the decision, or that a reviewer has moved there, is no news to the desk."""
    posts = {(cause.post["dataset"], cause.post["id"]): cause for cause in causes}
    rows = claim_rows.select_posts(connection, story_posts, posts)
    return [posts[claim_rows.post_of(row)] for row in rows if row["created_at"] > since and not row["pinned"]]


def _has_returned(
    connection: sa.Connection, story: int, track: str, alerted: datetime | None, latest: datetime | None
) -> bool:
    """Whether a day with no post and no response lies between the two times."""
    if not alerted or not latest or latest - alerted < QUIET:
        return False
    if track == REVIVAL:
        return True
    active_until = alerted
    for post in connection.execute(
        _SPANS.where(story_posts.c.story == story, cascades.c.posted_at <= latest)
    ):
        if post.posted_at - active_until >= QUIET:
            return True
        active_until = max(active_until, post.posted_at + timedelta(seconds=post.last_age or 0))
    return False
