"""Bluesky: threads, post views and feeds, and the events of Jetstream and Tap. A post's id is its URI."""

import re
from collections.abc import Iterator
from typing import Any

from rumorscope.readers.platforms.common import (
    attachments,
    counts,
    deletion,
    dig,
    embedded,
    has,
    lineage,
    medium,
)
from rumorscope.readers.rows import Row

PLATFORM = "bluesky"
POST = "app.bsky.feed.post"
REACTIONS = {"app.bsky.feed.repost": "repost", "app.bsky.feed.like": "like"}


def recognises(item: Any) -> bool:
    view = _first_view(item)
    return _event_in(item) is not None or (
        has(view, "uri", "author", "record") and str(view["uri"]).startswith("at://")
    )


def _first_view(item: Any) -> Any:
    found = dig(item, "feed") or dig(item, "posts") or dig(item, "thread") or item
    first = found[0] if isinstance(found, list) and found else found
    return dig(first, "post") or dig(first, "value", "post") or first


def _event_in(item: Any) -> dict[str, Any] | None:
    """An event of Jetstream's first or second version, or of Tap, as one flat object."""
    if has(item, "did", "time_us", "kind"):
        commit = item.get("commit")
        return {"did": item["did"], "time": item["time_us"]} | (commit if isinstance(commit, dict) else {})
    for event in (dig(item, "payload"), item):
        if "jetstream.subscribeEvents#" in str(dig(event, "$type")):
            return event
    return item["record"] if has(dig(item, "record"), "did", "collection", "rkey") else None


def entries(item: Any) -> Iterator[Any]:
    if has(_first_view(item), "indexed_at"):
        item = _in_camel_case(item)
    if "thread" not in item:
        yield from item.get("feed", item.get("posts", [item]))
    elif isinstance(item["thread"], list):  # getPostThreadV2
        yield from (node["value"] for node in item["thread"] if "post" in node["value"])
    else:
        waiting = [item["thread"]]
        while waiting:
            node = waiting.pop()
            waiting += filter(None, [node.get("parent"), *(node.get("replies") or [])])
            yield {name: value for name, value in node.items() if name not in ("parent", "replies")}


def _in_camel_case(value: Any) -> Any:
    """The Python SDK saves `createdAt` as `created_at`."""
    if isinstance(value, dict):
        return {
            re.sub(r"_(.)", lambda at: at[1].upper(), name): _in_camel_case(one)
            for name, one in value.items()
        }
    return list(map(_in_camel_case, value)) if isinstance(value, list) else value


def rows(entry: Any) -> Iterator[Row]:
    if (event := _event_in(entry)) is not None:
        yield from _event(event)
    elif ("post" in entry or "type" not in entry) and not (entry.get("notFound") or entry.get("blocked")):
        view = entry.get("post", entry)
        if by := dig(entry, "reason", "by"):
            repost = {"id": entry["reason"].get("uri") or f"{view['uri']}#repost-{by['did']}"}
            yield (
                repost
                | lineage(reposted=view["uri"])
                | author_row(by)
                | {"time": entry["reason"]["indexedAt"]}
            )
        yield from embedded(_view(view)) if by else _view(view)
        for context in (dig(entry, "reply", "parent"), dig(entry, "reply", "root")):
            if has(context, "record"):
                yield from embedded(_view(context))


def _event(event: Any) -> Iterator[Row]:
    """Follows, changes to accounts, and likes of feeds are not posts."""
    record, collection = event.get("record"), event.get("collection")
    if collection not in (POST, *REACTIONS):
        return
    uri, operation = (
        f"at://{event['did']}/{collection}/{event['rkey']}",
        event.get("operation") or event.get("action"),
    )
    if operation == "delete":
        yield deletion(uri)
        return
    seen = {"edited_at" if operation == "update" else "received": event.get("time")}
    row = {"id": uri, "user_id": event["did"], "time": record["createdAt"]} | seen
    if collection == POST:
        yield row | _content(uri, record)
    elif _is_post(record["subject"]):
        # `via` is the repost through which the account came upon the post.
        subject, via = record["subject"]["uri"], dig(record, "via", "uri")
        yield row | {"parent_id": via or subject, "news_id": via and subject, "kind": REACTIONS[collection]}


def _view(view: Any) -> Iterator[Row]:
    record = view.get("record") or view["value"]
    yield {
        "id": view["uri"],
        "time": record["createdAt"],
        "received": view.get("indexedAt"),
        **_content(view["uri"], record),
        **counts(view.get("repostCount"), view.get("replyCount"), view.get("likeCount")),
        **author_row(view["author"]),
    }
    for embed in view.get("embeds") or [view.get("embed")]:
        if has(quoted := quoted_in(embed), "value", "author"):
            yield from embedded(_view(quoted))


def _content(uri: str, record: Any) -> Row:
    replied, root = (dig(record, "reply", name, "uri") for name in ("parent", "root"))
    embed = dig(record, "embed", "media") or record.get("embed")
    return lineage(replied, root, quoted=dig(quoted_in(record.get("embed")), "uri")) | {
        "text": record["text"],
        "url": dig(record, "embed", "external", "uri"),
        **attachments(_links(record, embed), _media(embed)),
        "address": uri.replace("at://", "https://bsky.app/profile/").replace(f"/{POST}/", "/post/"),
        "language": next(iter(record.get("langs") or []), None),
    }


def _links(record: Any, embed: Any) -> Iterator[Any]:
    yield dig(embed, "external", "uri")
    yield from (feature.get("uri") for facet in record.get("facets") or [] for feature in facet["features"])


def _media(embed: Any) -> Iterator[Row]:
    """Each by its blob's hash, which is the same wherever the same file is posted."""
    embed = embed or {}
    for kind, attached in (("image", embed.get("images") or embed.get("items") or []), ("video", [embed])):
        for one in attached:
            if blob := one.get(kind):
                ref = dig(blob, "ref") or dig(blob, "cid") or blob
                yield medium(dig(ref, "$link") or dig(ref, "link") or ref, kind, one.get("alt"))


def quoted_in(embed: Any) -> Any:
    """A feed or a list may be embedded as well, and is no quote."""
    record = dig(embed, "record", "record") or dig(embed, "record")
    return record if _is_post(record) else None


def _is_post(reference: Any) -> bool:
    return f"/{POST}/" in str(dig(reference, "uri"))


def author_row(author: Any) -> Row:
    return {
        "user_id": author["did"],
        "name": author.get("handle"),
        "followers": author.get("followersCount"),
        "following": author.get("followsCount"),
        "posts": author.get("postsCount"),
        "created": author.get("createdAt"),
    }
