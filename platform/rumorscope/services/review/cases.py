"""A desk's work on one cascade: who has it, what was noted and what was decided.

A case is only ever added to, and scoring never touches it. Its version counts its decisions and assignments.
Whoever adds one says which version they saw, or else may change only a case that is nobody else's.
"""

from collections.abc import Iterable

import sqlalchemy as sa

from rumorscope.defaults import UNDECIDED
from rumorscope.errors import InputError
from rumorscope.services.models import registry
from rumorscope.services.review.verdicts import dataset_of
from rumorscope.services.workspace import Workspace
from rumorscope.store.sql import Row, changes
from rumorscope.store.sql.tables import cascades, case_events, reviews

DECISION, ASSIGNMENT, NOTE = "decision", "assignment", "note"
UNCLEAR = "unclear"
LONGEST = {"decision": 100, "reviewer": 100, "assignee": 100, "note": 10_000}


class Conflict(InputError):
    """Someone else changed the case first."""


def review_history(workspace: Workspace, news_id: str | None = None, dataset: str | None = None) -> list[Row]:
    """The oldest first, so a cascade's last row is the decision that stands."""
    query = sa.select(*reviews.c["created_at", "dataset", "news_id", "decision", "reviewer", "note"])
    if news_id is not None:
        query = query.filter_by(dataset=dataset_of(workspace, news_id, dataset), news_id=news_id)
    elif dataset is not None:
        query = query.filter_by(dataset=workspace.datasets(dataset)[0]["name"])
    return workspace.sql.rows(query.order_by(reviews.c.id))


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
    version: int | None,
    decision: str,
    note: str | None = None,
) -> None:
    member, decision = _checked("reviewer", member.strip()), _checked("decision", decision.strip().lower())
    note = _checked("note", note) if note and note.strip() else None
    event = reviews.insert().values(decision=decision, reviewer=member, note=note)
    _add(workspace, dataset, news_id, member, version, event, ("claims", "priority"))


def assign(
    workspace: Workspace, dataset: str, news_id: str, member: str, version: int, assignee: str | None
) -> None:
    """With no assignee, the case is nobody's again."""
    text = _checked("assignee", assignee) if assignee else None
    event = case_events.insert().values(kind=ASSIGNMENT, member=member, text=text)
    _add(workspace, dataset, news_id, member, version, event)


def add_note(workspace: Workspace, dataset: str, news_id: str, member: str, note: str) -> None:
    cascade = {"dataset": dataset_of(workspace, news_id, dataset), "news_id": news_id}
    event = case_events.insert().values(kind=NOTE, member=member, text=_checked("note", note))
    workspace.sql.execute(event.values(cascade))


def decision_words(workspace: Workspace, dataset: str) -> list[str]:
    """The data set's labels. While it has fewer than two: the decisions so far, then its model's labels."""
    words: set[str] = set()
    for column in (cascades.c.label, reviews.c.decision):
        if len(words) < 2:
            words |= set(workspace.sql.values(sa.select(column).filter_by(dataset=dataset).distinct()))
            words -= {None, *UNDECIDED}
    if len(words) < 2:
        name, *_ = registry.models_for(workspace, workspace.datasets(dataset)[0])
        words |= set(registry.find_model(workspace, name)["classes"])
    return [*sorted(words), UNCLEAR]


def _checked(name: str, text: str) -> str:
    if not text.strip() or len(text) > LONGEST[name] or "\0" in text:
        raise InputError(f"A review's {name} takes 1 to {LONGEST[name]:,} characters of text")
    return text


def _add(
    workspace: Workspace,
    dataset: str,
    news_id: str,
    member: str,
    version: int | None,
    event: sa.Insert,
    steps: Iterable[changes.Step] = (),
) -> None:
    with workspace.lock("reviews"):
        case = case_of(workspace, dataset, news_id)
        last = {one["kind"]: one["member"] for one in case["history"]}
        others = [one for one in (last.get(DECISION), case["assignee"]) if one not in (None, member)]
        if version is None and others:
            raise Conflict(
                f"{others[0]} has decided this case or is assigned to it, so nothing was recorded. "
                f"Read its history, then try again with --seen {case['version']}."
            )
        if version not in (None, case["version"]):
            changers = [one["member"] for one in case["history"] if one["kind"] != NOTE]
            raise Conflict(
                f"{changers[-1] if changers else 'Someone'} changed this case after you read it, so nothing "
                "was recorded. Read its history, then try again."
            )
        with workspace.sql.transaction() as connection:
            connection.execute(event.values(dataset=dataset, news_id=news_id))
            changes.note(connection, steps, dataset, [news_id])
