"""Real files: their counts, and one post's fields against the raw file."""

import csv
import html
import json
import re
from datetime import UTC, datetime
from urllib.parse import unquote, urlsplit

import polars as pl
import pytest

from readers.samples import read
from rumorscope.readers.platforms.common import dig
from rumorscope.services.ingest.loading import load

# News, interactions, and how many of the news are placeholders.
EXPORTS = {
    "bluesky/app.bsky.feed.getPostThread-37f3db.json": (1, 0, 0),
    "bluesky/bluesky-firehose-posts.json": (9, 1, 1),
    "bluesky/bluesky-posts.json": (104, 46, 15),
    "bluesky/bluesky-tap-posts.json": (10, 6, 2),
    "bluesky/thread_view_post_with_embed_media.json": (1, 1, 0),
    "fakenewsnet/politifact_fake.head.csv": (59, 23_831, 0),
    "mastodon/get_context_default.json": (1, 59, 1),
    "mastodon/get_context_with_ancesters.json": (1, 0, 0),
    "reddit_pushshift/test_comments.json": (27, 27, 27),
    "reddit_pushshift/test_submissions.json": (31, 1, 0),
    "telegram/result.json": (8, 0, 0),
    "twarc2/brexit.jsonl": (64, 108, 17),
    "twarc2/edited.jsonl": (1, 0, 0),
    "twarc2/flat.jsonl": (71, 114, 21),
    "twarc2/noflat.jsonl": (71, 114, 21),
    "twarc2/quoted_edit.jsonl": (1, 1, 0),
    "twarc2/streaming_output_with_error.jsonl": (7, 4, 0),
    "x_v1/10-sample.jsonl": (10, 8, 3),
    "x_v1/100-sample.jsonl": (94, 91, 30),
    "x_v2_api/payload-v2.json": (5, 12, 2),
    "zeeschuimer/twitter-test.ndjson": (86, 82, 42),
}
iso = datetime.fromisoformat


def x_time(text):
    return datetime.strptime(text, "%a %b %d %H:%M:%S %z %Y")


def items(file):
    text = file.read_text("utf-8")
    try:
        document = json.loads(text)
        return document if isinstance(document, list) else [document]
    except ValueError:
        return [json.loads(line) for line in text.split("\n") if line.endswith("}")]


def raw_posts(file):
    """The file's own posts as (id, author, time, text), with None for a text that is not kept as it is."""
    source = file.parent.name
    if source == "fakenewsnet":
        csv.field_size_limit(max(csv.field_size_limit(), 1_000_000))
        with file.open(encoding="utf-8") as lines:
            yield from ((row["id"], None, None, row["title"]) for row in csv.DictReader(lines))
        return
    for item in items(file):
        if source == "bluesky" and (change := item.get("commit") or ("type" in item and item["record"])):
            did, record = item.get("did") or change["did"], change["record"]
            yield (
                f"at://{did}/app.bsky.feed.post/{change['rkey']}",
                did,
                iso(record["createdAt"]),
                record["text"],
            )
        elif source == "bluesky":
            post = dig(item, "thread", "post") or item.get("post", item)
            if not (time := post["record"]["createdAt"]).startswith("0000"):
                yield post["uri"], post["author"]["did"], iso(time), post["record"]["text"] or None
        elif source == "mastodon":
            for post in item["ancestors"] + item["descendants"]:
                author = "@".join(post["account"]["url"].removeprefix("https://").split("/@")[::-1])
                yield post["id"], author, iso(post["created_at"]), None
        elif source == "reddit_pushshift":
            id, time = item["id"], datetime.fromtimestamp(int(item["created_utc"]), UTC)
            yield (
                f"t1_{id}" if "body" in item else id,
                item["author"],
                time,
                item.get("title") or item["body"],
            )
        elif source == "telegram":
            for post in (post for post in item["messages"] if post["type"] == "message"):
                text = post["text"] if isinstance(post["text"], str) else None
                yield f"{item['id']}-{post['id']}", post["from_id"], iso(post["date"] + "Z"), text or None
        elif source == "x_v1":
            yield item["id_str"], item["user"]["id_str"], x_time(item["created_at"]), item["text"]
        elif source == "zeeschuimer":
            post = item["data"]["legacy"]
            yield post["id_str"], post["user_id_str"], x_time(post["created_at"]), post["full_text"]
        else:
            data = item.get("data", item)
            for post in data if isinstance(data, list) else [data]:
                text = None if post["text"].startswith("RT @") else post["text"]
                yield post["id"], post["author_id"], iso(post["created_at"]), text


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_has_all_its_posts(real_data, name):
    corpus, raw = read(file := real_data / "exports" / name), list(raw_posts(file))
    assert (len(corpus), corpus.interactions.height, corpus.news["placeholder"].sum()) == EXPORTS[name]
    news = corpus.news.filter(~pl.col("placeholder")).select(
        "id", "author", "time", pl.coalesce("title", "text")
    )
    responses = corpus.interactions.select("id", "user_id", "time", "text")
    posts = {row[0]: row for row in news.rows() + responses.rows()}
    assert posts.keys() >= {row[0] for row in raw}

    id, author, time, text = next((row for row in raw if row[3]), raw[0])
    assert posts[id] == (id, author, time or posts[id][2], html.unescape(text) if text else posts[id][3])


def test_the_folder_of_exports_loads_with_no_flag(real_data, embedded):
    report = load(embedded, [real_data / "exports"])
    assert {source.file for source in report.sources} == {
        str(real_data / "exports" / name) for name in EXPORTS
    }
    assert list(report.skipped) == [str(real_data / "exports" / "SOURCES.tsv")]


@pytest.mark.parametrize(
    ("folder", "labels", "interactions"),
    [
        ("ced", {"rumor": 1538, "non-rumor": 1849}, 1_274_456),
        ("pheme5", {"rumour": 1972, "non-rumour": 3830}, 96_638),
        ("rumoureval2019", {"true": 185, "false": 138, "unverified": 123}, 8529 - 446 - 90),
        ("ma_weibo_sample", {"rumor": 6, "non-rumor": 6}, 1023),
        ("fakeddit", {"fake": 18_008, "real": 11_981}, 0),
        ("isot_sample", {"fake": 1174 - 12 - 1, "true": 1071}, 0),  # 12 repeats, and a title for a date
    ],
)
def test_a_research_set(real_data, folder, labels, interactions):
    corpus = read(real_data / folder)
    assert (dict(corpus.news["label"].value_counts().rows()), corpus.interactions.height) == (
        labels,
        interactions,
    )
    assert not corpus.news["text"].str.contains(r"\(Reuters\)|PsBattle:").any()


@pytest.mark.parametrize(
    ("name", "trees", "nodes"), [("twitter15", 1490, 599_196), ("twitter16", 818, 347_828)]
)
def test_the_twitter_trees(real_data, name, trees, nodes):
    corpus = read(real_data / "twitter15_16" / "rumor_detection_acl2017" / name)
    assert (corpus.news["label"].count(), len(corpus) + corpus.interactions.height) == (trees, nodes)


def raw_objects(value):
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from raw_objects(inner)


def raw_details(post):
    """The id, outside links and counts of an object that is a post, as its platform names them."""
    if "public_metrics" in post and "text" in post:
        id, counts = post["id"], [post["public_metrics"][name] for name in ("retweet_count", "like_count")]
    elif "retweet_count" in post and "id_str" in post:
        id, counts = post["id_str"], [post["retweet_count"], post["favorite_count"]]
    elif "reblogs_count" in post:
        return post["id"], [dig(post, "card", "url")], [post["reblogs_count"], post["favourites_count"]]
    elif "repostCount" in post and "record" in post:
        features = [
            one
            for one in raw_objects([post["record"].get("facets"), dig(post, "record", "embed", "external")])
            if re.fullmatch(r"https?://[!-~]+", str(one.get("uri")))
        ]
        return post["uri"], [one["uri"] for one in features], [post["repostCount"], post["likeCount"]]
    else:
        return None
    urls = dig(post.get("extended_tweet") or post, "entities", "urls") or []
    links = [one.get("unwound_url") or one.get("expanded_url") for one in urls]
    return (
        id,
        [link for link in links if link and urlsplit(link).hostname not in ("twitter.com", "x.com")],
        counts,
    )


@pytest.mark.parametrize(
    "name",
    [
        "twarc2/brexit.jsonl",
        "twarc2/noflat.jsonl",
        "x_v1/100-sample.jsonl",
        "zeeschuimer/twitter-test.ndjson",
        "bluesky/bluesky-posts.json",
        "mastodon/get_context_default.json",
    ],
)
def test_links_and_counts_are_those_of_the_raw_file(real_data, name):
    def place(url):
        parts = urlsplit(url)
        return parts.hostname, unquote(parts.path).rstrip("/.")

    corpus = read(file := real_data / "exports" / name)
    posts = {row["id"]: row for rows in (corpus.news, corpus.interactions) for row in rows.to_dicts()}
    raw = [one for one in map(raw_details, raw_objects(items(file))) if one and one[0] in posts]
    assert len(raw) > 50
    stored = {id: {place(link["url"]) for link in post["links"] or []} for id, post in posts.items()}
    # One file has two posts under one id, of which the first is kept.
    whole = {id for id, links, _ in raw if stored[id] >= {place(link) for link in links if link}}
    assert whole == {id for id, _, _ in raw}
    stated = {(id, *counts) for id, _, counts in raw}
    assert {(id, posts[id]["stated_reposts"], posts[id]["stated_likes"]) for id, _, _ in raw} <= stated
