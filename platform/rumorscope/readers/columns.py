"""Which of a table's columns holds which field."""

import re
import unicodedata
from collections.abc import Sequence

import polars as pl

from rumorscope.readers.grids import Grid
from rumorscope.readers.options import ReadOptions

_TIMES = """time created_utc created_at timestamp datetime date_time posted_at post_time published_at
    publish_time create_time created_time creation_time timestamp_utc time_utc tweet_time published posted
    tweet_created_at date post_date publish_date published_date created_date 发布时间 时间"""
_USUAL = {
    "id": "id_str id comment_id reply_id interaction_id tweet_id status_id post_id message_id mid",
    "parent_id": """parent_id in_reply_to_status_id_str in_reply_to_status_id in_reply_to_tweet_id
        in_reply_to_id in_reply_to reply_to_id reply_to_status_id reply_to_tweet_id reply_to_message_id
        reply_to replied_to_id referenced_tweets.replied_to.id parent parent_tweet_id parent_post_id
        parent_comment_id""",
    "repost_of": """repost_of retweet_of retweeted_status_id retweeted_tweet_id retweeted_id retweet_id
        retweet_tweet_id retweet_status_id referenced_tweets.retweeted.id""",
    "quote_of": "quote_of quoted_status_id quoted_tweet_id quoted_id referenced_tweets.quoted.id",
    "news_id": """news_id root_id conversation_id thread_id cascade_id submission_id link_id source_tweet_id
        article_id story_id thread cascade root""",
    "user_id": """user_id user_id_str author_id uid account_id from_id sender_id user author username
        screen_name user_screen_name author_name handle account sender 用户id""",
    "time": f"{_TIMES} created",
    "date": f"date {_TIMES} day",
    "text": "text full_text content body tweet_text tweet message comment comment_text selftext 内容 正文",
    "kind": "kind interaction_type tweet_type type",
    "title": "title headline 标题",
    "label": "label veracity class verdict 标签",
    "event": "event topic",
    "domain": "domain category",
    "url": "url link permalink news_url",
    "valence": "valence",
    "stance": "stance",
    "name": "screen_name user_screen_name username author.username author_name display_name handle name",
    "followers": "followers followers_count follower_count user_followers user_followers_count",
    "following": "following following_count friends_count friends user_friends user_friends_count",
    "posts": "posts statuses_count post_count tweet_count user_statuses_count",
    "verified": "verified is_verified user_verified author_verified",
    "verified_type": "verified_type",
    "created": "user_created_at account_created_at author_created_at user_created account_created created",
}
KIND_WORDS = {
    **dict.fromkeys(["reply", "comment", "replied_to", "response"], "reply"),
    **dict.fromkeys(["repost", "retweet", "retweeted", "share", "reblog", "boost", "forward"], "repost"),
    **dict.fromkeys(["quote", "quoted", "quote tweet"], "quote"),
    **dict.fromkeys(["like", "favorite", "favourite"], "like"),
    **dict.fromkeys(["post", "root", "news", "original", "source", "tweet", "submission", ""]),
}


def key(name: str) -> str:
    """`Parent ID`, `parentId` and `parent_id` are one name."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name[:200]).casefold())


ALIASES = {field: [key(name) for name in names.split()] for field, names in _USUAL.items()}
KNOWN = {alias for aliases in ALIASES.values() for alias in aliases}


def familiarity(options: ReadOptions, names: Sequence[str]) -> int:
    given = {key(name) for name in (*options.columns.values(), *options.remembered.values()) if name}
    return len({key(name) for name in names[:200]} & (KNOWN | given))


def match(grid: Grid, options: ReadOptions) -> dict[str, str]:
    """Field to column. The user's word comes first, then what is remembered, then the usual names."""
    free = {key(name): name for name in reversed(grid.names) if key(name)}
    found: dict[str, str] = {}
    for given in (options.columns, options.remembered):
        taken = {field: name for field, name in given.items() if field not in found}
        found |= {field: free[key(name)] for field, name in taken.items() if key(name) in free}
        found |= {field: "" for field, name in taken.items() if not name}
        free = {alias: name for alias, name in free.items() if name not in found.values()}
    for field, aliases in ALIASES.items():
        names = [free[alias] for alias in aliases if alias in free]
        if field == "id":
            names = _by_references(grid, names, found.get("parent_id"))
        if field == "news_id" and "postid" in free and _is_thread(grid, free["postid"], found.get("id", "")):
            names.append(free["postid"])
        names = [name for name in names if _fits(grid, field, name, found)]
        if names and field not in found:
            found[field] = free.pop(key(names[0]))
    found = {field: name for field, name in found.items() if name}
    if "id" not in found and "news_id" in found and _lists_news(grid, found):
        found["id"] = found.pop("news_id")
    return {field: found[field] for field in ALIASES if field in found}


def _by_references(grid: Grid, names: list[str], parent: str | None) -> list[str]:
    """Beside a row number, the id is the column that the parents refer to."""
    parent = parent or next((name for name in grid.names if key(name) in ALIASES["parent_id"]), None)
    if len(names) < 2 or not parent:
        return names
    parents = grid[parent].filter(grid[parent] != "")
    distinct = [name for name in names if not grid[name].drop_nulls().is_duplicated().any()]
    return sorted(
        names,
        key=lambda name: (
            not (name in distinct and parents.is_in(grid[name].implode()).any() and key(name) != "postid")
        ),
    )


def _is_thread(grid: Grid, name: str, id_column: str) -> bool:
    """In a table of comments, `post_id` is the post that they answer."""
    return key(id_column) != "id" or grid[name].is_duplicated().any()


def _lists_news(grid: Grid, found: dict[str, str]) -> bool:
    has_content = bool({"title", "text", "label"} & found.keys())
    ids = grid[found["news_id"]]
    return has_content and not {"parent_id", "kind"} & found.keys() and ids.n_unique() >= 0.9 * len(ids)


def _fits(grid: Grid, field: str, name: str, found: dict[str, str]) -> bool:
    """Some usual names have other uses, which their values give away."""
    if field == "kind" and key(name) != "kind":
        return grid[name].str.strip_chars().str.to_lowercase().is_in(list(KIND_WORDS)).all()
    if field == "date":
        clock = pl.first().str.contains(r"^\s*\d{1,2}:\d\d[^/]{0,16}$").any()
        return bool(found.get("time")) and grid[found["time"]].to_frame().select(clock).item()
    return True
