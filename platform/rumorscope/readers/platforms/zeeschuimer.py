"""Zeeschuimer's capture of X, and 4CAT's export of one: the web app's own objects, which wrap v1.1 tweets."""

from collections.abc import Iterator
from typing import Any

from rumorscope.corpus.records import ORIGINAL_GONE
from rumorscope.readers.platforms import x_v1
from rumorscope.readers.platforms.common import counted_at, dig, has
from rumorscope.readers.rows import Row

PLATFORM = "twitter"


def recognises(item: Any) -> bool:
    capture = dig(item, "__import_meta") or (item if has(item, "data") else None)
    is_bare = has(item, "rest_id") and has(item.get("legacy"), "full_text")
    return is_bare or dig(capture, "source_platform") in ("twitter.com", "x.com")


def entries(item: Any) -> list[Any]:
    return [item]


def rows(item: Any) -> Iterator[Row]:
    data = item.get("data", item)
    if data.get("__typename") in ("TweetTombstone", "TweetUnavailable"):
        return
    tweet = _as_v1(data) or data
    seen = item.get("timestamp_collected") or dig(item, "__import_meta", "timestamp_collected")
    row, *inner = counted_at(seen, x_v1.rows(tweet))
    if "retweeted_status_result" in tweet and row.get("kind") != "repost":
        row["problem"] = ORIGINAL_GONE
    yield from (row, *inner)


def _as_v1(result: Any) -> dict[str, Any] | None:
    tweet = dig(result, "tweet") or result  # one with limited visibility is wrapped once more
    if not (legacy := dig(tweet, "legacy")):
        return None
    note = dig(tweet, "note_tweet", "note_tweet_results", "result") or {}
    edits = dig(tweet, "edit_control", "edit_control_initial") or tweet.get("edit_control")
    return legacy | {
        "id_str": tweet.get("rest_id") or legacy["id_str"],
        "full_text": note.get("text") or legacy["full_text"],
        "entities": legacy.get("entities") and legacy["entities"] | (note.get("entity_set") or {}),
        "edit_history": edits,
        "user": _user(tweet) | {"id_str": legacy["user_id_str"]},
        "retweeted_status": _as_v1(dig(legacy, "retweeted_status_result", "result")),
        "quoted_status": _as_v1(dig(tweet, "quoted_status_result", "result")),
    }


def _user(tweet: Any) -> dict[str, Any]:
    """In 2025 the name and the badge moved out of `legacy`."""
    user = dig(tweet, "core", "user_results", "result") or tweet.get("user") or {}
    return (user.get("legacy") or user) | (user.get("core") or {}) | (user.get("verification") or {})
