"""The cascade page: assigning, deciding and noting."""

from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html, set_props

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
    able = [
        one["name"]
        for one in access.list_members(desk.workspace)
        if access.Member(one["name"], one["role"]).may(access.REVIEWER)
    ]
    names = sorted({member.name, *able, *filter(None, [cascade["assignee"]])})
    assignee = dmc.Select(
        id="assignee",
        label="Assignee",
        placeholder="Nobody",
        data=names,
        value=cascade["assignee"],
        clearable=True,
        flex=1,
    )
    words = [
        dmc.Radio(label=word, value=word) for word in cases.decision_words(desk.workspace, cascade["dataset"])
    ]
    form = [
        dmc.Group([assignee, assign("Assign", variant="default")], align="end", gap="xs"),
        dmc.RadioGroup(dmc.Group(words, gap="sm", mt=4), id="decision", label="Decision"),
        dmc.Textarea(id="note", label="Note", value="", autosize=True, minRows=2, maxRows=10),
        dmc.Group([decide("Record decision"), add_note("Add note", variant="default")], gap="xs"),
    ]
    return parts.card("Review", dmc.Stack(form, gap="sm"), html.H3("History"), history(60))


@page.panel(follows_actions=True)
def history(view: View) -> Any:
    """The version travels with the history, so it is always that of what the reviewer has before them."""
    case = cases.case_of(desk.workspace, *_key(view))
    events = [_event(event) for event in reversed(case["history"])] or parts.faint(
        "Nobody has worked on it yet."
    )
    return [
        dcc.Input(id="version", type="hidden", value=case["version"]),
        html.Div(events, className="scroll"),
    ]


@page.action(access.REVIEWER, "version", "assignee")
def assign(view: View, version: int, assignee: str | None) -> str:
    cases.assign(desk.workspace, *_key(view), member.name, version, assignee)
    return f"Assigned to {assignee or 'nobody'}."


@page.action(access.REVIEWER, "version", "decision", "note")
def decide(view: View, version: int, decision: str | None, note: str) -> str:
    if not decision:
        raise InputError("Choose a decision first.")
    cases.decide(desk.workspace, *_key(view), member.name, version, decision, note)
    desk.runner.wake()
    set_props("note", {"value": ""})
    return "The decision is recorded."


@page.action(access.REVIEWER, "note")
def add_note(view: View, note: str) -> str:
    cases.add_note(desk.workspace, *_key(view), member.name, note)
    set_props("note", {"value": ""})
    return "The note is added."


def _key(view: View) -> tuple[str, str]:
    cascade = cascade_in(view)
    return cascade["dataset"], cascade["id"]


def _event(event: Row) -> Any:
    deeds = {
        cases.DECISION: [" decided ", parts.tag(event["text"], "cool")],
        cases.ASSIGNMENT: [f" assigned it to {event['text'] or 'nobody'}"],
        cases.NOTE: [" noted"],
    }
    note = event["text"] if event["kind"] == cases.NOTE else event["note"]
    lines = [html.Div(note, className="text"), parts.faint(parts.when(event["created_at"]))]
    return html.Div([html.B(event["member"]), *deeds[event["kind"]], *lines], className="item")
