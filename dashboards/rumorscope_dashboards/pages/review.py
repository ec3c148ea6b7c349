"""The cascade page: assigning, deciding and noting."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html, set_props

from rumorscope.decisions import meaning_of
from rumorscope.errors import InputError
from rumorscope.services.admin import access
from rumorscope.services.review import cases
from rumorscope_dashboards import parts
from rumorscope_dashboards.desk import desk, member
from rumorscope_dashboards.pages.opened import cascade_in, page
from rumorscope_dashboards.parts import Row
from rumorscope_dashboards.views import View


def card(cascade: Row) -> Any:
    if not member.may(access.REVIEWER):
        return parts.card("Review", history(60), about="Your role lets you read reviews.")
    case = cases.case_of(desk.workspace, cascade["dataset"], cascade["id"])
    assignee = dmc.Select(
        id="assignee", label="Assignee", placeholder="Nobody", clearable=True, flex=1, **_assignee(case)
    )
    words = cases.decision_words(desk.workspace, cascade["dataset"])
    deciding = [
        *decision_fields(words, case["decision"], f"{cascade['dataset']} {cascade['id']}"),
        dmc.Group([decide("Record decision"), add_note("Add note", variant="default")], gap="xs"),
    ]
    form = [
        dcc.Input(id="version", type="hidden", value=case["version"]),
        dmc.Group([assignee, assign("Assign", variant="default")], align="end", gap="xs"),
        parts.form("cascade-decide", dmc.Stack(deciding, gap="sm")),
        parts.keys(
            **{
                f"1–{min(len(words), 9)}": "choose",
                "Enter": "record",
                "n": "note",
                "j": "next case",
                "u": "list",
            }
        ),
    ]
    return parts.card("Review", dmc.Stack(form, gap="sm"), html.H3("History"), history(60))


def decision_fields(words: list[str], decision: str | None, case: str) -> list[Any]:
    """The choice of a decision, set to the one that stands, and the note."""
    alike = next((word for word in words if meaning_of(word) == meaning_of(decision or "")), None)
    choices = dmc.Group([dmc.Radio(label=word, value=word) for word in words], gap="sm", mt=4)
    # The tab keeps the draft, through a link, a reload or a new sign-in.
    draft = {"persistence": f"{member.name} {case}", "persistence_type": "session"}
    return [
        dmc.RadioGroup(
            choices, id="decision", label="Decision", value=decision if decision in words else alike
        ),
        dmc.Textarea(id="note", label="Note", value="", autosize=True, minRows=2, maxRows=10, **draft),
    ]


@page.panel(follows_actions=True)
def history(view: View) -> Any:
    events = [_event(event) for event in reversed(cases.case_of(desk.workspace, *_key(view))["history"])]
    return html.Div(events or parts.faint("Nobody has worked on it yet."), className="scroll")


@page.action(access.REVIEWER, "version", "assignee")
def assign(view: View, version: int, assignee: str | None) -> str:
    with _changing(view, version):
        cases.assign(desk.workspace, *_key(view), member.name, version, assignee)
    return f"Assigned to {assignee or 'nobody'}."


@page.action(access.REVIEWER, "version", "decision", "note")
def decide(view: View, version: int, decision: str | None, note: str) -> str:
    _show_assignee(view)
    if not decision:
        raise InputError("Choose a decision first.")
    with _changing(view, version):
        cases.decide(desk.workspace, *_key(view), member.name, version, decision, note)
    desk.runner.wake()
    set_props("note", {"value": ""})
    return "The decision is recorded."


@page.action(access.REVIEWER, "note")
def add_note(view: View, note: str) -> str:
    _show_assignee(view)
    cases.add_note(desk.workspace, *_key(view), member.name, note)
    set_props("note", {"value": ""})
    return "The note is added."


@contextmanager
def _changing(view: View, version: int) -> Iterator[None]:
    """The form's version moves only by the reviewer's own change, or with a refusal that tells of one."""
    try:
        yield
    except cases.Conflict:
        set_props("version", {"value": _show_assignee(view)["version"]})
        raise
    set_props("version", {"value": version + 1})


def _show_assignee(view: View) -> Row:
    """Put the case's present assignee in the field, and return the case."""
    set_props("assignee", _assignee(case := cases.case_of(desk.workspace, *_key(view))))
    return case


def _assignee(case: Row) -> dict[str, Any]:
    names = {*cases.assignees(desk.workspace, member.name), *filter(None, [case["assignee"]])}
    return {"data": sorted(names), "value": case["assignee"]}


def _key(view: View) -> tuple[str, str]:
    cascade = cascade_in(view)
    return cascade["dataset"], cascade["id"]


def _event(event: Row) -> Any:
    deeds = {
        cases.DECISION: [" decided ", parts.tag(event["text"], "cool")],
        cases.ASSIGNMENT: [f" assigned it to {event['text'] or 'nobody'}"],
        cases.NOTE: [" noted"],
        cases.EDIT: [" changed the post's text, after the decision"],
    }
    note = event["text"] if event["kind"] == cases.NOTE else event["note"]
    lines = [html.Div(note, className="text"), parts.faint(parts.when(event["created_at"]))]
    return html.Div([html.B(event["member"]), *deeds[event["kind"]], *lines], className="item")
