"""What deserves attention now."""

from typing import Any

import dash_mantine_components as dmc
from dash import html

from rumorscope.services.pipeline import alerts
from rumorscope.services.review import triage
from rumorscope_dashboards import parts
from rumorscope_dashboards.desk import desk, member
from rumorscope_dashboards.page import Page
from rumorscope_dashboards.pages import shared
from rumorscope_dashboards.views import View, whole

FILTERS = ("search", "dataset", "verdict", "status", "sort")
STATUSES = {"open": "Undecided", "decided": "Decided", "alerted": "With an alert"}
STATUSES |= {"mine": "Assigned to me", "changed": "Changed since my last visit"}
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

    search = {
        "placeholder": "Search words or an id",
        "aria-label": "Search",
        "leftSection": parts.icon("search"),
    }
    filters = parts.fields(
        page.control(dmc.TextInput, view, "search", "", debounce=250, style={"flexGrow": 2}, **search),
        choice("dataset", "All data sets", datasets),
        choice("verdict", "Any verdict", triage.verdict_words(desk.workspace)),
        choice("status", "Any status", STATUSES),
        choice("sort", "Order", SORTS, "priority"),
    )
    return [
        parts.heading(
            "Triage", "Priority is risk, raised by reach and growth.", parts.downloads("Export", EXPORTS)
        ),
        news(90),
        parts.card(None, filters, ranked(600), page.pager(view, "page")),
    ]


@page.panel()
def news(view: View) -> Any:
    workspace = desk.workspace
    since = triage.visit(workspace, member.name)

    def tile(name: str, status: str, filters: triage.Filters | None) -> Any:
        number = f"{triage.count(workspace, filters):,}" if filters else "–"
        return html.Div([html.B(parts.link(number, parts.address("/", status=status))), parts.faint(name)])

    tiles = [
        tile(
            f"changed since {parts.when(since)}" if since else "first visit",
            "changed",
            triage.Filters(since=since) if since else None,
        ),
        tile("assigned to you", "mine", triage.Filters(assignee=member.name)),
        tile("decided", "decided", triage.Filters(status="decided")),
    ]
    return parts.columns(parts.card("Your desk", html.Div(tiles, className="figures")), _alerts())


@page.panel(*FILTERS, "page")
def ranked(view: View) -> Any:
    since = triage.visit(desk.workspace, member.name)
    wanted: dict[str, Any] = {name: view[name] for name in FILTERS if name in view}
    if wanted.get("status") == "mine":
        wanted |= {"status": None, "assignee": member.name}
    elif wanted.get("status") == "changed":
        wanted |= {"status": None, "since": since}
    filters = triage.Filters(page=whole(view, "page", 1), **wanted)
    found = triage.triage(desk.workspace, filters, since)
    page.count_pages("page", found["total"], filters.size)
    if not (cascades := found["cascades"]):
        return parts.empty(
            "No cascade matches", "Try fewer words, or ", parts.link("clear the filters", "/"), "."
        )
    first = (filters.page - 1) * filters.size
    shown = f"{first + 1:,}–{first + len(cascades):,} of {parts.counted(found['total'], 'cascade')}"
    return [shared.cascade_list(cascades), parts.faint(shown)]


def _alerts() -> Any:
    if not (latest := alerts.list_alerts(desk.workspace, SHOWN_ALERTS)):
        about = (
            "None so far. The scheduler raises one when a risk crosses the threshold, or a cascade revives."
        )
        return parts.card("Alerts", parts.faint(about))
    keys = [(alert["dataset"], alert["news_id"]) for alert in latest]
    texts = {(row["dataset"], row["id"]): row["text"] for row in triage.summaries(desk.workspace, keys)}
    lines = [
        html.Div(
            [parts.tag(alert["kind"], "warm"), shared.excerpt(*key, texts.get(key))],
            className="alert",
            title=parts.when(alert["created_at"]),
        )
        for alert, key in zip(latest, keys, strict=True)
    ]
    return parts.card("Alerts", *lines, tools=parts.link("See all", parts.address("/", status="alerted")))
