"""One domain: the stories that its links travelled with."""

from typing import Any

import dash_mantine_components as dmc
from dash import html

from rumorscope.phrases import counted
from rumorscope.services.investigate.domains import domain_record
from rumorscope_dashboards import parts
from rumorscope_dashboards.desk import desk
from rumorscope_dashboards.page import Page
from rumorscope_dashboards.parts import Row
from rumorscope_dashboards.views import View, needed

SHOWN_STORIES = 50
SHORTENER = "This is a link shortener. Its links lead anywhere, so these figures say nothing about one site."

page = Page("domain", "/domain", "Domain")


@page.layout
def layout(view: View) -> Any:
    needed(view, "name")
    about = "Where its links were shared. No link is ever opened, and this is no verdict on the site."
    return [parts.heading("Domain", about), record(400)]


@page.panel()
def record(view: View) -> Any:
    found = domain_record(desk.workspace, needed(view, "name"))
    carried = [story for story in found["stories"] if story["carried"]]
    counts = {
        "link(s)": found["links"],
        "time(s) shared": found["shares"],
        "thread(s)": found["cascades"],
        f"{'story' if len(carried) == 1 else 'stories'} carried": len(carried),
        "of them found false": sum(story["found_false"] for story in carried),
    }
    name = html.Div(found["name"], className="post text")
    summary = parts.card(None, name, parts.faint(found["shortener"] and SHORTENER), parts.figures(counts))
    return dmc.Stack([summary, parts.columns(_stories(found["stories"]), _links(found["top_links"]))])


def _stories(stories: list[Row]) -> Any:
    about = (
        "A link carries a story in a post that asserts it, or in a response that passes it on or backs it. "
        "Corrections and other replies are counted apart."
    )
    items = [
        parts.item(
            parts.link(
                story["title"] or parts.NO_TEXT, parts.story_address(story["story"]), className="excerpt"
            ),
            story["found_false"] and parts.tag("found false", "warm"),
            story["carried"] and f"carried by {counted(story['carried'], 'post')}",
            story["others"]
            and f"in {counted(story['others'], 'correction or reply', 'corrections or replies')}",
        )
        for story in stories[:SHOWN_STORIES]
    ]
    rest = len(stories) > SHOWN_STORIES and f"The first {SHOWN_STORIES} of {len(stories):,}."
    content = [*items, parts.faint(rest)] if items else [parts.empty("Its posts are in no story yet")]
    return parts.card("Stories", *content, about=about)


def _links(links: list[Row]) -> Any:
    items = [
        parts.item(
            parts.link(link["link"], parts.address("/explore", link=link["link"]), className="excerpt"),
            f"shared {counted(link['shares'], 'time')} in {counted(link['cascades'], 'thread')}",
        )
        for link in links
    ]
    return parts.card("Links", *items, about="The most widely shared. Each opens in the explorer.")
