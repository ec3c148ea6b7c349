"""What the lists of stories and of posts share: their news, their search box, and waiting for posts."""

from typing import Any

import dash_mantine_components as dmc
from dash import html

from rumorscope.services.admin.access import REVIEWER
from rumorscope.services.ingest.fetching import is_thread_address, parse_address
from rumorscope.services.jobs import runs
from rumorscope.services.review import triage
from rumorscope.services.review.ranked import Filters, count
from rumorscope_dashboards import live, parts
from rumorscope_dashboards.desk import desk, member
from rumorscope_dashboards.page import Page
from rumorscope_dashboards.pages import alerts, shared, watches
from rumorscope_dashboards.views import View, go_to, needed, whole

KEYS = {"j": "next", "k": "previous", "Enter": "open", "/": "search"}
LONGEST_SEARCH = 500


class ListPage:
    """The frame of one list. Making it adds its panels and its button to the page."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self._news, self._first_posts = live.panel(page)(news), live.panel(page)(self.first_posts)
        self._pasted = page.panel("search")(self.pasted)
        self._fetch = page.action(REVIEWER)(self.fetch)

    def empty(self, view: View) -> Any:
        box = self._search(view, "Paste the address of a Bluesky or Mastodon post")
        return [
            parts.heading(self.page.title),
            self._first_posts(120),
            parts.card(None, box, self._pasted(0)),
        ]

    def body(self, view: View, filters: list[Any], rows: Any) -> list[Any]:
        box = self._search(view, 'Words, a "phrase", an id or an address')
        controls, pager = html.Div([box, *filters], className="filters"), self.page.pager(view, "page")
        return [self._news(90), parts.card(None, controls, self._pasted(0), rows, pager, parts.keys(**KEYS))]

    def first_posts(self, view: View) -> Any:
        if desk.workspace.datasets() and "fetch" not in view:
            go_to(parts.address(self.page.path, **view), replace=True)
        return [watches.strip(), shared.no_data()]

    def pasted(self, view: View) -> Any:
        """Offer to fetch the thread whose address is in the search box, and open it once it has come."""
        if not is_thread_address(address := search_of(view) or ""):
            return None
        if not member.may(REVIEWER):
            return parts.faint("A reviewer can fetch this thread, if it is not here yet.")
        button = self._fetch("Fetch this thread", size="xs")
        offer = dmc.Group([button, parts.faint("Its server is asked for the public posts.")], mb="xs")
        run = runs.find_run(desk.workspace, number) if (number := whole(view, "fetch", 0)) else None
        if not run or run["arguments"].get("address") != address:
            return offer
        if run["state"] == runs.DONE:
            go_to(parts.cascade_address(run["result"]["dataset"], run["result"]["id"]), replace=True)
        return shared.following([run], [offer if run["error"] else None, shared.run_state(run)])

    def fetch(self, view: View) -> str:
        parse_address(address := needed(view, "search"))
        run = desk.runner.start(runs.FETCH, member.name, address=address)
        go_to(parts.address(self.page.path, **view | {"fetch": run}))
        return ""

    def _search(self, view: View, hint: str) -> Any:
        words = {"placeholder": hint, "aria-label": "Search", "leftSection": parts.icon("search")}
        box = self.page.control(dmc.TextInput, view, "search", "", debounce=250, **words)
        return parts.form(f"{self.page.name}-fetch", box)


def search_of(view: View) -> str | None:
    return view.get("search", "")[:LONGEST_SEARCH] or None


def news(view: View) -> Any:
    workspace = desk.workspace
    since = triage.visit(workspace, member.name)

    def tile(name: str, status: str, filters: Filters | None) -> Any:
        number = f"{count(workspace, filters):,}" if filters else "–"
        return html.Div(
            [html.B(parts.link(number, parts.address("/posts", status=status))), parts.faint(name)]
        )

    tiles = [
        tile(
            f"changed since {parts.when(since)}" if since else "first visit",
            "changed",
            Filters(since=since) if since else None,
        ),
        tile("assigned to you", "mine", Filters(assignee=member.name)),
        tile("decided", "decided", Filters(status="decided")),
    ]
    its_desk = parts.card("Your desk", html.Div(tiles, className="figures"), watches.strip())
    return parts.columns(its_desk, alerts.card())
