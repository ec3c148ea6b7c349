"""Accounts and networks: coordinated groups, and the audience that cascades share."""

from typing import Any

import dash_mantine_components as dmc
from dash import html, set_props

from rumorscope.errors import InputError
from rumorscope.phrases import counted
from rumorscope.services.admin.access import ADMIN, VIEWER
from rumorscope.services.investigate import accounts
from rumorscope.services.investigate.queries import run_query
from rumorscope.services.jobs import runs
from rumorscope.services.pipeline import coordination
from rumorscope.services.review import ranked
from rumorscope_dashboards import parts
from rumorscope_dashboards.desk import desk, member
from rumorscope_dashboards.figures.networks import graph_of, network
from rumorscope_dashboards.grids import grid
from rumorscope_dashboards.page import Page
from rumorscope_dashboards.pages import shared
from rumorscope_dashboards.parts import Row
from rumorscope_dashboards.views import View, go_to, needed

MOST_PAIRS, MOST_ROWS = 60, 1000

page = Page("networks", "/networks", "Networks")


@page.layout
def layout(view: View) -> Any:
    if not desk.workspace.datasets():
        return [parts.heading("Accounts and networks"), shared.no_data()]
    lookup = dmc.TextInput(id="account-id", label="Account id or name", value="")
    tools = (
        shared.dataset_choice(page, view),
        parts.form("networks-look_up", lookup),
        look_up("Open", variant="default"),
    )
    window = dmc.NumberInput(id="window", min=0, suffix=" s", w=100, **{"aria-label": "Window"})
    searching = (
        parts.form("networks-search", dmc.Group([window, search("Search")], gap="xs"))
        if member.may(ADMIN)
        else None
    )
    about = "Accounts that did the same things at the same moments, more often than chance explains."
    return [
        parts.heading(
            "Accounts and networks", "Acting together is no proof of intent: read the evidence.", *tools
        ),
        parts.card("Coordinated groups", groups(), about=about, tools=searching),
        parts.card(
            "Shared audience", audience(420), about="Risky cascades with the most accounts in common."
        ),
    ]


@page.action(VIEWER, "account-id")
def look_up(view: View, account: str) -> str:
    if not account.strip():
        raise InputError("Type an account's id or name first.")
    platform = desk.workspace.datasets(needed(view, "dataset"))[0]["platform"]
    go_to(parts.account_address(platform, account.strip()))
    return ""


@page.action(ADMIN, "window")
def search(view: View, window: float | str | None) -> str:
    if not isinstance(window, int | float):
        raise InputError("Give the window in seconds.")
    desk.runner.start(runs.COORDINATION, member.name, needed(view, "dataset"), window=window)
    return "The search has begun."


@page.panel("dataset", follows_actions=True)
def groups(view: View) -> Any:
    dataset = needed(view, "dataset")
    latest = runs.list_runs(desk.workspace, 1, kind=runs.COORDINATION, dataset=dataset)
    content = shared.states_unless_done(latest)
    window = coordination.stored_window(desk.workspace, dataset)
    if member.may(ADMIN) and not content:
        set_props("window", {"value": coordination.WINDOW_SECONDS if window is None else window})
    if not (found := coordination.coordinated_groups(desk.workspace, dataset)):
        hint = (
            "A search looks through the whole data set."
            if window is None
            else f"The last search, within {window:g} seconds, found none."
        )
        return shared.following(latest, [*content, parts.empty("No groups are known", hint)])
    # Each search numbers the groups anew, so a link names a member.
    chosen = next((one for one in found if view.get("account") in one["accounts"]), None)
    if not chosen and "account" in view:
        content.append(parts.problem(f"The latest search has {view['account']} in no group."))
    chosen = chosen or found[0]
    names = accounts.names_of(
        desk.workspace, chosen["platform"], (one["accounts"][0] for one in found[:MOST_PAIRS])
    )
    listing = [
        {
            "Group": parts.link(
                f"{names.get(first, first)} and {counted(len(others), 'other')}",
                parts.address(page.path, dataset=dataset, account=first),
            ),
            "Signals": ", ".join(one["signals"]),
        }
        for one in found[:MOST_PAIRS]
        for first, *others in [one["accounts"]]
    ]
    picture = parts.plot(network(graph_of(chosen["pairs"]), 320))
    content.append(parts.columns(html.Div(parts.table(listing), className="scroll"), picture))
    return shared.following(latest, content + _evidence(chosen))


@page.panel("dataset")
def audience(view: View) -> Any:
    given = {"dataset": needed(view, "dataset"), "limit": MOST_PAIRS}
    if not (pairs := run_query(desk.workspace, "shared-audience", given).rows):
        return parts.empty("No two risky cascades share an account")
    graph = graph_of(pairs)
    keys = [(view["dataset"], news_id) for _, news_id in graph]
    texts = {row["id"]: row["text"] for row in ranked.summaries(desk.workspace, keys)}
    for (_, news_id), node in graph.nodes.items():
        node["text"] = texts.get(news_id)
    rows = [
        {
            "Accounts": pair["shared"],
            "Cascades": [
                shared.excerpt(view["dataset"], pair[end], texts.get(pair[end])) for end in ("id", "other_id")
            ],
        }
        for pair in pairs
    ]
    return parts.columns(parts.plot(network(graph)), html.Div(parts.table(rows), className="scroll pairs"))


def _evidence(group: Row) -> list[Any]:
    pairs = group["pairs"][:MOST_ROWS]
    names = ("account", "other", "signal", "shared", "expected", "q")
    meetings = [
        {
            "account": one["account"],
            "news_id": one["news_id"],
            "other": one["other"],
            "other_news_id": one["other_news_id"],
        }
        | {
            "seconds_apart": one["gap"],
            "in_common": one["shared"] or "a repost" * (one["signal"] == "repost"),
        }
        for one in coordination.meetings(desk.workspace, group["dataset"], pairs[:MOST_PAIRS])
    ]
    heading = (
        f"The group of {group['accounts'][0]}: pairs that met within {group['window_seconds']:g} seconds"
    )
    return [
        html.H3(heading),
        grid([{name: pair[name] for name in names} for pair in pairs], group["dataset"]),
        html.H3("Their closest meetings"),
        grid(meetings[:MOST_ROWS], group["dataset"]),
    ]
