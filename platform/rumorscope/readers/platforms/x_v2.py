"""The X API v2 and twarc2: responses with `data` and `includes`, and flattened tweets."""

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
from rumorscope.readers.times import FIRST_SNOWFLAKE, SNOWFLAKE_EPOCH_MS

PLATFORM = "twitter"
MARKS = ("referenced_tweets", "edit_history_tweet_ids", "public_metrics", "reply_settings", "__twarc")
# X's newer answers say "post" where the older said "tweet".
OLDER_NAMES = {
    "referenced_posts": "referenced_tweets",
    "edit_history_post_ids": "edit_history_tweet_ids",
    "note_post": "note_tweet",
    "repost_count": "retweet_count",
    "post_count": "tweet_count",
    "posts": "tweets",
}


def recognises(item: Any) -> bool:
    if has(item, "data", "includes") or (has(item, "data") and dig(item, "meta", "newest_id")):
        return True
    data = dig(item, "data") or item
    if dig(data, "delete", "tweet", "id"):
        return True
    tweet = data[0] if isinstance(data, list) and data else data
    return has(tweet, "id", "text") and any(mark in _as_older(tweet) for mark in MARKS)


def _as_older(value: Any) -> Any:
    if not isinstance(value, dict) or value.keys().isdisjoint(OLDER_NAMES):
        return value
    return {OLDER_NAMES.get(name, name): one for name, one in value.items()}


def entries(item: Any) -> list[Any]:
    """A response's tweets, each flattened as twarc2 would."""
    if "data" not in item:
        return [item]
    data = item["data"] if isinstance(item["data"], list) else [item["data"]]
    users = {user["id"]: user for user in dig(item, "includes", "users") or []}
    included = {tweet["id"]: tweet for tweet in dig(_as_older(item.get("includes")), "tweets") or []}
    media = {one["media_key"]: one for one in dig(item, "includes", "media") or []}

    def flat(tweet: Any, depth: int) -> Any:
        if not isinstance(tweet, dict):
            return tweet
        tweet = _as_older(tweet)
        references = [
            one | flat(included[one["id"]], depth - 1) if depth and one["id"] in included else one
            for one in tweet.get("referenced_tweets") or []
        ]
        attached = [
            media.get(key, {"media_key": key}) for key in dig(tweet, "attachments", "media_keys") or []
        ]
        return tweet | {
            "author": users.get(tweet.get("author_id")),
            "referenced_tweets": references,
            "attachments": {"media": attached},
            "__twarc": item.get("__twarc"),
        }

    return [flat(tweet, 3) for tweet in data]


def rows(tweet: Any) -> Iterator[Row]:
    if gone := dig(tweet, "delete", "tweet", "id"):  # from the compliance stream
        yield deletion(gone)
    elif "id" in tweet or not ("errors" in tweet or "meta" in tweet):
        yield from counted_at(dig(tweet, "__twarc", "retrieved_at"), _with_referenced(tweet))


def _with_referenced(tweet: Any) -> Iterator[Row]:
    tweet = _as_older(tweet)
    references = {
        one["type"].replace("reposted", "retweeted"): one for one in tweet.get("referenced_tweets") or []
    }
    inner = {kind: list(_with_referenced(one)) for kind, one in references.items() if "text" in one}
    row = _post(tweet, *(dig(references, kind, "id") for kind in ("replied_to", "retweeted", "quoted")))
    if "retweeted" in inner:
        row |= x.as_retweet(inner["retweeted"][0])
    yield from x.with_versions(row, tweet.get("edit_history_tweet_ids"))
    for copies in inner.values():
        yield from embedded(copies)


def _post(tweet: Any, replied: Any, reposted: Any, quoted: Any) -> Row:
    author, metrics = tweet.get("author") or {}, _as_older(dig(tweet, "author", "public_metrics")) or {}
    whole, stated = tweet.get("note_tweet") or tweet, _as_older(tweet.get("public_metrics")) or {}
    root, history = tweet.get("conversation_id"), tweet.get("edit_history_tweet_ids") or []
    attached = dig(tweet, "attachments", "media") or dig(tweet, "attachments", "media_keys") or []
    return {
        "id": tweet["id"],
        **lineage(replied or (None if root in (tweet["id"], *history) else root), root, reposted, quoted),
        "user_id": tweet.get("author_id") or author.get("id"),
        "time": tweet.get("created_at") or _snowflake_ms(tweet["id"]),
        "text": html.unescape(whole["text"]),
        **attachments(
            x.links(whole.get("entities") or tweet.get("entities"), quoted), map(_medium, attached)
        ),
        "address": x.address(tweet["id"]),
        "language": tweet.get("lang"),
        **counts(stated.get("retweet_count"), stated.get("reply_count"), stated.get("like_count")),
        "name": author.get("username"),
        "followers": metrics.get("followers_count"),
        "following": metrics.get("following_count"),
        "posts": metrics.get("tweet_count"),
        "verified": author.get("verified"),
        "verified_type": author.get("verified_type"),
        "created": author.get("created_at"),
    }


def _medium(media: Any) -> Row:
    media = media if isinstance(media, dict) else {"media_key": media}
    address = media.get("url") or media.get("preview_image_url") or media.get("media_key")
    kind = media.get("type") or ("photo" if str(address).startswith("3_") else "video")
    return medium(address, x.MEDIA_KINDS.get(kind, "video"), media.get("alt_text"))


def _snowflake_ms(tweet_id: str) -> int | None:
    """The API gives `created_at` only when asked, but the id holds the time."""
    return (int(tweet_id) >> 22) + SNOWFLAKE_EPOCH_MS if int(tweet_id) > FIRST_SNOWFLAKE else None
