"""Small inputs in each format's shape, all invented."""

import json
import warnings
from pathlib import Path

import rumorscope
from rumorscope.readers import ReadOptions, ReadWarning, read_records

CASES = Path(__file__).with_name("cases")
CLEAN = (CASES / "clean.csv").read_text("utf-8")
X_TIME = "Mon May 13 08:00:0{} +0000 2024".format
ISO = "2024-05-13T08:00:0{}.000Z".format
EPOCH = 1_715_587_200
SNOWFLAKE = (EPOCH * 1000 - 1_288_834_974_657) << 22


def write(folder, files):
    """Text and bytes as they are, a list in a `.jsonl` as lines, anything else as JSON."""
    for name, content in files.items():
        if name.endswith(".jsonl") and isinstance(content, list):
            content = "".join(json.dumps(item) + "\n" for item in content)
        elif not isinstance(content, str | bytes):
            content = json.dumps(content, indent=1)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name if len(files) == 1 else folder


def read(path, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ReadWarning)
        return rumorscope.read(path, **options)


def whole(corpus):
    return corpus.news.rows(), corpus.interactions.rows()


def problems(path, **options):
    batches = read_records(path, ReadOptions(**options))
    return [
        row for one in batches for row in one.posts.drop_nulls("problem").select("line", "problem").rows()
    ]


def tweet(id, text, **fields):
    user = {"id": id * 10, "screen_name": f"name{id}", "followers_count": id, "created_at": X_TIME(0)}
    return {"id": id, "id_str": str(id), "created_at": X_TIME(id), "text": text, "user": user} | fields


def tweet_v2(id, text, **references):
    referenced = [{"type": kind, "id": other} for kind, other in references.items()]
    return {
        "id": id,
        "text": text,
        "author_id": f"{id}0",
        "created_at": ISO(id),
        "referenced_tweets": referenced,
    }


def web_tweet(id, text, legacy=None, **fields):
    old = {"created_at": X_TIME(id), "full_text": text, "user_id_str": f"{id}0"} | (legacy or {})
    user = {"core": {"screen_name": f"name{id}"}, "legacy": {"followers_count": id}}
    return {"rest_id": str(id), "legacy": old, "core": {"user_results": {"result": user}}} | fields


def thing(kind, id, at, **fields):
    return {"kind": kind, "data": {"id": id, "author": f"by-{id}", "created_utc": EPOCH + at} | fields}


def listing(*children):
    return {"kind": "Listing", "data": {"children": children}}


def uri(number):
    return f"at://did:plc:a{number}/app.bsky.feed.post/{number}"


def skeet(number, text, **record):
    author = {"did": f"did:plc:a{number}", "handle": f"a{number}.example"}
    return {"uri": uri(number), "author": author, "record": {"text": text, "createdAt": ISO(number)} | record}


def event(number, collection, **record):
    commit = {"collection": collection, "rkey": str(number), "record": {"createdAt": ISO(number)} | record}
    return {"did": f"did:plc:a{number}", "time_us": 1, "kind": "commit", "commit": commit}


def status(id, parent, content):
    account = {"acct": f"a{id}", "url": f"https://social.example/@a{id}"}
    return {"id": id, "in_reply_to_id": parent, "created_at": ISO(id), "content": content, "account": account}


def message(id, text, **fields):
    when = {"date": "2024-05-13T11:00:00", "date_unixtime": str(EPOCH + id)}
    return {"id": id, "type": "message", "from_id": f"user{id}", "text": text} | when | fields


def telethon(id, text, **fields):
    peers = {"peer_id": {"channel_id": 7}, "from_id": {"user_id": id}}
    return {"_": "Message", "id": id, "date": ISO(id), "message": text} | peers | fields


def youtube(id, text, **fields):
    about = {"textDisplay": text, "publishedAt": ISO(id), "authorChannelId": {"value": f"UC{id}"}}
    return {"id": f"c{id}", "snippet": about | fields}


def weibo(mid, parent, at, text):
    return {"mid": mid, "parent": parent, "uid": at + 1, "t": EPOCH + at, "text": text}


ROOT = tweet(1, "Dam &amp; bri…", extended_tweet={"full_text": "Dam &amp; bridge"})
ANSWER = tweet(2, "No", in_reply_to_status_id=1)
WEB_ROOT = web_tweet(1, "Dam…", note_tweet={"note_tweet_results": {"result": {"text": "Dam & bridge"}}})
REPLY_TO_1 = {"parent": {"uri": uri(1)}, "root": {"uri": uri(1)}}
SUBMISSION = thing("t3", "abc", 0, title="Dam", selftext="&gt; burst")
COMMENT = thing("t1", "abc", 1, body="No", link_id="t3_abc", parent_id="t3_abc")
DELETED = thing("t1", "d", 2, body="[deleted]", author="[deleted]", link_id="t3_abc", parent_id="t1_abc")
NINE = "flood-all-rnr-threads"

FORMATS = {
    "x-v1": {
        "a.jsonl": [
            {"limit": {"track": 1}},
            ANSWER,
            tweet(3, "RT @name1: Dam…", retweeted_status=ROOT),
            tweet(4, "Hm", quoted_status_id_str="1", quoted_status=ROOT),
        ]
    },
    "x-v2": {
        "a.json": {
            "data": [
                tweet_v2("2", "No", replied_to="1"),
                tweet_v2("3", "RT @name1: Dam…", retweeted="1") | {"conversation_id": "3"},
                tweet_v2("4", "Hm", quoted="1") | {"conversation_id": "4"},
            ],
            "includes": {
                "tweets": [tweet_v2("1", "Dam &amp; bridge")],
                "users": [{"id": "10", "username": "name1", "public_metrics": {"followers_count": 1}}],
            },
        }
    },
    "zeeschuimer": {
        "a.jsonl": [
            {"source_platform": "twitter.com", "data": data}
            for data in (
                {"tweet": web_tweet(2, "No", {"in_reply_to_status_id_str": "1"})},
                web_tweet(3, "RT…", {"retweeted_status_result": {"result": WEB_ROOT}}),
                web_tweet(4, "Hm", quoted_status_result={"result": WEB_ROOT}),
            )
        ]
    },
    "reddit": {
        "a.json": [
            listing(SUBMISSION),
            listing(
                COMMENT | {"data": COMMENT["data"] | {"replies": listing(DELETED)}},
                {"kind": "more", "data": {"children": ["e"]}},
            ),
        ]
    },
    "bluesky": {
        "thread.json": {
            "thread": {
                "post": skeet(2, "No", reply=REPLY_TO_1),
                "parent": {"post": skeet(1, "Dam")},
                "replies": [{"post": skeet(3, "Yes", reply=REPLY_TO_1 | {"parent": {"uri": uri(2)}})}],
            }
        },
        "jetstream.jsonl": [
            event(4, "app.bsky.feed.post", text="Hm", embed={"record": {"uri": uri(1)}}),
            event(5, "app.bsky.feed.like", subject={"uri": uri(1)}),
            event(6, "app.bsky.graph.follow", subject="did:plc:a1"),
        ],
    },
    "mastodon": {
        "a.json": {
            "ancestors": [status("1", None, "<p>Dam &amp;</p><p><a href='x'>bridge</a></p>")],
            "descendants": [status("3", "2", "<p>a &lt; b</p>")],
        }
    },
    "telegram": {
        "result.json": {
            "chats": {
                "list": [
                    {"id": 7, "messages": [message(1, ["Dam ", {"type": "bold", "text": "burst"}])]},
                    {"id": 8, "messages": [message(1, "Hello"), message(2, "No", reply_to_message_id=1)]},
                ]
            }
        }
    },
    "telethon": {
        "a.jsonl": [
            telethon(1, "Dam", fwd_from={"from_id": {"channel_id": 5}, "channel_post": 9, "date": ISO(0)}),
            telethon(2, "No", reply_to={"reply_to_msg_id": 1, "forum_topic": True, "reply_to_top_id": 99}),
            telethon(3, "Hello", reply_to={"reply_to_msg_id": 99, "forum_topic": True}),
        ]
    },
    "youtube": {
        "a.json": {
            "kind": "youtube#commentThreadListResponse",
            "items": [
                {
                    "snippet": {"videoId": "v", "topLevelComment": youtube(1, "Dam<br>&amp; bridge")},
                    "replies": {"comments": [youtube(2, "No", parentId="c1", videoId="v")]},
                }
            ],
        }
    },
    "ced": {
        "original-microblog/0_r1_55.json": {"text": "大坝", "time": EPOCH, "user": {"followers": 3}},
        "original-microblog/1_r2_56.json": {"text": "图书馆", "time": X_TIME(0), "user": "empty"},
        "rumor-repost/0_r1_55.json": [
            {"mid": "a", "parent": "", "uid": "1", "date": "2024-05-13 16:00:01", "text": "假的"},
            {"mid": "b", "parent": "a", "uid": "2", "date": "05月14日 16:00", "text": ""},
        ],
        "non-rumor-repost/1_r2_56.json": [],
    },
    "pheme": {
        f"{NINE}/rumours/1/source-tweets/1.json": ROOT,
        f"{NINE}/rumours/1/source-tweets/._1.json": b"\x00\x05\x16\x07",
        f"{NINE}/rumours/1/reactions/1.json": ROOT,
        f"{NINE}/rumours/1/reactions/2.json": ANSWER,
        f"{NINE}/rumours/1/annotation.json": {"misinformation": "1", "true": 0},
        f"{NINE}/rumours/1/structure.json": {"1": {"2": []}},
        f"{NINE}/rumours/5/source-tweets/5.json": tweet(5, "Shut"),
        f"{NINE}/rumours/5/annotation.json": {"misinformation": 0},
        f"{NINE}/non-rumours/6/source-tweets/6.json": tweet(6, "Open"),
    },
    "twitter-trees": {
        "label.txt": f"false:{SNOWFLAKE}\nnon-rumor:{SNOWFLAKE + 1}\n",
        "source_tweets.txt": f"{SNOWFLAKE}\tDam &amp; bridge\n{SNOWFLAKE + 1}\tOpen\n",
        f"tree/{SNOWFLAKE}.txt": (
            f"['7', '{SNOWFLAKE}', '0.0']->['8', '{SNOWFLAKE}', '0.5']\n"
            f"['ROOT', 'ROOT', '0.0']->['7', '{SNOWFLAKE}', '0.0']\n"
            f"['7', '{SNOWFLAKE}', '0.0']->['9', '5', '1.0']\n"
        ),
    },
    "rumoureval": {
        "twitter-english/flood/1/source-tweet/1.json": ROOT,
        "twitter-english/flood/1/replies/2.json": ANSWER,
        "reddit-dev-data/abc/source-tweet/abc.json": listing(SUBMISSION),
        "reddit-dev-data/abc/replies/d.json": DELETED,
        "reddit-dev-data/abc/replies/e.json": {"kind": "more", "data": {"id": "e"}},
        "dev-key.json": {"subtaskaenglish": {"2": "deny"}, "subtaskbenglish": {"1": "false", "abc": "true"}},
    },
    "ma-weibo": {
        "Weibo.txt": "eid:90\tlabel:1\t90 91\n",
        "Weibo/90.json": [weibo("m0", None, 0, "大坝"), weibo("m1", "m0", 1, "假的")],
    },
    "fakeddit": {
        "train.tsv": (
            "author\tclean_title\tcreated_utc\tid\tsubreddit\ttitle\t2_way_label\n"
            f"ann\ta dam\t{EPOCH}.0\tabc\tphotoshopbattles\tPsBattle: A dam\t1\n"
        ),
        "all_comments.tsv": (
            "\tid\tauthor\tbody\tisTopLevel\tparent_id\tsubmission_id\tups\n"
            "0\tc1\tbob\tNo\tTrue\tt3_abc\tabc\t1\n1\tc2\t\tYes\tFalse\tt1_c1\tabc\t1\n"
        ),
    },
    "fakenewsnet": {
        "gossipcop_real.csv": f"id,news_url,title,tweet_ids\ng-1,a.example,Dam,{SNOWFLAKE}\ng-2,,Ford,\n"
    },
    "fakenewsnet-folders": {
        "fake/p1/news content.json": {"title": "Dam", "text": "It burst"},
        "fake/p1/tweets/1.json": ROOT,
        "fake/p1/retweets/1.json": {"retweets": [tweet(3, "RT @name1: Dam")]},
    },
    "isot": {
        "True.csv": 'title,text,subject,date\nA,LONDON (Reuters) - It held.,worldnews,"May 13, 2024 "\n',
        "Fake.csv": "title,text,subject,date\nB,It burst.Featured image via someone,News,13-May-24\n",
    },
    "weibo21": {
        "a.jsonl": [{"id": "w1", "content": "大坝", "timestamp": EPOCH, "label": 1, "category": "灾难事故"}]
    },
    "table": {"a.csv": CLEAN},
}
