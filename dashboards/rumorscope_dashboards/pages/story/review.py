"""The story page: deciding its ticked posts, and correcting the grouping.

The list of posts is drawn once, and again only after a change succeeds, so no post is ticked unseen.
"""

import json
from collections.abc import Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html, set_props

from rumorscope.errors import InputError
from rumorscope.phrases import counted
from rumorscope.services.admin.access import REVIEWER
from rumorscope.services.claims.stories import curating, review
from rumorscope.services.review import cases
from rumorscope_dashboards import parts
from rumorscope_dashboards.desk import desk, member
from rumorscope_dashboards.pages import shared
from rumorscope_dashboards.pages.review import decision_fields
from rumorscope_dashboards.pages.story.opened import id_in, page, story_in
from rumorscope_dashboards.parts import Row
from rumorscope_dashboards.views import View, go_to

MOST_POSTS, LONGEST_CHOICE = 100, 90


def post_list(story: Row, posts: Sequence[Row]) -> Any:
    """With a tick for each post that a decision on the story may cover."""
    if not member.may(REVIEWER):
        content, about = list(map(post_item, posts)), None
    else:
        ticked = [_value(post) for post in posts if not post["is_decided_alone"]]
        content = [dmc.CheckboxGroup(list(map(_tickable, posts)), id="ticked", value=ticked)]
        about = "A decision covers those left ticked. Untick any that makes another claim, or split it off."
    everything = parts.link("See them all", parts.address("/posts", story=story["id"], status="all"))
    more = len(posts) < story["posts"] and f"{len(posts)} of {story['posts']:,}, the undecided first"
    return parts.card(
        "Posts that assert it",
        html.Div(content, className="scroll"),
        parts.faint(more, everything) if more else None,
        None if posts else parts.faint("None."),
        about=about if posts else None,
    )


def post_item(post: Row) -> Any:
    return parts.item(
        shared.excerpt(post["dataset"], post["id"], post["text"]),
        parts.decision_tag(post),
        post["is_decided_alone"] and "decided on its own",
        post["dataset"],
        parts.when(post["posted_at"]),
        counted(post["reach"], "response"),
    )


def _tickable(post: Row) -> Any:
    label = {"aria-label": f"Decide {parts.cut(post['text'], LONGEST_CHOICE)}"}
    tick = dmc.Checkbox(value=_value(post), disabled=post["is_decided_alone"], **label)
    return html.Div([tick, post_item(post)], className="tickable")


def cards(story: Row, posts: Sequence[Row], corrections: Sequence[Row]) -> Any:
    if not member.may(REVIEWER):
        return parts.card("Review", history(60), about="Your role lets you read reviews.")
    words = cases.decision_words(desk.workspace, *{post["dataset"] for post in posts})
    title = dmc.Textarea(
        id="claim",
        label="The claim, in your words",
        description="It titles the story, and still matches new posts once these are deleted.",
        value=story["title"] if story["is_titled"] else "",
        autosize=True,
    )
    is_confirming = story["decision"] and story["undecided"]
    deciding = [
        dcc.Input(id="version", type="hidden", value=story["version"]),
        dcc.Input(id="stated", type="hidden", value=title.value),
        title,
        *decision_fields(words, story["decision"], f"story {story['id']}"),
        dmc.Group(
            [
                decide("Confirm for ticked posts" if is_confirming else "Record decision"),
                entitle("Save title", variant="default"),
            ],
            gap="xs",
        ),
    ]
    choices = [
        {"value": _value(post), "label": parts.cut(post["text"], LONGEST_CHOICE)}
        for post in (*posts, *corrections)
    ]
    regrouping = [
        dmc.MultiSelect(
            id="moved", label="Posts that belong elsewhere", data=choices, value=[], searchable=True
        ),
        dmc.NumberInput(
            id="other", label="Another story's number", min=1, allowDecimal=False, hideControls=True
        ),
        dmc.Group(
            [
                split("Split off", variant="default"),
                move("Move there", variant="default"),
                merge("Merge this story into it", variant="default"),
            ],
            gap="xs",
        ),
    ]
    return dmc.Stack(
        [
            parts.card(
                "Review",
                parts.form("story-decide", dmc.Stack(deciding, gap="sm")),
                html.H3("History"),
                history(60),
            ),
            parts.card("Regroup", dmc.Stack(regrouping, gap="sm"), about="The program never undoes these."),
        ]
    )


@page.panel(follows_actions=True)
def history(view: View) -> Any:
    events = [
        parts.item(
            html.Div(
                [
                    html.B(event["reviewer"]),
                    " decided ",
                    parts.tag(event["decision"], "cool"),
                    html.Div(event["note"], className="text"),
                ]
            ),
            parts.when(event["created_at"]),
            f"with {counted(event['posts'], 'post')}",
        )
        for event in reversed(review.case_of(desk.workspace, id_in(view))["history"])
    ]
    return html.Div(events or parts.faint("Nobody has decided it yet."), className="scroll")


@page.action(REVIEWER, "version", "decision", "note", "ticked", "claim", "stated")
def decide(
    view: View, version: int, decision: str | None, note: str, ticked: list[str], title: str, stated: str
) -> str:
    if not decision:
        raise InputError("Choose a decision first.")
    story = id_in(view)
    if title != stated:
        curating.set_title(desk.workspace, story, title)
    try:
        covered = review.decide(desk.workspace, story, member.name, version, decision, _posts(ticked), note)
    except cases.Conflict:
        set_props("version", {"value": review.case_of(desk.workspace, story)["version"]})
        raise
    set_props("note", {"value": ""})
    _reopen(story)
    return f"The decision is recorded, with {counted(len(covered), 'post')}."


@page.action(REVIEWER, "claim")
def entitle(view: View, title: str) -> str:
    curating.set_title(desk.workspace, id_in(view), title)
    desk.runner.wake()
    set_props("stated", {"value": title})
    set_props("story-title", {"children": story_in(view)["title"]})
    return "The title is saved."


@page.action(REVIEWER, "moved")
def split(view: View, moved: list[str]) -> str:
    story = curating.move(desk.workspace, id_in(view), _posts(moved))
    _reopen(story)
    return f"They are now story {story}."


@page.action(REVIEWER, "moved", "other")
def move(view: View, moved: list[str], other: Any) -> str:
    story = curating.move(desk.workspace, id_in(view), _posts(moved), _number(other))
    _reopen(story)
    return f"They are now in story {story}."


@page.action(REVIEWER, "other")
def merge(view: View, other: Any) -> str:
    story = curating.merge(desk.workspace, id_in(view), _number(other))
    _reopen(story)
    return f"It is merged into story {story}."


def _reopen(story: int) -> None:
    desk.runner.wake()
    go_to(parts.story_address(story), replace=True)


def _number(value: Any) -> int:
    if not isinstance(value, int):
        raise InputError("Give the other story's number first.")
    return value


def _value(post: Row) -> str:
    return json.dumps([post["dataset"], post["id"]])


def _posts(values: list[str] | None) -> set[tuple[str, str]]:
    return {(dataset, news_id) for dataset, news_id in map(json.loads, values or ())}
