"""What is known of a cascade's claim from elsewhere. It needs SQL alone."""

import sqlalchemy as sa

from rumorscope.services.claims.known import IS_ITS_FACT_CHECK, with_finding
from rumorscope.services.review.verdicts import dataset_of
from rumorscope.services.workspace import Workspace
from rumorscope.store import sql
from rumorscope.store.sql import Row, claim_rows, tables
from rumorscope.store.sql.claim_rows import Post, other_of, post_of, select_posts
from rumorscope.store.sql.tables import claim_matches, fact_checks

MOST_POSTS = 50


def same_claim(workspace: Workspace, news_id: str, dataset: str | None = None) -> dict[str, list[Row]]:
    """Return linked `posts`, the earliest first; matching `fact_checks`; and other posts' standing `reviews`.

    A fact-check or review has this post's `stance` to its claim. A post has few links, so reviews are also
    looked for a second link away. Those are not `direct`.
    """
    origin = (dataset_of(workspace, news_id, dataset), news_id)
    checks = (
        sa.select(fact_checks, *claim_matches.c["similarity", "matched_by", "stance"])
        .join_from(claim_matches, fact_checks, IS_ITS_FACT_CHECK)
        .where(*sql.of_cascades(claim_matches, origin[0], [news_id]))
        .order_by(claim_matches.c.similarity.desc(), fact_checks.c.id)
    )
    with workspace.sql.transaction() as connection:
        stances = {other_of(row): row["stance"] for row in select_posts(connection, claim_matches, [origin])}
        near = _neighbours(connection, [origin])
        direct = near.keys() | stances.keys()
        around = (direct | _neighbours(connection, list(near)).keys()) - {origin}
        posts = select_posts(connection, tables.cascades, near)
        reviews = sorted(select_posts(connection, tables.reviews, around), key=lambda row: row["id"])
        checked = list(map(with_finding, sql.stream(connection, checks)))
    posts.sort(key=lambda row: (row["posted_at"] is None, row["posted_at"], *post_of(row)))
    standing = {post_of(row): row for row in reviews}
    return {
        "posts": [
            {"dataset": row["dataset"], "id": row["news_id"], "time": row["posted_at"], "label": row["label"]}
            | {"text": row["excerpt"], **near[post_of(row)]}
            for row in posts[:MOST_POSTS]
        ],
        "fact_checks": checked,
        "reviews": [
            {name: value for name, value in row.items() if name != "id"}
            | {"direct": post in direct, "stance": stances.get(post, "mentions")}
            for post, row in sorted(
                standing.items(), key=lambda item: (item[0] not in direct, -item[1]["id"])
            )
        ],
    }


def _neighbours(connection: sa.Connection, posts: list[Post]) -> dict[Post, Row]:
    given = set(posts)
    return {
        end: {name: link[name] for name in ("similarity", "matched_by")}
        for dataset, news_ids in claim_rows.by_dataset(posts)
        for link in claim_rows.links(connection, dataset, news_ids, news_ids).values()
        for end in {post_of(link), other_of(link)} - given
    }
