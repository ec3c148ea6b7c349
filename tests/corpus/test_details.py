"""Links, stated counts, edits and deletions."""

from datetime import timedelta

import polars as pl
import pytest

from rumorscope.corpus import clean
from rumorscope.corpus.keys import revisions
from rumorscope.corpus.links import links_of
from rumorscope.corpus.merging import changes, distinct_posts
from rumorscope.corpus.records import POSTS
from support import T0, corpus_of, post, records

LATER = T0 + timedelta(hours=1)
LINKS = {
    "See HTTPS://WWW.News.BBC.co.uk:443/a?utm_source=x&id=1&fbclid=y#top.": "https://www.news.bbc.co.uk/a?id=1",
    "([source](https://en.wikipedia.org/wiki/Dam_(1)))": "https://en.wikipedia.org/wiki/Dam_(1)",
    "假的http://t.cn/zWx1快看[泪]": "http://t.cn/zWx1",
    "http://t.cn/a//@甲:快看": "http://t.cn/a",
    "https://пример.рф/я": "https://xn--e1afmkfd.xn--p1ai/%D1%8F",
    "cut https://news.example/sto…": None,
    "https://twitter.com/ann/status/1/photo/1 javascript://a http://:": None,
}


def test_links_are_found_and_tidied():
    found = links_of(pl.DataFrame({"text": list(LINKS)})).to_list()
    assert [links and " ".join(link["url"] for link in links) for links in found] == list(LINKS.values())
    assert [links[0]["domain"] for links in found[:3]] == ["bbc.co.uk", "wikipedia.org", "t.cn"]


def test_a_cascade_without_details_keeps_its_released_revision():
    plain = [post("a", text="Dam"), post("b", "a", 1, text="No")]
    assert revisions(corpus_of(plain)) == ["d114956f412bd849"]
    counted = [revisions(corpus_of([plain[0] | {"stated_likes": likes}, plain[1]]))[0] for likes in (1, 2)]
    assert len({*counted, "d114956f412bd849"}) == 3


def stored_after(*loads):
    stored = POSTS.to_frame()
    for rows in loads:
        changed = changes(distinct_posts(records(rows).posts, stored)[0], stored)
        stored = pl.concat([stored, changed]).unique("id", keep="last")
    return stored


STATEMENTS = {
    "an edit": (
        {"text": "Dam https://a.example/1"},
        {"text": "Ford", "edited_at": LATER},
        {"text": "Ford", "links": None},
    ),
    "dated counts": (
        {"stated_likes": 9, "counted_at": T0},
        {"stated_likes": 5, "counted_at": LATER},
        {"stated_likes": 5, "counted_at": LATER},
    ),
    "undated counts": ({"stated_likes": 5}, {"stated_likes": 9}, {"stated_likes": 9}),
}


@pytest.mark.parametrize("name", STATEMENTS)
def test_the_latest_statement_counts_in_any_order(name):
    *statements, expected = STATEMENTS[name]
    earlier, later = (post("a", **fields) for fields in statements)
    for loads in ([[earlier], [later]], [[later], [earlier]], [[earlier, later]], [[later, earlier]]):
        assert stored_after(*loads).select(*expected).to_dicts() == [expected]


def test_a_deleted_reply_goes_in_any_order_and_its_answers_stay():
    thread = [post("a", text="Dam"), post("b", "a", 1), post("c", "b", 2)]
    notices = [{"id": id, "deleted": True, "embedded": True} for id in "abz"]
    for loads in ([thread, notices], [notices, thread]):
        corpus, _ = clean(stored_after(*loads))
        assert corpus.news.select("id", "text", "deleted").rows() == [("a", "Dam", True)]
        assert corpus.interactions.select("id", "parent_id").rows() == [("c", "a")]


def test_an_early_view_has_no_counts_from_later():
    corpus = corpus_of([post("a", stated_reposts=50, counted_at=LATER)])
    assert [corpus.within(timedelta(minutes=age)).news["stated_reposts"][0] for age in (59, 60)] == [None, 50]
