"""The alerts that were raised, and where they are sent."""

from typing import Any

from dash import html

from rumorscope.errors import Unavailable
from rumorscope.phrases import counted
from rumorscope.services.admin.access import ADMIN
from rumorscope.services.pipeline import alerts
from rumorscope.signals.reasons import in_a_line
from rumorscope_dashboards import live, parts
from rumorscope_dashboards.desk import desk, member
from rumorscope_dashboards.page import Page
from rumorscope_dashboards.parts import Row
from rumorscope_dashboards.views import View

SHOWN, SHOWN_IN_A_CARD = 50, 3
NONE_YET = "None so far. One is raised when a false claim is back, or a disputed one grows fast."

page = Page("alerts", "/alerts", "Alerts")


@page.layout
def layout(view: View) -> Any:
    tools = test("Send a test", variant="default", size="xs") if member.may(ADMIN) else None
    return [
        parts.heading("Alerts", "A story raises one, and another if it returns after a quiet day."),
        parts.card("Where they go", destinations(40), tools=tools),
        parts.card("The latest", latest(300)),
    ]


@page.panel(follows_actions=True)
def destinations(view: View) -> Any:
    settings = desk.workspace.settings
    lines = [_destination(state) for state in alerts.delivery_states(desk.workspace)]
    hint = "Nowhere but here. For Slack, Teams, Discord or mail, an admin sets RUMORSCOPE_ALERT_URLS."
    digest = (
        settings.digest_at
        and f"A digest goes out at {settings.digest_at:%H:%M} {settings.digest_at.tzname() or 'UTC'}"
    )
    words = settings.alert_words and f"Watched words: {settings.alert_words}"
    return [*(lines or [parts.faint(hint)]), parts.faint(digest, words)]


@live.panel(page)
def latest(view: View) -> Any:
    return list(map(_item, alerts.list_alerts(desk.workspace, SHOWN))) or parts.faint(NONE_YET)


@page.action(ADMIN)
def test(view: View) -> str:
    results = alerts.send_test(desk.workspace)
    if errors := [result["error"] for result in results if result["error"]]:
        raise Unavailable(
            " ".join([*errors, f"{len(results) - len(errors)} of {len(results)} took the test."])
        )
    return f"{counted(len(results), 'destination')} took the test."


def card() -> Any:
    """The newest few, for the head of a list."""
    lines = [
        _line(alert, title=f"{parts.when(alert['created_at'])}. {in_a_line(alert['reasons'])}")
        for alert in alerts.list_alerts(desk.workspace, SHOWN_IN_A_CARD)
    ]
    is_failing = any(state["error"] for state in alerts.delivery_states(desk.workspace))
    more = parts.link("Some were not delivered" if is_failing else "See all", page.path)
    return parts.card("Alerts", *(lines or [parts.faint(NONE_YET)]), tools=more)


def _item(alert: Row) -> Any:
    reasons = [html.Div(parts.reason(reason), className="reason") for reason in alert["reasons"]]
    facts = parts.faint(parts.when(alert["created_at"]), alert["dataset"], alert["synthetic"] and "synthetic")
    return html.Div([_line(alert), *reasons, facts], className="item")


def _line(alert: Row, **props: Any) -> Any:
    post = parts.cascade_address(alert["dataset"], alert["news_id"])
    address = parts.story_address(alert["story"]) if alert["story"] else post
    text = parts.link(alert["text"] or parts.NO_TEXT, address, className="excerpt")
    return html.Div([parts.tag(alert["kind"], "warm"), text], className="alert", **props)


def _destination(state: Row) -> Any:
    waiting = (
        state["waiting"]
        and f"{counted(state['waiting'], 'alert')} not delivered, since {parts.when(state['since'])}"
    )
    return html.Div(
        [html.B(state["destination"]), parts.faint(waiting or "Nothing waits", state["error"])],
        className="item text",
    )
