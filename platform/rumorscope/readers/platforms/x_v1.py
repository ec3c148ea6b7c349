"""Tweets of the X API v1.1, from search, timelines or the stream."""

import html
from collections.abc import Iterator
from typing import Any

from rumorscope.readers.platforms.common import dig, embedded, has, links, retweet_text
from rumorscope.readers.rows import Row

PLATFORM = "twitter"
NOTICES = {"delete", "limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning"}


def recognises(item: Any) -> bool:
    if has(item, "statuses", "search_metadata"):
        return True
    is_tweet = has(item, "created_at", "id_str") or has(item, "created_at", "in_reply_to_status_id")
    return is_tweet and isinstance(item.get("user"), dict)


def entries(item: Any) -> list[Any]:
    return item.get("statuses", [item])


def rows(tweet: Any) -> Iterator[Row]:
    if "created_at" not in tweet and NOTICES.intersection(tweet):
        return
    row = post(tweet)
    inner = [list(rows(one)) for name in ("retweeted_status", "quoted_status") if (one := tweet.get(name))]
    if tweet.get("retweeted_status"):
        row["text"] = retweet_text(inner[0][0])
    yield row
    for copies in inner:
        yield from embedded(copies)


def post(tweet: Any) -> Row:
    """The tweet itself, with its author."""
    user = tweet["user"]
    text = dig(tweet, "extended_tweet", "full_text") or tweet.get("full_text") or tweet["text"]
    return {
        "id": _id(tweet, "id"),
        **links(
            _id(tweet, "in_reply_to_status_id"),
            tweet.get("conversation_id_str"),
            _id(tweet.get("retweeted_status") or {}, "id"),
            _id(tweet, "quoted_status_id") or _id(tweet.get("quoted_status") or {}, "id"),
        ),
        "user_id": _id(user, "id"),
        "time": tweet["created_at"],
        "text": html.unescape(text),
        "name": user.get("screen_name"),
        "followers": user.get("followers_count"),
        "following": user.get("friends_count"),
        "posts": user.get("statuses_count"),
        "verified": user.get("verified"),
        "created": user.get("created_at"),
    }


def _id(item: Any, name: str) -> Any:
    """The text, since JavaScript and jq round the number."""
    return item.get(f"{name}_str") or item.get(name)
