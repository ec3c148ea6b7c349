"""The story page, which several modules fill, and the story that a view of it names."""

from rumorscope.errors import InputError
from rumorscope.services.claims.stories import listing
from rumorscope_dashboards.desk import desk
from rumorscope_dashboards.page import Page
from rumorscope_dashboards.views import View, needed, whole

page = Page("story", "/story", "Story")


def id_in(view: View) -> int:
    if not (story := whole(view, "id", 0)):
        raise InputError(f"There is no story “{needed(view, 'id')[:60]}”")
    return story


def story_in(view: View) -> listing.Story:
    return listing.summary(desk.workspace, id_in(view))
