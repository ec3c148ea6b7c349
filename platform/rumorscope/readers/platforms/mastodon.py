"""Mastodon: statuses, and a status's context, which holds its ancestors and descendants but not itself."""

import html
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from rumorscope.readers.platforms.common import dig, embedded, has, links
from rumorscope.readers.rows import Row

PLATFORM = "mastodon"


def recognises(item: Any) -> bool:
    return has(item, "ancestors", "descendants") or (
        has(item, "content") and has(item.get("account"), "acct")
    )


def entries(item: Any) -> list[Any]:
    if "descendants" not in item:
        return [item]
    ancestors, descendants = item["ancestors"], item["descendants"]
    if not ancestors:
        return descendants
    # The absent status would cut the thread in two, so those below it name the top.
    top = ancestors[0].get("in_reply_to_id") or ancestors[0]["id"]
    return ancestors + [status | {"root_id": top} for status in descendants]


def rows(status: Any) -> Iterator[Row]:
    account, boosted, quoted = status["account"], status.get("reblog"), dig(status, "quote", "quoted_status")
    # `acct` leaves out the host on the server that was asked.
    host = "@" not in account["acct"] and urlsplit(account.get("url") or "").hostname
    quoted_id = dig(quoted, "id") or dig(status, "quote", "quoted_status_id")
    yield {
        "id": status["id"],
        **links(status.get("in_reply_to_id"), status.get("root_id"), dig(boosted, "id"), quoted_id),
        "user_id": f"{account['acct']}@{host}" if host else account["acct"],
        "time": status["created_at"],
        "text": None
        if boosted
        else f"{status.get('spoiler_text') or ''}\n{_text(status['content'])}".strip(),
        "url": status.get("url"),
        "name": account.get("username"),
        "followers": account.get("followers_count"),
        "following": account.get("following_count"),
        "posts": account.get("statuses_count"),
        "created": account.get("created_at"),
    }
    for inner in filter(None, (boosted, quoted)):
        yield from embedded(rows(inner))


def _text(markup: str) -> str:
    """Servers send a small, sanitised subset of HTML, in which a literal `<` is always escaped."""
    return html.unescape(re.sub(r"<[^<>]*>", "", re.sub(r"<br ?/?>|</(?:p|li)>", "\n", markup)))
