"""The exports that are written for readers."""

from collections import defaultdict
from collections.abc import Iterator

import polars as pl
import sqlalchemy as sa

from rumorscope.decisions import meaning_of, standing
from rumorscope.errors import InputError
from rumorscope.exports.claimreview import as_claim_reviews
from rumorscope.exports.report import as_report, as_story_report
from rumorscope.services.export.scope import Scope
from rumorscope.services.investigate import detail, story
from rumorscope.services.review.cases import case_of
from rumorscope.services.workspace.cascades import read_news
from rumorscope.store.sql import Row
from rumorscope.store.sql.tables import reviews, same_cascade, stories, story_posts, story_reviews


def claim_reviews(scope: Scope) -> bytes:
    """The decisions that stand, with their notes as they were written. `unclear` is none.

    A story's is one review, which lists the posts that were decided with it, and none that inherit it.
    """
    made: list[Row] = []
    by_story: dict[int, list[Row]] = defaultdict(list)
    decided = _decided_stories(scope)
    for review in _reviewed_posts(scope):
        of_story = decided.get(review["story"])
        is_alike = of_story and meaning_of(of_story["decision"]) == meaning_of(review["decision"])
        (by_story[review["story"]] if is_alike and review["story_review"] else made).append(review)
    for story_id, review in decided.items():
        posts = sorted(by_story[story_id], key=lambda post: (post["time"] is None, post["time"]))
        first = next(iter(posts), {"time": None, "claim": None})
        if posts or (review["title"] and not scope.dataset):
            claim = {"identifier": f"story:{story_id}", "claim": review["title"] or first["claim"]}
            made.append(review | claim | {"time": first["time"], "appearances": posts})
    if scope.story and not made:
        raise InputError(
            f"Story {scope.story} has no ClaimReview until it is decided, with a title or a post"
        )
    return as_claim_reviews(made)


def _reviewed_posts(scope: Scope) -> Iterator[Row]:
    """Each post's standing review, with its `story`, `identifier`, `time` and `claim`."""
    query = sa.select(reviews, story_posts.c.story).outerjoin(story_posts, same_cascade(story_posts, reviews))
    query = (query.where(story_posts.c.story == scope.story) if scope.story else query).order_by(reviews.c.id)
    for dataset, names in scope.names.items():
        latest = {
            row["news_id"]: row for row in scope.workspace.sql.rows(query.where(reviews.c.dataset == dataset))
        }
        news = read_news(
            scope.workspace, dataset, [one for one, row in latest.items() if standing(row["decision"])]
        )
        for news_id, time, claim in news.select("id", "time", pl.coalesce("title", "text")).rows():
            identifier = f"{dataset}:{names.post(news_id)}"
            yield latest[news_id] | {"identifier": identifier, "time": time, "claim": names.text(claim)}


def _decided_stories(scope: Scope) -> dict[int, Row]:
    """Each story's standing review, with the desk's `title`."""
    query = sa.select(story_reviews, stories.c.title).join(stories).order_by(story_reviews.c.id)
    rows = scope.workspace.sql.rows(query.where(stories.c.id == scope.story) if scope.story else query)
    latest = {row["story"]: row for row in rows}
    return {story_id: row for story_id, row in latest.items() if standing(row["decision"])}


def report(scope: Scope) -> bytes:
    if scope.story:
        return as_story_report(story.show(scope.workspace, scope.story), scope.names, scope.across_platforms)
    cascade = detail.show(scope.workspace, scope.news_id, scope.dataset)
    case = case_of(scope.workspace, cascade["dataset"], scope.news_id)
    return as_report(cascade, case, scope.names[cascade["dataset"]])
