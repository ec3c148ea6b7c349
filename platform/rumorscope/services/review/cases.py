"""A desk's work on one cascade: who has it, what was noted and what was decided.

A case is only ever added to, and scoring never touches it. Its version counts its decisions and assignments.
Whoever adds one says which version they saw, or else may change only a case that is nobody else's.
"""

from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from rumorscope.decisions import MEANINGS, SYNONYMS, UNCLEAR, meaning_of
from rumorscope.errors import InputError
from rumorscope.services.review.verdicts import dataset_of
from rumorscope.services.workspace import Workspace
from rumorscope.store.sql import Row, changes
from rumorscope.store.sql.edits import EDIT
from rumorscope.store.sql.tables import cascades, case_events, members, reviews, same_cascade

DECISION, ASSIGNMENT, NOTE = "decision", "assignment", "note"
LONGEST = {"decision": 100, "reviewer": 100, "note": 10_000, "title": 500}
AFTER_A_DECISION: tuple[changes.Step, ...] = ("claims", "priority")


def _latest(column: sa.Column[Any], *conditions: Any) -> sa.ScalarSelect[Any]:
    table = column.table
    query = sa.select(column).where(same_cascade(table, cascades), *conditions).correlate(cascades)
    return query.order_by(table.c.id.desc()).limit(1).scalar_subquery()


def standing_decisions() -> sa.Select:
    """The `dataset`, `news_id` and `decision` of each decided case. `unclear` leaves a case open."""
    latest = sa.select(sa.func.max(reviews.c.id)).group_by(*reviews.c["dataset", "news_id"]).correlate(None)
    query = sa.select(*reviews.c["dataset", "news_id", "decision"])
    return query.where(reviews.c.id.in_(latest), reviews.c.decision.not_in(SYNONYMS[UNCLEAR]))


# Expressions over the `cascades` table.
DECISION_THAT_STANDS = _latest(reviews.c.decision)
ASSIGNEE = _latest(case_events.c.text, case_events.c.kind == ASSIGNMENT)
TEXT_CHANGED = _latest(case_events.c.created_at, case_events.c.kind == EDIT) > _latest(reviews.c.created_at)
IS_DECIDED = sa.tuple_(*cascades.c["dataset", "news_id"]).in_(
    standing_decisions().with_only_columns(*reviews.c["dataset", "news_id"])
)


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
    history = sorted(decisions + others, key=lambda event: event["created_at"])
    turns = [event["kind"] for event in history if event["kind"] in (DECISION, EDIT)]
    standing = {event["kind"]: event["text"] for event in decisions + others}
    return {
        "version": sum(event["kind"] in (DECISION, ASSIGNMENT) for event in decisions + others),
        "decision": standing.get(DECISION),
        "assignee": standing.get(ASSIGNMENT),
        "text_changed": turns[-1:] == [EDIT],
        "history": history,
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
    review = checked_review(workspace, [dataset], member, decision, note)
    _add(
        workspace,
        dataset,
        news_id,
        review["reviewer"],
        version,
        reviews.insert().values(review),
        AFTER_A_DECISION,
    )


def checked_review(
    workspace: Workspace, datasets: Iterable[str], member: str, decision: str, note: str | None
) -> Row:
    """The `decision`, `reviewer` and `note` as they are stored. A label must be one of each data set's."""
    member, decision = checked("reviewer", member.strip()), checked("decision", decision.strip().lower())
    if decision not in MEANINGS and decision not in (words := decision_words(workspace, *datasets)):
        raise InputError(f"The decision {decision!r} is not one of: {', '.join(words)}")
    note = checked("note", note) if note and note.strip() else None
    return {"decision": decision, "reviewer": member, "note": note}


def assign(
    workspace: Workspace, dataset: str, news_id: str, member: str, version: int, assignee: str | None
) -> None:
    """With no assignee, the case is nobody's again."""
    able = {name.casefold(): name for name in assignees(workspace, member)}
    if assignee and assignee.strip().casefold() not in able:
        raise InputError(
            f"{assignee[:80]!r} is no member who may review: choose one of {', '.join(able.values())}"
        )
    text = able[assignee.strip().casefold()] if assignee else None
    event = case_events.insert().values(kind=ASSIGNMENT, member=member, text=text)
    _add(workspace, dataset, news_id, member, version, event)


def assignees(workspace: Workspace, member: str) -> list[str]:
    """The members who may review, and the one who asks, who may have come by the secret link."""
    able = sa.select(members.c.name).where(members.c.role != "viewer")
    return sorted({member, *workspace.sql.values(able)})


def add_note(workspace: Workspace, dataset: str, news_id: str, member: str, note: str) -> None:
    cascade = {"dataset": dataset_of(workspace, news_id, dataset), "news_id": news_id}
    event = case_events.insert().values(kind=NOTE, member=member, text=checked("note", note))
    workspace.sql.execute(event.values(cascade))


def decision_words(workspace: Workspace, *datasets: str) -> list[str]:
    """The labels that the data sets share, and one word for each meaning that they leave out."""
    labels = set.intersection(*(_labels(workspace, dataset) for dataset in datasets)) if datasets else set()
    words = [*sorted(labels), *(meaning for meaning in SYNONYMS if meaning not in map(meaning_of, labels))]
    return sorted(words, key=lambda word: meaning_of(word) == UNCLEAR)


def _labels(workspace: Workspace, dataset: str) -> set[str]:
    labels = sa.select(cascades.c.label).filter_by(dataset=dataset).where(cascades.c.label.is_not(None))
    return set(workspace.sql.values(labels.distinct()))


def checked(name: str, text: str) -> str:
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
