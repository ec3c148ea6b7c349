"""What is known of a cascade's claim from elsewhere. It needs SQL alone."""

from itertools import groupby

import sqlalchemy as sa

from rumorscope.services.review.verdicts import dataset_of
from rumorscope.services.workspace import Workspace
from rumorscope.store import sql
from rumorscope.store.sql import Row, claim_rows, tables
from rumorscope.store.sql.tables import FACT_CHECKS

MOST_POSTS = 50

Post = tuple[str, str]


def same_claim(workspace: Workspace, news_id: str, dataset: str | None = None) -> dict[str, list[Row]]:
    """Linked `posts`, the earliest first; matching `fact_checks`; and other posts' standing `reviews`.

    A post has few links, so reviews are also looked for a second link away. Those are not `direct`.
    """
    origin = (dataset_of(workspace, news_id, dataset), news_id)
    with workspace.sql.transaction() as connection:
        near = _neighbours(connection, [origin])
        checks = {post[1]: near.pop(post) for post in list(near) if post[0] == FACT_CHECKS}
        around = (near.keys() | _neighbours(connection, list(near)).keys()) - {origin}
        posts = _rows(connection, tables.cascades, list(near))
        reviews = sorted(_rows(connection, tables.reviews, list(around)), key=lambda row: row["id"])
        checked = list(
            sql.stream(connection, tables.fact_checks.select().where(tables.fact_checks.c.id.in_(checks)))
        )
    posts.sort(key=lambda row: (row["posted_at"] is None, row["posted_at"], *_post(row)))
    standing = {_post(row): row for row in reviews}
    return {
        "posts": [
            {"dataset": row["dataset"], "id": row["news_id"], "time": row["posted_at"], "label": row["label"]}
            | {"text": row["excerpt"], **near[_post(row)]}
            for row in posts[:MOST_POSTS]
        ],
        "fact_checks": sorted(
            (row | checks[row["id"]] for row in checked), key=lambda row: -row["similarity"]
        ),
        "reviews": [
            {name: value for name, value in row.items() if name != "id"} | {"direct": post in near}
            for post, row in sorted(standing.items(), key=lambda item: (item[0] not in near, -item[1]["id"]))
        ],
    }


def _post(row: Row) -> Post:
    return row["dataset"], row["news_id"]


def _by_dataset(posts: list[Post]) -> list[tuple[str, list[str]]]:
    return [
        (dataset, [post[1] for post in some])
        for dataset, some in groupby(sorted(posts), lambda post: post[0])
    ]


def _rows(connection: sa.Connection, table: sa.Table, posts: list[Post]) -> list[Row]:
    return [row for some in _by_dataset(posts) for row in sql.select_cascades(connection, table, *some)]


def _neighbours(connection: sa.Connection, posts: list[Post]) -> dict[Post, Row]:
    given = set(posts)
    return {
        end: {name: link[name] for name in ("similarity", "matched_by")}
        for dataset, news_ids in _by_dataset(posts)
        for link in claim_rows.links(connection, dataset, news_ids, news_ids).values()
        for end in {_post(link), (link["other_dataset"], link["other_id"])} - given
    }
