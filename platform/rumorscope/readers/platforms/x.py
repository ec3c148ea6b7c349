"""What X's formats share."""

from collections.abc import Iterator, Sequence
from typing import Any

from rumorscope.readers.platforms.common import dig
from rumorscope.readers.rows import Row

MEDIA_KINDS = {"photo": "image"}


def address(tweet_id: Any) -> str:
    return f"https://x.com/i/status/{tweet_id}"


def links(entities: Any, quoted_id: Any) -> Iterator[str] | None:
    """The expanded addresses, but for the one that makes the tweet a quote."""
    if entities is None:
        return None
    found = (
        one.get("unwound_url") or dig(one, "unwound", "url") or one.get("expanded_url") or one.get("url")
        for one in dig(entities, "urls") or []
    )
    return (url for url in found if url and f"/status/{quoted_id}" not in url)


def as_retweet(original: Row) -> Row:
    """As X writes it, but whole: X cuts a retweet's own copy at 140 characters."""
    text = original["text"] and f"RT @{original.get('name') or original['user_id']}: {original['text']}"
    return {"text": text, "links": original["links"]}


def with_versions(row: Row, history: Sequence[Any] | None) -> list[Row]:
    """Each edit has an id of its own, and `history` lists them. The others' ids then lead to this post."""
    if not history or len(history) < 2 or row.get("kind") == "repost":
        return [row]
    root = row.get("news_id") if row.get("parent_id") else history[0]
    shared = {name: row.get(name) for name in ("parent_id", "kind", "user_id")}
    shared |= {"version_of": history[0], "news_id": root}
    return [row | shared, *(shared | {"id": one, "embedded": True} for one in history if one != row["id"])]
