"""Reddit: the API's listings, and Pushshift's submissions and comments."""

import html
from collections.abc import Iterator
from typing import Any

from numpy import base_repr

from rumorscope.readers.platforms.common import attachments, counts, dig, embedded, has, lineage, medium
from rumorscope.readers.rows import Row

PLATFORM = "reddit"
GONE = ("[deleted]", "[removed]", "[ Removed by Reddit ]")
MEDIA_HOSTS = {"i.redd.it": "image", "v.redd.it": "video"}


def recognises(item: Any) -> bool:
    if has(item, "kind", "data"):
        return item["kind"] in ("Listing", "t1", "t3")
    if dig(item, "json", "data", "things"):  # the answer to "load more comments"
        return True
    data = dig(item, "data")
    post = data[0] if isinstance(data, list) and data else item
    return has(post, "subreddit", "created_utc") and (has(post, "link_id", "body") or has(post, "selftext"))


def entries(item: Any) -> Iterator[Any]:
    waiting = [*reversed(dig(item, "json", "data", "things") or [item])]
    while waiting:
        thing = waiting.pop()
        data = thing.get("data", thing)
        if isinstance(data, list):
            waiting += reversed(data)
        elif thing.get("kind") == "Listing":
            waiting += reversed(data["children"])
        else:
            if isinstance(data.get("replies"), dict):
                waiting.append(data["replies"])
            yield {name: value for name, value in data.items() if name != "replies"}


def rows(data: Any) -> Iterator[Row]:
    if "children" in data:  # "load more comments"
        return
    yield post(data)
    for original in data.get("crosspost_parent_list") or []:
        yield from embedded([post(original)])


def post(data: Any) -> Row:
    """Comments and submissions are numbered apart, so a comment's id keeps its `t1_`."""
    row = {
        "user_id": _unless_gone(data.get("author")),
        "time": data["created_utc"],
        "address": data.get("permalink") and f"https://www.reddit.com{data['permalink']}",
        **counts(data.get("num_crossposts"), data.get("num_comments"), data.get("score")),
        "counted_at": data.get("retrieved_on") or data.get("retrieved_utc"),
        "edited_at": data.get("edited") or None,
    }
    if "link_id" in data:
        root = data["link_id"].removeprefix("t3_")
        thread = lineage(_parent(data["parent_id"], root), root)
        return row | thread | {"id": "t1_" + data["id"], "text": _unless_gone(data["body"])}
    url = _unless_gone(data.get("url"))
    return row | {
        "id": data["id"],
        **lineage(reposted=(data.get("crosspost_parent") or "").removeprefix("t3_")),
        "title": html.unescape(data["title"]),
        # A crosspost is a response, and a response has no title.
        "text": _unless_gone(data["title"] if data.get("crosspost_parent") else data.get("selftext")),
        "url": url,
        **attachments(None, _media(data, url or "")),
    }


def _parent(stated: Any, root: str) -> str:
    """Some of Pushshift's dumps have a comment's id as a number, and not in base 36."""
    parent = base_repr(stated, 36).lower() if type(stated) is int else (stated or root).removeprefix("t3_")
    is_comment = parent != root and not str(stated).startswith(("t1_", "t3_"))
    return f"t1_{parent}" if is_comment else parent


def _media(data: Any, url: str) -> Iterator[Row]:
    yield from (medium(url, kind) for host, kind in MEDIA_HOSTS.items() if f"//{host}/" in url)
    for item in dig(data, "gallery_data", "items") or []:
        address = dig(data, "media_metadata", item["media_id"], "s", "u") or item["media_id"]
        yield medium(html.unescape(address), "image", item.get("caption"))


def _unless_gone(text: str | None) -> str | None:
    return None if text is None or text in GONE else html.unescape(text)
