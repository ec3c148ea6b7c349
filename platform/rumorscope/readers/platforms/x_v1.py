"""Tweets of the X API v1.1, from search, timelines or the stream."""

import html
from collections.abc import Iterator
from typing import Any

from rumorscope.readers.platforms import x
from rumorscope.readers.platforms.common import (
    attachments,
    counted_at,
    counts,
    deletion,
    dig,
    embedded,
    has,
    lineage,
    medium,
)
from rumorscope.readers.rows import Row

PLATFORM = "twitter"
NOTICES = {"delete", "limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning"}


def recognises(item: Any) -> bool:
    if has(item, "statuses", "search_metadata") or has(dig(item, "delete", "status"), "id"):
        return True
    is_tweet = has(item, "created_at", "id_str") or has(item, "created_at", "in_reply_to_status_id")
    return is_tweet and isinstance(item.get("user"), dict)


def entries(item: Any) -> list[Any]:
    return item.get("statuses", [item])


def rows(tweet: Any) -> Iterator[Row]:
    if "created_at" not in tweet and NOTICES.intersection(tweet):
        if gone := dig(tweet, "delete", "status"):
            yield deletion(_id(gone, "id"))
        return
    row, *versions = x.with_versions(post(tweet), dig(tweet, "edit_history", "edit_tweet_ids"))
    inner = [list(rows(one)) for name in ("retweeted_status", "quoted_status") if (one := tweet.get(name))]
    if tweet.get("retweeted_status"):
        row |= x.as_retweet(inner[0][0])
    # The stream sends a tweet as it is posted, with the counts that its original then has.
    seen = tweet.get("timestamp_ms") or tweet.get("retrieved_at")
    yield from counted_at(seen, [row, *versions, *(copy for copies in inner for copy in embedded(copies))])


def post(tweet: Any) -> Row:
    """The tweet itself, with its author."""
    user, whole = tweet["user"], tweet.get("extended_tweet") or tweet
    text = whole.get("full_text") or tweet.get("full_text") or tweet["text"]
    quoted = _id(tweet, "quoted_status_id") or _id(tweet.get("quoted_status") or {}, "id")
    media = dig(whole, "extended_entities", "media") or dig(whole, "entities", "media") or []
    return {
        "id": _id(tweet, "id"),
        **lineage(
            _id(tweet, "in_reply_to_status_id"),
            tweet.get("conversation_id_str"),
            _id(tweet.get("retweeted_status") or {}, "id") or _id(tweet, "retweeted_status_id"),
            quoted,
        ),
        "user_id": _id(user, "id"),
        "time": tweet["created_at"],
        "text": html.unescape(text),
        **attachments(x.links(whole.get("entities"), quoted), map(_medium, media)),
        "address": x.address(_id(tweet, "id")),
        "language": tweet.get("lang"),
        **counts(tweet.get("retweet_count"), tweet.get("reply_count"), tweet.get("favorite_count")),
        "name": user.get("screen_name"),
        "followers": user.get("followers_count"),
        "following": user.get("friends_count"),
        "posts": user.get("statuses_count"),
        "verified": user.get("verified"),
        "created": user.get("created_at"),
    }


def _medium(media: Any) -> Row:
    address = media.get("media_url_https") or media.get("media_url") or _id(media, "id")
    return medium(address, x.MEDIA_KINDS.get(media.get("type"), "video"), media.get("ext_alt_text"))


def _id(item: Any, name: str) -> Any:
    """The text, since JavaScript and jq round the number."""
    return item.get(f"{name}_str") or item.get(name)
