"""Zeeschuimer's capture of X: the web app's own objects, which wrap tweets in the shape of v1.1."""

from collections.abc import Iterator
from typing import Any

from rumorscope.readers.platforms import x_v1
from rumorscope.readers.platforms.common import dig, has
from rumorscope.readers.rows import Row

PLATFORM = "twitter"


def recognises(item: Any) -> bool:
    return has(item, "data") and item.get("source_platform") in ("twitter.com", "x.com")


def entries(item: Any) -> list[Any]:
    return [item]


def rows(item: Any) -> Iterator[Row]:
    data = item["data"]
    if data.get("__typename") not in ("TweetTombstone", "TweetUnavailable"):
        yield from x_v1.rows(_as_v1(data) or data)


def _as_v1(result: Any) -> dict[str, Any] | None:
    tweet = dig(result, "tweet") or result  # one with limited visibility is wrapped once more
    if not (legacy := dig(tweet, "legacy")):
        return None
    user = dig(tweet, "core", "user_results", "result") or tweet.get("user") or {}
    return legacy | {
        "id_str": tweet.get("rest_id") or legacy["id_str"],
        "full_text": dig(tweet, "note_tweet", "note_tweet_results", "result", "text") or legacy["full_text"],
        "user": (user.get("legacy") or user) | (user.get("core") or {}) | {"id_str": legacy["user_id_str"]},
        "retweeted_status": _as_v1(dig(legacy, "retweeted_status_result", "result")),
        "quoted_status": _as_v1(dig(tweet, "quoted_status_result", "result")),
    }
