"""The cascade page, which several modules fill, and the cascade that a view of it names."""

from rumorscope.corpus import Corpus
from rumorscope.services.review import ranked
from rumorscope_dashboards import cascade_cache
from rumorscope_dashboards.desk import desk
from rumorscope_dashboards.page import Page
from rumorscope_dashboards.views import View, needed

page = Page("cascade", "/cascade", "Cascade")


def cascade_in(view: View) -> ranked.Ranked:
    return ranked.summary(desk.workspace, needed(view, "id"), view.get("dataset"))


def corpus_in(view: View) -> Corpus:
    return cascade_cache.opened(desk.workspace, cascade_in(view))
