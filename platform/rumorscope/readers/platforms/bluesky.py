"""Bluesky: threads, post views and feeds, and the events of Jetstream and Tap. A post's id is its URI."""

from collections.abc import Iterator
from typing import Any

from rumorscope.readers.platforms.common import dig, embedded, has, links
from rumorscope.readers.rows import Row

PLATFORM = "bluesky"
POST = "app.bsky.feed.post"
REACTIONS = {"app.bsky.feed.repost": "repost", "app.bsky.feed.like": "like"}


def recognises(item: Any) -> bool:
    listed = dig(item, "feed") or dig(item, "posts")
    first = listed[0] if isinstance(listed, list) else dig(item, "thread") or item
    view = dig(first, "post") or first
    is_event = has(item, "did", "time_us", "kind") or has(dig(item, "record"), "did", "collection", "rkey")
    return is_event or (has(view, "uri", "author", "record") and str(view["uri"]).startswith("at://"))


def entries(item: Any) -> Iterator[Any]:
    if "thread" not in item:
        yield from item.get("feed", item.get("posts", [item]))
        return
    waiting = [item["thread"]]
    while waiting:
        node = waiting.pop()
        waiting += filter(None, [node.get("parent"), *(node.get("replies") or [])])
        yield {name: value for name, value in node.items() if name not in ("parent", "replies")}


def rows(entry: Any) -> Iterator[Row]:
    if "time_us" in entry:
        yield from _event(entry["did"], entry.get("commit") or {})
    elif "type" in entry and "uri" not in entry:
        yield from _event(dig(entry, "record", "did"), entry.get("record") or {})
    elif not (entry.get("notFound") or entry.get("blocked")):
        view = entry.get("post", entry)
        if by := dig(entry, "reason", "by"):
            repost = {"id": entry["reason"].get("uri") or f"{view['uri']}#repost-{by['did']}"}
            yield repost | links(reposted=view["uri"]) | _author(by) | {"time": entry["reason"]["indexedAt"]}
        yield from embedded(_view(view)) if by else _view(view)
        for context in (dig(entry, "reply", "parent"), dig(entry, "reply", "root")):
            if has(context, "record"):
                yield from embedded(_view(context))


def _event(did: str, change: Any) -> Iterator[Row]:
    """Deletions, follows and changes to accounts are not posts."""
    record, collection = change.get("record"), change.get("collection")
    if not record or collection not in (POST, *REACTIONS):
        return
    row = {"id": f"at://{did}/{collection}/{change['rkey']}", "user_id": did, "time": record["createdAt"]}
    if collection == POST:
        yield row | _content(record)
    else:
        yield row | {"parent_id": record["subject"]["uri"], "kind": REACTIONS[collection]}


def _view(view: Any) -> Iterator[Row]:
    record = view.get("record") or view["value"]
    yield {"id": view["uri"], "time": record["createdAt"]} | _content(record) | _author(view["author"])
    for embed in view.get("embeds") or [view.get("embed")]:
        if has(quoted := _quoted(embed), "value", "author"):
            yield from embedded(_view(quoted))


def _content(record: Any) -> Row:
    replied, root = (dig(record, "reply", name, "uri") for name in ("parent", "root"))
    return links(replied, root, quoted=dig(_quoted(record.get("embed")), "uri")) | {
        "text": record["text"],
        "url": dig(record, "embed", "external", "uri"),
    }


def _quoted(embed: Any) -> Any:
    """A feed or a list may be embedded as well, and is no quote."""
    record = dig(embed, "record", "record") or dig(embed, "record")
    return record if f"/{POST}/" in str(dig(record, "uri")) else None


def _author(author: Any) -> Row:
    return {
        "user_id": author["did"],
        "name": author.get("handle"),
        "followers": author.get("followersCount"),
        "following": author.get("followsCount"),
        "posts": author.get("postsCount"),
        "created": author.get("createdAt"),
    }
