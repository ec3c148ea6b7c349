"""One account's record."""

from datetime import UTC, datetime
from typing import Any

import dash_mantine_components as dmc
from dash import html

from rumorscope.services.investigate import accounts
from rumorscope.services.review.ranked import summaries
from rumorscope_dashboards import parts
from rumorscope_dashboards.desk import desk
from rumorscope_dashboards.grids import grid
from rumorscope_dashboards.page import Page
from rumorscope_dashboards.pages import shared
from rumorscope_dashboards.parts import Row
from rumorscope_dashboards.views import View, go_to, needed

SHOWN_POSTS = 25

page = Page("account", "/account", "Account")


@page.layout
def layout(view: View) -> Any:
    about = f"On {needed(view, 'platform')}. Flags and verdicts are about posts, never about accounts."
    has_posts = accounts.own_posts(desk.workspace, view["platform"], needed(view, "id"))
    own = (
        parts.card("Posts", posts(200), page.pager(view, "page"), about="The newest first.")
        if has_posts
        else None
    )
    return [parts.heading("Account", about), record(400), own]


@page.panel("page")
def posts(view: View) -> Any:
    keys = accounts.own_posts(desk.workspace, needed(view, "platform"), needed(view, "id"))
    first = page.offset(view, "page", len(keys), SHOWN_POSTS)
    shown = summaries(desk.workspace, keys[first : first + SHOWN_POSTS])
    return [shared.cascade_list(shown), parts.faint(f"{first + 1:,}–{first + len(shown):,} of {len(keys):,}")]


@page.panel()
def record(view: View) -> Any:
    platform, account = needed(view, "platform"), needed(view, "id")
    try:
        return _record(platform, accounts.account_record(desk.workspace, platform, account))
    except accounts.NoAccount:
        if not (names := accounts.named(desk.workspace, platform, account)):
            raise
    if len(names) == 1:
        go_to(parts.account_address(platform, *names), replace=True)
    rows = [{"Name": parts.account_link(platform, one, names), "Id": one} for one in names]
    return parts.card(f"Accounts named like “{account}”", parts.table(rows))


def _record(platform: str, found: Row) -> Any:
    profile = found["profile"]
    counts = {"cascade(s) begun": found["began"], "cascade(s) joined": found["joined"]}
    counts |= {
        "follower(s)": profile["followers"],
        "following": profile["following"],
        "post(s)": profile["posts"],
    }
    created = profile["created"] and f"created {datetime.fromtimestamp(profile['created'], UTC):%Y-%m-%d}"
    groups = [
        parts.link(
            f"in a coordinated group of {one['accounts']:,} in {one['dataset']}",
            parts.address("/networks", dataset=one["dataset"], account=profile["id"]),
        )
        for one in found["groups"]
    ]
    name = html.Div(profile["name"] or profile["id"], className="post text")
    cards = [
        parts.card(
            None,
            name,
            parts.faint(
                profile["name"] and f"id {profile['id']}",
                profile["verified"] and "verified",
                created,
                *groups,
                parts.link("Explore", parts.address("/explore", account=f"{platform}:{profile['id']}")),
            ),
            parts.figures(counts),
        )
    ]
    if responses := found["responses"]:
        rows = [
            {name: row[name] for name in ("time", "dataset", "news_id")}
            | {
                "post": row["cascade"].get("text"),
                "its_flag": row["cascade"].get("flag"),
                "stance": row["stance"],
                "text": row["text"],
            }
            for row in responses
        ]
        cards.append(parts.card("Responses", grid(rows), about=f"The latest {len(rows):,}."))
    return dmc.Stack(cards)
