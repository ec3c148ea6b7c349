"""Fetches one thread by the address that a user pasted."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from urllib.parse import unquote

from rumorscope.errors import InputError
from rumorscope.services.ingest.watches import dataset_for
from rumorscope.services.workspace import Workspace
from rumorscope.services.workspace.retries import with_retries
from rumorscope.sources.options import BLUESKY, MASTODON, server_address
from rumorscope.store.sql import tables

END = r"/?(?:[?#]\S*)?"
ACTOR, KEY = r"(?P<account>[\w.:%-]{3,300})", r"(?P<key>[\w.:~-]{1,512})"
ADDRESSES = [
    (
        BLUESKY,
        re.compile(rf"(?i:(?:https?://)?(?:www\.)?bsky\.app)/profile/{ACTOR}/post/{KEY}(?:/[a-z-]+)?{END}"),
    ),
    (BLUESKY, re.compile(rf"at://{ACTOR}/app\.bsky\.feed\.post/{KEY}")),
    (
        MASTODON,
        re.compile(
            r"(?i:(?P<scheme>https?)://)?(?P<host>[\w.-]{1,253}(?::\d{1,5})?|\[[\da-fA-F:.]+\](?::\d{1,5})?)"
            r"/(?:(?:deck/|web/)?@[\w.@:-]+|(?:ap/)?users/[\w.-]+/statuses|(?:web/)?statuses)"
            rf"/(?P<id>\d{{1,30}})(?:/embed)?{END}"
        ),
    ),
]


@dataclass
class Fetched:
    dataset: str
    id: str  # of the cascade
    posts: int
    stored: int  # of those, the new ones
    warnings: list[str]


def is_thread_address(text: str) -> bool:
    return any(pattern.fullmatch(text.strip()) for _, pattern in ADDRESSES)


def fetch_thread(
    workspace: Workspace, address: str, dataset: str | None = None, server: str | None = None
) -> Fetched:
    """Store the thread's public posts. Only an admin's `server` may be a private or loopback address."""
    from rumorscope.services.ingest.collected import cascades_of, store_haul  # slow to import
    from rumorscope.sources import bluesky, mastodon

    source, found = parse_address(address)
    target, server = dataset_for(workspace, source, dataset), server and server_address(server)
    if source == BLUESKY:
        asking = bluesky.thread(server, unquote(found["account"]), found["key"])
    else:
        pasted = server_address(f"{found['scheme'] or 'https'}://{found['host']}")
        asking = mastodon.thread(server or pasted, bool(server), found["id"])
    with ThreadPoolExecutor(1) as thread:  # the caller's may have a loop running
        post, haul = thread.submit(asyncio.run, asking).result()
    stored = with_retries(store_haul, workspace, target, haul, tables.KEEP_DAYS)
    with workspace.sql.transaction() as connection:
        if not (cascades := cascades_of(connection, target["name"], [post])):
            raise InputError("That post was not stored: it has been erased here, or it cannot be read.")
    posts = len({row["id"] for row in haul.rows})
    return Fetched(target["name"], cascades[0], posts, stored, [haul.gap["reason"]] if haul.gap else [])


def parse_address(address: str) -> tuple[str, re.Match[str]]:
    """Return the source of a post's address, and its parts."""
    for source, pattern in ADDRESSES:
        if found := pattern.fullmatch(address.strip()):
            return source, found
    raise InputError(
        "That is not the address of a post. Expected https://bsky.app/profile/NAME/post/KEY, "
        "or https://SERVER/@NAME/NUMBER for Mastodon."
    )
