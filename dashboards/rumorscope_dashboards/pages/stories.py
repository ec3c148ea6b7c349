"""The front page: the claims to check first, each with all its posts."""

from functools import partial
from typing import Any

from rumorscope.phrases import counted
from rumorscope.services.claims.stories.listing import StoryFilters, count, ranked_stories
from rumorscope.signals.priority import FLAGS
from rumorscope_dashboards import live, parts
from rumorscope_dashboards.desk import desk
from rumorscope_dashboards.page import Page
from rumorscope_dashboards.pages import shared
from rumorscope_dashboards.pages.lists import ListPage, search_of
from rumorscope_dashboards.parts import Row
from rumorscope_dashboards.views import View

FILTERS = ("search", "dataset", "flag", "status", "sort")
STATUSES = {"open": "With undecided posts", "decided": "Decided", "all": "Decided or not"}
SORTS = {"priority": "By priority", "reach": "By reach", "growth": "By growth", "newest": "Newest first"}
EXPORTS = {"This list, for Excel": ("stories", "xlsx"), "This list, as CSV": ("stories", "csv")}
EXPORTS |= {"All decisions, as ClaimReview": ("reviews", "json")}
SHOWN = 25

page = Page("stories", "/", "Stories")
page.rewinds("page", *FILTERS)
frame = ListPage(page)


@page.layout
def layout(view: View) -> Any:
    if not (datasets := [row["name"] for row in desk.workspace.datasets()]):
        return frame.empty(view)
    choice = partial(shared.filter_choice, page, view)
    filters = [
        choice("dataset", "All data sets", datasets),
        choice("flag", "Any flag", list(FLAGS)),
        choice("status", "Status", STATUSES, "open"),
        choice("sort", "Order", SORTS, "priority"),
    ]
    about = "Each is one claim, with all its posts. No flag says that it is true or false."
    return [
        parts.heading("Stories", about, export(36, meanwhile=parts.downloads("Export", {}))),
        *frame.body(view, filters, ranked(600)),
    ]


@page.panel(*FILTERS)
def export(view: View) -> Any:
    return parts.downloads("Export", EXPORTS, **_filters(view).model_dump(mode="json", exclude_defaults=True))


@live.panel(page, *FILTERS, "page")
def ranked(view: View) -> Any:
    filters = _filters(view)
    first = page.offset(view, "page", total := count(desk.workspace, filters), SHOWN)
    if not (stories := ranked_stories(desk.workspace, filters, SHOWN, first)):
        posts = parts.link(
            "look among all posts", parts.address("/posts", search=filters.search, status="all")
        )
        title = "No open story matches" if filters.status == "open" else "No story matches"
        return parts.empty(title, "Try fewer words, or ", posts, ".")
    shown = f"{first + 1:,}–{first + len(stories):,} of {counted(total, 'story', 'stories')}"
    return [shared.ranked_list("Story", list(map(_row, stories))), parts.faint(shown)]


def _filters(view: View) -> StoryFilters:
    """The list and its export both go by these."""
    wanted = {"status": "open"} | {name: view[name] for name in FILTERS if name in view}
    status = None if wanted["status"] == "all" else wanted["status"]
    return StoryFilters.model_validate(wanted | {"status": status, "search": search_of(view)})


def _row(story: Row) -> Any:
    link = parts.link(story["title"] or parts.NO_TEXT, parts.story_address(story["id"]), className="excerpt")
    posts = parts.address("/posts", story=story["id"], status="all")
    facts = parts.faint(
        f"story {story['id']}",
        story["posts"] and parts.link(counted(story["posts"], "post"), posts),
        story["corrections"] and parts.link(counted(story["corrections"], "correction"), posts),
        story["synthetic"] and "synthetic",
        story["first_seen"] and f"first seen {parts.when(story['first_seen'])}",
    )
    to_confirm = story["decision"] and story["undecided"] and f"{story['undecided']:,} to confirm"
    tags = [parts.decision_tag(story), parts.tag(to_confirm, "inherited") if to_confirm else None]
    return shared.ranked_row(story, link, facts, story["growth"], tags)
