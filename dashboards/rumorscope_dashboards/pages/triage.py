"""What deserves attention now."""

from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from functools import partial
from typing import Any

import dash_mantine_components as dmc
from dash import html

from rumorscope.phrases import counted
from rumorscope.services.review import triage
from rumorscope.services.review.ranked import Filters, count, ranked_cascades
from rumorscope.signals.priority import FLAGS
from rumorscope_dashboards import live, parts
from rumorscope_dashboards.desk import desk, member
from rumorscope_dashboards.page import Page
from rumorscope_dashboards.pages import shared
from rumorscope_dashboards.pages.lists import ListPage, search_of
from rumorscope_dashboards.views import View, whole

FILTERS = ("search", "dataset", "flag", "verdict", "status", "assignee", "from", "to", "sort")
STATUSES = {"open": "Undecided", "decided": "Decided", "alerted": "With an alert"}
STATUSES |= {"mine": "Assigned to me", "changed": "Changed since my last visit", "all": "Decided or not"}
SORTS = {"priority": "By priority", "risk": "By risk", "reach": "By reach", "growth": "By growth"}
SORTS |= {"newest": "Newest first"}
EXPORTS = {"This list, for Excel": ("verdicts", "xlsx"), "This list, as CSV": ("verdicts", "csv")}
EXPORTS |= {"All decisions, as ClaimReview": ("reviews", "json")}
SHOWN = 25

page = Page("triage", "/posts", "Triage")
page.rewinds("page", *FILTERS)
frame = ListPage(page)


@page.layout
def layout(view: View) -> Any:
    if not (datasets := [row["name"] for row in desk.workspace.datasets()]):
        return frame.empty(view)

    choice = partial(shared.filter_choice, page, view)

    def day(parameter: str, hint: str) -> Any:
        props = {"placeholder": hint, "aria-label": hint, "valueFormat": "YYYY-MM-DD", "clearable": True}
        midnight = _midnight(view.get(parameter))
        return dmc.DateInput(id=page.id(parameter), value=midnight and f"{midnight:%Y-%m-%d}", **props)

    words = triage.verdict_words(desk.workspace)
    filters = [
        choice("dataset", "All data sets", datasets),
        choice("flag", "Any flag", list(FLAGS)),
        choice("verdict", "Any verdict", words, display=None if words else "none"),
        choice("status", "Status", STATUSES, "open"),
        choice("assignee", "Any assignee", triage.assignees_in_use(desk.workspace)),
        day("from", "Posted from"),
        day("to", "Posted until"),
        choice("sort", "Order", SORTS, "priority"),
    ]
    return [
        parts.heading(
            "Triage",
            _about(view),
            export(36, meanwhile=parts.downloads("Export", {})),
        ),
        *frame.body(view, filters, ranked(600)),
    ]


@page.panel(*FILTERS)
def export(view: View) -> Any:
    return parts.downloads("Export", EXPORTS, **_filters(view).model_dump(mode="json", exclude_defaults=True))


@live.panel(page, *FILTERS, "page")
def ranked(view: View) -> Any:
    workspace, filters, since = desk.workspace, _filters(view), triage.visit(desk.workspace, member.name)
    first = page.offset(view, "page", total := count(workspace, filters), SHOWN)
    if not (cascades := ranked_cascades(workspace, filters, SHOWN, first)):
        everything = parts.link(
            "look among all cascades", parts.address("/posts", search=filters.search, status="all")
        )
        title = "No undecided cascade matches" if filters.status == "open" else "No cascade matches"
        return parts.empty(title, "Try fewer words, or ", everything, ".")
    shown = f"{first + 1:,}–{first + len(cascades):,} of {counted(total, 'cascade')}"
    return [
        shared.cascade_list(cascades, triage.changes_since(workspace, cascades, since) if since else None),
        parts.faint(shown),
    ]


def _about(view: View) -> Any:
    if story := whole(view, "story", 0):
        return html.Span(["The posts of ", parts.link(f"story {story}", parts.story_address(story)), "."])
    return "What to check first, post by post. No flag says that a post is true or false."


def _filters(view: View) -> Filters:
    """The list and its export both go by these."""
    wanted: dict[str, Any] = {name: view[name] for name in FILTERS if name in view}
    since, last_day = triage.visit(desk.workspace, member.name), _midnight(view.get("to"))
    others: dict[str, Any] = {"mine": {"assignee": member.name}, "changed": {"since": since}, "all": {}}
    if (status := wanted.setdefault("status", "open")) in others:
        wanted |= {"status": None, **others[status]}
    wanted |= {
        "posted_since": _midnight(view.get("from")),
        "posted_before": last_day and last_day + timedelta(days=1),
    }
    wanted["story"] = whole(view, "story", 0) or None
    return Filters.model_validate(wanted | {"search": search_of(view)})


def _midnight(day: str | None) -> datetime | None:
    """The start of that day in UTC. None for what is no date of a post."""
    with suppress(ValueError):
        if 1900 < (stated := date.fromisoformat((day or "")[:10])).year < 9000:
            return datetime.combine(stated, time(), UTC)
    return None
