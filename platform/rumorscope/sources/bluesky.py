"""Bluesky: the stream, and the public API that gives roots, names and single threads."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from typing import Any

from rumorscope.errors import InputError, Unavailable
from rumorscope.readers.platforms import bluesky
from rumorscope.readers.platforms.common import dig, embedded
from rumorscope.readers.rows import Row
from rumorscope.sources import jetstream
from rumorscope.sources.http import Client, Refused
from rumorscope.sources.interests import Interests
from rumorscope.sources.ledger import Errand, Haul, Ledger, now, parse_rows, repeat_with_backoff
from rumorscope.sources.options import Options
from rumorscope.sources.sieve import AUTHOR, POST, REPLIER, ROOT, Sieve

API = "https://public.api.bsky.app"
AT_ONCE = 25  # the most posts or profiles that one request may name
REQUESTS_A_ROUND, ROUND_SECONDS = 10, 2.0
GIVE_UP_AFTER = timedelta(hours=1)  # on the name of an account that only replied
MOST_BRANCHES, MOST_QUOTE_PAGES = 20, 10  # further requests for one thread


async def watch(options: Options, ledger: Ledger) -> None:
    sieve = Sieve(Interests(options, ()))
    stream = jetstream.Stream(options.server or jetstream.SERVER, sieve, ledger)

    async def follow() -> None:
        await _resolve_accounts(api, options, ledger, sieve.interests)
        await stream.follow()

    async with Client(options.server or API, named=True) as api, asyncio.TaskGroup() as tasks:
        tasks.create_task(repeat_with_backoff(ledger, follow))
        tasks.create_task(repeat_with_backoff(ledger, lambda: run_errands(api, ledger), ROUND_SECONDS))


async def _resolve_accounts(api: Client, options: Options, ledger: Ledger, interests: Interests) -> None:
    """Look each handle up once, so that the watch stays with an account that changes it."""
    known = dict(ledger.cursor.get("accounts", {}))
    for account in options.accounts:
        try:
            known[account] = known.get(account) or await _did_of(api, account)
        except InputError as error:
            await ledger.report(str(error))
    interests.accounts = set(known.values())
    if known != ledger.cursor.get("accounts", {}):
        await ledger.store(Haul(cursor={"accounts": known}))


async def _did_of(api: Client, account: str) -> str:
    if account.startswith("did:"):
        return account
    try:
        answer = await api.json(dict, "/xrpc/com.atproto.identity.resolveHandle", handle=account)
    except Refused as refusal:
        if refusal.status != 400:
            raise
        raise InputError(f"Bluesky has no account {account}.") from None
    if not str(answer.get("did")).startswith("did:"):
        raise Unavailable(f"{api.host} gave no DID for {account}.")
    return answer["did"]


async def run_errands(api: Client, ledger: Ledger) -> None:
    """Ask for absent roots, then for authors' names. What was answered is stored even if the rest fails."""
    haul, room = Haul(), REQUESTS_A_ROUND * AT_ONCE
    try:
        for kind in (ROOT, AUTHOR, REPLIER):
            errands = await ledger.due(kind, room * (4 if kind == REPLIER else 1))
            targets = [errand.target for errand in errands]
            wanted = await (ledger.followed(targets) if kind == ROOT else ledger.unnamed(targets))
            if kind == REPLIER:
                wanted -= {errand.target for errand in errands if errand.due_at < now() - GIVE_UP_AFTER}
            haul.done += [errand for errand in errands if errand.target not in wanted]
            errands = [errand for errand in errands if errand.target in wanted][:room]
            for start in range(0, len(errands), AT_ONCE):
                await _ask_for(api, errands[start : start + AT_ONCE], haul)
            room -= len(errands)
    finally:
        if haul.done:
            await ledger.store(haul)


async def _ask_for(api: Client, errands: list[Errand], haul: Haul) -> None:
    targets = [errand.target for errand in errands]
    try:
        if errands[0].kind == ROOT:
            answer = await api.json(dict, "/xrpc/app.bsky.feed.getPosts", uris=targets)
            haul.rows += parse_rows(_copies, _listed(answer, "posts"))
        else:
            answer = await api.json(dict, "/xrpc/app.bsky.actor.getProfiles", actors=targets)
            haul.rows += parse_rows(
                lambda profile: [bluesky.author_row(profile)], _listed(answer, "profiles")
            )
    except Refused as refusal:
        if refusal.status != 400:
            raise
        for errand in errands if len(errands) > 1 else ():  # one malformed id spoils the request
            await _ask_for(api, [errand], haul)
    haul.done += errands


def _copies(view: Any) -> Iterator[Row]:
    return embedded(bluesky.rows(view))


def _listed(answer: dict[str, Any], name: str) -> list[Any]:
    if not isinstance(answer.get(name), list):
        raise Unavailable(f"Bluesky's answer lacks its {name}.")
    return answer[name]


async def thread(server: str | None, account: str, key: str) -> tuple[str, Haul]:
    """Return a post's id, and its whole thread with the quotes of its root. Reposts have no times here."""
    async with Client(server or API, named=True) as api:
        uri = f"at://{await _did_of(api, account)}/{POST}/{key}"
        try:
            nodes = await _nodes(api, uri)
        except Refused as refusal:
            if refusal.error != "NotFound":
                raise
            nodes = {}
        if uri not in nodes:
            raise InputError("Bluesky has no such post. It may have been deleted.")
        root = str(dig(nodes[uri], "record", "reply", "root", "uri") or uri)
        asked, quotes = {uri}, []
        while len(asked) <= MOST_BRANCHES and (cut := _cut_short(nodes, root, asked)):
            asked.add(cut)
            with suppress(Refused):
                nodes |= await _nodes(api, cut)
        cursor = None
        for _ in range(MOST_QUOTE_PAGES if dig(nodes.get(root), "quoteCount") else 0):
            page = await api.json(dict, "/xrpc/app.bsky.feed.getQuotes", uri=root, limit=100, cursor=cursor)
            quotes += _listed(page, "posts")
            if not (cursor := page.get("cursor")):
                break
    return uri, Haul(parse_rows(bluesky.rows, [*nodes.values(), *quotes]))


async def _nodes(api: Client, uri: str) -> dict[str, Any]:
    """Return the views of a post, its ancestors and its replies, by their ids."""
    answer = await api.json(dict, "/xrpc/app.bsky.feed.getPostThread", uri=uri, depth=1000, parentHeight=1000)
    views = (dig(node, "post") for node in parse_rows(bluesky.entries, [answer]))
    return {view["uri"]: view for view in views if isinstance(dig(view, "uri"), str)}


def _cut_short(nodes: dict[str, Any], root: str, asked: set[str]) -> str | None:
    """Return the root or, as an answer stops at a depth of ten, a post whose replies are all missing."""
    answered = {str(dig(view, "record", "reply", "parent", "uri")) for view in nodes.values()}
    cut = (uri for uri, view in nodes.items() if view.get("replyCount") and uri not in answered)
    return next((uri for uri in (root, *cut) if uri not in asked), None)
