"""People's decisions on cascades. They are only ever added to, and scoring never touches them."""

import sqlalchemy as sa

from rumorscope.errors import InputError
from rumorscope.services.verdicts import dataset_of
from rumorscope.services.workspace import Workspace
from rumorscope.store.sql import Row
from rumorscope.store.tables import reviews

LONGEST = {"decision": 100, "reviewer": 100, "assignee": 100, "note": 10_000}


def add_review(
    workspace: Workspace,
    news_id: str,
    decision: str,
    reviewer: str,
    note: str | None = None,
    dataset: str | None = None,
) -> None:
    fields = review_fields(decision, reviewer, note)
    cascade = {"dataset": dataset_of(workspace, news_id, dataset), "news_id": news_id}
    with workspace.lock("reviews"):
        workspace.sql.execute(reviews.insert().values(cascade | fields))


def review_fields(decision: str, reviewer: str, note: str | None) -> Row:
    return {
        "decision": checked("decision", decision.strip().lower()),
        "reviewer": checked("reviewer", reviewer.strip()),
        "note": checked("note", note) if note and note.strip() else None,
    }


def checked(name: str, text: str) -> str:
    if not text.strip() or len(text) > LONGEST[name] or "\0" in text:
        raise InputError(f"A review's {name} takes 1 to {LONGEST[name]:,} characters of text")
    return text


def review_history(workspace: Workspace, news_id: str | None = None, dataset: str | None = None) -> list[Row]:
    """The oldest first, so a cascade's last row is the decision that stands."""
    query = sa.select(*reviews.c["created_at", "dataset", "news_id", "decision", "reviewer", "note"])
    if news_id is not None:
        query = query.filter_by(dataset=dataset_of(workspace, news_id, dataset), news_id=news_id)
    elif dataset is not None:
        query = query.filter_by(dataset=workspace.datasets(dataset)[0]["name"])
    return workspace.sql.rows(query.order_by(reviews.c.id))
