"""One story: what its posts say, how it spread, and its review."""

from collections.abc import Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import html

from rumorscope.phrases import counted
from rumorscope.services.claims.stories import contents
from rumorscope.services.claims.stories.review import case_of
from rumorscope_dashboards import parts
from rumorscope_dashboards.desk import desk
from rumorscope_dashboards.pages import ranking, shared
from rumorscope_dashboards.pages.story import review, spread
from rumorscope_dashboards.pages.story.opened import id_in, page, story_in
from rumorscope_dashboards.parts import Row
from rumorscope_dashboards.views import View

EXPORTS = {"Report (HTML)": ("report", "html"), "ClaimReview": ("reviews", "json")}
EXPORTS |= {"Posts, for Excel": ("verdicts", "xlsx")}
EXPORTS |= {"Network (GraphML)": ("network", "graphml"), "Network (GEXF)": ("network", "gexf")}
VARIANTS, CORRECTIONS = 10, 20


@page.layout
def layout(view: View) -> Any:
    story = case_of(desk.workspace, id_in(view))
    merged = f", into which story {id_in(view)} was merged" * (story["id"] != id_in(view))
    about = f"Number {story['id']}{merged}" + ". It is synthetic." * story["synthetic"]
    explore = parts.link("Explore its graph", parts.address("/explore", story=story["id"]))
    posts = contents.members(desk.workspace, story["id"], limit=review.MOST_POSTS)
    corrections = contents.members(desk.workspace, story["id"], corrections=True, limit=CORRECTIONS)
    checks = contents.fact_checks_of(desk.workspace, story["id"])
    main = [
        _opening(story),
        parts.card(None, *ranking.explained(story)) if story["reasons"] else None,
        parts.card("Fact-checks", *map(_fact_check, checks)) if checks else None,
        review.post_list(story, posts),
        _corrections(story, corrections),
    ]
    return [
        parts.heading("Story", about, explore, parts.downloads("Export story", EXPORTS, story=story["id"])),
        parts.columns(dmc.Stack(main), review.cards(story, posts, corrections), kind="aside"),
        spread.life(330),
        parts.columns(
            parts.card(
                "Where it began, and jumped",
                spread.jumps(),
                about="The first post that was loaded on each platform and in each language.",
            ),
            parts.card(
                "Who carried it furthest", spread.spreaders(), about="Those who denied it are left out."
            ),
            parts.card("Wordings", wordings(), about="The commonest first."),
            parts.card(
                "Links", spread.links(), about="These lead to what the workspace knows, never to the link."
            ),
        ),
    ]


@page.panel()
def wordings(view: View) -> Any:
    variants = contents.variants(contents.outline(desk.workspace, story_in(view)["id"]))
    items = [
        parts.item(
            shared.excerpt(variant["dataset"], variant["id"], variant["text"]),
            counted(variant["copies"], "post"),
            f"first {parts.when(variant['posted_at'])}",
        )
        for variant in variants[:VARIANTS]
    ]
    more = len(variants) > VARIANTS and f"{VARIANTS} of {len(variants):,} wordings."
    return [*items, parts.faint(more)] if items else parts.empty("No post asserts it")


def _opening(story: Row) -> Any:
    counts = {"post(s)": story["posts"], "correction(s)": story["corrections"], "response(s)": story["reach"]}
    first = story["first_post"]
    link = first and parts.link("its first post", parts.cascade_address(first["dataset"], first["id"]))
    return parts.card(
        None,
        html.Div(story["title"] or parts.NO_TEXT, id="story-title", className="post text"),
        parts.faint(
            "in the desk's words" if story["is_titled"] else None,
            link,
            story["first_seen"] and f"first seen {parts.when(story['first_seen'])}",
        ),
        parts.figures(counts | {"in the last hour": story["growth"]}),
    )


def _fact_check(check: Row) -> Any:
    return parts.item(
        html.Div(check["claim"], className="text"),
        check["rating"] and f"rated {check['rating']}",
        check["publisher"],
        f"matches {counted(check['posts'], 'post')}",
        parts.outside_link(check["url"], "read it"),
    )


def _corrections(story: Row, corrections: Sequence[Row]) -> Any:
    about = "They contradict the claim, so no decision on the story covers them."
    more = len(corrections) < story["corrections"] and f"{len(corrections)} of {story['corrections']:,}."
    items = map(review.post_item, corrections)
    return parts.card("Corrections", *items, parts.faint(more), about=about) if corrections else None
