"""One account's record."""

from datetime import UTC, datetime
from typing import Any

import dash_mantine_components as dmc
from dash import html

from rumorscope.services.investigate.accounts import account_record
from rumorscope_dashboards import parts
from rumorscope_dashboards.desk import desk
from rumorscope_dashboards.grids import grid
from rumorscope_dashboards.page import Page
from rumorscope_dashboards.pages import shared
from rumorscope_dashboards.views import View, needed

SHOWN_POSTS = 25

page = Page("account", "/account", "Account")


@page.layout
def layout(view: View) -> Any:
    about = (
        f"{needed(view, 'id')} on {needed(view, 'platform')}. Verdicts are about posts, never about accounts."
    )
    return [parts.heading("Account", about), record(400)]


@page.panel()
def record(view: View) -> Any:
    found = account_record(desk.workspace, needed(view, "platform"), needed(view, "id"))
    profile = found["profile"]
    counts = {"cascades begun": found["began"], "cascades joined": found["joined"]}
    counts |= {name: profile[name] for name in ("followers", "following", "posts")}
    created = profile["created"] and f"created {datetime.fromtimestamp(profile['created'], UTC):%Y-%m-%d}"
    groups = [
        parts.link(
            f"in coordinated group {one['group']} of {one['dataset']}",
            parts.address("/networks", dataset=one["dataset"], group=one["group"]),
        )
        for one in found["groups"]
    ]
    name = html.Div(profile["name"] or profile["id"], className="post text")
    cards = [
        parts.card(
            None,
            name,
            parts.faint(profile["verified"] and "verified", created, *groups),
            parts.figures(counts),
        )
    ]
    if posts := found["posts"][:SHOWN_POSTS]:
        cards.append(
            parts.card("Posts", shared.cascade_list(posts), about=f"{len(posts):,} of {found['began']:,}.")
        )
    if responses := found["responses"]:
        rows = [
            {name: row[name] for name in ("time", "dataset", "news_id")}
            | {"post_verdict": row["cascade"].get("verdict"), "stance": row["stance"], "text": row["text"]}
            for row in responses
        ]
        cautions = parts.caution_lines(row["cascade"].get("model") for row in responses)
        cards.append(parts.card("Responses", grid(rows), *cautions, about=f"The latest {len(rows):,}."))
    return dmc.Stack(cards)
