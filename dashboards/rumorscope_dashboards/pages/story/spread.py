"""The story page: how it spread, who carried it, and with which links."""

from typing import Any

import polars as pl

from rumorscope.services.claims.stories import contents
from rumorscope.services.investigate import story as stories
from rumorscope_dashboards import parts
from rumorscope_dashboards.desk import desk
from rumorscope_dashboards.figures import cascade as cascade_figures
from rumorscope_dashboards.figures.story import timeline
from rumorscope_dashboards.figures.style import PALETTES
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


def graph_cards() -> list[Any]:
    return []
