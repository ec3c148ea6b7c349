"""Mastodon: statuses, searches, the stream, and contexts, which hold a status's ancestors and descendants."""

import html
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from rumorscope.readers.documents import parse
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

PLATFORM = "mastodon"
MEDIA_KINDS = {"gifv": "video"}
# A server writes this into a quote, for programs that cannot show one.
QUOTE_LINE = re.compile(r'<p class="quote-inline">.*?</p>|<span class="quote-inline">.*?</a>\s*</span>')
ANCHOR = re.compile(r"<a ([^<>]*)>")


def recognises(item: Any) -> bool:
    item = dig(item, "_mastopy_data") or item
    listed = item if isinstance(item, list) else dig(item, "statuses")
    first = listed[0] if isinstance(listed, list) and listed else item
    return (
        has(item, "ancestors", "descendants")
        or (has(item, "event", "payload") and item["event"] in ("update", "status.update", "delete"))
        or (has(first, "content") and has(first.get("account"), "acct"))
    )


def entries(item: Any) -> list[Any]:
    item = dig(item, "_mastopy_data") or item  # as Mastodon.py saves it
    if isinstance(item, list):
        return item
    if "event" in item:
        is_status = item["event"] in ("update", "status.update")
        return [parse(item["payload"]) if is_status and isinstance(item["payload"], str) else item]
    if "descendants" not in item:
        return item.get("statuses", [item])
    ancestors, descendants = item["ancestors"], item["descendants"]
    if not ancestors:
        return descendants
    # The absent status would cut the thread in two, so those below it name the top.
    top = ancestors[0].get("in_reply_to_id") or ancestors[0]["id"]
    return ancestors + [status | {"root_id": top} for status in descendants]


def rows(status: Any) -> Iterator[Row]:
    if "event" in status:
        if status["event"] == "delete":
            yield deletion(status["payload"])
        elif has(status["payload"], "content"):
            yield from rows(status["payload"])
        return
    account, boosted, quote = status["account"], status.get("reblog"), status.get("quote")
    # Some other servers put the quoted status itself into `quote`.
    quoted = quote if has(quote, "account") else dig(quote, "quoted_status")
    # `acct` leaves out the host on the server that was asked.
    host = "@" not in account["acct"] and urlsplit(account.get("url") or "").hostname
    quoted_id = dig(quoted, "id") or dig(quote, "quoted_status_id")
    markup = QUOTE_LINE.sub("", status["content"]) if quoted_id else status["content"]
    yield {
        "id": status["id"],
        **lineage(status.get("in_reply_to_id"), status.get("root_id"), dig(boosted, "id"), quoted_id),
        "user_id": f"{account['acct']}@{host}" if host else account["acct"],
        "time": status["created_at"],
        "text": None if boosted else f"{status.get('spoiler_text') or ''}\n{plain_text(markup)}".strip(),
        "url": status.get("url"),
        **attachments(
            [*_links(markup), dig(status, "card", "url")], map(_medium, status.get("media_attachments") or [])
        ),
        "address": status.get("url") or status.get("uri"),
        "language": status.get("language"),
        **counts(status.get("reblogs_count"), status.get("replies_count"), status.get("favourites_count")),
        "edited_at": status.get("edited_at"),
        "name": account.get("username"),
        "followers": account.get("followers_count"),
        "following": account.get("following_count"),
        "posts": account.get("statuses_count"),
        "created": account.get("created_at"),
    }
    for inner in filter(None, (boosted, quoted)):
        yield from embedded(rows(inner))


def _links(markup: str) -> Iterator[str]:
    """Mentions and hashtags are anchors too."""
    for attributes in ANCHOR.findall(markup):
        href = re.search(r'href="([^"]*)"', attributes)
        if href and not re.search(r'class="[^"]*(mention|hashtag)|rel="[^"]*tag', attributes):
            yield html.unescape(href[1])


def _medium(media: Any) -> Row:
    """The address on the post's own server is the same whichever server was asked."""
    address, kind = media.get("remote_url") or media.get("url") or media["id"], media.get("type") or "image"
    return medium(address, MEDIA_KINDS.get(kind, kind), media.get("description"))


def plain_text(markup: str) -> str:
    """Servers send a small, sanitised subset of HTML, in which a literal `<` is always escaped."""
    return html.unescape(re.sub(r"<[^<>]*>", "", re.sub(r"<br ?/?>|</(?:p|li)>", "\n", markup)))
