"""The X API v2 and twarc2: responses with `data` and `includes`, and flattened tweets."""

import html
from collections.abc import Iterator
from typing import Any

from rumorscope.readers.platforms.common import dig, embedded, has, links, retweet_text
from rumorscope.readers.rows import Row
from rumorscope.readers.times import FIRST_SNOWFLAKE, SNOWFLAKE_EPOCH_MS

PLATFORM = "twitter"
MARKS = ("referenced_tweets", "edit_history_tweet_ids", "public_metrics", "reply_settings", "__twarc")


def recognises(item: Any) -> bool:
    if has(item, "data", "includes") or (has(item, "data") and dig(item, "meta", "newest_id")):
        return True
    data = dig(item, "data") or item
    tweet = data[0] if isinstance(data, list) and data else data
    return has(tweet, "id", "text") and any(mark in tweet for mark in MARKS)


def entries(item: Any) -> list[Any]:
    """A response's tweets, each flattened as twarc2 would."""
    if "data" not in item:
        return [item]
    data = item["data"] if isinstance(item["data"], list) else [item["data"]]
    users = {user["id"]: user for user in dig(item, "includes", "users") or []}
    included = {tweet["id"]: tweet for tweet in dig(item, "includes", "tweets") or []}

    def flat(tweet: Any, depth: int) -> Any:
        if not isinstance(tweet, dict):
            return tweet
        references = [
            one | flat(included[one["id"]], depth - 1) if depth and one["id"] in included else one
            for one in tweet.get("referenced_tweets") or []
        ]
        return tweet | {"author": users.get(tweet.get("author_id")), "referenced_tweets": references}

    return [flat(tweet, 3) for tweet in data]


def rows(tweet: Any) -> Iterator[Row]:
    if "id" not in tweet and ("errors" in tweet or "meta" in tweet):
        return
    references = {one["type"]: one for one in tweet.get("referenced_tweets") or []}
    inner = {kind: list(rows(one)) for kind, one in references.items() if "text" in one}
    author, metrics = tweet.get("author") or {}, dig(tweet, "author", "public_metrics") or {}
    text = html.unescape(dig(tweet, "note_tweet", "text") or tweet["text"])
    replied, reposted, quoted = (
        dig(references, kind, "id") for kind in ("replied_to", "retweeted", "quoted")
    )
    root = tweet.get("conversation_id")
    yield {
        "id": tweet["id"],
        **links(replied or (root if root != tweet["id"] else None), root, reposted, quoted),
        "user_id": tweet.get("author_id") or author.get("id"),
        "time": tweet.get("created_at") or _snowflake_ms(tweet["id"]),
        "text": retweet_text(inner["retweeted"][0]) if "retweeted" in inner else text,
        "name": author.get("username"),
        "followers": metrics.get("followers_count"),
        "following": metrics.get("following_count"),
        "posts": metrics.get("tweet_count"),
        "verified": author.get("verified"),
        "verified_type": author.get("verified_type"),
        "created": author.get("created_at"),
    }
    for copies in inner.values():
        yield from embedded(copies)


def _snowflake_ms(tweet_id: str) -> int | None:
    """The API gives `created_at` only when asked, but the id holds the time."""
    return (int(tweet_id) >> 22) + SNOWFLAKE_EPOCH_MS if int(tweet_id) > FIRST_SNOWFLAKE else None
