"""What the platforms' readers share."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from xxhash import xxh3_64_hexdigest

from rumorscope.readers.files import MISSHAPEN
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


def lineage(replied: Any = None, root: Any = None, reposted: Any = None, quoted: Any = None) -> Row:
    """A post has one parent. A reply that also quotes stays in the conversation that it answers."""
    if reposted:
        return {"parent_id": reposted, "kind": "repost"}
    if replied:
        return {"parent_id": replied, "news_id": root, "kind": "reply"}
    return {"parent_id": quoted, "kind": "quote"} if quoted else {}


def counts(reposts: Any = None, replies: Any = None, likes: Any = None) -> Row:
    return {"stated_reposts": reposts, "stated_replies": replies, "stated_likes": likes}


def counted_at(time: Any, rows: Iterable[Row]) -> Iterator[Row]:
    """Rows whose counts were seen at this time, unless they know better."""
    return (row if row.get("counted_at") else row | {"counted_at": time} for row in rows)


def medium(address: Any, kind: str, alt: Any = None) -> Row:
    """An image or a video, by its address or else the platform's id for it."""
    address = str(address) if isinstance(address, str | int) else None
    return {"address": address, "kind": str(kind), "alt": str(alt) if alt else None}


def attachments(links: Iterable[Any] | None, media: Iterable[Row]) -> Row:
    """Takes them lazily, as far as they are well formed: a faulty attachment does not cost the post."""
    stated = None if links is None else " ".join(str(link) for link in _sound(links) if link)
    return {"links": stated, "media": list(_sound(media))}


def _sound(items: Iterable[Any]) -> Iterator[Any]:
    with suppress(*MISSHAPEN):
        yield from items


def deletion(post_id: Any) -> Row:
    return {"id": post_id, "deleted": True, "embedded": True}


def stand_in(author: str, text: str, content: str) -> Row:
    """The original of a forward that names only its author. Forwards of the same `content` share it."""
    return {
        "id": f"{author}-{xxh3_64_hexdigest(content.encode())}",
        "user_id": author,
        "text": text,
        "embedded": True,
    }
