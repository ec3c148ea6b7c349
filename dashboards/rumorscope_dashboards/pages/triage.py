"""What deserves attention now."""

from typing import Any

import dash_mantine_components as dmc
from dash import html

from rumorscope.phrases import counted
from rumorscope.services.pipeline import alerts
from rumorscope.services.review import triage
from rumorscope.services.review.ranked import Filters, count
from rumorscope.signals.priority import FLAGS
from rumorscope.signals.reasons import in_a_line
from rumorscope_dashboards import parts
from rumorscope_dashboards.desk import desk, member
from rumorscope_dashboards.page import Page
from rumorscope_dashboards.pages import shared
from rumorscope_dashboards.views import View, whole

FILTERS = ("search", "dataset", "flag", "verdict", "status", "sort")
STATUSES = {"open": "Undecided", "decided": "Decided", "alerted": "With an alert"}
STATUSES |= {"mine": "Assigned to me", "changed": "Changed since my last visit", "all": "Decided or not"}
SORTS = {"priority": "By priority", "risk": "By risk", "reach": "By reach", "growth": "By growth"}
SORTS |= {"newest": "Newest first"}
EXPORTS = {"Verdicts, for Excel": ("verdicts", "xlsx"), "Verdicts, as CSV": ("verdicts", "csv")}
EXPORTS |= {"Decisions, as ClaimReview": ("reviews", "json")}
SHOWN_ALERTS = 3

page = Page("triage", "/", "Triage")
page.rewinds("page", *FILTERS)


@page.layout
def layout(view: View) -> Any:
    if not (datasets := [row["name"] for row in desk.workspace.datasets()]):
        return [parts.heading("Triage"), shared.no_data()]

    def choice(parameter: str, hint: str, options: Any, default: str | None = None) -> Any:
        data = (
            [{"value": key, "label": options[key]} for key in options]
            if isinstance(options, dict)
            else options
        )
        props = {
            "placeholder": hint,
            "aria-label": hint,
            "clearable": not default,
            "allowDeselect": not default,
        }
        return page.control(dmc.Select, view, parameter, default, data=data, **props)

    words = triage.verdict_words(desk.workspace)
    search = {
        "placeholder": "Search words or an id",
        "aria-label": "Search",
        "leftSection": parts.icon("search"),
    }
    filters = parts.fields(
        page.control(dmc.TextInput, view, "search", "", debounce=250, style={"flexGrow": 2}, **search),
        choice("dataset", "All data sets", datasets),
        choice("flag", "Any flag", list(FLAGS)),
        html.Div(choice("verdict", "Any verdict", words), hidden=not (words or "verdict" in view)),
        choice("status", "Status", STATUSES, "open"),
        choice("sort", "Order", SORTS, "priority"),
    )
    return [
        parts.heading(
            "Triage",
            "What to check first. No flag says that a post is true or false.",
            parts.downloads("Export", EXPORTS),
        ),
        news(90),
        parts.card(None, filters, ranked(600), page.pager(view, "page")),
    ]


@page.panel()
def news(view: View) -> Any:
    workspace = desk.workspace
    since = triage.visit(workspace, member.name)

    def tile(name: str, status: str, filters: Filters | None) -> Any:
        number = f"{count(workspace, filters):,}" if filters else "–"
        return html.Div([html.B(parts.link(number, parts.address("/", status=status))), parts.faint(name)])

    tiles = [
        tile(
            f"changed since {parts.when(since)}" if since else "first visit",
            "changed",
            Filters(since=since) if since else None,
        ),
        tile("assigned to you", "mine", Filters(assignee=member.name)),
        tile("decided", "decided", Filters(status="decided")),
    ]
    return parts.columns(parts.card("Your desk", html.Div(tiles, className="figures")), _alerts())


@page.panel(*FILTERS, "page")
def ranked(view: View) -> Any:
    since = triage.visit(desk.workspace, member.name)
    wanted: dict[str, Any] = {name: view[name] for name in FILTERS if name in view}
    others: dict[str, Any] = {"mine": {"assignee": member.name}, "changed": {"since": since}, "all": {}}
    if (status := wanted.setdefault("status", "open")) in others:
        wanted |= {"status": None, **others[status]}
    filters = triage.PageFilters(page=whole(view, "page", 1), **wanted)
    total, cascades = triage.triage(desk.workspace, filters)
    page.count_pages("page", total, filters.size)
    if not cascades:
        everything = parts.link(
            "look among all cascades", parts.address("/", search=filters.search, status="all")
        )
        return parts.empty(
            "No undecided cascade matches" if status == "open" else "No cascade matches",
            "Try fewer words, or ",
            everything,
            ".",
        )
    first = (filters.page - 1) * filters.size
    shown = f"{first + 1:,}–{first + len(cascades):,} of {counted(total, 'cascade')}"
    return [
        shared.cascade_list(
            cascades, triage.earlier_risks(desk.workspace, cascades, since) if since else None
        ),
        parts.faint(shown),
    ]


def _alerts() -> Any:
    if not (latest := alerts.list_alerts(desk.workspace, SHOWN_ALERTS)):
        about = "None so far. One is raised when a false claim is back, or a disputed one grows fast."
        return parts.card("Alerts", parts.faint(about))
    lines = [
        html.Div(
            [
                parts.tag(alert["kind"], "warm"),
                shared.excerpt(alert["dataset"], alert["news_id"], alert["text"]),
            ],
            className="alert",
            title=f"{parts.when(alert['created_at'])}. {in_a_line(alert['reasons'])}",
        )
        for alert in latest
    ]
    return parts.card("Alerts", *lines, tools=parts.link("See all", parts.address("/", status="alerted")))
