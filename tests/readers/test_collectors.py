"""Files as collection tools write them, and sheets as a desk keeps them."""

import json

import pytest

from readers.samples import (
    CASES,
    EPOCH,
    FORMATS,
    ISO,
    event,
    message,
    read,
    status,
    tweet,
    tweet_v2,
    uri,
    whole,
    write,
)
from readers.test_table import workbook
from rumorscope.analysis.actions import actions_of
from rumorscope.errors import InputError
from rumorscope.readers import ReadOptions, ReadWarning, read_whole
from rumorscope.readers import read as read_with_warnings

COLLECTORS, SHEETS = CASES / "collectors", CASES / "sheets"
DAM = "The river dam has burst, leave town now"
# Each cascade as its root's author, then each response as `KIND DEPTH AUTHOR`.
SHAPES = {
    "4cat-x.csv": "11: reply 1 12, repost 1 13",
    "4cat-zeeschuimer-export.ndjson": "11: reply 1 12, repost 1 13",
    "bluesky-python-sdk.jsonl": "ann: reply 1 bob",
    "coortweet.csv": "None: repost 1 11, repost 1 12, repost 1 13",
    "jetstream-like-of-feed.jsonl": "ann: ",
    "jetstream-v2.jsonl": "ann: reply 1 bob, repost 1 cy",
    "jetstream-via.jsonl": "ann: reply 1 bob, repost 1 cy, repost 2 dee",
    "mastodon-search.json": "ann@m.example: reply 1 bob@m.example",
    "mastodonpy-to-json.jsonl": "ann@m.example: reply 1 bob@m.example",
    "minet-tweets.csv": "11: reply 1 12, repost 1 13",
    "pushshift-integer-parent.jsonl": "ann: reply 1 uk00001, reply 2 uk00002, reply 3 uk00003",
    "reddit-morechildren.json": "None: reply 1 uk00005, reply 2 uk00006",
    "telegram-forum-topic.json": "user65: reply 1 user66; user67: ",
    "telegram-forwards.json": "channel500: repost 1 user66, repost 1 user67",
    "telegram-rich-unsupported.json": "user68: ; user65: reply 1 user66, reply 1 user67",
    "telethon-to-json.jsonl": "11: reply 1 12, reply 2 13",
    "x-v2-edited.jsonl": "11: reply 1 12, reply 1 13",
    "youtube-comment-downloader.jsonl": "UC1: reply 1 UC2",
    "ytdlp.info.json": "@xvidAAAAAAAA: reply 1 UC1, reply 2 UC2, reply 1 UC3",
    "zeeschuimer-2025.ndjson": "11: reply 1 12, repost 1 13",
    "../sheets/half.csv": "a: reply 1 b; c: reply 1 d",
    "../sheets/kinds.csv": "a: like 1 b, repost 1 c, quote 1 d",
    "../sheets/thread.csv": "a: reply 1 b; c: reply 1 d",
    "../sheets/twosheets.xlsx": "a: reply 1 b; c: reply 1 d",
}
# A field of the first root.
FIELDS = [
    ("weibo-search.csv", "text", "大坝决堤了，大家快离开"),
    ("weibo-search.csv", "stated_reposts", 2),
    ("crowdtangle.csv", "links", [{"url": "https://news.example/dam", "domain": "news.example"}]),
    ("crowdtangle.csv", "address", "https://fb.example/100011/posts/1"),
    ("twarc-csv.csv", "text", "The dam has burst\n\nleave town & tell everyone"),
    ("x-v2-edited.jsonl", "text", DAM),
    ("reddit-thread.json", "url", "https://news.example/a?x=1&y=2"),
    (
        "telegram-rich-unsupported.json",
        "links",
        [{"url": "https://news.example/dam", "domain": "news.example"}],
    ),
    ("../sheets/thread.csv", "event", "floods"),
    ("../sheets/verdictcol.xlsx", "label", None),
]


def shape(corpus):
    def cascade(id, author):
        responses = corpus.interactions.filter(news_id=id).select("kind", "depth", "user_id").rows()
        return f"{author}: {', '.join(' '.join(map(str, row)) for row in responses)}"

    return "; ".join(cascade(*root) for root in corpus.news["id", "author"].rows()).replace("did:plc:", "")


@pytest.mark.parametrize("name", SHAPES)
def test_the_cascades(name):
    assert shape(read(COLLECTORS / name)) == SHAPES[name]


@pytest.mark.parametrize(("name", "field", "value"), FIELDS)
def test_a_field(name, field, value):
    assert read(COLLECTORS / name).news.sort("time").row(0, named=True)[field] == value


def test_times():
    assert read(COLLECTORS / "bluesky-future-root.json").interactions["age"].to_list() == [120, 2400]
    assert read(COLLECTORS / "crowdtangle.csv").news["time"].dt.epoch("s").min() == EPOCH
    assert read(SHEETS / "clock.csv").interactions["age"].to_list() == [300, 6300]


def test_profiles_and_a_quotes_own_words():
    assert read(COLLECTORS / "twarc-csv.csv").users["followers"].max() == 50
    assert read(COLLECTORS / "zeeschuimer-2025.ndjson").users["verified"].drop_nulls().to_list() == [True] * 3
    assert read(COLLECTORS / "mastodon-quote.json").interactions["text"][0] == "This is false"


def test_what_is_refused_or_reported():
    with pytest.raises(InputError, match="rounded the ids"):
        read(COLLECTORS / "ids-rounded-by-javascript.csv")
    with pytest.raises(InputError, match=r"--column label=$"):
        read(SHEETS / "partly.xlsx")
    assert shape(read(SHEETS / "partly.xlsx", columns={"label": ""})) == "a: reply 1 b; c: reply 1 d"
    (reason,) = read_whole(COLLECTORS / "one-post-two-stories.csv", ReadOptions())[1].rejected
    assert "another story" in reason
    with pytest.warns(ReadWarning, match="--column text=NAME"):
        read_with_warnings(COLLECTORS / "coortweet.csv")


@pytest.mark.parametrize("name", ["links-x-control", "links-x", "links-bluesky"])
def test_two_accounts_share_six_links(name):
    actions = actions_of(read(COLLECTORS / f"{name}.jsonl")).drop_nulls("link")
    sharers = actions.group_by("link").agg("account")["account"].to_list()
    assert [sorted(one[-1] for one in two) for two in sharers if len(two) > 1] == [["1", "2"]] * 6


def test_forwards_of_an_absent_post_share_a_root_by_their_source(tmp_path):
    forwards = [message(id, DAM, forwarded_from="Alerts", forwarded_from_id="channel5") for id in (1, 2)]
    corpus = read(write(tmp_path, {"a.json": {"type": "group", "id": 7, "messages": forwards}}))
    assert (shape(corpus), corpus.news["text"][0]) == ("channel5: repost 1 user1, repost 1 user2", DAM)


def test_retweets_in_a_table_that_names_no_originals(tmp_path):
    rows = [("a", "retweet", "RT @ann: Dam"), ("b", "retweet", "RT @ann: Dam"), ("c", "retweet", "Wow")]
    lines = [f"t{user},{user},{kind},{text},{ISO(1)}" for user, kind, text in rows]
    file = write(tmp_path, {"a.csv": "\n".join(["id,user,sort,text,time", *lines])})
    corpus, tally = read_whole(file, ReadOptions())
    assert shape(corpus) == "ann: repost 1 a, repost 1 b"
    assert tally.rejected == {"a repost or a like that names no original": 1}


def test_responses_nested_in_their_post(tmp_path):
    def post(id, **nested):
        return {"id": f"p{id}", "author": f"u{id}", "time": ISO(id), "text": "Dam"} | nested

    file = write(tmp_path, {"a.json": [post(1, comments=[post(2, replies=[post(3)])])]})
    assert shape(read(file)) == "u1: reply 1 u2, reply 2 u3"


BLOB = {"ref": {"$link": "bafy"}}
PHOTO = {"type": "photo", "url": "https://p.example/a.jpg", "alt_text": "A dam", "media_key": "3_1"}
ATTACHED = {
    "x": {
        "data": [
            tweet_v2("1", "Dam https://t.co/a")
            | {"lang": "en", "attachments": {"media_keys": ["3_1"]}}
            | {"entities": {"urls": [{"url": "https://t.co/a", "expanded_url": "https://a.example/b"}]}}
        ],
        "includes": {"media": [PHOTO]},
    },
    "bluesky": event(
        1,
        "app.bsky.feed.post",
        text="Dam",
        langs=["en-GB"],
        facets=[{"features": [{"uri": "https://a.example/b"}]}, "faulty"],
        embed={"media": {"images": [{"alt": "A dam", "image": BLOB}]}},
    ),
    "mastodon": status("1", None, '<a href="https://m.example/tags/dam" class="mention hashtag">#dam</a>')
    | {"language": "en", "card": {"url": "https://a.example/b"}}
    | {"media_attachments": [{"type": "image", "url": PHOTO["url"], "description": "A dam"}]},
}


@pytest.mark.parametrize("name", ATTACHED)
def test_links_media_and_language(tmp_path, name):
    root = read(write(tmp_path, {"a.jsonl": [ATTACHED[name]]})).news.row(0, named=True)
    assert (root["links"], root["language"]) == (
        [{"url": "https://a.example/b", "domain": "a.example"}],
        "en",
    )
    address = "bafy" if name == "bluesky" else PHOTO["url"]
    assert root["media"] == [{"address": address, "kind": "image", "alt": "A dam"}]


def deleting(number):
    commit = {"operation": "delete", "collection": "app.bsky.feed.post", "rkey": str(number)}
    return event(number, "") | {"commit": commit}


REPLY = {"parent": {"uri": uri(1)}, "root": {"uri": uri(1)}}
DELETIONS = {
    "x": [tweet(1, "Dam"), tweet(2, "No", in_reply_to_status_id=1), {"delete": {"status": {"id": 2}}}],
    "bluesky": [
        event(1, "app.bsky.feed.post", text="Dam"),
        event(2, "app.bsky.feed.post", text="No", reply=REPLY),
        *map(deleting, (2, 9)),
    ],
    "mastodon": [
        *(
            {"event": "update", "payload": json.dumps(one)}
            for one in (status("1", None, "Dam"), status("2", "1", "No"))
        ),
        {"event": "delete", "payload": "2"},
    ],
}


@pytest.mark.parametrize("name", DELETIONS)
def test_a_deleted_reply_is_absent(tmp_path, name):
    corpus = read(write(tmp_path, {"a.jsonl": DELETIONS[name]}))
    assert (corpus.news["text"].to_list(), corpus.interactions.height) == (["Dam"], 0)


A, B = 1_790_000_000_000_000_101, 1_790_000_000_000_000_202
# The columns beside `who`, `time` and `text`, then their cells for a post and for the response to it.
TOOLS = {
    "a parent's address": ("id,Replying to", f"{A},", f"{B},https://x.com/a/status/{A}", "reply"),
    "addresses for ids": (
        "Url,Retweet of",
        "http://a.example/1,",
        "http://a.example/2,http://a.example/1",
        "repost",
    ),
    "a reference": ("id,referenced_tweets", f"{A},", f"{B},[<ReferencedTweet id={A} type=quoted>]", "quote"),
    "reply_id is the parent": ("cid,reply_id", f"{A},0", f"{B},{A}", "reply"),
    "typed rows": ("ID,sort,of", "1,post,", "2,retweet,1", "repost"),
    "a forward": ("id,fwd_from", "1,", "2,a", "repost"),
}


@pytest.mark.parametrize("name", TOOLS)
def test_other_ways_to_name_a_parent(tmp_path, name):
    header, root, response, kind = TOOLS[name]
    rows = f"who,time,text,{header}\na,{ISO(1)},Dam,{root}\nb,{ISO(2)},Dam,{response}\n"
    assert shape(read(write(tmp_path, {"a.csv": rows}))) == f"a: {kind} 1 b"


def test_a_sheet_of_replies_may_come_first(tmp_path):
    sheets = {
        "Replies": [["Line", "Under", "Author", "Date", "Text"], ["R-1", "A-1", "b", ISO(2), "No"]],
        "Posts": [["Item", "Author", "Date", "Text"], ["A-1", "a", ISO(1), "Dam"]],
    }
    assert shape(read(write(tmp_path, {"a.xlsx": workbook(sheets)}))) == "a: reply 1 b"


def test_xs_newer_names(tmp_path):
    older = json.dumps(FORMATS["x-v2"]["a.json"])
    newer = older.replace("_tweets", "_posts").replace('"tweets"', '"posts"').replace("retweeted", "reposted")
    assert whole(read(write(tmp_path, {"a": newer}))) == whole(read(write(tmp_path, {"b": older})))
