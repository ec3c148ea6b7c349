"""What the platforms' readers share."""

from collections.abc import Iterable, Iterator
from typing import Any

from rumorscope.readers.rows import Row


def dig(value: Any, *path: str) -> Any:
    """The value at the end of a path of keys, or None."""
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def has(item: Any, *names: str) -> bool:
    return isinstance(item, dict) and item.keys() >= {*names}


def embedded(rows: Iterable[Row]) -> Iterator[Row]:
    return (row | {"embedded": True} for row in rows)


def links(replied: Any = None, root: Any = None, reposted: Any = None, quoted: Any = None) -> Row:
    """A post has one parent. A reply that also quotes stays in the conversation that it answers."""
    if reposted:
        return {"parent_id": reposted, "kind": "repost"}
    if replied:
        return {"parent_id": replied, "news_id": root, "kind": "reply"}
    return {"parent_id": quoted, "kind": "quote"} if quoted else {}


def retweet_text(original: Row) -> str | None:
    """As X writes it, but whole: X cuts a retweet's own copy at 140 characters."""
    return original["text"] and f"RT @{original.get('name') or original['user_id']}: {original['text']}"
