"""Reddit: the API's listings, and Pushshift's submissions and comments."""

import html
from collections.abc import Iterator
from typing import Any

from rumorscope.readers.platforms.common import dig, embedded, has, links
from rumorscope.readers.rows import Row

PLATFORM = "reddit"
GONE = ("[deleted]", "[removed]")


def recognises(item: Any) -> bool:
    if has(item, "kind", "data"):
        return item["kind"] in ("Listing", "t1", "t3")
    data = dig(item, "data")
    post = data[0] if isinstance(data, list) and data else item
    return has(post, "subreddit", "created_utc") and (has(post, "link_id", "body") or has(post, "selftext"))


def entries(item: Any) -> Iterator[Any]:
    waiting = [item]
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
    row = {"user_id": _unless_gone(data.get("author")), "time": data["created_utc"]}
    if "link_id" in data:
        parent = data["parent_id"] or data["link_id"]
        thread = links(parent.removeprefix("t3_"), data["link_id"].removeprefix("t3_"))
        return row | thread | {"id": "t1_" + data["id"], "text": _unless_gone(data["body"])}
    return row | {
        "id": data["id"],
        **links(reposted=(data.get("crosspost_parent") or "").removeprefix("t3_")),
        "title": html.unescape(data["title"]),
        # A crosspost is a response, and a response has no title.
        "text": _unless_gone(data["title"] if data.get("crosspost_parent") else data.get("selftext")),
        "url": data.get("url"),
    }


def _unless_gone(text: str | None) -> str | None:
    return None if text is None or text in GONE else html.unescape(text)
