"""Search gives the same answers on both kinds of store."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rumorscope.services.admin.erasure import forget_cascades
from rumorscope.services.review.ranked import Filters, ranked_cascades
from support import post, separate_workspace, store

POSTS = {
    "plane": "The plane’s black box was found",
    "french": "François Hollande à Düsseldorf",
    "russian": "Взрыв в центре: Москва закрыта",
    "chinese": "市图书馆下周一起延长开放时间",
    "turkish": "İSTANBUL'da ışık yok",
    "long": "Nothing here. " * 30 + "Then the box turned black 🔥",
    "1790000000000000101": "🔥 100% sure",
    "at://did:plc:x/app.bsky.feed.post/3kabcdefghi": "Sky",
}
ANSWERS = {
    "plane's": {"plane"},
    "FRANÇOIS dusseldorf": {"french"},
    "москва": {"russian"},
    "图书馆": {"chinese"},
    "馆书图": set(),
    "istanbul isik": {"turkish"},
    "box black": {"plane", "long"},
    '"black box"': {"plane"},
    "“black bo”": set(),
    "turn": {"long"},
    "🔥": {"1790000000000000101"},
    "long": {"long"},
    "https://x.com/someone/status/1790000000000000101?s=20": {"1790000000000000101"},
    "https://bsky.app/profile/a.example/post/3kabcdefghi": {"at://did:plc:x/app.bsky.feed.post/3kabcdefghi"},
    "news.example/story/7/": {"linked"},
    "black OR москва": set(),
    "' | & ! ( : * \\": set(),
}


def found(workspace, search):
    return {row["id"] for row in ranked_cascades(workspace, Filters(search=search))}


def test_posts_are_found_however_their_words_are_typed(stores, embedded):
    rows = [post(id, text=text) for id, text in POSTS.items()]
    store(embedded, [*rows, post("linked", text="Read", url="https://www.news.example/story/7?ref=a")])
    assert {search: found(embedded, search) for search in ANSWERS} == ANSWERS

    store(embedded, [post("plane", text="The recorder was found")])
    assert (found(embedded, "recorder"), found(embedded, "box")) == ({"plane"}, {"long"})

    forget_cascades(embedded, ["french"])
    assert not any(b"dusseldorf" in file.read_bytes() for file in embedded.home.glob("rumorscope.sqlite*"))


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    with separate_workspace(tmp_path_factory.mktemp("shelf")) as workspace:
        store(workspace, [post(id, text=text) for id, text in POSTS.items()])
        yield workspace


@given(search=st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=30))
def test_no_search_is_an_error(shelf, search):
    assert found(shelf, search) <= POSTS.keys()
