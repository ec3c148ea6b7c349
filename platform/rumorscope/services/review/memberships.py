"""A post's place in its story, as SQL expressions over `story_posts` and `rankings`."""

import sqlalchemy as sa

from rumorscope.store.sql.tables import rankings, story_posts, story_reviews

# A match to a claim found false is surer than the reading of one post against another.
IS_CORRECTION = sa.case(
    (rankings.c.flag == "correction", sa.true()),
    (rankings.c.flag == "repeat", sa.false()),
    else_=sa.func.coalesce(story_posts.c.denies, sa.false()),
)


def story_decision(story: sa.ColumnElement[int]) -> sa.ScalarSelect[str]:
    """The latest decision on that story."""
    decisions = sa.select(story_reviews.c.decision).where(story_reviews.c.story == story)
    return (
        decisions.correlate_except(story_reviews)
        .order_by(story_reviews.c.id.desc())
        .limit(1)
        .scalar_subquery()
    )
