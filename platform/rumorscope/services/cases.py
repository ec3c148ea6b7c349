"""A desk's work on one cascade: who has it, what was noted and what was decided.

A case's version counts its decisions and assignments. Whoever adds one says which version they saw.
"""

import sqlalchemy as sa

from rumorscope.errors import InputError
from rumorscope.services import models
from rumorscope.services.labels import UNDECIDED
from rumorscope.services.reviews import checked, review_fields, review_history
from rumorscope.services.verdicts import dataset_of
from rumorscope.services.workspace import Workspace
from rumorscope.store.sql import Row
from rumorscope.store.tables import cascades, case_events, reviews

DECISION, ASSIGNMENT, NOTE = "decision", "assignment", "note"
UNCLEAR = "unclear"


class Conflict(InputError):
    """Someone else changed the case first."""


def case_of(workspace: Workspace, dataset: str, news_id: str) -> Row:
    """Its `history`, the oldest first, and the `decision` and `assignee` that stand."""
    decisions = [
        {"created_at": row["created_at"], "kind": DECISION, "member": row["reviewer"]}
        | {"text": row["decision"], "note": row["note"]}
        for row in review_history(workspace, news_id, dataset)
    ]
    query = sa.select(*case_events.c["created_at", "kind", "member", "text"]).order_by(case_events.c.id)
    others = [
        row | {"note": None} for row in workspace.sql.rows(query.filter_by(dataset=dataset, news_id=news_id))
    ]
    standing = {event["kind"]: event["text"] for event in decisions + others}
    return {
        "version": sum(event["kind"] != NOTE for event in decisions + others),
        "decision": standing.get(DECISION),
        "assignee": standing.get(ASSIGNMENT),
        "history": sorted(decisions + others, key=lambda event: event["created_at"]),
    }


def decide(
    workspace: Workspace,
    dataset: str,
    news_id: str,
    member: str,
    version: int,
    decision: str,
    note: str | None = None,
) -> None:
    _add(workspace, dataset, news_id, version, reviews.insert().values(review_fields(decision, member, note)))


def assign(
    workspace: Workspace, dataset: str, news_id: str, member: str, version: int, assignee: str | None
) -> None:
    """With no assignee, the case is nobody's again."""
    text = checked("assignee", assignee) if assignee else None
    event = case_events.insert().values(kind=ASSIGNMENT, member=member, text=text)
    _add(workspace, dataset, news_id, version, event)


def add_note(workspace: Workspace, dataset: str, news_id: str, member: str, note: str) -> None:
    cascade = {"dataset": dataset_of(workspace, news_id, dataset), "news_id": news_id}
    event = case_events.insert().values(kind=NOTE, member=member, text=checked("note", note))
    workspace.sql.execute(event.values(cascade))


def decision_words(workspace: Workspace, dataset: str) -> list[str]:
    """The data set's labels. While it has fewer than two: the decisions so far, then its model's labels."""
    words: set[str] = set()
    for column in (cascades.c.label, reviews.c.decision):
        if len(words) < 2:
            words |= set(workspace.sql.values(sa.select(column).filter_by(dataset=dataset).distinct()))
            words -= {None, *UNDECIDED}
    if len(words) < 2:
        name, *_ = models.models_for(workspace, workspace.datasets(dataset)[0])
        words |= set(models.find_model(workspace, name)["classes"])
    return [*sorted(words), UNCLEAR]


def _add(workspace: Workspace, dataset: str, news_id: str, version: int, event: sa.Insert) -> None:
    with workspace.lock("reviews"):
        case = case_of(workspace, dataset, news_id)
        if case["version"] != version:
            changers = [one["member"] for one in case["history"] if one["kind"] != NOTE]
            raise Conflict(
                f"{changers[-1] if changers else 'Someone'} changed this case after you read it, so nothing "
                "was recorded. Read its history, then try again."
            )
        workspace.sql.execute(event.values(dataset=dataset, news_id=news_id))
