from datetime import UTC, datetime

import pytest

from readers.samples import FORMATS, ROOT, SNOWFLAKE, problems, read, tweet, uri, write
from rumorscope.readers import READERS, ReadOptions, read_records

X = (
    [("1", "10", "Dam & bridge", None)],
    [
        ("2", "1", "reply", 1, "No"),
        ("3", "1", "repost", 2, "RT @name1: Dam & bridge"),
        ("4", "1", "quote", 3, "Hm"),
    ],
)
S = str(SNOWFLAKE)
# News as (id, author, text, label), and interactions as (id, parent, kind, age, text).
EXPECTED = {
    "x-v1": X,
    "x-v2": X,
    "zeeschuimer": X,
    "reddit": (
        [("abc", "by-abc", "> burst", None)],
        [("t1_abc", "abc", "reply", 1, "No"), ("t1_d", "t1_abc", "reply", 2, None)],
    ),
    "bluesky": (
        [(uri(1), "did:plc:a1", "Dam", None)],
        [
            (uri(2), uri(1), "reply", 1, "No"),
            (uri(3), uri(2), "reply", 2, "Yes"),
            (uri(4), uri(1), "quote", 3, "Hm"),
            (uri(5).replace("post", "like"), uri(1), "like", 4, None),
        ],
    ),
    "mastodon": ([("1", "a1@social.example", "Dam &\nbridge", None)], [("3", "1", "reply", 2, "a < b")]),
    "telegram": (
        [("7-1", "user1", "Dam burst", None), ("8-1", "user1", "Hello", None)],
        [("8-2", "8-1", "reply", 1, "No")],
    ),
    "telethon": (
        [("5-9", "channel5", "Dam", None), ("7-3", "3", "Hello", None)],
        [("7-1", "5-9", "repost", 1, "Dam"), ("7-2", "7-1", "reply", 2, "No")],
    ),
    "youtube": (
        [("v", None, None, None)],
        [("c1", "v", "reply", 0, "Dam\n& bridge"), ("c2", "c1", "reply", 1, "No")],
    ),
    "ced": (
        [("r1", "55", "大坝", "rumor"), ("r2", "56", "图书馆", "non-rumor")],
        [("a", "r1", "repost", 1, "假的"), ("b", "a", "repost", 86_400, None)],
    ),
    "pheme": (
        [
            ("1", "10", "Dam & bridge", "rumour"),
            ("5", "50", "Shut", "rumour"),
            ("6", "60", "Open", "non-rumour"),
        ],
        [("2", "1", "reply", 1, "No")],
    ),
    "twitter-trees": (
        [(S, "7", "Dam & bridge", "false"), (str(SNOWFLAKE + 1), None, "Open", "non-rumor")],
        [(f"{S}-8-{S}-0.5", S, "repost", 30, None), (f"{S}-9-5-1.0", S, "reply", 60, None)],
    ),
    "rumoureval": (
        [("1", "10", "Dam & bridge", "false"), ("abc", "reddit:by-abc", "> burst", "true")],
        [("2", "1", "reply", 1, "No"), ("t1_d", "abc", "reply", 2, None)],
    ),
    "ma-weibo": ([("90", "1", "大坝", "rumor")], [("90-m1", "90", "repost", 1, "假的")]),
    "fakeddit": (
        [("abc", "ann", "a dam", "real")],
        [("t1_c1", "abc", "reply", 0, "No"), ("t1_c2", "t1_c1", "reply", 0, "Yes")],
    ),
    "fakenewsnet": (
        [("g-1", None, None, "real"), ("g-2", None, None, "real")],
        [(f"g-1-{S}", "g-1", "repost", 0, None)],
    ),
    "fakenewsnet-folders": (
        [("p1", None, "It burst", "fake")],
        [("p1-1", "p1", "repost", 0, "Dam & bridge"), ("p1-3", "p1-1", "repost", 2, "RT @name1: Dam")],
    ),
    "weibo21": ([("w1", None, "大坝", "fake")], []),
}


def test_every_reader_has_a_sample():
    assert FORMATS.keys() == READERS.keys() - {"pheme-veracity"}


@pytest.mark.parametrize("name", EXPECTED)
def test_a_format_is_recognised_and_read(tmp_path, name):
    path = write(tmp_path, FORMATS[name])
    assert {records.source.format for records in read_records(path, ReadOptions())} == {name}
    corpus = read(path)
    news, interactions = EXPECTED[name]
    assert corpus.news.select("id", "author", "text", "label").rows() == news
    assert corpus.interactions.select("id", "parent_id", "kind", "age", "text").rows() == interactions
    assert corpus.news["time"][0].replace(second=0) == datetime(2024, 5, 13, 8, tzinfo=UTC)


def test_nothing_that_gives_isots_label_away_is_kept(tmp_path):
    news = read(write(tmp_path, FORMATS["isot"])).news.sort("title")
    day = datetime(2024, 5, 13, tzinfo=UTC)
    assert news.select("time", "text", "label", "domain", "event").rows() == [
        (day, "It held.", "true", None, None),
        (day, "It burst.", "fake", None, None),
    ]


def test_phemes_veracity_is_a_format_of_its_own(tmp_path):
    news = read(write(tmp_path, FORMATS["pheme"]), format="pheme-veracity").news
    assert news.select("id", "label", "event").rows() == [
        ("1", "false", "flood"),
        ("5", "unverified", "flood"),
    ]


def test_label_applies_to_every_reader(tmp_path):
    ced = read(write(tmp_path / "ced", FORMATS["ced"]), labels={"Rumor": "suspect", "non-rumor": ""})
    assert ced.news["label"].to_list() == ["suspect", None]
    tweets = read(write(tmp_path, {"a.jsonl": [ROOT | {"label": 1}]}), labels={"1": "fake"})
    assert tweets.news["label"].to_list() == ["fake"]


@pytest.mark.parametrize(("name", "root"), [("ced", "microblog/0_"), ("pheme", "/1.json")])
def test_a_label_outlives_the_file_of_its_root(tmp_path, name, root):
    files = {file: content for file, content in FORMATS[name].items() if root not in file}
    assert read(write(tmp_path, files)).news.filter("placeholder")["label"][0] in ("rumor", "rumour")


def test_a_broken_post_costs_no_other_and_half_an_emoji_is_no_fault(tmp_path):
    file = write(
        tmp_path, {"a.jsonl": [tweet(1, "Cut \ud83d"), {"id": 2}, tweet(3, "Whole"), {"delete": {}}]}
    )
    assert problems(file) == [(2, "not in the format x-v1"), (4, "not a post")]
    assert read(file).news["text"].to_list() == ["Cut ?", "Whole"]
