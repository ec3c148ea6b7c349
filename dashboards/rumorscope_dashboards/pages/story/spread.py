"""The story page: how it spread, who carried it, and with which links."""

from typing import Any

import polars as pl
from dash import html

from rumorscope.features.languages import language_name
from rumorscope.phrases import counted
from rumorscope.services.claims.stories import contents
from rumorscope.services.investigate import story as stories
from rumorscope.services.investigate import story_spread
from rumorscope_dashboards import parts
from rumorscope_dashboards.desk import desk
from rumorscope_dashboards.figures import cascade as cascade_figures
from rumorscope_dashboards.figures.story import timeline
from rumorscope_dashboards.figures.style import PALETTES
from rumorscope_dashboards.pages import shared
from rumorscope_dashboards.pages.story.opened import page, story_in
from rumorscope_dashboards.views import View


@page.panel()
def life(view: View) -> Any:
    story = story_in(view)
    events = stories.life(desk.workspace, contents.outline(desk.workspace, story["id"]))
    felt = events.drop_nulls("emotion").with_columns(
        (pl.col("emotion") == emotion).alias(emotion) for emotion in PALETTES["emotion"]
    )
    emotions = cascade_figures.emotions_by_stage(felt)
    about = "Its posts and their responses so far, by platform. Dots are posts."
    if story["posts"] > stories.MOST_CASCADES:
        about += f" Responses are those to the {stories.MOST_CASCADES} largest."
    return parts.columns(
        parts.card(
            "Timeline and stages",
            parts.plot(timeline(events)) if events.height > 1 else parts.empty("Too few posts and responses"),
            about=about,
        ),
        parts.card(
            "Emotions by stage",
            parts.plot(emotions) if len(emotions.data[0].x) else parts.empty("No response has words"),
            about="Among responses with words of their own, by each one's strongest.",
        ),
    )


@page.panel()
def jumps(view: View) -> Any:
    items = [
        parts.item(
            shared.excerpt(jump["dataset"], jump["id"], jump["text"]),
            parts.tag(
                f"in {language_name(jump['to'])}" if jump["jump"] == "language" else f"on {jump['to']}"
            ),
            parts.when(jump["time"]),
            counted(jump["posts"], "post"),
        )
        for jump in story_spread.jumps(desk.workspace, story_in(view)["id"])
    ]
    return html.Div(items, className="scroll") if items else parts.empty("No post asserts it")


@page.panel()
def spreaders(view: View) -> Any:
    rows = [
        {
            "Account": parts.link(
                row["name"] or row["account"], parts.account_address(row["platform"], row["account"])
            ),
            "Reached": row["reach"],
            "Posted": row["posted"],
            "Passed on": row["passed_on"],
        }
        for row in story_spread.spreaders(desk.workspace, story_in(view)["id"])
    ]
    return parts.table(rows) if rows else parts.empty("No account is known to have carried it")


@page.panel()
def links(view: View) -> Any:
    items = [
        parts.item(
            parts.link(row["link"], parts.address("/explore", link=row["link"]), className="excerpt"),
            row["domain"] and parts.link(row["domain"], parts.address("/domain", name=row["domain"])),
            row["carried"] and f"with the claim {counted(row['carried'], 'time')}",
            row["others"] and f"in {counted(row['others'], 'reply or correction', 'replies or corrections')}",
        )
        for row in story_spread.links(desk.workspace, story_in(view)["id"])
    ]
    return items or parts.empty("It carries no link")
